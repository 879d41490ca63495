"""Writes batches, each with its cursor, and reads back where each Golem stood."""

import asyncio
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec
from sqlalchemy import Select, select, update

from golem.extension.base import Discovery, Offer
from golem.state import GolemState
from golem.view import GolemKey
from service.base.errors import StoreError
from service.cluster.fence import ALONE, Fences, still_leased
from service.history.buckets import GRAINS
from service.history.journal import Batch, Cursor
from service.history.oracle.recording import record_predictions
from service.history.past.packing import Base
from service.history.past.writing import Packed, packed_samples, write_moments
from service.history.rows import KEPT_ROWS
from service.history.status_summary import StatusSummary
from service.history.stored import saved_state
from service.history.writing import write_history
from service.store.bulk import delete_gradually, one_of, rows_of, upsert
from service.store.database import Database
from service.store.queue import WritePriority
from service.store.tables.history import BucketRow, RecordRow, SavedResourceRow, SavedStateRow, StateRow

WATCH_SECONDS = 15.0  # after this long without a word from a server, local verbs take it to be gone
PRUNE_EVERY_ROWS = 2000
PRUNE_SPACING_SECONDS = 2.0

_IS_OFFER = SavedResourceRow.path == Discovery().path()


@dataclass(frozen=True)
class StoredState:
    state: GolemState = field(default_factory=GolemState)
    cursor: Cursor = field(default_factory=Cursor)
    summary: StatusSummary = field(default_factory=StatusSummary)
    offer: Offer | None = None


class Recorder:
    def __init__(self, database: Database, kept_rows: Mapping[str, int] = KEPT_ROWS) -> None:
        self._database = database
        self._kept_rows = kept_rows
        self._until_pruning: Counter[GolemKey] = Counter()
        self._pruned_at = 0.0
        self._old: list[Select[Any]] = []
        self._bases: dict[GolemKey, Base | None] = {}  # only those that are committed

    async def restore(self, keys: Collection[GolemKey] | None = None) -> dict[GolemKey, StoredState]:
        query = (
            select(StateRow, SavedStateRow.state, SavedResourceRow.body)
            .outerjoin(SavedStateRow, SavedStateRow.golem_id == StateRow.golem_id)
            .outerjoin(SavedResourceRow, (SavedResourceRow.golem_id == StateRow.golem_id) & _IS_OFFER)
        )
        if keys is not None:
            query = query.where(one_of(StateRow.golem_id, keys))
        async with self._database.read() as session:
            rows = (await session.execute(query)).all()
        return await asyncio.to_thread(
            lambda: {GolemKey(row.golem_id): _restored(row, state, offer) for row, state, offer in rows}
        )

    async def write(
        self,
        batches: Mapping[GolemKey, Batch],
        now: float,
        fences: Fences | None = None,
        rank: WritePriority = WritePriority.HISTORY,
    ) -> None:
        """Write the batches in one transaction. A failure leaves them fit to be retried."""
        states = {key: batch.state for key, batch in batches.items() if batch.state}
        packed = await asyncio.to_thread(_pack, states) if states else {}
        sampled = {key: batch for key, batch in batches.items() if batch.samples}
        moments = await asyncio.to_thread(self._pack_samples, sampled) if sampled else {}
        async with self._database.write(rank) as session:
            # One may have been removed while its batch waited, or have passed to another worker.
            present = {
                key: batches[key]
                for key in await still_leased(session, fences or dict.fromkeys(batches, ALONE))
            }
            await write_history(session, present)
            old = await record_predictions(
                session, {key: one.predictions for key, one in present.items()}, now
            )
            places = [_place(key, batch, now) for key, batch in present.items()]
            await upsert(session, StateRow, ["golem_id"], places)
            saved = [{"golem_id": key, "state": packed[key]} for key in present if key in packed]
            await upsert(session, SavedStateRow, ["golem_id"], saved)
            moments = {key: one for key, one in moments.items() if key in present}
            old += await write_moments(session, moments)
        self._bases |= {key: base for key, (_, base) in moments.items()}
        for key, batch in present.items():
            self._until_pruning[key] -= len(batch.rows) + len(batch.buckets)
            # After a start all are due at once, so they take turns while none is far past its limit.
            in_turn = abs(now - self._pruned_at) >= PRUNE_SPACING_SECONDS or len(self._until_pruning) == 1
            if self._until_pruning[key] < (0 if in_turn else -PRUNE_EVERY_ROWS):
                self._until_pruning[key], self._pruned_at = PRUNE_EVERY_ROWS, now
                old += self._surplus(key, now)
        self._old += old

    async def prune(self) -> None:
        """Delete the rows that the writes so far have made too old or too many."""
        old, self._old = self._old, []
        with suppress(StoreError):  # a later pruning finds these rows again
            await delete_gradually(self._database, old)

    def _pack_samples(self, batches: Mapping[GolemKey, Batch]) -> dict[GolemKey, Packed]:
        return {key: packed_samples(key, one.samples, self._bases.get(key)) for key, one in batches.items()}

    async def watching_until(self, until: float, fences: Fences) -> None:
        async with self._database.write() as session:
            ours = update(StateRow)
            if set(fences.values()) != {ALONE}:
                ours = ours.where(StateRow.golem_id.in_(await still_leased(session, fences)))
            await session.execute(ours.values(watched_until=until))

    def _surplus(self, key: GolemKey, now: float) -> Iterator[Select[Any]]:
        for name, kept in self._kept_rows.items():
            of_log = rows_of(RecordRow, RecordRow.golem_id == key, RecordRow.log == name)
            yield of_log.order_by(RecordRow.at.desc(), RecordRow.serial.desc()).offset(kept)
        for step, seconds in GRAINS.items():
            yield rows_of(
                BucketRow,
                BucketRow.golem_id == key,
                BucketRow.step == step,
                BucketRow.start < int(now - seconds),
            )


def _pack(states: Mapping[GolemKey, GolemState]) -> dict[GolemKey, bytes]:
    return {key: zlib.compress(msgspec.json.encode(state), 1) for key, state in states.items()}


def _restored(row: StateRow, packed: bytes | None, offered: bytes | None = None) -> StoredState:
    summary, offer = msgspec.json.decode(row.standing, type=StatusSummary), None
    if offered is not None and summary.extended is not False:
        with suppress(zlib.error, msgspec.DecodeError):
            offer = msgspec.json.decode(zlib.decompress(offered), type=Offer)
    return StoredState(saved_state(row, packed), Cursor(row.epoch, row.sequence), summary, offer)


def _place(key: GolemKey, batch: Batch, now: float) -> dict[str, Any]:
    summary = msgspec.json.encode(batch.summary).decode()
    return {
        "golem_id": key,
        "watched_until": now + WATCH_SECONDS,
        "standing": summary,
    } | batch.cursor._asdict()
