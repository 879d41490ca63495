from collections import defaultdict
from datetime import UTC, datetime, timedelta
from decimal import Decimal, localcontext
from fractions import Fraction
from random import Random
from unittest.mock import Mock
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import func, select

from golem.amounts import EXACT
from golem.books.queries import Behind, By, Doubt, Payment
from golem.books.rolling import rolling, rolling_profit
from golem.history import Trades
from golem.state import Gap, Tick
from golem.state.kinds import Money
from golem.state.parts import Worth
from golem.values import Mode
from service.fleet.books import Bookkeeper
from service.history.books import pages, writing
from service.history.books.reading import read_books, read_entries
from service.store.tables.books import PageRow
from tests.support.books import fill, nav, open_shop

pytestmark = pytest.mark.both_databases

HOUR, DAY = 3600, 86_400
T0 = datetime(2025, 3, 3, tzinfo=UTC).timestamp()
ADDITIVE = ("realised", "unrealised", "paid_in", "paid_out", "unexplained", "running_costs")


@pytest.fixture
async def shop(tmp_path):
    async with open_shop(tmp_path) as shop:
        yield shop


class Trader:
    """An agent whose every change of NAV is noted apart, as a fraction, with its time."""

    def __init__(self, rng, unit, start, days):
        self.unit, self.start, self.records, self.payments, self.changes = unit, start, [], [], []
        worth, floating = Decimal(1000), Decimal(0)
        self.navs = [nav(start, worth, floating, unit)]
        self.gap = Gap("gap", start + 2.3 * DAY, until=start + 2.4 * DAY)
        self.records.append(self.gap)
        for n in range(days * 48):
            # The first of each pair is on a half hour, and so at times on a midnight itself.
            for step, at in enumerate((start + 1800 * n + 1800, start + 1800 * n + rng.uniform(1801, 3599))):
                amount = Decimal(rng.randrange(-(10**19), 10**19)).scaleb(-18)
                kind = rng.choice(("realised",) * 4 + ("unrealised",) * 3 + ("paid", "unexplained", "cost"))
                name, asset = f"{n}-{step}", rng.choice(("ETH", "SOL"))
                if kind == "realised":
                    self.records.append(fill(name, at, amount, unit, asset=asset))
                elif kind == "paid":
                    self.payments.append(Payment(name, at, amount, unit, "g"))
                    kind = "paid_in" if amount > 0 else "paid_out"
                elif kind == "cost":
                    if unit == "USD":
                        self.records.append(Tick(name, at, cost=0.013))
                        self.changes.append((at, "running_costs", Fraction("0.013"), ""))
                    continue
                with localcontext(EXACT):
                    worth, floating = worth + amount, floating + (amount if kind == "unrealised" else 0)
                self.navs.append(nav(at, worth, floating, unit))
                self.changes.append((at, kind, Fraction(amount), asset))

    def nav_before(self, at):
        return 1000 + sum(n for t, kind, n, _ in self.changes if t < at and kind != "running_costs")


def expected(traders, key_of):
    sums = defaultdict(lambda: defaultdict(Fraction))
    for trader in traders:
        for at, kind, amount, _ in trader.changes:
            sums[key_of(at)][kind] += abs(amount) if kind == "paid_out" else amount
    return sums


