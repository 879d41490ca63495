"""A viewer without a terminal: real keys go to the real shell, and out come text and pictures."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, TypeVar

from PIL import Image
from textual.keys import _character_to_key

from app.canvas.cells import Cells, Glyphs
from app.canvas.text import lines_of
from app.frames.capabilities import Capabilities
from app.shell.shell import Shell
from golem.flags import Flagged
from golem.queries import Answer, Query, Status
from golem.timeline import Timeline, TimelineQuery
from golem.view import GolemKey
from golem.wallet import WalletHoldings
from scripts.frame_recorder import FrameRecorder
from service.doors.viewer.host import ViewerHost

T = TypeVar("T")

TIMEOUT_SECONDS = 60.0
STEP_SECONDS = 0.1  # the shell looks for news this often
_CHARACTERS = {"space": " ", "enter": "\r", "tab": "\t"}


class WatchedHost(ViewerHost):
    """Notes which questions have no answer yet, so that a visit knows when its screen is whole."""

    unanswered: frozenset[tuple[Any, ...]] = frozenset()  # each a method, then its arguments

    def read(self, key: GolemKey, query: Query[T]) -> Answer[T]:
        return self._noting(super().read, key, query)

    def timeline(self, query: TimelineQuery) -> Answer[Timeline]:
        return self._noting(super().timeline, query)

    def books(self, question: Query[T]) -> Answer[T]:
        return self._noting(super().books, question)

    def wallet(self, key: GolemKey) -> Answer[WalletHoldings]:
        return self._noting(super().wallet, key)

    def flags(self, key: GolemKey) -> Answer[tuple[Flagged, ...]]:
        return self._noting(super().flags, key)

    def ask_again(self) -> None:
        asked, self.unanswered = self.unanswered, frozenset()
        for question in asked:
            self._noting(*question)

    def _noting(self, ask: Callable[..., Answer[T]], *arguments: object) -> Answer[T]:
        answer = ask(*arguments)
        if answer.status is Status.LOADING:
            self.unanswered |= {(ask, *arguments)}
        return answer


class Visit:
    """One viewer's app, driven by keys. A failure that the shell contains is raised here."""

    def __init__(
        self,
        host: WatchedHost,
        size: tuple[int, int] = (120, 40),
        *,
        golem: GolemKey | None = None,
        screen: str | None = None,
        settings: Mapping[str, str] | None = None,
        glyphs: Glyphs = Glyphs.BRAILLE,
    ) -> None:
        self.host, self.size, self.glyphs = host, size, glyphs
        self.clipboard: list[str] = []
        self.left = False
        self._ahead = 0.0
        self._work: set[asyncio.Task[None]] = set()
        self._errors: list[BaseException] = []
        self.shell = Shell(host, self, size, golem=golem, screen=screen, settings=settings)

    @property
    def now(self) -> float:
        return time.time() + self._ahead

    def skip(self, seconds: float) -> None:
        """Put this viewer's clock forward, past a toast or an animation."""
        self._ahead += seconds

    @property
    def cells(self) -> Cells:
        """The screen before effects and the Spectre."""
        cells = self.shell.paint(self.now, self.glyphs).cells
        if self._errors:
            raise self._errors.pop(0)
        return cells

    @property
    def lines(self) -> list[str]:
        return lines_of(self.cells)

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def tap(self, key: str) -> None:
        """Press one key as Textual names it, or one character, without waiting."""
        if len(key) == 1:
            self.shell.press(_character_to_key(key), key)
        else:
            self.shell.press(key, _CHARACTERS.get(key))

    async def press(self, *keys: str) -> str:
        for key in keys:
            self.tap(key)
            await self.settle()
        return self.text

    async def type(self, text: str) -> str:
        for character in text:
            self.tap(character)
        return await self.settle()

    async def command(self, line: str) -> str:
        """Run a command through the `:` palette."""
        await self.type(f":{line}")
        return await self.press("enter")

    def resize(self, width: int, height: int) -> None:
        self.size = (width, height)
        self.shell.resize(width, height)

    async def settle(self) -> str:
        """Wait until every order has its receipt and every pane its answer. Returns the screen's text."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while True:
            self.host.unanswered = frozenset()
            self.shell.workspace.changed = True
            cells = self.cells
            if not (self.host.unanswered or self._work):
                return "\n".join(lines_of(cells))
            if time.monotonic() > deadline:
                raise TimeoutError(f"the screen never settled:\n{self.text}")
            await self._await_answers()

    async def _await_answers(self) -> None:
        """Wait for open queries without painting, which would take the processor from them."""
        until = time.monotonic() + STEP_SECONDS
        while (self.host.unanswered or self._work) and time.monotonic() < until:
            await asyncio.sleep(0.005)
            self.host.ask_again()

    async def wait_for(self, wanted: str, *, gone: bool = False) -> str:
        """Wait for text on screen, in real time and forcing no repaint: panes must notice news themselves."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while (wanted in (text := self.text)) == gone:
            if time.monotonic() > deadline:
                raise TimeoutError(f"{wanted!r} is {'still' if gone else 'not'} on the screen:\n{text}")
            await asyncio.sleep(STEP_SECONDS / 4)
        return text

    def recorder(self, capabilities: Capabilities | None = None) -> FrameRecorder:
        """The frame engine on this viewer. `skip` as far as it has run before using the visit again."""
        return FrameRecorder(
            self.shell, *self.size, capabilities or Capabilities(glyphs=self.glyphs), self.now
        )

    def image(self, seconds: float = 1.5, capabilities: Capabilities | None = None) -> Image.Image:
        """What a terminal shows after so many more seconds, with every effect."""
        recorder = self.recorder(capabilities)
        recorder.run(seconds, rate=10)
        self.skip(max(recorder.now - self.now, 0))
        if self._errors:
            raise self._errors.pop(0)
        return recorder.image()

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._work.add(task)
        task.add_done_callback(self._finished)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._work.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._errors.append(error)

    def copy(self, text: str) -> bool:
        self.clipboard.append(text)
        return True

    def save(self, name: str, text: str) -> bool:
        return False

    def track_mouse(self, on: bool) -> None:
        """Do nothing: there is no terminal to tell."""

    def quit(self) -> None:
        self.left = True

    def report(self, error: Exception) -> None:
        self._errors.append(error)
