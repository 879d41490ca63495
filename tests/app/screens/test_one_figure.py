"""One name has one figure wherever it stands, and a list that was cut says so."""

import re
import time
from itertools import product

import pytest
from aiohttp import web
from msgspec.structs import replace

from bardo_kit import Golem
from golem.oracle.queries import OracleCheck
from golem.roles import Role
from golem.values import Phase
from scripts.agent_harness import add_agent, harness_with_agent
from scripts.harness import open_harness
from service.accounts.golems import tag_golems
from service.accounts.grants import set_grant
from tests.support.harness import simulated_harness
from tests.support.ledger import rows_of
from tests.support.scripted import scripted, snapshot
from tests.support.verbs import ssh
from tests.support.waiting import until


async def test_the_status_bars_accuracy_is_the_oracles_and_leads_there():
    golem = Golem("walker", every=60, folder=None)
    golem.tick(nav=1)
    async with harness_with_agent(golem) as harness:
        for number in range(100):  # 60 in all, and 20 in the last 50
            golem.resolve(golem.predict(domain="price", confidence=0.6), right=number < 50 or number % 5 == 0)
        await harness.catch_up()
        visit = await harness.visit()
        await visit.wait_for("Acc: 60%")
        assert visit.host.read(harness.keys["walker"], OracleCheck()).value.whole.accuracy == 0.6

        visit.shell.click(visit.lines[-2].index("Acc"), len(visit.lines) - 2)
        assert "FATE › Overview" in await visit.settle()


@pytest.mark.parametrize("golems", [3, 6])
async def test_a_simulated_golem_keeps_its_label_in_the_sidebar_in_every_phase(golems):
    async with simulated_harness(golems=golems, past_ticks=1) as (harness, _):
        heard = harness.view()
        for phase, width in product(Phase, (80, 120, 160)):
            visit = await harness.visit(None, (width, 40))
            state = replace(heard.state, vitality=replace(heard.state.vitality, phase=phase))
            visit.host.view = lambda _, state=state: replace(heard, state=state)
            visit.resize(width, 41)
            await visit.settle()

            labels = sum(bool(re.search(r"\bsim\b", line[:16])) for line in visit.lines)
            assert state.phase is phase and labels == golems, visit.text
            assert any(phase[:3] in line[:16] for line in visit.lines), visit.text


async def test_status_gives_the_dead_no_runway_and_does_not_wait_for_them_to_report():
    async with simulated_harness(golems=3, past_ticks=1) as (harness, sim):
        sim.force_death()
        sim.finish_dying()
        await until(lambda: harness.view().state.mode == "dead")
        text = (await ssh(harness.runtime, harness.caller(), "status")).stdout
        hermes = (await ssh(harness.runtime, harness.caller(), "ask status of all")).stdout
        dead = (await ssh(harness.runtime, harness.caller(), "status quill --json")).json

    assert text.startswith("Simulated: 2 of 2 reporting, 1 dead")
    assert "2 of 2 reporting" in hermes
    assert dead["golems"][0]["runway_hours"] is None and dead["reporting"] == 0


async def test_status_and_the_fleet_total_paper_and_granted_agents_apart_with_no_dashes():
    real, paper = (
        Golem(name, every=60, folder=None, unit="USDT", paper=name == "dry") for name in ("live", "dry")
    )
    real.tick(nav=100, positions=[])
    paper.tick(nav=7000, positions=[{"asset": "ETH", "size": 1}])
    async with harness_with_agent(real) as harness:
        core, ops = harness.runtime.core, harness.caller()
        await add_agent(harness, "dry", paper.serve("127.0.0.1:0").url)
        kim = await harness.add_user("kim")
        await tag_golems(core, ops, [harness.keys["live"]], ["prod"])
        await set_grant(core, ops, harness.keys["live"], core.access.user("kim"), Role.VIEWER)
        text = (await ssh(harness.runtime, ops, "status")).stdout
        granted = (await ssh(harness.runtime, kim, "status --tag prod")).stdout
        fleet = (await harness.visit("fleet.golems", (80, 24))).text
        paper.close()

    assert text.startswith("1 of 1 reporting; NAV 100.00 USDT across 1\n")
    assert "Paper: 1 of 1 reporting; NAV 7,000.00 USDT across 1\n" in text
    assert not re.search(r" -( |$)|RUNWAY|PHASE", text, re.MULTILINE), text
    assert granted.startswith("ops's: 1 of 1 reporting")
    assert "PAPER 1 of 1 reporting · 7,000.00 USDT across 1" in fleet and "dry paper" in fleet
    assert not re.search("—|unknown|7,100", fleet), fleet


