"""Opens the chain, and imports the wallet extra only then."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from typing import TYPE_CHECKING

from service.base.settings import Settings
from service.wallet.networks import ChainError, missing

if TYPE_CHECKING:
    from service.wallet.chain import Chain


@asynccontextmanager
async def open_chain(settings: Settings) -> AsyncIterator["Chain"]:
    if why_not := missing(settings):
        raise ChainError(why_not)
    # In a thread: eth-account takes seconds to import, and frames must go on.
    module = await asyncio.to_thread(import_module, "service.wallet.chain")
    async with module.connect(settings) as chain:
        yield chain
