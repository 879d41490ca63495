from app import words
from app.screens.fate.lives import in_descent
from golem.extension.fate import Life, Mortality
from service.accounts.golems import add_golem
from tests.support.harness import go_offline, simulated_harness
from tests.support.simulator import running

SIZES = ((80, 24), (120, 40), (200, 60))


def test_branches_follow_their_parent_and_a_loop_hides_nobody():
    parents = {"root": None, "heir": "root", "cousin": "root", "last": "heir", "a": "b", "b": "a"}
    lives = [Life(golem_id=name, parent_id=parent, successor_id="heir") for name, parent in parents.items()]

    placed = [(life.golem_id, depth) for life, depth in in_descent(lives)]

    assert placed == [("root", 0), ("cousin", 1), ("heir", 0), ("last", 0), ("a", 0), ("b", 0)]


async def test_mortality_and_lineage_tell_the_golems_own_figures():
    async with simulated_harness(scenario="crash", past_ticks=12) as (harness, sim):
        parent = sim.golem.ancestors[-1]
        for size in SIZES:
            visit = await harness.visit("world.lethe", size)
            text = await visit.press("x")
            prognosis = visit.host.read(harness.keys["quill"], Mortality()).value
            assert len(prognosis.layers) == 7
            assert all(layer.name in text for layer in prognosis.layers), text
            assert f"{words.hours(prognosis.hours_left_median)} median" in text
            assert f"† {parent.name}" in text
            assert "projected vitality" in await visit.press("up", "enter", "right", "right")
            assert "still alive" in await visit.press("escape", "down", "down", "left", "enter", "enter")
            assert "Projected breach" in await visit.press("escape", "right", "up", "enter", "end", "enter")

            text = await visit.press("escape", "7")
            assert words.money(parent.pnl, signed=True) in text
            assert "entries inherited at" in text
            assert f"The life of {parent.name}" in await visit.press("enter", "up", "enter")
            assert "WHAT I LEARNT" in await visit.press("2")
            assert "Successor" in await visit.press("3")
            assert "SETTINGS" in await visit.press("4")

        await go_offline(harness, sim)
        assert "CORE VITALITY" in await visit.press("escape", "6")


async def test_achievements_are_counted_and_a_new_one_pops_up_without_taking_keys():
    async with simulated_harness(past_ticks=12) as (harness, sim):
        for size in SIZES:
            visit = await harness.visit("fate.achievements", size)
            assert "of 87" in visit.text
            assert "First Breath  unlocked" in visit.text
            assert "Criteria" in await visit.press("enter", "enter")
            assert "stays a secret" in await visit.press("backspace", "f", "f", "f", "f", "enter")

        visit = await harness.visit("fate.lineage")
        sim.emit("engagement.achievement_unlocked", achievement_id="new", name="Night Watch")
        await harness.catch_up()
        assert "Night Watch" in await visit.wait_for("✦ UNLOCKED ✦")
        visit.skip(1.2)
        assert "✧" in visit.text
        assert "GRID" in await visit.press("8")


async def test_a_plain_golem_shows_what_the_documented_routes_allow():
    async with simulated_harness(plain=True, past_ticks=12) as (harness, sim):
        parent = sim.golem.ancestors[-1]
        visit = await harness.visit("fate.mortality")
        for phrase in ("ECONOMIC", "doesn't report its defense layers", "no fan", parent.id):
            assert phrase in visit.text
        assert words.money(parent.pnl, signed=True) in await visit.press("7", "enter", "up", "enter")
        assert parent.last_words[:30] in await visit.press("2")
        text = await visit.press("escape", "8")
        assert "rest unreported" in text
        assert "of 87" not in text


async def test_an_heir_named_by_its_address_stands_in_the_lineage():
    async with (
        simulated_harness(past_ticks=1) as (harness, _),
        running(past_ticks=1, plain=True, seed=9) as fresh,
    ):
        core, parent = harness.runtime.core, harness.keys["quill"]
        heir = await add_golem(core, harness.caller(), "scion", fresh.url, simulated=True, parent=parent)
        visit = await harness.visit("fate.lineage", golem="quill")
        await visit.wait_for("scion  gen")

        assert "The life of scion" in await visit.press("enter", "enter")
        assert visit.shell.workspace.viewer_state.golem.key == heir.key
