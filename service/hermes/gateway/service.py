"""A request's whole way: the caches, the layers, then each provider in turn until one answers."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Final, Literal

import structlog
from msgspec.structs import replace

from service.accounts.caller import Caller
from service.accounts.core import Core
from service.base.embeddings import Embeddings
from service.base.errors import Forbidden
from service.hermes.gateway.attempt import attempt
from service.hermes.gateway.chat_completions import ProviderFailure
from service.hermes.gateway.layers.affinity import Affinity
from service.hermes.gateway.layers.exact import ExactCache, Scope, scope_of
from service.hermes.gateway.layers.semantic import SemanticCache, may_be_reused
from service.hermes.gateway.layers.words import Embed
from service.hermes.gateway.pipeline import check, prepare
from service.hermes.gateway.provider_kinds import Provider
from service.hermes.gateway.providers import provider_order_of
from service.hermes.gateway.requests import (
    NONE_YET,
    Delta,
    Event,
    GatewayError,
    ModelBadge,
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
        """Without `embeddings` there is no semantic cache, and tools are pruned by their words alone."""
        self._core = core
        self._embeddings = embeddings
        self._now = now
        self._exact = ExactCache()
        self._semantic = SemanticCache()
        self._affinity = Affinity()
        self._running: Counter[int] = Counter()

    async def configured(self, caller: Caller) -> bool:
        return bool((await provider_order_of(self._core, caller.user_id)).used)

    async def complete(self, caller: Caller, request: Request) -> ModelReply:
        async with aclosing(self.stream(caller, request)) as events:
            [reply] = [event async for event in events if isinstance(event, ModelReply)]
        return reply

    async def stream(self, caller: Caller, request: Request) -> AsyncGenerator[Event, None]:
        """Answer in pieces, ending with a `ModelReply`, or raise `GatewayError`. Closing it cancels."""
        check(request)
        if not self._core.access.admitted(caller):
            raise Forbidden("This key is no longer accepted. Log in again.")
        if not (providers := (await provider_order_of(self._core, caller.user_id)).used):
            raise NoProvider(NONE_YET)
        if self._running[caller.user_id] >= MAX_CALLS_AT_ONCE:
            raise GatewayError(f"{MAX_CALLS_AT_ONCE} of your questions are being answered. Wait for one.")
        self._running[caller.user_id] += 1
        try:
            roster = self._core.access.roster(caller)
            sources = [(one.id, one.url, one.model) for one in providers]
            scope = scope_of(caller.user_id, request, (roster, sources))
            embed = self._embed() if request.tools or may_be_reused(request) else None
            if scope and (kept := await self._recall(scope, request, embed, {one.name for one in roster})):
                if not (request.tools or request.schema):
                    yield Delta(kept.text)
                yield kept
                return
            async with aclosing(self._ask(caller, request, providers, embed)) as events:
                async for event in events:
                    if scope and isinstance(event, ModelReply):
                        self._exact.keep(scope, request, event, self._now())
                        self._semantic.keep(scope, request, event, self._now())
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

    async def _recall(
        self, scope: Scope, request: Request, embed: Embed | None, names: set[str]
    ) -> ModelReply | None:
        cache: Literal["exact", "semantic"] = "exact"
        kept = self._exact.find(scope, request, self._now())
        if not kept and (earlier := self._semantic.candidates(scope, request, names, self._now())) and embed:
            cache, kept = "semantic", await asyncio.to_thread(SemanticCache.nearest, request, earlier, embed)
        if not kept:
            return None
        badge = ModelBadge(model=kept.badge.model, provider=kept.badge.provider, cache=cache)
        return replace(kept, badge=badge)

    def _embed(self) -> Embed | None:
        embedder = self._embeddings.loaded() if self._embeddings else None
        return embedder.embed if embedder else None
