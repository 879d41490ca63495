"""A server collects only young objects, so what a viewer drops must go without the collector."""

import gc
from weakref import ref

import pytest

from app.panes.pane import slots_of
from app.screens import registry
from tests.support.crawl import Crawl
from tests.support.cycles import cycles_left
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


async def test_a_modal_is_freed_as_it_closes(no_collector):
    async with simulated_harness(scenario="thriving") as (harness, _):
        visit = await harness.visit(None)
        await visit.press("f1")
        modal = ref(visit.shell.workspace.navigator.modals[0])
        await visit.press("escape")

        assert modal() is None


async def test_a_viewer_who_opened_everything_leaves_no_cycle():
    async with simulated_harness(scenario="thriving") as (harness, _):
        with cycles_left() as left:
            visit = await harness.visit(None)
            await Crawl(visit, lambda _: None).everything()
            visit.shell.workspace.rewind_here(visit.now - 60)
            await visit.settle()
            visit.shell.close()
            del visit.shell
        assert left == {}


def test_no_two_viewers_share_a_pane_since_leaving_takes_it_apart():
    slots = [slot for spec in registry.SCREENS.values() for slot in slots_of(spec.layout)]
    assert [slot.title for slot in slots if slot.make() is slot.make()] == []
