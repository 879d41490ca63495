"""Styles for terminals with 16 colours or none, where an ink's role counts for more than its shade."""

from typing import Final

from app.canvas import inks
from app.canvas.cells import BOLD, FRAME, INK_SHIFT, PAPER_SHIFT, STYLE_MASK, VEIL_SHIFT, Glyphs, Veil
from app.canvas.inks import Ink
from app.canvas.text import width_of
from app.frames.colour import lch
from app.frames.styled_cell import FAINT, REVERSE, StyledCell, styled, text_of

DEFAULT_FG: Final = 39
DEFAULT_BG: Final = 49

_BLACK, _MAGENTA, _WHITE, _GREY, _BRIGHT_WHITE = 30, 35, 37, 90, 97
_TO_BACKGROUND: Final = 10
_CODES: Final = {
    inks.BORDER_ACTIVE: 95,
    inks.ROSE: 95,
    inks.ROSE_BRIGHT: 95,
    inks.ROSE_DIM: _MAGENTA,
    inks.MAGENTA: 95,
    inks.BONE: 93,
    inks.BONE_DIM: 33,
    inks.WARNING: 33,
    inks.GOLD: 93,
    inks.SUCCESS: 32,
    inks.ALARM: 91,
    inks.COOL: 36,
    inks.DREAM: 94,
    inks.DREAM_BRIGHT: 94,
    inks.ELECTRIC: 96,
    inks.TEXT: _WHITE,
    inks.LABEL: _WHITE,
    inks.BRIGHT: _BRIGHT_WHITE,
}
_STRONG: Final = frozenset({inks.ROSE_BRIGHT, inks.BONE, inks.BRIGHT, inks.ALARM})
_LIT_FRAMES: Final = inks.READABLE | {inks.BORDER_ACTIVE, inks.ROSE_DIM}
_HEAVY: Final = str.maketrans("─│┌┐└┘╭╮╰╯-+", "━┃┏┓┗┛┏┓┗┛=#")

# Lightness under which an ink is lost in the void, and over which a paper is a highlight or a colour.
_UNSEEN: Final = 0.18
_HIGHLIGHT: Final = 0.25
_COLOURED: Final = 0.45


def _lightness(ink: Ink) -> float:
    first, second, step = inks.parts(ink)
    start, end = (lch(inks.BASE_COLOURS[token]).lightness for token in (first, second))
    return start + (end - start) * step / inks.MIX_STEPS


def _parts(glyphs: Glyphs, cell: int) -> tuple[str, Ink, Ink, int]:
    """Split a cell into its text, its ink's token, its paper and its veil."""
    ink, paper, veil = cell >> INK_SHIFT & 0xFFFF, cell >> PAPER_SHIFT, cell >> VEIL_SHIFT & 3
    text = text_of(cell, glyphs)
    if veil == Veil.BEHIND_MODAL:
        paper = inks.VOID
    if max(_lightness(ink), _lightness(paper)) < _UNSEEN and width_of(text) == 1:
        text = " "
    return text, inks.nearest_token(ink), paper, veil


def in_sixteen(glyphs: Glyphs, high_contrast: bool, cell: int) -> StyledCell:
    text, token, paper, veil = _parts(glyphs, cell)
    style = cell & STYLE_MASK | (BOLD if token == inks.ROSE_BRIGHT else 0)
    fg, bg = _CODES.get(token, _WHITE if high_contrast else _GREY), _BLACK
    if _lightness(paper) > _COLOURED:
        fg, bg = _BLACK, _CODES.get(inks.nearest_token(paper), _WHITE)
    elif _lightness(paper) > _HIGHLIGHT:
        fg, bg = _BRIGHT_WHITE, _MAGENTA
    if veil == Veil.BEHIND_MODAL:
        fg, style = _GREY, 0
    elif veil and fg != _GREY and not high_contrast:
        style = style & ~BOLD | FAINT
    return styled(text, fg, bg + _TO_BACKGROUND, style)


def in_none(glyphs: Glyphs, high_contrast: bool, cell: int) -> StyledCell:
    text, token, paper, veil = _parts(glyphs, cell)
    style = cell & STYLE_MASK
    if cell & FRAME and token in _LIT_FRAMES and not veil:
        # Many terminals draw a bold line like any other, so focus needs other strokes.
        text, style = text.translate(_HEAVY), style | BOLD
    elif _lightness(paper) > _HIGHLIGHT:
        style |= REVERSE
    elif veil == Veil.BEHIND_MODAL or (token not in inks.READABLE and not high_contrast):
        style = style & ~BOLD | FAINT
    elif token in _STRONG:
        style |= BOLD
    return styled(text, DEFAULT_FG, DEFAULT_BG, style)
