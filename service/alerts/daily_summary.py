"""The daily jobs: making each user's summary, and deleting old alerts."""

import math
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Final

from sqlalchemy import delete, select

from app import words
from golem.alerts import Severity, Topic
from golem.amounts import format_amount
from golem.fleet import FleetTotals, totals
from golem.values import Mode
from golem.view import LinkStatus, Listing
from service.accounts.caller import Caller
from service.alerts.cache import AlertCache
from service.alerts.records import Finding
from service.history.status_summary import StatusSummary
from service.store.tables.alerts import AlertRow

if TYPE_CHECKING:  # a local verb has no pool, and should not wait for its libraries
    from service.pool.pool import Pool

DAY: Final = 86_400
KEPT_SECONDS: Final = 30 * DAY
LATEST_SHARE: Final = 0.25  # of a day: a server that was down at that hour still sends it, but not so late


class DailyJobs:
    def __init__(self, cache: AlertCache, pool: "Pool") -> None:
        self._cache, self._pool = cache, pool
        self._done_for: object = None

    async def run_if_due(self, now: float) -> list[Finding]:
        """Returns the summaries that are due. It runs once a day, and again when the leases change."""
        core = self._cache.core
        day, held = (now - core.settings.summary_hour * 3600) / DAY, self._pool.leases.held
        if self._done_for == (math.floor(day), held):
            return []
        summaries = await self._summaries(f"summary:{math.floor(day)}") if day % 1 < LATEST_SHARE else []
        async with core.database.write() as session:
            await session.execute(delete(AlertRow).where(AlertRow.closed_at < now - KEPT_SECONDS))
        self._done_for = (math.floor(day), held)
        return summaries

    async def _summaries(self, key: str) -> list[Finding]:
        cache, access, summaries = self._cache, self._cache.core.access, []
        async with cache.core.database.read() as session:  # the cache keeps only the latest news
            told = set(await session.scalars(select(AlertRow.user_id).where(AlertRow.key == key)))
        for user_id, user in list(access.directory.users.items()):
            caller = Caller(user_id=user_id, name=user.name)
            wanted = any(Topic.SUMMARY in one.topics for one in cache.channels.get(user_id, {}).values())
            ours = self._pool.leases.holds(user_id) and user_id not in told
            if wanted and ours and (roster := access.roster(caller)):
                status_summaries = await self._pool.status_summaries([one.key for one in roster])
                golems = [(one, status_summaries[one.key]) for one in roster]
                summaries.append(
                    Finding(
                        key=key,
                        topic=Topic.SUMMARY,
                        severity=Severity.INFO,
                        text="Daily summary",
                        detail=summarise(golems, user.name, len(cache.alerts_of(caller).open), time.time()),
                        user_id=user_id,
                    )
                )
        return summaries


def summarise(
    golems: Sequence[tuple[Listing, StatusSummary]], reader: str, open_alerts: int, now: float
) -> str:
    """Write a daily summary. Kinds of money, owners and units are never summed together."""
    stakes = (
        standing.stake(one.simulated, one.place, "" if one.owner == reader else one.owner, now)
        for one, standing in golems
        if standing.mode is not Mode.DEAD
    )
    sentences = [_sentence(total) for total in totals(stakes)]
    live = [(one, standing) for one, standing in golems if standing.link is LinkStatus.LIVE]
    runways = [(one.simulated, s.runway_hours, one.name) for one, s in live if s.runway_hours is not None]
    if runways:
        simulated, hours, name = min(runways)
        sentences.append(f"Shortest runway {words.hours(hours)} ({name}{', simulated' if simulated else ''})")
    return ". ".join([*sentences, words.count(open_alerts, "open alert")]) + "."


def _sentence(total: FleetTotals) -> str:
    title = total.title.capitalize() if not total.granted_by else total.title
    pnls = (
        f"{format_amount(one.amount, one.unit, signed=True)} across {one.golems}" for one in total.pnls_24h
    )
    profit = f"; 24-hour P&L {', '.join(pnls)}" if total.pnls_24h else ""
    return f"{title}: {total.summary}{profit}" if title else f"{total.summary}{profit}"
