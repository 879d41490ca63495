"""Every MIND screen and modal, reached by keys: with the extension, without it, and offline."""

from app import words
from app.panes.pane import ModalKind
from tests.support.harness import go_offline, simulated_harness

SIZES = ((80, 24), (120, 40), (200, 60))
# A screen, the pane to lock, the keys from there, and what must then be on show.
ROUTES = (
    ("pipeline", "Workspace", "enter", "Context item"),
    ("pipeline", "Modules", "enter 2 3 1", "Module OBSERVE"),
    ("pipeline", "Φ Gauge", "enter", "how far its modules"),
    ("grimoire", "Entries", "enter 2 t backspace 3 4 5 1", "CONFIDENCE"),
    ("grimoire", "Entries", "g right z", "zoom 2×"),
    ("grimoire", "Curator", "enter", "Compression"),
    ("playbook", "Document", "enter 2 3 1", "Validations"),
    ("playbook", "Diff", "enter", "Heuristic · "),
    ("dreams", "Journal", "enter 2 enter c", "As dreamed"),
    ("dreams", "Journal", "enter 3 end enter", "Strangeness"),
    ("dreams", "Hypotheses", "enter", "CONFIDENCE"),
    ("inference", "Calls", "enter 2 1", "Took"),
    ("inference", "Model Cost", "enter left", "Inference cost by hour"),
    ("chain", "Structure Map", "r d enter", "a cluster, dimension 0"),
    ("chain", "Change Rate", "enter", "warning"),
    ("chain", "Regime", "enter", "Regime transition"),
    ("chain", "Agreement", "enter", "views of the market agree"),
    ("technical", "Patterns", "enter", "RSI oversold ETH"),
    ("technical", "Gut Feeling Map", "right enter", "VALENCE"),
    ("technical", "Active Gut Feelings", "enter", "Marker cluster"),
    ("technical", "Causal Connections", "enter", "CAUSAL"),
)


async def walk(visit, screen, pane, keys):
    """The screen's text after the last key. Each step is drawn, so a pane that fails raises."""
    await visit.press("escape")
    visit.shell.workspace.go(f"mind.{screen}", pane)
    await visit.settle()
    return await visit.press(*keys.split())


async def test_every_modal_opens_at_every_size_and_what_was_seen_outlasts_the_link():
    async with simulated_harness(scenario="thriving") as (harness, sim):
        sim.force_dream()
        sim.finish_dream()
        await harness.catch_up()
        for size in SIZES:
            visit = await harness.visit("mind.pipeline", size)
            for *route, wanted in ROUTES:
                assert wanted in await walk(visit, *route), (size, route)
        newest = max(sim.golem.grimoire.entries.values(), key=lambda entry: entry.at)

        await go_offline(harness, sim)
        visit = await harness.visit("mind.grimoire")
        assert newest.title[:20] in visit.text and "stale" in visit.text
        assert "Read-only" in await visit.press("enter", "a")
        for *route, _ in ROUTES:
            await walk(visit, *route)


async def test_the_figures_are_the_golems_own():
    async with simulated_harness(scenario="thriving") as (harness, sim):
        golem = sim.golem
        visit = await harness.visit("mind.inference", (160, 50))
        last, dear = golem.calls[-1], [call.cost for call in golem.calls if call.tier == 2]
        tier_two = next(line for line in visit.lines if " T2  sonnet" in line).split()
        assert str(len(dear)) in tier_two and words.money(sum(dear)) in tier_two
        assert f"[{last.model}/{last.provider}/" in visit.text and "No standing error" in visit.text
        assert f"{last.input_tokens:,} in" in await visit.press("c")
        assert last.prompt[:30] in await visit.press("2")

        await visit.press("escape")
        sim.emit("x.inference_error", code="NO_CREDIT", message="out of funds", advice="Top it up.")
        sim.emit("inference.provider_fallback", failed_provider="a", fallback_provider="b", error="402")
        await harness.catch_up()
        assert "NO_CREDIT" in (text := await visit.settle()) and "Top it up." in text

        assert f"{len(golem.grimoire.entries)} entries" in await visit.press("2")
        warnings = sum(entry.kind == "warning" for entry in golem.grimoire.entries.values())
        assert f"/{warnings} " in await visit.press("enter", *"fffff")
        assert "STRUCTURE MAP" in await visit.press("f7")
        assert "Fires at" in await visit.press("f10", "b")


async def test_a_plain_golem_shows_what_its_events_told_and_owns_up_to_the_rest():
    async with simulated_harness(scenario="thriving", plain=True) as (harness, sim):
        sim.force_dream()
        sim.finish_dream()
        await harness.catch_up()
        visit = await harness.visit("mind.pipeline", (100, 30))
        assert "episodes" in visit.text and "doesn't report Φ" in visit.text
        assert "heard of" in await visit.press("2")
        assert "AS ITS EVENTS TOLD THEM" in await visit.press("3")
        assert "dreams so" in await visit.press("4")
        assert "what we heard" in await visit.press("5")
        text = await visit.press("6")
        assert words.word(sim.golem.market.regime).upper() in text and "doesn't report" in text
        assert "rsi extreme" in await visit.press("7")
        for *route, _ in ROUTES:
            await walk(visit, *route)

        assert "Ask it in words" in await walk(visit, "grimoire", "Entries", "a")
        await visit.press("y")
        assert "Archive Grimoire entry" in str(sim.effects[-1].body)


async def test_the_dreams_screen_turns_over_when_the_golem_sleeps_and_wakes():
    async with simulated_harness() as (harness, sim):
        sim.finish_dream()
        await harness.catch_up()
        visit = await harness.visit("hearth.overview")
        assert "NEXT CYCLE" in await visit.press("d")

        sim.force_dream("Rem")
        await harness.catch_up()
        text = await visit.wait_for("REPLAY STRIP")
        assert "NEXT CYCLE" not in text
        assert "wakes in" in await visit.settle()
        assert "AS IT IS DREAMED" in await visit.press("enter", "enter")
        await visit.press("escape", "i")
        await visit.type("gas")
        await visit.press("enter", "y")
        await harness.catch_up()
        await visit.wait_for("Lucid: gas")
        for size in SIZES:
            visit.resize(*size)
            assert "PROGRESS" in await visit.settle()

        sim.finish_dream()
        await harness.catch_up()
        await visit.wait_for("hypotheses")
        assert "[MODAL]" not in visit.text
        await walk(visit, "dreams", "Journal", "r")
        assert visit.shell.workspace.topmost().kind is ModalKind.FULL
