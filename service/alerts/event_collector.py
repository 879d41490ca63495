"""Collects what the Golems that this worker keeps have done, until the alert service's next round."""

from collections import deque
from collections.abc import Callable
from typing import Final

from msgspec.structs import replace

from golem.alerts import ChannelKind, Topic
from golem.state import GolemState
from golem.view import GolemKey
from service.alerts.cache import AlertCache
from service.alerts.events import DEATH_NEWS_SECONDS, events_between, untold_death
from service.alerts.records import Raised
from service.net.rate_limiter import RateLimiter

MAX_PENDING: Final = 10_000  # between two rounds; the oldest go
MAX_NEWS_PER_MINUTE: Final = 30  # from one Golem


class EventCollector:
    def __init__(self, cache: AlertCache, now: Callable[[], float]) -> None:
        self.pending: deque[Raised] = deque(maxlen=MAX_PENDING)
        self._cache, self._now = cache, now
        self._seen: dict[GolemKey, tuple[GolemState, float]] = {}  # each with when we began to watch it
        self._news = RateLimiter(MAX_NEWS_PER_MINUTE)

    def see(self, key: GolemKey, state: GolemState) -> None:
        if key not in self._seen:
            since = self._now()
            found = untold_death(state, since)
        else:
            old, since = self._seen[key]
            if state is old:
                return
            found = events_between(old, state, since)
        self._seen[key] = state, since
        for finding in found:
            now = self._now() // 60 * 60  # so that a window is a minute of the clock
            if finding.severity or (not self._news.is_full(key, now) and self._is_wanted(key, finding.topic)):
                self._news.add(key, now)
                self.pending.append(Raised(key, replace(finding, paper=state.paper)))

    def forget(self, key: GolemKey) -> None:
        self._seen.pop(key, None)

    def take(self) -> list[Raised]:
        """Remove and return the pending events, less those already raised: a replay repeats some."""
        if not self.pending:
            return []
        lately = self._now() - DEATH_NEWS_SECONDS
        told = {
            (case.golem_id, case.user_id, case.key): case
            for case in sorted(self._cache.cases.values(), key=lambda case: case.id)
            if case.topic is not Topic.DEATH or case.closed_at is None or case.closed_at > lately
        }
        fresh: dict[object, Raised] = {}
        for raised in self.pending:
            finding, place = raised.finding, (raised.golem, raised.finding.user_id, raised.finding.key)
            case = told.get(place)
            registered = raised.golem is None or raised.golem in self._cache.core.access.golems
            if registered and (case is None or finding.stage > case.stage):
                fresh[place] = replace(raised, replaces=case if case and case.closed_at is None else None)
        self.pending.clear()
        return list(fresh.values())

    def _is_wanted(self, key: GolemKey, topic: Topic) -> bool:
        """Whether to store news on a topic. Trades are many, so they are stored only on request."""
        grants = self._cache.core.access.directory.grants
        return topic in ChannelKind.TERMINAL.usual_topics or any(
            key in grants.get(user_id, ()) and any(topic in channel.topics for channel in channels.values())
            for user_id, channels in self._cache.channels.items()
        )
