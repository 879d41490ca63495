import pytest

from tests.support.commands import command_harness


@pytest.fixture
async def helm(tmp_path):
    async with command_harness(tmp_path) as helm:
        yield helm


@pytest.fixture
async def plain(tmp_path):
    async with command_harness(tmp_path, plain=True) as helm:
        yield helm


@pytest.fixture(params=["extended", "plain"])
async def either(tmp_path, request):
    async with command_harness(tmp_path, plain=request.param == "plain") as helm:
        yield helm
