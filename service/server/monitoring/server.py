"""`/metrics`, `/healthz` and `/readyz`, on an address of their own. They need no login."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from importlib.metadata import version

from aiohttp import web
from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    ProcessCollector,
    generate_latest,
)

from service.base.errors import BardoError
from service.base.settings import Address
from service.doors.ssh.door import SshDoor
from service.net.ports import explain_listening
from service.runtime import Runtime
from service.server.monitoring.golem_metrics import GolemMetrics
from service.server.monitoring.metrics import ServerMetrics

LAG_SAMPLE_SECONDS = 0.25
LAG_BUCKETS = (0.005, 0.02, 0.05, 0.1, 0.25, 1.0, 5.0)
STORE_SECONDS = 2.0


class Monitor:
    def __init__(self) -> None:
        self.address: Address | None = None
        self.draining = False
        self._registry = registry = CollectorRegistry()
        self._runtime: Runtime | None = None
        self._golems: GolemMetrics | None = None
        self._unready = "starting"
        self._store_check: asyncio.Task[bool] | None = None
        ProcessCollector(registry=registry)
        Info("bardo_build", "The running release.", registry=registry).info({"version": version("bardo")})
        self._events = Counter("bardo_golem_events", "Events heard from Golems.", registry=registry)
        self._lag = Histogram(
            "bardo_loop_lag_seconds", "How late a timer runs.", buckets=LAG_BUCKETS, registry=registry
        )
        self.longest_gc_pause = Gauge(
            "bardo_gc_longest_pause_seconds", "The longest garbage collection so far.", registry=registry
        )

    @contextmanager
    def ready(self, runtime: Runtime, door: SshDoor) -> Iterator[None]:
        """Report the server as ready, and collect its metrics, for as long as it takes logins."""
        collector = ServerMetrics(runtime, door)
        self._registry.register(collector)
        if runtime.core.settings.metrics_golems:
            self._golems = GolemMetrics(runtime)
            self._registry.register(self._golems)
        stop_listening = runtime.pool.listen(lambda key, *_: self._events.inc(runtime.pool.keeps(key)))
        self._runtime = runtime
        try:
            yield
        finally:
            self._runtime, self._unready = None, "stopping"
            stop_listening()
            self._registry.unregister(collector)
            if self._golems:
                self._registry.unregister(self._golems)
                self._golems = None

    async def metrics(self, _request: web.Request) -> web.Response:
        if self._golems:
            await self._golems.refresh()
        return web.Response(
            body=generate_latest(self._registry), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
        )

    async def health(self, _request: web.Request) -> web.Response:
        return web.json_response({"status": "alive"})

    async def readiness(self, _request: web.Request) -> web.Response:
        if self._runtime is None:
            return web.json_response({"status": self._unready}, status=503)
        if self.draining:
            return web.json_response({"status": "draining"}, status=503)
        if fault := self._runtime.core.database.health.fault:
            return web.json_response({"status": f"the database {fault}"}, status=503)
        # One question at a time, however many ask, and never cancelled half-way through a transaction.
        if self._store_check is None or self._store_check.done():
            self._store_check = asyncio.create_task(self._runtime.core.changes.catch_up())
        answered, _ = await asyncio.wait([self._store_check], timeout=STORE_SECONDS)
        if answered and answered.pop().result():
            return web.json_response({"status": "ready"})
        return web.json_response({"status": "the database does not answer"}, status=503)

    async def measure_lag(self) -> None:
        while True:
            due = time.monotonic() + LAG_SAMPLE_SECONDS
            await asyncio.sleep(LAG_SAMPLE_SECONDS)
            self._lag.observe(max(time.monotonic() - due, 0.0))


@asynccontextmanager
async def open_monitor(address: Address | None, monitor: Monitor | None = None) -> AsyncIterator[Monitor]:
    """Serve the monitor, if it has an address. Open it first, so that a long migration reads as alive."""
    monitor = monitor or Monitor()
    if address is None:
        yield monitor
        return
    routes = web.Application()
    routes.router.add_get("/metrics", monitor.metrics)
    routes.router.add_get("/healthz", monitor.health)
    routes.router.add_get("/readyz", monitor.readiness)
    runner = web.AppRunner(routes, access_log=None, shutdown_timeout=0.2)
    await runner.setup()
    lag = asyncio.create_task(monitor.measure_lag())
    try:
        try:
            await web.TCPSite(runner, *address).start()
        except OSError as error:
            raise BardoError(f"Cannot listen on {address}: {explain_listening(error, '--metrics')}") from None
        monitor.address = Address(address.host, runner.addresses[0][1])
        yield monitor
    finally:
        lag.cancel()
        await runner.cleanup()
