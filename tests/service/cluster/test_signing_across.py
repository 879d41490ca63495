"""A signing link whose every request may land on another server."""

import itertools

import pytest

from scripts.harness import BRISK
from tests.support.chain import USDC, chain
from tests.support.wallet_service import Tab, WalletService, world

__all__ = ["chain", "world"]

pytestmark = pytest.mark.asyncio(loop_scope="module")


class Balancer:
    def __init__(self, *services):
        self._services = itertools.cycle(services)

    def client(self):
        return next(self._services).client()


async def test_links_are_signed_on_any_server_and_a_sweep_that_both_follow_is_sent_once(world):
    first, settings = world.service, world.chain.settings | world.privy.settings
    async with (
        world.owner("ann", connected=False) as ann,
        WalletService(first.folder, timing=BRISK, **settings) as second,
    ):

        async def sign(line):
            url = (await ann.ask(line))["url"]
            view = await Tab(Balancer(second, first), url, ann.wallet).finish()
            assert view["stage"] == "done", view
            assert "has been used" in (await Tab(second, url, ann.wallet).begin())["error"]

        await sign("wallet connect")
        await ann.ask("wallet custody quill embedded")
        [hosted] = (key.address for key in world.privy.keys.values())
        world.chain.fund(hosted, 5 * USDC)
        await ann.bury()
        await sign("wallet sweep quill")

        assert world.chain.eth.get_transaction_count(hosted) == 2  # the token, and the coin
        assert world.chain.usdc_of(ann.wallet.address) == 10_005 * USDC
