"""A small stand-in screen and Golems in each state, for tests of the frame engine."""

import numpy as np
from textual.geometry import Region

from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import AFFECTED, BOLD, DECAYS, EMPTY, FRAME, STAGE
from app.canvas.dots import Dots
from app.frames.picture import Picture
from app.preferences import Preferences
from app.spectre.sprite import Sprite, SpriteKind
from golem.state import GolemState, parts
from golem.values import Mode, Pad, Phase
from golem.view import GolemKey, GolemView, Link, LinkStatus
from scripts.frame_recorder import FixedPainter, FrameRecorder

GOLEM, OTHER = GolemKey(1), GolemKey(2)
START = 1_800_000_000.0


def golem(vitality=0.85, mode=Mode.WAKING, pad=(0.3, 0.2, 0.1), economic=None, hours=None):
    clock = max(vitality, 0.25)
    state = GolemState(
        vitality=parts.Vitality(
            composite=vitality,
            economic=clock if economic is None else economic,
            epistemic=clock,
            stochastic=clock,
            phase=Phase.of(vitality),
            projected_life_hours=hours,
        ),
        mood=parts.Mood(pad=Pad(*pad), label="trust"),
        dream=parts.Dream(mode=mode),
    )
    return GolemView(state=state, link=Link(status=LinkStatus.LIVE))


def dashboard(width=60, height=20, tick=0, key=GOLEM, sprite=True, **extra):
    """Two panes: a Spectre over a chart on the left, focused, and a log with a selected row on the right."""
    canvas = Canvas.blank(width, height)
    canvas.line(0, Span("HEARTH ", inks.ROSE_BRIGHT, BOLD), label("MIND SOMA"), Span(f"  golem-{key} 蝶"))
    left, right = canvas.part(0, 1, width // 2), canvas.part(width // 2, 1)
    left.box(inks.BORDER_ACTIVE, marks=DECAYS | FRAME | AFFECTED)
    right.box(inks.BORDER, marks=DECAYS | FRAME)
    stage = left.part(2, 1, left.width - 4, height // 2)
    stage.clear(marks=EMPTY | STAGE)
    left.spans(2, height // 2 + 1, [label("Vitality "), Span(f"0.{617 * key + tick}", inks.BONE)])
    chart = Dots(left.part(2, height // 2 + 3, left.width - 4, 3))
    xs = np.arange(chart.width)
    chart.path(xs, 5 + 5 * np.sin((xs + tick) / 6), inks.SUCCESS)
    chart.flush()
    log = right.inset(2, 1)
    for row in range(log.height // 2):
        number = tick + row + 100 * key
        log.spans(0, row, [label("tick "), Span(str(number), inks.ROSE), Span(" clear" * (number % 3))])
    log.part(0, 1, None, 1).tint(inks.ROSE_DEEP)
    log.text(0, log.height - 1, "█" * (3 + tick % 5) + "░░", inks.WARNING)
    sprites = (Sprite(SpriteKind.SPECTRE, key, Region(*stage.region)),) if sprite else ()
    return Picture(canvas.cells, sprites, key, **extra)


def recording_frames(view=None, picture=None, capabilities=None, **settings):
    """A painter to change, and the recorder of its frames."""
    picture = picture or dashboard()
    painter = FixedPainter(picture, {GOLEM: view or golem(), OTHER: golem(0.4)}, Preferences(**settings))
    height, width = picture.cells.shape
    return painter, FrameRecorder(painter, width, height, capabilities, START)
