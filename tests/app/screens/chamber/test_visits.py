"""The Chamber through the real shell, on a simulated Golem's dreams."""

import numpy as np
import pytest

from app.canvas.cells import Glyphs
from app.frames.colour import lch
from app.screens.chamber.heading import NAMES
from golem.dreaming import retold
from golem.extension.dreams import DreamById
from golem.queries import Answer, Status
from golem.state import DreamCycle, Knowledge
from scripts.gallery.dreams import enter_replay, watch
from service.base.embeddings import Embeddings
from service.history import saved_resources
from tests.support.harness import go_offline, simulated_harness
from tests.support.waiting import until

STILL = {"reduced-motion": "on"}


async def dream_through(harness, sim):
    sim.force_dream("Nrem")
    dream = sim.golem.dream
    sim.finish_dream()
    await harness.catch_up()
    return dream


async def recorded(harness, dream):
    """Waits until the whole dream is in the store."""
    store, key = saved_resources.SavedResources(harness.runtime.core.database), harness.keys["quill"]
    await until(lambda: store.read(key, DreamById(id=dream.id), None))


async def test_a_live_dream_is_watched_from_phase_to_phase():
    async with simulated_harness(past_ticks=90) as (harness, sim):
        sim.force_dream("HypnagogicOnset")
        await harness.catch_up()
        visit, dream = await harness.visit(settings=STILL), sim.golem.dream
        assert "● live" in await visit.press("f4")
        before = visit.lines[4:-2]
        await visit.press("left", "up", "right", "down")
        assert [line[12:] for line in visit.lines[4:-2]] == [line[12:] for line in before]
        assert "NASCENT HYPOTHESIS" in await visit.press("enter")
        await visit.press("backspace", "space")
        await visit.type("gas: fees")
        await visit.press("enter")
        assert dream.topic == "gas: fees"
        await visit.wait_for("Lucid: gas: fees")

        sim.run_until(lambda: len(dream.replayed) > 3)
        await harness.catch_up()
        await visit.wait_for(f"memory 1 of {len(dream.replayed)}")
        assert "memory 2 of" in await visit.press("right")
        memory = await visit.press("enter")
        assert "original" in memory and "in the dream" in memory and "~" in memory
        assert any(f"${trade.price:,.2f}" in memory for trade in dream.replayed)
        await visit.press("backspace")

        sim.run_until(lambda: len(dream.counterfactuals) == 3)
        await harness.catch_up()
        await visit.wait_for(dream.counterfactuals[-1].hypothesis[:40])
        origin = await visit.press("enter")
        assert "This never happened" in origin and f"{dream.counterfactuals[-1].confidence:.2f}" in origin
        assert "solid happened" in await visit.press("backspace", "down")

        sim.run_until(lambda: dream.insights)
        await harness.catch_up()
        await visit.wait_for(dream.insights[0].title[:20])
        assert dream.insights[0].id in sim.golem.grimoire.entries
        assert len(sim.commands) == 1

        await go_offline(harness, sim)
        assert "● live" not in await visit.wait_for("stale, heard")


async def test_a_recorded_dream_replays_without_its_golem_at_any_size_and_tier():
    async with simulated_harness(past_ticks=90) as (harness, sim):
        dream = await dream_through(harness, sim)
        await recorded(harness, dream)
        await go_offline(harness, sim)
        visit = await enter_replay(harness, dream.id, (80, 24))
        signs = ("surfaces most often", "~ mutated", "decision 1 of", "discarded", "CARRIED INTO WAKING")
        for sign in signs:
            for _ in range(200):
                if sign not in visit.text:
                    visit.skip(2)
            assert sign in visit.text and "REPLAY of" in visit.text and "● live" not in visit.text
        for glyphs, size in (
            (Glyphs.BLOCKS, (80, 24)),
            (Glyphs.ASCII, (200, 60)),
            (Glyphs.BRAILLE, (33, 13)),
        ):
            visit.glyphs = glyphs
            visit.resize(*size)
            for number, sign in enumerate(signs, 1):
                await visit.press(str(number))
                visit.skip(6)
                assert sign in visit.text or size < (80, 24)
                assert any("\u2800" < glyph <= "\u28ff" for glyph in visit.text) == (glyphs is Glyphs.BRAILLE)
        assert "no record of that dream" in (await enter_replay(harness, "never-dreamed")).text


