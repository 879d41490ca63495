"""The running server's part: answers for viewers, and a follower that runs only while a link is open."""

import asyncio
import time
from dataclasses import dataclass
from typing import Final

import structlog
from msgspec.structs import replace

from golem.queries import Answer, Status
from golem.view import GolemKey
from golem.wallet import SigningStage, WalletHoldings
from service.accounts.core import Core
from service.base.cache import CacheEntry, RefreshingCache
from service.base.errors import StoreError
from service.base.tasks import Tasks
from service.base.waiting import within
from service.pool.pool import Pool
from service.wallet import balances, networks, settling, store
from service.wallet.actions import WalletActions
from service.wallet.records import WalletRecord

READ_SECONDS: Final = 15.0
SETTLE_SECONDS: Final = 2.0
MAX_KEPT_ANSWERS: Final = 2048
MAX_CHAIN_READS: Final = 4  # at once

log = structlog.get_logger()


@dataclass
class _Reading(CacheEntry[WalletHoldings]):
    from_chain: tuple[object, WalletHoldings] | None = None  # the chain's part, and what it was read for


class WalletService:
    settle_seconds = SETTLE_SECONDS

    def __init__(self, core: Core, pool: Pool) -> None:
        self.actions = WalletActions(core, pool)
        self._core, self._tasks = core, Tasks()
        self._readings = RefreshingCache(self._refresh, self._tasks, MAX_KEPT_ANSWERS)
        self._chain_reads = asyncio.Semaphore(MAX_CHAIN_READS)
        self._signings_changed = asyncio.Event()
        core.changes.listen(store.WALLETS, self._changed)

    def start(self) -> None:
        self._tasks.start(self._settle_open_links())

    async def stop(self) -> None:
        await self._tasks.stop()

    def read(self, key: GolemKey) -> Answer[WalletHoldings]:
        """At once. The chain is read only while someone keeps asking, and once for all of them."""
        return self._readings.ask(key, _Reading).answer

    def outdate(self, key: GolemKey | None) -> None:
        for each, reading in self._readings.items():
            if key in (None, each):
                reading.outdated = True

    async def _changed(self, subject: int | None) -> None:
        self._signings_changed.set()
        self.outdate(None if subject is None else GolemKey(subject))

    async def _refresh(self, key: GolemKey, reading: _Reading) -> None:
        reading.due_at = time.monotonic() + READ_SECONDS
        try:
            if golem := self._core.access.golems.get(key):
                await self._read_holdings(key, golem.owner_id, reading)
        except StoreError as error:
            reading.answer = replace(reading.answer, status=Status.FAILED, error=str(error))

    async def _read_holdings(self, key: GolemKey, owner_id: int, reading: _Reading) -> None:
        signings = await store.latest(self._core, key)
        record, wallet = await store.record_of(self._core, key), await store.wallet_of(self._core, owner_id)
        # Figures read before a link reached its outcome would contradict it.
        basis: tuple[WalletRecord, object] = (
            record,
            next((one.id for one in signings if one.stage is SigningStage.DONE), None),
        )

        def show(found: WalletHoldings) -> None:
            whole = replace(
                found,
                owner_address=wallet.address if wallet else None,
                problem=found.problem or networks.missing(self._core.settings),
                signings=tuple(one.progress for one in signings),
            )
            if whole != reading.answer.value or reading.answer.status is not Status.READY:
                reading.answer = Answer(Status.READY, whole, whole.read_at)

        old = (
            reading.from_chain[1]
            if reading.from_chain and reading.from_chain[0] == basis
            else balances.unread(record)
        )
        show(old)
        async with self._chain_reads:
            new = await self.actions.holdings(key, record)
        reading.from_chain = (basis, replace(old, problem=new.problem) if new.problem else new)
        show(reading.from_chain[1])

    async def _settle_open_links(self) -> None:
        while True:
            self._signings_changed.clear()
            busy = True
            try:
                busy = bool(signings := await store.still_open(self._core))
                looks = (settling.settle(self._core, signing) for signing in signings)
                for error in await asyncio.gather(*looks, return_exceptions=True):
                    if error and not isinstance(error, StoreError):
                        log.error("settling a signing link failed", exc_info=error)
            except StoreError:
                pass  # the follower of changes logs that
            await within(self.settle_seconds if busy else None, self._signings_changed.wait())
