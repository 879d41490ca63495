"""The springs of every Spectre's dots, stepped together."""

import math
from typing import Final

import numpy as np

from app.spectre.anatomy import STEPS_PER_SECOND, Places
from app.spectre.targets import DOTS

DAMPING: Final = 0.88
# After a longer stall the dots just carry on from where they were.
MAX_STEPS_PER_FRAME: Final = 12
_RANDOM_COUNT: Final = 8191


class DotSprings:
    """The physics of every creature's dots, a row each. With no stiffness or kicks a row comes to rest."""

    def __init__(self, rows: int) -> None:
        self.places: Places = np.zeros((rows, DOTS), complex)
        self.paths: Places = self.places[:, None].copy()  # each row's places in each frame of the batch
        self.aims: Places = np.zeros_like(self.places)
        self.velocities: Places = np.zeros_like(self.places)
        self.stiffness = np.zeros((rows, 1))
        self.kick_chance = np.zeros((rows, 1))
        self.kick = np.zeros((rows, 1))
        self.frame = 0  # how often they have been advanced
        self.first_frame = 0  # of the batch
        self._owed = 0.0
        self._start = 0
        self._refill_random()

    def grow(self, rows: int) -> None:
        more = ((0, rows), (0, 0))
        self.places, self.aims, self.velocities = (
            np.pad(each, more) for each in (self.places, self.aims, self.velocities)
        )
        self.paths = np.pad(self.paths, ((0, rows), (0, 0), (0, 0)))
        self.stiffness, self.kick_chance, self.kick = (
            np.pad(each, more) for each in (self.stiffness, self.kick_chance, self.kick)
        )
        self._refill_random()

    def _refill_random(self) -> None:
        """Draw random numbers ahead, for each step to read a stretch of: they cost more than the physics."""
        rng = np.random.default_rng(0)
        self._random = rng.random(_RANDOM_COUNT + self.places.size)
        self._directions = np.exp(1j * rng.uniform(0, math.tau, len(self._random)))

    def start(self, row: int, places: Places) -> None:
        self.places[row] = self.aims[row] = self.paths[row] = places
        self.velocities[row] = 0

    def begin_batch(self, frames: int) -> None:
        """Make room in `paths` for the next so many calls of `advance`."""
        self.first_frame = self.frame + 1
        if self.paths.shape[1] != frames:
            self.paths = np.empty((len(self.places), frames, DOTS), complex)

    def advance(self, seconds: float) -> None:
        """Advance in fixed sixtieths of a second, so that the motion is the same at any frame rate."""
        self.frame += 1
        self._owed += seconds * STEPS_PER_SECOND
        steps = round(self._owed)
        self._owed -= steps
        for _ in range(min(steps, MAX_STEPS_PER_FRAME)):
            self._step()
        self.paths[:, self.frame - self.first_frame] = self.places

    def _step(self) -> None:
        shape = self.places.shape
        self._start = (self._start + 2731) % _RANDOM_COUNT
        stretch = slice(self._start, self._start + self.places.size)
        kicks = (self._random[stretch].reshape(shape) < self.kick_chance) * self.kick
        self.velocities += (self.aims - self.places) * self.stiffness
        self.velocities += self._directions[stretch].reshape(shape) * kicks
        self.velocities *= DAMPING
        self.places += self.velocities
