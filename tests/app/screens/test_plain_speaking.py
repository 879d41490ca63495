"""Screens offer only what can be done, say each thing once and in words, and keep what a figure means."""

import re
import time

import numpy as np
import pytest
from sqlalchemy import select

from app.canvas import inks
from app.canvas.canvas import Canvas, label
from app.canvas.cells import DECAYS, GLYPH_MASK
from app.canvas.text import lines_of
from app.panes.receipts import describe
from app.screens import registry
from app.screens.fleet.wording import amount
from app.widgets.context import WidgetContext
from app.widgets.ribbon import Stretch, TimelineRibbon
from golem.alerts import Metric, PositionFigures, Rule
from golem.describe import cause_of_death
from golem.events.heartbeat import HeartbeatSuppressed
from golem.extension.base import Action
from golem.extension.dreams import DreamJournal
from golem.extension.events import TradingHalted, TradingResumed, TradingStopped
from golem.extension.fate import Kill
from golem.receipts import Outcome, Receipt
from golem.roles import Role
from scripts.gallery.dreams import enter_replay
from scripts.simulated_harness import harness_with_scenarios
from service.accounts.grants import set_grant
from service.commands.proofs import from_notice, from_reason
from service.commands.verdicts import _with_result
from service.store.tables.server import AuditRow
from tests.support.harness import simulated_harness
from tests.support.waiting import until

SMALL, PHONE = (80, 24), (65, 46)


def decaying_text(visit):
    cells = visit.cells
    return "\n".join(
        lines_of(np.where(cells & np.uint64(DECAYS), cells & np.uint64(GLYPH_MASK), np.uint64(32)))
    )


@pytest.mark.parametrize(
    "text",
    ["an hour", "This hour ", "PER DAY", "24H", " sure", "resets in ", "APY ", "Nothing is on record."],
)
def test_a_unit_period_or_sentence_never_decays(text):
    assert not label(text).marks & DECAYS


@pytest.mark.parametrize("text", ["CONFIDENCE", "TONIGHT'S JOURNAL", "Exit gap ", "volatility "])
def test_a_title_or_label_decays(text):
    assert label(text).marks & DECAYS


async def test_no_screen_lets_a_period_decay_or_leaves_a_tab_without_a_name():
    async with simulated_harness(golems=2, scenario="thriving,declining") as (harness, _):
        for name in registry.SCREENS:
            visit = await harness.visit(name, SMALL)
            assert not re.search(r"(?i)\b(hours?|days?|ticks|today|ago|usdc)\b", decaying_text(visit)), name
            assert not re.search(r" \d( +\d|$)", visit.lines[1][:64].rstrip()), visit.lines[1]
            visit.resize(*PHONE)
            assert not re.search(r" \d( +\d|$)", visit.lines[1].rstrip()), visit.lines[1]
        assert "ALLOCATION" in decaying_text(await harness.visit("soma.budget", SMALL))


async def test_the_small_oracle_keeps_its_verdict_and_one_scale(monkeypatch):
    def disputing_gas(scene, scores):
        return 0.99 if scores.name == "gas" else None, None

    monkeypatch.setattr("app.screens.oracle.accuracy.disputed", disputing_gas)
    async with simulated_harness(golems=2, scenario="thriving,declining") as (harness, _):
        visit = await harness.visit("mind.oracle", SMALL)
        rows = [line[:44] for line in visit.lines[3:9]]
        assert re.search(r"\d+% right, \w", rows[0])
        assert sum("says 99%" in row for row in rows) == 1
        assert len({row.index("%") for row in rows[1:]}) == 1


def test_a_ribbon_names_the_present_however_brief_and_marks_the_past():
    canvas = Canvas.blank(24, 2)
    stretches = [Stretch(0, 99, "calm", inks.SUCCESS), Stretch(99, 100, "volatile", inks.WARNING)]
    TimelineRibbon(stretches).draw(canvas, WidgetContext(now=100))
    assert lines_of(canvas.cells)[1] == "was calm        volatile"


@pytest.mark.parametrize(
    ("screen", "key", "offer", "refusal"),
    [("world.bazaar", "b", "buy", "already"), ("world.lethe", "d", "drink", "has drunk this already")],
)
async def test_what_is_had_is_not_offered_again(screen, key, offer, refusal):
    async with simulated_harness(scenario="thriving") as (harness, _):
        visit = await harness.visit(screen, settings={"reduced_motion": "on"})
        await visit.press("enter")
        assert f"{key} {offer}" in visit.lines[-1]
        assert f"[{key}] {offer}" in await visit.press("enter")
        await visit.press(key, "y")
        await harness.catch_up()
        await visit.wait_for(f"[{key}] {offer}", gone=True)
        await visit.press("backspace")
        assert f"{key} {offer}" not in visit.lines[-1]
        await visit.press(key)
        assert refusal in visit.shell.workspace.toasts.all[0].text


