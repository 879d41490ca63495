"""The depth stack, the chrome and the keys that work everywhere."""

import csv
import io
import json
import re
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from app.canvas.cells import VEIL_MASK, VEIL_SHIFT, Veil
from app.panes.pane import Modal
from app.panes.sheets import Fact, sheet
from app.screens import registry
from app.shell.command_palette import rank
from golem.state import Urgency
from scripts.harness import open_harness
from service.accounts.golems import add_golem
from service.pool.timing import Timing
from tests.support.harness import go_offline, simulated_harness
from tests.support.simulator import running


def place(visit):
    return visit.shell.workspace.navigator.screen.spec.name


def veils(visit):
    return set(np.unique((visit.cells & np.uint64(VEIL_MASK)) >> np.uint64(VEIL_SHIFT)).tolist())


def locate(visit, text):
    return next((line.index(text), y) for y, line in enumerate(visit.lines) if text in line)


def nest(depth):
    deeper = Fact("Deeper", f"to {depth + 1}", opens=lambda _: nest(depth + 1))
    return Modal.of(f"Level {depth}", sheet(lambda _: [deeper]))


async def test_enter_goes_deeper_backspace_one_step_back_and_escape_home():
    async with simulated_harness(past_ticks=5) as (harness, _):
        visit = await harness.visit("hearth.operations", (200, 60))
        assert "HEARTH › Operations › Tick Log" in visit.lines[-2]

        assert "[LOCKED]" in await visit.press("enter")
        assert Veil.BESIDE_LOCK in veils(visit)
        assert "[MODAL]" in await visit.press("enter")
        assert Veil.BEHIND_MODAL in veils(visit)
        assert "[MODAL]" not in await visit.press("backspace")
        assert "[LOCKED]" not in await visit.press("backspace")

        visit.shell.workspace.open(nest(1))
        assert "⌈ Level 41 ⌋" in await visit.press(*["enter"] * 40)
        assert "⌈ Level 41 ⌋" not in await visit.press("backspace")
        assert "Level" not in await visit.press("escape")
        assert veils(visit) == {Veil.NONE}


async def test_tabs_digits_letters_and_the_palette_lead_to_screens_that_keep_their_place():
    async with simulated_harness(past_ticks=5) as (harness, _):
        visit = await harness.visit()
        for keys, name in [
            (["tab"], "mind.pipeline"),
            (["3"], "mind.playbook"),
            (["shift+tab"], "hearth.overview"),
            (["tab"], "mind.playbook"),
            (["k"], "soma.custody"),
            (["x"], "fate.mortality"),
            (["d"], "mind.dreams"),
            (["f7"], "mind.chain"),
            (["f10"], "mind.technical"),
            ([*":w3", "enter"], "world.lethe"),
            ([*":sanct", "enter"], "soma.sanctum"),
        ]:
            await visit.press(*keys)
            assert place(visit) == name

        await visit.command("m2")
        await visit.press("enter", "down", "down", "j")
        chosen = visit.shell.workspace.element()
        await visit.press("escape", "tab", "shift+tab", "enter")
        assert visit.shell.workspace.element().name == chosen.name


def test_the_palette_ranks_a_prefix_over_a_word_start_over_a_substring():
    ranks = [rank(name, "tra") for name in ("trades", "soma trades", "contrast", "budget")]
    assert ranks == [1, 2, 3, None]


def test_a_mistyped_screen_names_the_nearest():
    with pytest.raises(LookupError, match=r"Did you mean mind\.grimoire"):
        registry.find_screen("grimoire")


async def test_help_compare_export_fold_and_the_drawer():
    async with simulated_harness(past_ticks=5) as (harness, sim):
        sim.force_trade()
        sim.force_trade()
        await harness.catch_up()
        visit = await harness.visit("soma.trades")

        assert registry.SCREENS["soma.trades"].help[:30] in await visit.press("f1")
        assert "lock pane" in await visit.press("escape", "?")
        assert "Marked" in await visit.press("escape", "enter", "f3")
        assert "quill: " in await visit.press("down", "f3")

        await visit.press("backspace")
        await visit.command("export json")
        await visit.command("export")
        rows = json.loads(visit.clipboard[0])
        assert len(rows) == len(list(csv.DictReader(io.StringIO(visit.clipboard[1])))) >= 2
        assert {(row["golem"], row["simulated"]) for row in rows} == {("quill", True)}
        assert "The formats are csv, json, text" in await visit.command("export pdf")

        assert "— quill" in await visit.press("escape", "escape", "f2")
        assert "— quill" not in await visit.press("f2")
        unfolded = len(visit.text.split())
        assert len((await visit.press("-")).split()) < unfolded


