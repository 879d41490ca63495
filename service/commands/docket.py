"""One Golem's recent commands, weighed against its evidence. No I/O, and weighing twice changes nothing."""

from dataclasses import dataclass, field

from golem.extension.fate import SpawnSuccessor
from golem.extension.values import Fact
from golem.orders import CancelPermit, FollowUp, Halt, Resume, Steer, Wake
from golem.receipts import Outcome
from golem.state import GolemState
from golem.values import Mode
from golem.view import Trading
from service.commands.objections import too_late
from service.commands.proofs import Done, Proof, Spoke, TradingShown
from service.store.tables.commands import CommandRow, TradingRow

CLOCK_SLACK_SECONDS = 2.0  # how far we may misjudge the Golem's clock
GRACE_SECONDS = 60.0  # how long a halt or a resume may take before contrary evidence overrules it
REPLY_WITHIN_SECONDS = 300.0

TAKEN = (Outcome.ACCEPTED, Outcome.QUEUED)
_HEIR_UNREGISTERED = "it was born, but the answer was lost; if it is not listed, add it with `spawn --url`"
_SPOKEN = (Steer.kind, FollowUp.kind, Halt.kind, Resume.kind, Wake.kind, CancelPermit.kind)


@dataclass(frozen=True)
class Case:
    """All the evidence at hand."""

    now: float
    proofs: tuple[Proof, ...] = ()
    state: GolemState | None = None  # only while it is current
    reports_follow_ups: bool = False  # it says when it takes one up, so we need not infer that


@dataclass
class Docket:
    trading: TradingRow
    commands: list[CommandRow] = field(default_factory=list)  # oldest first
    changed: set[CommandRow | TradingRow] = field(default_factory=set)
    # Spawns whose answer was lost, each with what the Golem has since said of its heir.
    births: list[tuple[CommandRow, tuple[Fact, ...]]] = field(default_factory=list)

    def awaited(self, *kinds: str) -> list[CommandRow]:
        return [row for row in self.commands if row.awaited and (not kinds or row.kind in kinds)]

    @property
    def shown_trading(self) -> Trading:
        """Halted needs evidence. A resume that may have arrived is enough to stop saying so."""
        shown = Trading.HALTED if self.trading.halted else Trading.ACTIVE
        for row in self.awaited(Halt.kind, Resume.kind):
            if row.kind == Resume.kind:
                shown = Trading.ACTIVE
            elif shown is Trading.ACTIVE:
                shown = Trading.HALT_SENT
        return shown

    def weigh(self, case: Case) -> bool:
        """Whether anything changed."""
        self.changed, self.births = set(), []
        for proof in case.proofs:
            named = next((row for row in self.commands if row.wire_id == proof.wire_id), None)
            match proof:
                case TradingShown():
                    self._trading(proof)
                case Spoke():
                    self._spoke(proof, named, case.now)
                case Done(ok=True) if named and named.awaited:
                    self._confirm(named, proof.evidence)
                case Done(ok=True) if named and named.kind == SpawnSuccessor.kind and _lost(named, case.now):
                    self.births.append((named, proof.result))
                    named.evidence = proof.evidence
                    self._resolve(named, Outcome.ACCEPTED, _HEIR_UNREGISTERED)
                case Done(ok=False) if named and named.awaited:
                    self._fail(named, proof.evidence)
        if case.state:
            for row in self.awaited():
                self._by_state(row, case.state, case.reports_follow_ups)
        return bool(self.changed)

    def _trading(self, proof: TradingShown) -> None:
        agrees, opposes = (Halt.kind, Resume.kind) if proof.halted else (Resume.kind, Halt.kind)
        proven = [row for row in self.awaited(agrees) if row.wire_id == proof.wire_id or _follows(proof, row)]
        outdated = proof.at < self.trading.since and proof.halted != self.trading.halted
        if outdated or (proof.only_words and not proven):
            return
        for row in proven:
            self._confirm(row, proof.evidence)
        for row in self.awaited(opposes):
            if (proven and row.id < proven[-1].id) or proof.at > row.at + GRACE_SECONDS:
                row.awaited = False
                row.evidence = f"no sign that it took effect; later {proof.evidence}"
                self.changed.add(row)
        if proof.halted != self.trading.halted:
            self.trading.halted, self.trading.evidence = proof.halted, proof.evidence
            # A little later, so that the contrary proof of the same instant cannot flip it back.
            self.trading.since = proof.at + 1e-6
            self.changed.add(self.trading)

    def _spoke(self, proof: Spoke, named: CommandRow | None, now: float) -> None:
        # The sender may still get the Golem's own verdict, which a reply must not forestall.
        if named and _lost(named, now):
            if proof.hold:
                self._resolve(named, Outcome.HELD, proof.hold)
            elif named.kind == Steer.kind:
                named.evidence = "it answered this steer"
                self._resolve(named, Outcome.ACCEPTED, None)
            elif named.kind == Wake.kind:
                self._resolve(named, Outcome.ACCEPTED, None)
                named.awaited = True  # it heard, and has yet to wake
        if any(row.reply_id == proof.reply_id for row in self.commands):
            return
        # A reply that names no command is taken for the answer to the latest; that proves nothing.
        guesses = [row for row in self.commands if proof.wire_id is None and _could_answer(proof, row)]
        row = named or (guesses[-1] if guesses else None)
        if row and row.reply_id is None:
            row.reply_id = proof.reply_id
            self.changed.add(row)

    def _by_state(self, row: CommandRow, state: GolemState, reports_follow_ups: bool) -> None:
        if row.kind == Wake.kind and row.outcome in TAKEN and state.mode is Mode.WAKING:
            self._confirm(row, "it is awake")
        elif row.kind == FollowUp.kind and row.outcome == Outcome.QUEUED and not reports_follow_ups:
            if (state.heartbeat.deciding_at or 0) > row.at:
                self._confirm(row, "it has reached a decision since")
        elif row.kind == CancelPermit.kind:
            permit = next((permit for permit in state.permits if permit.id == row.permit_id), None)
            if permit and permit.status == "cancelled":
                self._confirm(row, "it reported the permit as cancelled")
            elif permit and permit.status != "open":
                self._fail(row, too_late(permit.status, permit.tx_hash))

    def _confirm(self, row: CommandRow, evidence: str) -> None:
        row.confirmed, row.evidence = True, evidence
        self._resolve(row, Outcome.ACCEPTED, row.reason if row.outcome in TAKEN else None)

    def _fail(self, row: CommandRow, reason: str) -> None:
        self._resolve(row, Outcome.REFUSED, reason)

    def _resolve(self, row: CommandRow, outcome: Outcome, reason: str | None) -> None:
        row.outcome, row.reason, row.awaited, row.sending_until = outcome, reason, False, None
        self.changed.add(row)


def is_sending(row: CommandRow, now: float) -> bool:
    return row.sending_until is not None and now < row.sending_until


def _lost(row: CommandRow, now: float) -> bool:
    """Its answer will never come."""
    return row.outcome == Outcome.UNKNOWN and not is_sending(row, now)


def _follows(proof: Proof, row: CommandRow) -> bool:
    """Heard after the command, and not a replay of something from before it."""
    return proof.heard_at >= row.at and proof.at >= row.at - CLOCK_SLACK_SECONDS


def _could_answer(proof: Spoke, row: CommandRow) -> bool:
    if row.kind not in _SPOKEN or row.reply_id or row.outcome in (Outcome.REFUSED, Outcome.QUEUED):
        return False
    return _follows(proof, row) and proof.at <= row.at + REPLY_WITHIN_SECONDS
