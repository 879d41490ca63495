"""Joining one route's events to another's. A relay may count them in its own way, and nothing says so.

So the last event that we have is asked for again. If the same comes back under the same number, the
replay goes on from there. If not, we begin a new epoch, mark a gap, and take only what is later in time.
"""

from golem.items import Envelope, Snapshot
from golem.reducer.stream import fingerprint, is_another_golem, restarts
from service.pool.watch import Watch

GAP = "the route changed, and the new one could not carry on the old one's sequence"


class Splice:
    def __init__(self, watch: Watch, *, needed: bool) -> None:
        """One that is not `needed`, as on the same route again, lets everything through."""
        self.in_doubt = needed and watch.state.heard_at is not None
        self.renumbered = False
        self.has_met = False  # whether anything from this route has reached the state
        self._watch = watch
        self._anchor = watch.state.stream.sequence
        self._snapshot: Snapshot | None = None

    @property
    def resume_from(self) -> int | None:
        if self.in_doubt and self._anchor is not None:
            return max(self._anchor - 1, 0)
        return self._watch.state.stream.sequence

    def meet(self, snapshot: Snapshot) -> None:
        """Call it before a snapshot is folded in."""
        self.has_met = True
        state, head = self._watch.state, snapshot.sequence
        if self.in_doubt and is_another_golem(state, snapshot):
            self.in_doubt = False  # the reducer starts afresh
        elif self._anchor is None or head is None or head < self._anchor or restarts(state, snapshot):
            self.give_up()
        self._snapshot = snapshot if self.in_doubt else None

    def admits(self, replayed: Envelope) -> bool:
        if self.in_doubt and self._anchor is not None and replayed.sequence is not None:
            if replayed.sequence < self._anchor:
                return False
            if (
                replayed.sequence == self._anchor
                and fingerprint(replayed) in self._watch.state.stream.numbered
            ):
                self.in_doubt, self._snapshot = False, None
        self.give_up()
        return True

    def give_up(self) -> None:
        """No proof has come that the numbers are the same, and none will."""
        self.has_met = True
        if self.in_doubt:
            self.in_doubt, self.renumbered = False, True
            self._watch.renumber(GAP)
            if snapshot := self._snapshot:
                self._snapshot = None
                self._watch.fold(snapshot)  # its number tells the new epoch which events are old
