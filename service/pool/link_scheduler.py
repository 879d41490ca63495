"""Shares the loop among links that have much to take in, so that no number of them stalls a viewer."""

import asyncio
import time
from collections.abc import Callable
from contextlib import nullcontext

# A link works for one slice and then waits its turn, and TCP holds the remainder back.
WORK_SLICE_SECONDS = 0.004
REST_SECONDS = 0.002  # between any two slices, whoever's they are

# Between two dials. A busy loop stretches it, so links begin no faster than they can be served.
DIAL_SPACING_SECONDS = 0.005
LOOK_SECONDS = 1.0  # how soon a link that waits to dial notices a viewer

# How much of a new Golem's past is asked for, once this many replays are under way; most crowded first.
CROWDED_DEPTHS = ((32, 50), (8, 900))


class LinkScheduler:
    def __init__(self, must_wait: Callable[[], bool] = lambda: False) -> None:
        """No turn is given for as long as `must_wait` says so."""
        self._must_wait = must_wait
        self.replaying: set[object] = set()
        self._dialling = asyncio.Lock()
        self._lock = asyncio.Lock()
        self._unwatched = asyncio.Lock()

    @property
    def first_depth(self) -> int | None:
        """How many past events a new Golem is asked for, or None for all. In a crowd it is fewer."""
        return next((depth for crowd, depth in CROWDED_DEPTHS if len(self.replaying) >= crowd), None)

    async def wait_to_dial(self, is_watched: Callable[[], bool]) -> None:
        """Wait for a turn, so that a whole fleet is not dialled at once. A watched Golem needs none."""

        async def take_turn() -> None:
            async with self._dialling:
                due = time.monotonic() + DIAL_SPACING_SECONDS
                await asyncio.sleep(DIAL_SPACING_SECONDS)
                await asyncio.sleep(min(time.monotonic() - due, LOOK_SECONDS))  # again as long as it was late
                await self._give_way()

        turn = asyncio.create_task(take_turn())
        try:
            while not (turn.done() or is_watched()):
                await asyncio.wait([turn], timeout=LOOK_SECONDS)
        finally:
            turn.cancel()

    async def wait(self, *, watched: bool) -> None:
        """Wait for a turn on the loop. Unwatched Golems queue for one place among the watched."""
        async with nullcontext() if watched else self._unwatched, self._lock:
            await asyncio.sleep(REST_SECONDS)
            await self._give_way()

    async def _give_way(self) -> None:
        while self._must_wait():
            await asyncio.sleep(DIAL_SPACING_SECONDS)
