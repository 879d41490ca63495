"""The web door's routes: a login in front, and each tab's app in this process."""

from pathlib import Path
from typing import Final

import aiohttp_jinja2
import jinja2
from aiohttp import web
from yarl import URL

from service.doors.web.alert_page import AlertPage
from service.doors.web.assets import Assets
from service.doors.web.cookies import Cookies
from service.doors.web.request_guard import RequestGuard, TooMany, add_headers
from service.doors.web.sign_in import SignIn
from service.doors.web.tab import SIGN_IN, Tab
from service.doors.web.wallet_page import SigningPage
from service.net.aiohttp_hooks import break_websocket_cycle
from service.runtime import Runtime

TEMPLATES: Final = Path(__file__).with_name("templates")
MAX_BODY_BYTES: Final = 4096
MAX_MESSAGE_BYTES: Final = 64 * 1024
PING_SECONDS: Final = 30.0


class WebServer:
    def __init__(self, runtime: Runtime, url: str, ssh: str) -> None:
        self._url = url
        self.tabs: set[Tab] = set()
        self._runtime = runtime
        self._guard = RequestGuard(runtime.core.settings)
        self._cookies = Cookies(runtime.core, self._guard)
        self._sign_in = SignIn(runtime.core, self._guard, self._cookies, ssh)

    def application(self) -> web.Application:
        app = web.Application(middlewares=[self._guard.check], client_max_size=MAX_BODY_BYTES)
        app.on_response_prepare.append(add_headers)
        aiohttp_jinja2.setup(app, loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True)
        routes = [
            web.get("/", self._handle_index),
            web.get("/ws", self._handle_websocket),
            web.get("/session", self._handle_session),
            web.get("/static/{name}", Assets().serve),
            *self._sign_in.routes(),
            *self._provider_routes(),
            *AlertPage(self._runtime, self._cookies, self._sign_in).routes(),
            *SigningPage(self._runtime, self._guard).routes(),
        ]
        app.add_routes(routes)
        if prefix := URL(self._url).path.rstrip("/"):  # for a proxy that leaves the subpath on
            app.add_routes(web.route(route.method, prefix + route.path, route.handler) for route in routes)
            app.router.add_get(prefix, _add_slash)
        return app

    def _provider_routes(self) -> list[web.RouteDef]:
        core = self._runtime.core
        if not (core.settings.oidc_issuer or core.settings.oidc_client_id):
            return []
        from service.doors.web.single_sign_on import SingleSignOn  # Authlib is slow to load

        return SingleSignOn(core, self._guard, self._cookies, self._sign_in, self._url).routes()

    async def _handle_index(self, request: web.Request) -> web.StreamResponse:
        if session := await self._cookies.session(request):
            if wanted := self._sign_in.page_wanted(request):
                return web.Response(status=303, headers={"Location": wanted})
            return aiohttp_jinja2.render_template("app.html", request, {"user": session.caller.name})
        return self._sign_in.page(request)

    async def _handle_session(self, request: web.Request) -> web.Response:
        """Say whether the browser is signed in, since a page cannot see why its socket was refused."""
        return web.Response(status=204 if await self._cookies.session(request) else 401)

    async def _handle_websocket(self, request: web.Request) -> web.WebSocketResponse:
        if (session := await self._cookies.session(request)) is None:
            raise web.HTTPUnauthorized(text="Sign in first.")
        if len(self.tabs) >= (limit := self._runtime.core.settings.max_connections):
            raise TooMany(f"The server has {limit:,} tabs open, which is its limit.")
        too_large = MAX_MESSAGE_BYTES + 1  # aiohttp takes the first size that it refuses
        socket = web.WebSocketResponse(heartbeat=PING_SECONDS, max_msg_size=too_large, compress=False)
        tab = Tab(self._runtime, session, socket)
        self.tabs.add(tab)
        try:
            await socket.prepare(request)
            await tab.run(request.query)
        finally:
            self.tabs.discard(tab)
            break_websocket_cycle(request)
        return socket

    async def end_revoked(self, _subject: int | None = None) -> None:
        ended = await self._cookies.drop_ended()
        for tab in self.tabs:
            if tab.session.id in ended:
                tab.end("This browser was signed out.", SIGN_IN)


async def _add_slash(request: web.Request) -> web.Response:
    raise web.HTTPPermanentRedirect(f"{request.path}/")
