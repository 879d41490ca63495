"""The last page: the new Golem's Spectre, and the few keys that open the rest."""

from collections.abc import Sequence
from functools import partial
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.condition import condition, link_word
from app.panes.pane import KeyBinding, Modal, ModalKind, Scene, drawing
from app.screens.onboarding.page import MOST_ASIDE, draw_note, heading, split
from app.screens.wallet import forms
from app.spectre.sprite import SpriteKind
from golem.signin import Admitted

LEAST_COLUMN: Final = 44
LEAST_PORTRAIT: Final = 18
FIRST_KEYS: Final = (
    ("Tab", "the six windows; 1-9 their tabs"),
    (":", "every command and screen"),
    (":halt", "tell it to stop trading"),
    ("F4", "enter its mind"),
    ("F1", "help on whatever is shown"),
    (":add", "another Golem; :try a simulated one"),
)


def finished_modal(admitted: Admitted, steps: Sequence[str]) -> Modal:
    pane = drawing(partial(_draw, admitted, steps), keys=[KeyBinding("enter", "begin", _finish)])
    return Modal.of("Arrival", pane, ModalKind.FULL)


def _finish(scene: Scene) -> None:
    """The end of onboarding: `scene.golem` is the new Golem. One that holds real funds goes on to custody."""
    scene.actions.close()
    scene.actions.go("hearth.overview")
    if not scene.golem.simulated:
        forms.offer(scene)


def _draw(admitted: Admitted, steps: Sequence[str], canvas: Canvas, scene: Scene) -> None:
    room = min(canvas.width - LEAST_COLUMN - 5, MOST_ASIDE)
    aside, column = split(canvas, room * (room >= LEAST_PORTRAIT))
    scene.sprite(aside.inset(0, max((aside.height - 26) // 2, 0)), SpriteKind.RINGED_SPECTRE)
    page = heading(column, steps, len(steps) - 1, f"{admitted.name} IS HERE")
    tag = Span("  SIMULATED" * scene.golem.simulated, inks.COOL)
    page.line(0, link_word(scene.link), Span("  "), condition(scene.state), tag)
    y = 2
    if admitted.caveat:
        y += draw_note(page.part(0, y), admitted.caveat, "⚠", inks.WARNING) + 1
    shown = FIRST_KEYS[: max(page.height - y - 2, 0)]
    for row, (name, meaning) in enumerate(shown, y):
        page.line(row, Span(f"{name:<7}", inks.BONE, BOLD), Span(meaning))
    button = page.part(0, y + len(shown) + bool(shown), 20, 1)
    button.clear(inks.ROSE_DEEP, 0)
    button.line(0, Span("▸ Enter to begin", inks.BRIGHT, BOLD), align="centre")
    scene.hotspot(button, _finish)
