import pytest

from tests.support.commands import command_harness


@pytest.fixture
async def harness(tmp_path):
    async with command_harness(tmp_path) as harness:
        yield harness


@pytest.fixture
async def plain(tmp_path):
    async with command_harness(tmp_path, plain=True) as harness:
        yield harness


@pytest.fixture(params=["extended", "plain"])
async def either(tmp_path, request):
    async with command_harness(tmp_path, plain=request.param == "plain") as harness:
        yield harness
