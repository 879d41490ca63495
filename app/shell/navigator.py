"""The depth stack: window, tab, pane focus, lock, and modals within modals."""

from collections import deque
from functools import partial
from typing import Final, TypeVar
from weakref import WeakSet

from cachetools import LRUCache

from app.cycles import dismantle
from app.panes.pane import Modal, ModalKind, Pane
from app.panes.profile import WHOLE, Profile
from app.panes.reader import NOBODY
from app.panes.specs import ScreenSpec, Window
from app.screens import registry
from app.shell.fitted_layer import FittedLayer
from app.shell.layer import Layer, ModalLayer, ScreenLayer, WelcomeLayer
from app.shell.rewound_layers import TIMELESS, layer_in_the_past
from golem.view import GolemKey

MAX_MOUNTED: Final = 128  # screens that keep their place, over all Golems
MAX_TRAIL: Final = 32

L = TypeVar("L", bound=Layer)


def _remember(panes: WeakSet[Pane], pane: Pane) -> None:
    """Add a pane, and those that it wraps."""
    panes.update(one for one in (pane, *vars(pane).values()) if isinstance(one, Pane))


class Navigator:
    def __init__(self, golem: GolemKey, spec: ScreenSpec) -> None:
        self.modals: list[ModalLayer] = []
        self.profile = WHOLE
        self._golem = golem
        self._mounted = LRUCache[tuple[GolemKey | None, str], FittedLayer](MAX_MOUNTED)
        self._past: LRUCache[tuple[GolemKey | None, str], FittedLayer] | None = None  # while rewound
        self._last_tab: dict[Window, ScreenSpec] = {spec.window: spec}
        self._trail: deque[tuple[ScreenSpec, bool, list[ModalLayer]]] = deque(maxlen=MAX_TRAIL)
        self._panes = WeakSet[Pane]()  # also those of closed modals, if they hold themselves in a cycle
        self.screen = self._mount(spec)

    @property
    def top(self) -> Layer:
        return self.modals[-1] if self.modals else self.screen

    @property
    def depth(self) -> int:
        return len(self.modals) + 1 if self.modals else int(self.screen.locked)

    @property
    def in_fleet(self) -> bool:
        """Whether the fleet is shown. Then the chrome and the effects speak of no one Golem."""
        return self.screen.spec.window is Window.FLEET

    @property
    def can_go_back(self) -> bool:
        return bool(self.depth or self._trail)

    @property
    def windows(self) -> list[Window]:
        """The windows that Tab goes round: each has a tab that this Golem feeds, or is open."""
        return [window for window in registry.WINDOWS if self._tabs_of(window)]

    @property
    def tabs(self) -> list[ScreenSpec]:
        """The tabs of the open window."""
        return self._tabs_of(self.screen.spec.window)

    def _tabs_of(self, window: Window) -> list[ScreenSpec]:
        return [spec for spec in registry.TABS[window] if spec is self.screen.spec or self.has(spec)]

    def has(self, spec: ScreenSpec) -> bool:
        return spec.name not in self.profile.left_out

    def fit(self, profile: Profile) -> bool:
        """Take in what the selected Golem can feed. Returns whether that is news."""
        if profile == self.profile:
            return False
        self.profile = profile
        if isinstance(self.screen, FittedLayer):
            self.screen.fit(profile)
        return True

    def _mount(self, spec: ScreenSpec) -> ScreenLayer:
        if self._golem == NOBODY.key and spec.needs_golem:
            return self._adopt(WelcomeLayer(spec))
        key = (None if spec.all_golems else self._golem, spec.name)
        mounted = self._mounted if self._past is None or spec.name in TIMELESS else self._past
        if (layer := mounted.get(key)) is None:
            layer = FittedLayer(spec) if mounted is self._mounted else layer_in_the_past(spec)
            mounted[key] = self._adopt(layer)
        layer.fit(self.profile)
        return layer

    def _adopt(self, layer: L) -> L:
        layer.on_mount = partial(_remember, self._panes)
        return layer

    def change_time(self, rewound: bool) -> None:
        """Mount the screen anew, for a past or the present, since panes keep what they read."""
        left = list(self._past.values()) if self._past else []
        self._past = LRUCache(MAX_MOUNTED) if rewound else None
        self.switch_golem(self._golem, self.profile)
        for layer in left:
            layer.close()

    def unmount(self) -> None:
        """End the visit. No pane of it can be used afterwards."""
        for layer in (self.screen, *self._mounted.values(), *(self._past or {}).values(), *self.modals):
            layer.close()
        self._mounted.clear()
        self._trail.clear()
        dismantle(*self._panes)

    def _enter(self, spec: ScreenSpec) -> None:
        self.screen.unlock()
        self.screen.release()
        self.modals = []
        self.screen = self._mount(spec)
        self._last_tab[spec.window] = spec

    def show(self, spec: ScreenSpec, *, jump: bool = False) -> None:
        self._trail.clear()
        self._enter(spec)
        if jump and spec.locks:
            self.screen.lock(spec.focus)

    def visit(self, spec: ScreenSpec, pane: str = "") -> None:
        """Follow a link to another screen, leaving a way back."""
        if spec is not self.screen.spec or self.modals:
            self._trail.append((self.screen.spec, self.screen.locked, self.modals))
        self._enter(spec)
        if pane or spec.locks:
            self.screen.lock(pane or spec.focus)

    def show_window(self, window: Window) -> None:
        first = registry.first_tab(window)
        choices = (self._last_tab.get(window, first), first, *registry.TABS[window])
        self.show(next(filter(self.has, choices), first), jump=window is Window.FLEET)

    def cycle_window(self, step: int) -> None:
        windows = self.windows
        here = -(step > 0) if self.in_fleet else windows.index(self.screen.spec.window)
        self.show_window(windows[(here + step) % len(windows)])

    def switch_golem(self, golem: GolemKey, profile: Profile) -> None:
        """Switch Golem and close the modals, since a confirmation must never change its target."""
        self._golem, self.profile = golem, profile
        focus, locked = self.screen.focus, self.screen.locked
        self.show(self.screen.spec)
        self.screen.focus, self.screen.locked = focus, False
        if locked:
            self.screen.lock(focus)

    def open(self, modal: Modal, past: bool = False) -> None:
        self.modals.append(self._adopt(ModalLayer(modal, past)))

    def close(self, modal: Modal | None = None) -> None:
        if modal is not None:
            self.modals = [layer for layer in self.modals if layer.modal is not modal]
        elif self.modals:
            self.modals.pop()

    def back(self) -> None:
        if self.modals:
            if not self.top.unlock():
                self.close()
        elif self._trail:
            spec, locked, modals = self._trail.pop()
            self._enter(spec)
            self.screen.locked, self.modals = locked, modals
        else:
            self.screen.unlock()

    def retreat(self) -> None:
        """Go home; but from a room of an inner world, first back into that world."""
        worlds = [depth for depth, layer in enumerate(self.modals[:-1]) if layer.modal.kind is ModalKind.FULL]
        if worlds:
            del self.modals[worlds[-1] + 1 :]
        else:
            self.home()

    def home(self) -> None:
        self._trail.clear()
        self.modals = []
        self.screen.unlock()
