"""Plain text for people and pipes: never an escape byte, never a figure cut short."""

import json
from collections.abc import Sequence
from textwrap import wrap

from golem.text import inert

MAX_CELL_CHARS = 500
_GAP = "  "
_NARROWEST_PROSE = 16


def plain(text: str) -> str:
    return inert(text, len(text), lines=True)


def json_line(data: object) -> str:
    """Encode one line of JSON in ASCII, so that no control or direction mark reaches a terminal."""
    return json.dumps(data) + "\n"


def table(
    header: Sequence[str],
    rows: Sequence[Sequence[object]],
    right: Sequence[str] = (),
    width: int | None = None,
    spare: Sequence[str] = (),
) -> str:
    """Lay out rows. Too wide, it drops `spare` columns; then the last wraps, or rows become paragraphs."""
    grid = [[title.upper() for title in header]]
    grid += [["-" if cell is None else inert(str(cell), MAX_CELL_CHARS) for cell in row] for row in rows]
    widths = [max(_cells(cell) for cell in column) for column in zip(*grid, strict=True)]
    header = list(header)
    for title in spare:
        if width and sum(widths) + len(_GAP) * (len(widths) - 1) > width:
            place = header.index(title)
            del header[place], widths[place]
            for row in grid:
                del row[place]
    indent = sum(widths[:-1]) + len(_GAP) * (len(widths) - 1)
    room = (width or 0) - indent
    too_wide = bool(width) and widths[-1] > room
    if too_wide and (room < _NARROWEST_PROSE or header[-1] in right):
        return _paragraphs(grid)
    lines = []
    for row in grid:
        first, *rest = (_wrap(row[-1], room) if too_wide else None) or [row[-1]]
        padded = (
            " " * (size - _cells(cell)) + cell if title in right else cell + " " * (size - _cells(cell))
            for title, size, cell in zip(header, widths, [*row[:-1], first], strict=True)
        )
        lines.append(_GAP.join(padded).rstrip())
        lines += [" " * indent + more for more in rest]
    return "\n".join(lines)


def _paragraphs(grid: list[list[str]]) -> str:
    titles, *rows = grid
    size = max(map(len, titles))
    return "\n\n".join(
        "\n".join(f"{title:{size}}{_GAP}{cell}" for title, cell in zip(titles, row, strict=True) if cell)
        for row in rows
    )


def _wrap(text: str, width: int) -> list[str]:
    return wrap(text, width, break_long_words=False, break_on_hyphens=False)


def _cells(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth  # its tables take long to load, and most output needs none

    return max(wcswidth(text), 0)
