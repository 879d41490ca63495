"""How an insight types itself out: steadily if the Golem is sure, and stumbling if it is not."""

from bisect import bisect_right
from functools import lru_cache
from typing import Final, NamedTuple

from app.screens.chamber.soft_focus import chance

CONFIDENT: Final = 0.7
SURE_PACE: Final = (15.0, 20.0)  # characters a second, from `CONFIDENT` to certainty
SLOWEST_PACE: Final = 6.0
BACKSPACED: Final = 3
PAUSE_SECONDS: Final = 0.5
UNFINISHED_SHARE: Final = 0.7


class Stroke(NamedTuple):
    at: float
    right: int  # characters of the text that stand
    wrong: str = ""  # a false start after them


def pace_of(confidence: float) -> float:
    least, most = SURE_PACE
    if confidence >= CONFIDENT:
        return least + (most - least) * (confidence - CONFIDENT) / (1 - CONFIDENT)
    return SLOWEST_PACE + (least - SLOWEST_PACE) * confidence / CONFIDENT


@lru_cache(maxsize=128)
def strokes_of(text: str, confidence: float, finishes: bool = True) -> tuple[Stroke, ...]:
    beat, at, strokes = 1 / pace_of(confidence), 0.0, [Stroke(0.0, 0)]
    doubt = 0.0 if confidence >= CONFIDENT else 0.02 + 0.12 * (CONFIDENT - confidence)
    # A false start is never a digit, which could pass for a figure.
    letters = [letter for letter in text if letter.isascii() and letter.islower()] or ["·"]
    doubted = chance(text)
    for count in range(len(text) if finishes else int(len(text) * UNFINISHED_SHARE)):
        doubted += doubt
        if doubted >= 1:
            doubted -= 1
            wrong = "".join(letters[int(chance(count, n) * len(letters))] for n in range(BACKSPACED))
            for length in (*range(1, BACKSPACED), *range(BACKSPACED, -1, -1)):
                at += beat
                strokes.append(Stroke(at, count, wrong[:length]))
            at += PAUSE_SECONDS
        at += beat
        strokes.append(Stroke(at, count + 1))
    return tuple(strokes)


def stroke_at(strokes: tuple[Stroke, ...], seconds: float) -> Stroke:
    return strokes[max(bisect_right(strokes, seconds, key=lambda stroke: stroke.at) - 1, 0)]
