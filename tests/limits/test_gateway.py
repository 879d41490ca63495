"""How much is asked of a language model, taken from it and remembered."""

import asyncio
import json
from contextlib import AsyncExitStack, aclosing

import msgspec
import pytest
from aiohttp import web

from service.base.errors import BardoError
from service.hermes.gateway.layers.cache import AnswerCache, Scope
from service.hermes.gateway.provider_kinds import ProviderKind
from service.hermes.gateway.providers import add_provider
from service.hermes.gateway.requests import ChatMessage, GatewayError, ModelBadge, ModelReply, Request
from tests.support.accounts import at_console
from tests.support.clock import frozen_clock
from tests.support.gateway import harness, settings
from tests.support.limits import FAR, KIB, MIB, memory_capped
from tests.support.loopback import http_server
from tests.support.providers import Raw, says
from tests.support.slow_peer import OVER, UNDER

__all__ = ["harness", "settings"]

pytestmark = pytest.mark.timeout(120)

DONE = "data: [DONE]\n\n"


def asking(text="Hello?", **more):
    return Request(system="", messages=(ChatMessage("user", text),), **more)


@pytest.mark.limit("Gateway", "Providers")
async def test_ten_providers_of_a_user_beside_ten_shared(harness):
    url = (await harness.stand_in()).url
    for shared in (False, True):
        for number in range(10):
            await add_provider(
                harness.core,
                at_console(harness.ops),
                f"p{number}",
                ProviderKind.LLAMA_CPP,
                url=url,
                shared=shared,
            )
        with pytest.raises(BardoError, match="10 providers"):
            await add_provider(
                harness.core, at_console(harness.ops), "over", ProviderKind.LLAMA_CPP, url=url, shared=shared
            )


@pytest.mark.limit("Gateway", "Providers")
async def test_four_calls_at_once_hold_up_no_other_user(harness):
    model = await harness.provide(
        "m", Raw(says("One two"), hang=True), kind=ProviderKind.LLAMA_CPP, shared=True
    )
    async with AsyncExitStack() as calls:
        for caller in [harness.ops] * 4 + [harness.guest]:
            await anext(await calls.enter_async_context(aclosing(harness.gateway.stream(caller, asking()))))
        more = (harness.gateway.complete(harness.ops, asking()) for _ in range(4 * FAR))
        refusals = await asyncio.gather(*more, return_exceptions=True)
    assert {str(one) for one in refusals} == {"4 of your questions are being answered. Wait for one."}
    assert len(model.bodies) == 5


@pytest.mark.limit("Gateway", "A request")
async def test_the_size_of_a_request_and_the_tokens_asked_for(harness):
    model = await harness.provide("m", kind=ProviderKind.LLAMA_CPP)
    room = 256 * KIB - len(msgspec.json.encode(asking(facts="")))
    await harness.gateway.complete(harness.ops, asking(facts=("so " * room)[:room]))
    with pytest.raises(GatewayError, match="256 KiB"):
        await harness.gateway.complete(harness.ops, asking(facts="x" * (room + 1)))
    for tokens in (4096, 4096 * FAR):
        await harness.gateway.complete(harness.ops, asking(max_tokens=tokens))
    assert [body["max_tokens"] for body in model.bodies[1:]] == [4096, 4096]


def unstreamed(characters):
    whole = json.dumps({"choices": [{"message": {"content": "x" * characters}}]})
    return Raw(whole, content_type="application/json")


def padded(size):
    full, rest = divmod(size - len(says("x") + DONE), 64 * KIB)
    return Raw(says("x"), *[b":".ljust(64 * KIB - 1) + b"\n"] * full, "\n" * rest, DONE)


@pytest.mark.limit("Gateway", "A request")
@pytest.mark.parametrize(
    ("limit", "answer"),
    [(64_000, lambda n: Raw(says("x" * n), DONE)), (64_000, unstreamed), (4 * MIB, padded)],
    ids=["streamed", "unstreamed", "bytes"],
)
async def test_an_answer_that_is_too_long_passes_to_the_next_provider(harness, limit, answer):
    await harness.provide(
        "long", answer(limit), answer(limit + 1), answer(limit * FAR), kind=ProviderKind.LLAMA_CPP
    )
    await harness.provide("next", kind=ProviderKind.LLAMA_CPP)

    assert (await harness.gateway.complete(harness.ops, asking())).badge.provider == "long"
    for _ in range(2):
        with memory_capped(0):
            *shown, reply = [event async for event in harness.gateway.stream(harness.ops, asking())]
        assert (reply.badge.provider, reply.badge.failed) == ("next", ("long",))
        assert sum(len(getattr(event, "text", "")) for event in shown) <= 64_000 + len(reply.text)


@pytest.mark.limit("Gateway", "A provider's silence")
@pytest.mark.parametrize(
    ("pauses", "answers"),
    [([60 + UNDER] * 5, "slow"), ([60 + OVER], "next"), ([50] * 5 + [50 + OVER], "next")],
)
async def test_a_provider_may_be_silent_for_a_minute_and_take_five(harness, pauses, answers):
    async def chat(request):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        while True:
            await response.write((piece := await pieces.get()).encode())
            if piece == DONE:
                return response

    pieces = asyncio.Queue()
    url = await harness.stack.enter_async_context(http_server(chat))
    await add_provider(
        harness.core, at_console(harness.ops), "slow", ProviderKind.LLAMA_CPP, url=url, model="m"
    )
    await harness.provide("next", kind=ProviderKind.LLAMA_CPP)
    with frozen_clock() as clock:
        events = harness.gateway.stream(harness.ops, asking())
        heard = asyncio.ensure_future(anext(events))
        for pause in pauses:
            pieces.put_nowait(says("word "))
            await heard
            heard = asyncio.ensure_future(anext(events))
            await clock.advance(pause)
        pieces.put_nowait(DONE)
        *_, reply = [await heard, *[event async for event in events]]
    assert reply.badge.provider == answers


def reply_of(text):
    return ModelReply(text=text, badge=ModelBadge(model="m", provider="p"))


@pytest.mark.limit("Gateway", "Cached answers")
@pytest.mark.parametrize("over", [0, 1, 4000])
def test_the_cache_keeps_the_newest_answers(over):
    cache, scope, questions = AnswerCache(), Scope(1, b""), [asking(str(n)) for n in range(2000 + over)]
    with memory_capped(4 * MIB):
        for question in questions:
            cache.keep(scope, question, reply_of("x" * 7000), 0)
    assert [bool(cache.find(scope, one, 0)) for one in questions] == [False] * over + [True] * 2000


@pytest.mark.limit("Gateway", "Cached answers")
def test_a_long_answer_is_not_cached():
    scope, question = Scope(1, b""), asking("What is a clade?")
    room = 8000 - len(question.question) - len(msgspec.json.encode(reply_of("")))
    for length in (room, room + 1, 64_000):
        cache = AnswerCache()
        cache.keep(scope, question, reply_of("x" * length), 0)
        assert bool(cache.find(scope, question, 0)) == (length == room)
