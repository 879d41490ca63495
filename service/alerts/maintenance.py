"""Starts and ends maintenance windows, and says which alerts they hold back."""

import time
from typing import Final

from msgspec.structs import replace
from sqlalchemy import delete, update
from sqlalchemy.ext.asyncio import AsyncSession

from golem.alerts import Severity
from golem.oncall import MAX_WINDOW_SECONDS, EndMaintenance, StartMaintenance, Window
from golem.roles import Role
from service.accounts import audit
from service.accounts.caller import Caller
from service.alerts.acknowledging import check_note
from service.alerts.cache import SETUP, AlertCache
from service.alerts.conditions import FIGURES, MOOT, Verdict
from service.alerts.records import CONTACT, UNKNOWN, Recovery
from service.alerts.windows import window_of
from service.base.errors import BardoError, UsageError
from service.base.timestamps import stamp
from service.store.tables.alerts import WindowRow

MAX_AHEAD_SECONDS: Final = 366 * 86_400
MAX_WINDOWS: Final = 60  # running or planned, for one Golem


def in_maintenance(key: str, verdict: Verdict | None) -> Verdict | None:
    """A verdict as it stands in a window. What is held back closes, so that it opens afresh at the end."""
    if isinstance(verdict, Recovery) or not (key == CONTACT or key.endswith(UNKNOWN)):
        return verdict
    # Prices that freeze under open positions leave money unguarded.
    return verdict if key == FIGURES and verdict and verdict.severity is Severity.CRITICAL else MOOT


async def start_maintenance(cache: AlertCache, caller: Caller, request: StartMaintenance) -> list[Window]:
    """Give each Golem a window, or none of them."""
    access, now = cache.core.access, time.time()
    check_note(request.note)
    starts_at = max(request.starts_at or now, now)
    if not 1 <= request.seconds <= MAX_WINDOW_SECONDS:
        raise UsageError("A window lasts from 1 second to 7 days.")
    if starts_at > now + MAX_AHEAD_SECONDS:
        raise UsageError("A window starts within a year. Give an earlier time.")
    keys = [access.check(caller, key, Role.RESPONDER).key for key in dict.fromkeys(request.golems)]
    for key in keys:
        if sum(one.ends_at > now for one in cache.windows.get(key, ())) >= MAX_WINDOWS:
            raise BardoError(
                f"{access.name_for(caller, key)} has {MAX_WINDOWS} windows, which is the most. End one first."
            )
    span = {"starts_at": starts_at, "ends_at": starts_at + request.seconds}
    rows = [WindowRow(golem_id=key, author=caller.name, note=request.note, **span) for key in keys]
    async with cache.core.changes.writing(SETUP) as session:
        session.add_all(rows)
        await session.flush()
        windows = list(map(window_of, rows))
        _audit(session, cache, caller, "maintenance.start", windows)
    return windows


async def end_maintenance(cache: AlertCache, caller: Caller, request: EndMaintenance) -> list[Window]:
    """Return the windows as they ended. One that was called off ends before it starts."""
    access, now = cache.core.access, time.time()
    keys = [access.check(caller, key, Role.RESPONDER).key for key in dict.fromkeys(request.golems)]
    windows = [one for key in keys for one in cache.windows.get(key, ()) if one.ends_at > now]
    windows = [one for one in windows if request.window_id in (None, one.id)]
    running = [replace(one, ends_at=now) for one in windows if one.covers(now)]
    if not windows:
        return []
    async with cache.core.changes.writing(SETUP) as session:
        for one in running or windows:
            change = (
                update(WindowRow).values(ends_at=now, ended_by=caller.name) if running else delete(WindowRow)
            )
            await session.execute(change.where(WindowRow.id == one.id))
        _audit(
            session, cache, caller, "maintenance.end" if running else "maintenance.cancel", running or windows
        )
    return running or [replace(one, ends_at=now) for one in windows]


def _audit(
    session: AsyncSession, cache: AlertCache, caller: Caller, action: str, windows: list[Window]
) -> None:
    for one in windows:
        golem = cache.core.access.golems[one.golem]
        detail = f"{stamp(one.starts_at)} to {stamp(one.ends_at)}" + (f": {one.note}" if one.note else "")
        audit.record_on(session, caller, action, golem, detail)