@pytest.mark.parametrize(
    ("screen", "offer"),
    [("world.bazaar", "b buy"), ("world.lethe", "d drink"), ("mind.dreams", "i incubate")],
)
async def test_a_viewer_is_not_invited_to_what_they_may_not_do(screen, offer):
    async with simulated_harness(scenario="thriving") as (harness, _):
        await harness.add_user("kim")
        core = harness.runtime.core
        await set_grant(core, harness.caller(), harness.keys["quill"], core.access.user("kim"), Role.VIEWER)
        for user, invited in (("ops", True), ("kim", False)):
            visit = await harness.visit(screen, (160, 40), user=user)
            await visit.press("enter")
            assert (offer in visit.lines[-1]) is invited


async def test_a_loose_match_never_leads_to_what_spends_or_kills():
    loose = {"mute": "execute", "skill": "kill", "solve": "dissolve", "weep": "sweep", "move": "remove"}
    async with simulated_harness() as (harness, _):
        visit = await harness.visit()
        for typed, grave in loose.items():
            assert not re.search(rf"║ +▸? +{grave}\b", await visit.type(f":{typed}")), typed
            await visit.press("escape")
            assert re.search(rf"║ +▸? +{grave}\b", await visit.type(f":{grave[:4]}")), grave
            await visit.press("escape")


def test_no_receipt_names_an_order_as_the_wire_does():
    for action in Action.__subclasses__():
        said = describe(Receipt(id="r-1", golem="wren", kind=action.kind, outcome=Outcome.REFUSED))
        assert action.kind not in said
        assert action.kind.replace(".", " ") not in said


def test_an_answers_facts_are_named_in_words():
    reply = b'{"status": "accepted", "result": [{"name": "permit_id", "value": "permit-114"}]}'
    assert _with_result(reply, "It will swap.") == "It will swap. (permit: permit-114)"


def test_a_threshold_names_its_position():
    rule = Rule(metric=Metric.HEALTH, side="below", limit=1.2, position="pos-3")
    assert rule.wording(PositionFigures("ETH on credit", 1, 1, 1)) == "health of ETH on credit below 1.20"


def test_a_cause_of_death_is_given_in_words_or_as_it_came():
    assert cause_of_death("Epistemic") == "its knowledge no longer fitted the market"
    assert cause_of_death("out of memory") == "out of memory"


async def test_the_last_question_of_a_dissolution_says_once_that_it_is_final():
    async with simulated_harness() as (harness, _):
        visit = await harness.visit(None, (200, 40))
        await visit.command("dissolve")
        assert (await visit.press("y")).count("undone") == 1


async def test_a_kills_audit_row_says_its_answer_once():
    async with simulated_harness() as (harness, _):
        commands, caller = harness.runtime.commands, harness.caller()
        receipt = await commands.send(caller, harness.keys["quill"], Kill())
        assert (await commands.confirmation(caller, receipt, 30)).confirmed
        async with harness.runtime.core.database.read() as session:
            detail = await session.scalar(select(AuditRow.detail).filter_by(action=Kill.kind))
        assert detail.count("its positions stay open") == 1


async def test_the_journal_keeps_the_dreams_that_the_golem_has_forgotten():
    async with simulated_harness(scenario="thriving") as (harness, sim):
        for _ in range(2):
            sim.force_dream()
            sim.finish_dream()
        await harness.catch_up()
        visit = await harness.visit("mind.dreams")
        pane = visit.shell.workspace.navigator.screen.tile("Journal")

        def listed():
            assert visit.text
            return [dream.id for dream in pane.pane.items(pane.scene)]

        before = listed()
        assert len(before) == len(set(before)) > 1
        sim.golem.dreams.clear()
        sim.force_dream()
        sim.finish_dream()
        await harness.catch_up()
        await visit.press("f5")
        own = DreamJournal(limit=pane.pane.limit)
        await until(lambda: (page := pane.scene.read(own).value) is not None and len(page.items) < 3, 10)
        await until(lambda: listed()[1:] == before, 10)


async def test_the_journal_opens_while_the_golem_sleeps():
    async with simulated_harness(scenario="thriving") as (harness, sim):
        sim.force_dream()
        await harness.catch_up()
        visit = await harness.visit("mind.dreams", SMALL, settings={"portals": "off"})
        assert "J journal" in visit.lines[-1]
        assert "hypotheses" in await visit.press("J")
        assert "Summary" in await visit.press("down", "enter")


