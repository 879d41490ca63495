"""A conversation stays on the provider that last answered it, which has its prefix cached."""

from collections.abc import Hashable, Sequence
from typing import Final

from service.hermes.gateway.layers.expiring import ExpiringCache
from service.hermes.gateway.provider_kinds import Provider

IDLE_SECONDS: Final = 900.0
DEMOTED_SECONDS: Final = 30.0
MAX_ENTRIES: Final = 10_000


class Affinity:
    def __init__(self) -> None:
        self._last_provider: ExpiringCache[Hashable, int] = ExpiringCache(IDLE_SECONDS, MAX_ENTRIES)
        self._failed_lately: ExpiringCache[int, bool] = ExpiringCache(DEMOTED_SECONDS, MAX_ENTRIES)

    def order(
        self, providers: Sequence[Provider], conversation: Hashable | None, now: float
    ) -> list[Provider]:
        """Sort the providers. One that has just failed goes last, to spare questions its timeout."""
        last = self._last_provider.get(_key(providers, conversation), now)
        return sorted(providers, key=lambda one: (bool(self._failed_lately.get(one.id, now)), one.id != last))

    def answered(
        self, providers: Sequence[Provider], conversation: Hashable | None, by: Provider, now: float
    ) -> None:
        self._failed_lately.drop(by.id)
        if conversation:
            self._last_provider.put(_key(providers, conversation), by.id, now)

    def failed(self, provider: Provider, now: float) -> None:
        self._failed_lately.put(provider.id, True, now)


def _key(providers: Sequence[Provider], conversation: Hashable | None) -> Hashable:
    """Key a conversation with its providers, so that a new order of preference starts afresh."""
    return conversation, tuple(one.id for one in providers)
