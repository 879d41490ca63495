"""Photosensitive mode: whatever the frame asks for, no cell's lightness moves more than 10% at once."""

from collections import defaultdict
from functools import lru_cache
from typing import Final

from app.frames.colour import Rgb, between, lch
from app.frames.styled_cell import NO_INK, ODD_WIDTH, StyledCell, blank, shown

MAX_LIGHTNESS_STEP: Final = 0.1
_STRIDES: Final = (0.09, 0.07, 0.05, 0.03)

_TEXT_COVER: Final = 0.2
_COVER: Final = {
    **dict.fromkeys("▀▐▖▗▘▙▚▛▜▝▞▟▒■●", 0.5),
    **{glyph: eighths / 8 for run in ("▁▂▃▄▅▆▇█", "▏▎▍▌▋▊▉█") for eighths, glyph in enumerate(run, 1)},
    "▓": 0.75,
}


def _gap(one: Rgb, other: Rgb) -> float:
    return abs(lch(one).lightness - lch(other).lightness)


def _toward(start: Rgb, end: Rgb, indexed: bool) -> Rgb:
    gap = _gap(start, end)
    if gap <= _STRIDES[0]:
        return end
    for stride in _STRIDES:
        colour = shown(between(start, end, stride / gap), indexed)
        if colour != start and _gap(start, colour) < MAX_LIGHTNESS_STEP:
            return colour
    return shown(between(start, end, _STRIDES[0] / gap), indexed)


def _ink(cell: StyledCell) -> Rgb:
    return cell.bg if cell.fg == NO_INK else cell.fg


def _is_sunk(cell: StyledCell) -> bool:
    return _ink(cell) == cell.bg


def _sink(cell: StyledCell, indexed: bool) -> StyledCell:
    return cell if _is_sunk(cell) else cell._replace(fg=_toward(cell.fg, cell.bg, indexed))


def _swap(cell: StyledCell, target: StyledCell) -> StyledCell:
    """The new glyph in the old colours."""
    return (
        blank(cell.bg) if target.fg == NO_INK else StyledCell(target.text, _ink(cell), cell.bg, target.style)
    )


@lru_cache(maxsize=16384)
def _step(cell: StyledCell, target: StyledCell, indexed: bool) -> StyledCell:
    if target.fg == NO_INK and cell.fg != NO_INK:
        close = _gap(cell.fg, cell.bg) <= _STRIDES[0]
        return blank(cell.bg) if close else _sink(cell, indexed)
    cover = abs(_COVER.get(cell.text, _TEXT_COVER) - _COVER.get(target.text, _TEXT_COVER))
    if cover and not _is_sunk(cell):
        # A block in the place of a letter is a flash though the colour is the same.
        small = cover * _gap(cell.fg, cell.bg) <= _STRIDES[0]
        return _swap(cell, target) if small else _sink(cell, indexed)
    bg = _toward(cell.bg, target.bg, indexed)
    if target.fg == NO_INK:
        return blank(bg)
    return StyledCell(target.text, _toward(_ink(cell), target.fg, indexed), bg, target.style)


def _is_half(cell: StyledCell) -> bool:
    return not cell.text or bool(cell.style & ODD_WIDTH)


class FlashLimiter:
    def __init__(self, showing: list[StyledCell], width: int, indexed: bool) -> None:
        self.showing = showing
        self._width = width
        self._indexed = indexed
        self._targets: dict[int, StyledCell] = {}

    @property
    def settled(self) -> bool:
        return not self._targets

    def apply(self, styled: dict[int, StyledCell]) -> dict[int, StyledCell]:
        targets, showing, indexed = self._targets | styled, self.showing, self._indexed
        moved: dict[int, StyledCell] = {}
        halves: dict[int, list[int]] = defaultdict(list)
        for index, target in targets.items():
            cell = showing[index]
            if cell.text != target.text and (_is_half(cell) or _is_half(target)):
                halves[index // self._width].append(index)
            elif cell != target:
                moved[index] = _step(cell, target, indexed)
        # The two halves of a wide glyph must change in the same frame, so a row's wait for each other.
        for row in halves.values():
            ready = all(_is_sunk(showing[index]) for index in row)
            for index in row:
                cell = showing[index]
                moved[index] = _swap(cell, targets[index]) if ready else _sink(cell, indexed)
        for index, cell in moved.items():
            showing[index] = cell
        self._targets = {index: targets[index] for index, cell in moved.items() if cell != targets[index]}
        return moved


def carried_over(
    showing: list[StyledCell], old_width: int, width: int, height: int, void: StyledCell
) -> list[StyledCell]:
    """What stays of a screen when its window changes size."""
    kept: list[StyledCell] = []
    for start in range(0, old_width * height, old_width):
        row = showing[start : start + min(old_width, width)]
        if row and row[-1].style & ODD_WIDTH:
            row[-1] = void
        kept += row + [void] * (width - len(row))
    return kept