async def test_a_nav_gone_old_is_out_of_the_total_which_says_so():
    golem = Golem("walker", every=5, folder=None, unit="USDT")
    golem.tick(nav=100, prices_frozen_since=time.time() - 600)
    async with harness_with_agent(golem) as harness:
        text = (await ssh(harness.runtime, harness.caller(), "status")).stdout

    assert text.startswith("1 of 1 reporting, 1 old NAV left out\n") and "its prices are frozen" in text


async def test_status_says_what_it_could_not_read():
    async with open_harness() as harness, scripted(mortal(nav_usdc=9, positions=[7, {}])) as golem:
        await add_agent(harness, "quill", golem.url)

        assert (
            "quill: 1 of 2 positions unreadable"
            in (await ssh(harness.runtime, harness.caller(), "status")).stdout
        )


def mortal(**performance):
    parts = {"vitality": {"composite": 0.9}, "performance": performance}
    return lambda frame: [snapshot() | parts] if "subscribe" in frame else []


async def test_a_loan_without_a_value_is_still_shown_with_its_health():
    loan = {
        "id": "l1",
        "kind": "loan",
        "protocol": "Aave",
        "name": "ETH loan",
        "value_usd": None,
        "health": 1.02,
    }

    async def offer(_):
        return web.json_response({"version": 1, "resources": ["portfolio"]})

    async def portfolio(_):
        return web.json_response({"nav_usd": 1000, "positions": [loan]})

    routes = {"/api/v1/x/1": offer, "/api/v1/x/1/portfolio": portfolio}
    async with open_harness() as harness, scripted(mortal(nav_usdc=1000), routes=routes) as golem:
        await add_agent(harness, "quill", golem.url)
        visit = await harness.visit("soma.portfolio")

        assert "1.02 DANGER" in visit.text and "value unknown" in visit.text
        assert "can't be resized" in await visit.press("enter", "a")


@pytest.mark.parametrize("odd", [7, {"protocol": "Aave", "value_usdc": None}], ids=["unreadable", "unvalued"])
async def test_what_could_not_be_read_is_never_called_elsewhere(odd):
    positions = [{"protocol": "Aave", "value_usdc": 50}, odd]
    async with open_harness() as harness, scripted(mortal(nav_usdc=1000, positions=positions)) as golem:
        await add_agent(harness, "quill", golem.url)
        text = (await harness.visit("soma.portfolio")).text

    assert "Elsewhere" not in text and re.search(r"not read.*\$950\.00 +95%", text), text


async def test_five_thousand_positions_on_one_venue_are_all_on_it():
    positions = [{"protocol": "Aave", "value_usdc": 1, "entry_tick": tick} for tick in range(5000)]
    async with open_harness() as harness, scripted(mortal(nav_usdc=5000, positions=positions)) as golem:
        await add_agent(harness, "quill", golem.url)
        text = (await harness.visit("soma.portfolio")).text

    assert "Elsewhere" not in text and re.search(r"Aave.*\$5,000\.00 +100%", text), text


async def test_status_the_fleet_and_hermes_count_doubles_once_and_twins_twice():
    async with (
        open_harness() as harness,
        scripted(mortal(nav_usdc=1000)) as one,
        scripted(mortal(nav_usdc=1000)) as twin,
    ):
        for name, golem in (("quill", one), ("again", one), ("twin", twin)):
            await add_agent(harness, name, golem.url)
        status, counted, total = [
            (await ssh(harness.runtime, harness.caller(), line)).stdout
            for line in ("status", "ask status of all", "ask total NAV")
        ]
        fleet = (await harness.visit("fleet.golems", (160, 40))).text

    assert status.startswith("2 of 2 reporting, 1 double counted once; NAV 2,000.00 USDC across 2\n")
    assert "2 of 2 reporting" in counted and "2 of 2 reporting" in fleet
    assert re.search(r"Total NAV is \$?2,000\.00.*across 2 of 2", total), total


async def test_each_row_of_the_fleets_export_names_its_own_golem():
    async with simulated_harness(golems=3, past_ticks=1) as (harness, _):
        visit, saved = await harness.visit("fleet.golems"), []
        visit.save = lambda _, text: saved.append(text) or True
        await visit.command("export")

    rows = rows_of(saved[0])
    assert sorted(row["golem"] for row in rows) == sorted(harness.keys)
    assert all(re.fullmatch(r"\d{4}-.*Z", row["as_of"]) for row in rows)


async def test_all_running_costs_and_those_of_models_have_different_names():
    async with simulated_harness(past_ticks=1) as (harness, _):
        operations = (await harness.visit("hearth.operations", (200, 60))).text
        inference = (await harness.visit("mind.inference", (200, 60))).text

    assert "RUNNING COSTS" in operations and "MODEL COST" not in operations
    assert "MODEL COST" in inference and "RUNNING COSTS" not in inference
