"""The auth server's books: who has been asked, who approved, and which tokens are good. No I/O."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from simulator.model.records import Json

TOKEN_SECONDS = 3600.0
REFRESH_SECONDS = 30 * 86_400.0
REQUEST_SECONDS = 600.0
INTERVAL_SECONDS = 5
SLOW_DOWN_SECONDS = 5
MAX_KEPT = 10_000  # of each kind; the oldest go

T = TypeVar("T")


class Denial(Exception):
    """Its argument is an OAuth error code."""


@dataclass
class Request:
    expires_at: float
    user_code: str = ""
    interval: float = 0
    polled_at: float | None = None
    approved: bool | None = None
    spent: bool = False


class Issuer:
    def __init__(self, token_seconds: float = TOKEN_SECONDS, now: Callable[[], float] = time.time) -> None:
        self.token_seconds, self.now = token_seconds, now
        self.interval = INTERVAL_SECONDS
        self.sessions: dict[str, Request] = {}
        self.devices: dict[str, Request] = {}
        self.tokens: dict[str, float] = {}  # each with its end
        self.refresh_tokens: dict[str, float] = {}
        self.renewals = 0

    def accepts(self, token: str) -> bool:
        return self.tokens.get(token, 0) > self.now()

    def session(self, name: str) -> Request:
        """The client makes the name up, so a session begins when it is first heard of."""
        return self.sessions.get(name) or _keep(self.sessions, name, Request(self.now() + REQUEST_SECONDS))

    def status(self, name: str) -> Json:
        request = self.session(name)
        if request.spent or self.now() >= request.expires_at:
            return {"status": "expired"}
        if not request.approved:
            return {"status": "pending" if request.approved is None else "denied"}
        request.spent, issued = True, self._issue()
        return {
            "status": "complete",
            "privy_jwt": issued["access_token"],
            "refresh_token": issued["refresh_token"],
            "expires_at": int((self.now() + self.token_seconds) * 1000),
            "user_id": "did:privy:simulated",
            "wallet_address": "0x" + "51" * 20,
            "wallet_id": "simulated",
            "auth_method": "Email",
        }

    def open_device(self, origin: str) -> Json:
        device_code, code = secrets.token_urlsafe(24), f"BARD-{secrets.token_hex(2).upper()}"
        while self.device(code):
            code = f"BARD-{secrets.token_hex(2).upper()}"
        _keep(self.devices, device_code, Request(self.now() + REQUEST_SECONDS, code, self.interval))
        return {
            "device_code": device_code,
            "user_code": code,
            "verification_uri": f"{origin}/device",
            "verification_uri_complete": f"{origin}/device?code={code}",
            "expires_in": int(REQUEST_SECONDS),
            "interval": self.interval,
        }

    def device(self, typed: str) -> Request | None:
        code = "".join(filter(str.isalnum, typed.upper()))
        return next((one for one in self.devices.values() if one.user_code.replace("-", "") == code), None)

    def decide(self, request: Request | None, approved: bool) -> bool:
        """False if it is unknown, over or already decided."""
        if request is None or request.approved is not None or self.now() >= request.expires_at:
            return False
        request.approved = approved
        return True

    def redeem(self, device_code: str) -> Json:
        request, now = self.devices.get(device_code), self.now()
        if request is None or request.spent:
            raise Denial("invalid_grant")
        if now >= request.expires_at:
            raise Denial("expired_token")
        last, request.polled_at = request.polled_at, now
        if request.approved is None:
            if last is not None and now - last < request.interval * 0.9:
                request.interval += SLOW_DOWN_SECONDS
                raise Denial("slow_down")
            raise Denial("authorization_pending")
        if not request.approved:
            raise Denial("access_denied")
        request.spent = True
        return self._issue()

    def renew(self, refresh_token: str) -> Json:
        """A refresh token works once, so a client that renews twice at a time is found out."""
        if self.refresh_tokens.pop(refresh_token, 0) <= self.now():
            raise Denial("invalid_grant")
        self.renewals += 1
        return self._issue()

    def make_key(self) -> str:
        key = f"bardo_write_{secrets.token_urlsafe(24)}"
        _keep(self.tokens, key, float("inf"))
        return key

    def revoke(self) -> None:
        self.tokens.clear()
        self.refresh_tokens.clear()

    def _issue(self) -> Json:
        token, refresh = f"sim.{secrets.token_urlsafe(24)}", f"simr.{secrets.token_urlsafe(24)}"
        _keep(self.tokens, token, self.now() + self.token_seconds)
        _keep(self.refresh_tokens, refresh, self.now() + REFRESH_SECONDS)
        life = self.token_seconds
        return {"access_token": token, "token_type": "Bearer", "expires_in": life, "refresh_token": refresh}


def _keep(book: dict[str, T], name: str, value: T) -> T:
    if len(book) >= MAX_KEPT:
        del book[next(iter(book))]
    book[name] = value
    return value
