"""Writes predictions and their sums in the recorder's transaction, so they commit with its cursor."""

from collections.abc import Mapping, Sequence

import msgspec
from msgspec.structs import asdict
from sqlalchemy import delete, select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.oracle.ledger import GRAINS, RAW_SECONDS, Forecast, Heard, Ledger, Period, Posting
from golem.oracle.tally import Tally, merged
from golem.view import GolemKey
from service.oracle.levels import raise_everyone
from service.store.bulk import chunks, upsert
from service.store.tables.oracle import PredictionLedgerRow, PredictionRow, PredictionSumRow

MAX_RAW_PREDICTIONS = 140_000  # for one Golem: 20,000 a day for a week
PRUNE_EVERY_SECONDS = 3600.0

FORECAST_COLUMNS = [getattr(PredictionRow, name) for name in Forecast.__struct_fields__]

decode_tally = msgspec.json.Decoder(Tally).decode


async def stored_ledger(session: AsyncSession, key: GolemKey) -> Ledger:
    body = await session.scalar(select(PredictionLedgerRow.body).where(PredictionLedgerRow.golem_id == key))
    return msgspec.json.decode(body, type=Ledger) if body else Ledger()


async def record_predictions(session: AsyncSession, key: GolemKey, news: Sequence[Heard], now: float) -> None:
    if not news:
        return
    ledger = await stored_ledger(session, key)
    level = ledger.level
    for chunk in chunks(news):
        wanted = (PredictionRow.golem_id == key, PredictionRow.id.in_({heard.id for heard in chunk}))
        rows = await session.execute(select(*FORECAST_COLUMNS).where(*wanted))
        posting = Posting(ledger, {row.id: Forecast(*row) for row in rows})
        for heard in chunk:
            posting.enter(heard)
        forecasts = [{"golem_id": key, **asdict(forecast)} for forecast in posting.changed.values()]
        await upsert(session, PredictionRow, ["golem_id", "id"], forecasts)
        await _add_sums(session, key, posting.periods)
        if posting.peak > level:
            level = posting.peak
            await raise_everyone(session, key, level, now)
    if abs(now - ledger.pruned_at) >= PRUNE_EVERY_SECONDS:
        await _prune(session, key, ledger, now)
    body = msgspec.json.encode(ledger).decode()
    await upsert(session, PredictionLedgerRow, ["golem_id"], [{"golem_id": key, "body": body}])


async def _add_sums(session: AsyncSession, key: GolemKey, periods: Mapping[Period, Tally]) -> None:
    if not periods:
        return
    row = PredictionSumRow
    query = select(row.step, row.start, row.category, row.body).where(
        row.golem_id == key, row.step.in_(GRAINS), row.start.in_({start for _, start, _ in periods})
    )
    stored = {(step, start, name): body for step, start, name, body in await session.execute(query)}
    rows = []
    for (step, start, name), tally in periods.items():
        if body := stored.get((step, start, name)):
            tally = merged((decode_tally(body), tally))
        body = msgspec.json.encode(tally).decode()
        rows.append({"golem_id": key, "step": step, "start": start, "category": name, "body": body})
    await upsert(session, row, ["golem_id", "step", "start", "category"], rows)


async def _prune(session: AsyncSession, key: GolemKey, ledger: Ledger, now: float) -> None:
    """By the record's own end, so that what a silent Golem last did stays in view."""
    ledger.pruned_at, end = now, min(ledger.last_at or now, now)
    times = select(PredictionRow.at).where(PredictionRow.golem_id == key).order_by(PredictionRow.at.desc())
    aged = await session.scalar(times.where(PredictionRow.at < end - RAW_SECONDS).limit(1))
    surplus = await session.scalar(times.offset(MAX_RAW_PREDICTIONS).limit(1))
    if until := max(aged or 0, min(surplus or 0, end)):
        ledger.forgotten_until = max(ledger.forgotten_until, until)
        await session.execute(
            delete(PredictionRow).where(PredictionRow.golem_id == key, PredictionRow.at <= until)
        )
    row = PredictionSumRow
    for step, kept in GRAINS.items():
        if kept < end:
            await session.execute(
                delete(row).where(row.golem_id == key, row.step == step, row.start < int(end - kept))
            )
