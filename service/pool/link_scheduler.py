"""Shares the loop among links that have much to take in, so that no number of them stalls a viewer."""

import asyncio
import random
from contextlib import nullcontext

# A link works for one slice and then waits its turn, and TCP holds the remainder back.
WORK_SLICE_SECONDS = 0.004
REST_SECONDS = 0.002  # between any two slices, whoever's they are

# First dials are spread at random over this much for each link that waits, up to a limit.
DIAL_SPACING_SECONDS = 0.02
MAX_DIAL_SPREAD_SECONDS = 3.0

# How much of a new Golem's past is asked for, once this many replays are under way; most crowded first.
CROWDED_DEPTHS = ((32, 50), (8, 900))


class LinkScheduler:
    def __init__(self) -> None:
        self.replaying: set[object] = set()
        self._starting = 0
        self._lock = asyncio.Lock()
        self._unwatched = asyncio.Lock()

    @property
    def first_depth(self) -> int | None:
        """How many past events a new Golem is asked for, or None for all. In a crowd it is fewer."""
        return next((depth for crowd, depth in CROWDED_DEPTHS if len(self.replaying) >= crowd), None)

    async def stagger(self) -> None:
        """Wait a random time, so that a restart does not dial a whole fleet at once. A lone link goes on."""
        spread = min(self._starting * DIAL_SPACING_SECONDS, MAX_DIAL_SPREAD_SECONDS)
        self._starting += 1
        try:
            await asyncio.sleep(random.uniform(0, spread))
        finally:
            self._starting -= 1

    async def wait(self, *, watched: bool) -> None:
        """Wait for a turn on the loop. Unwatched Golems queue for one place among the watched."""
        async with nullcontext() if watched else self._unwatched, self._lock:
            await asyncio.sleep(REST_SECONDS)
