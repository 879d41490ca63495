"""Runs processes that are written as generators: each `yield` is a wait, in real seconds."""

import heapq
import itertools
from collections.abc import Iterator

Process = Iterator[float]


class Agenda:
    def __init__(self) -> None:
        self._due: list[tuple[float, int, Process]] = []
        self._order = itertools.count()

    @property
    def next_at(self) -> float | None:
        return self._due[0][0] if self._due else None

    def start(self, process: Process, at: float) -> None:
        heapq.heappush(self._due, (at, next(self._order), process))

    def step(self) -> None:
        at, _, process = heapq.heappop(self._due)
        wait = next(process, None)
        if wait is not None:
            self.start(process, at + wait)

    def shift(self, seconds: float) -> None:
        self._due = [(at + seconds, order, process) for at, order, process in self._due]
        heapq.heapify(self._due)

    def clear(self) -> None:
        self._due.clear()
