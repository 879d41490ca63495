"""The fleet and its digest, worked out once for all the sessions of a user, and answered from memory."""

import time
from dataclasses import dataclass
from typing import Final

from golem.absence import Digest
from golem.alerts import Alerts
from golem.fleet import Fleet, assess, totals, worst_first
from golem.queries import Answer, Status
from golem.state.kinds import Money
from golem.view import Listing
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.alerts.cache import AlertCache
from service.base.cache import CacheEntry, RefreshingCache
from service.base.errors import StoreError
from service.base.tasks import Tasks
from service.fleet.digest import gather
from service.pool.pool import Pool

FLEET_SECONDS: Final = 0.5
DIGEST_SECONDS: Final = 30.0
FORGET_SECONDS: Final = 120.0
MAX_DIGESTS: Final = 512

Roster = tuple[Listing, ...]


@dataclass(frozen=True)
class _Ranked:
    roster: Roster
    at: float
    answer: Answer[Fleet]


@dataclass
class _Digested(CacheEntry[Digest]):
    roster: Roster


class Overview:
    """Caches each user's fleet and digest with their roster, which a change of grant or key replaces."""

    def __init__(self, core: Core, pool: Pool, alert_cache: AlertCache) -> None:
        self._core, self._pool, self._alert_cache = core, pool, alert_cache
        self._ranked: dict[tuple[int, int], _Ranked] = {}
        self._tasks = Tasks()
        self._digests = RefreshingCache(self._gather, self._tasks, MAX_DIGESTS)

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
        members = worst_first(
            assess(listing, view, worst.get(listing.key), counts.get(listing.key, 0), now, asker)
            for listing in roster
            if (view := self._pool.view(listing.key))
        )
        return Answer(Status.READY, Fleet(members, totals(one.stake for one in members)), now)

    def digest(self, caller: Caller, since: float) -> Answer[Digest]:
        roster, who = self._core.access.roster(caller), (caller.user_id, since)
        if (kept := self._digests.get(who)) is None:
            self._digests.drop_idle(FORGET_SECONDS)
        elif kept.roster is not roster and not _same_golems(kept.roster, roster):
            self._digests.drop(who)
        return self._digests.ask(who, lambda: _Digested(roster)).answer

    def _money_of(self, listing: Listing) -> Money:
        view = self._pool.view(listing.key)
        return Money.of(listing.simulated, view is not None and view.state.paper)

    async def _gather(self, who: tuple[int, float], kept: _Digested) -> None:
        kinds = {listing.key: self._money_of(listing) for listing in kept.roster}
        money = min(kinds.values(), key=list(Money).index, default=Money.SIMULATED)
        keys = [key for key, kind in kinds.items() if kind is money]
        try:
            if kept.answer.value is None:
                await self._pool.flush(keys)
            views = {key: view for key in keys if (view := self._pool.view(key))}
            digest = await gather(self._core.database, views, *who, money=money)
            kept.answer = Answer(Status.READY, digest, time.time())
        except StoreError as error:
            kept.answer = Answer(Status.FAILED, kept.answer.value, kept.answer.at, str(error))
        finally:
            kept.due_at = time.monotonic() + DIGEST_SECONDS


def _same_golems(one: Roster, other: Roster) -> bool:
    """Whether two rosters list the same Golems. Their roles may differ, by the limits of a user's keys."""
    return [listing.key for listing in one] == [listing.key for listing in other]
