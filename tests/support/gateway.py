"""A gateway on a real store, with stand-ins for its providers."""

from contextlib import AsyncExitStack

import pytest

from service.hermes.gateway import budget
from service.hermes.gateway.provider_kinds import FREE, ProviderKind
from service.hermes.gateway.providers import add_provider
from service.hermes.gateway.service import Gateway
from tests.support.accounts import at_console, new_user, scratch_core
from tests.support.providers import FakeProvider


class GatewayHarness:
    """A real store, an admin, another user, and a gateway whose clock the test turns."""

    def __init__(self, core, stack, ops, guest):
        self.core, self.stack, self.ops, self.guest, self.now = core, stack, ops, guest, 0.0
        self.gateway = Gateway(core, now=lambda: self.now)

    async def stand_in(self, *script, **options):
        return await self.stack.enter_async_context(FakeProvider(*script, **options))

    async def provide(self, name, *script, kind=ProviderKind.OPENAI, usage=None, **options):
        model = await self.stand_in(*script, **({} if usage is None else {"usage": usage}))
        options.setdefault("price", FREE)
        await add_provider(self.core, at_console(self.ops), name, kind, url=model.url, model="m", **options)
        return model

    async def spent(self, caller=None):
        rows = await budget.spending(self.core, (caller or self.ops).user_id, 0)
        return {row.provider: (row.calls, row.input_tokens, row.output_tokens, row.nano_usd) for row in rows}


@pytest.fixture
def settings():
    return {}


@pytest.fixture
async def harness(tmp_path, settings):
    async with scratch_core(tmp_path, **settings) as core, AsyncExitStack() as stack:
        yield GatewayHarness(
            core, stack, await new_user(core, "ops", admin=True), await new_user(core, "guest")
        )
