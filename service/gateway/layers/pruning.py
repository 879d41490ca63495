"""Tool pruning: a model is offered the few tools that fit the question, which is cheaper and easier to choose from."""

from collections import Counter
from collections.abc import Sequence
from typing import Final

from service.gateway.layers.words import Embed, stems
from service.gateway.requests import Tool

KEPT_TOOLS: Final = 6
WORD_WEIGHT: Final = 0.15  # of a word that one tool alone has, against the encoder's cosine
EARLIER_WEIGHT: Final = 0.5


def prune(tools: tuple[Tool, ...], asked: Sequence[str], embed: Embed | None) -> tuple[Tool, ...]:
    """`asked` ends with the question. The tools keep their order, so that equal choices make equal prompts."""
    optional = [tool for tool in tools if not tool.always]
    if len(optional) <= KEPT_TOOLS:
        return tools
    *earlier, scores = (_scores(optional, text, embed) for text in asked)
    if not any(scores.values()):
        return tools  # with nothing to go by, a guess could only lose the right one
    for before in earlier:
        scores = {name: score + EARLIER_WEIGHT * before[name] for name, score in scores.items()}
    # Ties stay, so by words alone nothing goes unless enough tools stand out.
    least = sorted(scores.values(), reverse=True)[KEPT_TOOLS - 1]
    if not embed and max(scores.values()) >= WORD_WEIGHT:
        least = max(least, 1e-9)
    return tuple(tool for tool in tools if tool.always or scores[tool.name] >= least)


def _scores(tools: Sequence[Tool], text: str, embed: Embed | None) -> dict[str, float]:
    about = {tool.name: f"{tool.name.replace('_', ' ')}: {tool.description}" for tool in tools}
    wanted = stems(text)
    shared = {name: stems(words) & wanted for name, words in about.items()}
    holders = Counter(stem for found in shared.values() for stem in found)
    scores = {name: sum(WORD_WEIGHT / holders[stem] for stem in sorted(found)) for name, found in shared.items()}
    return {name: score + (float(embed(about[name]) @ embed(text)) if embed else 0) for name, score in scores.items()}
