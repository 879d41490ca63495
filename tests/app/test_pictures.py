"""Whole screens against their text in `pictures/`, which `make pictures` renews.

The wall clock stands still at a fixed moment and the simulator is seeded, so every run draws the same.
"""

import asyncio
import re
from pathlib import Path
from unittest.mock import patch

import pytest

from app.screens.registry import SCREENS
from service.alerts.service import AlertService
from service.pool.live_golem import LiveGolem
from tests.support.harness import simulated_harness

FOLDER = Path(__file__).with_name("pictures")
MOMENT = 1_750_000_000.0
SIZES = [(80, 24), (120, 40)]
PICTURES = {
    f"{screen}.{width}x{height}": (screen, (width, height)) for screen in SCREENS for width, height in SIZES
}


async def draw_every_screen():
    drawn = {}
    async with simulated_harness(golems=2, scenario="thriving,declining") as (harness, sim):
        await harness.runtime.alert_service.round()
        for name, (screen, size) in PICTURES.items():
            visit = await harness.visit(screen, size, settings={"reduced_motion": "on"})
            text = re.sub(rf"(?<=:){sim.port}\b", "#####", visit.text)
            drawn[name] = "".join(f"{line.rstrip()}\n" for line in text.split("\n"))
    return drawn


@pytest.fixture(scope="module")
def drawn(request):
    with (
        patch("time.time", lambda: MOMENT),
        patch.object(AlertService.__init__, "__defaults__", (lambda: MOMENT,)),
        patch.object(LiveGolem, "note_latency", lambda golem, _: golem.amend_link(latency_seconds=0.003)),
    ):
        pictures = asyncio.run(draw_every_screen())
    if request.config.getoption("--renew-pictures"):
        for stored in FOLDER.glob("*.txt"):
            stored.unlink()
        for name, text in pictures.items():
            (FOLDER / f"{name}.txt").write_text(text, encoding="utf-8")
    return pictures


@pytest.mark.parametrize("name", PICTURES)
def test_a_screen_looks_like_its_stored_picture(drawn, name):
    stored = (FOLDER / f"{name}.txt").read_text(encoding="utf-8")
    assert drawn[name] == stored, "If the change is meant, run `make pictures`."


def test_no_picture_outlives_its_screen(drawn):
    assert {stored.stem for stored in FOLDER.glob("*.txt")} == set(drawn)
