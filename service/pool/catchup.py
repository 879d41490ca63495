"""One request for a replay: what to ask for, when it is over, and the live events that wait for it."""

from collections.abc import Iterable

from golem.items import Envelope, Unknown

# A Golem keeps 10,000 events or, by another document, 1,000, or fewer; its buffer moves on while we ask.
REPLAY_DEPTHS = (9500, 900, 90, 9)
MAX_HELD_EVENTS = 5000


class Catchup:
    """The progress of one replay. Times are arguments, on the monotonic clock."""

    def __init__(self, now: float, patience: float, hold_limit: float | None) -> None:
        """Live events wait up to `hold_limit` for the replay's next event; with None they don't wait."""
        self.asked = False
        self.done = False
        self.answered = False  # some of the replay has come
        self.has_doubted = False  # whether an event that seemed to begin it did
        self.head: int | None = None  # the number at which the replay ends
        self._timeout, self._hold_limit = patience, hold_limit
        self._starts: list[int] = []
        self._held: list[Envelope | Unknown] = []
        self._progress_at = self._held_at = now
        self._leftover: int | None = None  # the last event of an earlier replay that is still arriving

    @property
    def deadline(self) -> float:
        """When to stop waiting for the replay."""
        return self._progress_at + self._timeout

    @property
    def release_at(self) -> float:
        """When the events that wait must go on without it."""
        if not self._held or self._hold_limit is None:
            return self.deadline
        soon = max(self._held_at, self._progress_at) + self._hold_limit
        return min(soon, self._held_at + self._timeout, self.deadline)

    @property
    def first_held(self) -> int | None:
        return next((held.sequence for held in self._held if held.sequence is not None), None)

    @property
    def is_holding(self) -> bool:
        return bool(self._held)

    def begin(self, starts: Iterable[int], head: int | None, *, leftover: int | None = None) -> None:
        """Start a replay. `starts` are the numbers to resume from, the best first; then it asks for less."""
        self.asked, self.answered, self.done = True, False, False
        self.head, self._leftover = head, leftover
        self._starts = list(dict.fromkeys(starts))
        if head is not None and self._starts:
            latest = max(self._starts)
            self._starts += [head - back for back in REPLAY_DEPTHS if head - back > latest]

    def next_start(self, now: float) -> int | None:
        """The number to ask for, at first and whenever a snapshot comes in place of the replay."""
        if self.answered:
            return None
        self._progress_at = now
        self.done = not self._starts
        return self._starts.pop(0) if self._starts else None

    def refused(self) -> None:
        self._leftover = None

    def postpone(self, seconds: float) -> None:
        """Move the deadlines back by a wait of our own, which is not the Golem's silence."""
        self._progress_at += seconds
        self._held_at += seconds

    def is_leftover(self, sequence: int | None, now: float) -> bool:
        """Whether it belongs to the replay before, which ascends until the new one starts lower."""
        if self._leftover is None or sequence is None or not self.covers(sequence):
            return False
        self._leftover, self._progress_at = sequence if sequence > self._leftover else None, now
        return self._leftover is not None

    def covers(self, sequence: int | None) -> bool:
        return sequence is not None and self.head is not None and sequence <= self.head

    def note_replayed(self, sequence: int | None, now: float) -> None:
        self.answered, self._progress_at = True, now
        self.done = self.done or (sequence is not None and sequence == self.head)

    def note_end(self) -> None:
        """Note the Golem's mark at the end of a replay, which may be that of the one before."""
        self.done, self._leftover = self.done or self._leftover is None, None

    def hold(self, event: Envelope | Unknown, now: float) -> bool:
        """Hold a live event back behind the replay. Return False if it must go on at once."""
        if self._hold_limit is None:
            return False
        if not self._held:
            self._held_at = now
        self._held.append(event)
        if len(self._held) >= MAX_HELD_EVENTS:
            self._held_at = now - self._timeout
        return True

    def release(self) -> list[Envelope | Unknown]:
        """Return the events that were held, and hold no more."""
        held, self._held, self._hold_limit = self._held, [], None
        return held
