"""The face: which eyes a moment calls for, and how they are drawn at each size."""

from functools import lru_cache
from typing import Final, NamedTuple

import numpy as np

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import BOLD, Cells, Glyphs
from app.canvas.dots import ACROSS, DOWN, Dots
from app.canvas.inks import Ink
from app.spectre.cues import Cue
from app.spectre.draw_state import DrawState
from app.spectre.emotions import DIM_EYE, EXPRESSIONS, Emotion, Lids, MortalEmotion, Strength
from app.spectre.layout import Layout, SpectreSize
from app.spectre.noise import luck, now_and_then
from app.spectre.pose import PHI_PEAK, sleepiness

LARGE_EYES_FROM: Final = 14  # dots of body radius
_SHUT: Final = Lids(0, 0)
# Braille dots are thin, and need a brighter ink than a solid glyph to look the same.
_LIFTED: Final = {
    inks.ROSE_DIM: inks.ROSE,
    inks.ROSE: inks.ROSE_BRIGHT,
    inks.LABEL: inks.TEXT,
    inks.TEXT: inks.BRIGHT,
    DIM_EYE: inks.ROSE,
}


class Eye(NamedTuple):
    glyph: str
    ink: Ink
    lids: Lids | None = None  # without them it is the glyph alone, at any size
    lowered: bool = False


class Face(NamedTuple):
    left: Eye | None = None
    right: Eye | None = None
    between: str = ""
    mouth: str = ""
    smile: float | None = None
    glance: int = 0  # columns


