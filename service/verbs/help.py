"""Help, in plain text, showing only what works through the door that asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import Any

from service.verbs.grammar import HELP, Argument, Grammar
from service.verbs.registry import VERBS, Verb

_WIDTH = 79
_EXIT_CODES = "Exit codes: 0 done, 1 failed or refused, 2 wrong usage, 3 outcome unknown."


@dataclass(frozen=True)
class Help:
    data: dict[str, Any]
    text: str


def program(remote: bool) -> str:
    return "ssh HOST" if remote else "bardo"


def overview(verbs: Sequence[Verb], *, remote: bool) -> Help:
    parts = [f"Usage: {program(remote)} VERB [ARGUMENTS] [--json]"]
    if len(verbs) == sum(verb.is_offered(remote=remote) for verb in VERBS):
        start = "Connect with no verb to open the app." if remote else "New here? Run `bardo demo`."
        parts.insert(0, f"Bardo: a living terminal on your Golems.\n{start}")
    parts.append(_columns([(verb.name, verb.summary) for verb in verbs]))
    parts.append(f"`{program(remote)} help VERB` says more, with an example.\n{_EXIT_CODES}")
    return Help(
        {"verbs": [{"name": verb.name, "summary": verb.summary} for verb in verbs]}, "\n\n".join(parts)
    )


def verb_help(grammar: Grammar, *, remote: bool) -> Help:
    verb = grammar.verb
    flags = [flag for flag in grammar.offered(remote=remote).values() if flag is not HELP]
    needed = [*grammar.positionals, *(flag for flag in flags if flag.required)]
    usage = " ".join([program(remote), verb.name, *map(_in_usage, needed), "[FLAGS]"])
    example = f"{program(remote)} {verb.name} {verb.example}".strip()
    described = [(one.spelling, one.help) for one in (*grammar.positionals, *flags)]
    about = [fill(" ".join(paragraph.split()), _WIDTH) for paragraph in grammar.description.split("\n\n")]
    return Help(
        {"name": verb.name, "usage": usage, "about": about, "arguments": dict(described), "example": example},
        "\n\n".join([f"Usage: {usage}", *about, _columns(described), f"Example:\n  {example}"]),
    )


def _in_usage(argument: Argument) -> str:
    spelling = argument.spelling + ("..." if argument.many else "")
    return spelling if argument.required else f"[{spelling}]"


def _columns(rows: Sequence[tuple[str, str]]) -> str:
    size = max(len(name) for name, _ in rows)
    return "\n".join(
        fill(text, _WIDTH, initial_indent=f"  {name:{size}}  ", subsequent_indent=" " * (size + 4))
        or f"  {name}"
        for name, text in rows
    )
