import asyncio
from contextlib import contextmanager
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.json import encode
from sqlalchemy import event, func, select, update

from golem.history import (
    DAY,
    HOUR,
    Events,
    Figure,
    One,
    Permits,
    Series,
    Sort,
    Ticks,
    Trades,
    of_tier,
    probe,
)
from golem.state import Gap, GolemState, Permit, Tick, Trade
from service.accounts.administration import remove_user
from service.accounts.golems import add_golem, remove_golem
from service.base.errors import StoreError
from service.cluster.fence import ALONE
from service.history.buckets import Bucket, CurveWindow, curve
from service.history.journal import Batch
from service.history.reader import HistoryReader
from service.history.recorder import Recorder
from service.history.trades.list_writer import ListWriter
from service.history.trades.rows import ListCopy
from service.history.trades.writing import ListedPage, write_listed
from service.store.tables.accounts import GolemRow
from service.store.tables.history import RecordRow, SavedStateRow
from tests.support.accounts import new_user, scratch_core
from tests.support.pool import serving
from tests.support.recording import write_and_prune
from tests.support.scripted import scripted, swap
from tests.support.simulator import running
from tests.support.waiting import until

NOW = 1_800_000_000.0


class Shelves:
    """A recorder and a reader without a pool, so nothing is dialled."""

    def __init__(self, core, key, ops=None):
        self.core, self.key, self.ops = core, key, ops
        self.recorder, self.reader = Recorder(core.database), HistoryReader(core.database)

    async def write(self, log, *records, levels=(), state=None):
        batch = Batch(rows={(log, record.id): record for record in records}, state=state)
        for at, figure, value in levels:
            batch.bucket(at).holds = 60
            batch.bucket(at).add(str(figure), value, at)
        await write_and_prune(self.recorder, {self.key: batch}, NOW)

    async def ids(self, query):
        return [record.id for record in (await self.reader.page(self.key, query)).items]

    async def series(self, *arguments, **options):
        return await self.reader.series(self.key, Series(*arguments, **options), NOW)


@pytest.fixture
async def store(tmp_path):
    async with scratch_core(tmp_path) as core:
        golem = await add_golem(core, ops := await new_user(core, "ops"), "quill", "http://quill.test")
        yield Shelves(core, golem.key, ops)


def ticks(count):
    return [Tick(f"t{n}", NOW - 60 * (count - n), n, tier=n % 3, cost=n / 100) for n in range(count)]


@pytest.mark.both_databases
async def test_a_log_is_paged_filtered_sorted_and_searched(store):
    await store.write("ticks", *ticks(9), Tick("odd", NOW - 1, 9, action="sold 100% of ETH"))

    assert await store.ids(Ticks(limit=2, offset=1)) == ["t8", "t7"]
    assert (await store.reader.page(store.key, Ticks(limit=2))).total == 10
    assert await store.ids(Ticks(category="T2", sort=Sort.OLDEST)) == ["t2", "t5", "t8"]
    assert await store.ids(Ticks(sort=Sort.AMOUNT, limit=1)) == ["t8"]
    assert await store.ids(Ticks(search="eth 100%")) == ["odd"]
    assert await store.ids(Ticks(search="%", until=NOW - 30)) == []
    assert await store.reader.one(store.key, One(Ticks(tick=4))) == ticks(9)[4]
    assert await store.reader.one(store.key, One(Trades(id="t4"))) is None


async def test_a_record_written_again_is_filled_in_and_counted_once(store):
    await store.write("ticks", Tick("t1", NOW - 30, 1, tier=0, cost=0.25, action="hold"))
    await store.write("ticks", Tick("t1", NOW - 29, 1, tier=2, cost=0.75))

    whole = Tick("t1", NOW - 30, 1, tier=2, cost=0.75, action="hold")
    assert await store.reader.one(store.key, One(Ticks(id="t1"))) == whole
    for figure, total in [(Figure.COST, 0.75), (Figure.TICKS, 1), (of_tier(Figure.TICKS, 0), 0)]:
        assert (await store.series(figure, 60, 1)).values == (total,)


async def test_a_permit_whose_id_is_used_again_is_kept(store):
    await store.write("permits", Permit("p-1", NOW - 900, status="committed", closed_at=NOW - 890))
    await store.write("permits", Permit("p-1", NOW - 10))

    rows = await store.reader.page(store.key, Permits())
    assert [permit.status for permit in rows.items] == ["open", "committed"]


@pytest.mark.both_databases
async def test_old_ticks_are_thinned_and_trades_never(store):
    store.recorder = Recorder(store.core.database, {"ticks": 3})
    await store.write("ticks", *ticks(10))
    store.recorder = Recorder(store.core.database, {"ticks": 3})
    await store.write("trades", *(Trade(f"s{n}", NOW - 900 * DAY + n) for n in range(10)))

    assert await store.ids(Ticks()) == ["t9", "t8", "t7"]
    assert len(await store.ids(Trades())) == 10


