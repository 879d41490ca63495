"""Writes batches, each with its cursor, and reads back where each Golem stood."""

import asyncio
import zlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
import structlog
from msgspec.structs import replace
from sqlalchemy import delete, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from golem.history import Events
from golem.state import GolemState, Record, Stream
from golem.values import Mode
from golem.view import GolemKey, LinkStatus
from service.history.buckets import GRAINS, Bucket, roll_up
from service.history.figures import flows, readings
from service.history.journal import Batch, Cursor
from service.history.rows import KEPT_ROWS, completed, reuses_id, to_row
from service.history.standing import Standing
from service.oracle.recording import record_predictions
from service.store.bulk import CHUNK_ROWS, chunks, upsert
from service.store.database import Database
from service.store.tables.accounts import GolemRow
from service.store.tables.history import BucketRow, RecordRow, SavedStateRow, StateRow

WATCH_SECONDS = 15.0  # after this long without a word from a server, local verbs take it to be gone
PRUNE_EVERY_ROWS = 2000

log = structlog.get_logger()


@dataclass(frozen=True)
class Restored:
    state: GolemState = field(default_factory=GolemState)
    cursor: Cursor = field(default_factory=Cursor)
    standing: Standing = field(default_factory=Standing)


class Recorder:
    def __init__(self, database: Database, kept_rows: Mapping[str, int] = KEPT_ROWS) -> None:
        self._database = database
        self._kept_rows = kept_rows
        self._until_pruning: Counter[GolemKey] = Counter()

    async def restore(self) -> dict[GolemKey, Restored]:
        query = select(StateRow, SavedStateRow.state).outerjoin(
            SavedStateRow, SavedStateRow.golem_id == StateRow.golem_id
        )
        async with self._database.read() as session:
            rows = (await session.execute(query)).all()
        return await asyncio.to_thread(
            lambda: {GolemKey(row.golem_id): _restored(row, state) for row, state in rows}
        )

    async def write(self, batches: Mapping[GolemKey, Batch], now: float) -> None:
        """One transaction. The batches are left as they are, so that a failed one can be tried again."""
        states = {key: batch.state for key, batch in batches.items() if batch.state}
        packed = await asyncio.to_thread(lambda: {key: _pack(state) for key, state in states.items()})
        async with self._database.write() as session:
            # One may have been removed while its batch waited.
            keys = list(await session.scalars(select(GolemRow.id).where(GolemRow.id.in_(batches))))
            present = {GolemKey(key): batches[GolemKey(key)] for key in keys}
            for key, batch in present.items():
                await _write_history(session, key, batch)
                await record_predictions(session, key, batch.predictions, now)
                self._until_pruning[key] -= len(batch.rows) + len(batch.buckets)
                if self._until_pruning[key] < 0:
                    await self._prune(session, key, now)
            places = [_place(key, batch, now) for key, batch in present.items()]
            await upsert(session, StateRow, ["golem_id"], places)
            saved = [{"golem_id": key, "state": packed[key]} for key in present if key in packed]
            await upsert(session, SavedStateRow, ["golem_id"], saved)

    async def watching_until(self, until: float) -> None:
        async with self._database.write() as session:
            await session.execute(update(StateRow).values(watched_until=until))

    async def _prune(self, session: AsyncSession, key: GolemKey, now: float) -> None:
        self._until_pruning[key] = PRUNE_EVERY_ROWS
        for name, kept in self._kept_rows.items():
            of_log = select(RecordRow.serial).where(RecordRow.golem_id == key, RecordRow.log == name)
            surplus = of_log.order_by(RecordRow.at.desc(), RecordRow.serial.desc()).offset(kept)
            statement = delete(RecordRow).where(RecordRow.serial.in_(surplus))
            await session.execute(statement, execution_options={"synchronize_session": False})
        for step, seconds in GRAINS.items():
            old = (BucketRow.golem_id == key, BucketRow.step == step, BucketRow.start < int(now - seconds))
            await session.execute(delete(BucketRow).where(*old))


UNHEARD = "no server has heard it yet; `bardo serve` does, and `bardo probe` tests it"
UNWATCHED = "no server is watching it, so these are its last figures; `bardo serve` starts one"


