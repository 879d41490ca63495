"""Writes predictions and their sums in the recorder's transaction, so they commit with its cursor."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import asdict
from sqlalchemy import Select, select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.oracle.grades import Level
from golem.oracle.ledger import (
    GRAINS,
    RAW_SECONDS,
    HeardPrediction,
    LedgerUpdate,
    PredictionLedger,
    PredictionRecord,
)
from golem.oracle.tally import PredictionTally, merged
from golem.view import GolemKey
from service.history.oracle.levels import raise_everyone
from service.store.bulk import among, chunks, fetch_all, rows_of, upsert
from service.store.tables.oracle import PredictionLedgerRow, PredictionRow, PredictionSumRow

MAX_RAW_PREDICTIONS = 140_000  # for one Golem: 20,000 a day for a week
PRUNE_EVERY_SECONDS = 3600.0
PRUNED_AT_ONCE = 2  # Golems; the others wait for their next batch

FORECAST_COLUMNS = [getattr(PredictionRow, name) for name in PredictionRecord.__struct_fields__]

decode_tally = msgspec.json.Decoder(PredictionTally).decode

_LEDGERS = select(PredictionLedgerRow.golem_id, PredictionLedgerRow.body).where(
    among(PredictionLedgerRow.golem_id, "keys")
)
_FORECASTS = select(PredictionRow.golem_id, *FORECAST_COLUMNS).where(
    among(PredictionRow.golem_id, "keys"), among(PredictionRow.id, "ids")
)
_SUMS = select(*PredictionSumRow.__table__.primary_key, PredictionSumRow.body).where(
    among(PredictionSumRow.golem_id, "keys"),
    PredictionSumRow.step.in_(GRAINS),
    among(PredictionSumRow.start, "starts"),
    among(PredictionSumRow.category, "names"),
)


async def stored_ledger(session: AsyncSession, key: GolemKey) -> PredictionLedger:
    body = await session.scalar(select(PredictionLedgerRow.body).where(PredictionLedgerRow.golem_id == key))
    return msgspec.json.decode(body, type=PredictionLedger) if body else PredictionLedger()


async def record_predictions(
    session: AsyncSession, news: Mapping[GolemKey, Sequence[HeardPrediction]], now: float
) -> list[Select[Any]]:
    """Write the predictions of several Golems in the same statements, and select the old rows to delete."""
    heard = [(key, one) for key, some in news.items() for one in some]
    if not heard:
        return []
    row, keys = PredictionLedgerRow, {key for key, _ in heard}
    bodies = {one.golem_id: one.body for one in await fetch_all(session, _LEDGERS, keys=keys)}
    ledgers = {
        key: msgspec.json.decode(bodies[key], type=PredictionLedger) if key in bodies else PredictionLedger()
        for key in keys
    }
    for key in keys - bodies.keys():
        if all(now - one.at < PRUNE_EVERY_SECONDS for one in news[key]):
            ledgers[key].pruned_at = now  # a record that begins now has nothing old
    raised: dict[GolemKey, Level] = {}
    levels = {key: ledger.level for key, ledger in ledgers.items()}
    for chunk in chunks(heard):
        postings = await _post(session, chunk, ledgers)
        await _add_sums(session, postings)
        for key, posting in postings.items():
            if posting.peak > levels[key]:
                levels[key] = raised[key] = posting.peak
    await raise_everyone(session, raised, now)
    due = [key for key, ledger in ledgers.items() if abs(now - ledger.pruned_at) >= PRUNE_EVERY_SECONDS]
    old = [one for key in due[:PRUNED_AT_ONCE] for one in await _forget_old(session, key, ledgers[key], now)]
    rows = [
        {"golem_id": key, "body": msgspec.json.encode(ledger).decode()} for key, ledger in ledgers.items()
    ]
    await upsert(session, row, ["golem_id"], rows)
    return old


async def _post(
    session: AsyncSession,
    heard: Sequence[tuple[GolemKey, HeardPrediction]],
    ledgers: Mapping[GolemKey, PredictionLedger],
) -> dict[GolemKey, LedgerUpdate]:
    known: dict[GolemKey, dict[str, PredictionRecord]] = {key: {} for key, _ in heard}
    for key, *fields in await fetch_all(
        session, _FORECASTS, keys=set(known), ids={one.id for _, one in heard}
    ):
        forecast = PredictionRecord(*fields)
        known[key][forecast.id] = forecast
    postings = {key: LedgerUpdate(ledgers[key], forecasts) for key, forecasts in known.items()}
    for key, one in heard:
        postings[key].enter(one)
    rows = [
        {"golem_id": key, **asdict(forecast)}
        for key, posting in postings.items()
        for forecast in posting.changed.values()
    ]
    await upsert(session, PredictionRow, ["golem_id", "id"], rows)
    return postings


async def _add_sums(session: AsyncSession, postings: Mapping[GolemKey, LedgerUpdate]) -> None:
    tallies = {
        (key, *period): tally for key, one in postings.items() for period, tally in one.periods.items()
    }
    if not tallies:
        return
    row = PredictionSumRow
    keys, _, starts, names = map(set, zip(*tallies, strict=True))
    found = await fetch_all(session, _SUMS, keys=keys, starts=starts, names=names)
    stored = {tuple(place): body for *place, body in found}
    rows = []
    for (key, step, start, name), tally in tallies.items():
        if body := stored.get((key, step, start, name)):
            tally = merged((decode_tally(body), tally))
        body = msgspec.json.encode(tally).decode()
        rows.append({"golem_id": key, "step": step, "start": start, "category": name, "body": body})
    await upsert(session, row, ["golem_id", "step", "start", "category"], rows)


async def _forget_old(
    session: AsyncSession, key: GolemKey, ledger: PredictionLedger, now: float
) -> list[Select[Any]]:
    """Select old predictions, counting from the record's end, so that a silent Golem's last ones stay."""
    ledger.pruned_at, end = now, min(ledger.last_at or now, now)
    times = select(PredictionRow.at).where(PredictionRow.golem_id == key).order_by(PredictionRow.at.desc())
    aged = await session.scalar(times.where(PredictionRow.at < end - RAW_SECONDS).limit(1))
    surplus = await session.scalar(times.offset(MAX_RAW_PREDICTIONS).limit(1))
    row = PredictionSumRow
    old = [
        rows_of(row, row.golem_id == key, row.step == step, row.start < int(end - kept))
        for step, kept in GRAINS.items()
        if kept < end
    ]
    if until := max(aged or 0, min(surplus or 0, end)):
        ledger.forgotten_until = max(ledger.forgotten_until, until)
        old.append(rows_of(PredictionRow, PredictionRow.golem_id == key, PredictionRow.at <= until))
    return old
