"""Views of Golems in chosen states, and an animator run frame by frame."""

import numpy as np
from textual.geometry import Region

from app.canvas.cells import GLYPH_MASK, INK_SHIFT
from app.spectre.animator import SpectreAnimator
from app.spectre.draw_options import DrawOptions
from app.spectre.sprite import Sprite, SpriteKind
from golem.state import Dream, GolemState, Identity, Mood, Signal, Vitality
from golem.state.activity import Cortical
from golem.values import Mode, Pad
from golem.view import GolemKey, GolemView, Link, LinkStatus

KEY = GolemKey(1)
START = 1_800_000_000.0
USUAL = DrawOptions()


def view(emotion="trust", vitality=0.9, *, name="g-7f3a", link=LinkStatus.LIVE, signals=None, **parts):
    parts = {
        "identity": Identity(golem_id=name),
        "vitality": vitality if isinstance(vitality, Vitality) else Vitality(composite=vitality),
        "mood": Mood(pad=Pad(0.3, 0.0, 0.1), label=emotion, intensity="moderate"),
        "dream": Dream(mode=Mode.WAKING),
        "cortical": Cortical(signals={key: Signal(START, value) for key, value in (signals or {}).items()}),
        **parts,
    }
    return GolemView(state=GolemState(**parts), link=Link(status=link))


def lines(cells):
    return ["".join(chr(glyph or 32) for glyph in row) for row in (cells & GLYPH_MASK).tolist()]


def text(cells):
    return "\n".join(lines(cells))


def inks_of(cells, glyphs=None):
    """The inks of all visible glyphs, or of the given ones."""
    seen = [(chr(cell & GLYPH_MASK), cell >> INK_SHIFT & 0xFFFF) for cell in cells.ravel().tolist()]
    return {ink for glyph, ink in seen if glyph > " " and (glyphs is None or glyph in glyphs)}


class SpriteRun:
    """One Golem on one sprite."""

    def __init__(self, first, width=34, height=15, figure=SpriteKind.RINGED_SPECTRE, options=USUAL):
        self.animator, self.now, self.view, self.options = SpectreAnimator(), START, first, options
        self.sprite = Sprite(figure, KEY, Region(0, 0, width, height))
        self.cells = None
        self.frame(0)

    def frame(self, seconds=1 / 60):
        """A copy of the next frame's cells: the same object, if none has changed."""
        self.now += seconds
        self.animator.watch(KEY, self.view, self.now)
        self.animator.step(self.now)
        self.shared = self.animator.cells(self.sprite, self.options)
        if not np.array_equal(self.shared.cells, self.cells):
            self.cells = self.shared.cells.copy()
        return self.cells

    def run(self, seconds, then=None, rate=60):
        self.view = then or self.view
        return [self.frame(1 / rate) for _ in range(round(seconds * rate))]

    @property
    def channels(self):
        return self.animator.channels(KEY)
