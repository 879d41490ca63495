"""From one Golem's screen to the next. A cell holds one glyph, so the old ones sink and the new ones rise."""

from functools import lru_cache
from typing import Final

from app.frames.colour import between
from app.frames.styled_cell import NO_INK, StyledCell, shown

CROSSFADE_SECONDS: Final = 0.5
_STEPS: Final = 20
# Every glyph turns at the same step, and early, so two Golems' figures never share the screen.
_TURN: Final = 6
_DIMMEST: Final = 0.15


@lru_cache(maxsize=8192)
def _sunk(cell: StyledCell, step: int, indexed: bool) -> StyledCell:
    text, fg, bg, style = cell
    if fg == NO_INK or step >= _STEPS:
        return cell
    height = 1 - step / _TURN if step < _TURN else 1 - (1 - (step - _TURN) / (_STEPS - _TURN)) ** 2
    return StyledCell(text, shown(between(bg, fg, _DIMMEST + (1 - _DIMMEST) * height), indexed), bg, style)


class Crossfade:
    def __init__(self, before: list[StyledCell], indexed: bool, unfinished: dict[int, StyledCell]) -> None:
        self._before = before
        self._indexed = indexed
        self._after = unfinished  # where a crossfade that this one cuts short was going
        self._seconds = 0.0
        self._step = 0

    @property
    def done(self) -> bool:
        return self._step >= _STEPS

    def apply(self, styled: dict[int, StyledCell], seconds: float) -> dict[int, StyledCell]:
        before, after, indexed = self._before, self._after, self._indexed
        due = {}
        for index, cell in styled.items():
            if index in after or cell.text != before[index].text:
                due[index] = after[index] = cell
        self._seconds += seconds
        step = min(1 + int(_STEPS * self._seconds / CROSSFADE_SECONDS), _STEPS)
        if step != self._step:
            self._step, due = step, after
        if step < _TURN:
            return styled | {index: _sunk(before[index], step, indexed) for index in due}
        return styled | {index: _sunk(cell, step, indexed) for index, cell in due.items()}
