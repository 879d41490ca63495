"""A real pool over a scratch home, with intervals short enough for a test."""

from contextlib import asynccontextmanager
from dataclasses import replace

from golem.view import LinkStatus
from service.accounts.golems import add_golem
from service.cluster.leases import Leases
from service.net.address_guard import AddressGuard
from service.pool.answers import Sources
from service.pool.pool import Pool
from service.pool.rest import RestClient
from service.pool.timing import Timing
from tests.support.accounts import at_console, new_user, scratch_core
from tests.support.loopback import stub_resolver
from tests.support.waiting import until

QUICK = Timing(
    first_backoff=0.02,
    max_backoff=0.2,
    replay_patience=20,
    snapshot_spacing=0.02,
    sweep_interval=0.05,
    record_interval=0.1,
    read_spacing=0.0,
    read_retry=0.05,
    archive_interval=0.02,
)


def new_pool(core, rest, timing=QUICK):
    return Pool(core, Sources(core, rest), timing, Leases(core))


class PoolHarness:
    """Stands where a verb expects the runtime. `ops` is its one user."""

    def __init__(self, core, ops, timing):
        self.core, self.ops, self.timing = core, ops, timing
        self._build()

    def _build(self):
        self.rest = RestClient(AddressGuard(resolver=stub_resolver({})))
        self.pool = new_pool(self.core, self.rest, self.timing)

    async def stop(self):
        await self.pool.stop()
        await self.rest.close()

    async def restart(self):
        await self.stop()
        self._build()
        await self.pool.start()

    async def add(self, url, name="quill", token=None, *, simulated=False):
        return (await add_golem(self.core, at_console(self.ops), name, url, token, simulated=simulated)).key

    async def watch(self, sim, name="quill", token=None, *, simulated=False):
        """Registers a simulated Golem, and returns its key once we have heard all that it has said."""
        key = await self.add(sim.url, name, token, simulated=simulated)
        await self.caught_up(key, sim)
        return key

    async def caught_up(self, key, sim):
        await until(lambda: self.state(key).stream.sequence == sim.sequence)

    async def reaches(self, key, status=LinkStatus.LIVE):
        return await until(lambda: self.link(key).status is status and self.link(key))

    async def recorded(self, key, query):
        await self.pool.flush()
        await self.pool.fetch(key, query)  # one that was under way began too early
        answer = await self.pool.fetch(key, query)
        assert answer.error is None
        return answer.value

    def state(self, key):
        return self.pool.view(key).state

    def link(self, key):
        return self.pool.view(key).link


@asynccontextmanager
async def serving(home, **timing):
    async with scratch_core(home) as core:
        service = PoolHarness(core, await new_user(core, "ops"), replace(QUICK, **timing))
        await service.pool.start()
        try:
            yield service
        finally:
            await service.stop()
