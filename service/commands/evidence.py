"""Turns one Golem's events and snapshots into proofs, dated by their order and arrival. No I/O.

A live event happened as it arrived, whatever its stamp. Only a replayed one is dated by the Golem's clock,
and not even that once the stream has passed the moment at which the halt was sent.
"""

import math
from typing import Final

from golem.events.life import Booted
from golem.events.money import Fill, PermitCommitted, PermitStateChange, TradeEvent
from golem.extension.events import Notice
from golem.freshness import MISSED_TICKS, SLACK_SECONDS, tick_interval
from golem.items import Envelope
from golem.reducer import event_time
from golem.reducer.clock import like_events
from golem.state import GolemState, Trade
from golem.values import Mode
from golem.view import GolemView, Trading
from service.commands import proofs
from service.commands.halts import CLOCK_SLACK_SECONDS
from service.commands.proofs import Died, Missed, Opened, Proof, Restarted, TradingShown

TRADE_FOLLOWS_SECONDS: Final = 5.0  # a committed permit that no trade explains by then counts as one
REPLAY_WAIT_SECONDS: Final = 10.0  # a gap that is marked this soon after a link comes up is that link's

Position = tuple[int, int]  # an epoch and a sequence number


class EvidenceReader:
    def __init__(self, state: GolemState) -> None:
        self._state = state
        self._earlier_trades = state.trades  # as they were before the latest event
        self._halt_sent_at: float | None = None
        self._past_halt: Position | None = None  # the first event known to have come after the halt
        self._latest: tuple[Position, Trading] | None = None  # its newest word on whether it trades
        self._latest_at = 0.0
        self._halt_event: tuple[Position, bool] | None = None  # the last that said so, and whether as news
        self._restart: Position | None = None
        self._last_life: Position | None = None  # a replay up to here may be from before the restart
        self._commit: Opened | None = None

    @property
    def is_waiting(self) -> bool:
        return self._commit is not None

    def note_halt(self, sent_at: float | None) -> None:
        """Records when the halt that stands, or is on its way, was sent."""
        if sent_at != self._halt_sent_at:
            self._halt_sent_at, stream = sent_at, self._state.stream
            is_past = sent_at is not None and (stream.heard_at or 0) > sent_at
            self._past_halt = (stream.epoch, stream.sequence) if is_past and stream.sequence else None

    def from_view(self, view: GolemView, now: float) -> list[Proof]:
        """Reads a restart, a death, and a snapshot's `control`."""
        before, state = self._state, view.state
        if state is before:
            return []
        self._state, self._earlier_trades = state, before.trades
        found: list[Proof] = []
        if before.heard_at is not None and state.stream.restarts > before.stream.restarts:
            self._restart, self._latest, self._halt_event = _head(state), None, None
            self._last_life = self._restart if state.stream.epoch == before.stream.epoch else None
            found.append(Restarted(at=now, heard_at=now, can_tell=_can_tell(view)))
        elif state.mode is Mode.DEAD and before.mode is not Mode.DEAD:
            found.append(Died(at=now, heard_at=now))
        elif state.gaps and state.gaps[-1:] != before.gaps[-1:] and not _can_tell(view):
            # Our wait for a replay is a part of the time that it has had to say so.
            linked_at = view.link.since or now
            waited = max(self._latest_at, now - REPLAY_WAIT_SECONDS) < linked_at
            since = max(state.gaps[-1].at, self._latest_at)
            patience = MISSED_TICKS * tick_interval(state) + SLACK_SECONDS
            found.append(
                Missed(at=linked_at if waited else now, heard_at=now, since=since, patience=patience)
            )
        if state.control is not before.control:
            # A moment later, since it describes the life that the restart began.
            reading = proofs.from_control(state.control.trading, "snapshot", math.nextafter(now, math.inf))
            number = state.stream.snapshot_sequence
            place = _head(state) if number is None else (state.stream.epoch, number)
            if reading and self._is_current(reading, place):
                found.append(reading)
        return found

    def from_route(self, word: str, asked_at: float) -> TradingShown | None:
        """Reads the answer of the control route, unless newer word came while it was on its way."""
        reading = proofs.from_control(word, "control route", asked_at)
        if reading is None or self._latest_at > asked_at:
            return None
        self._latest = _head(self._state), reading.trading
        return reading

    def date(self, envelope: Envelope, state: GolemState, now: float) -> float:
        """When the event happened, on our clock. Call it for every event, in the order of arrival."""
        place = _place(envelope, state)
        replayed = envelope.sequence is not None and envelope.sequence <= (
            state.stream.snapshot_sequence or -1
        )
        at = now
        if replayed and not (self._past_halt and place > self._past_halt):
            at = event_time(state, envelope, now)
        if self._halt_sent_at is not None and at >= self._halt_sent_at:
            self._past_halt = min(place, self._past_halt or place)
        return at

    def from_event(
        self, envelope: Envelope, notice: Notice | None, view: GolemView, at: float, now: float
    ) -> Proof | None:
        event, state = envelope.event, view.state
        place = _place(envelope, state)
        match event:
            case TradeEvent():
                self._commit = None
                return self._trade(envelope, event, state, at, now)
            case PermitCommitted() | PermitStateChange(after="committed"):
                tx_hash = getattr(event, "tx_hash", None)
                if not (self._commit or (tx_hash and any(one.tx_hash == tx_hash for one in state.trades))):
                    self._commit = Opened(
                        at=at, heard_at=now, evidence=f"it committed permit {event.permit_id}"
                    )
                return None
            case Booted() if self._restart is None or place > self._restart:
                self._restart, self._halt_event = place, None
                has_told = self._latest is not None and self._latest[0] >= place
                return Restarted(at=at, heard_at=now, can_tell=_can_tell(view), has_told=has_told)
        if notice:
            proof = proofs.from_notice(notice, at, now)
        else:
            proof = proofs.from_reason(event, _earliest(envelope, state, at, now), now)
        if not isinstance(proof, TradingShown):
            return proof
        self._halt_event = (place, proof.announced) if proof.trading is Trading.HALTED else None
        return proof if self._is_current(proof, place) else None

    def overdue_commit(self, now: float) -> Opened | None:
        commit = self._commit
        if commit is None or now - commit.heard_at < TRADE_FOLLOWS_SECONDS:
            return None
        self._commit = None
        return Opened(at=commit.at, heard_at=now, evidence=commit.evidence)

    def _is_current(self, proof: TradingShown, place: Position) -> bool:
        """Whether a report still holds: not if it was replayed or overtaken, and a later one differs."""
        if self._latest and place < self._latest[0]:
            return proof.trading is self._latest[1]
        if proof.needs_order and self._last_life and place <= self._last_life:
            return False
        self._latest, self._latest_at = (place, proof.trading), proof.heard_at
        return True

    def _trade(
        self, envelope: Envelope, event: TradeEvent, state: GolemState, at: float, now: float
    ) -> Opened | None:
        known = {trade.id for trade in self._earlier_trades}
        trade: Trade | None = next((one for one in reversed(state.trades) if one.id not in known), None)
        if trade is None or not trade.opens:
            return None
        halted_at, announced = self._halt_event or (None, False)
        is_under_halt = halted_at is not None and halted_at < _place(envelope, state)
        if is_under_halt and _earliest(envelope, state, at, now) < at - CLOCK_SLACK_SECONDS:
            at = now  # its stamp can't be true, and doubt must not excuse it
        # Both times are on the Golem's clock, so their distance holds however wrong that is.
        if isinstance(event, Fill) and event.filled_at is not None and envelope.time is not None:
            at -= max(0.0, envelope.time - event.filled_at)
        evidence = f"it traded: {trade.summary}"
        return Opened(
            at=at, heard_at=now, evidence=evidence, after_announced_halt=is_under_halt and announced
        )


def _earliest(envelope: Envelope, state: GolemState, at: float, now: float) -> float:
    """The earlier of a replayed event's two dates, by stamp and by place: doubt confirms nothing."""
    stream, number = state.stream, envelope.sequence
    if envelope.time is None:
        return at
    is_before_snapshot = number is not None and number < (stream.snapshot_sequence or 0)
    if is_before_snapshot and envelope.time >= (like_events(stream, stream.snapshot_time) or math.inf):
        return min(at, stream.whole_at or at)  # it was stamped anew, so it may be as old as the replay
    return at if at == now else min(at, envelope.time + (stream.clock_offset or 0.0))


def _can_tell(view: GolemView) -> bool:
    return view.state.control.trading is not None or view.link.extended is not False


def _head(state: GolemState) -> Position:
    stream = state.stream
    return stream.epoch, max(stream.sequence or 0, stream.snapshot_sequence or 0)


def _place(envelope: Envelope, state: GolemState) -> Position:
    return _head(state) if envelope.sequence is None else (state.stream.epoch, envelope.sequence)
