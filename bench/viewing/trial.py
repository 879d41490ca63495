"""What is measured, and what comes of it."""

import numpy as np
from msgspec import Struct


class Trial(Struct, frozen=True, kw_only=True):
    """Each viewer is a user with a Golem of their own, on HEARTH Overview."""

    viewers: int = 1
    scenario: str = "thriving"
    size: tuple[int, int] = (120, 40)
    speed: float = 1  # of the Golems' lives
    stored_ticks: int = 0  # in the first Golem's history, besides its own
    reduced_motion: bool = False
    plain: bool = False  # the baseline: Textual repaints the same scene


class Load(Struct, frozen=True, kw_only=True):
    """The server's side of one measurement."""

    seconds: float
    cpu_seconds: float
    ticks: int
    events: int
    resident_bytes: int
    phases: list[str]
    frame_p99: float  # seconds from the shell's paint to the bytes, among frames that sent something


class Result(Struct, frozen=True, kw_only=True):
    load: Load
    received: list[int]  # bytes, for each viewer
    frames: list[int]
    longest_stillness: float  # seconds between two frames, for any viewer
    echoes: list[float]

    @property
    def cpu_share(self) -> float:
        """Of one core, for each viewer."""
        return self.load.cpu_seconds / self.load.seconds / len(self.received)

    @property
    def byte_rate(self) -> float:
        return sum(self.received) / self.load.seconds / len(self.received)

    @property
    def frame_rate(self) -> float:
        return sum(self.frames) / self.load.seconds / len(self.frames)

    @property
    def clock_rate(self) -> float:
        return self.load.ticks / self.load.seconds

    @property
    def echo_p99(self) -> float:
        return p99(self.echoes)


def p99(values: list[float]) -> float:
    return float(np.percentile(values, 99)) if values else float("nan")
