"""Keeps one Golem's socket up for as long as the Golem lives."""

import asyncio
import random
import time
from contextlib import suppress

import structlog
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode

from golem.view import LinkStatus
from service.accounts.golems import note_identity
from service.core import Core
from service.errors import StoreError
from service.pool.dial import MAX_SOCKET_BYTES, DialFailed, dial
from service.pool.guard import Guard
from service.pool.rest import Rest
from service.pool.session import Session
from service.pool.timing import Timing
from service.pool.turns import Turns
from service.pool.watch import Watch

# No document defines close codes; these are the customary ones for a token that is no longer good.
_REFUSING_CODES = frozenset({3000, 3003, 4001, 4003, 4401, 4403})

log = structlog.get_logger()


class Redialler:
    def __init__(
        self, watch: Watch, core: Core, guard: Guard, rest: Rest, timing: Timing, turns: Turns
    ) -> None:
        self.hurry = asyncio.Event()  # set it to cut the wait short
        self._watch = watch
        self._core = core
        self._guard = guard
        self._rest = rest
        self._timing = timing
        self._turns = turns
        self._failures = 0
        self._replay = True
        self._connections = 0

    async def run(self, *, even_if_dead: bool = False) -> None:
        watch = self._watch
        while even_if_dead or not watch.dead:
            even_if_dead = False
            try:
                ending = await self._connect()
            except DialFailed as failure:
                ending = failure
            except Exception:
                log.exception("a link failed", golem=watch.golem.full_name)
                ending = DialFailed("the link failed in Bardo; the server's log says why")
            if not watch.dead:
                await self._wait(ending)
        watch.judge()

    async def _connect(self) -> DialFailed:
        """Returns why the connection ended."""
        watch = self._watch
        if sign_in := watch.golem.sign_in:
            if sign_in.lapsed:
                return DialFailed(sign_in.lapsed, refused=True)
            if sign_in.expires_at <= time.time():
                return DialFailed("its sign-in is being renewed")
        endpoint = watch.endpoint
        socket = await dial(self._guard, endpoint, self._timing)
        began = time.monotonic()
        watch.amend_link(reconnects=self._connections)
        self._connections += 1
        session = Session(
            socket, watch, self._rest, self._timing, self._turns, self._identify, replay=self._replay
        )
        try:
            await session.run()
        except ConnectionClosed as closed:
            ending = self._explain(closed)
            # A Golem may close a socket when the token that opened it ends. We hold a newer one.
            return DialFailed("its token was renewed") if endpoint != watch.endpoint else ending
        finally:
            watch.connected = False
            if time.monotonic() - began >= self._timing.stable_after:
                self._failures = 0
            socket.transport.abort()
        return DialFailed("the connection ended")

    def _explain(self, closed: ConnectionClosed) -> DialFailed:
        too_big = closed.sent is not None and closed.sent.code == CloseCode.MESSAGE_TOO_BIG
        # The replay would bring that message back for ever, so the next connection goes without.
        self._replay = not too_big
        if too_big:
            reason = f"it sent a message of over {MAX_SOCKET_BYTES // 2**20} MB"
            self._watch.count_broken(reason)
            return DialFailed(reason)
        if closed.rcvd is None:
            unanswered = closed.sent is not None and closed.sent.code == CloseCode.INTERNAL_ERROR
            return DialFailed("it stopped answering pings" if unanswered else "the connection was lost")
        code = closed.rcvd.code
        if code in _REFUSING_CODES or (code == CloseCode.POLICY_VIOLATION and not self._watch.connected):
            return DialFailed(f"it rejected the token (close code {code}); store a valid one", refused=True)
        return DialFailed(f"it closed the connection (code {code})")

    async def _wait(self, ending: DialFailed) -> None:
        self._failures += 1
        # Asking again and again with a bad token could get the owner locked out.
        failures = 100 if ending.refused else self._failures
        seconds = max(self._timing.backoff(failures, random.random()), ending.retry_after)
        status = LinkStatus.RECONNECTING
        if ending.refused:
            status = LinkStatus.REFUSED
        elif self._watch.state.heard_at is None:
            status = LinkStatus.CONNECTING
        self._watch.set_status(status, ending.reason, time.time() + seconds)
        self._watch.amend_link(latency_seconds=None)
        floor = max(self._timing.first_backoff, ending.retry_after)
        self.hurry.clear()
        await asyncio.sleep(floor)
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds - floor):
                await self.hurry.wait()

    async def _identify(self, reported: str) -> None:
        # While the store is down no command but a halt goes out, and the next snapshot tries again.
        with suppress(StoreError):
            await note_identity(self._core, self._watch.golem.key, reported)
