"""Where each terminal was when its server stopped. A browser's tab keeps its own place."""

import asyncio
import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import msgspec

from app.screens.registry import SCREENS
from app.terminal.terminal import Terminal
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.accounts.core import Core

# One note for each terminal, because several workers may be stopping at once.
NOTE_PREFIX = "bookmark."
KEPT_SECONDS = 24 * 3600
STORE_SECONDS = 1.0


class Bookmark(msgspec.Struct, frozen=True):
    at: float
    fingerprint: str | None  # a wall screen must not take the place of its owner's laptop
    golem: GolemKey
    screen: str


class Bookmarks:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._open: dict[Terminal, Caller] = {}

    @contextmanager
    def following(self, caller: Caller, terminal: Terminal) -> Iterator[None]:
        self._open[terminal] = caller
        try:
            yield
        finally:
            del self._open[terminal]

    async def leave_all(self) -> None:
        """Store every terminal's place before anyone is sent away: they may be back at once, elsewhere."""
        for terminal, caller in self._open.items():
            if shell := terminal.shell:
                golem, screen = shell.workspace.viewer_state.golem, shell.workspace.navigator.screen
                mark = Bookmark(time.time(), caller.fingerprint, golem.key, screen.spec.name)
                name = NOTE_PREFIX + secrets.token_hex(6)
                self._core.notes.remember(caller.user_id, name, msgspec.json.encode(mark).decode())
        if self._open:
            await asyncio.wait([asyncio.create_task(self._core.notes.flush())], timeout=STORE_SECONDS)

    def take(self, caller: Caller) -> Bookmark | None:
        """Remove and return the newest bookmark that this key left. Load the user's notes first."""
        notes, mine = self._core.notes, {}
        for name, mark in _read(notes.remembered(caller.user_id)):
            if not self._holds(caller, mark):
                notes.remember(caller.user_id, name, None)
            elif mark and mark.fingerprint == caller.fingerprint:
                mine[name] = mark
        if not mine:
            return None
        newest = max(mine, key=lambda name: mine[name].at)
        notes.remember(caller.user_id, newest, None)
        return mine[newest]

    def _holds(self, caller: Caller, mark: Bookmark | None) -> bool:
        return (
            mark is not None
            and time.time() - mark.at < KEPT_SECONDS
            and mark.screen in SCREENS  # the new release may have dropped it
            and self._core.access.role(caller, mark.golem) is not None
        )


def _read(notes: Mapping[str, str]) -> Iterator[tuple[str, Bookmark | None]]:
    for name in [name for name in notes if name.startswith(NOTE_PREFIX)]:
        try:
            yield name, msgspec.json.decode(notes[name], type=Bookmark)
        except msgspec.DecodeError:
            yield name, None
