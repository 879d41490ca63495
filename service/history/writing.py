"""Records and figures into the store. A statement costs far more than a row, so Golems share each one."""

from collections.abc import Mapping, Sequence

import msgspec
from msgspec.structs import replace
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.amounts import exact
from golem.history import Events
from golem.state import Record, Tick, Trade
from golem.view import GolemKey
from service.base.tasks import off_loop_if
from service.history.books.payments import add_payments
from service.history.books.writing import add_costs, write_navs
from service.history.buckets import GRAINS, Bucket, roll_up
from service.history.figures import flows, readings
from service.history.journal import Batch
from service.history.rows import completed, reuses_id, to_row
from service.history.trades.writing import write_trades
from service.store.bulk import among, chunks, fetch_all, upsert
from service.store.tables.history import BucketRow, RecordRow

MAX_ROLLED_ON_LOOP = 100  # buckets of the finest grain

RecordPlace = tuple[GolemKey, str, str]  # with its log and id
BucketPlace = tuple[GolemKey, int, int]  # with its step and start

_decode_bucket = msgspec.json.Decoder(Bucket).decode
_RECORDS = select(RecordRow.golem_id, RecordRow.log, RecordRow.id, RecordRow.body).where(
    among(RecordRow.golem_id, "keys"), among(RecordRow.log, "names"), among(RecordRow.id, "ids")
)
_BUCKETS = select(BucketRow.golem_id, BucketRow.step, BucketRow.start, BucketRow.body).where(
    among(BucketRow.golem_id, "keys"), BucketRow.step.in_(GRAINS), among(BucketRow.start, "starts")
)


async def write_history(session: AsyncSession, batches: Mapping[GolemKey, Batch]) -> None:
    sums = {key: Batch() for key in batches}
    news, costs = [], []
    trades = {
        key: [one for one in batch.rows.values() if isinstance(one, Trade)] for key, batch in batches.items()
    }
    await write_trades(session, trades)
    for key, batch in batches.items():
        await add_payments(session, key, batch.payments)
        news += [((key, *place), one) for place, one in batch.rows.items() if not isinstance(one, Trade)]
    # An event never changes, so it is not looked up.
    stored, rows = await _stored_bodies(session, [place for place, _ in news if place[1] != Events.name]), []
    for (key, name, identity), record in news:
        if name != Events.name:
            body = stored.get((key, name, identity))
            old = msgspec.json.decode(body, type=type(record)) if body else None
            if old and reuses_id(old, record):
                rows.append(to_row(key, name, replace(old, id=f"{old.id}@{old.at:.0f}")))
                old = None
            record = completed(old, record) if old else record
            _add_sums(sums[key], old, record)
            if isinstance(record, Tick) and (
                cost := exact(record.cost or 0) - exact(getattr(old, "cost", 0) or 0)
            ):
                costs.append((key, record.at, cost))
        rows.append(to_row(key, name, record))
    for some in chunks(rows):
        await upsert(session, RecordRow, ["golem_id", "log", "id"], list(some))
    await add_costs(session, costs)
    await write_navs(session, {key: batch.navs for key, batch in batches.items() if batch.navs})

    def rolled() -> dict[BucketPlace, Bucket]:
        return {
            (key, *place): bucket
            for key, batch in batches.items()
            for place, bucket in roll_up(batch.buckets, sums[key].buckets).items()
        }

    many = sum(len(batch.buckets) for batch in (*batches.values(), *sums.values())) > MAX_ROLLED_ON_LOOP
    await _write_buckets(session, await off_loop_if(many, rolled))


def _add_sums(sums: Batch, old: Record | None, new: Record) -> None:
    """Add to the sums what the stored row did not hold yet, so that nothing is counted twice."""
    before, after = flows(old), flows(new)
    changes = {figure: after.get(figure, 0) - before.get(figure, 0) for figure in before | after}
    for figure, value in (*((f, change) for f, change in changes.items() if change), *readings(old, new)):
        sums.bucket(new.at).add(figure, value, new.at)


async def _stored_bodies(session: AsyncSession, places: Sequence[RecordPlace]) -> dict[RecordPlace, str]:
    bodies: dict[RecordPlace, str] = {}
    for chunk in chunks(places):
        keys, names, identities = map(set, zip(*chunk, strict=True))
        found = await fetch_all(session, _RECORDS, keys=keys, names=names, ids=identities)
        bodies |= {(GolemKey(key), name, identity): body for key, name, identity, body in found}
    return bodies


async def _write_buckets(session: AsyncSession, buckets: dict[BucketPlace, Bucket]) -> None:
    for chunk in chunks(list(buckets)):
        keys, _, starts = map(set, zip(*chunk, strict=True))
        found = await fetch_all(session, _BUCKETS, keys=keys, starts=starts)
        stored = {(key, step, start): body for key, step, start, body in found}
        rows = []
        for key, step, start in chunk:
            bucket = buckets[key, step, start]
            if body := stored.get((key, step, start)):
                bucket.absorb(_decode_bucket(body))
            rows.append(
                {"golem_id": key, "step": step, "start": start, "body": msgspec.json.encode(bucket).decode()}
            )
        await upsert(session, BucketRow, ["golem_id", "step", "start"], rows)
