"""All screens and modals, reached by keys, against each kind of Golem."""

import random
import re

import numpy as np
import pytest

from app.canvas import inks
from app.canvas.cells import DECAYS, GLYPH_MASK, INK_MASK, INK_SHIFT
from app.screens import registry
from tests.support.crawl import Crawl
from tests.support.harness import go_offline, simulated_harness

SIZES = [(80, 24), (120, 40), (200, 60)]
LEAST_MODALS = {"full": 40, "plain": 15, "offline": 15}


def is_whole_and_true(visit):
    cells, text = visit.cells, visit.text
    assert cells.shape == visit.size[::-1]
    assert "F1 help" in visit.lines[-1]
    assert not re.search(r"\bNone\b(?! [a-z]|\.)|\bnan\b|object at 0x|Asking for", text), text
    glyphs = cells & np.uint64(GLYPH_MASK)
    money = (glyphs[:, :-1] == ord("$")) & (glyphs[:, 1:] >= ord("0")) & (glyphs[:, 1:] <= ord("9"))
    amounts = cells[:, 1:][money]
    assert not (amounts & np.uint64(DECAYS)).any(), f"an amount may decay:\n{text}"
    if not visit.shell.workspace.navigator.modals:
        tones = {inks.nearest_token(ink) for ink in ((amounts & np.uint64(INK_MASK)) >> INK_SHIFT).tolist()}
        assert tones <= inks.READABLE | {inks.ASH}, f"an amount is too dim to read:\n{text}"


@pytest.mark.parametrize("world", LEAST_MODALS)
@pytest.mark.parametrize("size", SIZES, ids=lambda size: f"{size[0]}x{size[1]}")
async def test_keys_reach_every_screen_pane_and_modal(world, size):
    async with simulated_harness(scenario="thriving", plain=world == "plain") as (harness, sim):
        sim.force_trade()
        sim.force_permit()
        await harness.catch_up()
        if world == "offline":
            await go_offline(harness, sim)
        crawl = Crawl(await harness.visit(None, size), is_whole_and_true)
        await crawl.everything()
        assert len(crawl.kinds) >= LEAST_MODALS[world]


@pytest.mark.parametrize("scenario", ["newborn", "dreaming", "dying"])
async def test_every_screen_draws_in_every_season_of_life(scenario):
    async with simulated_harness(scenario=scenario) as (harness, _):
        for name in registry.SCREENS:
            is_whole_and_true(await harness.visit(name, (100, 30)))


async def test_a_user_without_a_golem_is_told_how_to_get_one_on_every_screen():
    async with simulated_harness() as (harness, _):
        await harness.add_user("kim")
        for name, spec in registry.SCREENS.items():
            visit = await harness.visit(name, (80, 24), user="kim")
            assert "quill" not in visit.text
            assert ("NO GOLEM YET" in visit.text) == spec.needs_golem
            await visit.press("down", "enter", "down", "enter", "f2", "f3", "f4", "f5", "ctrl+down")


KEYS = [
    *["enter"] * 14,
    *["up", "down", "down", "left", "right", "tab", "backspace"] * 4,
    *"123456789" * 2,
    "0",
    *"abcdefghijklmnopqrstuvwxyzBGMN:/?~-[]\\€界",
    *[
        "escape",
        "shift+tab",
        "space",
        "home",
        "end",
        "pageup",
        "pagedown",
        "delete",
        "ctrl+up",
        "ctrl+down",
        "ctrl+u",
        "alt+c",
    ],
    *(f"f{number}" for number in range(1, 13)),
]


@pytest.mark.timeout(600)
@pytest.mark.parametrize("seed", [1, 2])
async def test_20000_random_keys_raise_nothing_and_escape_leads_home(seed):
    """Half of them under each seed, so that two cores can share the walk."""
    chance = random.Random(seed)
    async with simulated_harness(golems=3, scenario="thriving,dreaming,declining", plain=seed % 2 == 0) as (
        harness,
        sim,
    ):
        visit = await harness.visit()
        navigator, seen = visit.shell.workspace.navigator, set()
        for step in range(1, 10_001):
            visit.tap(chance.choice(KEYS))
            seen.add(navigator.screen.spec.name)
            if step % 10 == 0:
                visit.skip(0.2)
                await visit.settle()
            if step % 97 == 0:
                visit.shell.click(chance.randrange(visit.size[0]), chance.randrange(visit.size[1]))
                visit.shell.paste("pasted\ntext")
            if step % 130 == 0:
                visit.resize(*chance.choice([*SIZES[:2], (chance.randint(1, 210), chance.randint(1, 64))]))
            if step % 900 == 0 and not sim.golem.death:
                sim.step()
            if step % 50 == 0:
                for _ in range(4):
                    visit.tap("escape")
                assert navigator.depth == 0
                visit.tap("tab")
        assert len(seen) >= len(registry.SCREENS) - 2
