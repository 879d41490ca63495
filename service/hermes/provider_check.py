"""`model test`: does a provider answer, what does it charge, and can it read a question?"""

import time
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from golem.text import inert
from service.accounts.core import Core
from service.base.errors import UsageError, did_you_mean
from service.hermes import exam
from service.hermes.gateway.attempt import attempt
from service.hermes.gateway.chat_completions import ProviderFailure
from service.hermes.gateway.client import hop_to
from service.hermes.gateway.pipeline import prepare
from service.hermes.gateway.provider_kinds import Price, Provider, ProviderKind, parse_price
from service.hermes.gateway.providers import note_listed_price, note_trial, provider_order_of
from service.hermes.gateway.requests import ModelBadge, ModelReply, OverBudget, Request
from service.net.address_guard import AddressGuard
from service.net.delivery import Answered
from service.net.http import HttpClient


@dataclass(frozen=True)
class ProviderCheck:
    badge: ModelBadge | None = None
    seconds: float | None = None
    error: str | None = None
    grade: exam.Grade | None = None


async def try_provider(core: Core, user_id: int | None, provider: Provider) -> ProviderCheck:
    """Make both of the calls that Hermes makes, past the cache and within the budget."""
    listed: dict[str, Any] = {}

    async def ask(request: Request) -> ModelReply:
        async with aclosing(attempt(core, user_id, provider, prepare(request, None))) as events:
            [reply] = [event async for event in events if isinstance(event, ModelReply)]
        return reply

    try:
        listed = await _models(core, provider)
        if price := _listed_price(provider.kind, listed.get(provider.model)):
            await note_listed_price(core, provider, price)
            fresh = await provider_order_of(core, user_id)
            provider = next((one for one in fresh.used + fresh.unused if one.id == provider.id), provider)
        began = time.monotonic()
        badge = (await ask(exam.comment_request())).badge
        seconds = round(time.monotonic() - began, 2)
        grade = await exam.grade(ask)
        await note_trial(core, provider, passed=grade.passed)
        return ProviderCheck(badge, seconds, grade=grade)
    except (ProviderFailure, OverBudget) as error:
        hint = ""
        if listed and provider.model and provider.model not in listed:
            hint = " It lists no model of that name." + did_you_mean(provider.model, listed)
        return ProviderCheck(error=f"{error}.{hint}")


async def _models(core: Core, provider: Provider) -> dict[str, Any]:
    """Fetch a provider's list of models. It may be empty: not every compatible server has one."""
    hop, headers = hop_to(provider, "/models")
    async with HttpClient(AddressGuard(core.settings.allow_golem_net)) as http:
        answer = await http.request("GET", hop, None, headers)
    if isinstance(answer, Answered) and answer.ok:
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            return {
                inert(str(one["id"]), 200): one for one in msgspec.json.decode(answer.body)["data"][:2000]
            }
    return {}


def _listed_price(kind: ProviderKind, entry: Any) -> Price | None:
    with suppress(UsageError, ValueError, TypeError):
        match kind, entry:
            case ProviderKind.VENICE, {
                "model_spec": {"pricing": {"input": {"usd": read}, "output": {"usd": written}}}
            }:
                return parse_price(f"{read}/{written}")
            case ProviderKind.OPENROUTER, {
                "pricing": {"prompt": read, "completion": written}
            }:  # for one token
                return parse_price(f"{float(read) * 1e6:.6f}/{float(written) * 1e6:.6f}")
    return None
