"""A QR code in half blocks, two modules to a cell."""

from functools import lru_cache
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas

QUIET_MODULES: Final = 2
_LIT: Final = {(True, True): "█", (True, False): "▀", (False, True): "▄", (False, False): " "}


@lru_cache(maxsize=32)
def qr_lines(text: str) -> tuple[str, ...]:
    """A QR code as text. Blocks are the light modules, so on a dark ground it reads as if printed."""
    import segno

    code = segno.make(text, error="l", micro=False)
    rows = [[not dark for dark in row] for row in code.matrix_iter(border=QUIET_MODULES)]
    rows.append([False] * len(rows))  # a code's side is odd
    return tuple(
        "".join(_LIT[pair] for pair in zip(upper, lower, strict=True))
        for upper, lower in zip(rows[::2], rows[1::2], strict=True)
    )


def qr_size(text: str) -> tuple[int, int]:
    """The columns and rows that a QR code needs."""
    lines = qr_lines(text)
    return len(lines[0]), len(lines)


def draw_qr(canvas: Canvas, text: str) -> None:
    """Draw a QR code at the top left. It needs all of `qr_size`, and glyphs finer than ASCII."""
    for y, line in enumerate(qr_lines(text)):
        canvas.text(0, y, line, inks.BRIGHT)
