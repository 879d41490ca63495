"""The trip to the OpenID provider and back."""

import secrets
import time
from typing import Final

import msgspec
import structlog
from aiohttp import web

from service.accounts.core import Core
from service.base.errors import BardoError, StoreError
from service.doors.web.cookies import Cookies
from service.doors.web.oidc import OidcAttempt, OidcProvider
from service.doors.web.request_guard import RequestGuard, TooMany
from service.doors.web.sign_in import SignIn
from service.secrets.sealing import digest

ATTEMPT_SECONDS: Final = 600.0

log = structlog.get_logger()


class SingleSignOn:
    def __init__(self, core: Core, guard: RequestGuard, cookies: Cookies, sign_in: SignIn, url: str) -> None:
        self._core, self._guard, self._cookies, self._sign_in, self._url = core, guard, cookies, sign_in, url
        self._provider = OidcProvider(core.settings, f"{url}/oidc-return")

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/oidc", self._leave), web.get("/oidc-return", self._return)]

    async def _leave(self, request: web.Request) -> web.Response:
        state, nonce, verifier = (secrets.token_urlsafe(36) for _ in range(3))
        attempt = OidcAttempt(state, nonce, verifier, time.time() + ATTEMPT_SECONDS)
        try:
            self._sign_in.count(request)
            response = _redirect(await self._provider.address_for(attempt))
        except BardoError as error:
            return self._failed(request, error)
        sealed = self._core.keyring.sealer.seal(msgspec.json.encode(attempt).decode(), "oidc attempt")
        self._cookies.set(request, response, "oidc", sealed.hex(), ATTEMPT_SECONDS)
        return response

    async def _return(self, request: web.Request) -> web.Response:
        response = _redirect("./")
        self._cookies.set(request, response, "oidc", "", 0)
        try:
            self._sign_in.count(request)
            if not (code := request.query.get("code")):
                raise BardoError("The provider did not sign you in. Try again, or use the code.")
            identity = await self._provider.identify(self._attempt(request), code)
        except BardoError as error:
            return self._failed(request, error)
        if caller := identity.caller(self._core.access):
            return await self._sign_in.admit(request, response, caller, "oidc")
        await self._sign_in.new_code(request, response, identity)
        return response

    def _attempt(self, request: web.Request) -> OidcAttempt:
        try:
            text = self._core.keyring.sealer.unseal(
                bytes.fromhex(self._cookies.get(request, "oidc")), "oidc attempt"
            )
        except ValueError:
            text = None
        if text:
            attempt, state = msgspec.json.decode(text, type=OidcAttempt), request.query.get("state", "")
            if attempt.expires_at > time.time() and digest(attempt.state) == digest(state):
                return attempt
        raise BardoError(
            f"That sign-in did not begin in this browser, or took too long. Start at {self._url}/"
        )

    def _failed(self, request: web.Request, error: BardoError) -> web.Response:
        if isinstance(error, StoreError):
            raise error
        log.warning("oidc sign-in failed", reason=str(error), address=self._guard.browser(request).address)
        return self._sign_in.page(
            request, problem=str(error), status=429 if isinstance(error, TooMany) else 400
        )


def _redirect(location: str) -> web.Response:
    return web.Response(status=303, headers={"Location": location})
