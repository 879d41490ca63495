"""One insight as it sets, turns to bone, or sinks."""

from functools import lru_cache
from typing import Final

import numpy as np

from app.canvas import inks
from app.canvas.canvas import ROUNDED, Canvas, Span
from app.canvas.cells import ALL_BITS, BOLD, INK_MASK, INK_SHIFT, ITALIC, Glyphs
from app.canvas.text import fit, width_of, wrap
from app.screens.chamber.backdrop import grain, toward
from app.screens.chamber.phase_view import PhaseContext, note
from app.screens.chamber.soft_focus import DOTTED_FRAME, SOFT_FRAME, WORDS, card, loosen, turn_to, written
from app.screens.chamber.typing_out import Stroke, stroke_at, strokes_of
from golem.extension.dreams import Crystal

SETTLE_SECONDS: Final = 0.3
PROMOTION_SECONDS: Final = 1.0
SINK_SECONDS: Final = 2.4
MAX_TYPED_CHARS: Final = 160
VERDICT_INKS: Final = {"playbook": inks.BONE, "staged": inks.DREAM_BRIGHT, "discarded": inks.ASH}


def strokes_for(crystal: Crystal) -> tuple[Stroke, ...]:
    return strokes_of(_text(crystal), crystal.confidence, crystal.verdict != "discarded")


def _text(crystal: Crystal) -> str:
    return fit(" ".join(crystal.text.split()), MAX_TYPED_CHARS)


def crystal_card(crystal: Crystal, size: tuple[int, int], context: PhaseContext, age: float) -> Canvas:
    settled = min(age, strokes_for(crystal)[-1].at + SINK_SECONDS)
    return _card(crystal, size, settled, context.still, context.gentle)


@lru_cache(maxsize=64)
def _card(crystal: Crystal, size: tuple[int, int], age: float, still: bool, gentle: bool) -> Canvas:
    strokes, page = strokes_for(crystal), card(*size, Glyphs.BRAILLE, inks.MID)
    done_for, ink = age - strokes[-1].at, VERDICT_INKS.get(crystal.verdict, inks.DREAM_BRIGHT)
    sunk, inner = crystal.verdict == "discarded", page.inset(2, 1)
    frame = DOTTED_FRAME if done_for < 0 or sunk else ROUNDED if crystal.verdict == "playbook" else SOFT_FRAME
    page.box(inks.DREAM if done_for < 0 or sunk else ink, frame, 0)
    page.text(2, page.height - 1, f" {crystal.confidence:.2f} ", inks.BRIGHT)
    if done_for < 0:
        _draw_typing(inner, _text(crystal), strokes, age, gentle)
        return page
    page.inset(2).line(
        page.height - 1, note(" → "), Span(f"{crystal.verdict.upper()} ", ink, BOLD), align="right"
    )
    if sunk and still:
        inner.prose(0, _text(crystal), inks.LABEL, ITALIC)
    elif sunk:
        inner.prose(0, _text(crystal)[: strokes[-1].right], inks.TEXT)
        _sink(inner, done_for / SINK_SECONDS)
    else:
        inner.prose(0, _text(crystal), WORDS)
        if crystal.verdict == "playbook":
            _warm(inner, done_for / PROMOTION_SECONDS)
    return page


def _draw_typing(canvas: Canvas, text: str, strokes: tuple[Stroke, ...], age: float, gentle: bool) -> None:
    """Draws text as it is typed out, wrapped as it will end, so that no word jumps."""
    stroke = stroke_at(strokes, age)
    fresh = [] if gentle else [stroke_at(strokes, age - SETTLE_SECONDS * n / 3).right for n in (3, 2, 1)]
    start = 0
    for y, line in enumerate(wrap(text, canvas.width)):
        start = text.find(line, start)
        typed = line[: max(stroke.right - start, 0)]
        end = canvas.text(0, y, typed, WORDS)
        for step, settled in enumerate(fresh, 1):
            old = max(settled - start, 0)
            canvas.text(
                width_of(typed[:old]), y, typed[old:], inks.mix(inks.BRIGHT, inks.BONE, step / 3), BOLD
            )
        start += len(line)
        if stroke.right <= start:
            end = canvas.text(end, y, stroke.wrong[: canvas.width - end], inks.DREAM_BRIGHT, ITALIC)
            canvas.put(end, y, "▏" if gentle else "█", inks.BONE)
            return


def _warm(canvas: Canvas, share: float) -> None:
    warmth = np.linspace(0, -1, canvas.width) + 2 * share if share < 1 else np.ones(canvas.width)
    canvas.cells &= np.uint64(ALL_BITS ^ INK_MASK)
    canvas.cells |= toward(inks.BRIGHT, inks.BONE, warmth) << np.uint64(INK_SHIFT)


def _sink(canvas: Canvas, share: float) -> None:
    """From the lowest row upward, the letters drift apart and fall to ash."""
    cells, luck = canvas.cells.copy(), grain(canvas.width, canvas.height)
    lit = written(cells)
    used = int(lit.any(axis=1).sum()) or 1
    gone = min(share, 1.0) * (used + 1) - (used - 1 - np.arange(canvas.height))[:, None] - luck
    turn_to(cells, lit & (gone > 0.5), "░", inks.DIM)
    rows, columns = (lit & ((gone < 1) | (luck < 0.15))).nonzero()
    apart = np.rint((luck[rows, columns] - 0.5) * 5 * np.clip(gone[rows, columns] + 0.5, 0, 1)).astype(
        np.intp
    )
    canvas.clear(marks=0)
    loosen(canvas, cells[rows, columns], columns + apart, rows)