@pytest.mark.limit("Dreams", "Dreams kept whole")
async def test_only_the_newest_dreams_are_kept_whole(monkeypatch):
    monkeypatch.setattr(saved_resources, "KEPT_DREAMS", 1)
    async with simulated_harness() as (harness, sim):
        first = await dream_through(harness, sim)
        await recorded(harness, first)
        await recorded(harness, await dream_through(harness, sim))
        store = saved_resources.SavedResources(harness.runtime.core.database)

        async def first_is_gone():
            return not await store.read(harness.keys["quill"], DreamById(id=first.id), None)

        await until(first_is_gone)
        await go_offline(harness, sim)
        assert "doesn't report its connections" in (await enter_replay(harness, first.id)).text


async def test_a_plain_golems_dream_is_retold_from_its_events(monkeypatch):
    async def without_the_model(self, asked):
        return Answer(Status.UNSUPPORTED)

    monkeypatch.setattr(Embeddings, "answer", without_the_model)
    async with simulated_harness(plain=True, past_ticks=90) as (harness, sim):
        sim.force_dream("HypnagogicOnset")
        await harness.catch_up()
        live = await harness.visit(settings=STILL)
        await live.press("f4", "space", "g", "a", "s")
        assert "Only your view" in await live.press("enter") and not sim.commands
        dream = await dream_through(harness, sim)
        visit = await harness.visit(settings=STILL)
        visit.shell.workspace.open(visit.shell.workspace.modal_for("replay", dream.id))
        theatre = await visit.press("2")
        assert "REPLAY" in theatre and "doesn't report its mutations" in theatre and "~$" not in theatre
        assert any(f"tick {trade.tick:,}" in theatre for trade in dream.replayed)
        garden = await visit.press("3")
        assert dream.counterfactuals[-1].hypothesis[:40] in garden
        assert "distance unknown" in garden and "◊.◊" not in garden
        harvest = await visit.press("4")
        assert dream.insights[0].title[:15] in harvest and "doesn't report what it discards" in harvest


def test_knowledge_from_the_dead_weighs_a_fifth_more():
    known = [Knowledge(str(n), 0, summary="a b", confidence=0.6, is_bloodstain=bool(n)) for n in (0, 1)]
    own, inherited = retold(DreamCycle("d", 10), knowledge=known).fragments
    assert round(inherited.weight / own.weight, 6) == 1.2 and inherited.from_dead


def lightness(screen):
    def of(cell):
        colour = cell.bg if cell.data == " " else cell.fg
        return 0.0 if colour == "default" else lch(int(colour, 16)).lightness

    return np.array([[of(screen.buffer[y][x]) for x in range(80)] for y in range(24)])


async def test_reduced_motion_and_photosensitive_mode_hold_in_every_phase():
    async with simulated_harness(past_ticks=90) as (harness, sim):
        dream = await dream_through(harness, sim)
        visit = await enter_replay(harness, dream.id, (80, 24))
        for number, name in enumerate(NAMES.values(), 1):
            visit.shell.workspace.set("reduced-motion", "on")
            await visit.press(str(number))
            still = visit.cells[2:-2, 8:].copy()
            for _ in range(8):
                visit.skip(1.3)
                assert (visit.cells[2:-2, 8:] == still).all(), name
            visit.shell.workspace.set("reduced-motion", "off")
            visit.shell.workspace.set("photosensitive", "on")
            await visit.press(str(number))
            watch(visit, {1: 4.5, 2: 6.5}.get(number, 1))
            recorder, frames = visit.recorder(), []
            for _ in range(12):
                recorder.frame(0.1)
                frames.append(lightness(recorder.screen))
            visit.skip(1.2)
            assert 0 < np.abs(np.diff(frames, axis=0)).max() <= 0.1, name
