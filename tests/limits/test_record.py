"""How much of a Golem's past is kept, and how much of it is listed at once."""

import time
from types import SimpleNamespace

import pytest
from sqlalchemy import delete

from golem.extension.dreams import DreamById
from golem.history import DAY, HOUR
from golem.oracle.ledger import OTHER
from golem.state import GolemState, Permit, Tick, Trade
from golem.timeline import HappeningKind, TimelineQuery
from golem.view import GolemView, Link
from service.accounts.golems import add_golem
from service.fleet.timeline import read_timeline
from service.history.journal import BATCH_WEIGHT, Batch, Cursor, Journal
from service.history.recorder import Recorder
from service.history.saved_resources import SavedResources
from service.store.tables.history import BucketRow, RecordRow, SavedResourceRow
from service.store.tables.oracle import PredictionRow
from service.store.tables.trades import TradeRow
from tests.support.accounts import at_console, new_user, scratch_core
from tests.support.dreams import dream_of
from tests.support.limits import FAR, memory_capped
from tests.support.loopback import closed_port
from tests.support.predictions import START, both, posted, reported, resolved
from tests.support.recording import write_and_prune
from tests.support.rows import extent, fill, named
from tests.support.verbs import bardo

pytestmark = pytest.mark.timeout(120)

UNHEARD = GolemView(state=GolemState(), link=Link())
KEPT = {"ticks": 120_000, "events": 20_000, "calls": 20_000, "knowledge": 20_000}
KEPT |= dict.fromkeys(("dreams", "notices", "gaps"), 5000)


@pytest.fixture
async def record(tmp_path):
    """A store with one Golem, and no pool to dial it."""
    async with scratch_core(tmp_path) as core, closed_port() as nowhere:
        ops = await new_user(core, "ops")
        key = (await add_golem(core, at_console(ops), "quill", nowhere)).key

        async def log(name, count, first=0, body=lambda n: "{}"):
            table, rest = RecordRow, {"log": name}
            if name == "trades":
                table, rest = TradeRow, dict.fromkeys(("life", "kind", "unit", "asset", "tag", "venue"), "")

            def row(n):
                return {"golem_id": key, "id": named("r", n + first), "at": n + first, **rest}

            await fill(core.database, table, count, lambda n: row(n) | {"body": body(n + first)})

        async def write(**batch):
            await write_and_prune(Recorder(core.database), {key: Batch(**batch)}, START)

        yield SimpleNamespace(core=core, db=core.database, ops=ops, key=key, log=log, write=write)


def trade(n):
    return named('{"id":"r', n) + named('","kind":"swap","at":', n) + "}"


@pytest.mark.limit("History", "Rows for one Golem")
async def test_each_log_keeps_its_newest_rows_and_trades_and_permits_all(record):
    async def thinned():
        with memory_capped(0):
            await record.write(rows={("trades", "last"): Trade("last", START)})
        logs = {name: await extent(record.db, RecordRow.at, RecordRow.log == name) for name in whole}
        return logs | {"trades": await extent(record.db, TradeRow.at)}

    whole = KEPT | {"trades": 21_000, "permits": 21_000}
    for name, count in whole.items():
        await record.log(name, count - (name == "trades"))
    assert await thinned() == {name: (count, 0) for name, count in whole.items()}

    over = {name: min(count, 30_000) for name, count in KEPT.items()}
    for name, count in over.items():
        await record.log(name, count, first=KEPT[name])
    assert await thinned() == {name: (count, over.get(name, 0)) for name, count in whole.items()}


@pytest.mark.limit("History", "Chart figures")
async def test_chart_figures_last_as_long_as_their_grain(record):
    spans = {5: HOUR, 60: DAY, 600: 8 * DAY, 3600: 32 * DAY, 21_600: 400 * DAY}
    for step, span in spans.items():
        place = {"golem_id": record.key, "step": step, "body": "{}"}
        await fill(
            record.db, BucketRow, 4 * span // step, lambda n, p=place: p | {"start": START - n * p["step"]}
        )
    with memory_capped(0):
        await record.write(rows={("trades", "last"): Trade("last", START)})

    for step, span in spans.items():
        count, oldest = await extent(record.db, BucketRow.start, BucketRow.step == step)
        assert span <= START - oldest <= 1.1 * span and count > span // step


