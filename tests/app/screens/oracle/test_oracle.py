"""The Oracle's screens, walked with keys."""

import re

from app.spectre.words import aura
from golem.coherence import Aura, coherence_of
from golem.oracle.queries import OracleCheck, Pulses
from tests.support.harness import go_offline, simulated_harness

# A screen (and the pane to lock), the keys that lead on from it, and what must then be in sight.
DRILLS = [
    ("mind.oracle", "enter enter", "Category "),
    ("mind.oracle", "enter enter c r", "━ liquidity"),
    ("mind.oracle", "enter enter r 2", "▸liquidity"),
    ("mind.oracle", "enter enter r enter", "order flow"),
    ("mind.oracle", "enter enter t", "Accuracy over time"),
    ("mind.oracle", "right enter enter", "CHANGES OF TIER"),
    ("mind.oracle", "right enter enter m", "Attention heatmap"),
    ("mind.oracle", "down enter ?", "margin"),
    ("mind.oracle", "down down enter enter", "Residual"),
    ("mind.oracle", "B enter enter", "expected"),
    ("fate.evaluation/Shadow Strategy", "enter", "WHAT DIFFERS"),
    ("fate.evaluation/Meta-Learning", "enter", "time to competence"),
    ("fate.reviews/Position Retrospectives", "enter e", "I entered because"),
    ("fate.reviews/Heuristic Audit", "enter", "Audits survived"),
]


async def grow(harness, sim):
    sim.run_until(lambda: sim.golem.oracle.resolved >= 290 and sim.golem.fsm == "Idle")
    await harness.catch_up()


async def test_every_drill_opens_by_keys_and_the_calibrated_golem_looks_it():
    async with simulated_harness(scenario="calibrated") as (harness, sim):
        await grow(harness, sim)
        for size in ((80, 24), (200, 60)):
            for screen, keys, wanted in DRILLS:
                visit = await harness.visit(None, size)
                visit.shell.workspace.go(*screen.split("/"))
                await visit.settle()
                assert wanted in await visit.press(*keys.split()), (screen, keys, size, visit.text)
        assert Aura.of(coherence_of(harness.view().state)) is Aura.COHERENT

        visit = await harness.visit("fate.overview")
        report = visit.host.read(harness.keys["quill"], OracleCheck()).value
        assert (
            "well calibrated" in visit.text and f"of {len(sim.events('prediction.resolved'))}," in visit.text
        )
        assert f"▸{report.categories[1].name}" in await visit.press("enter", "down", "enter")
        assert "FATE › Deep Dive" in visit.text
        assert f"{report.categories[1].name.upper()} OVER" in await visit.press("escape")

        log = await harness.visit("hearth.overview")
        pulses = visit.host.read(harness.keys["quill"], Pulses()).value
        ticks = [re.search(r"([·↑↓]) .*?#([\d,]+)", line) for line in log.lines[2:-2]]
        shown = {int(tick[2].replace(",", "")): tick[1] for tick in ticks if tick}
        assert len(shown) > 5 and shown == {tick: "·↑↓"[pulses[tick]] for tick in shown}, log.text

        await go_offline(harness, sim)
        assert "well calibrated" in (await harness.visit("mind.oracle")).text


async def test_the_four_commands_complete_ask_and_reach_the_golem():
    async with simulated_harness(scenario="calibrated") as (harness, sim):
        visit, entry = await harness.visit("fate.overview"), sim.golem.grimoire.live("heuristic")[0]
        assert f"demote {entry.id}  {entry.title[:12]}" in await visit.type(f":demote {entry.id}")
        assert "has no heuristic" in await visit.press("z", "enter")
        await visit.press("escape")
        visit = await harness.visit("command.steer")
        for verb, verdict in (("demote", "Demote"), ("promote", "Keep"), ("investigate", "Investigate")):
            await visit.command(f"{verb} {entry.id}")
            assert "accepted" in (await visit.press("y")).lower()
            assert sim.events("oracle.promotion")[-1]["new_recommendation"] == verdict
        assert f"Audit of {entry.id}" in visit.text
        await visit.press("escape")
        await visit.press("enter")
        await visit.type(f":retire {entry.id}")
        await visit.press("enter", "y")
        assert entry.archived


async def test_a_plain_overconfident_golem_is_found_out():
    async with simulated_harness(scenario="overconfident", plain=True) as (harness, sim):
        await grow(harness, sim)
        state = harness.view().state
        assert Aura.of(coherence_of(state)) is Aura.TURBULENT and aura(state) in ("turbulent", "learning")
        told = len(sim.events("oracle.loop_state")) + len(sim.events("oracle.promotion"))
        assert told > len(state.learning) == 100
        text = (await harness.visit("mind.oracle")).text
        for said in ("overconfident", "it says", "doesn't report its action gates", "It attends to", "✗"):
            assert said in text
        assert "REGIME" in (await harness.visit("fate.categories")).text
        assert "Still to come: accuracy over 55%" in (await harness.visit("fate.deep-dive")).text
        assert "Residual correction" in await (await harness.visit("mind.oracle")).press("B")


async def test_a_locked_tab_counts_down_and_opens_for_every_session():
    async with simulated_harness(scenario="newborn") as (harness, sim):
        visits = [await harness.visit("fate.categories") for _ in range(2)]
        assert f"{50 - sim.golem.oracle.resolved} more resolved" in visits[0].text
        sim.run_until(lambda: sim.golem.oracle.resolved >= 50)
        for visit in visits:
            await visit.wait_for("CALIBRATION AND REGIMES")
