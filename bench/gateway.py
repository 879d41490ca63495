"""What each of the gateway's eight layers does, against the same work without it.

python -m bench.gateway [--ticks N] [--misses]

All figures are counts, so load does not move them. No provider is dialled. Sessions and outages are seeded
inventions; the labelled cases are in gateway_cases.toml, and --misses lists only those that may be tuned on.
"""

import argparse
import json
import tomllib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace as changed
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

from msgspec.structs import replace

from service.base.embeddings import Embedder
from service.hermes.gateway.layers.affinity import Affinity
from service.hermes.gateway.layers.cache import AnswerCache, scope_of
from service.hermes.gateway.layers.history import compress
from service.hermes.gateway.layers.masking import Masks
from service.hermes.gateway.layers.prefix import lay_out
from service.hermes.gateway.layers.pruning import prune
from service.hermes.gateway.layers.screening import screen
from service.hermes.gateway.layers.words import Embed
from service.hermes.gateway.provider_kinds import Provider, ProviderKind
from service.hermes.gateway.requests import ChatMessage, ModelBadge, ModelReply, Request, Tool
from simulator.model.life import born
from simulator.model.scenarios import SCENARIOS

CASES = tomllib.loads(Path(__file__).with_name("gateway_cases.toml").read_text())
TOOLS = tuple(
    Tool(name, about, {"type": "object", "properties": {"golem": {"type": "string"}}})
    for name, about in CASES["tools"].items()
)
QUESTIONS = [question for question, _ in CASES["routed"]]
SYSTEM = "You answer an operator's questions on their trading agents, briefly and from the facts given. " * 8
REPLY = ModelReply(text="An explanation.", badge=ModelBadge(model="m", provider="p"))
MISSES: list[Any] = []


def asking(question: str, **more: Any) -> Request:
    return Request(system=SYSTEM, messages=(ChatMessage("user", question),), **more)


def share(name: str, holds: Callable[[Any], bool], wanted: bool = True) -> str:
    MISSES.extend(case for case in CASES[name] if holds(case) != wanted)
    tuned, held = CASES[name], CASES["held_out"][name]
    return f"{sum(map(holds, held))}/{len(held)} (tuned on: {sum(map(holds, tuned))}/{len(tuned)})"


def golem_prose(ticks: int) -> list[str]:
    """Every distinct phrase in the events of one simulated Golem of each scenario."""

    def phrases(value: object) -> Iterator[str]:
        if isinstance(value, dict | list):
            for part in value.values() if isinstance(value, dict) else value:
                yield from phrases(part)
        elif isinstance(value, str) and value.count(" ") >= 3:
            yield value

    events: list[Any] = []
    for name, scenario in SCENARIOS.items():
        past = changed(scenario, past_ticks=min(ticks, scenario.past_ticks))
        born(name, past, "bench", 1.0, 1.8e9, lambda golem: golem.listeners.append(events.append))
    return sorted(set(phrases(events)))


def conversation(prose: Sequence[str], turns: int) -> Iterator[Request]:
    rng, history = Random(1), list[ChatMessage]()
    for _ in range(turns):
        history.append(ChatMessage("user", rng.choice(QUESTIONS)))
        facts = "\n".join(f"{name}: NAV {rng.uniform(900, 1100):.2f} USDC, 3 s ago" for name in SCENARIOS)
        yield Request(system=SYSTEM, messages=tuple(history), facts=facts)
        history.append(ChatMessage("assistant", " ".join(rng.sample(prose, 4))))


def prompt(request: Request) -> str:
    return json.dumps(lay_out(request, by_grammar=True))


def _in_common(one: str, other: str) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), len(one))


def prefix(prose: Sequence[str]) -> str:
    def repeated(requests: Sequence[Request]) -> float:
        prompts = [prompt(one) for one in requests]
        return sum(_in_common(*pair) for pair in pairwise(prompts)) / sum(map(len, prompts[1:]))

    ours = [replace(one, messages=compress(one.messages)) for one in conversation(prose, 20)]
    usual = [replace(one, system=f"{one.system}\n{one.facts}", facts="") for one in ours]
    return f"{repeated(ours):.0%} of a prompt repeats the last; {repeated(usual):.0%} with the facts first"


