"""Renews each sign-in before its token ends. Viewers take no part, so it happens once however many watch."""

import asyncio
import time
from collections import Counter

import structlog

from golem.view import GolemKey, LinkStatus
from service.accounts.core import Core
from service.accounts.directory import RegisteredGolem, SignedIn
from service.base.errors import BardoError, StoreError
from service.base.tasks import Tasks
from service.net.http import TIMEOUT_SECONDS
from service.pool.pool import Pool
from service.pool.rest import RestClient
from service.pool.timing import Timing
from service.signin import store
from service.signin.issuer import Issuer, SignInEnded
from service.signin.replies import Tokens

RENEWALS_AT_ONCE = 8
STOP_SECONDS = 2.0
AGAIN = "its owner signs in again with :signin or `golem signin`"

log = structlog.get_logger()


class Renewal:
    def __init__(self, core: Core, pool: Pool, rest: RestClient, timing: Timing) -> None:
        self._core, self._pool, self._rest, self._timing = core, pool, rest, timing
        self._tasks = Tasks()
        self._running: dict[int, asyncio.Task[None]] = {}
        self._failures: Counter[int] = Counter()
        self._renewed_early: set[GolemKey] = set()  # refused before their token's time, and renewed for that
        self._cleaned_for: object = None
        self._stopping = False

    def start(self) -> None:
        self._tasks.start(self._run())

    async def stop(self) -> None:
        """Stop, after a short wait for renewals under way: their old tokens may already be retired."""
        self._stopping = True
        if self._running:
            await asyncio.wait(self._running.values(), timeout=STOP_SECONDS)
        await self._tasks.stop()

    async def _run(self) -> None:
        while not self._stopping:
            for golem in self._core.access.golems.values():
                sign_in = golem.sign_in
                idle = sign_in and sign_in.id not in self._running and len(self._running) < RENEWALS_AT_ONCE
                if sign_in and idle and self._is_due(golem, sign_in):
                    self._running[sign_in.id] = self._tasks.start(self._renew(golem, sign_in))
            if (directory := self._core.access.directory) is not self._cleaned_for:
                try:
                    await store.discard_unheld(self._core)
                    self._cleaned_for = directory
                except StoreError:
                    pass  # the next round tries again
            await asyncio.sleep(self._timing.sweep_interval)

    def _is_due(self, golem: RegisteredGolem, sign_in: SignedIn) -> bool:
        if sign_in.ended or (view := self._pool.kept_view(golem.key)) is None:
            return False
        status = view.link.status
        if status is LinkStatus.LIVE:
            self._renewed_early.discard(golem.key)
        elif status is LinkStatus.REFUSED and not sign_in.lapsed and golem.key not in self._renewed_early:
            self._renewed_early.add(golem.key)
            return True
        return time.time() >= sign_in.renew_at

    async def _renew(self, golem: RegisteredGolem, sign_in: SignedIn) -> None:
        try:
            claim = await store.claim(self._core, sign_in.id, golem.token or "")
            # The answer must be in before the claim ends, or another worker would spend the same token.
            if claim and time.time() + TIMEOUT_SECONDS < claim.until:
                await self._exchange(golem, sign_in, claim)
        except StoreError as error:
            log.warning("a sign-in waits for the store", golem=golem.full_name, reason=str(error))
            await asyncio.sleep(self._timing.max_backoff)
        finally:
            del self._running[sign_in.id]

    async def _exchange(self, golem: RegisteredGolem, sign_in: SignedIn, claim: store.RenewalClaim) -> None:
        try:
            if claim.refresh is None:
                raise SignInEnded("it came without a way to renew it")
            tokens = await Issuer(self._rest, claim.server).renew(claim.refresh)
        except SignInEnded as why:
            log.warning("a sign-in has ended", golem=golem.full_name, reason=str(why))
            await store.store_end(self._core, claim, f"its sign-in has ended: {why}; {AGAIN}")
        except BardoError as error:
            self._failures[sign_in.id] += 1
            if self._failures[sign_in.id].bit_count() == 1:
                log.warning("a sign-in was not renewed", golem=golem.full_name, reason=str(error))
            lapsed = f"its token ran out and renewing fails. {error} Bardo keeps trying; or {AGAIN}"
            wait = self._timing.backoff(self._failures[sign_in.id], 0.5)
            await store.store_delay(
                self._core, claim, wait, lapsed if time.time() >= sign_in.expires_at else None
            )
        else:
            self._failures.pop(sign_in.id, None)
            await self._keep(sign_in.id, tokens)
            log.debug("a sign-in was renewed", golem=golem.full_name)

    async def _keep(self, sign_in: int, tokens: Tokens) -> None:
        """Store renewed tokens, retrying while the store is down: ours is the only copy."""
        while True:
            try:
                return await store.store_renewal(self._core, sign_in, tokens)
            except StoreError:
                await asyncio.sleep(self._timing.first_backoff)
