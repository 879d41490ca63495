import time
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from scripts.harness import open_harness
from tests.support.ledger import event, kit_ledger, rows_of, scripted_ledger
from tests.support.verbs import ssh
from tests.support.waiting import until

LONG_AGO = datetime(2025, 10, 25, 21, 30, tzinfo=UTC).timestamp()  # 23:30 in Berlin
SALE = {"asset": "ETH/USDT", "side": "sell", "amount": "0.1", "price": "3000", "effect": "reduces"}
PAST = [
    SALE | {"id": "12-3", "at": LONG_AGO, "pnl": "1.123456789012345678", "fee": "0.04", "reason": "=roi()"},
    SALE | {"id": "2", "at": LONG_AGO + 3600, "pnl": "-0.5", "reason": "stop"},
]


async def ticked(books, golem, nav, **figures):
    golem.tick(nav=nav, **{"positions": []} | figures)
    await until(lambda: books.harness.view().state.performance.worth.amount == nav)


async def total(books, flags=""):
    return (await books.verb(f"report {flags} --json")).json["totals"][0]


async def test_days_are_those_of_the_zone():
    async with kit_ledger(PAST, unit="USDT") as (books, _):
        for zone, days in (
            ("UTC", [("2025-10-25", 2)]),
            ("Europe/Berlin", [("2025-10-25", 1), ("2025-10-26", 1)]),
        ):
            answer = (await books.verb(f"report --until 2025-12-31 --zone {zone} --json")).json
            assert (answer["zone"], [(row["key"], row["trades"]) for row in answer["rows"]]) == (zone, days)
        first = answer["rows"][0]
        assert (first["realised"], first["fees"], first["nav_close"]) == (
            "1.123456789012345678",
            "0.04",
            None,
        )
        assert (first["unit"], first["simulated"], first["complete"]) == ("USDT", False, False)
        reasons = rows_of((await books.verb("report --by reason --csv")).stdout)
        assert [(row["key"], row["realised"]) for row in reasons] == [
            ("'=roi()", PAST[0]["pnl"]),
            ("stop", "-0.5"),
        ]


async def test_an_agents_transfer_counts_once_and_is_no_profit():
    async with kit_ledger(unit="USDT") as (books, golem):
        for _ in range(2):
            golem.transfer(500, id="wire-1", reason="more capital")
        golem.trade(**SALE, pnl="4")
        await ticked(books, golem, 1506, positions=[{"asset": "SOL", "size": 1, "pnl": 2}])
        figures = await total(books)
        names = ("nav_open", "realised", "unrealised", "paid_in", "unexplained", "nav_close", "profit")
        assert [Decimal(figures[name]) for name in names] == [1000, 4, 2, 500, 0, 1506, 6]
        assert figures["complete"] and "profit +6.00 USDT" in (await books.verb("report")).stdout


async def test_a_declared_payment_explains_a_deposit_until_it_is_removed():
    async with kit_ledger(unit="USDT") as (books, golem):
        added = (await books.verb("payment add quill in 250.5 --note 'from savings' --json")).json["payment"]
        await ticked(books, golem, 1250.5)
        assert Decimal((await total(books))["unexplained"]) == 0
        assert "from savings" in (await books.verb("payment list")).stdout
        await books.verb(f"payment remove quill {added['id']}")
        assert Decimal((await total(books))["unexplained"]) == Decimal("250.5")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("payment add quill in 1e9", "Write the amount in digits"),
        ("payment add quill in 5 --at 2999-01-01", "still to come"),
        ("payment remove quill p-1", "Nobody added"),
        ("report --zone Mars/Olympus", "--zone"),
        ("report --by year", "year"),
        ("report --csv --json", "not both"),
    ],
)
async def test_bad_input_names_its_cause(line, said):
    async with kit_ledger() as (books, _):
        ran = await ssh(books.harness.runtime, books.harness.caller(), line)
        assert ran.code and said in ran.stderr + ran.stdout


async def test_the_accountants_file_adds_up_to_the_closing_nav():
    async with kit_ledger(PAST, unit="USDT") as (books, golem):
        golem.transfer(-100)
        await ticked(books, golem, 907)
        text = (await books.verb("report --csv --zone Europe/Berlin")).stdout
        assert text.startswith("\ufefftime,")
        *rows, doubt = rows_of(text[1:])
        entries = [
            "opening NAV",
            "trade",
            "trade",
            "paid out",
            "unrealised",
            "outside the record",
            "unexplained",
        ]
        assert ([row["entry"] for row in rows], doubt["entry"]) == ([*entries, "closing NAV"], "incomplete")
        assert (
            sum(Decimal(row["realised"] or row["booked"]) for row in rows[:-1])
            == Decimal(rows[-1]["booked"])
            == 907
        )
        cells = [rows[1][name] for name in ("time", "utc_offset", "value", "value_unit", "note", "id")]
        assert cells == ["2025-10-25 23:30:00", "2", "300.0", "USDT", "'=roi()", "#12-3"]


async def test_the_accountant_gets_a_name_and_a_value_for_every_kind_of_trade():
    vault, at = "0x" + "ab" * 20, time.time() - 5
    async with scripted_ledger() as (books, golem):
        await golem.send(
            event("vault_deposit", 101, at, vault_address=vault, asset_amount=50, shares_received=49),
            event(
                "swap_executed",
                102,
                at + 1,
                pair="ETH/WBTC",
                side="sell",
                amount_in=2,
                amount_out="0.00000009",
            ),
        )
        await books.heard(102)
        rows = [row for row in await accountant(books) if row["id"]]
        assert [(row["asset"], row["value"], row["address"]) for row in rows] == [
            ("vault 0xabab…abab", "50", vault),
            ("ETH/WBTC", "0.00000009", ""),
        ]


async def accountant(books):
    return rows_of((await books.verb("report --csv")).stdout[1:])


async def test_a_user_without_golems_is_told_that_nothing_is_on_record():
    async with open_harness() as harness:
        assert "Nothing is on record" in (await ssh(harness.runtime, harness.caller(), "report")).stdout
