"""Every total covers the whole record, is exact, and counts each fill once."""

import json
import time
from datetime import datetime
from decimal import Decimal
from random import Random

import pytest

from golem.amounts import exact_sum, format_amount
from service.history.trades import export
from service.pool import trade_backfill
from tests.support.ledger import (
    event,
    kit_ledger,
    listing,
    pane_text,
    realised,
    restart,
    rows_of,
    scripted_ledger,
)
from tests.support.waiting import until


def swap(sequence, at=None, **fields):
    return event("swap_executed", sequence, at, **{"pair": "ETH/USDC", "side": "sell"} | fields)


def reported(number, at, **fields):
    return {"id": f"t-{number}", "at": round(at * 1000), "kind": "swap", "assets": "ETH/USDC"} | fields


@pytest.mark.field(case=32)
async def test_every_tally_chart_filter_and_export_covers_all_three_hundred():
    async with scripted_ledger() as (books, golem):
        start = time.time() - 400
        results = [-10] * 100 + [1] * 200
        await golem.send(*(swap(n, start + n, pnl_usd=pnl) for n, pnl in enumerate(results, 1)))
        await books.heard(300)

        visit = await books.visit()
        assert "-$800.00 from 300 trades" in pane_text(visit, "Tally")
        assert "300 67% -$800.00" in pane_text(visit, "Groups")
        await visit.command("export")
        assert visit.saved == [(await books.verb("trades --csv")).stdout]
        assert realised(rows_of(visit.saved[0]), "USD") == -800
        visit.skip(60)  # past the toast
        await visit.press("enter", "f", "f")
        assert "-$1,000.00 from 100 trades" in pane_text(visit, "Tally")
        await visit.press("escape")
        await visit.command("export json")
        assert len(json.loads(visit.saved[1])) == 100

        chart = await books.visit()
        await chart.press("up", "left", "enter")
        assert "-$800" in pane_text(chart, "Realised Profit").splitlines()[1]
        assert "quill: 300 trades realised -$800.00." in (await books.verb("trades")).stdout
        assert "Realised: -$800.00" in (await books.verb("ask trades of quill")).stdout


@pytest.mark.field(case=33)
@pytest.mark.parametrize(("zone", "offset"), [("UTC", "+00:00"), ("Asia/Tokyo", "+09:00")])
async def test_a_bare_date_takes_in_every_trade_of_its_day(zone, offset):
    moments = ("2025-12-30T23:59:59.999", "2025-12-31T00:00", "2025-12-31T23:59:59.999", "2026-01-01T00:00")
    stamps = [round(datetime.fromisoformat(moment + offset).timestamp() * 1000) for moment in moments]
    async with scripted_ledger() as (books, golem):
        await golem.send(*(event("fill", n, fill_id=f"f{n}", filled_at=at) for n, at in enumerate(stamps, 1)))
        await books.heard(4)
        await (await books.visit()).command(f"set zone {zone}")

        async def ids():
            return [row["id"] for row in await books.csv("--since 2025-12-31 --until 2025-12-31")] == [
                "f2",
                "f3",
            ]

        await until(ids)


@pytest.mark.field(case=34)
@pytest.mark.parametrize("quoted", [True, False])
async def test_amounts_keep_their_digits_from_the_wire_to_the_csv(quoted):
    large, small = "1234.123456789012345678", "0.00000123"
    frame = json.dumps(swap(1, amount_in=large, amount_out=small, pnl_usd=small, price=large))
    async with scripted_ledger() as (books, golem):
        await golem.send(frame if quoted else frame.replace(f'"{large}"', large).replace(f'"{small}"', small))
        await books.heard(1)

        [row] = await books.csv()
        assert [row[name] for name in ("amount_in", "amount_out", "pnl", "price")] == [
            large,
            small,
            small,
            large,
        ]
        [listed] = (await books.verb("trades --json")).json["trades"]
        assert (listed["amount_in"], listed["exact"]["amount_in"], listed["pnl"]) == (
            float(large),
            large,
            small,
        )
        for text in ((await books.visit((80, 24))).text, (await books.verb("trades")).stdout):
            assert "+$0.00000123" in text


