"""A request's whole way: the cache, the layers, then each provider in turn until one answers."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Final

import structlog
from msgspec.structs import replace

from service.accounts.caller import Caller
from service.accounts.core import Core
from service.base.embeddings import Embeddings
from service.base.errors import Forbidden
from service.hermes.gateway.attempt import attempt
from service.hermes.gateway.chat_completions import ProviderFailure
from service.hermes.gateway.layers.affinity import Affinity
from service.hermes.gateway.layers.cache import AnswerCache, scope_of
from service.hermes.gateway.layers.words import Embed
from service.hermes.gateway.pipeline import check, prepare
from service.hermes.gateway.provider_kinds import Provider
from service.hermes.gateway.providers import provider_order_of
from service.hermes.gateway.requests import (
    NONE_YET,
    Delta,
    Event,
    GatewayError,
    ModelReply,
    NoProvider,
    OverBudget,
    Request,
    Restart,
)

MAX_CALLS_AT_ONCE: Final = 4  # of one user, in one process

log = structlog.get_logger()


class Gateway:
    def __init__(
        self, core: Core, embeddings: Embeddings | None = None, now: Callable[[], float] = time.monotonic
    ) -> None:
        """Without `embeddings` tools are pruned by their words alone."""
        self._core = core
        self._embeddings = embeddings
        self._now = now
        self._cache = AnswerCache()
        self._affinity = Affinity()
        self._running: Counter[int] = Counter()

    async def configured(self, caller: Caller, *, as_reader: bool = False) -> bool:
        return bool(await self._providers(caller, as_reader))

    async def _providers(self, caller: Caller, as_reader: bool) -> tuple[Provider, ...]:
        used = (await provider_order_of(self._core, caller.user_id)).used
        return tuple(one for one in used if one.reads or not as_reader)

    async def complete(self, caller: Caller, request: Request) -> ModelReply:
        async with aclosing(self.stream(caller, request)) as events:
            [reply] = [event async for event in events if isinstance(event, ModelReply)]
        return reply

    async def stream(self, caller: Caller, request: Request) -> AsyncGenerator[Event, None]:
        """Answer in pieces, ending with a `ModelReply`, or raise `GatewayError`. Closing it cancels."""
        check(request)
        if not self._core.access.admitted(caller):
            raise Forbidden("This key is no longer accepted. Log in again.")
        if not (providers := await self._providers(caller, request.needs_reader)):
            raise NoProvider(NONE_YET)
        if self._running[caller.user_id] >= MAX_CALLS_AT_ONCE:
            raise GatewayError(f"{MAX_CALLS_AT_ONCE} of your questions are being answered. Wait for one.")
        self._running[caller.user_id] += 1
        try:
            roster = self._core.access.roster(caller)
            sources = [(one.id, one.url, one.model) for one in providers]
            scope = scope_of(caller.user_id, request, (roster, sources))
            embed = self._embed() if request.tools else None
            if scope and (kept := self._cache.find(scope, request, self._now())):
                if not (request.tools or request.schema):
                    yield Delta(kept.text)
                yield kept
                return
            async with aclosing(self._ask(caller, request, providers, embed)) as events:
                async for event in events:
                    if scope and isinstance(event, ModelReply):
                        self._cache.keep(scope, request, event, self._now())
                    yield event
        finally:
            self._running -= Counter([caller.user_id])

    async def _ask(
        self, caller: Caller, request: Request, providers: tuple[Provider, ...], embed: Embed | None
    ) -> AsyncGenerator[Event, None]:
        prepared = await asyncio.to_thread(prepare, request, embed)
        talk = (caller.user_id, request.conversation) if request.conversation else None
        failures: list[tuple[str, Exception]] = []
        for provider in self._affinity.order(providers, talk, self._now()):
            began = False
            try:
                async with aclosing(attempt(self._core, caller.user_id, provider, prepared)) as events:
                    async for event in events:
                        if isinstance(event, ModelReply):
                            self._affinity.answered(providers, talk, provider, self._now())
                            failed = tuple(name for name, _ in failures)
                            yield replace(event, badge=replace(event.badge, failed=failed))
                            return
                        began = True
                        yield event
            except (ProviderFailure, OverBudget) as error:
                failures.append((provider.name, error))
                log.info(
                    "a provider gave no answer", provider=provider.name, user=caller.name, reason=str(error)
                )
                if isinstance(error, ProviderFailure) and error.down:
                    self._affinity.failed(provider, self._now())
                if began:
                    yield Restart(f"{provider.name}: {error}")
        kind = OverBudget if all(isinstance(error, OverBudget) for _, error in failures) else GatewayError
        raise kind("No model answered. " + " ".join(f"{name}: {error}." for name, error in failures))

    def _embed(self) -> Embed | None:
        embedder = self._embeddings.loaded() if self._embeddings else None
        return embedder.embed if embedder else None
