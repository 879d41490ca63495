"""Goes through every pane and every modal that keys lead to, as a thorough user would."""

from functools import partial

from app.panes.layout import neighbour
from app.panes.pane import Unavailable, slots_of
from app.screens import registry
from app.shell.keymap import ARROWS

MAX_DEPTH = 3
# They move about or scroll, and open nothing.
_IDLE = {"up", "down", "left", "right", "pageup", "pagedown", "home", "end", "space", "tab", "shift+tab"}


def kind_of(modal):
    """The same for the modals of any two ticks, and different for a tick and a trade."""
    return modal.kind, tuple(modal.tabs) if len(modal.tabs) > 1 else "".join(
        filter(str.isalpha, modal.title[:6])
    )


class Crawl:
    def __init__(self, visit, check):
        self.visit, self.check = visit, check
        self.workspace = visit.shell.workspace
        self.navigator = self.workspace.navigator
        self.kinds = set()

    async def everything(self):
        for spec in registry.SCREENS.values():
            await self.screen(spec)

    async def screen(self, spec):
        for key in ("escape", "escape", "escape", ":", spec.window.letter, str(spec.number), "enter"):
            self.visit.tap(key)
        await self.visit.press(*["escape"] * spec.locks)
        await self.visit.settle()
        assert self.navigator.screen.spec is spec, f"not at {spec.name}:\n{self.visit.text}"
        self.check(self.visit)
        await self._panes(self.navigator.top)

    def _as_the_viewer(self, step):
        """An input that closes without the viewer's doing would bring up "Typing stopped"."""
        self.visit.shell._act(step)

    def _focus(self, layer, title):
        """By the arrow keys alone. Panes fold as the focus moves, so the way is sought anew at each step."""
        for _ in range(30):
            if layer.focus == title:
                return
            self.visit.shell.paint(self.visit.now)
            ways = [(neighbour(layer.regions, layer.focus, *step), key) for key, step in ARROWS.items()]
            for place, key in ways:
                onward = {neighbour(layer.regions, place, *step) for step in ARROWS.values()}
                ways += [(there, key) for there in sorted(onward - {place for place, _ in ways})]
            self.visit.tap(next((key for place, key in ways if place == title), "down"))
        raise AssertionError(f"the arrows never led to {title}:\n{self.visit.text}")

    async def _panes(self, layer):
        for title in [slot.title for slot in slots_of(layer.layout)]:
            if not layer.locked:
                self._focus(layer, title)
                await self.visit.press("enter")
                self.check(self.visit)
            await self._keys(layer)
            if self.navigator.top is not layer:
                return
            self._as_the_viewer(layer.unlock)

    async def _keys(self, layer):
        pane = layer.focused.pane
        try:
            keys = [*pane.keys(layer.scene(self.workspace.viewer_state)), *layer.keys]
        except Unavailable:
            return
        # A rewind closes the modals under way, and has tests of its own.
        keys = [key for key in keys if not key.label.startswith("rewind")]
        for name in dict.fromkeys(key.names.split()[0] for key in keys):
            if name in _IDLE or pane.typing or self.navigator.top is not layer:
                continue
            screen, modals = self.navigator.screen, list(self.navigator.modals)
            self.visit.tap(name)
            self.workspace.toasts.clear()
            if self.navigator.screen is not screen:
                self.visit.tap("backspace")
            elif len(self.navigator.modals) > len(modals):
                await self._modal(self.navigator.top)
                self._as_the_viewer(partial(setattr, self.navigator, "modals", modals))
        await self.visit.settle()

    async def _modal(self, layer):
        if (kind := kind_of(layer.modal)) in self.kinds:
            return
        self.kinds.add(kind)
        for number in range(1, len(layer.modal.tabs) + 1):
            await self.visit.press(*[str(number)] * (number > 1))
            await self.visit.settle()
            self.check(self.visit)
            if len(self.navigator.modals) < MAX_DEPTH and layer.modal.kind.name not in (
                "CONFIRMATION",
                "EDITOR",
            ):
                await self._panes(layer)
            if self.navigator.top is not layer:
                return