async def stored_standings(
    database: Database, keys: Collection[GolemKey], now: float
) -> dict[GolemKey, Standing]:
    """For a process without a pool. Nothing reads as live unless a running server says so."""
    unheard = Standing(reason=UNHEARD)
    standings = dict.fromkeys(keys, unheard)
    async with database.read() as session:
        for row in await session.scalars(select(StateRow).where(StateRow.golem_id.in_(keys))):
            standing = msgspec.json.decode(row.standing, type=Standing)
            if row.watched_until <= now and standing.mode is not Mode.DEAD:
                standing = replace(standing, link=LinkStatus.STALE, reason=UNWATCHED)
            standings[GolemKey(row.golem_id)] = standing
    return standings


def _pack(state: GolemState) -> bytes:
    return zlib.compress(msgspec.json.encode(state), 1)


def _restored(row: StateRow, packed: bytes | None) -> Restored:
    state = GolemState(stream=Stream(epoch=row.epoch))
    try:
        if packed is not None:
            state = msgspec.json.decode(zlib.decompress(packed), type=GolemState)
    except (zlib.error, msgspec.DecodeError):
        # One bad row must not keep the other Golems dark. A new epoch leaves its rows untouched.
        log.error("a saved state is unreadable; the next snapshot replaces it", golem=row.golem_id)
        state = GolemState(stream=Stream(epoch=row.epoch + 1))
    return Restored(state, Cursor(row.epoch, row.sequence), msgspec.json.decode(row.standing, type=Standing))


def _place(key: GolemKey, batch: Batch, now: float) -> dict[str, Any]:
    standing = msgspec.json.encode(batch.standing).decode()
    return {
        "golem_id": key,
        "watched_until": now + WATCH_SECONDS,
        "standing": standing,
    } | batch.cursor._asdict()


async def _write_history(session: AsyncSession, key: GolemKey, batch: Batch) -> None:
    sums = Batch()
    for chunk in chunks(list(batch.rows.items())):
        stored = await _stored_bodies(session, key, [place for place, _ in chunk])
        rows = []
        for (name, identity), record in chunk:
            body = stored.get((name, identity))
            old = msgspec.json.decode(body, type=type(record)) if body else None
            if old and reuses_id(old, record):
                rows.append(to_row(key, name, replace(old, id=f"{old.id}@{old.at:.0f}")))
                old = None
            new = completed(old, record) if old else record
            _add_sums(sums, old, new)
            rows.append(to_row(key, name, new))
        await upsert(session, RecordRow, ["golem_id", "log", "id"], rows)
    if batch.buckets or sums.buckets:
        await _write_buckets(session, key, await asyncio.to_thread(roll_up, batch.buckets, sums.buckets))


def _add_sums(sums: Batch, old: Record | None, new: Record) -> None:
    """Only what the stored row did not hold yet, so that nothing is ever counted twice."""
    before, after = flows(old), flows(new)
    changes = {figure: after.get(figure, 0) - before.get(figure, 0) for figure in before | after}
    for figure, value in (*((f, change) for f, change in changes.items() if change), *readings(old, new)):
        sums.bucket(new.at).add(figure, value, new.at)


async def _stored_bodies(
    session: AsyncSession, key: GolemKey, places: Sequence[tuple[str, str]]
) -> dict[tuple[str, str], str]:
    merged = [place for place in places if place[0] != Events.name]
    if not merged:
        return {}
    query = select(RecordRow.log, RecordRow.id, RecordRow.body).where(
        RecordRow.golem_id == key,
        RecordRow.log.in_({name for name, _ in merged}),
        RecordRow.id.in_({identity for _, identity in merged}),
    )
    return {(name, identity): body for name, identity, body in await session.execute(query)}


async def _write_buckets(
    session: AsyncSession, key: GolemKey, buckets: dict[tuple[int, int], Bucket]
) -> None:
    for chunk in chunks(list(buckets), CHUNK_ROWS // 4):
        query = select(BucketRow.step, BucketRow.start, BucketRow.body).where(
            BucketRow.golem_id == key,
            BucketRow.step.in_(GRAINS),
            BucketRow.start.in_({start for _, start in chunk}),
        )
        stored = {(step, start): body for step, start, body in await session.execute(query)}
        rows = []
        for step, start in chunk:
            bucket = buckets[step, start]
            if body := stored.get((step, start)):
                bucket.absorb(msgspec.json.decode(body, type=Bucket))
            rows.append(
                {"golem_id": key, "step": step, "start": start, "body": msgspec.json.encode(bucket).decode()}
            )
        await upsert(session, BucketRow, ["golem_id", "step", "start"], rows)