@pytest.mark.parametrize(
    ("zone", "first", "odd_hours"),
    [
        ("Europe/Berlin", "2025-03-27", 23),
        ("Europe/Berlin", "2025-10-25", 25),
        ("Asia/Kathmandu", "2025-05-29", 24),
    ],
)
async def test_the_books_equal_exact_arithmetic(shop, zone, first, odd_hours):
    zone, rng, start = ZoneInfo(zone), Random(first), datetime.fromisoformat(f"{first}T09:00Z").timestamp()
    traders = [Trader(rng, unit, start, 8) for unit in ("USD", "USD", "BTC")]
    keys = [await shop.add(f"g{n}") for n in range(3)]
    half, now = start + 5.2 * DAY, start + 8 * DAY + HOUR
    for key, one in zip(keys, traders, strict=True):
        early = [record for record in one.records if record.at < half]
        navs = [reading for reading in one.navs if reading.mark.at < half]
        await shop.write(key, early[::2], navs, [paid for paid in one.payments if paid.at < half])
    await shop.report(half, zone=zone, by=By.ASSET)  # closes days that lack half their trades
    for key, one in zip(keys, traders, strict=True):  # after a restart the replay repeats and completes them
        await shop.write(key, one.records, [r for r in one.navs if r.mark.at >= half], one.payments)
    await shop.report(half + DAY, zone=zone, by=By.ASSET)  # these pages then grow

    def day(at):
        return datetime.fromtimestamp(at, zone).date()

    groupings = {
        By.DAY: day,
        By.WEEK: lambda at: day(at) - timedelta(day(at).weekday()),
        By.MONTH: lambda at: day(at).replace(day=1),
    }
    for by, first_day in groupings.items():
        report = await shop.report(now, zone=zone, by=by)
        assert [book.unit for book in report.books] == ["USD", "BTC"]
        for book in report.books:
            own = [one for one in traders if one.unit == book.unit]
            sums = expected(own, lambda at, first_day=first_day: first_day(at).isoformat())
            assert [line.key for line in book.lines] == sorted(sums)
            for line in book.lines:
                assert {name: Fraction(getattr(line, name) or 0) for name in ADDITIVE} == {
                    name: sums[line.key][name] for name in ADDITIVE
                }
                assert line.nav_open == sum(one.nav_before(line.since) for one in own)
                assert line.nav_close == sum(one.nav_before(line.until) for one in own)
                gap = own[0].gap
                assert (Doubt.GAP in line.doubts) == (gap.at <= line.until and gap.until > line.since)
            for name in ADDITIVE:
                assert Fraction(getattr(book.total, name) or 0) == sum(some[name] for some in sums.values())
            if by is By.DAY:
                assert {round((one.until - one.since) / HOUR) for one in book.lines} == {24, odd_hours}

    since, until = start + 1.37 * DAY, start + 6.81 * DAY
    for token, assets in (("", ("ETH", "SOL")), ("et", ("ETH",))):
        book = (await shop.report(now, zone=zone, by=By.ASSET, since=since, until=until, token=token)).books[
            0
        ]
        results = [
            c for one in traders[:2] for c in one.changes if c[1] == "realised" and since <= c[0] <= until
        ]
        made = {asset: sum(amount for _, _, amount, name in results if name == asset) for asset in assets}
        assert {line.key: line.realised for line in book.lines} == made
        assert book.total.realised == sum(made.values())
        days = await shop.report(now, zone=zone, by=By.DAY, since=since, until=until, token=token)
        assert sum(Fraction(line.realised) for line in days.books[0].lines) == sum(made.values())


async def test_a_payment_is_neither_profit_nor_drawdown(shop):
    key = await shop.add("quill")
    navs = [nav(T0, 1000), nav(T0 + 900, 1010), nav(T0 + DAY + 900, 510), nav(T0 + 2 * DAY + 900, 505)]
    paid = Payment("p", T0 + DAY + 800, Decimal(-500), "USDT", "g")
    await shop.write(key, [fill("a", T0 + 5, 10), fill("b", T0 + 2 * DAY, -5)], navs, [paid])
    total = (await shop.report(T0 + 3 * DAY)).books[0].total
    assert (total.profit, total.paid_out, total.unexplained, total.drawdown.amount) == (5, 500, 0, 5)


async def test_a_deposit_that_nobody_declared_is_unexplained_and_no_profit(shop):
    await shop.write(await shop.add("quill"), [fill("a", T0 + 5, 10)], [nav(T0, 1000), nav(T0 + 60, 1510)])
    total = (await shop.report(T0 + 100)).books[0].total
    assert (total.profit, total.unexplained, total.complete) == (10, 500, True)