def face_of(state: DrawState) -> Face:
    signs, channels, life = state.signs, state.channels, state.life
    if state.buried:
        return Face(between="†")
    if life.eyes == 0 or (channels.vitality_composite <= 0 and life.open == 1):
        return Face()
    left, right = (_worn(eye, state) for eye in _eyes(state))
    if sleepiness(state) > 0.5 or life.open < 1 or left.lids is None:
        return Face(left, right)
    emotion = Emotion(int(channels.emotion_label))
    smile = EXPRESSIONS[emotion].smile * (0.6 + 0.2 * signs.strength)
    face = Face(left, right, smile=smile, mouth=_mouth(state))
    if emotion is Emotion.ANTICIPATION:
        blinks = 1 + 1.5 * signs.strength
        face = face._replace(between="▴" if not state.flashes or state.clock * blinks % 1 < 0.5 else "")
    if state.flashes and now_and_then(state.clock, 5.0, 0.2):
        return face._replace(left=_shut(left), right=_shut(right))
    if not state.still and now_and_then(state.clock + 5, 13.0, 1.6, salt=1):
        return face._replace(glance=1 if luck((state.clock + 5) // 13) < 0.5 else -1)
    return face


def _eyes(state: DrawState) -> tuple[Eye, Eye]:
    signs, channels = state.signs, state.channels
    emotion = Emotion(int(channels.emotion_label))
    expression = EXPRESSIONS[emotion]
    eye = Eye(expression.eye, expression.inks[signs.strength], expression.lids)
    if sleepiness(state) > 0.5:
        eye = Eye("◇", inks.DREAM_BRIGHT, _SHUT)
    elif channels.phi_score > PHI_PEAK:
        eye = Eye("✦", inks.BONE, Lids())
    elif state.ages[Cue.COGITO] < 7:
        return Eye("●", inks.ROSE_BRIGHT, Lids()), Eye("·", inks.ROSE)
    elif signs.wary:
        return Eye("●", inks.ROSE_BRIGHT, Lids(0.9, 0.8)), Eye("●", inks.ROSE_DIM, Lids(0.3, 0.6))
    elif signs.mortality is MortalEmotion.VERTIGO:
        blurred = eye._replace(glyph="◌", lids=Lids(size=0.75))
        clear = eye._replace(glyph="◎", lids=Lids(size=1.1))
        return (blurred, clear) if state.clock % 3 < 1.5 else (clear, blurred)
    elif emotion is Emotion.DISGUST:
        return eye, eye._replace(lowered=True)
    elif emotion is Emotion.JOY and signs.strength is Strength.INTENSE:
        eye = eye._replace(glyph="✶")
    return eye, eye


def _worn(eye: Eye, state: DrawState) -> Eye:
    """What failing vitality, a lost link, birth and death leave of an eye."""
    vitality, life = state.channels.vitality_composite, state.life
    if sleepiness(state) <= 0.5:
        if vitality < 0.02:
            eye = Eye("·", inks.LABEL)
        elif vitality < 0.05:
            eye = Eye("○", inks.ROSE_DIM)
        elif vitality < 0.1:
            eye = eye._replace(ink=inks.ROSE_DIM)
    if eye.lids and life.open < 0.45:
        eye = Eye("•" if life.open < 0.2 else "●", eye.ink)
    elif eye.lids and life.open < 1:
        eye = eye._replace(lids=eye.lids._replace(size=round(life.open, 1)))
    ink = inks.ASH if state.grey else eye.ink
    return eye._replace(ink=inks.fade(ink, 0.4 if _flickers(state) else 1 - life.eyes))


def _flickers(state: DrawState) -> bool:
    """Whether the eyes flicker now: twice a second at a surprise rate of 0.5, and five times at 1."""
    rate = 6 * round(state.channels.surprise_rate, 1) - 1
    return state.flashes and rate >= 0.8 and state.clock * rate % 1 < 0.1 * rate


def _shut(eye: Eye) -> Eye:
    return eye._replace(glyph="─", lids=_SHUT)


def _mouth(state: DrawState) -> str:
    if state.ages[Cue.SURPRISED] < 0.5:
        return "◆"
    if state.channels.emotion_label == Emotion.SURPRISE:
        return "o"
    if state.channels.mouth_alpha > 0.5:
        return "o∙○o"[int(state.clock * 5) % 4] if state.flashes else "o"
    return ""


@lru_cache(maxsize=256)
def draw_face(face: Face, layout: Layout, row: int, glyphs: Glyphs) -> Cells:
    """The face alone, on nothing. Spaces round the eyes keep the dots off them."""
    canvas = Canvas(np.zeros((layout.height, layout.width), np.uint64))
    large = glyphs is Glyphs.BRAILLE and layout.across >= LARGE_EYES_FROM
    glance = face.glance if layout.size is SpectreSize.STANDARD else 0
    left, right = (column + glance for column in layout.eye_columns)
    middle = layout.column + glance
    if face.left and layout.size >= SpectreSize.COMPACT:
        margin = int(layout.size is SpectreSize.STANDARD)
        canvas.text(left - margin, row, " " * (right - left + 1 + 2 * margin))
    for eye, column, inward in ((face.left, left, 1), (face.right, right, -1)):
        if eye is None:
            continue
        line = row + (eye.lowered and layout.size > SpectreSize.MINI)
        if large and eye.lids:
            _draw_lids(
                canvas, eye.lids, _LIFTED.get(eye.ink, eye.ink), column, line, inward, 0.2 * layout.across
            )
        canvas.put(column, line, eye.glyph, eye.ink, BOLD)
    ink = face.left.ink if face.left else inks.ASH
    if face.between and (layout.eye_gap % 2 == 0 or not face.left):
        canvas.put(middle, row, face.between, ink, BOLD)
    if layout.size is SpectreSize.STANDARD:
        line = row + max(round(0.42 * layout.down / DOWN), 1)
        if face.mouth or face.smile is not None:
            reach = round(0.12 * layout.across) + 1
            canvas.text(middle - reach, line, " " * (2 * reach + 1))
        if face.mouth:
            canvas.put(middle, line, face.mouth, ink, BOLD)
        elif face.smile is not None and glyphs is Glyphs.BRAILLE:
            _draw_smile(canvas, face.smile, ink, middle, line, 0.21 * layout.across)
        elif face.smile is not None:
            canvas.text(
                middle - 1, line, "╰─╯" if face.smile > 0.3 else "╭─╮" if face.smile < -0.3 else " ─", ink
            )
    elif layout.size is SpectreSize.EYES and face == Face():
        canvas.text(left, row, "⠂⠐⠄⠂"[: right - left + 1], inks.ASH)
    return canvas.cells


def _draw_lids(
    canvas: Canvas, lids: Lids, ink: Ink, column: int, row: int, inward: int, radius: float
) -> None:
    dots = Dots(canvas)
    radius *= lids.size
    ys, xs = np.mgrid[: dots.height, : dots.width]
    x, y = (xs - column * ACROSS - 0.5) / radius, (ys - row * DOWN - 1.5) / radius
    if lids.upper == lids.lower == 0:
        lit = (np.abs(x) <= 1.1) & (np.abs(y - 0.45 * (1 - x * x) + 0.1) * radius <= 0.6)
    else:
        lit = (
            (np.hypot(x, y * 0.94) <= 1.02) & (y >= lids.slant * x * inward - lids.upper) & (y <= lids.lower)
        )
    dots.plot(xs[lit], ys[lit], ink)
    dots.flush()


def _draw_smile(canvas: Canvas, smile: float, ink: Ink, column: int, row: int, reach: float) -> None:
    dots = Dots(canvas)
    half = max(round(reach * (0.7 + 0.3 * abs(smile))), 2)
    offsets = np.arange(-half, half) + 0.5
    curve = smile * min(half / 1.6, 3) * (0.5 - (offsets / (half - 0.5)) ** 2)
    dots.plot(column * ACROSS + 0.5 + offsets, row * DOWN + 1.55 + curve, ink)
    dots.flush()
