from contextlib import AsyncExitStack

import pytest

from tests.support.field import Field
from tests.support.pool import QUICK
from tests.support.service import Service, ServiceProcess
from tests.support.simulator import running


@pytest.fixture
async def stage(tmp_path):
    """Starts a service whose user ops owns quill. With `env` it is `bardo serve`, in a process of its own."""
    async with AsyncExitStack() as stack:

        async def start(*, env=None, limits=None, **simulator):
            sim = await stack.enter_async_context(running(**{"past_ticks": 3, **simulator}))
            if env is None:
                service = Service(tmp_path, limits=limits, timing=QUICK)
            else:
                service = ServiceProcess(tmp_path, env=env)
            await stack.enter_async_context(service)
            field = Field(service, sim, await service.add_user("ops"))
            field.key = await service.add_golem(field.ops, "quill", sim.url)
            await field.status_when(link="live")
            return field

        yield start


@pytest.fixture
async def field(stage):
    return await stage()