async def test_one_golems_drawdown_sees_within_the_day(shop):
    navs = [nav(T0 + 900 * n, worth) for n, worth in enumerate((1000, 1200, 900, 1100))]
    await shop.write(await shop.add("quill"), navs=navs)
    assert (await shop.report(T0 + 2 * DAY)).books[0].total.drawdown == (300, 0.25)


async def test_trades_before_the_first_nav_are_profit_and_not_unexplained(shop):
    trades = [fill("a", T0 + 10, 7), fill("b", T0 + DAY + 10, 3), fill("c", T0 + DAY + 30, 1)]
    await shop.write(await shop.add("quill"), trades, [nav(T0 + DAY + 20, 1000), nav(T0 + DAY + 40, 1001)])
    book = (await shop.report(T0 + DAY + 50, by=By.DAY)).books[0]
    assert [(one.realised, one.nav_close, one.unexplained) for one in book.lines] == [
        (7, None, None),
        (4, 1001, 0),
    ]
    assert (book.total.profit, book.total.unexplained, book.total.doubts) == (11, 0, (Doubt.NO_NAV,))


async def test_a_silent_nav_marks_its_days_incomplete(shop):
    await shop.write(await shop.add("quill"), navs=[nav(T0 + 900 * n, 1000) for n in range(100)])
    book = (await shop.report(T0 + 2.5 * DAY, by=By.DAY)).books[0]
    assert [line.doubts for line in book.lines] == [(), (Doubt.OLD_NAV,), (Doubt.OLD_NAV,)]


async def test_a_dead_golem_stays_in_the_books_and_its_nav_is_not_carried_on(shop):
    key = await shop.add("quill")
    await shop.write(key, [fill("a", T0 + 5, -40)], [nav(T0, 1000), nav(T0 + 60, 960)])
    await shop.report(T0 + 5 * DAY)
    await shop.stand(key, golem_id="g", mode=Mode.DEAD)
    book = (await shop.report(T0 + 5 * DAY, by=By.DAY)).books[0]
    assert [(line.key, line.profit, line.complete) for line in book.lines] == [("2025-03-03", -40, True)]


async def test_another_life_at_an_address_has_a_line_of_its_own(shop):
    key = await shop.add("quill", golem_id="new")
    navs = [nav(T0, 1000), nav(T0 + 60, 990), nav(T0 + 99, 50, life="new"), nav(T0 + 200, 52, life="new")]
    await shop.write(key, [fill("a", T0 + 5, -10), fill("a2", T0 + 150, 2, life="new")], navs)
    book = (await shop.report(T0 + 300, by=By.GOLEM)).books[0]
    assert [(line.life, line.profit, line.unexplained) for line in book.lines] == [("", 2, 0), ("g", -10, 0)]


async def test_what_was_made_on_paper_stays_paper_when_the_money_becomes_real(shop):
    key = await shop.add("quill")
    navs = [nav(T0, 1000, paper=True), nav(T0 + 60, 1500, paper=True), nav(T0 + 99, 50), nav(T0 + 200, 52)]
    await shop.write(key, [fill("a", T0 + 5, 500), fill("b", T0 + 150, 2)], navs)
    report = await shop.report(T0 + 300)
    assert [(book.money, book.total.profit) for book in report.books] == [(Money.REAL, 2), (Money.PAPER, 500)]
    behind = await read_entries(shop.core, Behind(golems=(key,), money=Money.REAL, unit="USDT", log=Trades()))
    assert [trade.id for _, trade in behind.trades] == ["b"]


async def test_two_entries_for_one_golem_count_once(shop):
    for name in ("quill", "twin"):
        key = await shop.add(name, fingerprint="one and the same")
        await shop.write(key, [fill("a", T0 + 5, 10)], [nav(T0, 1000)])
    report = await shop.report(T0 + 300)
    assert (report.books[0].total.realised, report.doubles) == (10, (key,))


