"""A conversation stays on the provider that last answered it, which has its prefix cached."""

from collections.abc import Hashable, Sequence
from typing import Final

from service.hermes.gateway.layers.expiring import ExpiringCache
from service.hermes.gateway.provider_kinds import Provider

IDLE_SECONDS: Final = 900.0
REST_SECONDS: Final = 30.0
MAX_ENTRIES: Final = 10_000


class Affinity:
    def __init__(self) -> None:
        self._homes: ExpiringCache[Hashable, int] = ExpiringCache(IDLE_SECONDS, MAX_ENTRIES)
        self._resting: ExpiringCache[int, bool] = ExpiringCache(REST_SECONDS, MAX_ENTRIES)

    def order(self, providers: Sequence[Provider], talk: Hashable | None, now: float) -> list[Provider]:
        """One that has just failed goes last, so that not every question waits for its timeout."""
        home = self._homes.get(_key(providers, talk), now)
        return sorted(providers, key=lambda one: (bool(self._resting.get(one.id, now)), one.id != home))

    def answered(
        self, providers: Sequence[Provider], talk: Hashable | None, by: Provider, now: float
    ) -> None:
        self._resting.drop(by.id)
        if talk:
            self._homes.put(_key(providers, talk), by.id, now)

    def failed(self, provider: Provider, now: float) -> None:
        self._resting.put(provider.id, True, now)


def _key(providers: Sequence[Provider], talk: Hashable | None) -> Hashable:
    """A new order of preference frees every conversation."""
    return talk, tuple(one.id for one in providers)
