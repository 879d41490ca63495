"""A QR code in half blocks, two modules to a cell."""

from functools import lru_cache
from typing import Final

QUIET_MODULES: Final = 2
_LIT: Final = {(True, True): "█", (True, False): "▀", (False, True): "▄", (False, False): " "}


@lru_cache(maxsize=32)
def qr_lines(text: str) -> tuple[str, ...]:
    """The blocks are the light modules, so on a dark ground it reads as a printed code does."""
    import segno

    code = segno.make(text, error="l", micro=False)
    rows = [[not dark for dark in row] for row in code.matrix_iter(border=QUIET_MODULES)]
    rows.append([False] * len(rows))  # a code's side is odd
    return tuple(
        "".join(_LIT[pair] for pair in zip(upper, lower, strict=True))
        for upper, lower in zip(rows[::2], rows[1::2], strict=True)
    )