async def test_the_chambers_key_row_follows_the_phase_unasked():
    async with simulated_harness(scenario="thriving") as (harness, sim):
        visit = await harness.visit(None, SMALL, settings={"reduced_motion": "on"})
        await visit.press("f4")
        assert "walk" in visit.lines[-1]
        sim.force_dream("Nrem")
        await harness.catch_up()
        await visit.wait_for("Space incubate")
        await visit.wait_for("←→ memory")
        sim.force_dream("Rem")
        await harness.catch_up()
        await visit.wait_for("←→ memory", gone=True)


@pytest.mark.parametrize(("keys", "told"), [((), True), (("f4",), False)])
async def test_no_notice_of_an_insight_covers_the_chamber(keys, told):
    async with simulated_harness(scenario="thriving") as (harness, sim):
        sim.force_dream()
        await harness.catch_up()
        visit = await harness.visit(None, SMALL)
        await visit.press(*keys)
        workspace = visit.shell.workspace
        workspace.notifications.since = 1.0
        sim.emit("grimoire.insight", entry_id="entry-new", summary="Gas leads price", confidence=0.9)
        await harness.catch_up()
        assert "Gas leads price" in harness.view().state.notices[-1].text
        workspace.notifications.check_all_golems(workspace.viewer_state, registry.HOME)
        assert any("Gas leads price" in toast.text for toast in workspace.toasts.all) is told


def test_a_halts_evidence_is_given_in_words():
    for notice in (TradingHalted(), TradingResumed(), TradingStopped(reason="")):
        assert re.fullmatch(r"it said that [a-z ]+", from_notice(notice, 0, 0).evidence)
    skipped = from_reason(HeartbeatSuppressed(reason="HALTED_BY_OWNER"), 0, 0)
    assert skipped.evidence == "it skipped a tick: halted by owner"


@pytest.mark.parametrize(
    ("values", "written"),
    [
        ((4736.02, -86.01), ["+$4,736.02", "-$86.01"]),
        ((47360.2, -86.01, 0.25), ["+$47,360", "-$86", "+$0.25"]),
    ],
)
def test_a_column_of_amounts_gives_up_its_cents_together(values, written):
    assert [amount(value, signed=True, room=10, beside=values[0]) for value in values] == written


@pytest.mark.parametrize("local_hour", [1, 13], ids=["with dates", "within one day"])
async def test_a_phones_timeline_names_each_market_whole(local_hour):
    zone = f"Etc/GMT{(time.gmtime().tm_hour - local_hour + 12) % 24 - 12:+}"
    async with harness_with_scenarios(["thriving", "declining"]) as (harness, _):
        timeline = await harness.visit("fleet.timeline", PHONE, settings={"zone": zone})
        assert re.search(r" sim(ulated)? *[─╷]", timeline.lines[3])
        assert re.search(r"● trade  (buy|sell) ", timeline.text)
        assert not re.search(r"(buy|sell) [\w/]*…", timeline.text)


async def test_a_small_screen_cuts_none_of_our_own_labels():
    async with harness_with_scenarios(["thriving", "declining"]) as (harness, _):
        assert "decline" in (await harness.visit("hearth.overview", SMALL)).text
        for screen, pane, tab, wanted in (
            ("hearth.overview", "Vitality", "2", r"vitality \d+\.\d%"),
            ("fate.graveyard", "Tombstones", "2", r"terminal \d+%"),
            ("world.clade", "Peers", "1", "4 Coordination"),
            ("fate.evaluation", "Shadow Strategy", "down", "ITS GAIN"),
        ):
            visit = await harness.visit(screen, SMALL)
            visit.shell.workspace.navigator.screen.lock(pane)
            await visit.settle()
            await visit.press("enter", tab)
            visit.resize(*PHONE)
            assert re.search(wanted, await visit.settle()), visit.text


async def test_the_chambers_legends_and_the_palaces_facts_are_whole_or_absent_on_a_phone():
    async with harness_with_scenarios(["thriving"]) as (harness, _):
        visit = await enter_replay(harness, harness.view().state.dreams[-1].id, PHONE)
        for phase in "12345":
            await visit.press(phase)
            assert visit.lines[-3].strip() and "…" not in visit.lines[-3]
        visit = await harness.visit(None, PHONE)
        visit.shell.workspace.open(visit.shell.workspace.modal_for("palace", ""))
        await visit.settle()
        assert "Fog" in visit.lines[-4] and "…" not in visit.lines[-4]
