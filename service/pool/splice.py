"""Joins a new connection's events to those that we have.

The Golem may have restarted and counted past our number, and another route may count in its own way. Unless
its ids say otherwise, we ask again for an event that we have, the anchor. If the same comes back, the numbers
go on. If another does, a new epoch begins. If none does, we can't tell, and a gap is marked.
"""

import time

from golem.items import Envelope, Snapshot, Unknown
from golem.reducer import continuity, restart, stream
from service.pool.live_golem import LiveGolem

GAP = "the route changed, and the new one could not carry on the old one's sequence"


class Splice:
    def __init__(self, live: LiveGolem, *, rerouted: bool) -> None:
        self.rerouted = rerouted and live.state.heard_at is not None
        self.has_met = False  # whether anything from this connection has reached the state
        self._live = live
        self._snapshot: tuple[Snapshot, float] | None = None  # the latest while in doubt, with its arrival
        self._behind = False  # its first snapshot had a lower number than ours
        self._differs = False  # an event just before the anchor was not the one that we had

    @property
    def in_doubt(self) -> bool:
        return self._live.state.stream.in_doubt

    @property
    def starts(self) -> list[int]:
        """The numbers to resume from, the best first."""
        position = self._live.state.stream
        whole, anchor = position.whole or 0, position.anchor
        if anchor is None:
            return [0, whole]
        backs = (stream.OVERLAP + 1, 1) if position.in_doubt else (0,)
        return [*(min(max(anchor.sequence - back, 0), whole) for back in backs), whole]

    def meet(self, snapshot: Snapshot | None) -> None:
        """Compare the connection's numbering with ours. Call it before each snapshot, or with None."""
        if not self.has_met:
            self.has_met = True
            self._greet(snapshot)
        self._snapshot = (snapshot, time.time()) if snapshot and self.in_doubt else None

    def _greet(self, snapshot: Snapshot | None) -> None:
        live, position = self._live, self._live.state.stream
        if live.state.heard_at is None or (snapshot and stream.is_another_golem(live.state, snapshot)):
            return
        restarted = snapshot is not None and stream.restarts(live.state, snapshot)
        self._behind = snapshot is not None and stream.is_behind(position, snapshot)
        if self.rerouted and not (snapshot and restarted and stream.is_new_boot(position, snapshot)):
            live.change(continuity.doubt)
            if position.anchor is None or not snapshot or snapshot.sequence is None or self._behind:
                self._begin_anew()
        elif snapshot and stream.keeps_numbering(position, snapshot):
            live.change(continuity.trust)
        elif not restarted and (position.whole != 0 or position.sequence is not None):
            live.change(continuity.doubt)

    def check(self, event: Envelope | Unknown) -> None:
        """Draws what follows from an event that came while in doubt."""
        position = self._live.state.stream
        anchor, number = position.anchor, event.sequence
        if not self.in_doubt or number is None:
            return
        mark = stream.fingerprint(event) if isinstance(event, Envelope) else None
        if anchor and number == anchor.sequence:
            local = self._snapshot is not None and self._snapshot[0].zoneless
            same = isinstance(event, Envelope) and stream.is_anchor(position, anchor, event, zoneless=local)
            if isinstance(event, Envelope) and event.time != anchor.time and self._differs:
                same = False  # what passed for a new stamp is a new life's
            # A route that counts in its own way may have another event of the same instant there.
            if same and (not self.rerouted or anchor.fingerprint in (None, mark)):
                self._live.change(continuity.trust)
            else:
                self._begin_anew()
        elif anchor and number < anchor.sequence:
            self._differs |= dict(anchor.earlier).get(number) not in (None, mark)
        elif self._differs and number > (anchor.sequence if anchor else 0):
            self._begin_anew()
        elif self._behind and number > (position.sequence or 0):
            self._behind = False  # its snapshot only lagged

    def give_up(self) -> None:
        """Stop waiting for the anchor. Begin a new epoch if the numbers can't be taken as ours meanwhile."""
        if self.in_doubt and (self.rerouted or self._behind):
            self._begin_anew()

    def _begin_anew(self) -> None:
        live, (snapshot, at) = self._live, self._snapshot or (None, time.time())
        self._snapshot, self._behind = None, False
        if snapshot and not self.rerouted:
            live.fold(snapshot, at, restart)
            return
        reason = GAP if self.rerouted else continuity.LINK_WAS_DOWN
        live.change(continuity.renumber, time.time(), reason)
        if snapshot:
            live.fold(snapshot, at)  # its number tells the new epoch which events are old
