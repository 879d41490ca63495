"""Peers on loopback that are too many, say too much, or say nothing."""

import asyncio
import resource
import socket
from contextlib import ExitStack, asynccontextmanager, suppress
from types import SimpleNamespace

from aiohttp import web

from tests.support.limits import KIB
from tests.support.loopback import http_server
from tests.support.waiting import until_idle


@asynccontextmanager
async def crowd(port, size):
    """Connections that send nothing. Once the last has been closed on us, gives how many are still open."""
    loop, (soft, hard) = asyncio.get_running_loop(), resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 3 * size), hard))
    with ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, (soft, hard))
        ends = [stack.enter_context(socket.socket()) for _ in range(size)]
        for end in ends:
            end.setblocking(False)
            await loop.sock_connect(end, ("127.0.0.1", port))
            await until_idle()  # for the server to take it in
        assert await loop.sock_recv(ends[-1], 1) == b""
        yield sum(map(_is_open, ends))


def _is_open(end):
    with suppress(BlockingIOError):
        return bool(end.recv(1))
    return True


@asynccontextmanager
async def answering():
    """`/N` gives an empty JSON object of N bytes, a little at a time; any other path gives nothing, ever."""

    async def answer(request):
        server.asked.append(request.path)
        if not request.path[1:].isdecimal():
            await asyncio.Event().wait()
        response, left = web.StreamResponse(), int(request.path[1:]) - 2
        await response.prepare(request)
        with suppress(ConnectionError):
            await response.write(b"{}")
            for start in range(0, left, 64 * KIB):
                await response.write(b" " * min(64 * KIB, left - start))
        return response

    server = SimpleNamespace(asked=[])
    async with http_server(answer) as server.url:
        yield server


@asynccontextmanager
async def mute_port():
    """Connections to it succeed, and hear nothing."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]
