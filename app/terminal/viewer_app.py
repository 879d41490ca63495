"""One viewer's Textual app. It has no widgets: input goes to the shell, and the clock draws the shell."""

import asyncio
import random
from collections.abc import Callable, Coroutine
from typing import Any

from textual import events
from textual.driver import Driver
from textual.geometry import Size

from app.frames.capabilities import Capabilities, Colours
from app.frames.clock import FrameClock
from app.frames.viewer_output import ViewerOutput
from app.shell.shell import Shell
from app.shell.terminal_actions import TerminalActions
from app.terminal.connection import TakesFiles, TerminalConnection
from app.terminal.driver import ConnectionDriver
from app.terminal.hooks import SharedProcessApp
from app.terminal.input_reader import InputReader, KeysLost, PageInput, TerminalAnswer
from app.terminal.questions import Answers

LEFT_BUTTON = 1
MAX_STAGGER_SECONDS = 0.5
SELECTING_SECONDS = 60.0  # no notice shows meanwhile, so the app comes back by itself
WIDE_LINES = "This terminal draws lines two cells wide, so Bardo uses ASCII. Make ambiguous width narrow."

MakeShell = Callable[[TerminalActions, Size], Shell]


class WindowChanged(events.Event):
    """The terminal was resized. Textual's own `Resize` would lay out a screen that nobody sees."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size = size


_INPUT = (
    events.InputEvent,
    events.Paste,
    events.AppFocus,
    events.AppBlur,
    KeysLost,
    PageInput,
    TerminalAnswer,
    WindowChanged,
)


class ViewerApp(SharedProcessApp):
    """One viewer's Textual app. It is also the shell's `TerminalActions`."""

    def __init__(
        self,
        line: TerminalConnection,
        input_reader: InputReader,
        size: Size,
        capabilities: Capabilities,
        clock: FrameClock,
        make_shell: MakeShell,
        report: Callable[[Exception], None],
    ) -> None:
        super().__init__()
        self._connection = line
        self._connection_driver = ConnectionDriver(self, line, input_reader)
        self._frame_clock = clock
        self._report = report
        self._leaving = False
        self._guess = capabilities
        self.vague_name = False  # the guess rests on a name that many terminals share
        self._answers = Answers()
        self._is_page = isinstance(line, TakesFiles)  # our own, which need not be asked
        self._selecting: asyncio.TimerHandle | None = None
        self.shell = make_shell(self, size)
        # Or every viewer's ages and clock would be repainted in the same frame of each second.
        self.shell.workspace.viewer_state.stagger = random.uniform(0, MAX_STAGGER_SECONDS)
        self._output = ViewerOutput(self.shell, line, capabilities, self.fail)

    def make_driver(self) -> Driver:
        return self._connection_driver

    def on_mount(self) -> None:
        if not self._leaving:
            self.track_mouse(self.shell.preferences.mouse)
            if not self._is_page and self._guess.colours is not Colours.NONE:
                self._connection_driver.ask()
            self._frame_clock.add(self._output)

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, _INPUT):
            await super().on_event(event)
        elif not self._leaving:
            self._take(event)
            # A worker that this key made gets under way before a later key can quit.
            await asyncio.sleep(0)

    def _take(self, event: events.Event) -> None:
        match event:
            case TerminalAnswer():
                self._hear(event.text)
            case events.Key(key="enter" | "escape" | "ctrl+c") if self._selecting:
                self._end_selecting()
            case events.InputEvent() | events.Paste() if self._selecting:
                return
            case events.Key(key="ctrl+l"):
                self._output.redraw()
            case events.Key():
                self.shell.press(event.key, event.character)
            case events.Paste():
                self.shell.paste(event.text)
            case KeysLost():
                self.shell.lose_keys()
            case PageInput():
                event.action(self.shell)
            case events.MouseDown() if event.button == LEFT_BUTTON:
                self.shell.click(event.x, event.y)
            case events.MouseScrollUp() | events.MouseScrollDown():
                self.shell.scroll(event.x, event.y, -1 if isinstance(event, events.MouseScrollUp) else 1)
            case events.AppFocus() | events.AppBlur():
                self._output.focus(isinstance(event, events.AppFocus))
                return
            case WindowChanged():
                self.shell.resize(*event.size)
                self._output.redraw()  # even at the old size: on the way, the terminal may have cut rows
            case _:
                return
        self._output.touch()

    def _hear(self, answer: str) -> None:
        if self._answers.complete:
            return
        self._answers.hear(answer)
        if self._answers.complete:
            self._output.adapt(self._answers.correct(self._guess, vague=self.vague_name))
            if self._answers.draws_wide and self.shell.preferences.glyphs == "auto":
                self.shell.notify(WIDE_LINES)

    def _end_selecting(self) -> None:
        if self._selecting and not self._leaving:
            self._selecting.cancel()
            self._selecting = None
            self._connection_driver.step_in()
            self.track_mouse(self.shell.preferences.mouse)
            self._frame_clock.add(self._output)
            self._output.redraw()

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self.run_worker(work, description="work for the shell")

    def copy(self, text: str) -> bool:
        self._connection_driver.copy(text)
        if self._is_page:
            return False  # only the page knows, and it says so itself
        if self._answers.copies:
            return True
        if self._selecting:
            self._selecting.cancel()
        self._frame_clock.remove(self._output)
        self._connection_driver.step_out(text)
        self._selecting = asyncio.get_running_loop().call_later(SELECTING_SECONDS, self._end_selecting)
        return False

    def save(self, name: str, text: str) -> bool:
        if isinstance(self._connection, TakesFiles):
            self._connection.save(name, text)
        return isinstance(self._connection, TakesFiles)

    def hide(self, hidden: bool) -> None:
        self._output.pace.hidden = hidden

    def track_mouse(self, on: bool) -> None:
        self._connection_driver.report_mouse(on)

    def report(self, error: Exception) -> None:
        self._report(error)

    def quit(self) -> None:
        """End the app. No frame follows this, and the terminal is the viewer's again at once."""
        self._leaving = True
        if self._selecting:
            self._selecting.cancel()
        self._frame_clock.remove(self._output)
        self._connection_driver.stop_application_mode()
        self.exit()

    def release(self) -> None:
        self.shell.close()
        super().release()
