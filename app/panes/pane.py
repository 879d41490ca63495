"""A pane draws a scene, and takes keys while it is locked. Frames, focus and ages are the shell's job."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Final

from app.canvas.canvas import Canvas
from app.panes.editor import NO_INPUT, InputRefused

if TYPE_CHECKING:
    from app.panes.scene import Scene
    from app.panes.specs import Modal

Draw = Callable[[Canvas, "Scene"], object]
Run = Callable[["Scene"], object]

DIRECTIONS: Final = {"up k": (0, -1), "down j": (0, 1), "left h": (-1, 0), "right l": (1, 0)}


@dataclass(frozen=True)
class KeyBinding:
    """One entry feeds the key itself, the command bar and the help."""

    names: str  # as Textual names them, or the character itself; several are set apart by spaces
    label: str
    run: Run
    shown: str | None = None  # how the bar writes it; "" leaves it to the help

    def matches(self, key: str, character: str | None) -> bool:
        names = self.names.split()
        return key in names or character in names


@dataclass(frozen=True)
class Element:
    """The one thing that is selected, for the breadcrumb, F2 and F3."""

    name: str
    facts: Mapping[str, str] = field(default_factory=dict)
    topic: str | None = None  # `kind:id`, as the Golem's remarks name it


class Pane:
    """Each viewer gets an instance of its own for each Golem, so a pane may keep its place in attributes."""

    @property
    def typing(self) -> bool:
        """Whether keys are text now, and so must not reach any shortcut."""
        return False

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        """May raise `Unavailable`, which is shown in place of the picture."""
        raise NotImplementedError

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return ()

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        """Returns False to leave the key to the shell."""
        for entry in self.keys(scene):
            if entry.matches(key, character):
                entry.run(scene)
                return True
        return False

    def paste(self, text: str, scene: Scene) -> None:
        """Pasted text is never taken for keys. Raises `InputRefused` unless all of it is taken."""
        raise InputRefused(NO_INPUT)

    def escape(self, scene: Scene) -> bool:
        """Returns True if Esc had a meaning of its own here. The next Esc must then return False."""
        return False

    def begin_search(self) -> bool:
        """Returns False if there is nothing to search in this pane."""
        return False

    def element(self, scene: Scene) -> Element | None:
        return None

    def records(self, scene: Scene) -> Sequence[Mapping[str, object]] | None:
        """What `:export` gives. Without records, it gives the text on the screen."""
        return None


class DrawingPane(Pane):
    """A picture that is one element: Enter opens what is behind it."""

    def __init__(
        self, draw: Draw, opens: Callable[[Scene], Modal] | None, keys: Sequence[KeyBinding]
    ) -> None:
        self._draw = draw
        self._keys = tuple(keys)
        if opens is not None:
            self._keys = (KeyBinding("enter", "open", lambda scene: scene.actions.open(opens(scene))), *keys)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self._draw(canvas, scene)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return self._keys


def drawing(
    draw: Draw, *, opens: Callable[[Scene], Modal] | None = None, keys: Sequence[KeyBinding] = ()
) -> Callable[[], Pane]:
    """A pane from a function, for a `Slot`."""
    return lambda: DrawingPane(draw, opens, keys)
