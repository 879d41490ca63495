import numpy as np
import pytest

from app.canvas import inks
from app.canvas.cells import INK_MASK, INK_SHIFT, PAPER_SHIFT, Glyphs
from app.canvas.text import lines_of
from app.screens.palace import rooms
from app.screens.palace.graph_view import ITERATIONS
from golem.roles import Role
from golem.values import Mode
from scripts.harness import open_harness
from service.accounts.grants import set_grant
from tests.support.harness import go_offline, simulated_harness
from tests.support.simulator import running
from tests.support.waiting import until


async def enter(harness, size=(120, 40), **options):
    visit = await harness.visit(None, size, **options)
    workspace = visit.shell.workspace
    workspace.open(workspace.modal_for("palace", ""))
    await visit.settle()
    return visit


def palace(visit):
    return visit.shell.workspace.navigator.modals[0].focused.pane


def plan(visit):
    return visit.shell.workspace.viewer_state.kept["palace"][1].plan


def here(visit):
    return plan(visit).entries[palace(visit).walk.end]


async def find(visit, wanted):
    """Stands in the first room that is wanted, by searching for its name."""
    entry = next(entry for entry in plan(visit).entries.values() if wanted(entry))
    await visit.type(f"/{entry.title[:70]}")
    await visit.press("enter")
    while here(visit).id != entry.id:
        await visit.press("n")
    await visit.press("escape")
    return entry


def count_ink(visit, ink):
    return int(((visit.cells & np.uint64(INK_MASK)) >> np.uint64(INK_SHIFT) == ink).sum())


async def test_a_walk_through_map_graph_and_list():
    async with simulated_harness(scenario="thriving") as (harness, sim):
        visit = await enter(harness)
        start = here(visit)
        assert f"{len(plan(visit).places)} rooms" in visit.text
        assert 20 <= len(palace(visit)._map._left.rooms) <= 40

        await visit.press("right")
        assert here(visit) != start
        assert here(visit).title[:20] in visit.text

        entry = await find(visit, lambda entry: entry.epitaph and entry.edges)
        assert entry.epitaph[:20] in visit.text
        await visit.press("1")
        assert here(visit).id == plan(visit).doors[entry.id][0][0]

        assert "▸graph" in await visit.press("g")
        before = here(visit)
        await visit.press("left", "up")
        assert here(visit) != before
        assert ITERATIONS == 20
        assert "▸list" in await visit.press("tab")
        assert "in fog" in await visit.press("f")
        await visit.press("down")
        assert rooms.is_fogged(here(visit), harness.view().state.tick)

        text = await visit.press("escape", "enter")
        assert all(tab in text for tab in ("Content", "Confidence", "Provenance", "Links", "Usage"))
        assert "GRIMOIRE PALACE" in await visit.press("escape")

        await go_offline(harness, sim)
        assert here(visit).title[:20] in await visit.press("tab")


async def test_every_view_works_small_large_and_in_every_tier_and_stands_still_when_asked():
    async with simulated_harness(scenario="declining") as (harness, _):
        for size, glyphs in (
            ((80, 24), Glyphs.ASCII),
            ((50, 20), Glyphs.BLOCKS),
            ((200, 60), Glyphs.BRAILLE),
        ):
            visit = await enter(harness, size, glyphs=glyphs, settings={"reduced-motion": "on"})
            for _ in range(3):
                await visit.press("right")
                assert here(visit).title[:12] in visit.text
                before = visit.cells[2:-2].copy()
                visit.skip(0.9)
                assert (visit.cells[2:-2, 16:] == before[:, 16:]).all()
                sent = visit.recorder().frame().decode()
                assert sent.isascii() == (glyphs is Glyphs.ASCII)
                assert glyphs is Glyphs.BRAILLE or not any("\u2800" <= glyph <= "\u28ff" for glyph in sent)
                await visit.press("tab")


async def test_a_new_room_is_gold_for_30_seconds_and_moves_no_other():
    async with simulated_harness(plain=True) as (harness, sim):
        sim.emit("grimoire.insight", entry_id="old", summary="Calm breeds leverage", confidence=0.9)
        await harness.catch_up()
        visit = await enter(harness, settings={"reduced-motion": "on"})
        assert "known from events" in visit.text
        before = dict(plan(visit).places)
        visit.skip(31)

        sim.emit("grimoire.insight", entry_id="new", summary="Sharks circle thin pools", confidence=0.9)
        await harness.catch_up()
        await until(lambda: visit.text and "new" in plan(visit).places)
        await find(visit, lambda entry: entry.id == "new")

        assert before.items() <= plan(visit).places.items()
        assert "in no event for 0 ticks" in " ".join(" ".join(line[86:] for line in visit.lines).split())
        gold = inks.mix(inks.VOID, inks.GOLD, 4 / 16)
        visit.skip(plan(visit).found_at["new"] + 29 - visit.now)
        assert (visit.cells >> np.uint64(PAPER_SHIFT) == gold).sum() == 45
        visit.skip(1.1)
        assert (visit.cells >> np.uint64(PAPER_SHIFT) == gold).sum() == 0

        assert "Favour Grimoire entry new in retrieval." in await visit.press("m")
        assert not sim.commands
        assert "flag arrived" in await visit.press("y")
        assert sim.commands[-1].body["message"] == "Favour Grimoire entry new in retrieval."


