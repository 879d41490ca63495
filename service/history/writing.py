"""Records and figures into the store. A statement costs far more than a row, so Golems share each one."""

import asyncio
from collections.abc import Mapping, Sequence

import msgspec
from msgspec.structs import replace
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.amounts import exact
from golem.history import Events
from golem.state import Record, Tick, Trade
from golem.view import GolemKey
from service.history.books.payments import add_payments
from service.history.books.writing import add_costs, write_navs
from service.history.buckets import GRAINS, Bucket, roll_up
from service.history.figures import flows, readings
from service.history.journal import Batch
from service.history.rows import completed, reuses_id, to_row
from service.history.trades.writing import write_trades
from service.store.bulk import CHUNK_ROWS, chunks, upsert
from service.store.tables.history import BucketRow, RecordRow

MAX_ROLLED_ON_LOOP = 100  # buckets of the finest grain

RecordPlace = tuple[GolemKey, str, str]  # with its log and id
BucketPlace = tuple[GolemKey, int, int]  # with its step and start

_decode_bucket = msgspec.json.Decoder(Bucket).decode


async def write_history(session: AsyncSession, batches: Mapping[GolemKey, Batch]) -> None:
    sums = {key: Batch() for key in batches}
    news, costs = [], []
    for key, batch in batches.items():
        await write_trades(session, key, [one for one in batch.rows.values() if isinstance(one, Trade)])
        await add_payments(session, key, batch.payments)
        news += [((key, *place), one) for place, one in batch.rows.items() if not isinstance(one, Trade)]
    for chunk in chunks(news):
        stored = await _stored_bodies(session, [place for place, _ in chunk])
        rows = []
        for (key, name, identity), record in chunk:
            body = stored.get((key, name, identity))
            old = msgspec.json.decode(body, type=type(record)) if body else None
            if old and reuses_id(old, record):
                rows.append(to_row(key, name, replace(old, id=f"{old.id}@{old.at:.0f}")))
                old = None
            new = completed(old, record) if old else record
            if name != Events.name:
                _add_sums(sums[key], old, new)
            if isinstance(new, Tick) and (cost := exact(new.cost or 0) - exact(getattr(old, "cost", 0) or 0)):
                costs.append((key, new.at, cost))
            rows.append(to_row(key, name, new))
        await upsert(session, RecordRow, ["golem_id", "log", "id"], rows)
    await add_costs(session, costs)
    await write_navs(session, {key: batch.navs for key, batch in batches.items() if batch.navs})

    def rolled() -> dict[BucketPlace, Bucket]:
        return {
            (key, *place): bucket
            for key, batch in batches.items()
            for place, bucket in roll_up(batch.buckets, sums[key].buckets).items()
        }

    many = sum(len(batch.buckets) for batch in (*batches.values(), *sums.values())) > MAX_ROLLED_ON_LOOP
    await _write_buckets(session, await asyncio.to_thread(rolled) if many else rolled())


def _add_sums(sums: Batch, old: Record | None, new: Record) -> None:
    """Add to the sums what the stored row did not hold yet, so that nothing is counted twice."""
    before, after = flows(old), flows(new)
    changes = {figure: after.get(figure, 0) - before.get(figure, 0) for figure in before | after}
    for figure, value in (*((f, change) for f, change in changes.items() if change), *readings(old, new)):
        sums.bucket(new.at).add(figure, value, new.at)


async def _stored_bodies(session: AsyncSession, places: Sequence[RecordPlace]) -> dict[RecordPlace, str]:
    merged = [place for place in places if place[1] != Events.name]
    if not merged:
        return {}
    keys, names, identities = map(set, zip(*merged, strict=True))
    query = select(RecordRow.golem_id, RecordRow.log, RecordRow.id, RecordRow.body).where(
        RecordRow.golem_id.in_(keys), RecordRow.log.in_(names), RecordRow.id.in_(identities)
    )
    return {
        (GolemKey(key), name, identity): body for key, name, identity, body in await session.execute(query)
    }


async def _write_buckets(session: AsyncSession, buckets: dict[BucketPlace, Bucket]) -> None:
    for chunk in chunks(list(buckets), CHUNK_ROWS // 2):
        query = select(BucketRow.golem_id, BucketRow.step, BucketRow.start, BucketRow.body).where(
            BucketRow.golem_id.in_({key for key, _, _ in chunk}),
            BucketRow.step.in_(GRAINS),
            BucketRow.start.in_({start for _, _, start in chunk}),
        )
        stored = {(key, step, start): body for key, step, start, body in await session.execute(query)}
        rows = []
        for key, step, start in chunk:
            bucket = buckets[key, step, start]
            if body := stored.get((key, step, start)):
                bucket.absorb(_decode_bucket(body))
            rows.append(
                {"golem_id": key, "step": step, "start": start, "body": msgspec.json.encode(bucket).decode()}
            )
        await upsert(session, BucketRow, ["golem_id", "step", "start"], rows)
