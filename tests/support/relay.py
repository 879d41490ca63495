"""A TCP relay on loopback that can be as slow as a bad link, or fall silent like a vanished peer."""

import asyncio
from contextlib import suppress

SLICE_BYTES = 1024


class Relay:
    def __init__(self, port, *, bytes_per_second=None, one_way_seconds=0.0):
        self._target = port
        self._rate = bytes_per_second
        self._delay = one_way_seconds
        self._tasks = set()
        self._flowing = asyncio.Event()
        self._flowing.set()
        self._is_cut = False
        self.connections = 0
        self.parcels = 0  # carried, either way
        self.queued = 0  # bytes that wait on the slow link, as they would in a router

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._join, "127.0.0.1", 0)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def freeze(self):
        """Stop reading and passing bytes, without closing anything."""
        self._flowing.clear()

    def thaw(self):
        self._flowing.set()

    def cut(self):
        """Hang up on everyone, now and from now on."""
        self._is_cut = True
        for task in self._tasks:
            task.cancel()

    def mend(self):
        self._is_cut = False

    async def _join(self, near_reader, near_writer):
        if self._is_cut:
            near_writer.close()
            return
        self.connections += 1
        self._tasks.add(asyncio.current_task())
        with suppress(OSError, asyncio.CancelledError):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._target)
            try:
                await asyncio.gather(
                    self._carry(near_reader, far_writer), self._carry(far_reader, near_writer)
                )
            finally:
                far_writer.close()
        near_writer.close()

    async def _carry(self, reader, writer):
        loop, wire = asyncio.get_running_loop(), asyncio.Queue()

        async def take():
            free_at = 0.0
            with suppress(OSError):
                while await self._flowing.wait() and (data := await reader.read(SLICE_BYTES)):
                    free_at = max(free_at, loop.time()) + (len(data) / self._rate if self._rate else 0)
                    self.queued += len(data)
                    wire.put_nowait((free_at + self._delay, data))
            wire.put_nowait(None)

        async def give():
            while parcel := await wire.get():
                await asyncio.sleep(parcel[0] - loop.time())
                await self._flowing.wait()
                self.queued -= len(parcel[1])
                self.parcels += 1
                writer.write(parcel[1])
            writer.close()

        await asyncio.gather(take(), give())
