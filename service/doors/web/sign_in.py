"""The routes that need no session: a link and a code. Their secrets are never sent in a URL."""

import asyncio
import re
import time
from typing import Final

import aiohttp_jinja2
import msgspec
import structlog
from aiohttp import web

from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.web import codes, passes
from service.accounts.web.identities import OidcIdentity
from service.base.errors import NotFound, UsageError
from service.base.settings import Address
from service.doors.web.cookies import Cookies
from service.doors.web.request_guard import RequestGuard, TooMany
from service.net.rate_limiter import RateLimiter, address_block
from service.store.tables.web import WebPassRow

MAX_TRIES_PER_MINUTE: Final = 30  # from one address: wrong links, new codes and trips to the provider
BODY_SECONDS: Final = 10.0
ALERT_ID: Final = r"a-[0-9]{1,15}"
RETURN_SECONDS: Final = 600.0  # a sign-in this soon after an alert's link leads on to that alert

log = structlog.get_logger()


class _Body(msgspec.Struct):
    secret: str


class SignIn:
    def __init__(self, core: Core, guard: RequestGuard, cookies: Cookies, ssh: str) -> None:
        self._core, self._guard, self._cookies, self._ssh = core, guard, cookies, ssh
        self._tries = RateLimiter(MAX_TRIES_PER_MINUTE)

    def routes(self) -> list[web.RouteDef]:
        """The sign-in routes. All are in one folder, which is what a cookie with no path is kept for."""
        return [
            web.get("/link", self._link_page),
            web.post("/link-owner", self._link_owner),
            web.post("/link", self._spend_link),
            web.post("/code", self._code),
            web.post("/code-answer", self._code_answer),
            web.post("/sign-out", self._sign_out),
        ]

    def page(self, request: web.Request, *, problem: str = "", status: int = 200) -> web.Response:
        settings = self._core.settings
        context = {
            "provider": settings.oidc_issuer and settings.oidc_name,
            "problem": problem,
            "ssh": settings.public_address or Address("", settings.listen.port),
            "command": self._ssh,
            "alert": request.match_info.get("alert"),
        }
        return aiohttp_jinja2.render_template("sign_in.html", request, context, status=status)

    def page_before(self, request: web.Request, alert_id: str, *, refused: bool) -> web.Response:
        """The sign-in page in place of an alert's, to which every way of signing in then leads."""
        problem = "Nothing was done: this browser is signed out." if refused else ""
        response = self.page(request, problem=problem, status=401 if refused else 200)
        self._cookies.set(request, response, "alert", alert_id, RETURN_SECONDS)
        return response

    def page_wanted(self, request: web.Request) -> str | None:
        """The alert that the browser came for, until it has been shown."""
        wanted = self._cookies.get(request, "alert")
        return wanted if re.fullmatch(ALERT_ID, wanted) else None

    def arrived(self, request: web.Request, response: web.Response) -> None:
        if self.page_wanted(request):
            self._cookies.set(request, response, "alert", "", 0)

    async def _link_page(self, request: web.Request) -> web.Response:
        """Serve a link's page. The secret waits in the fragment for a click, so no preview spends it."""
        return aiohttp_jinja2.render_template("link.html", request, {})

    async def _link_owner(self, request: web.Request) -> web.Response:
        _, caller = await self._link(request)
        return web.json_response({"user": caller.name})

    async def _spend_link(self, request: web.Request) -> web.Response:
        row, caller = await self._link(request)
        return await self.admit(request, web.json_response({"user": caller.name}), caller, row.way, row)

    async def _link(self, request: web.Request) -> tuple[WebPassRow, Caller]:
        self.count(request, 0)
        try:
            async with asyncio.timeout(BODY_SECONDS):
                body = await request.read()
            secret = msgspec.json.decode(body, type=_Body).secret
        except (msgspec.DecodeError, UnicodeError, RecursionError, TimeoutError):
            raise UsageError('Send {"secret": "..."}.') from None
        row = await passes.find(self._core, passes.LINK, secret)
        if row is None or (caller := passes.holder(self._core, row)) is None:
            self.count(request)
            raise passes.spent(self._core)
        return row, caller

    async def _code(self, request: web.Request) -> web.Response:
        """Give the browser its sign-in code. A reload gets the same, so one being typed stays good."""
        response = web.Response(content_type="application/json")
        row = await passes.find(self._core, passes.CODE, self._cookies.get(request, "code"))
        if row and row.code:
            code, seconds, identity = (
                codes.spelled(row.code),
                row.expires_at - time.time(),
                codes.identity_of(row),
            )
        else:
            code, seconds, identity = await self.new_code(request, response), codes.CODE_SECONDS, None
        response.body = msgspec.json.encode(
            {
                "code": code,
                "seconds": seconds,
                "identity": identity and identity.label,
                "caveat": identity and identity.caveat,
            }
        )
        return response

    async def new_code(
        self, request: web.Request, response: web.Response, identity: OidcIdentity | None = None
    ) -> str:
        self.count(request)
        code, secret = await codes.ask(self._core, self._guard.browser(request), identity)
        self._cookies.set(request, response, "code", secret, codes.CODE_SECONDS)
        return code

    async def _code_answer(self, request: web.Request) -> web.Response:
        row = await passes.find(self._core, passes.CODE, self._cookies.get(request, "code"))
        if row is None:
            if session := await self._cookies.session(request):  # another tab collected the answer
                return web.json_response({"user": session.caller.name})
            raise NotFound("That code has expired.")
        if (caller := passes.holder(self._core, row)) is None:
            return web.json_response({"user": None})
        return await self.admit(request, web.json_response({"user": caller.name}), caller, row.way, row)

    async def admit(
        self,
        request: web.Request,
        response: web.Response,
        caller: Caller,
        way: str,
        row: WebPassRow | None = None,
    ) -> web.Response:
        browser = self._guard.browser(request)
        secret = await passes.open_session(self._core, caller, way, browser, row)
        await self._end_session(request)  # the one that this replaces
        self._cookies.set(request, response, "session", secret, self._core.settings.web_session_hours * 3600)
        log.info("signed in", door="web", user=caller.name, way=way, address=browser.address)
        return response

    async def _sign_out(self, request: web.Request) -> web.Response:
        await self._end_session(request)
        response = web.json_response({})
        self._cookies.set(request, response, "session", "", 0)
        return response

    async def _end_session(self, request: web.Request) -> None:
        if session := await self._cookies.session(request):
            await passes.revoke(self._core, session.caller, session.caller.user_id, [session.id])

    def count(self, request: web.Request, tries: int = 1) -> None:
        address, now = address_block(self._guard.browser(request).address or ""), time.monotonic()
        if self._tries.is_full(address, now):
            raise TooMany("Too many tries from this address. Wait a minute.")
        if tries:
            self._tries.add(address, now)
