import re

import pytest

from app import words
from app.canvas.text import lines_of
from app.screens.soma.curves import joined, resampled
from app.widgets.chart import ChartLine
from golem import state
from golem.extension.values import Point
from golem.history import Curve
from simulator.model import trading
from simulator.model.records import Cost
from tests.support.harness import go_offline, simulated_harness
from tests.support.waiting import until

SIZES = ((80, 24), (120, 40), (200, 60))
WIDE = (200, 60)


def pane_text(visit, title):
    x, y, width, height = visit.shell.workspace.navigator.top.regions[title]
    return "\n".join(line[x : x + width] for line in visit.lines[y : y + height])


def sums(text):
    return [float(sign + digits.replace(",", "")) for sign, digits in re.findall(r"([+-]?)\$([\d,.]+)", text)]


async def each_tab(visit, *wanted):
    for number, text in enumerate(wanted, 1):
        assert text in await visit.press(str(number))


@pytest.mark.parametrize("plain", [False, True])
async def test_the_figures_on_screen_agree(plain):
    async with simulated_harness(scenario="thriving", past_ticks=60, plain=plain) as (harness, sim):
        portfolio, budget = sim.golem.portfolio, sim.golem.budget
        visit = await harness.visit("soma.portfolio", WIDE)
        cards = re.findall(r"│ (\$[\d,]+\.\d\d) ", pane_text(visit, "Positions"))
        assert len(cards) == len(portfolio.positions) + 1
        assert sum(sums(" ".join(cards))) == pytest.approx(portfolio.nav, abs=0.05)
        nav, *parts = sums(pane_text(visit, "Allocation"))
        assert sum(parts) == pytest.approx(nav, abs=0.05)
        assert nav == pytest.approx(portfolio.nav, abs=0.01)

        await visit.press("2")
        realised, gas, _ = sums(pane_text(visit, "Tally"))
        assert realised == pytest.approx(portfolio.realised, abs=0.01) != 0
        assert f"from {len(sim.golem.trades)} trades" in visit.text
        unrealised = sum(position.pnl for position in portfolio.positions.values())
        assert realised + unrealised == pytest.approx(nav + portfolio.drawn - portfolio.capital, abs=0.02)

        await visit.press("4")
        burn = budget.burn_per_hour(sim.golem.now)
        assert f"burns    {words.money(burn)}/h" in visit.text
        total, *parts = sums(pane_text(visit, "Allocation"))
        assert sum(parts) == pytest.approx(total, abs=0.03)
        if not plain:
            assert total == pytest.approx(burn, abs=0.01)
            assert gas == pytest.approx(budget.spent["gas"], abs=0.01)


@pytest.mark.parametrize("world", ["full", "plain", "offline"])
async def test_a_trade_leads_to_its_permit_and_its_tick(world):
    async with simulated_harness(plain=world == "plain", past_ticks=3) as (harness, sim):
        permit_id = sim.force_permit()
        trade = sim.commit(permit_id)
        await harness.catch_up()
        if world == "offline":
            await go_offline(harness, sim)
        for size in SIZES if world == "full" else SIZES[:1]:
            visit = await harness.visit("soma.trades", size)
            await visit.press("enter", "y", "enter", "down", "y")
            assert visit.clipboard == [trade.tx_hash] * 2
            await each_tab(visit, "PRICE AND COST", "Decided at", "realised no profit", "Deciding")
            text = await visit.press("1", "up", "enter")
            assert f"Permit {permit_id}" in text
            assert "COMMITTED" in text
            assert "Pipeline" in await visit.press("enter")
            assert visit.shell.workspace.navigator.top.modal.topic == f"tick:{trade.permit.tick}"


async def test_the_links_run_on_to_the_knowledge_that_was_used():
    async with simulated_harness(scenario="thriving") as (harness, sim):
        trade = next(t for t in reversed(sim.golem.trades) if t.permit and t.permit.entry_ids)
        visit = await harness.visit("soma.trades")
        await visit.type(f"/{trade.tx_hash}")
        assert "from 1 trade" in await visit.press("enter")
        assert "KNOWLEDGE USED" in await visit.press("enter", "enter", "enter", "2")
        await visit.press("enter")
        kind, _, entry_id = visit.shell.workspace.navigator.top.modal.topic.partition(":")
        assert kind in ("entry", "heuristic")
        assert entry_id in trade.permit.entry_ids


async def test_a_pending_permit_is_cancelled_from_the_tree_and_a_signature_lights_it():
    async with simulated_harness(past_ticks=3) as (harness, sim):
        permit_id = sim.force_permit()
        await harness.catch_up()
        visit = await harness.visit("hearth.overview")
        text = await visit.press("k")
        assert "DELEGATION" in text
        assert f"of ${sim.golem.spending_limit:,.0f} a day" in text
        await visit.press("right", "enter", "y", "down", "y")
        assert visit.clipboard == [sim.golem.identity.owner_address, sim.golem.identity.wallet_address]
        assert "expires in" in await visit.press("down", "enter")
        assert "quill will not buy" in await visit.press("c")
        await visit.press("y")
        await visit.wait_for("CANCELLED")
        assert sim.golem.permits[permit_id].state == "cancelled"
        assert "Too late to cancel" in await visit.press("c")

        await visit.press("escape")
        sim.force_trade()
        await harness.catch_up()
        await visit.settle()
        signed_at = harness.view().state.permits[-1].closed_at
        for after, lit in ((0.5, True), (3, False)):
            visit.shell.workspace.changed = True
            picture = visit.shell.paint(signed_at + after)
            assert ("signed ─" in "".join(lines_of(picture.cells))) is lit


