"""Serves agents from a thread of its own, to those who hold the token."""

import asyncio
import atexit
import hmac
import logging
import re
import socket
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from bardo_kit.routes import Refusal, Routes
from bardo_kit.streams import MESSAGE_BYTES

log = logging.getLogger("bardo_kit")

MIN_TOKEN_CHARS = 16
# The server looks for news rather than being woken: a wake-up would take the interpreter from the caller.
FLUSH_SECONDS = 0.05
RETAKE_SECONDS = 10.0  # how long `serve` waits for `on_halt` after a restart under a halt


def _is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return ip_address(host or "").is_loopback
    return host == "localhost"


def _listen(address: str, token: str | None) -> socket.socket:
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or port is None:
        raise ValueError(f'address must be HOST:PORT, such as "127.0.0.1:8080", not {address!r}')
    if token is not None and not re.fullmatch(rf"[!-~]{{{MIN_TOKEN_CHARS},}}", token):
        raise ValueError(f"token must be {MIN_TOKEN_CHARS} or more ASCII characters, with no spaces")
    if token is None and not _is_loopback(host):
        raise ValueError(f"token is required to serve on {host}: whoever reaches it could halt the agent")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise OSError(error.errno, f"cannot serve on {address}; choose another: {error.strerror}") from None


class Server:
    """A running server. `url` is what to give `bardo golem add`."""

    def __init__(self, routes: Mapping[str, Routes], address: str, token: str | None) -> None:
        self._socket = _listen(address, token)
        self.port: int = self._socket.getsockname()[1]
        self.url = f"http://{address.rpartition(':')[0]}:{self.port}"
        self._routes = routes  # by the prefix of their paths
        self._token = token
        self._stopping = threading.Event()
        self._ready: Future[None] = Future()
        self._retaken = threading.Event()
        self._thread = threading.Thread(target=self._run, name="bardo_kit", daemon=True)
        self._thread.start()
        self._ready.result()
        atexit.register(self.close)
        if not any(each.callbacks.loop for each in routes.values()):  # a loop that we held could not call it
            self._retaken.wait(RETAKE_SECONDS)

    def close(self) -> None:
        """Sends what is left, and stops serving."""
        atexit.unregister(self.close)
        self._stopping.set()
        if threading.current_thread() is not self._thread:
            self._thread.join(5)

    def _run(self) -> None:
        try:
            asyncio.run(self._serve())
        except Exception as error:
            log.exception("the server stopped")
            if not self._ready.done():
                self._ready.set_exception(error)

    async def _serve(self) -> None:
        app = web.Application(client_max_size=MESSAGE_BYTES, middlewares=[self._admit])
        for prefix, routes in self._routes.items():
            app.add_routes(routes.table(prefix))
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        retakes = [routes.orders.retake_halt() for routes in self._routes.values()]
        retaking = asyncio.gather(*retakes, return_exceptions=True)
        retaking.add_done_callback(lambda _: self._retaken.set())
        self._ready.set_result(None)
        agents = [routes.agent for routes in self._routes.values()]
        try:
            while not self._stopping.is_set():
                await asyncio.sleep(FLUSH_SECONDS)
                for agent in agents:
                    agent.flush()
        finally:
            for agent in agents:
                agent.flush()
                for feed in agent.feeds:
                    feed.close()
            await asyncio.sleep(0)  # the writers send it
            await runner.cleanup()

    @web.middleware
    async def _admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            self._check(request)
            return await handler(request)
        except Refusal as refusal:
            return refusal.response
        except web.HTTPNotFound:
            where = "" if "" in self._routes else f" The Golems here are {', '.join(self._routes)}."
            return Refusal(404, "NOT_FOUND", f"There is no such route.{where}").response

    def _check(self, request: web.Request) -> None:
        if self._token is not None:
            if not holds_token(request, self._token):
                raise Refusal(401, "UNAUTHORIZED", "The token is missing or not recognised.")
        elif "Origin" in request.headers or not _is_loopback(request.url.host):
            # Any web page that this machine opens can reach a loopback port, and so can a proxy's callers.
            raise Refusal(403, "FORBIDDEN", "To be reached from a web page or by a name, it needs a token.")


def offered_token(request: web.Request) -> str:
    headers = request.headers
    return headers.get("X-API-Key") or headers.get("Authorization", "").removeprefix("Bearer ")


def holds_token(request: web.Request, token: str) -> bool:
    return hmac.compare_digest(offered_token(request).encode(errors="replace"), token.encode())
