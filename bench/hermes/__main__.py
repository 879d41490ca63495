"""How often Hermes answers rightly: by its rules alone, and with a model behind llama.cpp's server.

python -m bench.hermes [--held-out] [--model NAME | --url URL | --no-model] [--limit N]

Without --held-out it runs the forty cases that may be tuned on, and lists the misses. A miss is "declined" if
Hermes said that it can't, and "wrong" if it answered or proposed something else.
"""

import argparse
import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from importlib import import_module

from bench.hermes.cases import Case, split
from bench.hermes.scoring import Truth
from bench.hermes.world import world
from golem.hermes.messages import Question
from scripts.harness import Harness
from service.base.logs import configure_logging
from service.doors.viewer.host import ViewerHost
from service.hermes.gateway.provider_kinds import ProviderKind
from service.hermes.gateway.providers import add_provider

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
ENCODER_SECONDS = 30


async def score(
    host: ViewerHost, truth: Truth, cases: Sequence[Case], *, verbose: bool = False
) -> Counter[str]:
    tally: Counter[str] = Counter()
    for case in cases:
        response = [one async for one in host.ask(Question(case.text))][-1]
        right = truth.is_right(case.label, response)
        mark = "right" if right else "wrong" if response.intent else "declined"
        tally[mark] += 1
        tally["wrong orders"] += not right and response.proposal is not None
        tally["asked a model"] += bool(response.badges)
        tally["model failed"] += any(note.startswith("No model could") for note in response.notes)
        if verbose and (response.badges or not right):
            print(f"  {mark:8} {case.text}  [{case.label}]  ->  {response.reading or response.text}")
    return tally


def _line(title: str, tally: Counter[str], total: int) -> str:
    rest = ("declined", "wrong", "wrong orders", "asked a model", "model failed")
    return f"{title}: {tally['right']} of {total} right; " + ", ".join(
        f"{name} {tally[name]}" for name in rest
    )


async def has_encoder(harness: Harness) -> bool:
    """It prunes the tools, and loads when first wanted; the first cases must not race it."""
    with suppress(TimeoutError):
        async with asyncio.timeout(ENCODER_SECONDS):
            while not harness.runtime.sources.embeddings.loaded():
                await asyncio.sleep(0.1)
    return harness.runtime.sources.embeddings.loaded() is not None


async def main(cases: Sequence[Case], url: str | None, verbose: bool) -> None:
    async with world() as (harness, golems):
        host, truth = ViewerHost(harness.runtime, harness.caller()), Truth(golems, harness.keys)
        print(_line("no model", await score(host, truth, cases, verbose=verbose), len(cases)), flush=True)
        if url:
            await add_provider(
                harness.runtime.core, harness.caller(), "local", ProviderKind.LLAMA_CPP, url=url
            )
            title = f"with a model, {'and' if await has_encoder(harness) else 'without'} the sentence encoder"
            print(_line(title, await score(host, truth, cases, verbose=verbose), len(cases)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.hermes", description=__doc__)
    parser.add_argument("--held-out", action="store_true", help="the third that nothing may be tuned on")
    parser.add_argument("--model", default=MODEL, help="a hub name or a GGUF file, for $LLAMA_SERVER")
    parser.add_argument("--url", help="a llama.cpp server that already runs")
    parser.add_argument("--no-model", action="store_true")
    parser.add_argument("--limit", type=int, help="only so many cases")
    options = parser.parse_args()
    configure_logging("error")
    with ExitStack() as stack:
        address = options.url
        if not (address or options.no_model):
            address = stack.enter_context(import_module("tests.support.llama").llama_server(options.model))
        asyncio.run(main(split()[options.held_out][: options.limit], address, not options.held_out))
