"""A full collection is rare and stops every viewer, so what is big must go without one."""

import gc
from weakref import ref

import pytest

from app.screens import registry
from tests.support.harness import simulated_harness


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()


def tiles_of(visit):
    return [placed.tile for placed in visit.shell._composition.placed]


async def test_a_scene_is_freed_as_soon_as_its_pane_is_drawn_again(no_collector):
    async with simulated_harness(scenario="thriving") as (harness, _):
        held = {}
        for name in registry.SCREENS:
            visit = await harness.visit(name)
            scenes = [(tile.slot.title, ref(tile.scene)) for tile in tiles_of(visit)]
            visit.resize(121, 41)
            await visit.settle()
            if titles := [title for title, scene in scenes if scene()]:
                held[name] = titles
        assert held == {}


async def test_the_panes_of_a_viewer_who_left_are_freed_at_once(no_collector):
    async with simulated_harness(scenario="thriving") as (harness, _):
        visit, tiles = await harness.visit(None), []
        for key in ("1", "2", "tab", "tab", "0", "f1"):
            await visit.press(key)
            tiles += map(ref, tiles_of(visit))
        assert any(tile() for tile in tiles)

        visit.shell.close()
        del visit.shell

        assert [tile().slot.title for tile in tiles if tile()] == []
