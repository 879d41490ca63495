"""Birth and death, as pure functions of the seconds since each began."""

from typing import Final, NamedTuple

from golem.coherence import clamp

BIRTH_SECONDS: Final = 9.0
DEATH_SECONDS: Final = 16.0
GRAVE_SECONDS: Final = 2.0  # for the tombstone to come out of the dark
GATHERING_AT: Final = 3.0  # where a Golem that we know nothing of waits


class LifeProgress(NamedTuple):
    """How much of a living creature there is. Each runs from 0 to 1."""

    gathered: float = 1.0
    light: float = 1.0
    shroud: float = 1.0
    eyes: float = 1.0  # how bright
    open: float = 1.0
    heart: float = 1.0
    flatline: bool = False
    dissolving: bool = False


def progress(seconds: float, start: float, end: float) -> float:
    """A share that is 0 before `start` and 1 after `end`, with a cubic ease between."""
    share = clamp((seconds - start) / (end - start))
    return 4 * share**3 if share < 0.5 else 1 - 4 * (1 - share) ** 3


def birth(seconds: float) -> LifeProgress:
    """A birth's progress: noise, a gathering, the eyes, the oval, and the first beat."""
    return LifeProgress(
        gathered=0.7 * clamp((seconds - 1) / 3) + 0.3 * progress(seconds, 5, 8),
        light=0.85 * clamp(seconds) + 0.15 * progress(seconds, 3, 8),
        shroud=clamp((seconds - 5) / 3),
        eyes=progress(seconds, 4, 4.5),
        open=progress(seconds, 4.2, 5),
        heart=progress(seconds, 8, 8.4),
    )


def death(seconds: float) -> LifeProgress:
    """A death's progress: the eyes shrink, the heart stops, dots scatter, eyes go out, the rest fades."""
    return LifeProgress(
        gathered=1 - 0.7 * progress(seconds, 4.5, 9) - 0.3 * clamp((seconds - 8) / 8),
        light=1 - clamp((seconds - 11) / 5),
        shroud=1 - clamp((seconds - 5) / 3),
        eyes=1 - clamp((seconds - 8) / 3),
        open=1 - clamp(seconds / 3),
        heart=1 - progress(seconds, 5, 8),
        flatline=seconds >= 3,
        dissolving=seconds >= 5,
    )


def grave(seconds: float) -> LifeProgress:
    """The progress of the tombstone, after a death."""
    return LifeProgress(light=progress(seconds, 0, GRAVE_SECONDS))
