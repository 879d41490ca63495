"""The parts of a running server, wired together. Doors and verbs are handed this; nothing is global."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from app.frames.clock import FrameClock
from service.accounts.core import Core, open_core
from service.accounts.presence import Presence
from service.alerts.cache import AlertCache
from service.alerts.halts import accept_breach
from service.alerts.saving import save
from service.alerts.service import AlertService
from service.base.settings import Settings
from service.base.tasks import Tasks
from service.breakers.registry import BreakerRegistry
from service.breakers.service import BreakerService
from service.cluster.leases import Leases, WorkerSlot
from service.commands.flags import Flags
from service.commands.service import CommandService
from service.fleet.books import Bookkeeper
from service.fleet.overview import Overview
from service.hermes.gateway.service import Gateway
from service.net.address_guard import AddressGuard
from service.pool.answers import Sources
from service.pool.pool import Pool
from service.pool.rest import RestClient
from service.pool.timing import Timing
from service.runtime.bookmarks import Bookmarks
from service.signin.service import SignInService
from service.wallet.service import WalletService


@dataclass(frozen=True)
class Runtime:
    core: Core
    rest: RestClient
    sources: Sources
    pool: Pool
    commands: CommandService
    clock: FrameClock
    flags: Flags
    alert_service: AlertService
    presence: Presence
    bookmarks: Bookmarks
    sign_ins: SignInService
    gateway: Gateway
    overview: Overview
    bookkeeper: Bookkeeper
    wallets: WalletService
    breakers: BreakerService


@asynccontextmanager
async def open_runtime(
    settings: Settings, timing: Timing | None = None, slot: WorkerSlot | None = None
) -> AsyncIterator[Runtime]:
    """Start every part. They stop in reverse, so each can still use those that it was built on."""
    timing = timing or Timing()
    async with AsyncExitStack() as stack:
        core = await stack.enter_async_context(open_core(settings))

        alert_cache = await AlertCache.load(core)

        leases = Leases(core, slot)
        stack.push_async_callback(leases.leave)
        await leases.join()

        rest = await stack.enter_async_context(RestClient(AddressGuard(settings.allow_golem_net)))
        sources = Sources(core, rest)
        pool = Pool(core, sources, timing, leases)
        alert_service = AlertService(alert_cache, pool, rest)
        stack.push_async_callback(alert_service.close)
        stack.push_async_callback(pool.stop)
        await alert_service.doubt_lost_contacts()
        await pool.start()
        alert_service.see_all()

        clock = FrameClock(must_wait=lambda: core.database.queue.is_write_slow)
        commands = CommandService(core, rest, pool, giving_way=clock.giving_way)
        stack.push_async_callback(commands.stop)
        await commands.start()

        breakers = BreakerService(await BreakerRegistry.load(core), pool, commands, alert_service)
        stack.push_async_callback(breakers.stop)
        breakers.start()

        alert_cache.on_acknowledged(partial(accept_breach, commands.accept))
        stack.push_async_callback(alert_service.stop)
        alert_service.start()

        async def flush_all() -> None:
            await breakers.save()
            await alert_service.round()
            await save(alert_cache)
            await pool.flush()

        leases.start(alert_service.is_watching, flush_all)

        flags = Flags(core, commands)
        stack.push_async_callback(flags.stop)

        presence = Presence(core)
        presence.start()
        stack.push_async_callback(presence.stop)

        sign_ins = SignInService(core, pool, rest, timing)
        sign_ins.start()
        stack.push_async_callback(sign_ins.stop)

        overview = Overview(core, pool, alert_cache)
        stack.push_async_callback(overview.stop)

        bookkeeper = Bookkeeper(core, pool)
        bookkeeper.start()
        stack.push_async_callback(bookkeeper.stop)

        wallets = WalletService(core, pool)
        wallets.start()
        stack.push_async_callback(wallets.stop)

        background = Tasks()
        background.start(core.changes.follow())
        background.start(core.database.keep_probing())
        stack.push_async_callback(background.stop)

        stack.push_async_callback(clock.stop)  # first of all, since frames read every other part
        yield Runtime(
            core,
            rest,
            sources,
            pool,
            commands,
            clock,
            flags,
            alert_service,
            presence,
            Bookmarks(core),
            sign_ins,
            Gateway(core, sources.embeddings),
            overview,
            bookkeeper,
            wallets,
            breakers,
        )