async def test_a_position_is_resized_and_closed():
    async with simulated_harness(scenario="thriving", past_ticks=3) as (harness, sim):
        golem = sim.golem
        position = next(iter(golem.portfolio.positions.values()))
        for size in SIZES:
            visit = await harness.visit("soma.portfolio", size)
            await visit.press("enter", "enter")
            await each_tab(visit, words.money(position.value), position.protocol, "Share of NAV", "WAY OUT")
        await visit.press("a")
        assert "is a number from 0" in await visit.type("1,5")
        await visit.press(*["backspace"] * 3)
        assert "Takes out" in await visit.type("500")
        await visit.press("enter", "y")
        sim.commit(golem.pending[-1].id)
        assert position.value == pytest.approx(500, abs=1)

        await visit.press("e", "y")
        sim.commit(golem.pending[-1].id)
        assert position.id not in golem.portfolio.positions
        await harness.catch_up()
        await visit.wait_for("no longer holds")


async def test_a_weak_loan_and_a_spent_cap_are_named():
    async with simulated_harness(scenario="thriving", past_ticks=3) as (harness, sim):
        golem = sim.golem
        loan = golem.portfolio.of_kind("loan")[0]
        loan.debt *= loan.health / 1.15
        golem.budget.charge(Cost(at=golem.now, tick=golem.tick, category="other", usd=golem.cap))
        await harness.catch_up()
        visit = await harness.visit("soma.portfolio")
        await visit.wait_for("1.15 DANGER")
        await visit.press("4")
        assert "● Hard cap" in visit.text
        assert "██░░██░░" in visit.text


async def test_the_sanctum_quotes_and_executes_once():
    async with simulated_harness(scenario="thriving", past_ticks=3) as (harness, sim):
        for size in SIZES:
            visit = await harness.visit("soma.sanctum", size)
            await visit.press("enter", "enter")
            await each_tab(visit, "TVL", "niswap", "niswap", "Risk score")
        visit = await harness.visit("soma.budget")
        assert "F8 EXECUTE" in await visit.command("execute")
        assert "Nothing was sent. Type the amount" in await visit.press("f8")
        assert "Morpho" not in await visit.press("alt+c", "alt+c")
        assert "Curve" not in await visit.command("chain base")
        await visit.press("enter", "right")
        assert "would be blocked" in await visit.type("9999999")
        await visit.press(*["backspace"] * 7)
        assert "buy 250 USDC of ETH on Uniswap" in await visit.type("250")
        waiting = len(sim.golem.pending)
        assert "at least" in await visit.command("execute")
        assert len(sim.golem.pending) == waiting
        await visit.press("y", "f8", "y")
        assert [trading.describe(p.intent) for p in sim.golem.pending[waiting:]] == [
            "buy 250 USDC of ETH on Uniswap"
        ]


async def test_a_plain_golem_is_asked_in_words_that_are_seen_first():
    async with simulated_harness(scenario="thriving", plain=True, past_ticks=3) as (harness, sim):
        visit = await harness.visit("soma.custody")
        assert "DELEGATION TREE" in visit.text
        assert sim.golem.identity.wallet_address in visit.text
        await visit.press("1", "enter", "enter")
        assert "doesn't report this position's risks" in await visit.press("3")
        assert "Exit position Morpho vault from tick" in await visit.press("e")
        await visit.press("n", "escape", "5", "enter", "right")
        await visit.type("250")
        assert "Deposit 250 USDC on Morpho." in await visit.press("f8")
        assert not sim.commands
        await visit.press("y")
        await until(lambda: "Deposit 250 USDC on Morpho." in str(sim.commands))


async def test_addresses_stay_whole_beside_custody_events_of_earlier_days():
    async with simulated_harness(scenario="thriving", plain=True, past_ticks=3) as (harness, sim):
        visit = await harness.visit("soma.custody")
        visit.skip(3 * 86_400)
        text = await visit.settle()
        assert sim.golem.identity.wallet_address in text and sim.golem.identity.owner_address in text
        assert "Delegated to" in await visit.press("enter", "end")


async def test_offline_the_figures_stay_and_nothing_is_sent():
    async with simulated_harness(scenario="thriving", past_ticks=3) as (harness, sim):
        await go_offline(harness, sim)
        visit = await harness.visit("soma.portfolio")
        assert words.money(sim.nav) in visit.text
        assert "Read-only" in await visit.press("enter", "e")
        for tab in "345":
            assert "stale" in await visit.press(tab)


def test_the_golems_own_account_never_fills_a_gap_in_our_record():
    values = (1.0, 1.0, None, None, 2.0)
    gap = state.Gap("g", 120, until=140)
    curve = Curve(
        start=100, end=150, values=values, lows=values, highs=values, words=(None,) * 5, gaps=(gap,)
    )
    line = joined([Point(at, 7.0) for at in (80, 90, 130)], ChartLine.of_curve(curve))
    assert line.ys == [7.0, 7.0, *values]
    assert None in resampled(line, 40)
