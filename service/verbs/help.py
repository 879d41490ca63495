"""Help, in plain text, showing only what works through the door that asked."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import Any

from service.verbs.grammar import HELP, Argument, Grammar
from service.verbs.registry import SECTIONS, VERBS, Verb

_WIDTH = 79
_EXIT_CODES = "Exit codes: 0 done, 1 failed or refused, 2 wrong usage, 3 outcome unknown."


@dataclass(frozen=True)
class Help:
    data: dict[str, Any]
    text: str


def program(host: str | None) -> str:
    """What is typed before a verb. `host` is the server as `ssh` names it, or None for a local verb."""
    return f"ssh {host}" if host else "bardo"


def overview(verbs: Sequence[Verb], host: str | None) -> Help:
    """List every verb under headings, or those of one noun, each with its summary."""
    name = program(host)
    parts = [f"Usage: {name} VERB [ARGUMENTS] [--json]"]
    if len(verbs) == sum(verb.is_offered(remote=bool(host)) for verb in VERBS):
        start = "Connect with no verb to open the app." if host else "New here? Run `bardo demo`."
        parts.insert(0, f"Bardo: a living terminal on your Golems.\n{start}")
        sections = {title: _by_noun(one for one in some if one in verbs) for title, some in SECTIONS.items()}
        size = max(len(label) for rows in sections.values() for label, _ in rows)
        parts += [f"{title}:\n{_columns(rows, size)}" for title, rows in sections.items() if rows]
        more = f"`{name} help golem` describes the verbs of one word.\n"
    else:
        parts.append(_columns([(verb.name, verb.summary) for verb in verbs]))
        more = ""
    parts.append(f"{more}`{name} help VERB` says more, with an example.\n{_EXIT_CODES}")
    return Help(
        {"verbs": [{"name": verb.name, "summary": verb.summary} for verb in verbs]}, "\n\n".join(parts)
    )


def _by_noun(verbs: Iterable[Verb]) -> list[tuple[str, str]]:
    """A row for each verb, except that those with one first word share a row."""
    groups: dict[str, list[Verb]] = {}
    for verb in verbs:
        noun, space, _ = verb.name.partition(" ")
        groups.setdefault(f"{noun} ..." if space else noun, []).append(verb)
    return [
        (label, ", ".join(verb.name.split()[1] for verb in group))
        if len(group) > 1
        else (group[0].name, group[0].summary)
        for label, group in groups.items()
    ]


def verb_help(grammar: Grammar, host: str | None) -> Help:
    verb = grammar.verb
    flags = [flag for flag in grammar.offered(remote=bool(host)).values() if flag is not HELP]
    needed = [*grammar.positionals, *(flag for flag in flags if flag.required)]
    usage = " ".join([program(host), verb.name, *map(_in_usage, needed), "[FLAGS]"])
    example = f"{program(host)} {verb.name} {verb.example}".strip()
    described = [(one.spelling, one.help) for one in (*grammar.positionals, *flags)]
    description = grammar.description
    if host:
        description = re.sub(r"\bssh (-t )?HOST\b", lambda found: f"ssh {found[1] or ''}{host}", description)
    about = [fill(" ".join(paragraph.split()), _WIDTH) for paragraph in description.split("\n\n")]
    return Help(
        {"name": verb.name, "usage": usage, "about": about, "arguments": dict(described), "example": example},
        "\n\n".join([f"Usage: {usage}", *about, _columns(described), f"Example:\n  {example}"]),
    )


def _in_usage(argument: Argument) -> str:
    spelling = argument.spelling + ("..." if argument.many else "")
    return spelling if argument.required else f"[{spelling}]"


def _columns(rows: Sequence[tuple[str, str]], size: int = 0) -> str:
    size = size or max(len(name) for name, _ in rows)
    return "\n".join(
        fill(text, _WIDTH, initial_indent=f"  {name:{size}}  ", subsequent_indent=" " * (size + 4))
        or f"  {name}"
        for name, text in rows
    )
