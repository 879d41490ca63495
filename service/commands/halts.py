"""The rules of a halt: when it stands, what confirms it, and what breaks it.

The manual has them in `docs/explanation/halts.md`.

No I/O. A proof that is weighed again changes nothing, so every worker comes to the same result.
"""

from typing import Any, Final

import msgspec
from msgspec.structs import replace

from golem.orders import Halt, Resume
from golem.receipts import Outcome
from golem.view import Breach, BreachKind, HaltStatus, Trading
from service.commands.proofs import Accepted, Done, Missed, Opened, Proof, Restarted, TradingShown
from service.store.tables.commands import CommandRow, TradingRow

EVIDENCE_SECONDS = 60.0  # how long a halt or a resume may go without evidence
ENTRY_GRACE_SECONDS = 15.0  # for an entry that was under way as the halt was sent
CLOCK_SLACK_SECONDS: Final = 2.0  # between our own workers, and in dating a replayed event
HALT_PREFIX: Final = "halt-"  # of a halt's wire id, by which any of our processes knows it


class Halts:
    """Applies the halt rules to one Golem's rows, and adds each row that it alters to `changed`."""

    def __init__(
        self, row: TradingRow, commands: list[CommandRow], changed: set[CommandRow | TradingRow]
    ) -> None:
        self.status = msgspec.json.decode(row.halt, type=HaltStatus)
        self._row, self._commands, self._changed = row, commands, changed

    @property
    def reported(self) -> Trading:
        """The trading status that the Golem's evidence shows, whatever we have asked."""
        return (
            Trading.STOPPED if self._row.stopped else Trading.HALTED if self._row.halted else Trading.ACTIVE
        )

    @property
    def shown(self) -> Trading:
        """The status for viewers. Halted needs evidence, and ends with a resume that may have arrived."""
        shown = self.reported
        if shown is Trading.STOPPED:
            return shown
        if shown is Trading.ACTIVE and self.status.sent_at is not None and not self._is_broken:
            shown = Trading.HALT_SENT
        for order in self.awaited:
            if order.kind == Resume.kind:
                shown = Trading.ACTIVE
            elif shown is Trading.ACTIVE and not order.applied:
                shown = Trading.HALT_SENT
        return shown

    @property
    def awaited(self) -> list[CommandRow]:
        return [order for order in self._orders if order.awaited]

    @property
    def asked_at(self) -> float | None:
        """When the halt that is on its way, or else the one that stands, was sent."""
        coming = (one.at for one in self.awaited if one.kind == Halt.kind and not one.applied)
        return next(coming, self.status.sent_at)

    def follow_orders(self, now: float) -> None:
        """Lets each halt and resume that may have arrived take its effect, once and in order."""
        self._follow_clock(now)
        orders = self._orders
        for index, order in enumerate(orders):
            if order.applied or order.is_sending(now) or not (order.awaited or order.confirmed):
                continue
            order.applied = True
            self._changed.add(order)
            if any(later.applied for later in orders[index + 1 :]):
                order.awaited = False
                continue
            for earlier in orders[:index]:
                if earlier.awaited and earlier.kind != order.kind:
                    self._give_up(earlier, f"no sign that it took effect before the {order.kind}")
                    if earlier.kind == Resume.kind and self._row.halted:
                        self._set_reported(Trading.ACTIVE, "a resume was sent", order.at, order.at)
            if order.kind == Halt.kind:
                self._stand(order)
            else:
                self._set_status(HaltStatus(entry=self.status.entry))

    def withdraw(self, order: CommandRow) -> None:
        """Takes back a halt that turns out not to have been carried out."""
        if order.at == self.status.sent_at and not self.status.proven:
            self._set_status(HaltStatus(entry=self.status.entry))

    def pass_time(self, now: float) -> None:
        due = self.status.evidence_due
        if due is not None and now >= due:
            detail = f"no evidence within {EVIDENCE_SECONDS:g} s"
            self._doubt(Breach(BreachKind.UNCONFIRMED, due, detail))

    def weigh(self, proof: Proof, now: float) -> None:
        match proof:
            case TradingShown(trading=Trading.ACTIVE):
                self._active(proof, now)
            case TradingShown():
                self._apply_not_trading(proof, now)
            case Opened():
                self._opened(proof, now)
            case Restarted():
                self._restarted(proof)
            case Missed() if self._row.halted and self._is_new(proof):
                detail = "some of its events were lost, and it has not shown since that it is halted"
                self._set_reported(Trading.ACTIVE, "some of its events were lost", proof.at, proof.heard_at)
                # From the start of the loss, so that a restart of ours does not begin the wait anew.
                since = max(proof.since, proof.at + proof.patience - EVIDENCE_SECONDS)
                self._await_again(proof, detail, since=min(since, proof.at))
            case Accepted():
                self._apply_acknowledgement(proof)

    def failed(self, order: CommandRow, proof: Done) -> None:
        """Takes the Golem's word that it could not carry out a halt that it had accepted."""
        self._give_up(order, f"it failed: {proof.evidence}")
        if self.status.sent_at is not None and not self.status.proven:
            self._doubt(Breach(BreachKind.UNCONFIRMED, proof.heard_at, f"it failed: {proof.evidence}"))

    def _apply_not_trading(self, proof: TradingShown, now: float) -> None:
        """Applies evidence that the Golem is halted or stopped, and so opens nothing."""
        row, awaited = self._row, self.awaited
        asked = self._is_under_halt(proof) or any(follows(proof, order) for order in awaited)
        if proof.trading is Trading.HALTED and (
            (proof.needs_order and not asked) or (row.belied and not proof.announced)
        ):
            return
        is_new = self._is_new(proof) and proof.at >= row.since - CLOCK_SLACK_SECONDS
        if not is_new and self.reported is Trading.ACTIVE:
            return
        if awaited and (resume := awaited[-1]).kind == Resume.kind:
            if proof.at >= resume.at + EVIDENCE_SECONDS:
                self._give_up(resume, f"no sign that it took effect; later {proof.evidence}")
            elif proof.trading is Trading.HALTED:
                return
        last_resume = max(
            (one.at for one in self._orders if one.kind == Resume.kind and one.applied), default=0
        )
        for order in self._orders:
            wanted = order.kind == Halt.kind and not order.confirmed and order.at > last_resume
            unsettled = order.awaited or self._belongs(order)
            if wanted and (order.wire_id == proof.wire_id or (unsettled and follows(proof, order))):
                self._confirm(order, proof.evidence)
        self.follow_orders(now)
        if self._is_new(proof):
            self._adopt(proof)
            self._set_reported(proof.trading, proof.evidence, proof.at, proof.heard_at)
        if self._is_under_halt(proof) and self.reported is not Trading.ACTIVE:
            self._amend(proof, evidence_due=None, proven=True, restarted=False, breach=None)

    def _adopt(self, proof: TradingShown) -> None:
        """Lets a halt stand that another of our processes sent, and could not store."""
        is_ours = (proof.wire_id or "").startswith(HALT_PREFIX) and proof.at == proof.heard_at
        is_known = any(order.wire_id == proof.wire_id for order in self._commands)
        if is_ours and not is_known and self.status.sent_at is None:
            self._amend(proof, sent_at=proof.at)

    def _active(self, proof: TradingShown, now: float) -> None:
        if not self._is_new(proof) and self.reported is not Trading.ACTIVE:
            return
        self._confirm_resumes(proof, now)
        status = self.status
        if not self._is_new(proof) or (status.sent_at is not None and not self._is_under_halt(proof)):
            return
        self._set_reported(Trading.ACTIVE, proof.evidence, proof.at, proof.heard_at)
        self._set_belied(False)
        if not status.proven:
            return
        ours = any(order.wire_id == proof.wire_id for order in self._orders)
        kind = status.breach and status.breach.kind
        if proof.announced and not (ours or status.restarted):
            if kind in (None, BreachKind.ACTIVE):  # its snapshot may have come before the event
                self._break(BreachKind.RESUMED, proof, f"it was resumed from elsewhere: {proof.evidence}")
        elif not self._is_broken:
            after = "it restarted, and " if status.restarted else ""
            self._break(BreachKind.ACTIVE, proof, after + proof.evidence)

    def _opened(self, proof: Opened, now: float) -> None:
        if not self._is_new(proof):
            return
        self._confirm_resumes(proof, now)
        row, status = self._row, self.status
        is_late = status.sent_at is not None and proof.at > status.sent_at + ENTRY_GRACE_SECONDS
        excused = status.breach and status.breach.kind in (BreachKind.RESUMED, BreachKind.ENTRY)
        belies = proof.after_announced_halt and status.sent_at is None
        if row.halted and (is_late or belies or proof.at >= row.since):
            self._set_reported(Trading.ACTIVE, proof.evidence, proof.at, proof.heard_at)
            self._set_belied(is_late or status.sent_at is None)  # only a halt of ours has a grace
            if status.sent_at is not None and not is_late:
                # It may have been under way. Until its next word we can't say so.
                self._amend(proof, evidence_due=status.sent_at + EVIDENCE_SECONDS)
        if is_late and not excused:
            if not self._is_broken:
                # It has not said that it trades, so it may have read `halted` all along, unheard.
                self._set_belied(True)
            self._break(BreachKind.ENTRY, proof, proof.evidence)
            self._amend(proof, entry=self.status.breach)

    def _restarted(self, proof: Restarted) -> None:
        status = self.status
        if not self._is_new(proof) or (status.sent_at is not None and not self._is_under_halt(proof)):
            return
        if proof.has_told:
            if self._is_broken:
                self._amend(proof, restarted=True)
            return
        if self._row.halted or not proof.can_tell:
            self._set_reported(Trading.ACTIVE, "it restarted", proof.at, proof.heard_at)
        if status.sent_at is None or self._is_broken:
            return
        detail = "it restarted, and has not shown since that it is halted"
        self._await_again(proof, detail, since=proof.heard_at)
        self._amend(proof, restarted=True)
        if not proof.can_tell:
            self._amend(proof, evidence_due=None, breach=Breach(BreachKind.RESTARTED, proof.heard_at, detail))

    def _await_again(self, proof: Proof, detail: str, *, since: float) -> None:
        if self.status.sent_at is not None:
            self._lapse(detail)
            self._amend(proof, evidence_due=self.status.evidence_due or since + EVIDENCE_SECONDS)

    def _apply_acknowledgement(self, proof: Accepted) -> None:
        """Applies an acknowledgement: it lifts the halt of a Golem that trades, not of one in doubt."""
        self.pass_time(proof.at)
        entry, breach = self.status.entry, self.status.breach
        if proof.entry and entry and entry.at <= proof.at:
            self._set_status(replace(self.status, entry=None))
        if breach and breach.at <= proof.at and (not proof.entry or breach.kind is BreachKind.ENTRY):
            status = self.status
            self._set_status(
                HaltStatus(entry=status.entry) if self._is_broken else replace(status, breach=None)
            )

    def _stand(self, order: CommandRow) -> None:
        status, holds = self.status, self.reported is not Trading.ACTIVE
        due = None if holds and (order.confirmed or status.proven) else order.at + EVIDENCE_SECONDS
        if status.sent_at is None or status.breach or not status.by:
            status = HaltStatus(sent_at=order.at, by=order.author, proven=due is None, entry=status.entry)
        if order.note:
            status = replace(status, note=f"{order.author}: {order.note}")
        self._set_status(replace(status, evidence_due=status.evidence_due or due))
        self._set_belied(False)

    def _doubt(self, breach: Breach) -> None:
        if self._row.halted:
            self._set_reported(Trading.ACTIVE, breach.detail, breach.at)
        self._set_status(replace(self.status, evidence_due=None, breach=self.status.breach or breach))
        self._lapse(breach.detail)
        for order in self.awaited:
            if self._belongs(order):
                order.evidence = breach.detail
                self._changed.add(order)

    def _break(self, kind: BreachKind, proof: Proof, detail: str) -> None:
        self._amend(proof, evidence_due=None, breach=Breach(kind, proof.heard_at, detail))
        self._lapse(detail)
        for order in self.awaited:
            if self._belongs(order):
                self._give_up(order, f"no sign that it took effect; later {detail}")

    def _lapse(self, detail: str) -> None:
        for order in self._orders:
            if self._belongs(order) and (order.confirmed or order.lapsed):
                order.confirmed, order.lapsed, order.evidence = False, True, f"it lapsed: {detail}"
                self._changed.add(order)

    def _confirm_resumes(self, proof: Proof, now: float) -> None:
        for order in self.awaited:
            if order.kind == Resume.kind and (order.wire_id == proof.wire_id or follows(proof, order)):
                self._confirm(order, proof.evidence)
        self.follow_orders(now)

    def _confirm(self, order: CommandRow, evidence: str) -> None:
        order.confirm(evidence)
        self._changed.add(order)

    def _give_up(self, order: CommandRow, evidence: str) -> None:
        order.awaited, order.evidence = False, evidence
        self._changed.add(order)

    def _follow_clock(self, now: float) -> None:
        """Adjusts to our clock being set back, after which all new evidence would pass for old."""
        row, status = self._row, self.status
        if max(row.since, row.weighed_at, status.sent_at or 0) > now + 5 * CLOCK_SLACK_SECONDS:
            row.since, row.weighed_at = min(row.since, now), min(row.weighed_at, now)
            due = status.evidence_due and min(status.evidence_due, now + EVIDENCE_SECONDS)
            self._set_status(
                replace(status, sent_at=status.sent_at and min(status.sent_at, now), evidence_due=due)
            )
            self._changed.add(row)

    @property
    def _orders(self) -> list[CommandRow]:
        return [row for row in self._commands if row.kind in (Halt.kind, Resume.kind)]

    @property
    def _is_broken(self) -> bool:
        return self.status.breach is not None and self.status.breach.kind.shows_trading

    def _belongs(self, order: CommandRow) -> bool:
        """Whether it is the halt that stands, or a repeat of it."""
        sent_at = self.status.sent_at
        is_halt = order.kind == Halt.kind and order.applied and order.outcome != Outcome.HELD
        return is_halt and sent_at is not None and order.at >= sent_at

    def _is_under_halt(self, proof: Proof) -> bool:
        sent_at = self.status.sent_at
        return sent_at is not None and proof.heard_at >= sent_at and proof.at >= sent_at - CLOCK_SLACK_SECONDS

    def _is_new(self, proof: Proof) -> bool:
        return proof.heard_at > self._row.weighed_at

    def _set_reported(self, word: Trading, evidence: str, at: float, heard_at: float = 0.0) -> None:
        row = self._row
        if word is not self.reported:
            row.halted, row.stopped = word is Trading.HALTED, word is Trading.STOPPED
            row.evidence, row.since, row.weighed_at = evidence, at, max(heard_at, row.weighed_at)
            self._set_belied(False)
            self._changed.add(row)

    def _set_belied(self, belied: bool) -> None:
        if belied != self._row.belied:
            self._row.belied = belied
            self._changed.add(self._row)

    def _amend(self, proof: Proof, **fields: Any) -> None:
        if self._set_status(replace(self.status, **fields)):
            self._row.weighed_at = max(proof.heard_at, self._row.weighed_at)

    def _set_status(self, status: HaltStatus) -> bool:
        if status == self.status:
            return False
        self.status, self._row.halt = status, msgspec.json.encode(status).decode()
        self._changed.add(self._row)
        return True


def follows(proof: Proof, order: CommandRow) -> bool:
    """Whether it was heard after the order, and is no replay of something from before it."""
    return proof.heard_at >= order.at and proof.at >= order.at - CLOCK_SLACK_SECONDS
