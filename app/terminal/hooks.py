"""Every reach into Textual's private parts. Each has a test, to run when the pinned version changes."""

import asyncio
from contextlib import nullcontext
from contextvars import Context
from typing import Any

import textual.app
from rich.console import RenderableType
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.cache import LRUCache
from textual.css.model import RuleSet
from textual.driver import Driver
from textual.geometry import Region
from textual.message import Message
from textual.screen import Screen
from textual.strip import Strip
from textual.worker import WorkerFailed

from app.cycles import dismantle

# Each app would swap the process's stdout and stderr for its own, and overlapping exits would leave a
# dead app's in place.
vars(textual.app).update(redirect_stdout=nullcontext, redirect_stderr=nullcontext)

# Textual's own style sheets are the same for all viewers, and parsing them is most of an app's start.
_PARSED_CSS: LRUCache[tuple[Any, ...], list[RuleSet]] = LRUCache(64)


class _Parser(XTermParser):
    # Without its cache, which would keep parsers, their events and the apps that those were made in.
    _parse_extended_key = XTermParser._parse_extended_key.__wrapped__  # type: ignore[assignment]


def parse_sequence(sequence: str, wanted: tuple[type[Message], ...]) -> list[Message]:
    """Return the `wanted` events in one whole sequence, as Textual understands it.

    A parser is used once: it may raise and be dead, or wait for more, or take a forged size report to heart.
    """
    parser = _Parser()
    try:
        found = Context().run(list, parser.feed(sequence))  # or an event would have some app as its sender
    except Exception:
        return []
    finally:
        parser._gen.close()  # it is in a cycle with the parser
    return found if all(isinstance(event, wanted) for event in found) else []


class _BareScreen(Screen[None]):
    @classmethod
    def _get_component_classes(cls) -> frozenset[str]:  # type: ignore[override]
        """None, since each restyling would drop a node for each of them, in a cycle."""
        return frozenset()

    def render_lines(self, crop: Region) -> list[Strip]:
        """Shared blanks, since Textual's own would outlive the screen in a cache."""
        return [Strip.blank(crop.width)] * crop.height


class SharedProcessApp(App[None], inherit_bindings=False, inherit_css=False):
    """An app that shares its process: it paints nothing, and its crash is nobody else's business."""

    ENABLE_COMMAND_PALETTE = False

    def __init__(self) -> None:
        super().__init__()
        self.stylesheet._parse_cache = _PARSED_CSS
        self._disable_tooltips = True
        self._disable_notifications = True
        self._task_factory = asyncio.get_running_loop().get_task_factory()
        self.crash: BaseException | None = None
        self._screens_shown: list[Screen[Any]] = []

    async def _process_messages(self, *args: Any, **kwargs: Any) -> None:
        """Undo the eager start that Textual sets for every task of the process on Python 3.12 and later."""
        asyncio.get_running_loop().set_task_factory(self._task_factory)
        await super()._process_messages(*args, **kwargs)

    def make_driver(self) -> Driver:
        raise NotImplementedError

    def quit(self) -> None:
        self.exit()

    def fail(self, error: Exception) -> None:
        self.crash = self.crash or (error.error if isinstance(error, WorkerFailed) else error)
        self.quit()

    def get_default_screen(self) -> Screen[Any]:
        self._screens_shown.append(screen := _BareScreen(id="_default"))
        return screen

    def release_when_idle(self) -> None:
        """Call `release` on an ended app, once its cancelled workers have ended too."""
        if tasks := [worker._task for worker in self.workers if worker._task and not worker._task.done()]:
            tasks[0].add_done_callback(lambda _: self.release_when_idle())
        else:
            self.release()

    def release(self) -> None:
        """Break the app's cycles. It cannot be used afterwards."""
        nodes = [self, *self._screens_shown]
        dismantle(self._animator, *(node.styles for node in nodes), *nodes)

    def _build_driver(self, *args: Any, **kwargs: Any) -> Driver:
        """Build our driver, which needs its connection, where Textual would only call a class."""
        return self.make_driver()

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        """Send nothing: Textual's ANSI is made for the server's terminal, not the viewer's."""

    def _handle_exception(self, error: Exception) -> None:
        """End on a crash without Textual's traceback, whose locals hold drafts and tokens."""
        self.fail(error)
