import json
from collections import defaultdict
from datetime import UTC, datetime
from decimal import Decimal
from io import StringIO
from random import Random
from zoneinfo import ZoneInfo

import pytest
from alembic import command
from alembic.config import Config
from msgspec.structs import replace
from sqlalchemy import select, text

from golem.amounts import exact_sum
from golem.history import Sort, Trades
from golem.ledger.queries import PERIODS, Grouping, Profit, TradeTotals
from golem.state import Trade
from service.accounts.golems import add_golem
from service.history.reader import HistoryReader
from service.history.trades.rows import decode_tally
from service.history.trades.writing import write_trades
from service.store import migrate
from service.store.engines import create_engine
from service.store.tables.trades import TallyRow
from tests.support.accounts import new_user, scratch_core

pytestmark = pytest.mark.both_databases

AUTUMN = datetime(2026, 10, 20, tzinfo=UTC).timestamp()  # five days before Berlin's 25-hour day
DAY = 86_400


class Ledger:
    def __init__(self, core, key):
        self.database, self.key, self.reader = core.database, key, HistoryReader(core.database)

    async def write(self, trades):
        async with self.database.write() as session:
            await write_trades(session, {self.key: trades})

    async def ask(self, question):
        return await self.reader.derive(self.key, question)

    async def page(self, **options):
        return await self.reader.page(self.key, Trades(**options))

    async def tallies(self):
        async with self.database.read() as session:
            rows = await session.scalars(select(TallyRow))
            return {(r.facet, r.start, r.name, r.unit, r.life): decode_tally(r.body) for r in rows}


@pytest.fixture
async def ledger(tmp_path):
    async with scratch_core(tmp_path) as core:
        golem = await add_golem(core, await new_user(core, "ops"), "quill", "http://127.0.0.1:9")
        yield Ledger(core, golem.key)


def drawn(count, seed=1):
    rng = Random(seed)
    return [
        Trade(
            f"f{n}",
            AUTUMN
            + rng.choice((rng.uniform(0, 20 * DAY), 900 * rng.randrange(20 * 96))),  # some on the edges
            fill_id=f"f{n}",
            kind="fill",
            asset=rng.choice(("ETH", "SOL", None)),
            unit=rng.choice(("USDT", "BTC")),
            pnl=Decimal(rng.randrange(-(10**24), 10**24)).scaleb(-rng.choice((12, 18, 24))),
        )
        for n in range(count)
    ]


def exactly(trades, key):
    groups = defaultdict(list)
    for trade in trades:
        groups[key(trade), trade.unit].append(trade.pnl)
    return {place: (len(results), exact_sum(results)) for place, results in groups.items()}


def as_summed(lines):
    return {(key, unit): (tally.trades, tally.realised) for key, unit, tally in lines}


async def test_stored_sums_equal_exact_arithmetic_in_any_zone_and_period(ledger):
    trades = drawn(900)
    await ledger.write(trades)
    since, until = sorted(trade.at for trade in trades[:2])

    for zone in map(ZoneInfo, ("UTC", "Europe/Berlin", "Asia/Kathmandu")):

        def first_day(trade, by, zone=zone):
            day = datetime.fromtimestamp(trade.at, zone).date()
            firsts = {"week": day.fromisocalendar(*day.isocalendar()[:2], 1), "month": day.replace(day=1)}
            return str(firsts.get(by, day))

        for log, wanted in (
            (Trades(), trades),
            (Trades(since=since, until=until), [one for one in trades if since <= one.at <= until]),
            (Trades(asset=""), [one for one in trades if one.asset is None]),
        ):
            for by in PERIODS:
                sums = await ledger.ask(TradeTotals(log, by, zone))
                assert as_summed(sums.lines) == exactly(wanted, lambda one, by=by: first_day(one, by))
                assert as_summed(sums.totals) == exactly(wanted, lambda _: "")