@pytest.mark.limit("History", "Rows that wait")
def test_a_full_journal_keeps_trades_and_permits_longest_and_marks_what_it_dropped():
    def held(**counts):
        journal, kinds = Journal(GolemState(), Cursor()), {"ticks": Tick, "trades": Trade, "permits": Permit}
        for log, count in counts.items():
            for n in range(count):
                journal.note_record(log, kinds[log](str(n), n))
                journal.close_if_full(UNHEARD, START)
        batches = [journal.take(UNHEARD, START, 30) for _ in range(journal.backlog + 1)]
        assert max(len(batch.rows) for batch in batches) <= BATCH_WEIGHT
        rows = {place: row for batch in batches for place, row in batch.rows.items()}
        gaps = [(gap.at, gap.until) for (log, _), gap in rows.items() if log == "gaps"]
        return [sum(log == name for log, _ in rows) for name in counts], gaps

    assert held(ticks=30_000, trades=15_000, permits=15_000) == ([30_000, 15_000, 15_000], [])
    assert held(trades=120_000) == ([60_000], [(60_000, 119_999)])
    with memory_capped(0):
        assert held(ticks=70_000) == ([30_000], [(30_000, 69_999)])


@pytest.mark.limit("Oracle", "Predictions kept")
async def test_predictions_are_kept_one_by_one_for_a_week_and_up_to_a_number(record):
    async def after(count, every, hours):
        """So many earlier ones, `every` seconds apart, and then a new one. It thins once an hour."""
        now = START + hours * HOUR
        async with record.db.write() as session:
            await session.execute(delete(PredictionRow))
        row = {"golem_id": record.key, "category": "price"}
        await fill(
            record.db,
            PredictionRow,
            count,
            lambda n: row | {"id": named("p", n), "at": now - (n + 1) * every},
        )
        with memory_capped(0):
            await write_and_prune(
                Recorder(record.db), {record.key: Batch(predictions=both([1], hours, now))}, now
            )
        kept, oldest = await extent(record.db, PredictionRow.at)
        return kept, now - oldest

    await record.write(predictions=both([1]))
    assert await after(FAR * 7 * 24, HOUR, 1) == (7 * 24 + 1, 7 * DAY)
    assert await after(200_000, 1, 2) == (140_000, 139_999)


@pytest.mark.limit("Oracle", "Categories")
@pytest.mark.parametrize("over", [0, 1, 24 * FAR])
def test_categories_and_regimes_past_the_limit_are_counted_together(over):
    with memory_capped(0):
        report = reported([resolved(n, domain=f"d{n}") for n in range(24 + over)])
        regimes = (
            posted([resolved(n, regime=f"r{n}") for n in range(16 + over)]).ledger.books["price"].regimes
        )
    assert (len(report.categories), len(regimes)) == (24 + bool(over), 16 + bool(over))
    assert not over or (report.of(OTHER).size == over and OTHER in regimes)


@pytest.mark.limit("Dreams", "Dreams kept whole")
@pytest.mark.parametrize("dreamt", [500, 501, 500 * FAR])
async def test_the_newest_dreams_are_kept_whole(record, dreamt):
    earlier = {"golem_id": record.key, "body": b""}
    await fill(
        record.db,
        SavedResourceRow,
        dreamt - 1,
        lambda n: earlier | {"path": named(DreamById(id="d").path(), n), "at": -1 - n},
    )
    with memory_capped(0):
        await SavedResources(record.db).save_dream(record.key, DreamById(id="last"), dream_of())
    assert await extent(record.db, SavedResourceRow.at) == (500, -499)


@pytest.mark.limit("Fleet", "Things of one kind")
@pytest.mark.parametrize("made", [200, 201, 200 * FAR])
async def test_since_you_left_lists_the_newest_of_a_kind_and_counts_them_all(record, made):
    await record.log("trades", made, first=1, body=trade)
    with memory_capped(0):
        digest = await read_timeline(record.core, None, record.ops, TimelineQuery(since=0))
    listed = [one.at for one in digest.happenings if one.kind is HappeningKind.TRADE]
    assert (listed, digest.counts[HappeningKind.TRADE]) == (list(range(made, made - 200, -1)), made)


@pytest.mark.limit("Fleet", "Trades in a table")
async def test_json_holds_five_thousand_trades_and_csv_all(record, tmp_path):
    await record.log("trades", 7000, first=int(time.time() - DAY), body=trade)

    listed = await bardo(tmp_path, "trades --last 5000 --json")
    assert (len(listed.json["trades"]), listed.json["total"]) == (5000, 7000), listed
    assert "--csv alone" in (await bardo(tmp_path, "trades --last 5001")).stderr
    assert len((await bardo(tmp_path, "trades --csv")).stdout.splitlines()) == 1 + 7000
