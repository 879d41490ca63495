"""The fleet and its timelines, worked out once for all the sessions of a user, and answered from memory."""

import time
from dataclasses import dataclass
from typing import Final

from golem.alerts import Alerts
from golem.fleet import Fleet, assess, totals, worst_first
from golem.oncall import window_at
from golem.queries import Answer, Status
from golem.timeline import Timeline, TimelineQuery
from golem.view import Listing
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.alerts.cache import AlertCache
from service.base.cache import CacheEntry, RefreshingCache
from service.base.errors import StoreError
from service.base.tasks import Tasks
from service.fleet.timeline import read_timeline
from service.pool.pool import Pool

FLEET_SECONDS: Final = 0.5
TIMELINE_SECONDS: Final = 10.0
REST_FACTOR: Final = 100  # a timeline that is costly to read is read less often
MAX_REST_SECONDS: Final = 60.0
FORGET_SECONDS: Final = 30.0
MAX_TIMELINES: Final = 512

Roster = tuple[Listing, ...]


@dataclass(frozen=True)
class _Ranked:
    roster: Roster
    at: float
    answer: Answer[Fleet]


@dataclass
class _Gathered(CacheEntry[Timeline]):
    roster: Roster
    caller: Caller  # the latest to ask


class Overview:
    """Caches each user's fleet and timelines with their roster, which a change of grant or key replaces."""

    def __init__(self, core: Core, pool: Pool, alert_cache: AlertCache) -> None:
        self._core, self._pool, self._alert_cache = core, pool, alert_cache
        self._ranked: dict[tuple[int, int], _Ranked] = {}
        self._tasks = Tasks()
        self._timelines = RefreshingCache(self._gather, self._tasks, MAX_TIMELINES)

    async def stop(self) -> None:
        await self._tasks.stop()

    def fleet(self, caller: Caller) -> Answer[Fleet]:
        roster, now = self._core.access.roster(caller), time.monotonic()
        who = (caller.user_id, id(roster))
        kept = self._ranked.get(who)
        if kept is None:
            self._ranked = {k: one for k, one in self._ranked.items() if now - one.at < FORGET_SECONDS}
        if kept is None or now - kept.at >= FLEET_SECONDS:
            answer = self._rank(roster, self._alert_cache.alerts_of(caller), caller.name)
            kept = self._ranked[who] = _Ranked(roster, now, answer)
        return kept.answer

    def _rank(self, roster: Roster, alerts: Alerts, asker: str) -> Answer[Fleet]:
        worst, counts, now = alerts.worst(), alerts.counts(), time.time()
        windows = self._alert_cache.windows
        members = worst_first(
            assess(
                listing,
                view,
                worst.get(listing.key),
                counts.get(listing.key, 0),
                now,
                asker,
                window_at(windows.get(listing.key, ()), listing.key, now),
            )
            for listing in roster
            if (view := self._pool.view(listing.key))
        )
        return Answer(Status.READY, Fleet(members, totals(one.stake for one in members)), now)

    def timeline(self, caller: Caller, query: TimelineQuery) -> Answer[Timeline]:
        roster, who = self._core.access.roster(caller), (caller.user_id, query)
        if (kept := self._timelines.get(who)) is None:
            self._timelines.drop_idle(FORGET_SECONDS)
        elif kept.roster is not roster and not _same_golems(kept.roster, roster):
            self._timelines.drop(who)
        kept = self._timelines.ask(who, lambda: _Gathered(roster, caller))
        kept.caller = caller
        return kept.answer

    async def _gather(self, who: tuple[int, TimelineQuery], kept: _Gathered) -> None:
        began = time.monotonic()
        try:
            if kept.answer.value is None:
                await self._pool.flush([listing.key for listing in kept.roster])
            timeline = await read_timeline(self._core, self._pool, kept.caller, who[1])
            kept.answer = Answer(Status.READY, timeline, time.time())
        except StoreError as error:
            kept.answer = Answer(Status.FAILED, kept.answer.value, kept.answer.at, str(error))
        finally:
            ended = time.monotonic()
            kept.due_at = ended + min(max((ended - began) * REST_FACTOR, TIMELINE_SECONDS), MAX_REST_SECONDS)


def _same_golems(one: Roster, other: Roster) -> bool:
    """Whether two rosters list the same Golems. Their roles may differ, by the limits of a user's keys."""
    return [listing.key for listing in one] == [listing.key for listing in other]
