"""How each log's records become rows, and how many of them are kept."""

from collections.abc import AsyncIterator, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace
from sqlalchemy import Select, or_

from golem.history import Costs, Dreams, Events, Gaps, Learned, Log, Notices, Permits, Ticks, Trades
from golem.state import DreamCycle, Entry, Gap, InferenceCall, Knowledge, Notice, Permit, Record, Tick
from service.store.database import Database
from service.store.tables.history import RecordRow
from service.store.tables.trades import TradeRow

# The newest rows kept for each Golem. Trades and permits are never thinned.
KEPT_ROWS = {
    Ticks.name: 120_000,
    Costs.name: 20_000,
    Learned.name: 20_000,
    Events.name: 20_000,
    Dreams.name: 5000,
    Notices.name: 5000,
    Gaps.name: 5000,
}
STATE_LOGS: tuple[type[Log[Any]], ...] = (Ticks, Trades, Permits, Costs, Dreams, Learned, Notices, Gaps)

R = TypeVar("R", bound=Record)


class Facets(NamedTuple):
    """What a log is filtered and sorted by."""

    category: str | None = None
    label: str | None = None
    amount: float | None = None


def facets(record: Record) -> Facets:
    match record:
        case Tick():
            return Facets(_tier(record.tier), record.emotion, record.cost)
        case Permit():
            return Facets(record.status, record.tx_hash)
        case InferenceCall():
            return Facets(_tier(record.tier), record.model, record.cost_usd)
        case DreamCycle():
            return Facets(record.phase, record.trigger, record.quality_score)
        case Knowledge():
            return Facets(record.kind, record.change, record.confidence)
        case Notice():
            return Facets(record.kind, str(record.urgency))
        case Entry():
            return Facets(record.type.partition(".")[0], record.type)
        case Gap():
            return Facets(amount=record.until)
        case _:
            return Facets()


def to_row(golem_id: int, log: str, record: Record) -> dict[str, Any]:
    place = {"golem_id": golem_id, "log": log, "id": record.id, "at": record.at, "tick": record.tick}
    return place | facets(record)._asdict() | {"body": msgspec.json.encode(record).decode()}


def completed(stored: R, record: R) -> R:
    """Merge a record into its stored copy: one that left the state and came back has only its news."""
    news = {name: getattr(record, name) for name in msgspec.to_builtins(record)}
    first = min(stored, record, key=lambda one: one.at)
    return replace(
        stored, **news | {"at": first.at, "tick": record.tick if first.tick is None else first.tick}
    )


def reuses_id(stored: Record, record: Record) -> bool:
    """Whether `record` began after `stored` had ended, as when a restarted Golem numbers them anew."""
    match stored, record:
        case Permit(closed_at=float(ended)), Permit():
            return record.at > ended and record.closed_at != record.at
        case DreamCycle(ended_at=float(ended)), DreamCycle(trigger=str()):
            return record.at > ended
        case _:
            return False


def _tier(tier: int | None) -> str | None:
    return None if tier is None else f"T{tier}"


async def oldest_first(
    database: Database, query: Select[Any, Any], table: type[RecordRow | TradeRow], size: int
) -> AsyncIterator[Sequence[Any]]:
    """Yield the query's rows a page at a time. No transaction stays open while a slow reader takes one."""
    place = (table.at, table.serial)
    ordered = following = query.add_columns(*place).order_by(*place).limit(size)
    while True:
        async with database.read() as session:
            rows = (await session.execute(following)).all()
        if rows:
            yield rows
        if len(rows) < size:
            return
        at, serial = rows[-1].at, rows[-1].serial
        following = ordered.where(table.at >= at, or_(table.at > at, table.serial > serial))
