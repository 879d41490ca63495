"""What a verb is handed: who asks, where to write, and the parts of the service."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import msgspec

from service.base.errors import BardoError, UsageError
from service.base.textfiles import decode_text, read_text
from service.verbs.output import json_line, plain, table

if TYPE_CHECKING:
    from service.accounts.caller import Caller
    from service.accounts.core import Core
    from service.runtime import Runtime

STANDARD_INPUT = Path("-")


class Streams(Protocol):
    """A verb's input and output. A write waits for a slow reader, or raises BrokenPipeError."""

    @property
    def width(self) -> int | None:
        """The terminal's columns; None when the output is not a terminal."""

    @property
    def environment(self) -> Mapping[str, str]:
        """The caller's variables: the process's own, or those that an SSH client sent."""

    async def read(self, limit: int) -> bytes:
        """Standard input to its end, or its first `limit` bytes."""

    def end_with_reader(self) -> None:
        """Interrupt the verb when its output's reader goes. It is not for a verb that acts."""

    async def out(self, text: str) -> None: ...

    async def err(self, text: str) -> None: ...


@dataclass(frozen=True, kw_only=True)
class Console:
    """All that a standalone verb gets. Whatever it writes is made inert on the way."""

    streams: Streams
    json: bool = False
    home: Path | None = None  # the --home flag

    async def say(self, text: str) -> None:
        await self.streams.out(plain(text) + "\n")

    async def warn(self, text: str) -> None:
        await self.streams.err(plain(text) + "\n")

    async def answer(self, data: Any, text: str) -> None:
        """One line of JSON under --json, and otherwise the text."""
        if self.json or text:
            await self.streams.out(self.formatted(data, text))

    def formatted(self, data: Any, text: str) -> str:
        """What `answer` writes."""
        return json_line(msgspec.to_builtins(data)) if self.json else plain(text) + "\n"

    def table(
        self,
        header: Sequence[str],
        rows: Sequence[Sequence[object]],
        right: Sequence[str] = (),
        spare: Sequence[str] = (),
    ) -> str:
        """Lay out rows, None as a dash. `right` names columns of figures, `spare` those that may go."""
        return table(header, rows, right, self.streams.width, spare)

    async def read(self, source: Path, limit: int) -> str:
        if source == STANDARD_INPUT:
            return decode_text(await self.streams.read(limit + 1), limit, "Standard input")
        return read_text(source, limit)


@dataclass(frozen=True, kw_only=True)
class Call(Console):
    core: "Core"
    remote: "Caller | None" = None  # who logged in; None on the server's own command line
    user: str | None = None  # the --user flag
    runtime: "Runtime | None" = None  # the running server; None on its own command line

    @property
    def caller(self) -> "Caller":
        """Who logged in; locally, --user or else the only user."""
        from service.accounts.caller import Caller

        if self.remote:
            return self.remote
        users = list(self.core.access.directory.users.values())
        if not users:
            raise BardoError("There are no users yet. Add one: bardo user add NAME --key FILE")
        if self.user is None and len(users) > 1:
            raise UsageError("There are several users. Say whom to act as, with --user NAME.")
        user = users[0] if self.user is None else self.core.access.user(self.user)
        return Caller(user_id=user.id, name=user.name)

    async def read(self, source: Path, limit: int) -> str:
        if self.remote and source != STANDARD_INPUT:
            raise UsageError("Over SSH a file comes on standard input. Write - for its name, and add < FILE.")
        return await super().read(source, limit)