async def test_a_level_holds_briefly_and_a_period_without_data_is_none(store):
    await store.write("", levels=[(NOW - 600, Figure.NAV, 10), (NOW - 599, Figure.NAV, 20)])
    await store.write("", levels=[(NOW - 30, Figure.NAV, 40), (NOW - 30, Figure.PHASE, "stable")])

    nav = await store.series(Figure.NAV, 600, 20)
    assert nav.values == (15, 15, 15, *[None] * 16, 40)
    assert (nav.lows[0], nav.highs[0], nav.step) == (10, 20, 30)
    assert (await store.series(Figure.COST, 600, 20)).values == (0, 0, 0, *[None] * 16, 0)
    assert (await store.series(Figure.PHASE, 600, 20)).words[-2:] == (None, "stable")


async def test_nothing_holds_into_a_gap(store):
    gap = Gap("g", NOW - 580, until=NOW - 100, reason="down")
    await store.write("gaps", gap, levels=[(NOW - 600, Figure.NAV, 10)])

    nav = await store.series(Figure.NAV, 600, 20)
    assert nav.values[:2] == (10, None)
    assert nav.gaps == (gap,)


async def test_a_long_span_reads_coarse_buckets_and_a_young_record_can_fill_the_chart(store):
    await store.write("", levels=[(NOW - 1800, Figure.BURN, 1), (NOW - 10, Figure.BURN, 3)])
    assert (await store.series(Figure.BURN, DAY, 24)).values == (*[None] * 23, 2)

    fitted = await store.series(Figure.BURN, DAY, 30, fit=True)
    assert (fitted.start, fitted.end, fitted.values[0], fitted.values[-1]) == (NOW - 1800, NOW, 1, 3)

    await store.write("", levels=[(NOW - 100 * DAY, Figure.BURN, 7)])
    whole = await store.series(Figure.BURN)
    assert whole.values[0] == 7 and whole.start == pytest.approx(NOW - 100 * DAY, abs=6 * HOUR)


@given(st.dictionaries(st.integers(0, 119), st.floats(-100, 100)), st.integers(1, 300))
def test_a_flow_sums_to_the_same_in_any_number_of_buckets(amounts, size):
    rows = []
    for slot, amount in sorted(amounts.items()):
        bucket = Bucket()
        bucket.add("cost", amount, 0)
        rows.append((slot * 5, encode(bucket)))

    values = curve("cost", CurveWindow(0, 600, size, 600), 5, rows, []).values
    assert len(values) == size
    assert sum(filter(None, values)) == pytest.approx(sum(amounts.values()), abs=1e-5)


async def test_an_unreadable_state_is_dropped_without_harm(store):
    await store.write("ticks", *ticks(2), state=GolemState(version=5))
    assert (await store.recorder.restore())[store.key].state.version == 5
    async with store.core.database.write() as session:
        await session.execute(update(SavedStateRow).values(state=b"torn"))

    assert (await store.recorder.restore())[store.key].state.stream.epoch == 1
    assert len(await store.ids(Ticks())) == 2


async def test_logs_and_charts_are_full_at_once_and_after_a_restart(tmp_path):
    async with serving(tmp_path) as service, running(past_ticks=120) as sim:
        key = await service.watch(sim)
        name = service.state(key).heartbeat.probes[0].name
        await sim.stop()
        await service.restart()

        recorded = await service.recorded(key, Ticks(limit=1))
        assert recorded.total == len({event["tick"] for event in sim.events("heartbeat.")}) > 100
        assert recorded.items == service.state(key).ticks[-1:]
        for figure in (Figure.VITALITY, Figure.BALANCE, Figure.PLEASURE, Figure.COST, probe(name)):
            values = (await service.recorded(key, Series(figure, buckets=8))).values
            assert values.count(None) <= 2, (figure, values)


async def test_viewers_carry_on_while_the_store_is_down_and_nothing_is_lost(tmp_path, monkeypatch):
    async def down(*_):
        failures.append(None)
        raise StoreError("down")

    failures = []
    async with serving(tmp_path) as service, scripted() as golem:
        key = await service.add(golem.url)
        await service.reaches(key)
        with monkeypatch.context() as patch:
            patch.setattr(Recorder, "write", down)
            for number in (1, 2):
                await golem.send(swap(number))
                await until(lambda n=number: len(service.state(key).trades) == n)
                await service.pool.flush()

        assert failures
        assert (await service.recorded(key, Trades())).total == 2


async def test_an_event_without_a_sequence_is_unique_by_its_content(tmp_path, monkeypatch):
    monkeypatch.setattr("golem.reducer.stream.MAX_UNNUMBERED", 2)
    frames = [swap(None, price=price) for price in (1, 2, 3)]
    async with serving(tmp_path) as service, scripted() as golem:
        key = await service.add(golem.url)
        await service.reaches(key)
        await golem.send(*frames, frames[0], swap(1))
        await until(lambda: service.state(key).stream.sequence == 1)

        assert (await service.recorded(key, Events())).total == 4
        assert (await service.recorded(key, Trades())).total == 4


