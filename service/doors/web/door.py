"""Listens for browsers, and sees them off when the server stops."""

import asyncio
import logging
import socket
import ssl
from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Final

import structlog
from aiohttp import web
from aiohttp.http import HttpProcessingError

from service.accounts.web import passes
from service.accounts.web.links import public_url
from service.accounts.web.url_registry import STALE_SECONDS, WebUrlRegistry
from service.base.errors import BardoError, StoreError
from service.base.settings import Address, Settings
from service.base.waiting import within
from service.doors.web.server import WebServer
from service.doors.web.tab import FAREWELL_SECONDS, RETRY, Tab
from service.net.acceptor import ConnectionAcceptor
from service.net.ports import bind
from service.runtime import Runtime

IDLE_SECONDS: Final = 30.0  # for a connection that asks nothing
MAX_OTHER_CONNECTIONS: Final = 500  # beyond the limit on tabs

log = structlog.get_logger()


@dataclass(frozen=True)
class WebDoor:
    address: Address  # with the real port, where port 0 was asked for
    url: str
    tabs: set[Tab]
    routes: Collection[web.AbstractRoute]


class _NoRequestText(logging.Filter):
    """Keeps aiohttp from logging a line that it could not parse, which may hold a cookie."""

    def filter(self, record: logging.LogRecord) -> bool:
        return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


@asynccontextmanager
async def open_web_door(
    runtime: Runtime, address: Address, ssh: str = "", shared: socket.socket | None = None
) -> AsyncIterator[WebDoor]:
    """Serve browsers. `ssh` is the command that the sign-in page offers, if the usual one won't work."""
    core, tls = runtime.core, _tls(runtime.core.settings)
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(shared or bind(address, "--web"))
        address = address._replace(port=listener.getsockname()[1])
        url = public_url(core.settings, address)
        if url.startswith("http:") and address.host not in ("127.0.0.1", "::1", "localhost"):
            log.warning("the web door has no TLS", fix="set web_cert and web_key, or web_url behind a proxy")
        server, url_registry = WebServer(runtime, url, ssh), WebUrlRegistry(core, url)
        core.changes.listen(passes.WEB, server.end_revoked)
        logger = logging.Logger("aiohttp.server", logging.WARNING)
        logger.parent = logging.getLogger()
        logger.addFilter(_NoRequestText())
        # No access log: the provider's code is in a URL.
        runner = web.AppRunner(
            server.application(),
            access_log=None,
            logger=logger,
            keepalive_timeout=IDLE_SECONDS,
            shutdown_timeout=FAREWELL_SECONDS,
        )
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        accept = partial(_accept, runner, core.settings.max_connections + MAX_OTHER_CONNECTIONS)
        site: asyncio.Server | ConnectionAcceptor
        if (proxies := core.settings.proxy_from) or shared or tls:  # the gate counts handshakes
            site = ConnectionAcceptor(
                listener, accept, proxies=proxies, excused=core.settings.web_proxy, tls=tls
            )
        else:
            site = await asyncio.get_running_loop().create_server(accept, sock=listener)
        stack.callback(site.close)
        with suppress(StoreError):  # it is put up again later
            await url_registry.register()
        stopping = asyncio.Event()
        actions = asyncio.create_task(_keep(runtime, server, url_registry, stopping))
        try:
            yield WebDoor(address, url, server.tabs, list(runner.app.router.routes()))
        finally:
            stopping.set()
            site.close()
            for tab in server.tabs:
                tab.end("Bardo is stopping. Your Golems run on without it.", RETRY)
            farewells = [asyncio.create_task(tab.closed.wait()) for tab in server.tabs]
            for late in (await asyncio.wait([actions, *farewells], timeout=FAREWELL_SECONDS * 2))[1]:
                late.cancel()


class _Refusal(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        transport.close()


def _accept(runner: web.AppRunner, limit: int) -> asyncio.BaseProtocol:
    """Refuse connections past the limit, or a crowd would take the descriptors that an SSH halt needs."""
    assert runner.server
    return runner.server() if len(runner.server.connections) < limit else _Refusal()


async def _keep(
    runtime: Runtime, server: WebServer, url_registry: WebUrlRegistry, stopping: asyncio.Event
) -> None:
    while not stopping.is_set():
        await within(STALE_SECONDS / 3, stopping.wait())
        with suppress(StoreError):
            await (url_registry.unregister() if stopping.is_set() else url_registry.register())
            await passes.forget_lapsed(runtime.core)
            await server.end_revoked()


def _tls(settings: Settings) -> ssl.SSLContext | None:
    if settings.web_cert is None:
        if settings.web_key:
            raise BardoError("web_key is set and web_cert is not. Set both, or neither.")
        return None
    cert, key = (
        settings.home / p.expanduser() for p in (settings.web_cert, settings.web_key or settings.web_cert)
    )
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(cert, key, password="")  # or OpenSSL would wait for one to be typed
    except OSError as error:
        raise BardoError(
            f"Cannot serve TLS from {cert} and {key}: {error.strerror}. "
            "They must be a PEM certificate chain and its key, with no passphrase."
        ) from None
    return context
