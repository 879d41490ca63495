"""What makes one Golem's Spectre its own. It follows from a seed, so it is the same for life.

A place on the body is a complex number in units of its radius: real to the right, imaginary downward.
"""

import math
import zlib
from dataclasses import dataclass
from functools import lru_cache
from typing import Final

import numpy as np
from numpy.typing import NDArray

from app.spectre.targets import DOTS

Places = NDArray[np.complex128]
Numbers = NDArray[np.float64]

STEPS_PER_SECOND: Final = 60
# The sheet's distances are braille dots at the standard size, whose radius is 22 of them.
DOT: Final = 1 / 22
EYE_LINE: Final = -0.2
MOTES: Final = 64


@dataclass(frozen=True, slots=True, eq=False)
class Anatomy:
    """One Spectre's dots, in order of radius, so that showing fewer drops the outermost."""

    seed: int
    radii: Numbers
    homes: Places
    orbit_radii: Numbers
    orbit_rates: Numbers  # radians a second
    orbit_squash: Numbers
    orbit_starts: Numbers
    strays: Places  # where each dot is before birth and after death
    lots: NDArray[np.float64]  # four rows of numbers from 0 to 1, a column for each mote
    crown: tuple[float, float, float]  # how the hood departs from a plain dome
    wisps: tuple[float, ...]  # the length of each
    curl: float  # which way they trail


def seed_of(name: str | int) -> int:
    """The seed of the Golem that reports this id."""
    return zlib.crc32(str(name).encode(errors="replace"))


@lru_cache(maxsize=1024)
def anatomy_of(seed: int) -> Anatomy:
    rng = np.random.default_rng(seed)
    homes = _homes(rng)
    around = homes / np.abs(homes) * np.exp(1j * rng.normal(0, 0.5, DOTS))
    return Anatomy(
        seed=seed,
        radii=np.abs(homes),
        homes=homes,
        orbit_radii=rng.uniform(1, 4, DOTS) * DOT,
        orbit_rates=rng.uniform(0.003, 0.012, DOTS) * rng.choice((-1, 1), DOTS) * STEPS_PER_SECOND,
        orbit_squash=rng.uniform(0.4, 0.8, DOTS),
        orbit_starts=rng.uniform(0, math.tau, DOTS),
        strays=around * (0.2 + 2.0 * np.sqrt(rng.random(DOTS))),
        lots=rng.random((4, MOTES)),
        crown=(rng.uniform(0, 0.22), rng.uniform(-0.25, 0.25), rng.uniform(1.8, 2.4)),
        wisps=tuple(rng.uniform(1.1, 1.4, rng.integers(5, 8)).tolist()),
        curl=rng.uniform(-0.2, 0.2),
    )


def _homes(rng: np.random.Generator) -> Places:
    """Place the dots in a hollow oval, each in the emptiest of a few places and none on the face."""
    homes: Places = np.zeros(DOTS, complex)
    for index, radius in enumerate(np.sort(np.sqrt(rng.uniform(0.28**2, 1, DOTS)))):
        tries = radius * np.exp(1j * rng.uniform(0, math.tau, 8))
        room = np.abs(tries[:, None] - homes[: index + 1]).min(axis=1)
        on_face = (np.abs(tries.real) < 0.7) & (np.abs(tries.imag - EYE_LINE) < 0.32)
        on_face |= np.abs(tries - 0.25j) < 0.25
        homes[index] = tries[np.argmax(room - on_face)]
    return homes
