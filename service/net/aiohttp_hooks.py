"""Every use of aiohttp's private parts. Check each when its version bound moves."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler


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
