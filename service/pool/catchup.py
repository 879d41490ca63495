"""The start of a connection: which replay to ask for, what waits for it, and whether it left a hole."""

from golem.items import Envelope

# A Golem keeps 10,000 events or, by another document, 1,000; its buffer moves on while we ask.
REPLAY_DEPTHS = (9500, 900)
MAX_HELD_EVENTS = 5000


class Catchup:
    """Live events are held until the replay is in, so that everything is folded in its order."""

    def __init__(self) -> None:
        self.asked = False
        self.done = False
        self._seen: int | None = None  # the last event that we have
        self._head: int | None = None  # the last event that the Golem had as we connected
        self._first: int | None = None  # of the replay
        self._starts: list[int] = []
        self._held: list[Envelope] = []

    @property
    def missed(self) -> bool:
        """Whether some events since those that we had may never reach us."""
        if self._seen is None or self._head is None or self._head <= self._seen:
            return False
        return self._first is None or self._first > self._seen + 1

    @property
    def is_empty(self) -> bool:
        return not self._held

    @property
    def first_held(self) -> int | None:
        return next((held.sequence for held in self._held if held.sequence is not None), None)

    def begin(self, seen: int | None, head: int | None, depth: int | None = None) -> int | None:
        """The number to resume from, at most `depth` back, or None if there is nothing to ask for."""
        self.asked, self._seen, self._head = True, seen, head
        start = seen or 0
        if head is None:
            self.done = True  # nothing tells us where its replay will end
            return start
        if depth is not None:
            start = max(start, head - depth)
        if head > start:
            self._starts = [start, *(head - back for back in REPLAY_DEPTHS if head - back > start)]
        return self.retreat()

    def retreat(self) -> int | None:
        """A snapshot came in place of the replay: the next number to try, which asks for less."""
        if self._starts and self._first is None:
            return self._starts.pop(0)
        self.done = True
        return None

    def is_replayed(self, sequence: int | None) -> bool:
        """Call it once for each numbered frame."""
        if sequence is None or self._head is None or sequence > self._head:
            return False
        self._first = sequence if self._first is None else min(self._first, sequence)
        self.done = self.done or sequence == self._head
        return True

    def hold(self, envelope: Envelope) -> None:
        self._held.append(envelope)
        self.done = self.done or len(self._held) >= MAX_HELD_EVENTS

    def release(self) -> list[Envelope]:
        held, self._held = self._held, []
        return held
