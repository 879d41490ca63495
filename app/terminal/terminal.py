"""A viewer's terminal as a door sees it: bytes and sizes go in, and the app runs on it."""

import asyncio
from collections.abc import Callable, Mapping

from textual.geometry import Size

from app.frames.capabilities import detect, is_vague
from app.frames.clock import FrameClock
from app.shell.shell import Shell
from app.terminal.connection import TerminalConnection
from app.terminal.input_reader import InputReader, PageInput
from app.terminal.viewer_app import MakeShell, ViewerApp, WindowChanged

USUAL_SIZE = Size(80, 24)  # for a client that doesn't know its own
LARGEST_SIZE = Size(500, 160)
RESIZE_SECONDS = 0.1  # each costs a whole frame, and a dragged corner sends hundreds


class Terminal:
    def __init__(self, line: TerminalConnection, term: str, environment: Mapping[str, str]) -> None:
        """`term` and `environment` are the client's, never the server's."""
        self.size = USUAL_SIZE
        self.environment = environment
        self._connection = line
        self._term = term
        self._input_reader = InputReader()
        self._app: ViewerApp | None = None
        self._resize_timer: asyncio.TimerHandle | None = None
        self._next_resize = 0.0

    @property
    def shell(self) -> Shell | None:
        return self._app.shell if self._app else None

    def hide(self, hidden: bool) -> None:
        """Say whether nobody can see it, as in a browser's background tab."""
        if self._app:
            self._app.hide(hidden)

    def feed(self, data: bytes) -> None:
        self._input_reader.feed(data)

    def act(self, action: Callable[[Shell], object]) -> None:
        """Have the shell do something in its turn among the keys."""
        self._input_reader.add(PageInput(action))

    def lose_keys(self) -> None:
        """Tell the viewer that some of their keys were lost on the way, before the next is taken."""
        self._input_reader.mark_loss()

    def notify(self, text: str) -> None:
        if self._app:
            self._app.shell.announce(text)

    def resize(self, width: int, height: int) -> None:
        self.size = Size(
            min(width or USUAL_SIZE.width, LARGEST_SIZE.width),
            min(height or USUAL_SIZE.height, LARGEST_SIZE.height),
        )
        if self._app and self._resize_timer is None:
            self._resize_timer = asyncio.get_running_loop().call_at(self._next_resize, self._tell_size)

    def _tell_size(self) -> None:
        self._resize_timer = None
        self._next_resize = asyncio.get_running_loop().time() + RESIZE_SECONDS
        if self._app:
            self._app.post_message(WindowChanged(self.size))

    async def run(
        self, clock: FrameClock, make_shell: MakeShell, report: Callable[[Exception], None]
    ) -> None:
        """Run the app until it quits or is cancelled. Raises what crashed it; `report` hears the rest.

        However it ends, the terminal has been restored, so the caller may print its last words.
        """
        capabilities = detect(self._term, self.environment)
        app = ViewerApp(
            self._connection, self._input_reader, self.size, capabilities, clock, make_shell, report
        )
        app.vague_name = is_vague(self._term, self.environment)
        # In a task of its own, because Textual swallows a cancellation.
        self._app, running = app, asyncio.create_task(app.run_async())
        try:
            await asyncio.shield(running)
        finally:
            self._app = None
            app.quit()
            await asyncio.wait([running])
            crash = app.crash
            app.release_when_idle()
        if crash:
            raise crash
