"""A user's Golems at a past moment, for screens and verbs."""

import time
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Final

import msgspec
from msgspec.structs import replace
from sqlalchemy import select

from golem.alerts import Alerts
from golem.past import Moment, Past
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.alerts.incidents import alerts_for
from service.alerts.records import AlertRecord
from service.alerts.windows import window_of
from service.base.waiting import within
from service.history.past.reading import moments_at, next_event
from service.store.tables.alerts import AlertRow, WindowRow

if TYPE_CHECKING:  # a local verb has no pool, and should not wait for its libraries
    from service.pool.pool import Pool

FLUSH_SECONDS: Final = 1.0  # past it an older record answers, and says how old it is
UNWRITTEN_SECONDS: Final = 60.0  # in a large fleet, a record this recent may still wait for its turn


async def moments_of(
    core: Core, pool: "Pool | None", keys: Collection[GolemKey], at: float
) -> dict[GolemKey, Moment]:
    """Each Golem as it stood at `at`, counting what the pool has yet to write."""
    if pool is not None and time.time() - at < UNWRITTEN_SECONDS:
        await within(FLUSH_SECONDS, pool.flush(keys))
    return await moments_at(core.database, keys, at)


async def past_of(core: Core, pool: "Pool", caller: Caller, at: float) -> Past:
    """The Golems that the caller may see now, as they stood at `at`."""
    moments = await moments_of(core, pool, [listing.key for listing in core.access.roster(caller)], at)
    was_open = (AlertRow.opened_at <= at, AlertRow.closed_at.is_(None) | (AlertRow.closed_at > at))
    running = (WindowRow.starts_at <= at, WindowRow.ends_at > at)
    async with core.database.read() as session:
        cases = (await session.scalars(select(AlertRow).where(*was_open))).all()
        windows = map(window_of, await session.scalars(select(WindowRow).where(*running)))
        seen = {window.golem: window for window in windows if window.golem in moments}
    return Past(at, moments, _alerts(core, caller, cases, at), seen)


async def event_near(
    core: Core, caller: Caller, keys: Sequence[GolemKey], at: float, *, back: bool
) -> float | None:
    """When the next thing happened to those of `keys` that the caller may see, or with `back` the last."""
    seen = [key for key in keys if core.access.role(caller, key) is not None]
    return await next_event(core.database, seen, at, caller.user_id, back=back)


def _alerts(core: Core, caller: Caller, rows: Sequence[AlertRow], at: float) -> Alerts:
    cases = (_as_it_was(msgspec.convert(row, AlertRecord, from_attributes=True), at) for row in rows)
    alerts = alerts_for(core.access, caller, cases)
    alerts.sort(key=lambda alert: (alert.acknowledged_by is not None, -alert.severity, -alert.opened_at))
    return Alerts(tuple(alerts))


def _as_it_was(case: AlertRecord, at: float) -> AlertRecord:
    case = replace(case, closed_at=None, ending=None, snoozed_until=None)
    if (case.acknowledged_at or 0) > at:
        return replace(case, acknowledged_by=None, acknowledged_at=None)
    return case
