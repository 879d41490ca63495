"""Keeps a line that was cut short from being sent, and the rest of it from running as shortcuts."""

from collections.abc import Sequence
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.text import wrap
from app.panes.editor import ERASING_KEYS, InputRefused
from app.panes.money import money_of
from app.panes.pane import KeyBinding, Modal, ModalKind, Pane, Scene, whole
from app.panes.reader import NOBODY
from app.shell.layer import Layer
from app.shell.workspace import Workspace

KEYS_LOST: Final = "Some of what you typed may not have arrived. Read a line again before you send it."
_DIALOG_WIDTH: Final = 50

Input = tuple[Layer, Pane]


class Interruption(Pane):
    """Says what changed, and refuses every key but Esc: an Enter may be the end of a line typed blind."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._refused = 0

    @property
    def typing(self) -> bool:
        return True

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        canvas.part(height=canvas.height - 1).prose(0, self._text, inks.BRIGHT)
        foot = canvas.part(0, canvas.height - 1)
        foot.line(0, Span("Esc", inks.BONE, BOLD), Span(" go on"))
        scene.hotspot(canvas.part(0, canvas.height - 2), lambda later: later.actions.close(), "")
        if self._refused:
            foot.line(0, Span(f"{words.count(self._refused, 'key')} not taken", inks.WARNING), align="right")

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return [KeyBinding("escape", "go on", lambda later: later.actions.close())]

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        self._refused += 1
        return True

    def paste(self, text: str, scene: Scene) -> None:
        self._refused += len(text)


class InputGuard:
    """Follows which input the viewer is typing in. The shell tells it of each key, before and after."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._expected: Input | None = None  # where the viewer thinks that their next character goes
        self._before: tuple[Input | None, int] = (None, 0)
        self._begun = False  # something was typed there
        self._incomplete: Input | None = None  # a line of which a part was refused

    @property
    def mid_line(self) -> bool:
        """Whether a new session would leave the viewer typing into something that is gone."""
        return self._expected is not None and (self._begun or bool(self._workspace.navigator.modals))

    def _input(self) -> Input | None:
        layer = self._workspace.navigator.top
        return (layer, layer.focused.pane) if layer.typing else None

    def check(self) -> None:
        """Interrupt the viewer if something other than their own key has taken their input away."""
        if self._expected is not None and self._expected != self._input():
            self.interrupt("Typing stopped", "What you were typing in has closed, and nothing was sent.")

    def interrupt(self, title: str, why: str) -> None:
        workspace = self._workspace
        golem, spec = workspace.viewer_state.golem, workspace.navigator.screen.spec
        if golem is not NOBODY and not workspace.navigator.in_fleet:
            name = money_of(Scene(workspace.viewer_state)).after(golem.name)
            why += f"\n\nYou are on {name}, in {spec.window.upper()} {spec.title}."
        if not isinstance(workspace.navigator.top.focused.pane, Interruption):
            tabs, rows = {"": whole(title, lambda: Interruption(why))}, 5 + len(wrap(why, _DIALOG_WIDTH))
            workspace.open(Modal(title, tabs, ModalKind.CONFIRMATION, rows=rows, ageless=True))
        self._expected = self._input()

    def before(self) -> None:
        self.check()
        self._before = (self._input(), len(self._workspace.navigator.modals))

    def admit(self, key: str) -> None:
        """Refuse the first Enter after a refusal, unless the line was mended: it is not what was typed."""
        if key in ("enter", *ERASING_KEYS) and self._incomplete is not None:
            incomplete, self._incomplete = self._incomplete, None
            if key == "enter" and incomplete == self._input():
                raise LineIncomplete(
                    "Not sent: part of this line was refused. Enter again takes it as it is."
                )

    def refused(self) -> None:
        self._incomplete = self._input()

    def after(self, *, submits: bool) -> None:
        """Note the input after a key. A submitted line, or one that a dialog uncovered, may close itself."""
        (before, modals), now = self._before, self._input()
        done = (submits and now == before) or len(self._workspace.navigator.modals) < modals
        self._expected, self._begun = None if done else now, now == before


class LineIncomplete(InputRefused):
    """The notice that Enter was refused, once."""
