"""The sound of each phase, for a door that can play one. The `drone` setting turns it on."""

from typing import Final, NamedTuple

from golem.dreaming import INTEGRATION, NREM, ONSET, REM, RETURN


class Drone(NamedTuple):
    hertz: tuple[float, ...]  # sounded together, the lowest first
    loudness: float  # 0 to 1


SILENCE: Final = Drone((), 0.0)
_DRONES: Final = {
    ONSET: Drone((73.42, 110.0), 0.15),  # an open fifth, barely there
    NREM: Drone((55.0, 82.41), 0.5),  # the same, lower
    REM: Drone((77.78, 110.0, 116.54), 0.5),  # a tritone and a semitone
    INTEGRATION: Drone((73.42, 110.0, 146.83, 185.0), 0.4),  # resolved on D major
    RETURN: Drone((146.83, 220.0), 0.15),
}


def drone_of(phase: str | None) -> Drone:
    return _DRONES.get(phase or "", SILENCE)
