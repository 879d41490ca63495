"""One Golem's recent commands, weighed against its evidence. No I/O, and weighing twice changes nothing."""

from dataclasses import dataclass, field

from golem.extension.fate import SpawnSuccessor
from golem.extension.values import Fact
from golem.orders import CancelPermit, FollowUp, Halt, Resume, Steer, Wake
from golem.receipts import TAKEN, Outcome
from golem.state import GolemState
from golem.values import Mode
from golem.view import Trading
from service.commands.halts import Halts, follows
from service.commands.preconditions import too_late
from service.commands.proofs import Died, Done, Proof, Restarted, Spoke, StillQueued, TradingShown
from service.store.tables.commands import CommandRow, TradingRow

REPLY_WITHIN_SECONDS = 300.0

_HEIR_UNREGISTERED = "it was born, but the answer was lost; if it is not listed, add it with `spawn --url`"
_SPOKEN = (Steer.kind, FollowUp.kind, Halt.kind, Resume.kind, Wake.kind, CancelPermit.kind)
_SHOWN_BY_STATE = (Wake.kind, FollowUp.kind, CancelPermit.kind)


@dataclass(frozen=True)
class Evidence:
    """All the evidence at hand."""

    now: float
    proofs: tuple[Proof, ...] = ()  # in the order of their arrival
    state: GolemState | None = None  # only while it is current
    reports_follow_ups: bool = False  # it says when it takes one up, so we need not infer that
    watched: bool = False  # we have listened for long enough to say that no evidence came


@dataclass
class ReceiptMatcher:
    trading: TradingRow
    commands: list[CommandRow] = field(default_factory=list)  # oldest first
    changed: set[CommandRow | TradingRow] = field(default_factory=set)
    decisive: set[Proof] = field(default_factory=set)  # those that changed something in the last weighing
    # Spawns whose answer was lost, each with what the Golem has since said of its heir.
    births: list[tuple[CommandRow, tuple[Fact, ...]]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.halts = Halts(self.trading, self.commands, self.changed)

    @property
    def awaits_state(self) -> bool:
        """Whether a change of the Golem's state could settle a receipt."""
        return any(row.awaited and row.kind in _SHOWN_BY_STATE for row in self.commands)

    def named(self, wire_id: str | None) -> CommandRow | None:
        return next((row for row in self.commands if row.wire_id == wire_id), None) if wire_id else None

    def weigh(self, found: Evidence) -> bool:
        """Applies the evidence to the commands, and returns whether anything changed."""
        self.changed.clear()
        self.births, self.decisive = [], set()
        self.halts.follow_orders(found.now)
        changed: set[CommandRow | TradingRow] = set()
        for proof in found.proofs:
            changed |= self.changed
            self.changed.clear()
            self._weigh(proof, found.now)
            if self.changed:
                self.decisive.add(proof)
        self.changed |= changed
        if found.watched:
            self.halts.pass_time(found.now)
        if found.state:
            for row in self.commands:
                if row.awaited:
                    self._by_state(row, found.state, found.reports_follow_ups)
        return bool(self.changed)

    def _weigh(self, proof: Proof, now: float) -> None:
        named = self.named(proof.wire_id)
        match proof:
            case Spoke():
                self._spoke(proof, named, now)
            case Done() if named:
                self._done(proof, named, now)
            case StillQueued() if named and named.lapsed:
                self._resolve(named, Outcome.QUEUED, None)
                named.awaited, named.lapsed = True, False
            case Restarted():
                self._lose_queue(proof, "restarted")
            case Died():
                self._lose_queue(proof, "died")
            case TradingShown(reply_id=str(), trading=Trading.HALTED) if not self._answers_halt(proof):
                return
        self.halts.weigh(proof, now)

    def _done(self, proof: Done, row: CommandRow, now: float) -> None:
        if row.kind == Halt.kind:  # only its state confirms one
            if not proof.ok and row.awaited and row.applied:
                self.halts.failed(row, proof)
        elif not (row.awaited or row.lapsed):
            if proof.ok and row.kind == SpawnSuccessor.kind and _is_unanswered(row, now):
                self.births.append((row, proof.result))
                row.evidence = proof.evidence
                self._resolve(row, Outcome.ACCEPTED, _HEIR_UNREGISTERED)
        elif not proof.ok:
            self._fail(row, proof.evidence)
        elif row.kind != Resume.kind:
            self._confirm(row, proof.evidence)

    def _lose_queue(self, proof: Proof, what: str) -> None:
        """Gives up on what it had taken for later. A replay may yet show that it got to it first."""
        for row in self.commands:
            waits = row.kind not in (Halt.kind, Resume.kind, Wake.kind, CancelPermit.kind)
            taken = row.outcome == Outcome.QUEUED or (row.outcome in TAKEN and isinstance(proof, Restarted))
            if row.awaited and waits and taken and row.at < proof.at:
                self._resolve(
                    row, Outcome.UNKNOWN, f"it was lost: the Golem {what}, and was not seen to act on it"
                )
                row.lapsed = True

    def _answers_halt(self, proof: TradingShown) -> bool:
        """Whether these words open the reply to a halt, rather than to something said since."""
        before = [row for row in self.commands if _may_be_answered(row) and follows(proof, row)]
        if not before or before[-1].kind != Halt.kind:
            return False
        # An earlier steer may have been given the credit for this reply, or the halt for that steer's.
        recent = (row for row in before if proof.at <= row.at + REPLY_WITHIN_SECONDS)
        return any(row.reply_id in (None, proof.reply_id) for row in recent)

    def _spoke(self, proof: Spoke, named: CommandRow | None, now: float) -> None:
        # The sender may still get the Golem's own verdict, which a reply must not forestall.
        if named and _is_unanswered(named, now) and not named.lapsed:
            if named.kind == Wake.kind:
                self._resolve(named, Outcome.ACCEPTED, None)
                named.awaited = True  # it heard, and has yet to wake
            elif proof.hold and named.kind != CancelPermit.kind:
                self._resolve(named, Outcome.HELD, proof.hold)
                self.halts.withdraw(named)
            elif named.kind == Steer.kind:
                named.evidence = "it answered this steer"
                self._resolve(named, Outcome.ACCEPTED, None)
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
        row.confirm(evidence)
        self.changed.add(row)

    def _fail(self, row: CommandRow, reason: str) -> None:
        self._resolve(row, Outcome.REFUSED, reason)
        row.lapsed = False

    def _resolve(self, row: CommandRow, outcome: Outcome, reason: str | None) -> None:
        row.resolve(outcome, reason)
        self.changed.add(row)


def _is_unanswered(row: CommandRow, now: float) -> bool:
    """Whether the command's answer will never come."""
    return row.outcome == Outcome.UNKNOWN and not row.is_sending(now)


def _may_be_answered(row: CommandRow) -> bool:
    return row.kind in _SPOKEN and row.outcome not in (Outcome.REFUSED, Outcome.QUEUED)


def _could_answer(proof: Spoke, row: CommandRow) -> bool:
    in_time = follows(proof, row) and proof.at <= row.at + REPLY_WITHIN_SECONDS
    return _may_be_answered(row) and not row.reply_id and in_time