@pytest.mark.parametrize(("sign", "words"), [(1, "warmth in the chest"), (-1, "a knot in the gut")])
async def test_a_strong_marker_echoes_in_the_chest_or_the_gut(sign, words):
    async with simulated_harness(scenario="thriving") as (harness, _):
        visit = await enter(harness)
        await find(visit, lambda entry: sign * (entry.somatic or 0) > 0.6 and entry != here(visit))
        visit.skip(palace(visit).walk.at + 0.8 - visit.now)
        glow = inks.mix(inks.VOID, inks.WARNING if sign > 0 else inks.ALARM, 1 / 16)
        rows = np.nonzero(visit.cells[:, :80] >> np.uint64(PAPER_SHIFT) == glow)[0]
        assert words in visit.text
        assert sign * (21 - rows.mean()) > 1


async def test_a_flag_reaches_the_golem_outlives_a_restart_is_ones_own_and_can_be_undone(tmp_path):
    async with running(scenario="thriving") as sim:
        async with open_harness(tmp_path) as harness:
            key = await harness.add_golem("quill", sim.url, sim[0])
            await harness.catch_up()
            visit = await enter(harness)
            entry = await find(visit, lambda entry: rooms.is_fogged(entry, harness.view().state.tick))
            assert "m flags it" in visit.text
            assert "flag arrived" in await visit.press("m")
            assert sim.golem.grimoire.entries[entry.id].favour > 1

            await visit.press("right")
            sim.cut_before_effect()
            assert "flag may not have arrived" in await visit.press("m")

            await harness.add_user("kim")
            core = harness.runtime.core
            await set_grant(core, harness.caller(), key, core.access.user("kim"), Role.VIEWER)
            other = await enter(harness, user="kim")
            await find(other, lambda entry: rooms.is_fogged(entry, harness.view().state.tick))
            assert "m flag" not in other.text
            assert "not its steerer" in await other.press("m")
            assert "You have flagged nothing" in await other.press("M")

        async with open_harness(tmp_path) as harness:
            harness.keys["quill"] = key
            await until(lambda: harness.view().link.extended)
            visit = await harness.visit()
            text = await visit.command("flags")
            assert entry.title[:14] in text
            assert "flag arrived" in text
            assert "may not have arrived" in text

            assert "may not" not in await visit.press("r")
            assert entry.title[:14] not in await visit.press("down", "u")
            assert sim.golem.grimoire.entries[entry.id].favour == 1


async def test_a_flag_stays_at_the_golem_while_anyone_holds_it():
    async with simulated_harness(scenario="thriving") as (harness, sim):
        await harness.add_user("kim")
        core = harness.runtime.core
        await set_grant(core, harness.caller(), harness.keys["quill"], core.access.user("kim"), Role.STEERER)
        mine, theirs = await enter(harness), await enter(harness, user="kim")
        entry = await find(mine, lambda entry: rooms.is_fogged(entry, harness.view().state.tick))
        await find(theirs, lambda other: other.id == entry.id)
        await mine.press("m")
        await theirs.press("m")

        assert "Yours is undone" in await mine.press("m")
        assert "flag arrived" not in mine.text
        assert "flag arrived" in await theirs.settle()
        assert sim.golem.grimoire.entries[entry.id].favour > 1

        await theirs.press("m")
        assert sim.golem.grimoire.entries[entry.id].favour == 1


async def test_it_goes_dark_room_by_room_as_it_dies_and_can_be_walked_afterwards():
    async with simulated_harness(scenario="thriving") as (harness, sim):
        visit = await enter(harness)
        lit = visit.text.count("▰")

        sim.force_death("Legacy")
        await harness.catch_up()
        visit.shell.workspace.navigator.home()
        visit = await enter(harness)
        assert "THE LIGHTS ARE GOING OUT" in visit.text
        visit.skip(4)
        half = visit.text.count("▰")
        visit.skip(5)
        assert lit > half > visit.text.count("▰")

        await harness.runtime.pool.save_resources(harness.keys["quill"])
        sim.finish_dying()
        await until(lambda: harness.view().state.mode is Mode.DEAD)
        await sim.stop()
        harness.runtime.pool.refresh(harness.keys["quill"])
        visit = await enter(harness)
        assert "of the dead" in visit.text
        start = here(visit)
        await visit.press("right")
        assert here(visit) != start


async def test_the_map_follows_a_key_in_the_very_next_frame():
    async with simulated_harness(scenario="thriving") as (harness, _):
        visit = await enter(harness)
        now, view = visit.now, palace(visit)._map
        visit.shell.paint(now)
        before = view._still._kept
        visit.tap("right")
        assert here(visit).title[:20] in "\n".join(lines_of(visit.shell.paint(now + 1 / 60).cells))
        assert view._still._kept is before
        visit.shell.paint(now + 2 / 60)
        assert here(visit).id in view._still._kept[0]
