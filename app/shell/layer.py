"""A screen or a modal while it is open: its panes, which has focus, and whether that is locked."""

from collections.abc import Callable
from functools import partial
from weakref import proxy

from textual.geometry import Region

from app.canvas import inks
from app.canvas.inks import Ink
from app.panes.layout import Arranger, Breakpoint, neighbour
from app.panes.pane import KeyBinding, Layout, Modal, ModalKind, Pane, Scene, ViewerState, slots_of, whole
from app.panes.specs import ScreenSpec
from app.screens.onboarding.welcome import Welcome
from app.shell.tile import Tile


class Layer:
    paper: Ink = inks.VOID
    past = False  # it shows the moment that the viewer has rewound to

    def __init__(self, focus: str = "") -> None:
        self.focus = focus
        self.locked = False
        self.folded: frozenset[str] = frozenset()
        self.regions: dict[str, Region] = {}
        self.tab = ""
        self.on_mount: Callable[[Pane], None] = lambda _: None
        self._tiles: dict[tuple[str, str], Tile] = {}
        self._arranged: object = None
        self._breakpoint, self._asleep = Breakpoint.STANDARD, False

    @property
    def layout(self) -> Layout:
        raise NotImplementedError

    @property
    def keys(self) -> tuple[KeyBinding, ...]:
        """The keys that work whichever pane has focus."""
        raise NotImplementedError

    def tile(self, title: str) -> Tile:
        """A slot's tile, mounted when it is first asked for."""
        if (self.tab, title) not in self._tiles:
            slot = next(slot for slot in slots_of(self.layout) if slot.title == title)
            # Weakly, so that a modal is freed as it closes.
            tile = self._tiles[self.tab, title] = Tile(slot, partial(Layer._pane, proxy(self)), self.paper)
            self.on_mount(tile.pane)
        return self._tiles[self.tab, title]

    def _pane(self, title: str) -> Pane:
        if all(slot.title != title for slot in slots_of(self.layout)):
            raise LookupError(f"there is no pane called {title!r} here")
        return self.tile(title).pane

    @property
    def focused(self) -> Tile:
        titles = [slot.title for slot in slots_of(self.layout)]
        if self.focus not in titles:
            self.focus, self.locked = titles[0], self.locked and len(titles) == 1
        return self.tile(self.focus)

    @property
    def typing(self) -> bool:
        """Whether keys are text here now."""
        return self.focused.pane.typing and self.locked

    def data(self, viewer_state: ViewerState) -> ViewerState:
        """What it is drawn from: the viewer's present, or their past."""
        return viewer_state.past if self.past and viewer_state.past else viewer_state

    def scene(self, viewer_state: ViewerState) -> Scene:
        """The scene for the focused pane's keys."""
        return self.present_scene(self.data(viewer_state))

    def present_scene(self, viewer_state: ViewerState) -> Scene:
        """The scene for a command, which acts on the present wherever it is given."""
        return self.focused.scene_for(viewer_state, focused=True, locked=self.locked)

    def arrange(self, area: Region, breakpoint: Breakpoint, asleep: bool = False) -> bool:
        """Place the panes. Returns whether anything may have moved."""
        self._choose_layout(breakpoint, asleep)
        breakpoint, asleep = self._breakpoint, self._asleep
        if (area, breakpoint, asleep, self.tab, self.focus, self.folded) == self._arranged:
            return False
        focus = self.focused.slot.title
        for slot in slots_of(self.layout):
            self.tile(slot.title).slot = slot
        arranger = Arranger(focus, self.folded, one_column=breakpoint is Breakpoint.MINIMAL)
        self.regions = arranger.arrange(self.layout, area)
        self._arranged = (area, breakpoint, asleep, self.tab, self.focus, self.folded)
        return True

    def _choose_layout(self, breakpoint: Breakpoint, asleep: bool) -> None:
        """Choose the layout. One that lacks the pane being typed in waits until the typing ends."""
        before = (self._breakpoint, self._asleep)
        if (breakpoint, asleep) != before:
            typing = self._arranged is not None and self.typing
            self._breakpoint, self._asleep = breakpoint, asleep
            if typing and all(slot.title != self.focus for slot in slots_of(self.layout)):
                self._breakpoint, self._asleep = before

    def move_focus(self, dx: int, dy: int) -> None:
        if self.focus in self.regions:
            self.focus = neighbour(self.regions, self.focus, dx, dy)

    def lock(self, title: str = "") -> None:
        self.focus = title or self.focused.slot.title
        self.folded -= {self.focus}
        self.locked = True

    def unlock(self) -> bool:
        """Unlock the pane. Returns False if there was no lock to leave."""
        was_locked, self.locked = self.locked, False
        return was_locked

    def toggle_fold(self) -> None:
        if len(self.regions) > 1:
            self.folded ^= {self.focus}
            self.locked = False

    def outdate(self) -> None:
        for tile in self._tiles.values():
            tile.outdate()

    def release(self) -> None:
        for tile in self._tiles.values():
            tile.release()

    def close(self) -> None:
        self.release()
        self._tiles.clear()


class ScreenLayer(Layer):
    def __init__(self, spec: ScreenSpec) -> None:
        super().__init__(spec.focus)
        self.spec = spec

    @property
    def layout(self) -> Layout:
        if self._asleep and self.spec.asleep is not None:
            return self.spec.asleep
        return self.spec.layout_at(self._breakpoint)

    @property
    def keys(self) -> tuple[KeyBinding, ...]:
        return tuple(self.spec.keys)


class WelcomeLayer(ScreenLayer):
    """Stands in for a screen that needs a Golem, while the user has none. Its keys need no lock."""

    def __init__(self, spec: ScreenSpec) -> None:
        super().__init__(spec)
        welcome = self._welcome = Welcome()
        self._slot = whole("Welcome", lambda: welcome)

    @property
    def layout(self) -> Layout:
        return self._slot

    @property
    def keys(self) -> tuple[KeyBinding, ...]:
        return tuple(self._welcome.shortcuts())

    def lock(self, title: str = "") -> None:
        pass


class ModalLayer(Layer):
    def __init__(self, modal: Modal, past: bool = False) -> None:
        super().__init__()
        self.modal, self.past = modal, past
        self.unasked_at: float | None = None  # when it opened by itself, until the viewer uses it
        self.paper = inks.VOID if modal.kind is ModalKind.FULL else inks.MID
        self.show_tab(list(modal.tabs).index(modal.tab) if modal.tab in modal.tabs else 0)

    @property
    def layout(self) -> Layout:
        return self.modal.tabs[self.tab]

    @property
    def keys(self) -> tuple[KeyBinding, ...]:
        return tuple(self.modal.buttons)

    @property
    def is_single(self) -> bool:
        return len(slots_of(self.layout)) == 1

    def show_tab(self, index: int) -> None:
        self.tab = list(self.modal.tabs)[index % len(self.modal.tabs)]
        self.locked = self.is_single

    def cycle_tab(self, step: int) -> None:
        self.show_tab(list(self.modal.tabs).index(self.tab) + step)

    def unlock(self) -> bool:
        return not self.is_single and super().unlock()