@pytest.mark.field(case=35)
@pytest.mark.parametrize("identity", [{"fill_id": "f-1"}, {"tx_hash": "0xab"}])
async def test_a_fill_sent_again_or_after_a_restart_counts_once(identity):
    fill = {"pnl_usd": 5, "amount_in": 1, **identity}
    async with scripted_ledger() as (books, golem):
        await golem.send(swap(1, **fill), swap(2, **fill))
        # More than the state holds, so that only the store can know it.
        await golem.send(*(swap(n, tx_hash=f"0x{n}") for n in range(3, 63)))
        await books.heard(62)
        await restart(golem)
        await golem.send(swap(1, **fill))
        await books.heard(1)

        rows = await books.csv()
        assert (len(rows), realised(rows, "USD")) == (61, 5)


async def test_equal_fills_without_an_identity_count_apart_until_a_restart_sends_them_again():
    at = time.time() - 5
    twins = [swap(n, at, pnl_usd=5) for n in (1, 2)]
    async with scripted_ledger() as (books, golem):
        await golem.send(*twins, swap(3, at + 1))
        await books.heard(3)
        await restart(golem)
        await golem.send(*twins)
        await books.heard(2)
        assert realised(await books.csv(), "USD") == 10


async def test_a_trade_stamped_before_the_fifty_newest_is_stored():
    async with scripted_ledger() as (books, golem):
        await golem.send(*(swap(n) for n in range(1, 61)))
        await golem.send(event("fill", 61, fill_id="old", filled_at=1_500_000_000_000, pnl="7", unit="USD"))
        await books.heard(61)
        first = (await books.csv())[0]
        assert (first["id"], first["time"], first["pnl"]) == ("old", "2017-07-14 02:40:00Z", "7")


async def test_a_listed_trade_without_a_hash_hides_none_that_we_heard():
    now = time.time()
    listed = [reported(1, now - 9000, pnl_usd=1), reported(2, now - 20, pnl_usd=20, reasoning="It rose.")]
    async with scripted_ledger(listing(listed)) as (books, golem):
        await golem.send(swap(1, now - 20, pnl_usd=20), swap(2, now - 10, pnl_usd=300))
        await books.heard(2)
        assert [(row["pnl"], row["reason"]) for row in await books.csv()] == [
            ("1", ""),
            ("20", "It rose."),
            ("300", ""),
        ]


async def test_the_trades_of_another_life_are_never_summed_with_these():
    async with scripted_ledger() as (books, golem):
        await golem.send(swap(1, fill_id="1", pnl_usd=100))
        await books.heard(1)
        await restart(golem, "g-2")
        await until(lambda: books.harness.view().state.identity.golem_id == "g-2")
        await golem.send(swap(1, fill_id="1", pnl_usd=1), swap(2, fill_id="2", pnl_usd=2))
        await books.heard(2)

        visit = await books.visit()
        assert "+$3.00 from 2 trades" in visit.text and "not 1 of an earlier life" in visit.text
        text = (await books.verb("trades")).stdout
        assert "quill: 2 trades realised +$3.00." in text
        assert "quill, in an earlier life (g-1): 1 trade realised +$100.00." in text


async def test_unknown_gas_is_a_dash_and_collected_fees_are_profit_everywhere():
    async with scripted_ledger() as (books, golem):
        await golem.send(event("lp_rebalanced", 1, pool="ETH/USDC", fees_collected_usd="2.5"))
        await books.heard(1)
        tally = pane_text(await books.visit(), "Tally")
        assert "+$2.50 from 1 trade" in tally and "gas —" in tally and "$0.00" not in tally
        assert realised(await books.csv(), "USD") == Decimal("2.5")


async def test_a_list_that_cannot_be_read_whole_is_said_beside_the_total():
    listed = [reported(1, time.time() - 60, pnl_usd=1), {"id": "t-2", "at": "soon"}]
    async with scripted_ledger(listing(listed)) as (books, _):
        await books.settle()
        assert "part of its list was not read" in (await books.visit()).text
        assert "1 of 2 items unreadable" in (await books.verb("trades --csv")).stderr


