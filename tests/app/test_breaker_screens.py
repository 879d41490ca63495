"""Breakers in the app: set, seen in the fleet, reset and removed."""

import pytest

from scripts.harness import Harness
from tests.support.breakers import guarding


@pytest.fixture
async def bardo(tmp_path):
    async with guarding(tmp_path) as bardo:
        yield bardo


async def test_a_breaker_is_set_only_after_its_distance_and_record_were_shown(bardo):
    visit = await Harness(bardo.runtime).visit("fleet.golems", (80, 24))
    await visit.press("B", "tab")
    await visit.type("250")
    await visit.press("enter")

    assert "250.00 USDC from the limit" in await visit.wait_for("record")
    assert await bardo.distances() == []
    await visit.press("y")
    await visit.wait_for("BREAKER ")
    assert "$250.00" in next(line for line in visit.lines if "quill" in line and "$1,000" in line)


async def test_a_tripped_breaker_shows_its_figures_and_is_reset_and_removed(bardo):
    await bardo.do("breaker add quill loss 100")
    await bardo.report(bardo.quill, 850)
    visit = await Harness(bardo.runtime).visit("fleet.breakers", (80, 24))
    await visit.wait_for("tripped at day's loss 150.00 USDC")

    await visit.press("r", "y")
    await visit.wait_for("is armed again on quill")
    assert await bardo.statuses() == {"quill": "armed"}
    await visit.press("x", "y")
    await visit.wait_for("No breakers")
