"""Our side of the auth server: the browser handoff, the device grant (RFC 8628) and renewal (RFC 6749)."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from urllib.parse import urlencode

from yarl import URL

from golem.signin import Prompt
from service.base.errors import BardoError
from service.net.backoff import backoff
from service.net.delivery import Answered, Delivery
from service.net.hop import Hop
from service.net.http import FORM, HttpClient
from service.signin.replies import Tokens, body_of, device_grant_of, tokens_of

CLIENT_ID = "bardo-terminal"
DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
HANDOFF_SECONDS = 600.0
HANDOFF_INTERVAL_SECONDS = 2.0
SLOW_DOWN_SECONDS = 5.0  # RFC 8628, section 3.5
MAX_BACKOFF_SECONDS = 30.0

Tell = Callable[[Prompt], Awaitable[None]]

_DENIED = "The sign-in was denied in the browser. Nothing was stored."
_EXPIRED = "Nobody approved the sign-in in time. Start it again."
_ENDINGS = {"denied": _DENIED, "access_denied": _DENIED, "expired": _EXPIRED, "expired_token": _EXPIRED}
_WAITING = ("pending", "authorization_pending", "slow_down")


class IssuerUnreachable(BardoError):
    """The auth server did not answer, or is busy. Asking again later may work."""


class SignInEnded(BardoError):
    """The auth server will not renew this sign-in."""


@dataclass(frozen=True)
class PendingApproval:
    """All that it takes to go on asking whether a sign-in was approved."""

    prompt: Prompt
    secret: str = field(repr=False)  # the handoff's session, or the device's code
    interval: float


@dataclass(frozen=True)
class Issuer:
    http: HttpClient
    url: str
    pause: Callable[[float], Awaitable[None]] = asyncio.sleep
    on_pending: Callable[[PendingApproval], object] = lambda _: None

    def _at(self, path: str) -> Hop:
        return Hop(URL(self.url + path), None, trusted=True)  # only the server's own settings name it

    async def hand_off(self, tell: Tell) -> Tokens:
        session = secrets.token_urlsafe(16)
        # Nobody should be sent to a page that is not there.
        if not (first := _answered(await self._status(session))).ok and "status" not in body_of(first.body):
            raise _unexpected(first)
        url = f"{self.url}/auth?session={session}"
        prompt = Prompt(url=url, direct_url=url, expires_at=time.time() + HANDOFF_SECONDS)
        return await self.wait_for(PendingApproval(prompt, session, HANDOFF_INTERVAL_SECONDS), tell)

    async def authorize_device(self, tell: Tell) -> Tokens:
        answer = _answered(await self._post("/auth/device"))
        if not answer.ok:
            raise _unexpected(answer)
        grant = device_grant_of(body_of(answer.body))
        ends = time.time() + grant.seconds
        prompt = Prompt(url=grant.url, code=grant.user_code, direct_url=grant.direct_url, expires_at=ends)
        return await self.wait_for(PendingApproval(prompt, grant.device_code, grant.interval), tell)

    async def renew(self, refresh: str) -> Tokens:
        answer = _answered(await self._post("/auth/token", grant_type="refresh_token", refresh_token=refresh))
        if answer.status in (400, 401, 403) and body_of(answer.body).get("error"):
            raise SignInEnded("the auth server would not renew it")
        if not answer.ok:
            raise _unexpected(answer)  # a proxy's error page is no verdict on the token
        tokens = tokens_of(body_of(answer.body), time.time())
        return replace(tokens, refresh=tokens.refresh or refresh)

    async def _post(self, path: str, **form: str) -> Delivery:
        body = urlencode({"client_id": CLIENT_ID, **form}).encode()
        return await self.http.request("POST", self._at(path), body, FORM)

    async def _status(self, session: str) -> Delivery:
        return await self.http.get_following(self._at(f"/auth/status?session={session}"))

    async def _ask(self, pending: PendingApproval) -> Delivery:
        if pending.prompt.code is None:
            return await self._status(pending.secret)
        return await self._post("/auth/token", grant_type=DEVICE_GRANT, device_code=pending.secret)

    async def wait_for(self, pending: PendingApproval, tell: Tell) -> Tokens:
        prompt, interval = pending.prompt, pending.interval
        self.on_pending(pending)
        await tell(prompt)
        wait, failures = interval, 0
        while (left := prompt.expires_at - time.time()) > 0:
            await self.pause(min(wait, left))
            if wait > left:
                break
            trouble = None
            try:
                answer = _answered(await self._ask(pending))
            except IssuerUnreachable as error:
                trouble, failures = str(error), failures + 1
                wait = max(backoff(failures, 2 * interval, MAX_BACKOFF_SECONDS), interval)
            else:
                body = body_of(answer.body)
                word = str(body.get("error") or body.get("status")).lower()
                if word in _ENDINGS:
                    raise BardoError(_ENDINGS[word])
                if word not in _WAITING:
                    if not answer.ok:
                        raise _unexpected(answer)
                    return tokens_of(body, time.time())
                if word == "slow_down":
                    interval += SLOW_DOWN_SECONDS
                wait, failures = interval, 0
            if trouble != prompt.trouble:
                await tell(prompt := replace(prompt, trouble=trouble))
        raise BardoError(_EXPIRED)


def _answered(delivery: Delivery) -> Answered:
    if not isinstance(delivery, Answered):
        raise IssuerUnreachable(f"The auth server can't be reached: {delivery.cause or delivery.reason}.")
    busy = delivery.status == 429 or delivery.status >= 500
    if busy and body_of(delivery.body).get("error") != "slow_down":
        raise IssuerUnreachable(f"The auth server is not ready (HTTP {delivery.status}).")
    return delivery


def _unexpected(answer: Answered) -> BardoError:
    return BardoError(
        f"The auth server answered HTTP {answer.status}. "
        "Try another way to sign in, and have an admin check auth_server."
    )
