"""The signing page. Its link is all that it needs, so it works on a phone that is not signed in."""

import asyncio
import json
import time
from typing import Annotated, Any, Final

import aiohttp_jinja2
import msgspec
from aiohttp import web

from service.base.errors import BardoError, NotFound, UsageError
from service.doors.web.request_guard import RequestGuard, TooMany
from service.doors.web.sign_in import BODY_SECONDS
from service.net.rate_limiter import RateLimiter, address_block
from service.runtime import Runtime
from service.wallet import approval, store
from service.wallet.records import Signing

MAX_BODY_BYTES: Final = 32 * 1024  # an ERC-7715 answer is several KB
MAX_WRONG_LINKS_PER_MINUTE: Final = 30  # from one address
MAX_PRESSES: Final = 100  # on one link


class _Failure(msgspec.Struct):
    code: int | str | None = None
    message: str = ""


class _Body(msgspec.Struct):
    secret: str
    tab: Annotated[str, msgspec.Meta(min_length=16)]
    at: int = 0
    account: str = ""
    chain_id: Annotated[int, msgspec.Meta(ge=0, le=2**53)] = 0
    result: Any = None
    failure: _Failure | None = None


class SigningPage:
    def __init__(self, runtime: Runtime, guard: RequestGuard) -> None:
        self._core, self._actions, self._guard = runtime.core, runtime.wallets.actions, guard
        self._tries = RateLimiter(MAX_WRONG_LINKS_PER_MINUTE)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/sign", self._page),
            web.post("/sign-view", self._look),
            web.post("/sign-begin", self._begin),
            web.post("/sign-answer", self._answer),
            web.post("/sign-next", self._next),
        ]

    async def _page(self, request: web.Request) -> web.Response:
        return aiohttp_jinja2.render_template("sign.html", request, {})

    async def _look(self, request: web.Request) -> web.Response:
        return _view((await self._find(request))[0])

    async def _begin(self, request: web.Request) -> web.Response:
        signing, body = await self._find(request)
        _require_presses_left(signing)
        return _view(
            *await approval.begin(self._core, signing, body.tab, body.at, body.account, body.chain_id)
        )

    async def _answer(self, request: web.Request) -> web.Response:
        signing, body = await self._find(request)
        try:
            return _view(await self._take(signing, body))
        except (
            store.ConcurrentChange
        ):  # as by the chain's own news; the wallet's word must not be lost to that
            return _view(await self._take(await approval.find(self._core, body.secret, body.tab), body))

    async def _take(self, signing: Signing, body: _Body) -> Signing:
        if failure := body.failure:
            _require_presses_left(signing)
            return await approval.failed(self._core, signing, body.at, failure.code, failure.message)
        return await approval.answered(self._core, signing, body.at, body.result)

    async def _next(self, request: web.Request) -> web.Response:
        signing, _ = await self._find(request)
        if signing.offer is None or time.time() > signing.expires_at:
            raise BardoError("There is nothing more to do on this link. Ask Bardo for a new one.")
        reply = await self._actions.do(
            signing.caller, signing.golem, signing.offer, signing.origin or signing.id
        )
        if not signing.stage.is_open:  # an open one has just been replaced
            await store.save(self._core, signing, "continued", note=signing.note, carried_on=True)
        return web.json_response({"secret": reply.secret})

    async def _find(self, request: web.Request) -> tuple[Signing, _Body]:
        address = address_block(self._guard.browser(request).address or "")
        if self._tries.is_full(address, time.monotonic()):
            raise TooMany("Too many wrong links from this address. Wait a minute.")
        try:
            async with asyncio.timeout(BODY_SECONDS):
                sent = await request.clone(client_max_size=MAX_BODY_BYTES).read()
            body = msgspec.json.decode(sent, type=_Body)
        except TimeoutError:
            raise UsageError(f"That did not arrive in {BODY_SECONDS:g} s. Reload the page.") from None
        except web.HTTPRequestEntityTooLarge as refusal:
            said = f"Your wallet's answer is over {MAX_BODY_BYTES // 1024} KiB. Try another wallet."
            refusal.text, refusal.content_type = json.dumps({"error": said}), "application/json"
            raise
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise UsageError("That is not what the signing page sends. Reload it.") from None
        try:
            return await approval.find(self._core, body.secret, body.tab), body
        except NotFound:
            self._tries.add(address, time.monotonic())
            raise


def _require_presses_left(signing: Signing) -> None:
    if signing.version >= 2 * MAX_PRESSES:
        raise TooMany(f"This link has been tried {MAX_PRESSES} times. Ask Bardo for a new one.")


def _view(signing: Signing, request: dict[str, Any] | None = None) -> web.Response:
    plan, offer = signing.plan, signing.offer
    onward = "Go on to the grant" if plan.kind == "connect" else "Use a Permit2 allowance"
    steps = [{"label": step.label, "tx": step.tx, "repeatable": step.act.is_signature} for step in plan.steps]
    return web.json_response(
        {
            **msgspec.to_builtins(signing.progress),
            "version": signing.version,
            "user": signing.caller.name,
            "seconds": signing.expires_at - time.time(),
            "chain": plan.chain,
            "chain_id": plan.chain_id,
            "steps": steps,
            "at": signing.at,
            "trouble": signing.trouble,
            "onward": onward if offer else None,
            "request": request,
        }
    )