async def test_a_page_that_a_late_trade_overtook_is_not_stored(shop, monkeypatch):
    key = await shop.add("quill")
    await shop.write(key, [fill("a", T0 + 5, 10)], [nav(T0, 1000)])
    store = pages.Pages._store

    async def overtaken(*arguments):
        await shop.write(key, [fill("late", T0 + 9, 1)])
        await store(*arguments)

    with monkeypatch.context() as patched:
        patched.setattr(pages.Pages, "_store", overtaken)
        await shop.report(T0 + 2 * DAY)
    assert (await shop.report(T0 + 2 * DAY)).books[0].total.realised == 11


async def test_days_closed_in_the_background_serve_a_report_on_golems_of_any_age(shop, monkeypatch):
    now = T0 + 70 * DAY + 5 * HOUR
    for name, began in (("old", T0), ("young", T0 + 45 * DAY), ("unheard", None)):
        key = await shop.add(name)
        if began:
            await shop.write(key, [fill("a", began + 5, 10)], [nav(began, 1000)])
    monkeypatch.setattr("service.fleet.books.time", Mock(time=lambda: now, monotonic=lambda: 0))
    await Bookkeeper(shop.core, Mock(keeps=lambda _: True)).close_days()

    monkeypatch.setattr(pages.Pages, "_store", pytest.fail)
    for by in (By.MONTH, By.ASSET):
        assert (await shop.report(now, by=by)).books[0].total.realised == 20


@pytest.mark.limit("Books", "Zones in which")
async def test_pages_are_kept_for_a_few_zones_only(shop):
    await shop.write(await shop.add("quill"), navs=[nav(T0, 1000)])
    for hours in range(1, pages.MAX_ZONES + 3):
        await shop.report(T0 + 3 * DAY, zone=ZoneInfo(f"Etc/GMT+{hours}"))
    async with shop.core.database.read() as session:
        assert await session.scalar(select(func.count(PageRow.zone.distinct()))) == pages.MAX_ZONES


async def test_a_late_trade_reopens_the_hours_of_today(shop):
    key = await shop.add("quill")
    await shop.write(key, [fill("a", T0 + 5, 10)], [nav(T0, 1000)])
    await shop.report(T0 + 5 * HOUR, by=By.ASSET)
    await shop.write(key, [fill("late", T0 + HOUR, 1), fill("new", T0 + 8.9 * HOUR, 100)])
    [line] = (await shop.report(T0 + 9 * HOUR, by=By.ASSET)).books[0].lines
    assert line.realised == 111


async def test_a_differing_figure_counts_only_against_a_whole_record(shop):
    key, now = await shop.add("quill"), T0 + 30 * HOUR
    await shop.write(key, [fill("a", T0 + 20 * HOUR, 10)], [nav(T0 + 900 * n, 1000) for n in range(120)])
    found = {}
    for span in (DAY, 7 * DAY):
        question = rolling((key,), span, now)
        report = await read_books(shop.core, question, shop.ops.user_id, now)
        ours = rolling_profit(question, report, key, Worth(1000, "USDT", now), paper=False)
        found[ours.label] = (ours.amount, ours.differs_from(10.01), ours.differs_from(50))
    assert found == {"ours": (10, False, True), "ours in part": (10, False, False)}


@pytest.mark.limit("Books", "Days in one report")
async def test_a_report_past_its_days_says_where_it_begins(shop):
    await shop.write(await shop.add("quill"), [fill("old", 5, 1), fill("a", T0, 10)])
    report = await shop.report(T0 + 60, by=By.MONTH)
    assert (report.cut, report.since, report.books[0].total.realised) == (True, T0 - 3659 * DAY, 10)


@pytest.mark.limit("Books", "Changes of one Golem's id")
async def test_a_golem_that_keeps_changing_its_id_stops_opening_accounts(shop, monkeypatch):
    assert writing.MAX_ACCOUNTS == 1000
    monkeypatch.setattr(writing, "MAX_ACCOUNTS", 3)
    await shop.write(await shop.add("quill"), navs=[nav(T0 + n, 1000, life=str(n)) for n in range(9)])
    book = (await shop.report(T0 + 2 * HOUR, by=By.GOLEM)).books[0]
    assert (len(book.lines), book.total.doubts) == (3, (Doubt.OLD_NAV,))
