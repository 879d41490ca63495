"""Which fragments drift in the hypnagogic field, and where. Pure: the time is an argument."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Final, NamedTuple

from app.screens.chamber.soft_focus import chance
from golem.extension.dreams import Fragment

SURFACE_SECONDS: Final = 0.8
DRIFT_SECONDS: Final = 2.0
DISSOLVE_SECONDS: Final = 1.2
LIFE_SECONDS: Final = SURFACE_SECONDS + DRIFT_SECONDS + DISSOLVE_SECONDS
INCUBATED_BOOST: Final = 8.0
LANE_ROWS: Final = 5


class Drifter(NamedTuple):
    fragment: Fragment
    across: float  # 0 at the left of its lane, 1 at the right
    lane: int
    risen: float  # 0 to 1
    presence: float  # the share of its letters that show


def is_about(fragment: Fragment, topic: str) -> bool:
    text = f"{fragment.text} {fragment.ref.label if fragment.ref else ''}".casefold()
    return any(word in text for word in topic.casefold().split())


def drawn(fragments: Sequence[Fragment], topic: str, luck: float) -> Fragment:
    """By weight, so that what it dwelt on comes back again and again."""
    weights = (max(one.weight, 0.01) * (INCUBATED_BOOST if is_about(one, topic) else 1) for one in fragments)
    totals = list(accumulate(weights))
    return fragments[min(bisect(totals, luck * totals[-1]), len(fragments) - 1)]


class DriftingFragments:
    def __init__(self) -> None:
        self._chosen: dict[int, tuple[object, Fragment]] = {}

    def at(
        self, fragments: Sequence[Fragment], topic: str, lanes: int, seconds: float, still: bool
    ) -> Iterator[Drifter]:
        for lane in range(lanes if fragments else 0):
            period = LIFE_SECONDS + 0.5 + 2 * chance(lane, "period")
            turn, age = divmod(seconds + period * chance(lane, "start"), period)
            if still:
                turn, age = 0, SURFACE_SECONDS
            if age >= LIFE_SECONDS:
                continue
            # One that has surfaced stays the same, even if the pool changes under it.
            if self._chosen.get(lane, (None,))[0] != (turn, topic):
                self._chosen[lane] = (turn, topic), drawn(fragments, topic, chance(lane, turn))
            presence = min(age / SURFACE_SECONDS, (LIFE_SECONDS - age) / DISSOLVE_SECONDS, 1.0)
            across = chance(turn, lane, "across")
            yield Drifter(self._chosen[lane][1], across, lane, age / LIFE_SECONDS, presence)
