"""The numbered stream of events, and the ring that replays it."""

from collections import deque
from itertools import islice
from typing import NamedTuple

REPLAY_EVENTS = 10_000


class Frame(NamedTuple):
    sequence: int
    tag: str
    line: bytes  # one JSON object, without its newline


class Fabric:
    def __init__(self) -> None:
        self.sequence = 0
        self.ring: deque[Frame] = deque(maxlen=REPLAY_EVENTS)

    def after(self, sequence: int) -> list[Frame] | None:
        """Everything since `sequence`; None if the ring no longer, or never did, reach it."""
        missed = self.sequence - sequence
        if not 0 <= missed <= len(self.ring):
            return None
        return list(islice(self.ring, len(self.ring) - missed, None))

    def restart(self) -> None:
        self.sequence = 0
        self.ring.clear()
