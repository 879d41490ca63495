"""Small HTTP servers on loopback, and a resolver that knows only what a test tells it."""

import socket
from contextlib import asynccontextmanager, suppress
from random import SystemRandom

from aiohttp import web


@asynccontextmanager
async def http_server(handler, host="127.0.0.1", port=0):
    """Serves every path with `handler`, and yields the base address."""
    application = web.Application()
    application.router.add_route("*", "/{path:.*}", handler)
    runner = web.AppRunner(application, shutdown_timeout=0.05, access_log=None, handler_cancellation=True)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
        yield f"http://{host}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


def stub_resolver(names):
    async def resolve(host, port):
        if host not in names:
            raise socket.gaierror(socket.EAI_NONAME, "no such name")
        return list(names[host])

    return resolve


@asynccontextmanager
async def closed_port():
    """An address that we hold and don't listen on, so that it refuses and is nobody else's."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def free_port():
    """For a program that can't be asked to choose one itself.

    It is below the ports that the kernel deals out, or another test's connection could take it meanwhile.
    """
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port := SystemRandom().randrange(12_000, 32_000)))
            return port
