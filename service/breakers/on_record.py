"""What the books say of a new breaker: the day's loss so far, and how often it would have tripped."""

import math
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Final
from zoneinfo import ZoneInfo

from golem.amounts import exact
from golem.books.queries import Books, By, Equity
from golem.breakers import Backtest, Limit, Measure
from golem.history import DAY
from golem.times import day_bounds, day_of
from golem.view import GolemKey
from service.accounts.core import Core
from service.breakers.records import BreakerRecord
from service.history.books.reading import MAX_FINE_DAYS, read_books

RECORD_DAYS: Final = 30
MAX_TRIED: Final = 20  # Golems with a breaker each


async def gains_today(
    core: Core, record: BreakerRecord, keys: Sequence[GolemKey], now: float
) -> dict[GolemKey, Decimal]:
    """Each Golem's result since the day began, with payments and what is unexplained left out."""
    zone = ZoneInfo(record.order.zone)
    question = Books(golems=tuple(keys), since=day_bounds(day_of(now, zone), zone)[0], zone=zone, by=By.GOLEM)
    report = await read_books(core, question, asker_id=record.caller.user_id)
    lines = (line for book in report.books for line in book.lines if not line.life)
    return {key: line.result for line in lines if line.result is not None for key in line.golems}


async def backtest(
    core: Core, record: BreakerRecord, groups: Sequence[tuple[GolemKey, ...]], now: float
) -> Backtest:
    """Try a limit on the record of each group of Golems, up to `MAX_TRIED` groups."""
    zone, is_loss = ZoneInfo(record.order.zone), record.limit.measure is Measure.LOSS
    trips: list[float] = []
    starts: list[float] = []
    for keys in groups[:MAX_TRIED]:
        equity = await _equity(core, record, keys, now)
        trips += trips_in(equity, record.limit, zone)
        points = zip(equity.times, equity.navs, strict=True)
        starts += [at for at, nav in points if nav is not None or is_loss][:1]
    untried = max(len(groups) - MAX_TRIED, 0)
    return Backtest(len(trips), min(starts, default=None), max(trips, default=None), untried)


async def _equity(core: Core, record: BreakerRecord, keys: tuple[GolemKey, ...], now: float) -> Equity:
    """The course of some Golems: by the day, and then as finely as the books give their last days."""
    zone = ZoneInfo(record.order.zone)
    cut, last = day_bounds(day_of(now, zone) - timedelta(MAX_FINE_DAYS), zone)
    whole = Equity()
    for since, until in ((cut - (RECORD_DAYS - MAX_FINE_DAYS - 1) * DAY, last), (math.ceil(last), None)):
        question = Books(golems=keys, since=since, until=until, zone=zone, curves=True, fine=True)
        report = await read_books(core, question, asker_id=record.caller.user_id)
        if book := next((one for one in report.books if record.limit.unit in (None, one.unit)), None):
            part, before = book.equity, whole.gains[-1] if whole.gains else 0.0
            gains = tuple(before + gain for gain in part.gains)
            whole = Equity(whole.times + part.times, whole.gains + gains, whole.navs + part.navs)
    return whole


def trips_in(equity: Equity, limit: Limit, zone: ZoneInfo) -> list[float]:
    """When a limit would have tripped, had it been reset at once, or for a NAV once that was back."""
    trips: list[float] = []
    day, mark, before, was_past = None, 0.0, 0.0, False  # `mark` is the gain that a loss is counted from
    for at, gain, nav in zip(equity.times, equity.gains, equity.navs, strict=True):
        if limit.measure is Measure.LOSS and day != (today := day_of(at - 1, zone)):
            mark, day = before, today  # a point at midnight ends the day before it
        elif limit.measure is Measure.DRAWDOWN:
            mark = max(mark, gain)
        loss, fell, before = mark - gain, gain < before, gain
        if limit.measure is Measure.LOSS:
            figure = loss
        elif nav is None:
            continue
        elif limit.measure is Measure.NAV:
            figure = nav
        else:
            figure = 100 * loss / (nav + loss) if nav + loss > 0 else 0.0
        is_past = limit.room(exact(figure)) < 0
        if is_past and (limit.measure is not Measure.NAV or (fell and not was_past)):
            trips.append(at)
            mark = gain
        was_past = is_past
    return trips
