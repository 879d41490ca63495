"""One remembered episode as a card, dressed in the emotion that it was stored with."""

from functools import lru_cache
from typing import Final, NamedTuple

import numpy as np
from textual.geometry import Region

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, spans_width
from app.canvas.cells import BOLD, ITALIC, Cells, Glyphs
from app.canvas.dots import Dots
from app.canvas.inks import Ink
from app.screens.chamber.phase_view import PhaseContext, note
from app.screens.chamber.soft_focus import DAGGER, SOFT_FRAME, card, result_ink, said, soft
from app.spectre.emotions import Emotion, named
from golem.extension.dreams import Remembered, Vignette

STEADY_FRAME: Final = "╔╗╝╚═║"
JITTER_FRAMES: Final = ("╭╮╯╰╌│", "╭╮╯╰┈┊")
JITTERS_PER_SECOND: Final = 6
SURPRISE_SECONDS: Final = 0.4
# The dim dream tone itself is too dark for a figure.
MUTATED: Final = soft(inks.DREAM_BRIGHT)
_SYNONYMS: Final = {"anxiety": "fear", "alarm": "fear", "calm": "serenity", "confidence": "trust"}


class CardStyle(NamedTuple):
    ink: Ink
    frames: tuple[str, ...] = (SOFT_FRAME,)
    flashes: bool = False


_STYLES: Final = {
    Emotion.FEAR: CardStyle(inks.COOL, JITTER_FRAMES),
    Emotion.ANGER: CardStyle(inks.ALARM, JITTER_FRAMES),
    Emotion.JOY: CardStyle(inks.GOLD, (STEADY_FRAME,)),
    Emotion.TRUST: CardStyle(inks.WARNING, (STEADY_FRAME,)),
    Emotion.SURPRISE: CardStyle(inks.MAGENTA, flashes=True),
    Emotion.SADNESS: CardStyle(inks.ASH),
    Emotion.DISGUST: CardStyle(inks.SUCCESS),
    Emotion.ANTICIPATION: CardStyle(inks.ELECTRIC),
}


def card_style_of(vignette: Vignette) -> CardStyle:
    word = vignette.feeling.emotion if vignette.feeling else ""
    return _STYLES.get(named(_SYNONYMS.get(word, word))[0], CardStyle(inks.DREAM_BRIGHT))


def as_replayed(value: Remembered) -> Span:
    return (
        said(value.original, inks.BONE)
        if value.mutated is None
        else Span(f"~{value.mutated}", MUTATED, ITALIC)
    )


def felt(vignette: Vignette) -> str:
    feeling = vignette.feeling
    if feeling is None:
        return ""
    return words.word(feeling.emotion) + ("" if feeling.intensity is None else f" {feeling.intensity:.2f}")


def _result(vignette: Vignette) -> list[Span]:
    pnl = vignette.pnl_usd
    return [] if pnl is None else [Span(words.money(pnl, signed=True), result_ink(pnl), BOLD)]


def frame_of(vignette: Vignette, context: PhaseContext) -> str:
    """The frame of a memory's card. A fearful one won't keep still."""
    frames = card_style_of(vignette).frames
    jitter = 0 if context.gentle else int(context.seconds * JITTERS_PER_SECOND)
    return frames[(jitter - 1) % len(frames)]


def _framed(vignette: Vignette, size: tuple[int, int], frame: str, dim: float) -> Canvas:
    style = card_style_of(vignette)
    page = card(*size, Glyphs.BRAILLE, inks.MID if dim else inks.mix(inks.MID, style.ink, 1 / 16))
    page.box(inks.fade(style.ink, dim), frame, 0)
    if vignette.tick is not None:
        page.inset(2).text(0, 0, f" tick {vignette.tick:,} ", style.ink)
    if vignette.from_dead:
        for x in (0, page.width - 1):
            page.put(x, 0, DAGGER, inks.ASH)
    return page


@lru_cache(maxsize=128)
def small_card(vignette: Vignette, size: tuple[int, int], frame: str, ring: int) -> Cells:
    """A memory's small card. It is shared: never write to the result."""
    page = _framed(vignette, size, frame, 0.2 + 0.22 * ring)
    inner = page.inset(2, 1)
    inner.line(0, said(vignette.title, inks.BRIGHT if ring == 1 else inks.TEXT))
    doubted = next((value for value in vignette.values if value.mutated), None)
    if doubted and inner.height > 2:
        inner.line(1, note(f"{doubted.name} "), as_replayed(doubted))
    if inner.height > 1:
        end = inner.line(inner.height - 1, *_result(vignette))
        inner.part(end + bool(end)).line(inner.height - 1, note(felt(vignette)), align="right")
    return page.cells


def large_card(
    vignette: Vignette, size: tuple[int, int], glyphs: Glyphs, context: PhaseContext, age: float
) -> Cells:
    style = card_style_of(vignette)
    cells, room = _written_card(vignette, size, frame_of(vignette, context))
    page = Canvas(cells.copy(), glyphs, paper=inks.mix(inks.MID, style.ink, 1 / 16))
    if style.flashes and age < SURPRISE_SECONDS and not (context.gentle or context.still):
        page.box(inks.BONE, STEADY_FRAME, 0)
    if vignette.values:
        _draw_ripple(page.part(*room), vignette.salience, style.ink, context.seconds)
    return page.cells


@lru_cache(maxsize=32)
def _written_card(vignette: Vignette, size: tuple[int, int], frame: str) -> tuple[Cells, Region]:
    """A memory's card with its text, and the room that is left beside its values."""
    style, page = card_style_of(vignette), _framed(vignette, size, frame, 0)
    roomy = page.height > 9
    inner = page.inset(3, 1 + roomy)
    result = _result(vignette)
    inner.line(0, *result, align="right")
    heading = inner.part(
        0, 0, inner.width - spans_width(result) - 1, 1 if vignette.values else inner.height - 1
    )
    heading.prose(0, vignette.title, soft(inks.BRIGHT), BOLD)
    rows = inner.part(0, 1 + roomy, None, inner.height - 2 - roomy)
    widest = 0
    for y, value in enumerate(vignette.values[: rows.height]):
        rows.part(0, y, 9, 1).line(0, note(value.name))
        widest = max(widest, rows.spans(10, y, [as_replayed(value)]))
    inner.line(inner.height - 1, note(f"salience {vignette.salience:.2f}"), align="right")
    if vignette.feeling:
        inner.line(inner.height - 1, Span(f"◈ {felt(vignette)}", style.ink))
    return page.cells, rows.part(max(widest + 2, 22)).region


def _draw_ripple(canvas: Canvas, salience: float, ink: Ink, seconds: float) -> None:
    """The sharp wave that carries a memory: the more salient, the taller."""
    dots = Dots(canvas)
    if dots.width > 8:
        along = np.linspace(-1, 1, 8 * dots.width)
        wave = np.exp(-4 * along**2) * np.sin(along * 13 - seconds * 2.5) * (0.2 + 0.8 * salience)
        dots.plot((along + 1) / 2 * (dots.width - 1), (1 + wave) / 2 * (dots.height - 1), ink)
        dots.flush()