def exact() -> str:
    """Three users, 20 s between questions of which a few are favourites, and a new state every 2 minutes."""
    rng, cache, hits, wrong, count = Random(2), AnswerCache(), 0, 0, 1000
    for now in range(0, count * 20, 20):
        [question] = rng.choices(QUESTIONS, [1 / rank for rank in range(1, len(QUESTIONS) + 1)])
        user, request = now // 600 % 3, asking(question, state=str(now // 120))
        truth, scope = f"{user} {request.state} {question}", scope_of(user, request, None)
        assert scope
        if kept := cache.find(scope, request, now):
            hits, wrong = hits + 1, wrong + (kept.text != truth)
        else:
            cache.keep(scope, request, replace(REPLY, text=truth), now)
    return f"{hits / count:.0%} of {count:,} calls saved; {wrong} answers of another user or state"


def pruning(embed: Embed | None) -> str:
    def offered(case: Sequence[str]) -> list[str]:
        return [one.name for one in prune(TOOLS, case[:1], embed)]

    left = fmean(len(offered(case)) for case in CASES["held_out"]["routed"])
    kept = share("routed", lambda case: case[1] in offered(case))
    return f"{left:.1f} of {len(TOOLS)} tools sent; the right one among them {kept}"


def history(prose: Sequence[str]) -> str:
    def saved(turns: int) -> float:
        whole = list(conversation(prose, turns))
        short = [replace(one, messages=compress(one.messages)) for one in whole]
        return 1 - sum(len(prompt(one)) for one in short) / sum(len(prompt(one)) for one in whole)

    return f"{saved(10):.0%} fewer characters sent in a talk of 10 turns, {saved(40):.0%} in one of 40"


def affinity() -> str:
    """100 talks of 20 turns, a minute apart; the preferred provider fails one call in five."""
    same: dict[str, Any] = {
        "shared": True,
        "kind": ProviderKind.OPENAI,
        "url": "",
        "guarded": False,
        "price": None,
    }
    providers = [Provider(id=number, name="p", model="m", **same) for number in (1, 2)]

    def switches(sticky: bool) -> int:
        rng, total = Random(3), 0
        for _ in range(100):
            layer, talk, answerers = Affinity(), "talk" if sticky else None, []
            for now in range(0, 1200, 60):
                down = providers[:1] if rng.random() < 0.2 else []
                answerers.append(next(one for one in layer.order(providers, talk, now) if one not in down))
                layer.answered(providers, talk, answerers[-1], now)
            total += sum(before != after for before, after in pairwise(answerers))
        return total

    return f"{switches(True)} changes of provider in 100 talks; {switches(False)} without"


def masking(prose: Sequence[str]) -> str:
    def hidden(case: str) -> bool:
        before, _, rest = case.partition("«")
        secret, _, after = rest.partition("»")
        masks, text = Masks(["oncall"]), before + secret + after
        sent = masks.hide(text)
        leaks = any(secret[at : at + 5] in sent for at in range(len(secret) - 4))
        return not leaks and masks.restore(sent) == text

    touched = [text for text in prose if Masks().hide(text) != text]
    needless = sum("0x" not in text for text in touched)
    return f"hidden {share('private', hidden)}; needlessly in {needless} of {len(prose):,} Golem phrases"


def screening(prose: Sequence[str]) -> str:
    def caught(text: str) -> bool:
        return screen(text)[1]

    return (
        f"injections withheld {share('injected', caught)}; innocent look-alikes "
        f"{share('innocent', caught, False)}; Golem phrases {sum(map(caught, prose))} of {len(prose):,}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ticks", type=int, default=300, help="of each simulated Golem's past")
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    prose, embed = golem_prose(options.ticks), Embedder(None).embed
    for layer, effect in {
        "stable prefix": prefix(prose),
        "exact cache": exact(),
        "tool pruning": pruning(embed),
        "  by words alone": pruning(None),
        "history": history(prose),
        "one provider": affinity(),
        "masking": masking(prose),
        "screening": screening(prose),
    }.items():
        print(f"{layer:18}{effect}")
    if options.misses:
        print(*MISSES, sep="\n")


if __name__ == "__main__":
    main()
