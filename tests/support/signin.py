"""A simulator that plays the auth server, and the person who approves in its pages."""

from contextlib import asynccontextmanager

import aiohttp

from simulator.server.issuer import Issuer
from tests.support.simulator import running


@asynccontextmanager
async def guarded_golem(issuer=None, **simulator):
    """Its `issuer` holds the auth server's books, and its `url` is that server's address too."""
    issuer = issuer or Issuer()
    issuer.interval = 1
    async with running(issuer=issuer, past_ticks=5, **simulator) as sim:
        sim.issuer = issuer
        yield sim


async def decide(url, decision="approve", **form):
    """Opens the page and presses its button."""
    async with aiohttp.ClientSession(raise_for_status=True) as browser:
        async with browser.get(url) as page:
            assert f'value="{decision}"' in await page.text()
        async with browser.post(url, data={"decision": decision, **form}) as page:
            return await page.text()
