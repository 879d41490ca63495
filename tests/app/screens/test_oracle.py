"""The Oracle's screens, walked with keys."""

from app.spectre.words import aura
from golem.coherence import Aura, coherence_of
from golem.extension.oracle import Reviews
from golem.oracle.questions import Check, Pulses
from tests.support.studio import go_offline, on_stage

# A screen, the keys that lead on from it, and what must then be in sight.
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
    ("fate.evaluation", "right enter enter", "WHAT DIFFERS"),
    ("fate.evaluation", "down enter enter", "time to competence"),
    ("fate.reviews", "down down left enter enter e", "I entered because"),
    ("fate.reviews", "down down right enter enter", "Audits survived"),
]


async def test_every_drill_opens_by_keys_and_the_calibrated_golem_looks_it():
    async with on_stage(scenario="calibrated") as (studio, sim):
        for size in ((80, 24), (200, 60)):
            for screen, keys, wanted in DRILLS:
                visit = await studio.visit(screen, size)
                assert wanted in await visit.press(*keys.split()), (screen, keys, size, visit.text)
        assert Aura.of(coherence_of(studio.view().state)) is Aura.COHERENT

        visit = await studio.visit("fate.overview")
        report = visit.host.read(studio.keys["quill"], Check()).value
        assert (
            "well calibrated" in visit.text and f"of {len(sim.events('prediction.resolved'))}," in visit.text
        )
        assert f"▸{report.categories[1].name}" in await visit.press("enter", "down", "enter")
        assert "FATE › Deep Dive" in visit.text
        assert f"{report.categories[1].name.upper()} OVER" in await visit.press("escape")

        log = await studio.visit("hearth.overview")
        pulses = visit.host.read(studio.keys["quill"], Pulses()).value
        tick = sim.golem.tick
        assert any(f"#{tick:,}" in line and "·↑↓"[pulses[tick]] + " " in line for line in log.lines)

        await go_offline(studio, sim)
        assert "well calibrated" in (await studio.visit("mind.oracle")).text


async def test_the_four_commands_complete_ask_and_reach_the_golem():
    async with on_stage(scenario="calibrated") as (studio, sim):
        visit = await studio.visit("fate.reviews")
        audit = visit.host.read(studio.keys["quill"], Reviews()).value.audits[0]
        entry = sim.golem.grimoire.entries[audit.id]
        assert audit.text[:20] in await visit.type(f":demote {audit.id}")
        assert "has no heuristic" in await visit.press("z", "enter")
        await visit.press("escape")
        visit = await studio.visit("command.steer")
        for verb, verdict in (("demote", "Demote"), ("promote", "Keep"), ("investigate", "Investigate")):
            await visit.command(f"{verb} {audit.id}")
            assert "accepted" in (await visit.press("y")).lower()
            assert sim.events("oracle.promotion")[-1]["new_recommendation"] == verdict
        assert f"Audit of {audit.id}" in visit.text
        await visit.press("escape")
        await visit.command(f"retire {audit.id}")
        await visit.press("y")
        assert entry.archived


async def test_a_plain_overconfident_golem_is_found_out():
    async with on_stage(scenario="overconfident", plain=True) as (studio, _):
        state = studio.view().state
        assert Aura.of(coherence_of(state)) is Aura.TURBULENT and aura(state) in ("turbulent", "learning")
        assert len(state.learning) == 100
        text = (await studio.visit("mind.oracle")).text
        for said in ("overconfident", "it says", "doesn't report its action gates", "It attends to", "✗"):
            assert said in text
        assert "REGIME" in (await studio.visit("fate.categories")).text
        assert "Still to come: accuracy over 55%" in (await studio.visit("fate.deep-dive")).text
        assert "Residual correction" in await (await studio.visit("mind.oracle")).press("B")


async def test_a_locked_tab_counts_down_and_opens_for_every_session():
    async with on_stage(scenario="newborn") as (studio, sim):
        visits = [await studio.visit("fate.categories") for _ in range(2)]
        assert f"{50 - sim.golem.oracle.resolved} more resolved" in visits[0].text
        sim.run_until(lambda: sim.golem.oracle.resolved >= 50)
        for visit in visits:
            await visit.wait_for("CALIBRATION AND REGIMES")
