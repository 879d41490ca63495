"""One tab's way out: frames as binary messages, and everything else as JSON."""

import asyncio
from contextlib import suppress
from typing import Final

import msgspec
from aiohttp import web

MARK_BYTES: Final = 2048
MAX_QUEUED: Final = 2000  # frames stop long before this; past it, the tab has stopped reading


class SocketConnection:
    """Output to a tab. The page acknowledges every few KB, or a proxy would hold seconds of old frames."""

    def __init__(self, socket: web.WebSocketResponse) -> None:
        self._socket = socket
        self._queue: asyncio.Queue[bytes | str | None] = asyncio.Queue()
        self._written = self._marked = self._arrived = 0
        self.frozen = False  # the page keeps its last picture, which the app's parting words would wipe

    @property
    def stalled(self) -> bool:
        return self._queue.qsize() >= MAX_QUEUED

    def write(self, data: bytes) -> None:
        if self.frozen:
            return
        self._put(data)
        self._written += len(data)
        if self._written - self._marked >= MARK_BYTES:
            self._marked = self._written
            self.tell("mark", self._marked)

    def backlog(self) -> int:
        return self._marked - self._arrived

    def arrived(self, mark: int) -> None:
        self._arrived = min(max(self._arrived, mark), self._marked)

    def save(self, name: str, text: str) -> None:
        self.tell("file", {"name": name, "text": text})

    def tell(self, kind: str, data: object = None) -> None:
        self._put(msgspec.json.encode([kind, data]).decode())

    def finish(self) -> None:
        self._queue.put_nowait(None)

    async def pump(self) -> None:
        with suppress(ConnectionError):
            while (item := await self._queue.get()) is not None:
                await (
                    self._socket.send_str(item) if isinstance(item, str) else self._socket.send_bytes(item)
                )

    def _put(self, item: bytes | str) -> None:
        if not self.stalled:
            self._queue.put_nowait(item)