@contextmanager
def rows_deleted(database):
    """Yield a list that gains, for each transaction, how many rows its own statements deleted."""
    counts = [0]

    def note(_connection, cursor, statement, *_):
        counts[-1] += cursor.rowcount if statement.startswith("DELETE") else 0

    event.listen(database.engine.sync_engine, "after_cursor_execute", note)
    event.listen(database.engine.sync_engine, "commit", lambda _: counts.append(0))
    yield counts


@pytest.mark.both_databases
async def test_a_large_surplus_is_pruned_in_small_transactions(store, monkeypatch):
    monkeypatch.setattr("service.store.bulk.DELETED_ROWS", 10)
    store.recorder = Recorder(store.core.database, {"ticks": 3})
    with rows_deleted(store.core.database) as counts:
        await store.write("ticks", *ticks(48))

    assert await store.ids(Ticks()) == ["t47", "t46", "t45"]
    assert (sum(counts), max(counts)) == (45, 10)


async def count(database, table):
    async with database.read() as session:
        return await session.scalar(select(func.count()).select_from(table))


@pytest.mark.both_databases
async def test_a_removed_golems_history_goes_in_small_transactions(store, monkeypatch):
    monkeypatch.setattr("service.store.bulk.DELETED_ROWS", 10)
    await store.write("ticks", *ticks(48))
    with rows_deleted(store.core.database) as counts:
        await remove_golem(store.core, store.ops, store.key)

    assert sum(counts) > 48 and max(counts) == 10
    assert [await count(store.core.database, table) for table in (RecordRow, GolemRow)] == [0, 0]


@pytest.mark.parametrize("with_owner", [False, True])
async def test_a_removal_that_was_cut_short_has_happened_and_a_server_finishes_it(tmp_path, with_owner):
    async with scratch_core(tmp_path) as core:
        database = core.database
        await new_user(core, "bo")
        ana = await new_user(core, "ana")
        key = (await add_golem(core, ana, "quill", "http://127.0.0.1:9")).key
        await Shelves(core, key).write("ticks", *ticks(5))
        with patch("service.accounts.removal.delete_gradually", side_effect=StoreError("down")):
            await remove_golem(core, ana, key)
            if with_owner:
                assert await remove_user(core, None, core.access.user("ana")) == []
            else:
                assert (await add_golem(core, ana, "quill", "http://127.0.0.1:9")).key != key
        assert key not in core.access.golems and await count(database, RecordRow) == 5

    async with serving(tmp_path) as service:

        async def purged():
            async with service.core.database.read() as session:
                return await session.get(GolemRow, key) is None

        await until(purged)
        assert await count(service.core.database, RecordRow) == 0


async def test_a_backlog_is_written_in_small_batches_each_with_its_own_cursor(tmp_path, monkeypatch):
    monkeypatch.setattr("service.history.journal.BATCH_WEIGHT", 30)
    async with serving(tmp_path, record_interval=3600) as service, scripted() as golem:
        key = await service.add(golem.url)
        await service.reaches(key)
        await golem.send(*map(swap, range(1, 41)))
        await until(lambda: service.state(key).stream.sequence == 40)
        with patch.object(Recorder, "write", autospec=True, side_effect=Recorder.write) as write:
            await service.pool.flush()

        batches = [call.args[1][key] for call in write.call_args_list]
        events = [
            [one.fields["sequence"] for (log, _), one in b.rows.items() if log == "events"] for b in batches
        ]
        assert len(batches) > 5 and [n for some in events for n in some] == list(range(1, 41))
        assert all(b.cursor.sequence == some[-1] for b, some in zip(batches, events, strict=True) if some)
        assert (await HistoryReader(service.core.database).page(key, Trades())).total == 40


@pytest.mark.parametrize("first_is_cancelled", [False, True])
async def test_short_pages_of_listed_trades_share_a_transaction(store, first_is_cancelled):
    core, writer = store.core, ListWriter(store.core.database)
    keys = [(await add_golem(core, store.ops, n, f"http://127.0.0.1:9/{n}")).key for n in "abc"]
    page = ListedPage(ALONE, [Trade("t", NOW, report_id="t")], ListCopy(newest="t"))
    with patch("service.history.trades.list_writer.write_listed", side_effect=write_listed) as write:
        tasks = [asyncio.create_task(writer.write(key, page, can_wait=True)) for key in keys]
        await asyncio.sleep(0)
        if first_is_cancelled:
            tasks[0].cancel()
        await asyncio.wait(tasks)

    assert [len(call.args[1]) for call in write.call_args_list] == ([1, 1] if first_is_cancelled else [3])
    assert [(await store.reader.page(key, Trades())).total for key in keys] == [not first_is_cancelled, 1, 1]