async def test_sums_counts_and_charts_up_to_a_moment_equal_exact_arithmetic(ledger):
    trades = drawn(1500)
    await ledger.write(trades)
    for until in (AUTUMN - 1, AUTUMN + 2 * DAY, AUTUMN + 16 * DAY, *(one.at for one in trades[:6])):
        log, wanted = Trades(until=until), [one for one in trades if one.at <= until]
        sums = await ledger.ask(TradeTotals(log, Grouping.ASSET, limit=100))
        assert as_summed(sums.totals) == exactly(wanted, lambda _: "")
        assert as_summed(sums.lines) == exactly(wanted, lambda one: one.asset or "")
        assert (await ledger.page(until=until, limit=1)).total == len(wanted)
        ends = {course.unit: course.sums[-1] for course in await ledger.ask(Profit(log))}
        totals = {unit: float(total) for (_, unit), (_, total) in exactly(wanted, lambda _: "").items()}
        assert ends == pytest.approx(totals)


async def test_lines_past_the_limit_are_announced_and_still_in_the_totals(ledger):
    await ledger.write(drawn(300))
    for by in (Grouping.DAY, Grouping.ASSET):
        every, some = [await ledger.ask(TradeTotals(by=by, limit=limit)) for limit in (100, 3)]
        assert (len(some.lines), some.more, every.more, some.trades) == (3, True, False, 300)
        assert by is Grouping.ASSET or some.lines == every.lines[:3]


async def test_a_chart_of_many_trades_ends_at_their_total(ledger):
    trades = drawn(1500)
    await ledger.write(trades)
    for log in (Trades(), Trades(category="fill")):
        for course in await ledger.ask(Profit(log)):
            total = exact_sum(trade.pnl for trade in trades if trade.unit == course.unit)
            assert course.sums[-1] == pytest.approx(float(total)) and len(course.sums) <= 601


async def test_a_trade_that_is_filled_in_moves_between_the_sums(ledger):
    bare = Trade("f", AUTUMN, fill_id="f")
    await ledger.write([bare])
    await ledger.write([replace(bare, asset="ETH", unit="BTC", pnl=Decimal(2), life="g-1")])
    assert as_summed((await ledger.ask(TradeTotals(by=Grouping.ASSET))).lines) == {("ETH", "BTC"): (1, 2)}
    assert (await ledger.page(limit=1)).total == 1


async def test_stored_trades_are_migrated_with_their_digits_and_their_sums(ledger):
    swap = {"asset": "ETH/USDC", "side": "buy", "amount_in": 500.00000000000006, "amount_out": 1.23e-06}
    old = [
        {"id": "0-1", "at": AUTUMN, "tick": 7, **swap, "gas_usd": 0.1, "pnl_usd": -0.2, "tx_hash": "0xa"},
        {"id": "0-2", "at": AUTUMN + 0.5, "kind": "lp", "fees_collected_usd": 0.1, "old_range": [1, 2]},
        {"id": "0-3", "at": AUTUMN + DAY, "kind": "liquidation", "cause": "née"},
    ]

    def through_the_older_format(connection):
        config = Config(attributes={"connection": connection}, stdout=StringIO())
        config.set_main_option("script_location", str(migrate.SCRIPTS))
        command.downgrade(config, "0015")
        insert = "INSERT INTO records (golem_id, log, id, at, body) VALUES (:key, 'trades', :id, :at, :body)"
        for one in [*old, old[0] | {"id": "1-1"}]:  # the last was sent again after a restart
            row = {"key": ledger.key, "id": one["id"], "at": one["at"], "body": json.dumps(one)}
            connection.execute(text(insert), row)
        migrate.upgrade(connection)
        command.downgrade(config, "0015")
        back = connection.scalars(text("SELECT body FROM records WHERE id < '1' ORDER BY id"))
        assert [{"kind": "swap"} | json.loads(body) for body in back] == [
            {"kind": "swap"} | one for one in old
        ]
        migrate.upgrade(connection)

    await ledger.database.close()
    engine = create_engine(ledger.database.engine.url, maintenance=True)
    async with engine.begin() as connection:
        await connection.run_sync(through_the_older_format)
    await engine.dispose()

    trades = (await ledger.page(sort=Sort.OLDEST)).items
    assert [str(trades[0].amount_in), f"{trades[0].amount_out:f}"] == ["500.00000000000006", "0.00000123"]
    assert [trade.pnl for trade in trades] == [Decimal("-0.2"), Decimal("0.1"), None]
    migrated = await ledger.tallies()
    async with ledger.database.write() as session:
        for table in ("trades", "trade_tallies"):
            await session.execute(text(f"DELETE FROM {table}"))
    await ledger.write(trades)
    assert await ledger.tallies() == migrated
