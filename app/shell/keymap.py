"""The shell's own keys at each depth. One list serves the keyboard, the command bar and the help."""

from collections.abc import Sequence
from functools import partial
from typing import Final

from app.panes.editor import NO_INPUT, InputRefused, is_text
from app.panes.pane import KeyBinding, Scene, Unavailable
from app.panes.specs import Command, ScreenSpec
from app.screens import registry
from app.shell.command_palette import palette_modal
from app.shell.commands import commands_of
from app.shell.help import help_modal, key_name, keys_modal
from app.shell.layer import ModalLayer
from app.shell.rewind_keys import rewind_commands, rewind_keys
from app.shell.toasts import DISMISS_KEY
from app.shell.workspace import Workspace

ARROWS: Final = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
REACTION_SECONDS: Final = (
    1.0  # a key this soon after something opened by itself was meant for what is under it
)


class Keymap:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._navigator = workspace.navigator
        self._commands = [*commands_of(workspace), *rewind_commands(workspace), *registry.COMMANDS]
        self._commands += [
            Command("help", "All about this screen and its keys", lambda s, _: self._help(s), key="f1"),
            Command("keys", "The keys that work here", lambda s, _: self._keys(s), key="?"),
            Command("dismiss", "Take down a notice", lambda *_: workspace.toasts.dismiss(), key=DISMISS_KEY),
        ]
        self._rewind_keys = rewind_keys(workspace)
        self._jumps = [
            KeyBinding(spec.jump, spec.title, partial(self._jump, spec), "")
            for spec in registry.SCREENS.values()
            if spec.jump
        ]
        self._everywhere = [
            KeyBinding(":", "commands", lambda s: s.actions.open(palette_modal(workspace, self._commands))),
            KeyBinding("/", "search", self._search),
            KeyBinding("ctrl+down ]", "next Golem", lambda _: workspace.cycle_golem(1), ""),
            KeyBinding("ctrl+up [", "previous Golem", lambda _: workspace.cycle_golem(-1), ""),
            *(KeyBinding(c.key, c.name, partial(self._run_bare, c), "") for c in self._commands if c.key),
            *(key for key in self._jumps if len(key.names) > 1),
        ]

    def of_pane(self, scene: Scene) -> Sequence[KeyBinding]:
        layer = self._navigator.top
        try:
            return layer.focused.pane.keys(scene) if layer.locked else ()
        except Unavailable:
            return ()

    def of_shell(self) -> list[KeyBinding]:
        """The shell's keys that the focused pane leaves, in the order in which they are tried."""
        navigator, layer = self._navigator, self._navigator.top
        keys = list(layer.keys)
        if not layer.locked:
            keys.append(KeyBinding("enter", "lock pane", lambda _: layer.lock()))
            keys += [
                KeyBinding(name, "pane", partial(self._move_focus, *step), "←↑↓→" if name == "up" else "")
                for name, step in ARROWS.items()
            ]
        if self._workspace.viewer_state.rewound and (layer.past or not navigator.modals):
            keys += self._rewind_keys
        if navigator.can_go_back:
            keys.append(KeyBinding("backspace", "back", lambda _: navigator.back()))
        if isinstance(layer, ModalLayer):
            keys += self._modal_tab_keys(layer)
        else:
            keys += self._window_keys()
        if navigator.depth == 0:
            keys += [key for key in self._jumps if len(key.names) == 1]
        return keys + self._everywhere

    def _window_keys(self) -> list[KeyBinding]:
        navigator = self._navigator
        tabs = navigator.tabs
        numbers = [spec.number for spec in tabs]
        if len(tabs) < 2:
            digits = ""
        elif numbers[-1] - numbers[0] == len(tabs) - 1:
            digits = f"{numbers[0]}-{numbers[-1]}"
        else:
            digits = " ".join(map(str, numbers))
        return [
            KeyBinding("tab", "window", lambda _: navigator.cycle_window(1)),
            KeyBinding("shift+tab", "previous window", lambda _: navigator.cycle_window(-1), ""),
            *(
                KeyBinding(str(s.number), "tab", partial(self._show, s), digits if s is tabs[0] else "")
                for s in tabs
            ),
        ]

    @staticmethod
    def _modal_tab_keys(layer: ModalLayer) -> list[KeyBinding]:
        count = min(len(layer.modal.tabs), 9)
        if count == 1:
            return []

        def show(index: int, _: Scene) -> None:
            layer.show_tab(index)

        return [
            *(
                KeyBinding(str(i + 1), "tab", partial(show, i), "" if i else f"1-{count}")
                for i in range(count)
            ),
            KeyBinding("tab right l", "next tab", lambda _: layer.cycle_tab(1), ""),
            KeyBinding("shift+tab left h", "previous tab", lambda _: layer.cycle_tab(-1), ""),
        ]

    def press(self, key: str, character: str | None) -> None:
        """Handle a key. Raises `InputRefused` for text that an input did not take."""
        workspace, layer = self._workspace, self._navigator.top
        if key in ("ctrl+q", "ctrl+c"):
            workspace.terminal.quit()
        elif key == DISMISS_KEY:
            workspace.toasts.dismiss()
        elif key == "escape":
            self._escape(layer.scene(workspace.viewer_state))
        elif not isinstance(layer, ModalLayer) or layer.unasked_at is None:
            self._dispatch(key, character)
        elif workspace.viewer_state.now - layer.unasked_at >= REACTION_SECONDS and self._dispatch(
            key, character
        ):
            layer.unasked_at = None
        else:
            self._give_way(layer)
            self._dispatch(key, character)

    def paste(self, text: str) -> None:
        """Handle a paste. Raises `InputRefused` unless an input took all of it."""
        if isinstance(layer := self._navigator.top, ModalLayer) and layer.unasked_at is not None:
            self._give_way(layer)
        if not (layer := self._navigator.top).locked:
            raise InputRefused(NO_INPUT)
        layer.focused.pane.paste(text, layer.scene(self._workspace.viewer_state))

    def _give_way(self, layer: ModalLayer) -> None:
        """Close what opened by itself, for input that was not meant for it."""
        self._workspace.close(layer.modal)
        self._workspace.toast(f"“{layer.modal.title}” gave way to your key.")

    def _dispatch(self, key: str, character: str | None) -> bool:
        """Give a key to the locked pane, and else to the shell. Returns False if it means nothing here."""
        layer = self._navigator.top
        scene, typing = layer.scene(self._workspace.viewer_state), layer.typing
        if layer.locked and self._offer_to_pane(key, character, scene):
            return True
        if typing and is_text(key, character):
            raise InputRefused("Not typed: this field takes no text.")
        if entry := next((entry for entry in self.of_shell() if entry.matches(key, character)), None):
            entry.run(scene)
        elif typing and key.startswith("alt+"):  # on a slow link, Esc and the key after it arrive as this
            raise InputRefused(f"Not typed: {key_name(key)} does nothing here.")
        return entry is not None

    def _offer_to_pane(self, key: str, character: str | None, scene: Scene) -> bool:
        try:
            return self._navigator.top.focused.pane.press(key, character, scene)
        except Unavailable:
            return False

    def _escape(self, scene: Scene) -> None:
        workspace, layer = self._workspace, self._navigator.top
        if not layer.focused.pane.escape(scene):
            if self._navigator.depth == 0:
                workspace.toasts.clear()
                workspace.drawer_open, workspace.marked = False, None
            self._navigator.retreat()

    def _move_focus(self, dx: int, dy: int, _: Scene) -> None:
        self._navigator.top.move_focus(dx, dy)

    def _show(self, spec: ScreenSpec, _: Scene) -> None:
        self._navigator.show(spec, jump=self._navigator.in_fleet)

    def _jump(self, spec: ScreenSpec, _: Scene) -> None:
        self._navigator.show(spec, jump=True)

    def _search(self, scene: Scene) -> None:
        layer = self._navigator.top
        if layer.focused.pane.begin_search():
            layer.lock()
        else:
            scene.actions.open(palette_modal(self._workspace, self._commands, "Search"))

    def _help(self, scene: Scene) -> None:
        here = [*self.of_pane(scene), *self._navigator.top.keys]
        scene.actions.open(help_modal(self._navigator, here, self._commands))

    def _keys(self, scene: Scene) -> None:
        scene.actions.open(keys_modal([*self.of_pane(scene), *self.of_shell()]))

    def _run_bare(self, command: Command, _: Scene) -> None:
        command.run(self._navigator.top.present_scene(self._workspace.viewer_state), "")
