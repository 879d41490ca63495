"""One browser tab: a viewer like any other, behind a WebSocket."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from operator import methodcaller
from typing import Any, Final

import msgspec
import structlog
from aiohttp import WSMsgType, web

from app.screens.registry import find_screen
from app.shell import browser_state
from app.shell.last_place import LastPlace
from app.terminal.terminal import Terminal
from golem.text import MAX_WORD_CHARS, inert
from golem.view import GolemKey
from service.accounts.presence import LiveSession
from service.accounts.web import passes
from service.accounts.web.passes import WebSession
from service.base.errors import BardoError, StoreError
from service.doors.viewer.session import run_app
from service.doors.web.socket_output import SocketConnection
from service.runtime import Runtime

WATCH_SECONDS: Final = 0.25
TOUCH_WATCH_SECONDS: Final = 0.1  # its buttons must follow a dialog at once
MAX_DRAG_ROWS: Final = 40  # in one message
BEAT_SECONDS: Final = 2.0  # a page that hears nothing for a few of these knows that it is cut off
FAREWELL_SECONDS: Final = 1.5

# What the page does after a farewell: come back by itself, wait for a click, or sign in anew.
RETRY, WAIT, SIGN_IN = "retry", "wait", "sign-in"

log = structlog.get_logger()


def _number(text: str) -> int:
    """The integer in a query's value, or 0 if it is none."""
    try:
        return int(text)
    except ValueError:
        return 0


def _last_place(query: Mapping[str, str]) -> LastPlace | None:
    if not (number := _number(query.get("golem", "")[:18])):
        return None
    name, owner = (inert(query.get(part, ""), MAX_WORD_CHARS) for part in ("name", "owner"))
    portal = inert(query["portal"], MAX_WORD_CHARS) if "portal" in query else None
    return LastPlace(GolemKey(number), name, owner, query.get("locked") != "false", portal)


class Tab:
    def __init__(self, runtime: Runtime, session: WebSession, socket: web.WebSocketResponse) -> None:
        self.session = session
        self.closed = asyncio.Event()
        self._runtime, self._socket = runtime, socket
        self._connection = SocketConnection(socket)
        self._terminal = Terminal(self._connection, "xterm-256color", {"COLORTERM": "truecolor"})
        self._hidden = self._touched = False
        self._farewell: dict[str, str] | None = None
        self._ending = asyncio.Event()

    def end(self, notice: str, then: str) -> None:
        """End the tab with a notice. From here on no key reaches the app. The first reason stands."""
        self._farewell = self._farewell or {"text": notice, "then": then}
        self._connection.frozen = True
        self._ending.set()

    async def run(self, query: Mapping[str, str]) -> None:
        presence = self._runtime.presence
        visit = LiveSession(
            caller=self.session.caller,
            door="web",
            end=lambda notice: self.end(notice, SIGN_IN),
            tell=self._terminal.notify,
        )
        presence.enter(visit)
        pump = asyncio.create_task(self._connection.pump())
        parts = [asyncio.create_task(p) for p in (self._show(query), self._listen(), self._watch())]
        try:
            await self._ending.wait()
        finally:
            for part in parts:
                part.cancel()
            await asyncio.wait(parts)
            presence.leave(visit)
            if visit.ended:  # or a reload would undo a kick
                with suppress(StoreError):
                    await passes.revoke(self._runtime.core, None, visit.caller.user_id, [self.session.id])
            self._connection.tell("farewell", self._farewell)
            self._connection.finish()
            with suppress(TimeoutError):
                async with asyncio.timeout(FAREWELL_SECONDS):
                    await pump
                    await self._socket.close()
            self.closed.set()

    async def _show(self, query: Mapping[str, str]) -> None:
        """Run the app. A Golem that the query asks for is shown only if it is in the roster."""
        caller, screen = self.session.caller, None
        self._resize(_number(query.get("width", "")[:6]), _number(query.get("height", "")[:6]))
        with suppress(LookupError):
            screen = find_screen(query["screen"][:100]).name
        settings = {"reduced-motion": "on"} if "still" in query else {}
        try:
            with self._runtime.presence.app_slot(caller.user_id):
                await run_app(
                    self._runtime, caller, self._terminal, None, screen, settings, "web", _last_place(query)
                )
        except BardoError as error:
            self.end(str(error), WAIT)
        except Exception:
            log.exception("app crashed", user=caller.name, door="web")
            self.end("The app failed. The server's log has the cause.", WAIT)
        else:
            self.end("You have left. Your Golems go on.", WAIT)

    async def _listen(self) -> None:
        try:
            async for message in self._socket:
                if message.type is WSMsgType.TEXT and not self._ending.is_set():
                    with suppress(msgspec.DecodeError, RecursionError):
                        self._take(msgspec.json.decode(message.data))
                await asyncio.sleep(0)  # a flood from one tab must not hold the loop
        finally:
            self.end("The connection was lost.", RETRY)

    def _take(self, message: Any) -> None:
        match message:
            case ["stdin", str(text)]:
                self._terminal.feed(text.encode(errors="replace"))
            case ["touch", bool(touched)]:
                self._touched = touched
            case ["choose", int(number)]:
                self._terminal.act(methodcaller("choose", number))
            case ["drag", {"x": int(x), "y": int(y), "rows": int(rows)}]:
                rows = min(max(rows, -MAX_DRAG_ROWS), MAX_DRAG_ROWS)
                self._terminal.act(methodcaller("drag", x, y, rows))
            case ["lost", _]:
                self._terminal.lose_keys()
            case ["resize", {"width": int(width), "height": int(height)}]:
                self._resize(width, height)
            case ["mark", int(mark)]:
                self._connection.arrived(mark)
            case ["hidden", bool(hidden)]:
                self._hidden = hidden
                self._terminal.hide(hidden)
            case ["drone", bool(on)] if shell := self._terminal.shell:
                shell.workspace.set("drone", "on" if on else "off")

    def _resize(self, width: int, height: int) -> None:
        self._terminal.resize(max(width, 0), max(height, 0))

    async def _watch(self) -> None:
        told: dict[str, object] = {}
        shown: set[str] = set()
        while not self._connection.stalled and time.time() < self.session.expires_at:
            news: dict[str, object] = {"beat": int(time.monotonic() / BEAT_SECONDS)}
            if shell := self._terminal.shell:
                self._terminal.hide(self._hidden)
                news["place"] = browser_state.place(shell)
                news["links"] = shell.links()
                if self._touched and not self._hidden:
                    news["touch"] = shell.touch_targets()
                news["drone"] = {"on": shell.preferences.drone, **browser_state.sound(shell)._asdict()}
                notices = browser_state.notices(shell)
                for notice in notices:
                    if notice.text not in shown:
                        self._connection.tell("notice", {"text": notice.text, "critical": notice.critical})
                shown = {notice.text for notice in notices}
            for kind, data in news.items():
                if told.get(kind) != data:
                    self._connection.tell(kind, data)
            told = news
            await asyncio.sleep(TOUCH_WATCH_SECONDS if "touch" in news else WATCH_SECONDS)
        if self._connection.stalled:
            self.end("The connection was too slow.", RETRY)
        self.end("Your session has expired.", SIGN_IN)
