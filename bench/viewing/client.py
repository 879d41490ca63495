"""A viewer that costs next to nothing: it counts bytes and frames, and times the echo of its keys."""

import asyncio
import random
import time

import asyncssh

from app.frames.encoder import BEGIN

# Nothing else on the screen has these letters, and only a changed cell is sent.
PROBES = "жщюя"
BACKSPACE = b"\x7f"
KEY_GAP_SECONDS = (0.1, 0.3)
ECHO_PATIENCE_SECONDS = 10.0
CHANGE_BYTES = 2500  # no frame of mere motion is so long
_BEGIN = BEGIN.encode()


class Watcher(asyncssh.SSHClientSession[bytes]):
    def __init__(self) -> None:
        self.drawn = asyncio.Event()
        self._awaited: bytes | None = None
        self._echoed = asyncio.Event()
        self._echoed_at = 0.0
        self._changed: asyncio.Future[float] | None = None
        self.reset()

    def reset(self) -> None:
        self.received = self.frames = 0
        self.echoes: list[float] = []
        self._longest_gap, self._last_at = 0.0, time.monotonic()

    @property
    def longest_stillness(self) -> float:
        return max(self._longest_gap, time.monotonic() - self._last_at)

    def connection_made(self, chan: asyncssh.SSHClientChannel[bytes]) -> None:
        self._channel = chan

    def send(self, keys: bytes) -> None:
        self._channel.write(keys)

    def data_received(self, data: bytes, datatype: int | None) -> None:
        now = time.monotonic()
        self.received += len(data)
        if frames := data.count(_BEGIN):
            self.frames += frames
            self._longest_gap, self._last_at = max(self._longest_gap, now - self._last_at), now
            self.drawn.set()
        if self._changed is not None and len(data) > CHANGE_BYTES:
            self._changed.set_result(now)
            self._changed = None
        if self._awaited is not None and self._awaited in data:
            self._awaited, self._echoed_at = None, now
            self._echoed.set()

    async def change_screen(self, key: bytes) -> float:
        """When the new screen came."""
        self._changed = asyncio.get_running_loop().create_future()
        self.send(key)
        return await asyncio.wait_for(self._changed, ECHO_PATIENCE_SECONDS)

    async def type(self) -> None:
        """Five keys a second into the command palette, which lies over the moving screen. Until cancelled."""
        await asyncio.sleep(random.random())
        self._channel.write(b":")
        while True:
            for probe in PROBES:
                await asyncio.sleep(random.uniform(*KEY_GAP_SECONDS))
                self._awaited = probe.encode()
                self._echoed.clear()
                sent = time.monotonic()
                self._channel.write(self._awaited)
                async with asyncio.timeout(ECHO_PATIENCE_SECONDS):  # `wait_for` can swallow a cancellation
                    await self._echoed.wait()
                self.echoes.append(self._echoed_at - sent)
            for _ in PROBES:
                await asyncio.sleep(random.uniform(*KEY_GAP_SECONDS))
                self._channel.write(BACKSPACE)
