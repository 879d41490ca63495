"""One try at one provider, booked against the user's budget however it ends."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Final

import structlog

from service.accounts.core import Core
from service.base.errors import BardoError, StoreError
from service.hermes.gateway import budget
from service.hermes.gateway.chat_completions import (
    CHARS_PER_TOKEN,
    ProviderFailure,
    Transcript,
    body_for,
    estimate_tokens,
)
from service.hermes.gateway.client import stream_completion
from service.hermes.gateway.pipeline import Prepared
from service.hermes.gateway.provider_kinds import Price, Provider
from service.hermes.gateway.requests import Delta, ModelBadge, ModelReply, ToolCall
from service.net.address_guard import AddressGuard

NO_PRICE: Final = (
    "its price is unknown, so no budget could hold it and it is not called; add it again with --price "
    "(0/0 if it is free), or let `model test` read the price from Venice or OpenRouter"
)

log = structlog.get_logger()


async def attempt(
    core: Core, user_id: int | None, provider: Provider, prepared: Prepared
) -> AsyncGenerator[Delta | ModelReply, None]:
    """Ask one provider, or raise `ProviderFailure` or `OverBudget`. Only a local test has no user."""
    if (price := provider.price) is None:
        raise ProviderFailure(NO_PRICE, down=False)
    request, masks, transcript = prepared.request, prepared.masks, Transcript()
    body, now = body_for(provider, request), time.time()
    guess, guard = estimate_tokens(body), AddressGuard(core.settings.allow_golem_net)
    most = budget.charge_for(guess, 0, request.max_tokens, price.of(guess, request.max_tokens))

    async def reserve() -> None:
        if user_id:
            await budget.reserve(core, user_id, provider, most, now)

    async def settle() -> None:
        with suppress(BardoError):  # nothing was reserved
            await reserving
            used = _badge(provider, price, transcript, guess)
            real = budget.charge_for(used.input_tokens, used.cached_tokens, used.output_tokens, used.cost_usd)
            try:
                if user_id:
                    billed = real if transcript.may_be_billed else budget.Charge()
                    await budget.settle(core, user_id, provider, most, billed, now)
            except StoreError:
                log.warning("a model call stays booked at its most", provider=provider.name)

    # Both writes are shielded, so that a cancel can't leave half the bookkeeping.
    reserving, shown = asyncio.create_task(reserve()), 0
    is_prose = not (request.tools or request.schema)
    try:
        await asyncio.shield(reserving)
        async with aclosing(
            stream_completion(guard, provider, body, transcript, core.settings.model_timeout)
        ) as growth:
            async for _ in growth:
                if is_prose and (settled := masks.settled(transcript.text)) > shown:
                    yield Delta(masks.restore(transcript.text[shown:settled]))
                    shown = settled
    finally:
        await asyncio.shield(settle())
    reply = _reply(prepared, transcript, _badge(provider, price, transcript, guess))
    if is_prose and transcript.text[shown:]:
        yield Delta(masks.restore(transcript.text[shown:]))
    yield reply


def _reply(prepared: Prepared, transcript: Transcript, badge: ModelBadge) -> ModelReply:
    request, masks, cut_short = prepared.request, prepared.masks, transcript.ending == "length"
    call, data = transcript.call(request.tools), transcript.data() if request.schema else None
    if (request.schema and data is None) or not (transcript.text or call):
        ran_out = "it ran out of tokens before it had answered"
        raise ProviderFailure(ran_out if cut_short else "it did not answer in the form asked for", down=False)
    return ModelReply(
        text=masks.restore(transcript.text),
        badge=badge,
        call=call and ToolCall(call.name, masks.restore_within(call.arguments)),
        data=masks.restore_within(data),
        cut_short=cut_short,
        withheld=prepared.withheld,
    )


def _badge(provider: Provider, price: Price, transcript: Transcript, guess: int) -> ModelBadge:
    read, written = transcript.input_tokens, transcript.output_tokens
    if estimated := read is None or written is None:
        read, written = guess, -(-transcript.written // CHARS_PER_TOKEN)
    cost = price.of(read or 0, written or 0) if transcript.cost_usd is None else transcript.cost_usd
    return ModelBadge(
        model=(transcript.model or provider.model or "model").removesuffix(".gguf"),
        provider=provider.name,
        input_tokens=read or 0,
        cached_tokens=transcript.cached_tokens,
        output_tokens=written or 0,
        cost_usd=cost,
        estimated=estimated,
    )
