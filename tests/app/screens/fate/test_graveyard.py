import pytest

from golem.extension.fate import LifeById
from tests.support.harness import simulated_harness
from tests.support.waiting import until

PLAYING = {"cinematics": "on"}


async def die(harness, sim, name="quill"):
    sim.force_death("Legacy")
    await harness.catch_up()
    await harness.runtime.pool.save_resources(harness.keys[name])
    sim.finish_dying()
    await until(lambda: harness.view(name).state.mode == "dead")


async def test_a_death_plays_once_for_thirty_seconds_and_hides_no_other_alert():
    async with simulated_harness(golems=2, past_ticks=8) as (harness, sim):
        visit = await harness.visit(settings=PLAYING)
        sim.force_death("Reflection")
        await visit.wait_for("quill (simulated): Dying")
        await visit.press("escape")
        assert "REFLECTION" in await visit.wait_for("T H A N A T O P S I S")
        await die(harness, sim)
        await visit.wait_for("Space skips")
        began = visit.now
        assert "CRITICAL" not in visit.text

        sim[1].force_death()
        assert "Space skips" in await visit.wait_for("wren (simulated): Dying")
        await visit.press("ctrl+d")
        film = []
        while "Space skips" in visit.text:
            film.append(visit.text)
            visit.skip(1)
            await visit.settle()
        assert visit.now - began >= 29.5
        for words in (f"It lived {sim.golem.tick:,} ticks", "LEGACY", "Doubt my rules", "† economic"):
            assert any(words in frame for frame in film), words
        assert "n creates a successor" in await visit.settle()
        assert "skips" not in (await harness.visit(settings=PLAYING)).text


@pytest.mark.parametrize("plain", [False, True])
async def test_one_who_was_away_gets_it_at_login_and_finds_what_remains_in_the_graveyard(plain):
    async with simulated_harness(golems=2, past_ticks=20, plain=plain) as (harness, sim):
        await die(harness, sim)
        await sim.stop()

        visit = await harness.visit(size=(80, 24), golem="wren", settings=PLAYING)
        assert "Q U I L L" in visit.text or "† quill" in visit.text
        assert "n creates a successor" in await visit.press("space")

        for size in ((80, 24), (120, 40), (200, 60)):
            visit = await harness.visit("fate.graveyard", size, golem="wren")
            assert "QUILL" in visit.text and "† economic" in visit.text
            pages = [await visit.press(key) for key in ("enter", "enter", *"23456")]
        _, summary, timeline, testament, legacy, _, archive = pages
        assert f"{sim.golem.tick:,}" in summary
        assert sim.golem.identity.wallet_address in legacy
        assert ("Bardo recorded" in timeline, "No words" in testament) == (plain, plain)
        if plain:
            assert "give its address" in await visit.press("n")
            return
        story = harness.runtime.pool.read(harness.keys["quill"], LifeById()).value
        assert story.testament[0].heading.upper() in testament
        wanted, other = sim.golem.grimoire.live("heuristic")[:2]
        assert "copied before its end" in archive
        found = await visit.type(f"/{wanted.text}")
        assert wanted.title in found and other.title not in found
        assert "Palace" in await visit.press("enter", "p")
