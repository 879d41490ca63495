"""The time between being asked to stop and closing the doors. Logins, screens and halts all go on."""

import asyncio
import time
from contextlib import suppress

import structlog

from service.runtime import Runtime

POLL_SECONDS = 0.1
FINISHING_SECONDS = 10.0  # a Golem has eight to answer, and a halt as long to be confirmed

log = structlog.get_logger()


async def drain(
    runtime: Runtime,
) -> None:
    """Warns everyone, waits out `drain_seconds`, and lets commands finish."""
    seconds = runtime.core.settings.drain_seconds
    log.info("draining", seconds=seconds, sessions=len(runtime.presence.visits))
    if seconds:
        runtime.presence.warn(_warning(seconds, time.time()))
        await asyncio.sleep(seconds)
    with suppress(TimeoutError):
        async with asyncio.timeout(FINISHING_SECONDS):
            while _is_commanding(runtime):
                await asyncio.sleep(POLL_SECONDS)
    await runtime.bookmarks.leave_all()


def _warning(seconds: float, now: float) -> str:
    """Word the warning with a time, not a span, because it stays on screen and latecomers see it."""
    at = time.strftime("%H:%M:%S", time.gmtime(now + seconds))
    return f"This server stops at {at} UTC. Halts work until then, and your Golems run on."


def _is_commanding(runtime: Runtime) -> bool:
    awaits_proof = any("halt" in visit.doing() for visit in runtime.presence.visits)
    return awaits_proof or runtime.commands.in_flight > 0
