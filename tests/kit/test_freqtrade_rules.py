"""The bridge's rules in cases that a dry run cannot be made to show on cue. Its answers are written here."""

import random
from decimal import Decimal

import pytest

from bardo_kit.freqtrade.control import STARTING_SECONDS, Control, Reading
from bardo_kit.freqtrade.figure_reader import PriceWatch
from bardo_kit.freqtrade.figures import figures_of
from bardo_kit.freqtrade.fills import fills_of, is_booked
from bardo_kit.freqtrade.memory import find_memory
from tests.support.freqtrade.answers import order, remembered, trade


def report_after(*readings, entry_rests=False, now=0):
    control = Control(remembered())
    for reading in readings:
        control.note(Reading(*reading), 0)
        report = control.report(now, entry_rests=entry_rests)
    return report


def test_paused_is_no_halt_until_a_pass_has_ended_with_no_entry_resting():
    said = [("running", "1", "a"), ("paused", "1", "a")]

    assert report_after(*said) is None
    assert report_after(*said, ("paused", "2", "a"), entry_rests=True).state == "active"
    assert report_after(*said, ("paused", "2", "a")).state == "halted"


@pytest.mark.parametrize(("startup", "resumed"), [("a", True), ("b", False)])
def test_running_after_a_pause_is_a_resume_unless_it_restarted(startup, resumed):
    report = report_after(("paused", "1", "a"), ("paused", "2", "a"), ("running", "3", startup))

    assert (report.state, report.resumed) == ("active", resumed)


def test_a_bot_that_is_starting_is_not_called_stopped_for_a_while():
    said = [("running", "1", "a"), ("stopped", None, None)]

    assert report_after(*said).state is None
    assert report_after(*said, now=STARTING_SECONDS).state == "stopped"


@pytest.mark.parametrize(("had_errors", "since"), [(False, None), (True, 2)])
def test_a_still_price_is_frozen_only_while_the_exchange_gives_errors(had_errors, since):
    watch = PriceWatch()
    for began in (1, 2, 3):
        watch.note_pass([trade()], began, had_errors=had_errors)

    assert watch.frozen_since == since


@pytest.mark.parametrize(
    ("settings", "wallet"),
    [
        ({"dry_run": True}, {"free": 850}),
        ({"dry_run": False, "trading_mode": "spot"}, {"free": 850, "balance": 900}),
        ({"dry_run": False, "trading_mode": "futures"}, {"free": 850, "balance": 1000}),
        ({"dry_run": False, "available_capital": 1000}, {"balance": 5000, "bot_owned": 850}),
    ],
)
def test_nav_is_cash_and_positions_and_an_unfilled_entry_is_still_cash(settings, wallet):
    balance = {"total": 123456, "currencies": [{"currency": "ETH"}, {"currency": "USDT", **wallet}]}
    trades = [trade(), trade(trade_id=2, amount=0, stake_amount=50)]

    figures = figures_of({"stake_currency": "USDT", **settings}, balance, trades)

    assert (figures["nav"], figures["cash"], len(figures["positions"])) == ("1010", "900", 1)


@pytest.mark.parametrize("seed", range(20))
def test_exits_add_up_to_freqtrades_profit_and_none_is_reported_twice(seed):
    chance = random.Random(seed)
    is_short, exits = chance.random() < 0.5, chance.randint(1, 5)
    opening, closing = ("sell", "buy") if is_short else ("buy", "sell")
    orders = [order(1, opening, exits, 100)]
    orders += [order(2 + n, closing, 1, chance.randint(90, 110)) for n in range(exits)]
    profit, recorded = Decimal(chance.randint(-9999, 9999)) / 1000, {}
    earlier = trade(is_short=is_short, orders=orders[: chance.randint(1, exits)], realized_profit=1)
    closed = trade(is_short=is_short, orders=orders, is_open=False, close_profit_abs=profit)

    fills = []
    for seen in (earlier, closed, closed):
        fills += fills_of(seen, recorded.get)
        recorded |= {fill["id"]: fill for fill in fills}

    assert [fill["effect"] for fill in fills] == ["opens"] + ["reduces"] * exits
    assert sum(Decimal(fill["pnl"]) for fill in fills[1:]) == profit
    assert [fill["closes"] for fill in fills[1:]] == [False] * (exits - 1) + [True]


def test_a_position_sold_twice_across_a_crash_gives_both_sales_and_freqtrades_profit():
    """The figures are those of a dry run that was killed between storing an exit and closing its trade."""
    sides = [("buy", "3160.53"), ("sell", "3158.18"), ("sell", "3160.46")]
    orders = [order(number, side, "0.03013", price) for number, (side, price) in enumerate(sides, 1)]
    figures = {"amount": "0.03013", "open_rate": "3160.53", "fee_open": "0.001", "fee_close": "0.001"}
    figures = {name: Decimal(text) for name, text in figures.items()}
    closed = trade(orders=orders, is_open=False, close_profit_abs=Decimal("-0.45374876"), **figures)

    assert not is_booked(trade(orders=orders[:2], **figures))
    assert [(one["fee"], one.get("pnl"), one.get("closes")) for one in fills_of(closed, {}.get)] == [
        ("0.0952267689", None, None),
        ("0.0951559634", "-0.26118823", False),
        ("0.0952246598", "-0.19256053", True),
    ]


@pytest.mark.parametrize("change", [{"paper": False}, {"unit": "BTC"}, {"first_start": "friday"}])
def test_other_money_or_another_database_is_another_golem(tmp_path, change):
    first = find_memory(tmp_path, "127.0.0.1:9", remembered())
    first.folder.mkdir(parents=True)
    first.save()

    assert find_memory(tmp_path, "127.0.0.1:9", remembered()).folder == first.folder
    assert find_memory(tmp_path, "127.0.0.1:9", remembered(**change)).folder != first.folder
