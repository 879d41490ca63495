"""Which worker should hold which lease, and which workers are gone. Pure: time is an argument.

A lease covers a lot: all the Golems of the users whose ids fall in it. So an owner's Golems stay together,
with the sign-ins that they share, and those of them that are lost together are judged together.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Final, NamedTuple

LOTS: Final = 64
SILENT_SECONDS: Final = 5.0
# Our own beats that must get through meanwhile. If ours could not, neither could theirs.
OWN_BEATS_NEEDED: Final = 3
SLACK_GOLEMS: Final = 10  # a move costs a redial and a replay, so a smaller difference stays


def lot_of(user_id: int) -> int:
    return user_id % LOTS


class _Heard(NamedTuple):
    beat: int
    at: float
    own_beats: int


class WorkerLiveness:
    """Finds the workers whose heartbeat count has stopped, so that no two hosts' clocks need agree."""

    def __init__(self) -> None:
        self._heard: dict[str, _Heard] = {}
        self._own_beats = 0

    def gone(self, beats: Mapping[str, int], now: float) -> set[str]:
        """Return the workers that have fallen silent. Call it after each heartbeat of our own."""
        self._own_beats += 1
        self._heard = {
            name: old if (old := self._heard.get(name)) and old.beat == beat else self._hear(beat, now)
            for name, beat in beats.items()
        }
        return {
            name
            for name, heard in self._heard.items()
            if now - heard.at >= SILENT_SECONDS and self._own_beats - heard.own_beats >= OWN_BEATS_NEEDED
        }

    def forget(self) -> None:
        """Restart every worker's timeout, as is due after the store has failed."""
        self._heard = {}

    def _hear(self, beat: int, now: float) -> _Heard:
        return _Heard(beat, now, self._own_beats)


def assign_leases(
    holders: Mapping[int, str], workers: Collection[str], golems: Counter[int]
) -> dict[int, str]:
    """New holders for the lots that no living worker holds. `golems` counts them by lot."""
    loads, lots = _loads(holders, workers, golems), Counter(holders.values())
    dealt = {}
    for lot in sorted(range(LOTS), key=lambda lot: -golems[lot]):
        if workers and holders.get(lot) not in workers:
            # Empty lots go round evenly, so that the Golems of users to come will too.
            name = dealt[lot] = min(workers, key=lambda one: (golems[lot] and loads[one], lots[one], one))
            loads[name] += golems[lot]
            lots[name] += 1
    return dealt


def surplus(
    name: str, holders: Mapping[int, str], workers: Collection[str], golems: Counter[int]
) -> int | None:
    """A lot that `name` should give up. Each such move narrows a difference, so the moves come to an end."""
    loads = _loads(holders, workers, golems)
    lead = loads[name] - min(loads.values())
    if lead <= SLACK_GOLEMS or name != max(loads, key=lambda one: (loads[one], one)):
        return None
    fitting = [lot for lot, holder in holders.items() if holder == name and 0 < golems[lot] < lead]
    return min(fitting, key=lambda lot: abs(lead - 2 * golems[lot]), default=None)


def _loads(holders: Mapping[int, str], workers: Collection[str], golems: Counter[int]) -> dict[str, int]:
    return {name: sum(golems[lot] for lot, holder in holders.items() if holder == name) for name in workers}
