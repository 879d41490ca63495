"""`bardo serve`."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import structlog

from service.base import process
from service.base.logs import configure_logging
from service.base.settings import Settings, load_settings
from service.cluster.leases import WorkerSlot
from service.doors.ssh.door import open_ssh_door
from service.net.ports import refuse_if_taken
from service.runtime import Runtime, open_runtime
from service.server.collector import open_collector
from service.server.draining import drain
from service.server.monitoring.server import open_monitor
from service.server.warm_up import warm_up
from service.verbs.call import Console

if TYPE_CHECKING:
    from service.doors.web.door import WebDoor

log = structlog.get_logger()


def serve(
    console: Console,
    /,
    *,
    listen: str | None = None,
    metrics: str | None = None,
    metrics_golems: bool = False,
    web: str | None = None,
    web_url: str | None = None,
    web_proxy: list[str] | None = None,
    database: str | None = None,
    workers: int | None = None,
    proxy_from: list[str] | None = None,
    allow_golem_net: list[str] | None = None,
) -> None:
    """Run the service until it is sent SIGTERM or Ctrl+C.

    Parameters
    ----------
    listen
        HOST:PORT for SSH; 0.0.0.0:2222 unless set. Port 0 takes any free one.
    metrics
        HOST:PORT for /metrics, /healthz and /readyz, which need no login; off unless set.
    metrics_golems
        Add each Golem's NAV, profit and halt state to /metrics, which then shows names.
    web
        HOST:PORT for browsers; off unless set.
    web_url
        The address that browsers use, when a proxy stands in front.
    web_proxy
        A proxy whose X-Forwarded headers are believed, as an address or range. May be repeated.
    database
        The database's URL; SQLite in the home unless set.
    workers
        How many processes share the ports; 1 unless set. More than one for each core gains nothing.
    proxy_from
        A proxy that begins each connection with a PROXY header, as an address or range. May be repeated.
    allow_golem_net
        A private range, in CIDR form, in which users may register Golems. May be repeated.
    """
    settings = load_settings(
        console.home,
        listen=listen,
        web=web,
        web_url=web_url,
        web_proxy=web_proxy,
        metrics=metrics,
        metrics_golems=metrics_golems or None,
        database=database,
        workers=workers,
        proxy_from=proxy_from,
        allow_golem_net=allow_golem_net,
    )
    configure_logging(settings.log_level, settings.log_format)
    # A server started twice must not first migrate, or take leases from the one that runs.
    refuse_if_taken(settings.listen, "--listen")
    if settings.workers == 1:
        process.run(run_server(console, settings))
    else:
        from service.server.supervising import supervise

        process.run(supervise(settings, partial(_announce, console)))


async def run_server(
    console: Console,
    settings: Settings,
    slot: WorkerSlot | None = None,
    ssh_port: socket.socket | None = None,
    web_port: socket.socket | None = None,
) -> None:
    """Run one server process until it is stopped. A worker is given its slot and the shared ports."""
    stop = process.stop_signal()
    async with open_monitor(settings.metrics) as monitor, open_runtime(settings, slot=slot) as runtime:
        await warm_up(runtime)
        async with (
            open_collector() as collector,
            open_ssh_door(runtime, settings.listen, shared=ssh_port) as door,
            _web_door(runtime, web_port) as web,
        ):
            monitor.longest_gc_pause.set_function(lambda: collector.longest_pause)
            fingerprint = runtime.core.keyring.host_fingerprint
            log.info("listening", address=door.address, host_key=fingerprint, home=settings.home)
            said = {
                "listen": str(door.address),
                "web": web and web.url,
                "web_listen": web and str(web.address),
                "host_key": fingerprint,
                "metrics": str(monitor.address) if monitor.address else None,
                "workers": settings.workers,
            }
            with monitor.ready(runtime, door):
                await _announce(console, said, bool(runtime.core.access.directory.users))
                await stop.wait()
                monitor.draining = True
                await drain(runtime)
            log.info("stopping", connections=len(door.connections))


async def _announce(console: Console, said: dict[str, Any], has_users: bool) -> None:
    crew = f", with {said['workers']} workers" if said["workers"] > 1 else ""
    text = f"Bardo is listening on {said['listen']}{crew}. Its host key is {said['host_key']}."
    text += f"\nBrowsers sign in at {said['web']}/" if said["web"] else ""
    if not has_users:
        text += "\nNobody can log in yet. Add a user: bardo user add NAME --key FILE --admin"
    text += f"\nMetrics are at http://{said['metrics']}/metrics." if said["metrics"] else ""
    await console.answer(said, text)


@asynccontextmanager
async def _web_door(runtime: Runtime, shared: socket.socket | None) -> AsyncIterator["WebDoor | None"]:
    """Open the web door if one is set. A server without one does not load its libraries."""
    if (address := runtime.core.settings.web) is None:
        yield None
        return
    from service.doors.web.door import open_web_door

    async with open_web_door(runtime, address, shared=shared) as door:
        log.info("listening", door="web", address=door.address, url=door.url)
        yield door
