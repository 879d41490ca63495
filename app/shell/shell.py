"""The shell's face to the terminal session and the frame clock. It only wires the parts together."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from typing import Final

from textual.geometry import Region

from app import preferences
from app.canvas.cells import Glyphs
from app.cycles import dismantle
from app.frames.batches import BATCH_SECONDS
from app.frames.crisis import crisis_of
from app.frames.picture import Picture
from app.host import Host
from app.panes.editor import InputRefused, is_text
from app.panes.pane import Scene, Unavailable
from app.panes.reader import NOBODY
from app.panes.specs import CommandError, Window
from app.preferences import Preferences, SettingError
from app.screens import registry
from app.shell.composition import Composition
from app.shell.input_guard import KEYS_LOST, InputGuard, LineIncomplete
from app.shell.keymap import Keymap
from app.shell.mouse import click, scroll
from app.shell.terminal_actions import TerminalActions
from app.shell.tile import PaintPass
from app.shell.touch import GONE, NO_OFFER, TouchTargets, links
from app.shell.workspace import Workspace
from app.widgets.context import AROUSED, Memory, new_memory
from golem.state import Urgency
from golem.view import GolemKey, GolemView

POLLS_PER_SECOND: Final = 10
WAKEFUL_POLLS: Final = 15
IDLE_POLLS: Final = 5
ROWS_PER_NOTCH: Final = 3
EDITING_KEYS: Final = ("backspace", "delete")


class Shell:
    def __init__(
        self,
        host: Host,
        terminal: TerminalActions,
        size: tuple[int, int],
        *,
        golem: GolemKey | None = None,
        screen: str | None = None,
        settings: Mapping[str, str] | None = None,
        now: float | None = None,
    ) -> None:
        """`screen` is a name that `registry.find_screen` knows. `settings` hold for this login only."""
        chosen, problems = preferences.load(host.remembered(), settings or {})
        spec = registry.HOME if golem is not None else registry.home_for(host.roster())
        spec = registry.find_screen(screen) if screen else spec
        if golem is None and spec.window is Window.FLEET:
            fleet = host.fleet().value
            golem = fleet.members[0].listing.key if fleet and fleet.members else None
        self.workspace = Workspace(host, terminal, chosen, golem, spec)
        self.workspace.viewer_state.now = time.time() if now is None else now
        self.workspace.navigator.show(spec, jump=True)
        for problem in problems:
            self.workspace.toast(problem, Urgency.HIGH, bad=True)
        self._keymap = Keymap(self.workspace)
        self._guard = InputGuard(self.workspace)
        self._composition = Composition(self.workspace, self._keymap)
        self._touch = TouchTargets(self.workspace, self._keymap)
        self._touch_offer: tuple[Picture | None, dict[str, object]] = (None, NO_OFFER)
        self._screen = Region(0, 0, *size)
        self._picture: Picture | None = None
        self._conditions: object = None
        self._edition = 0
        self._poll = self._second = self._active_at = self._searched = -1
        self._due = -math.inf
        self._watcher_memory = defaultdict[Hashable, Memory](new_memory)

    @property
    def preferences(self) -> Preferences:
        return self.workspace.viewer_state.preferences

    def view(self, key: GolemKey) -> GolemView | None:
        if key < NOBODY.key:
            return self.workspace.rewinder.staged_view(key)
        return self.workspace.viewer_state.host.view(key)

    def resize(self, width: int, height: int) -> None:
        self._screen = Region(0, 0, width, height)
        self.workspace.changed = True

    def close(self) -> None:
        """End the visit, and break the cycles among its parts."""
        workspace = self.workspace
        workspace.navigator.unmount()
        dismantle(workspace.viewer_state, workspace.rewinder, workspace, self._keymap, self._composition)

    def notify(self, text: str, urgency: Urgency = Urgency.HIGH) -> None:
        self.workspace.toast(text, urgency)
        self.workspace.changed = True

    def announce(self, text: str) -> None:
        self.workspace.toasts.announce(text, time.time())
        self.workspace.changed = True

    @property
    def mid_line(self) -> bool:
        return self._guard.mid_line

    def lose_keys(self) -> None:
        """Note that some input never arrived, so that what follows is not taken for the whole."""
        self._guard.interrupt("Typing stopped", KEYS_LOST)

    def lose_golem(self, name: str) -> None:
        """Say that the selected Golem is gone and another has its place, before any key can reach that."""
        gone = f"{name} is no longer yours to see."
        if self.workspace.navigator.in_fleet:
            self.notify(gone)
        else:
            self._guard.interrupt("Golem changed", f"{gone} It was removed, or your access ended.")

    def press(self, key: str, character: str | None = None) -> None:
        navigator = self.workspace.navigator
        layer = navigator.top
        typed = layer.typing and (key in EDITING_KEYS or is_text(key, character))

        def take() -> None:
            self._guard.admit(key)
            self._keymap.press(key, character)

        self._act(take, submits=key == "enter", only_focused=typed)
        if not (navigator.top is layer and layer.typing):
            self.workspace.changed = True  # Backspace on an empty line leaves it

    def paste(self, text: str) -> None:
        self._act(lambda: self._keymap.paste(text))

    def click(self, x: int, y: int) -> None:
        self._act(lambda: click(self.workspace, self._composition.placed, x, y), submits=True)

    def scroll(self, x: int, y: int, notches: int) -> None:
        """Scroll what is under the mouse. Negative is up."""
        self.drag(x, y, notches * ROWS_PER_NOTCH)

    def drag(self, x: int, y: int, rows: int) -> None:
        self._act(lambda: scroll(self.workspace, self._composition.placed, x, y, rows))

    def touch_targets(self) -> dict[str, object]:
        """What a phone's page offers with the latest picture."""
        if self._touch_offer[0] is not self._picture and not self.workspace.changed:
            try:
                self._touch_offer = (self._picture, self._touch.offer(self._composition.placed))
            except Exception as error:  # of a pane's keys, which must not end the visit
                self._touch_offer = (self._picture, NO_OFFER)
                self.workspace.terminal.report(error)
        return self._touch_offer[1]

    def links(self) -> list[dict[str, object]]:
        return links(self.workspace.navigator.top, self._composition.placed)

    def choose(self, number: int) -> None:
        """Take one of the choices that `touch_targets` offered."""

        def take() -> None:
            if (choice := self._touch.find(number, self._composition.placed)) is None:
                raise CommandError(GONE)
            self._guard.admit(choice.key)
            layer = self.workspace.navigator.top
            if choice.pane:
                layer.lock(choice.pane)
            choice.run(layer.scene(self.workspace.viewer_state))

        self._act(take, submits=True)

    def _act(
        self, action: Callable[[], object], *, submits: bool = False, only_focused: bool = False
    ) -> None:
        workspace = self.workspace
        # Keys can come faster than frames, and each must meet the layout that the last one left.
        if workspace.changed:
            self._composition.arrange(self._screen)
        self._guard.before()
        self._contain(action)
        self._guard.after(submits=submits)
        if only_focused:
            workspace.navigator.top.focused.outdate()
            self._due = -math.inf
        else:
            workspace.changed = True

    def _contain(self, action: Callable[[], object]) -> None:
        try:
            action()
        except InputRefused as why:
            self.workspace.toast(str(why), Urgency.HIGH, bad=True)
            if not isinstance(why, LineIncomplete):
                self._guard.refused()
        except (Unavailable, CommandError, SettingError) as why:
            self.workspace.toast(str(why), bad=True)
        except Exception as error:
            self.workspace.toast("That failed. The server's log has the cause.", Urgency.HIGH, bad=True)
            self.workspace.terminal.report(error)

    def paint(
        self, now: float, glyphs: Glyphs = Glyphs.BRAILLE, beat: float = 0.0, ahead: bool = False
    ) -> Picture:
        workspace, composition = self.workspace, self._composition
        viewer_state = workspace.viewer_state
        poll = self._poll if ahead else int((now - viewer_state.stagger) * POLLS_PER_SECOND)
        if self._picture and poll == self._poll and now < self._due and not workspace.changed:
            return self._picture
        viewer_state.now, viewer_state.beat = now, beat
        polling, self._poll = poll != self._poll or workspace.changed, poll
        if polling:
            before = viewer_state.view
            self._poll_host(glyphs)
            if workspace.changed or viewer_state.view is not before:
                self._active_at = poll
            # Answers come soon after a key or an event. Between those it is enough to look now and then.
            idle = (
                poll - self._active_at > WAKEFUL_POLLS and poll // IDLE_POLLS == self._searched // IDLE_POLLS
            )
            if self._picture and idle and now < self._due and not composition.has_new_toasts:
                return self._picture
            self._searched = poll
        moved, workspace.changed = workspace.changed, False
        if moved:
            workspace.notifications.look_at_tabs(viewer_state, workspace.navigator.screen.spec)
            composition.arrange(self._screen)
            composition.outdate()
        changed = composition.update(
            PaintPass(viewer_state, glyphs, self._edition, polling, workspace.terminal.report)
        )
        self._due = composition.due
        if changed or moved or self._picture is None:
            self._picture = composition.picture(self._screen)
        return self._picture

    def _poll_host(self, glyphs: Glyphs) -> None:
        workspace, viewer_state = self.workspace, self.workspace.viewer_state
        before, golem = viewer_state.view, viewer_state.golem
        workspace.follow_host()
        if golem is not NOBODY and viewer_state.golem.key != golem.key:
            self.lose_golem(golem.name)
        self._guard.check()
        if (second := int(viewer_state.now - viewer_state.stagger)) != self._second:
            if second < self._second:  # the wall clock was set back, so every due time is wrong
                workspace.changed = True
            self._second = second
            workspace.notifications.check_all_golems(viewer_state, workspace.navigator.screen.spec)
            workspace.last_visit.look(viewer_state, in_fleet=workspace.navigator.in_fleet)
            self._contain(self._run_watchers)
        elif viewer_state.view is before and not workspace.changed:
            return
        view = workspace.shown.view
        state = view.state
        aroused = state.mood.pad is not None and state.mood.pad.arousal > AROUSED
        # What every pane and widget may draw by without reading it from the state.
        conditions = (
            *(viewer_state.host.roster(), viewer_state.preferences, viewer_state.spectral, glyphs),
            *(view.link.status, state.phase, state.mode, aroused, crisis_of(state)),
            workspace.rewinder.host,
        )
        if conditions != self._conditions:
            self._conditions, self._edition, workspace.changed = conditions, self._edition + 1, True

    def _run_watchers(self) -> None:
        """Run the screens' watchers. They may open a modal, so they wait while the viewer is typing."""
        viewer_state, navigator = self.workspace.viewer_state, self.workspace.navigator
        if viewer_state.golem is NOBODY or viewer_state.rewound or navigator.in_fleet or navigator.top.typing:
            return
        known = set(navigator.modals)
        for watcher in registry.WATCHERS:
            watcher(Scene(viewer_state, self._watcher_memory[viewer_state.golem.key, watcher]))
        for layer in set(navigator.modals) - known:
            # The time of frames runs up to a batch ahead of the viewer's. At login it surprises nobody.
            layer.unasked_at = viewer_state.now + BATCH_SECONDS if self._picture else -math.inf
