"""`bardo serve`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import structlog

from service import process
from service.draining import drain
from service.logs import configure_logging
from service.monitoring.server import open_monitor
from service.runtime import Runtime, open_runtime
from service.settings import Settings, load_settings
from service.ssh.door import open_door
from service.verbs.call import Console
from service.warm_up import warm_up

log = structlog.get_logger()


def serve(
    console: Console,
    /,
    *,
    listen: str | None = None,
    metrics: str | None = None,
    web: str | None = None,
    web_url: str | None = None,
    web_proxy: list[str] | None = None,
    database: str | None = None,
    allow_golem_net: list[str] | None = None,
) -> None:
    """Run the service until it is sent SIGTERM or Ctrl+C.

    Parameters
    ----------
    listen
        HOST:PORT for SSH; 0.0.0.0:2222 unless set. Port 0 takes any free one.
    metrics
        HOST:PORT for /metrics, /healthz and /readyz, which need no login; off unless set.
    web
        HOST:PORT for browsers; off unless set.
    web_url
        The address that browsers use, when a proxy stands in front.
    web_proxy
        A proxy whose X-Forwarded headers are believed, as an address or range. May be repeated.
    database
        The database's URL; SQLite in the home unless set.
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
        database=database,
        allow_golem_net=allow_golem_net,
    )
    configure_logging(settings.log_level, settings.log_format)
    process.run(_serve(console, settings))


async def _serve(console: Console, settings: Settings) -> None:
    stop = process.stop_signal()
    async with open_monitor(settings.metrics) as monitor, open_runtime(settings) as runtime:
        await warm_up(runtime)
        async with open_door(runtime, settings.listen) as door, _web_door(runtime) as web:
            fingerprint = runtime.core.keyring.host_fingerprint
            log.info("listening", address=door.address, host_key=fingerprint, home=settings.home)
            text = f"Bardo is listening on {door.address}. Its host key is {fingerprint}."
            text += f"\nBrowsers sign in at {web}/" if web else ""
            if not runtime.core.access.directory.users:
                text += "\nNobody can log in yet. Add a user: bardo user add NAME --key FILE --admin"
            metrics = str(monitor.address) if monitor.address else None
            text += f"\nMetrics are at http://{metrics}/metrics." if metrics else ""
            with monitor.ready(runtime, door):
                await console.answer(
                    {"listen": str(door.address), "web": web, "host_key": fingerprint, "metrics": metrics},
                    text,
                )
                await stop.wait()
                monitor.draining = True
                await drain(runtime)
            log.info("stopping", connections=len(door.connections))


@asynccontextmanager
async def _web_door(runtime: Runtime) -> AsyncIterator[str | None]:
    """Its URL. A server without one does not load its libraries."""
    if (address := runtime.core.settings.web) is None:
        yield None
        return
    from service.web.door import open_web_door

    async with open_web_door(runtime, address) as door:
        log.info("listening", door="web", address=door.address, url=door.url)
        yield door.url
