"""Gathers a `Digest` from the record."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace
from sqlalchemy import func, select

from golem.absence import MAX_OF_A_KIND, Digest, Happening, HappeningKind
from golem.amounts import USD
from golem.history import Log, Notices, Permits, Trades
from golem.orders import FollowUp, Steer
from golem.state import Gap, Permit, Record, Trade
from golem.state.kinds import Money
from golem.values import Mode
from golem.view import GolemKey, GolemView, LinkStatus
from service.history.fleet_query import FleetQuery
from service.store.database import Database
from service.store.tables.commands import CommandRow

MAX_QUOTED_CHARS = 500

R = TypeVar("R", bound=Record)
Found = tuple[Sequence[Happening], int]


async def gather(
    database: Database, views: Mapping[GolemKey, GolemView], user_id: int, since: float, *, money: Money
) -> Digest:
    record = FleetQuery(database, list(views))

    async def logged(kind: HappeningKind, log: Log[R], tell: Callable[[R], str]) -> Found:
        rows, total = await record.newest(log, MAX_OF_A_KIND)
        return [
            Happening(kind=kind, golem=key, record_id=one.id, at=one.at, text=tell(one), gain=_gain(one))
            for key, one in rows
        ], total

    found = {
        HappeningKind.DEATH: await logged(
            HappeningKind.DEATH, Notices(since=since, category="death"), lambda one: one.text
        ),
        HappeningKind.GAP: _gaps(await record.gaps(since, time.time()), views, since),
        HappeningKind.REJECTED: await logged(
            HappeningKind.REJECTED, Permits(since=since, category="blocked"), _rejection
        ),
        HappeningKind.ORDER: await _orders(database, list(views), user_id, since),
        HappeningKind.PHASE: await logged(
            HappeningKind.PHASE, Notices(since=since, category="phase"), lambda one: one.text
        ),
        HappeningKind.TRADE: await logged(HappeningKind.TRADE, Trades(since=since), _trade),
    }
    return Digest(
        happenings=tuple(sorted((one for some, _ in found.values() for one in some), key=lambda h: -h.at)),
        counts={kind: total for kind, (_, total) in found.items() if total},
        money=money,
    )


def _gain(record: Record) -> float | None:
    """Return a trade's result in dollars. One in another unit is in the trade's text."""
    if isinstance(record, Trade) and record.unit == USD and record.pnl is not None:
        return float(record.pnl)
    return None


def _trade(trade: Trade) -> str:
    return (replace(trade, pnl=None) if trade.unit == USD else trade).summary


def _rejection(permit: Permit) -> str:
    return f"{permit.action_kind or 'permit'}: {permit.reason or 'no reason given'}"


def _gaps(closed: Sequence[tuple[GolemKey, Gap]], views: Mapping[GolemKey, GolemView], since: float) -> Found:
    """List the closed gaps, and the open one of each Golem that we don't hear."""
    told = [(key, gap.id, gap.at, f"{_span(gap)}: {gap.reason}") for key, gap in closed]
    for key, view in views.items():
        if view.link.status is not LinkStatus.LIVE and view.state.mode is not Mode.DEAD:
            text = f"until now: {view.link.reason or view.link.status}"
            told.append((key, "", view.state.heard_at or view.link.since or since, text))
    return [
        Happening(kind=HappeningKind.GAP, golem=key, record_id=name, at=at, text=text)
        for key, name, at, text in sorted(told, key=lambda gap: -gap[2])[:MAX_OF_A_KIND]
    ], len(told)


def _span(gap: Gap) -> str:
    if gap.until is None:
        return "of unknown length"
    seconds = max(gap.until - gap.at, 0)
    size, unit = (1, "s") if seconds < 120 else (60, "min") if seconds < 7200 else (3600, "h")
    return f"for {seconds / size:,.0f} {unit}"


async def _orders(database: Database, keys: Sequence[GolemKey], user_id: int, since: float) -> Found:
    others = CommandRow.user_id != user_id
    wanted = (CommandRow.golem_id.in_(keys), CommandRow.shown, others, CommandRow.at >= since)
    async with database.read() as session:
        newest = select(CommandRow).where(*wanted).order_by(CommandRow.id.desc()).limit(MAX_OF_A_KIND)
        rows = list(await session.scalars(newest))
        total = await session.scalar(select(func.count()).select_from(CommandRow).where(*wanted))
    return [
        Happening(
            kind=HappeningKind.ORDER,
            golem=GolemKey(row.golem_id),
            record_id=str(row.id),
            at=row.at,
            text=_order(row),
        )
        for row in rows
    ], total or 0


def _order(row: CommandRow) -> str:
    text = row.text[:MAX_QUOTED_CHARS]
    return f"{row.author} ({row.outcome}): " + (
        f"“{text}”" if row.kind in (Steer.kind, FollowUp.kind) else text
    )
