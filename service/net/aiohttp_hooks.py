"""Every use of aiohttp's private parts. Check each when its version bound moves."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import aiohttp
from aiohttp.client_proto import ResponseHandler
from yarl import URL

if TYPE_CHECKING:
    from aiohttp import web


def break_websocket_cycle(request: "web.BaseRequest") -> None:
    """Let an ended WebSocket be freed by its reference count: its protocol keeps a callback into it."""
    request.protocol._data_received_cb = None


class SocketConnector(aiohttp.BaseConnector):
    """Runs each request over the connected socket that `open_socket` gives, in place of a dial."""

    def __init__(self, open_socket: Callable[[], Awaitable[socket.socket]], **options: Any) -> None:
        super().__init__(**options)
        self._open_socket = open_socket

    async def _create_connection(
        self, req: aiohttp.ClientRequest, traces: object, timeout: object
    ) -> ResponseHandler:
        loop = asyncio.get_running_loop()
        try:
            end = await self._open_socket()
            return (await loop.create_connection(lambda: ResponseHandler(loop), sock=end))[1]
        except OSError as error:
            raise aiohttp.ClientConnectorError(req.connection_key, error) from error


class TunnellingConnector(aiohttp.TCPConnector):
    """Runs a request over the tunnel that `open_tunnel` gives for its address, and dials if it gives none."""

    def __init__(self, open_tunnel: Callable[[URL], Awaitable[socket.socket | None]], **options: Any) -> None:
        super().__init__(**options)
        self._open_tunnel = open_tunnel

    async def _create_connection(
        self, req: aiohttp.ClientRequest, traces: Any, timeout: aiohttp.ClientTimeout
    ) -> ResponseHandler:
        loop, trust = asyncio.get_running_loop(), self._get_ssl_context(req)
        try:
            if end := await self._open_tunnel(req.url):
                name = (req.url.raw_host or "").rstrip(".") if trust else None
                handler = partial(ResponseHandler, loop)
                return (await loop.create_connection(handler, sock=end, ssl=trust, server_hostname=name))[1]
        except OSError as error:
            raise aiohttp.ClientConnectorError(req.connection_key, error) from error
        return await super()._create_connection(req, traces, timeout)
