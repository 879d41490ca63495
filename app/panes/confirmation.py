"""The pane in which a person confirms a halt, or any other order, for one Golem or for many."""

from collections.abc import Sequence
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.editor import Editor
from app.panes.pane import Draw, KeyBinding, Pane, Run, Scene

DOUBLE_CLICK_SECONDS: Final = 0.5
YES_WIDTH: Final = 9


class Confirmation(Pane):
    """Draws a question and waits for `y`, not Enter: a second Enter comes too easily after the first.

    Given a `name`, it has that typed instead.
    """

    def __init__(
        self, question: Draw, run: Run, name: str | None = None, more: Sequence[KeyBinding] = ()
    ) -> None:
        self._question, self._run, self._name, self._more = question, run, name, more
        self._typed = Editor(limit=80)
        self._shown_at: float | None = None

    @property
    def typing(self) -> bool:
        return self._name is not None

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self._question(canvas.part(height=canvas.height - 1), scene)
        foot = canvas.part(0, canvas.height - 1)
        if self._name is None:
            yes, no = Span("y", inks.BONE, BOLD), Span("n", inks.BONE, BOLD)
            foot.line(0, yes, Span(" do it    "), no, Span(" leave it"))
            self._shown_at = min(self._shown_at or scene.now, scene.now)
            buttons = canvas.part(0, canvas.height - 2)
            scene.hotspot(buttons.part(width=YES_WIDTH), self._click_yes, "")
            scene.hotspot(buttons.part(YES_WIDTH), lambda later: later.actions.close(), "")
        else:
            end = foot.line(0, Span("Type "), Span(self._name, inks.BONE), Span(", then Enter: "))
            self._typed.draw(foot.part(end), ink=inks.ALARM)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        if self.typing:
            return [KeyBinding("enter", "confirm", self._confirm)]
        return [
            KeyBinding("y Y", "do it", self._confirm),
            KeyBinding("n N", "leave it", lambda later: later.actions.close()),
            *self._more,
        ]

    def _click_yes(self, scene: Scene) -> None:
        """Confirms, unless this is the second half of the double click that asked."""
        if scene.now - (self._shown_at or scene.now) >= DOUBLE_CLICK_SECONDS:
            self._confirm(scene)

    def _confirm(self, scene: Scene) -> None:
        if self.typing and self._typed.text.strip() != self._name:
            scene.actions.toast(f"Nothing was done: type {self._name} exactly.", bad=True)
            return
        scene.actions.close()
        self._run(scene)

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        return (self.typing and self._typed.press(key, character)) or super().press(key, character, scene)

    def paste(self, text: str, scene: Scene) -> None:
        if self.typing:
            self._typed.insert(text)
        else:
            super().paste(text, scene)
