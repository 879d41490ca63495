"""A browser's cookies, and the session that they name."""

import time

from aiohttp import web
from msgspec.structs import replace

from service.accounts.access import LAPSED
from service.accounts.core import Core
from service.accounts.web import passes
from service.accounts.web.passes import WebSession
from service.base.errors import StoreError
from service.doors.web.request_guard import RequestGuard
from service.secrets.sealing import digest


class Cookies:
    def __init__(self, core: Core, guard: RequestGuard) -> None:
        self._core, self._guard = core, guard
        # Cookies ignore ports, so two servers forwarded to one laptop need names of their own.
        self._prefix = f"bardo-{digest(core.keyring.host_fingerprint)[:8]}"
        self.known: dict[str, WebSession] = {}  # by hash; they stand while the store is down

    def get(self, request: web.Request, name: str) -> str:
        return request.cookies.get(f"{self._prefix}-{name}", "")

    def set(
        self, request: web.Request, response: web.Response, name: str, value: str, seconds: float
    ) -> None:
        """Set a cookie with no path, so that a browser keeps it for our folder under any proxy's subpath."""
        secure = self._guard.is_secure(request)
        response.set_cookie(
            f"{self._prefix}-{name}",
            value,
            max_age=int(seconds),
            path="",
            httponly=True,
            samesite="Lax",
            secure=secure,
        )

    async def session(self, request: web.Request) -> WebSession | None:
        if not (secret := self.get(request, "session")):
            return None
        if self._core.access.lapsed():
            raise StoreError(LAPSED)
        try:
            self._core.changes.refuse_if_hanging()
            row = await passes.find(self._core, passes.COOKIE, secret)
        except StoreError:
            known = self.known.get(digest(secret))
            if known and known.expires_at > time.time() and self._core.access.admitted(known.caller):
                return known
            raise
        if row is None or (caller := passes.holder(self._core, row)) is None:
            return None
        caller = replace(caller, address=self._guard.browser(request).address)
        session = self.known[row.secret_hash] = WebSession(row.id, caller, row.expires_at)
        return session

    async def drop_ended(self) -> frozenset[str]:
        """Forget the known sessions that have ended, and return their ids."""
        ids = frozenset(session.id for session in self.known.values())
        ended = ids - await passes.standing(self._core, ids) if ids else ids
        self.known = {key: session for key, session in self.known.items() if session.id not in ended}
        return ended
