"""Irregularity that follows from the time, so that a pose can be a pure function."""

import math


def luck(*numbers: float) -> float:
    """A number from 0 to 1 that is the same for the same arguments, and unrelated for any others."""
    total = 0.0
    for number in numbers:
        total = math.sin(total * 78.233 + number * 12.9898 + 1.0) * 43758.5453 % 1
    return total


def now_and_then(time: float, period: float, length: float, salt: float = 0.0) -> bool:
    """True for `length` seconds at some point in each `period`."""
    turn, into = divmod(time, period)
    return 0 <= into - luck(turn, salt) * (period - length) < length