async def test_an_agents_past_is_in_the_ledger_and_pages_nobody():
    old = {"asset": "ETH/BTC", "side": "sell", "amount": 1, "price": "0.05", "pnl": "-0.00000123"}
    fills = [old | {"id": f"p{n}", "at": 1_700_000_000 + n, "liquidated": True} for n in range(450)]
    async with kit_ledger(fills, unit="BTC", paper=True) as (books, _):
        assert "-0.00055350 BTC from 450 trades" in (await books.visit()).text
        assert {row["paper"] for row in await books.csv()} == {"True"}
        assert (
            "On paper: quill's realised profit on record is -0.00055350 BTC"
            in (await books.verb("ask total realised profit")).stdout
        )
        assert (await books.verb("alert list --all --json")).json["alerts"] == []


@pytest.mark.parametrize("seed", range(4))
async def test_screen_export_verb_and_hermes_give_one_exact_total(seed):
    """Each fill is listed, sent as an event any number of times, or both, in any order and in two units."""
    rng, now = Random(seed), time.time()
    fills = [
        {
            "fill_id": f"f{n}",
            "filled_at": round((now - rng.uniform(0, 90 * 86_400)) * 1000),
            "asset": rng.choice(("ETH", "SOL", "=1+1")),
            "side": "sell",
            "amount": "1",
            "price": "2",
            "unit": rng.choice(("USDT", "USDT", "BTC")),
            "tx_hash": rng.choice(("", "0xaa", f"0x{n:x}")),
            "pnl": str(Decimal(rng.randrange(-(10**22), 10**22)).scaleb(-rng.choice((18, 22, 28)))),
        }
        for n in range(rng.randrange(210, 700))
    ]
    listed = [fill for fill in fills if rng.random() < 0.7]
    sent = [fill for fill in fills for _ in range(rng.randrange(fill not in listed, 3))]
    rng.shuffle(sent)
    early, shown = len(listed) // 2, listed[: len(listed) // 2]
    async with scripted_ledger(listing(shown, "fills")) as (books, golem):
        await golem.send(*(event("fill", n, **fill) for n, fill in enumerate(sent, 1)))
        shown += listed[early:]
        await books.heard(len(sent))

        visit = await books.visit()
        screen = pane_text(visit, "Tally")
        await visit.command("export")
        rows, hermes = await books.csv(), (await books.verb("ask trades of quill")).stdout
        sums = {one["unit"]: one for one in (await books.verb("trades --json")).json["sums"]}
        assert rows_of(visit.saved[0]) == rows and len(rows) == len(fills)
        for unit in ("USDT", "BTC"):
            own = [Decimal(fill["pnl"]) for fill in fills if fill["unit"] == unit]
            total, written = exact_sum(own), format_amount(exact_sum(own), unit, signed=True)
            assert realised(rows, unit) == Decimal(sums[unit]["realised"]) == total
            assert f"{written} from {len(own)} trades" in screen
            assert written in hermes


@pytest.mark.limit("Ledger", "Trades in one `:export`")
async def test_an_export_past_its_limit_is_refused_whole_and_names_the_verb(monkeypatch):
    assert export.MAX_EXPORTED_TRADES == 200_000
    monkeypatch.setattr(export, "MAX_EXPORTED_TRADES", 3)
    async with scripted_ledger() as (books, golem):
        for count, saved in ((3, 1), (4, 0)):
            await golem.send(*(swap(n, fill_id=f"f{n}") for n in range(1 if saved else 4, count + 1)))
            await books.heard(count)
            visit = await books.visit()
            await visit.command("export")
            assert len(visit.saved) == saved
        assert "Not exported: 4 trades" in visit.text


@pytest.mark.limit("Ledger", "Trades read from")
async def test_a_list_past_its_limit_is_said_beside_the_total(monkeypatch):
    assert trade_backfill.MAX_LISTED_TRADES == 2_000_000
    monkeypatch.setattr(trade_backfill, "MAX_LISTED_TRADES", 400)
    listed = [reported(n, 1_700_000_000 + n, pnl_usd=1) for n in range(1000)]
    async with scripted_ledger(listing(listed)) as (books, _):
        await books.settle()
        ran = await books.verb("trades")
    assert "400 trades realised +$400.00" in ran.stdout and "had not ended after 400 trades" in ran.stderr
