"""`bardo serve --workers N`, as the supervisor's process runs it."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import Any

from service.accounts.core import open_core
from service.base import process
from service.base.settings import Settings
from service.base.waiting import unless_stopped
from service.net.ports import bind
from service.server.monitoring.server import open_monitor
from service.server.monitoring.workers import WorkersMonitor
from service.server.supervisor import Supervisor


async def supervise(settings: Settings, announce: Callable[[dict[str, Any], bool], Awaitable[None]]) -> None:
    """Run the workers until stopped. `announce` is told where they listen, and whether there is a user."""
    stop, monitor = process.stop_signal(), WorkersMonitor()
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(open_monitor(settings.metrics, monitor))
        # Once and first, so that a migration or a wrong key is not met by each worker.
        async with open_core(settings) as core:
            has_users = bool(core.access.directory.users)
        doors = {"--listen": settings.listen, "--web": settings.web}
        listeners = [stack.enter_context(bind(address, flag)) for flag, address in doors.items() if address]
        supervisor = Supervisor(settings, listeners)
        monitor.workers = supervisor.workers
        stack.push_async_callback(supervisor.stop)
        if (said := await unless_stopped(stop, supervisor.start())) is not None:
            metrics = str(monitor.address) if monitor.address else None
            await announce(said | {"metrics": metrics}, has_users)
            await stop.wait()
        monitor.draining = True
