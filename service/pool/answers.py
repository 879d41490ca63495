"""Where one Golem's answers come from: our history, its own routes, or what it left."""

import asyncio
import time
from contextlib import nullcontext, suppress
from typing import Any

from golem.decoding import DecodeRun
from golem.dreaming import Distances
from golem.extension.base import Discovery, Offer, Resource
from golem.extension.dreams import DreamById
from golem.oracle.queries import OracleQuery
from golem.queries import Answer, Query, Status
from golem.state import Mode
from golem.view import Transport
from service.accounts.core import Core
from service.base.embeddings import Embeddings
from service.base.errors import StoreError
from service.base.tasks import Tasks
from service.history.oracle.reading import OracleReader
from service.history.reader import HistoryReader
from service.history.saved_resources import LEGACY, OTHER_RESOURCES, SavedResources
from service.history.trades.list_writer import ListWriter
from service.pool.fetch import fetch
from service.pool.live_golem import LiveGolem
from service.pool.query_cache import QueryCache
from service.pool.rest import RestClient
from service.pool.timing import Timing
from service.pool.world_feeds import FEEDS, read_feed
from service.store.queue import WritePriority

MAX_FETCHES = 4  # at once, from one Golem
MAX_HISTORY_READS = 3  # at once, for the whole process: commands need the database too
MAX_ROUTINE_COPIES = 4  # at once, likewise: each waits in memory for its turn to be written

_UNSUPPORTED: Answer[Any] = Answer(Status.UNSUPPORTED)


class Sources:
    """Where answers come from, and the limits on reading them. One is shared by every Golem."""

    def __init__(self, core: Core, rest: RestClient) -> None:
        self.rest = rest
        self.reader = HistoryReader(core.database)
        self.oracle = OracleReader(core.database)
        self.saved_resources = SavedResources(core.database)
        self.list_writer = ListWriter(core.database)
        self.embeddings = Embeddings(core.settings.dream_model_folder)
        self.history_slots = asyncio.Semaphore(MAX_HISTORY_READS)
        # Screens queue here for their turn, so that a verb waits behind a few of them and not all.
        self.screen_slots = asyncio.Semaphore(MAX_HISTORY_READS)
        self.copy_slots = asyncio.Semaphore(MAX_ROUTINE_COPIES)