async def test_settings_apply_at_once_are_stored_and_a_bad_one_names_the_fix():
    async with simulated_harness(past_ticks=5) as (harness, _):
        visit = await harness.visit()
        await visit.command("speed 2")
        await visit.command("set reduced-motion")
        assert "0.5" in await visit.command("speed 9")

        later = (await harness.visit()).shell.preferences
        assert (later.speed, later.reduced_motion) == (2, True)


async def test_times_carry_the_users_zone_and_a_fast_clock_gives_no_negative_age():
    async with simulated_harness(past_ticks=5) as (harness, sim):
        sim.skew_clock(300)
        sim.step()
        await harness.catch_up()
        visit = await harness.visit(settings={"zone": "Europe/Berlin"})

        berlin = datetime.fromtimestamp(visit.shell.workspace.viewer_state.now, ZoneInfo("Europe/Berlin"))
        assert berlin.strftime("%Z") in visit.lines[0]
        assert not re.search(r"-\d+[smh] ago|live -", visit.text)


async def test_the_mouse_picks_windows_tabs_and_golems():
    async with simulated_harness(golems=2, past_ticks=5) as (harness, _):
        visit = await harness.visit()
        visit.shell.click(*locate(visit, "SOMA"))
        await visit.settle()
        visit.shell.click(*locate(visit, "Budget"))
        await visit.settle()
        visit.shell.click(*locate(visit, "wren"))
        assert place(visit) == "soma.budget"
        assert "wren SIMULATED" in await visit.settle()


async def test_toasts_last_by_urgency_and_a_critical_one_stays_until_dismissed():
    async with simulated_harness(past_ticks=5) as (harness, _):
        visit = await harness.visit()
        for urgency in (Urgency.NORMAL, Urgency.HIGH, Urgency.CRITICAL):
            visit.shell.notify(f"a {urgency.name} notice", urgency)
        began = visit.shell.workspace.viewer_state.now
        for seconds, left in ((4, 3), (5.1, 2), (10.1, 1), (600, 1)):
            visit.skip(began + seconds - visit.now)
            assert visit.text.count(" notice") == left

        assert " notice" in await visit.press("tab", "enter", "space", "backspace")
        assert place(visit) == "mind.pipeline"
        assert " notice" not in await visit.press("ctrl+d")


async def test_news_dots_a_window_and_offline_is_said_in_words():
    async with simulated_harness(past_ticks=5) as (harness, sim):
        visit = await harness.visit()
        sim.force_trade()
        await visit.wait_for("SOMA•")
        await visit.command("s2")
        assert "SOMA•" not in await visit.command("h1")

        await go_offline(harness, sim)
        status = (await visit.wait_for("[RECONNECTING...]")).splitlines()[-2]
        assert "read-only" in status
        assert re.search(r"data \d+\w.* old", status)


@pytest.mark.parametrize("golems", [1, 3, 50])
async def test_the_sidebar_keeps_the_selected_golem_in_sight(golems):
    # At the real pace of redialling: the others are not there, and fifty brisk links would take the core.
    async with running(past_ticks=1) as sim, open_harness(timing=Timing()) as harness:
        await harness.add_golem("quill", sim.url, sim.server.stations[0])
        await harness.catch_up()
        for number in range(1, golems):
            await add_golem(harness.runtime.core, harness.caller(), f"g{number}", f"{sim.url}/g/2")
        visit = await harness.visit()
        await visit.press("escape", "ctrl+up")
        sidebar = "\n".join(line[:12] for line in visit.lines[2:-2])
        assert {1: "ECO", 3: "▸g2", 50: "▸g49"}[golems] in sidebar
        assert golems < 50 or "50/50" in sidebar
