"""Reads Golems back as they stood, and finds the events to step between. It checks no grants."""

import asyncio
import math
import time
from collections.abc import Collection, Sequence
from functools import cache, partial
from typing import Any, Final

from sqlalchemy import ColumnElement, ScalarSelect, Select, bindparam, func, select
from sqlalchemy.orm import InstrumentedAttribute, aliased

from golem.history import Notices
from golem.past import KEPT_SECONDS, UNREADABLE, Moment, missing, moment_of
from golem.view import GolemKey
from service.history.past.packing import unpack
from service.history.past.sampling import Kind
from service.history.past.writing import LASTING
from service.store.bulk import chunks, one_of
from service.store.database import Database
from service.store.tables.accounts import GolemRow
from service.store.tables.alerts import AlertRow
from service.store.tables.commands import CommandRow
from service.store.tables.history import MomentRow, RecordRow
from service.store.tables.trades import TradeRow

INSTANT: Final = 0.001  # events this close to a moment are at it


async def moments_at(database: Database, keys: Collection[GolemKey], at: float) -> dict[GolemKey, Moment]:
    """Each Golem as it stood at `at`. One that has no record so old has an empty view."""
    rows: list[Any] = []
    async with database.read() as session:
        for some in chunks(list(keys)):
            rows += await session.execute(_latest(), {"keys": some, "at": at})
    return dict.fromkeys(keys, missing(at)) | await asyncio.to_thread(_moments, rows, at, time.time())


@cache
def _latest() -> Select[int, float, bytes, bytes]:
    """Each Golem's last row of each kind, with its base. Each is found by one search of the primary key."""
    other, base = aliased(MomentRow), aliased(MomentRow)
    kinds = select(GolemRow.id.label("key")).where(GolemRow.id.in_(bindparam("keys", expanding=True))).cte()
    last = [
        select(func.max(other.at))
        .where(other.golem_id == kinds.c.key, other.kind == int(kind), other.at <= bindparam("at"))
        .correlate(kinds)
        .scalar_subquery()
        for kind in Kind
    ]
    of_base = (base.golem_id == MomentRow.golem_id) & base.kind.in_(LASTING) & (base.at == MomentRow.base_at)
    return (
        select(MomentRow.golem_id, MomentRow.at, MomentRow.body, base.body)
        .select_from(kinds)
        .join(MomentRow, (MomentRow.golem_id == kinds.c.key) & MomentRow.kind.in_(list(Kind)))
        .outerjoin(base, of_base)
        .where(MomentRow.at.in_(last))
    )


def _moments(rows: Sequence[Any], at: float, now: float) -> dict[GolemKey, Moment]:
    latest = {row[0]: row[1:] for row in sorted(rows, key=lambda row: row[1])}
    moments = {}
    for key, (recorded_at, body, base) in latest.items():
        if view := unpack(body, base):
            moments[key] = moment_of(view, recorded_at, at, now)
        elif now - recorded_at <= KEPT_SECONDS:  # an older one has outlived its base
            moments[key] = missing(at, UNREADABLE)
    return moments


async def next_event(
    database: Database, keys: Sequence[GolemKey], at: float, user_id: int, *, back: bool
) -> float | None:
    """Where a step from `at` lands. The clock shows seconds, so the events of one second are one step."""
    nearest = partial(_nearest_event, database, keys, user_id)
    if back:
        return await nearest(math.floor(at), back=True) or await nearest(at, back=True)
    first = await nearest(at, back=False)
    return first and max(first, await nearest(math.floor(first) + 1, back=True) or first)


async def _nearest_event(
    database: Database, keys: Sequence[GolemKey], user_id: int, at: float, *, back: bool
) -> float | None:
    """The time of the nearest trade, order, alert, notice or change of condition after `at`, or before."""
    nearest = func.max if back else func.min

    def of(times: InstrumentedAttribute[float], *wanted: ColumnElement[bool]) -> ScalarSelect[Any]:
        beyond = times < at - INSTANT if back else times > at + INSTANT
        return select(nearest(times)).where(beyond, *wanted).correlate(GolemRow).scalar_subquery()

    key, seen = GolemRow.id, AlertRow.user_id.is_(None) | (AlertRow.user_id == user_id)
    query = select(
        of(TradeRow.at, TradeRow.golem_id == key),
        of(MomentRow.at, MomentRow.golem_id == key, MomentRow.kind == int(Kind.TURN)),
        of(RecordRow.at, RecordRow.golem_id == key, RecordRow.log == Notices.name),
        of(CommandRow.at, CommandRow.golem_id == key, CommandRow.shown.is_(True)),
        of(AlertRow.opened_at, AlertRow.golem_id == key, seen),
    ).select_from(GolemRow)
    found: list[float] = []
    async with database.read() as session:
        for some in chunks(keys):
            rows = await session.execute(query.where(one_of(key, some)))
            found += [one for row in rows for one in row if one is not None]
    return (max if back else min)(found, default=None)