class Answers:
    def __init__(self, live: LiveGolem, sources: Sources, tasks: Tasks, timing: Timing) -> None:
        self.query_cache = QueryCache(self._answer, tasks, timing)
        self._live = live
        self._sources = sources
        self._tasks, self._timing = tasks, timing
        self._offer_lock = asyncio.Lock()
        self._fetch_slots = asyncio.Semaphore(MAX_FETCHES)
        self._saved_hashes: dict[Resource[Any], object] = {}  # a hash of each copy, to spare writing it again

    async def save_resources(self, *, routine: bool = False) -> None:
        """Save copies of the resources that it can read. A failure leaves the earlier copy standing."""
        for resource in (
            *LEGACY,
            *(one for one in OTHER_RESOURCES if not routine and one not in self._saved_hashes),
        ):
            if not await self._serves(resource):
                continue
            async with self._sources.copy_slots if routine else nullcontext():
                status = await self._copy(resource, WritePriority.SPARE if routine else WritePriority.HISTORY)
            if status is Status.FAILED and not self._live.connected:
                return

    async def _copy(self, resource: Resource[Any], rank: WritePriority) -> Status:
        live, answer = self._live, await self._fetch(resource)
        if answer.status is Status.READY and self._saved_hashes.get(resource) != hash(answer.value):
            await self._sources.saved_resources.keep(
                live.golem.key, resource, answer.value, answer.at or 0, rank, answer.left_out
            )
            self._saved_hashes[resource] = hash(answer.value)
            if live.dead:
                self.query_cache.expire()
        return answer.status

    async def save_dream(self, name: str) -> None:
        """Save a copy of a dream, since a Golem forgets old ones and can't be asked while it is away."""
        resource = DreamById(id=name)
        if await self._serves(resource):
            async with self._fetch_slots:
                answer = await self._fetch(resource)
            if answer.value is not None:
                await self._sources.saved_resources.save_dream(self._live.golem.key, resource, answer.value)

    async def _answer(self, query: Query[Any]) -> Answer[Any]:
        if isinstance(query, Resource):
            return await self._resource(query)
        if isinstance(query, Distances):
            return await self._sources.embeddings.answer(query)
        key = self._live.golem.key
        queue = nullcontext() if self.query_cache.is_awaited(query) else self._sources.screen_slots
        async with queue, self._sources.history_slots:
            if self.query_cache.drop_if_forgotten(query):
                return Answer(Status.LOADING)
            if isinstance(query, OracleQuery):
                now = time.time()
                return Answer(Status.READY, await self._sources.oracle.answer(key, query), now)
            end = self._live.state.heard_at if self._live.dead else None
            return await self._sources.reader.answer(key, query, end) or _UNSUPPORTED

    async def _resource(self, resource: Resource[Any]) -> Answer[Any]:
        """Fetch a resource from the Golem, or from its relay if the Golem does not serve it."""
        answer, live = await self._own_resource(resource), self._live
        relays = [route for route in live.golem.routes if route.address.transport is Transport.RELAY]
        if answer.status is Status.UNSUPPORTED and relays and type(resource) in FEEDS:
            async with self._fetch_slots:
                return await read_feed(
                    self._sources.rest, relays[0], resource, live.state.identity.owner_address
                )
        return answer

    async def _own_resource(self, resource: Resource[Any]) -> Answer[Any]:
        live = self._live
        answer: Answer[Any] = Answer(Status.FAILED, error=live.view.link.reason or "it is not connected yet")
        if not isinstance(resource, Discovery) and not await self._serves(resource):
            return _UNSUPPORTED
        if live.connected:
            async with self._fetch_slots:
                answer = await self._fetch(resource)
        elif live.view.link.reason is None:
            return Answer(Status.LOADING)
        if answer.status is not Status.FAILED:
            if isinstance(resource, Discovery):
                self._note_offer(answer.value)
            return answer
        if live.state.mode in (Mode.DYING, Mode.DEAD) or isinstance(resource, DreamById):
            async with self._sources.history_slots:
                kept = await self._sources.saved_resources.read(
                    live.golem.key, resource, live.state.identity.golem_id
                )
            if kept:
                return kept
        if live.dead:
            return Answer(Status.FAILED, error="it has died, and this is not among what it left")
        return answer

    def _note_offer(self, offer: Offer | None) -> None:
        live = self._live
        if offer != live.latest.link.offer:
            self._tasks.start(self._save_offer())
        live.amend_link(extended=offer is not None, offer=offer)

    async def _save_offer(self) -> None:
        """Save the discovery document, for a restart or a process with no pool. Retry until it is stored."""
        async with self._offer_lock:
            while offer := self._live.latest.link.offer:
                with suppress(StoreError):
                    await self._sources.saved_resources.keep(
                        self._live.golem.key, Discovery(), offer, time.time()
                    )
                    return
                await asyncio.sleep(self._timing.read_retry)

    async def _serves(self, resource: Resource[Any]) -> bool:
        """Whether the Golem serves the resource. True also when we can't tell, since the fetch then will."""
        if not resource.extended:
            return True
        offer = (await self.query_cache.wait(Discovery())).value
        return offer.serves(resource) if offer else self._live.view.link.extended is not False

    async def _fetch(self, resource: Resource[Any]) -> Answer[Any]:
        reading = DecodeRun(clock_offset=self._live.state.stream.clock_offset or 0.0)
        return await fetch(self._sources.rest, self._live.endpoint, resource, reading)
