"""Tool pruning: a model is offered only the tools that fit the question: cheaper, and an easier choice."""

from collections import Counter
from collections.abc import Sequence
from typing import Final

from service.hermes.gateway.layers.words import Embed, stems
from service.hermes.gateway.requests import Tool

KEPT_TOOLS: Final = 6
WORD_WEIGHT: Final = 0.15  # of a word that one tool alone has, against the encoder's cosine
EARLIER_WEIGHT: Final = 0.5


def prune(tools: tuple[Tool, ...], asked: Sequence[str], embed: Embed | None) -> tuple[Tool, ...]:
    """Choose the tools for the question that ends `asked`, likeliest first, where a small model leans."""
    optional = [tool for tool in tools if not tool.always]
    if len(optional) <= KEPT_TOOLS:
        return tools
    about = {tool.name: f"{tool.name.replace('_', ' ')}: {tool.description}" for tool in optional}
    *earlier, scores = (_by_words(about, text) for text in asked)
    pointed = max(scores.values()) >= WORD_WEIGHT / 2
    for name in scores:
        scores[name] += sum(EARLIER_WEIGHT * before[name] for before in earlier)
        scores[name] += float(embed(about[name]) @ embed(asked[-1])) if embed else 0
    ranked = sorted(optional, key=lambda tool: -scores[tool.name])
    if pointed:  # otherwise all stay: an encoder alone often loses the right tool
        ranked = [tool for tool in ranked if scores[tool.name] > 0][:KEPT_TOOLS]
    return (*ranked, *(tool for tool in tools if tool.always))


def _by_words(about: dict[str, str], text: str) -> dict[str, float]:
    shared = {name: stems(words) & stems(text) for name, words in about.items()}
    holders = Counter(stem for found in shared.values() for stem in found)
    return {
        name: sum(WORD_WEIGHT / holders[stem] for stem in sorted(found)) for name, found in shared.items()
    }
