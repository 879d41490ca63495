"""Telling a withdrawal from a loss, and the figures that rest on it."""

import random
from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from golem.books.queries import Equity
from golem.breakers import Limit, Measure
from golem.state import GolemState, Trade
from service.breakers.gauge import Gauge
from service.breakers.on_record import trips_in
from service.breakers.readings import Reading, following

BERLIN = ZoneInfo("Europe/Berlin")


def reading(nav, at=0.0, sizes=None, last_fill=None, **figures):
    figures = {name: Decimal(value) for name, value in figures.items()}
    return Reading(
        nav=Decimal(nav), unit="USDC", at=at, good_until=at + 120, sizes=sizes, last_fill=last_fill, **figures
    )


def fill(id="f", side="sell", effect="reduces", **amounts):
    return Trade(id=id, at=0, side=side, effect=effect, **{k: Decimal(v) for k, v in amounts.items()})


HELD = {"sizes": {"p": 1}}
FLAT = {"sizes": {}, "unrealised": 0}
OPEN = reading(900, cash=400, unrealised=-100, **HELD)


@pytest.mark.parametrize(
    ("old", "new", "fills", "transfer"),
    [
        pytest.param(OPEN, reading(800, cash=400, unrealised=-200, **HELD), [], 0, id="prices fall"),
        pytest.param(OPEN, reading(550, cash=100, unrealised=-150, **HELD), [], -300, id="and a withdrawal"),
        pytest.param(OPEN, reading(850, cash=850, **FLAT), [fill(pnl=-150)], 0, id="a stop-loss"),
        pytest.param(
            OPEN, reading(550, cash=550, **FLAT), [fill(pnl=-150)], -300, id="a stop and a withdrawal"
        ),
        pytest.param(OPEN, reading(850, cash=850, **FLAT), [], 0, id="the stop's fill is late"),
        pytest.param(OPEN, OPEN, [fill(pnl=-150)], 0, id="the stop's fill is early"),
        pytest.param(OPEN, reading(850, cash=850, **FLAT), [fill(value=450)], 0, id="a stop with no result"),
        pytest.param(
            OPEN, reading(500, cash=400, unrealised=-100, **HELD), [], 0, id="an unlisted holding falls"
        ),
        pytest.param(OPEN, reading("899.5", cash="399.5", unrealised=-100, **HELD), [], 0, id="funding"),
        pytest.param(reading(900, cash=400), reading(600, cash=100), [], -300, id="only cash"),
        pytest.param(reading(900, cash=400), reading(899, cash=100), [], 0, id="an unreported buy"),
        pytest.param(
            reading(900, cash=400),
            reading(600, cash=100),
            [fill(side="buy", value=300)],
            0,
            id="a buy, a crash",
        ),
        pytest.param(reading(900), reading(600), [], 0, id="only a NAV"),
        pytest.param(
            reading(900, pnl_24h=0, **FLAT), reading(600, pnl_24h=-300, **FLAT), [], 0, id="plain loss"
        ),
        pytest.param(
            reading(900, pnl_24h=0, **FLAT), reading(600, pnl_24h=0, **FLAT), [], -300, id="plain out"
        ),
    ],
)
def test_only_money_that_left_with_no_trade_is_a_withdrawal(old, new, fills, transfer):
    assert following(old, new, GolemState(trades=tuple(fills))).transfer == transfer


def test_a_fill_that_comes_late_takes_back_what_was_read_as_a_withdrawal():
    old, new = reading(1000, cash=1000, **FLAT), reading(800, cash=800, **FLAT)
    first = following(old, new, GolemState())
    second = following(first, new, GolemState(trades=(fill(pnl=-200),)))
    assert (first.transfer, second.transfer) == (-200, 200)


@pytest.mark.parametrize("seed", range(20))
def test_payments_change_neither_the_days_loss_nor_the_drawdown(seed):
    chance, cash, pnl = random.Random(seed), 5000, 0
    last = reading(6000, cash=cash, unrealised=0, **HELD)
    gauge = Gauge().advanced({1}, {1: last}, whole=True)
    for step in range(1, 60):
        paid = chance.choice([0, 0, chance.randint(50, 900), -min(cash // 2, chance.randint(50, 900))])
        paid = paid if abs(paid) >= 50 else 0
        cash, pnl, before = cash + paid, pnl if paid else chance.randint(-900, 900), gauge
        new = reading(cash + 1000 + pnl, step, cash=cash, unrealised=pnl, **HELD)
        gauge = gauge.advanced({1}, {1: (last := following(last, new, GolemState()))}, whole=True)
        assert gauge.figure(Measure.LOSS) == -pnl
        if paid:
            assert gauge.figure(Measure.DRAWDOWN) == pytest.approx(before.figure(Measure.DRAWDOWN))
            assert gauge.figure(Measure.NAV) >= before.figure(Measure.NAV)


@pytest.mark.parametrize(("last_heard", "loss"), [(86_390, 50), (80_000, 0)])
def test_a_day_begins_from_the_nav_at_midnight_and_never_from_an_old_one(last_heard, loss):
    gauge = Gauge().advanced({1}, {1: reading(1000)}, whole=True)
    gauge = gauge.advanced({1}, {1: reading(700, last_heard)}, whole=True).on_day(86_400)
    assert gauge.advanced({1}, {1: reading(650, 86_410)}, whole=True).figure(Measure.LOSS) == loss


def test_a_golem_that_leaves_a_sum_leaves_its_loss_and_takes_no_floor_with_it():
    gauge = Gauge().advanced({1, 2}, {1: reading(1000), 2: reading(1000)}, whole=True)
    gauge = gauge.advanced({1, 2}, {2: reading(900, 1)}, whole=True).advanced({1}, {}, whole=True)
    assert [gauge.figure(measure) for measure in Measure] == [1900, 100, 5]


@pytest.mark.parametrize(
    ("measure", "amount", "hours"), [("loss", 100, [23]), ("nav", 900, [23]), ("drawdown", 7, [22, 24])]
)
def test_the_record_counts_trips_by_the_users_day_and_none_for_a_withdrawal(measure, amount, hours):
    midnight = datetime(2030, 1, 5, tzinfo=BERLIN).timestamp()
    points = {21: (0, 1000), 22: (-80, 920), 23: (-110, 890), 24: (-190, 810), 25: (-50, 950), 26: (-50, 450)}
    equity = Equity(tuple(midnight + 3600 * hour for hour in points), *zip(*points.values(), strict=True))
    trips = trips_in(equity, Limit(Measure(measure), Decimal(amount)), BERLIN)
    assert [(at - midnight) / 3600 for at in trips] == hours


def test_a_record_by_days_counts_each_days_loss_in_that_day():
    midnight = datetime(2030, 1, 5, tzinfo=BERLIN).timestamp()
    equity = Equity(tuple(midnight + 86_400 * day for day in range(4)), (0, -60, -120, -230), (None,) * 4)
    assert trips_in(equity, Limit(Measure.LOSS, Decimal(100)), BERLIN) == [equity.times[-1]]
