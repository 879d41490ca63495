import time
from decimal import Decimal

from golem.books.queries import Books
from service.doors.viewer.host import ViewerHost
from tests.support.harness import simulated_harness
from tests.support.ledger import kit_ledger, pane_text, rows_of, scripted_ledger
from tests.support.scripted import snapshot
from tests.support.verbs import ssh
from tests.support.waiting import until

DAY = 86_400
SALE = {"side": "sell", "amount": "0.1", "price": "3000", "effect": "reduces"}


def past():
    return [
        SALE | {"id": "1", "at": time.time() - 3 * DAY, "asset": "ETH/USDT", "pnl": "12.5", "reason": "roi"},
        SALE
        | {"id": "2", "at": time.time() - DAY - 7200, "asset": "SOL/USDT", "pnl": "-4.25", "reason": "stop"},
        SALE | {"id": "3", "at": time.time() - 45 * DAY, "asset": "ADA/USDT", "pnl": "100", "reason": "roi"},
    ]


async def books_at(ledger, screen, pane=""):
    visit = await ledger.harness.visit(screen, (160, 48))
    if pane:
        visit.shell.workspace.go(screen, pane)
        await visit.settle()
    return visit


async def test_the_keys_step_through_periods():
    async with kit_ledger(past(), unit="USDT") as (ledger, _):
        visit = await books_at(ledger, "fleet.books")
        assert "realised +8.25" in pane_text(visit, "Profit")
        await visit.type("-")
        assert "realised +100.00" in pane_text(visit, "Profit")
        await visit.type("ppppp")
        assert "All time" in visit.text and "realised +108.25" in pane_text(visit, "Profit")


async def test_enter_on_a_figure_lists_its_trades_and_opens_one():
    async with kit_ledger(past(), unit="USDT") as (ledger, _):
        visit = await books_at(ledger, "soma.books", "Figures")
        text = await visit.press("down", "enter")
        assert "profits: last 30 days" in text.lower() and "ETH/USDT" in text
        assert "SOL/USDT" not in text and "ADA/USDT" not in text
        listing = visit.shell.workspace.topmost()
        text = await visit.press("enter")
        assert "0.1 ETH" in text
        assert visit.shell.workspace.topmost() is not listing


async def test_enter_on_a_line_lists_only_its_trades():
    async with kit_ledger(past(), unit="USDT") as (ledger, _):
        visit = await books_at(ledger, "soma.books", "Lines")
        await visit.type("bbbb")
        assert "EXIT REASON" in visit.text
        text = await visit.press("down", "enter")
        assert "SOL/USDT" in text and "ETH/USDT" not in text


async def test_enter_on_a_day_lists_its_trades():
    async with kit_ledger(past(), unit="USDT") as (ledger, _):
        visit = await books_at(ledger, "soma.books", "Calendar")
        assert "+12.50" in pane_text(visit, "Calendar") and "-4.25" in pane_text(visit, "Calendar")
        text = await visit.press("left", "left", "left", "enter")
        assert "ETH/USDT" in text and "SOL/USDT" not in text


async def test_the_screen_exports_the_figures_of_the_verb():
    async with kit_ledger(past(), unit="USDT") as (ledger, _):
        visit, saved = await books_at(ledger, "fleet.books", "Lines"), []
        visit.save = lambda _, text: saved.append(text) or True
        await visit.command("export")
        [ours] = rows_of(saved[0])
        [theirs] = (await ledger.verb("report --by golem --since 29d --json")).json["rows"]
        assert Decimal(ours["realised"]) == Decimal(theirs["realised"]) == Decimal("8.25")


async def test_ours_fills_portfolio_and_status_where_it_sends_none():
    async with kit_ledger(unit="USDT") as (ledger, golem):
        golem.trade(**SALE, asset="ETH/USDT", pnl="7")
        golem.tick(nav=1007, positions=[])
        await until(lambda: ledger.harness.view().state.performance.worth.amount == 1007)
        text = (await ledger.verb("status")).stdout
        assert "+7.00~" in text and "~ by our books, which lack part of the 24 hours" in text
        assert "24h ours in part" in (await books_at(ledger, "soma.portfolio")).text


async def test_its_own_figure_stands_beside_ours():
    async with scripted_ledger() as (ledger, golem):
        await golem.send(snapshot(5) | {"performance": {"nav_usdc": 1000, "pnl_24h": 55.5, "positions": []}})
        await until(lambda: ledger.harness.view().state.performance.pnl_24h == 55.5)
        text = pane_text(await books_at(ledger, "soma.books"), "Figures")
        assert "24 hours, its own +55.50" in text and "24 hours, ours in part 0.00" in text


async def test_f3_on_two_golems_gives_their_curves_and_figures():
    async with simulated_harness(golems=2, scenario="thriving,crash") as (harness, _):
        visit = await harness.visit("fleet.golems", (120, 40))
        text = await visit.press("home", "f3", "f3", "down", "f3")
        rows = (await ssh(harness.runtime, harness.caller(), "report --by golem --json")).json["rows"]
        assert all(f"{row['key']}, simulated, USDC" in text for row in rows)
        assert all(f"{Decimal(row['realised']):+,.2f}" in text for row in rows)
        assert "False" not in text and "profit factor" in text


async def test_a_viewer_without_a_grant_sees_nothing_of_a_golem():
    async with kit_ledger(past(), unit="USDT") as (ledger, _):
        host = ViewerHost(ledger.harness.runtime, await ledger.harness.add_user("kim"))
        answer = await until(lambda: host.books(Books(golems=(ledger.key,))).value)
        assert answer.books == ()
