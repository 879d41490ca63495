"""A harness with an agent on the kit."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bardo_kit import Golem
from golem.view import LinkStatus
from scripts.harness import Harness, open_harness
from scripts.visit import TIMEOUT_SECONDS
from service.accounts.golems import add_golem


async def add_agent(harness: Harness, name: str, url: str) -> None:
    """Register it, and wait until its snapshot and its offer have come."""
    harness.keys[name] = (await add_golem(harness.runtime.core, harness.caller(), name, url)).key
    async with asyncio.timeout(TIMEOUT_SECONDS):
        while (link := harness.view(name).link).status is not LinkStatus.LIVE or link.extended is None:
            await asyncio.sleep(0.01)


@asynccontextmanager
async def harness_with_agent(golem: Golem) -> AsyncIterator[Harness]:
    try:
        async with open_harness() as harness:
            await add_agent(harness, golem.name, golem.serve("127.0.0.1:0").url)
            yield harness
    finally:
        golem.close()
