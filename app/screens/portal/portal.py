"""The portal shows the world that the Golem's mode calls for, and draws the ways in, across and out."""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD, Cells
from app.panes.pane import Element, KeyBinding, Modal, ModalKind, Pane, Scene, Unavailable, whole
from app.panes.reader import NOBODY
from app.panes.specs import CommandError
from app.screens.chamber.chamber import Chamber
from app.screens.palace.palace import Palace
from app.screens.portal.iris import draw_iris
from app.widgets.context import ease_in_out
from golem.values import Mode

ENTER_SECONDS: Final = 1.5
LEAVE_SECONDS: Final = 1.0
WAKING_SECONDS: Final = 3.0  # the return from sleep, before the Palace opens
STEP_SECONDS: Final = 1 / 15


class World(Enum):
    """A world behind the portal: its colour, and what is said as it takes the place of another."""

    WAKING = (inks.ROSE_BRIGHT, "{} is awake")
    DREAMING = (inks.DREAM_BRIGHT, "{} is dreaming")
    DYING = (inks.ALARM, "{} is dying")
    DEAD = (inks.ASH, "{} is dead")

    @classmethod
    def of(cls, mode: Mode | None) -> "World":
        return cls[(mode or Mode.WAKING).name]


class Portal(Pane):
    def __init__(self, dream: str | None = None, *, unasked: bool = False) -> None:
        """With `dream` it holds that dream's replay, whatever the Golem does. `unasked` leaves at waking."""
        self.modal: Modal | None = None
        self.dream, self._unasked = dream, unasked
        self._chamber = Chamber(dream)
        self._palace: Pane | None = None
        self._world: World | None = None
        self._opened_at = 0.0
        self._before: Cells | None = None  # the world that is being left, if not the screen
        self._last: Cells | None = None
        self._woke_at: float | None = None
        self._left_at: float | None = None
        self._escaped = False

    @property
    def dream_phase(self) -> str | None:
        return self._chamber.phase if self._world is World.DREAMING else None

    @property
    def _inside(self) -> Pane:
        if self._world in (None, World.DREAMING):
            return self._chamber
        self._palace = self._palace or Palace()
        return self._palace

    def _follow(self, scene: Scene) -> World:
        if self._world is not None and self.typing:
            return self._world  # a half-typed line keeps its world
        wanted = World.DREAMING if self.dream is not None else World.of(scene.state.mode)
        if self._world is World.DREAMING and wanted is World.WAKING and not scene.still:
            self._woke_at = min(self._woke_at or scene.now, scene.now)
            if (scene.now - self._woke_at) * scene.speed < WAKING_SECONDS:
                scene.again_in(STEP_SECONDS)
                return World.DREAMING
        self._woke_at = None
        if self._world is World.DREAMING and wanted is World.WAKING and self._unasked:
            self._leave(scene)
            return World.DREAMING
        if wanted is not self._world:
            self._world, self._opened_at, self._before = wanted, scene.now, self._last
        return wanted

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        world = self._world if self._world and self._left_at is not None else self._follow(scene)
        ink, news = world.value
        opened = _share(scene, self._opened_at, ENTER_SECONDS)
        if self._left_at is not None:
            opened, self._before = 1 - _share(scene, self._left_at, LEAVE_SECONDS), None
            if opened <= 0:
                scene.actions.close(self.modal)
        if opened < 1 or self._left_at is not None:
            scene.again_in(STEP_SECONDS)
        try:
            self._inside.draw(canvas, scene)
        except Unavailable:
            if opened >= 1:
                raise
            canvas.clear()  # a world that is still being fetched must not cut the way in short
        self._last = canvas.cells.copy()
        if opened < 1:
            outside = self._before
            if outside is None:
                screen = Canvas.blank(canvas.width, canvas.height)
                scene.actions.outline(Canvas(screen.cells, left=canvas.left, top=canvas.top))
                outside = screen.cells
            draw_iris(canvas, outside, (opened + ease_in_out(opened)) / 2, ink, gentle=scene.gentle)
            if self._before is not None:
                caption = Span(f"  {news.format(scene.golem.name)}  ", ink, BOLD)
                canvas.line(canvas.height * 3 // 4, caption, align="centre")

    def _leave(self, scene: Scene) -> None:
        if scene.still or self._left_at is not None:
            scene.actions.close(self.modal)
        self._left_at = scene.now

    def _entered(self, scene: Scene) -> Pane:
        """The pane inside, made at need, since keys can come before the first frame."""
        if self._world is None:
            self._follow(scene)
        return self._inside

    @property
    def typing(self) -> bool:
        return self._inside.typing

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        inside = self._entered(scene)
        scene.watch("world", lambda: self._world)
        return [*inside.keys(scene), KeyBinding("f4", "leave", self._leave)]

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        self._unasked = self._escaped = False
        if key == "f4":
            self._leave(scene)
            return True
        if self._left_at is not None:
            # Whoever types on is already thinking of the screen outside.
            scene.actions.close(self.modal)
            return key == "backspace"
        if self._entered(scene).press(key, character, scene):
            return True
        if key == "backspace":
            self._leave(scene)
        return key == "backspace"

    def scroll_by(self, rows: int, scene: Scene) -> None:
        self._entered(scene).scroll_by(rows, scene)

    def escape(self, scene: Scene) -> bool:
        if self._escaped or self._left_at is not None:
            return False
        self._escaped = True
        if not self._entered(scene).escape(scene):
            self._leave(scene)
        return True

    def paste(self, text: str, scene: Scene) -> None:
        self._entered(scene).paste(text, scene)

    def begin_search(self) -> bool:
        return self._inside.begin_search()

    def element(self, scene: Scene) -> Element | None:
        return self._entered(scene).element(scene)

    def records(self, scene: Scene) -> Sequence[Mapping[str, object]] | None:
        return self._entered(scene).records(scene)


def _share(scene: Scene, since: float, seconds: float) -> float:
    return 1.0 if scene.still or scene.now < since else min((scene.now - since) * scene.speed / seconds, 1.0)


def _modal(title: str, dream: str | None = None, *, unasked: bool = False) -> Modal:
    def make() -> Pane:
        portal = Portal(dream, unasked=unasked)
        portal.modal = modal
        return portal

    modal = Modal(title, {"": whole(title, make)}, ModalKind.FULL, shows_dream=dream is None)
    return modal


_ASKED: Final = _modal("Portal")
_UNASKED: Final = _modal("Portal", unasked=True)


def replay(dream: str) -> Modal:
    return _modal("Replay", dream)


def reopened(dream: str) -> Modal:
    """The portal as it was before a lost connection: on a dream's replay, or with "" on the present."""
    return replay(dream) if dream else _ASKED


def enter(scene: Scene, _: str) -> None:
    """Enters the portal. From inside, or from a modal above it, this is the quick way out."""
    actions = scene.actions
    if scene.golem is NOBODY:
        raise CommandError("You have no Golem yet, so there is no mind to enter.")
    if not (actions.is_open(_ASKED) or actions.is_open(_UNASKED)):
        actions.open(_ASKED)
        return
    while actions.is_open(_ASKED) or actions.is_open(_UNASKED):
        actions.close()


def enter_unasked(scene: Scene) -> None:
    """Enters the portal once the user is in no pane or modal, so that it never takes their keys."""
    mode, seen = scene.state.mode, scene.memory.get("mode")
    actions = scene.actions
    due = scene.preferences.portals and mode in (Mode.DREAMING, Mode.DYING) and seen not in (None, mode)
    if due and not (actions.is_open(_ASKED) or actions.is_open(_UNASKED)):
        if actions.is_busy():
            return
        actions.open(_UNASKED)
    scene.memory["mode"] = mode
