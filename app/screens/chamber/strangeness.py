"""A node of the tree, distorted by how far from reality it is. What really happened is never distorted."""

import re
from functools import lru_cache
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import SINGLE, Canvas, Span
from app.canvas.cells import ALL_BITS, BOLD, INK_MASK, INK_SHIFT, ITALIC, Cells, Glyphs
from app.canvas.inks import Ink
from app.screens.chamber.soft_focus import DAGGER, WORDS, card, loosen, result_ink, soft, written
from app.screens.chamber.tree import Band
from golem.extension.dreams import Branch

DASHED_FRAME: Final = "╭╮╯╰┄┆"
BROKEN_FRAME: Final = "····╌╎"
MAX_DRIFT_CELLS: Final = 2
BAND_INKS: Final = {Band.SLIGHT: inks.DREAM_BRIGHT, Band.MODERATE: inks.COOL, Band.WILD: inks.MAGENTA}
_DIGIT: Final = re.compile(r"\d")


def garbled(text: str, band: Band) -> str:
    return text if band is Band.SLIGHT else _DIGIT.sub("◊", text).replace("$", "¤")


def real_card(branch: Branch, size: tuple[int, int], glyphs: Glyphs, ink: Ink) -> Canvas:
    page = card(*size, glyphs, inks.RAISED)
    page.box(ink, SINGLE, 0)
    page.inset(2, 1).prose(0, branch.text, inks.BRIGHT)
    if branch.pnl_usd is not None:
        result = Span(f" {words.money(branch.pnl_usd, signed=True)} ", result_ink(branch.pnl_usd), BOLD)
        page.inset(2).line(page.height - 1, result, align="right")
    return page


def imagined_card(
    branch: Branch, text: str, band: Band, size: tuple[int, int], glyphs: Glyphs, chosen: bool
) -> Canvas:
    """A branch's card. The wildest band has no frame: `adrift` takes its letters off the grid."""
    page, ink = card(*size, glyphs), inks.BONE if chosen else BAND_INKS[band]
    if band is not Band.WILD:
        page.box(ink if chosen else soft(ink), BROKEN_FRAME if band else DASHED_FRAME, 0)
    text = garbled(f"{DAGGER} {text}" if branch.from_dead else text, band)
    if band is Band.MODERATE:
        # Its own outcome bleeds through the frame.
        page.part(page.width // 3).text(0, 0, garbled(branch.outcome, band), inks.DREAM, ITALIC)
    inner = (
        page.inset(2, 1)
        if band is not Band.WILD
        else page.part(0, 1, page.width - MAX_DRIFT_CELLS, page.height - 2)
    )
    inner.prose(0, text, WORDS if band is Band.SLIGHT else soft(inks.COOL), BOLD if chosen else 0)
    if branch.pnl_usd is not None and band is not Band.WILD:
        result = garbled(f" ~{words.money(branch.pnl_usd, signed=True)} ", band)
        page.inset(2).line(page.height - 1, Span(result, soft(BAND_INKS[band]), ITALIC), align="right")
    return page


@lru_cache(maxsize=64)
def adrift(page: Canvas, seconds: float) -> Cells:
    """The card's cells, with each line swayed by up to two cells and a few letters slipped."""
    rows, columns = written(page.cells).nonzero()
    sway = np.rint(MAX_DRIFT_CELLS / 2 * (1 + np.sin(rows * 1.9 + seconds * 0.8))).astype(np.intp)
    slipped = np.sin(columns * 0.9 + seconds * 0.7) > 0.93
    slip = slipped * ((rows == rows.max(initial=0)).astype(np.intp) - (rows == 1))
    pens = np.where(np.sin(columns * 0.22 - seconds * 0.7 + rows) > 0, inks.MAGENTA, inks.ELECTRIC)
    cells = page.cells[rows, columns] & np.uint64(ALL_BITS ^ INK_MASK) | np.uint64(BOLD)
    cells |= pens.astype(np.uint64) << np.uint64(INK_SHIFT)
    loose = Canvas.blank(page.width, page.height)
    loose.part(0, 1, None, int(rows.max(initial=0))).clear(marks=0)
    loosen(loose, cells, columns + sway, rows + slip)
    return loose.cells
