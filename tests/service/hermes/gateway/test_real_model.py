"""SmolLM2-135M behind llama.cpp's own server."""

import pytest

from service.hermes.gateway.provider_kinds import ProviderKind
from service.hermes.gateway.providers import add_provider
from service.hermes.gateway.requests import ChatMessage, Delta, Request, Tool
from tests.support.accounts import at_console
from tests.support.llama import llama_server


@pytest.fixture
def url():
    with llama_server(context=512) as address:
        yield address


def asking(text, **more):
    return Request(system="Be brief.", messages=(ChatMessage("user", text),), **more)


@pytest.mark.slow
async def test_a_real_model_streams_is_cancelled_reuses_the_prefix_and_calls_a_tool(harness, url):
    await add_provider(harness.core, at_console(harness.ops), "local", ProviderKind.LLAMA_CPP, url=url)

    story = harness.gateway.stream(harness.ops, asking("Tell a long story."))
    assert isinstance(await anext(story), Delta)
    await story.aclose()

    *deltas, reply = [
        one
        async for one in harness.gateway.stream(
            harness.ops, asking("What is the capital of France?", max_tokens=12)
        )
    ]
    assert "Paris" in reply.text and "".join(one.text for one in deltas) == reply.text
    assert reply.badge.text.startswith("[SmolLM2-135M-Instruct-Q8_0/local/") and reply.badge.text.endswith(
        "%/free]"
    )
    assert reply.badge.cached_tokens > reply.badge.input_tokens / 2 and not reply.badge.estimated

    wallet = "0x" + "ab12" * 10
    choices = {"type": "object", "properties": {"of": {"enum": [wallet]}}, "required": ["of"]}
    reply = await harness.gateway.complete(
        harness.ops, asking("Balance?", tools=(Tool("balance", "Funds", choices),), max_tokens=60)
    )
    assert (reply.call.name, reply.call.arguments) == ("balance", {"of": wallet})
    assert (await harness.spent())["local"][0] == 3
