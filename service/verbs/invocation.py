"""From a command line to a verb with its arguments, the same way for both doors."""

from dataclasses import dataclass
from inspect import BoundArguments
from pathlib import Path
from typing import Any

from golem.text import nearest
from service.base.errors import BardoError, Exit, UsageError, did_you_mean
from service.verbs.call import STANDARD_INPUT, Console
from service.verbs.grammar import SHARED, Grammar, grammar_of
from service.verbs.help import Help, overview, program, verb_help
from service.verbs.output import json_line
from service.verbs.registry import VERBS, Verb
from service.verbs.words import CommandLine, Word, sort_words

_SHARED_VALUES = {flag.name for flag in SHARED if flag.value}
# What other programs call our verbs.
_OTHER_WORDS = {
    "config": "settings",
    "create": "add",
    "delete": "remove",
    "logs": "events",
    "ls": "list",
    "pause": "halt",
    "rm": "remove",
    "show": "list",
}


@dataclass(frozen=True)
class Invocation:
    grammar: Grammar
    arguments: BoundArguments
    shared: dict[str, str | None]  # those of the flags that every verb takes which were given

    @property
    def json(self) -> bool:
        return "--json" in self.shared

    def run(self, console: Console) -> Any:
        return self.grammar.function(console, *self.arguments.args, **self.arguments.kwargs)


def parse_invocation(line: CommandLine, *, remote: bool, ssh_host: str = "HOST") -> Invocation | Help:
    host = ssh_host if remote else None
    bare = _bare_words(line)
    asks_help = bool(bare) and bare[0].text == "help"
    bare = bare[1:] if asks_help else bare
    found = _find_verb([word.text for word in bare[:2]], host)
    if not isinstance(found, Verb):
        return overview(found, host)
    grammar = grammar_of(found)
    if asks_help:
        return verb_help(grammar, host)
    name = bare[: len(found.name.split())]
    try:
        return _bind(grammar, line, [word for word in line.words if word not in name], host)
    except UsageError as error:
        wrong = UsageError(f"{error} See `{program(host)} help {found.name}`.")
        wrong.exit_code = Exit.UNKNOWN if found.is_plugin else Exit.USAGE
        raise wrong from None


def wants_json(line: CommandLine) -> bool:
    return any(word.text == "--json" for word in line.words)


async def report(console: Console, error: BardoError) -> int:
    if console.json:
        await console.streams.out(json_line({"error": {"code": error.code, "message": str(error)}}))
    else:
        await console.warn(f"bardo: {error}")
    return int(error.exit_code)


def _bare_words(line: CommandLine) -> list[Word]:
    after = ["", *(word.text for word in line.words)]
    pairs = zip(after, line.words, strict=False)
    return [word for before, word in pairs if before not in _SHARED_VALUES and not line.flag_name(word)]


def _find_verb(words: list[str], host: str | None) -> Verb | list[Verb]:
    """The verb named, or the verbs to choose from when the line stops short of one."""
    offered = [verb for verb in VERBS if verb.is_offered(remote=bool(host))]
    for name in (" ".join(words), *words[:1]):
        if verb := next((verb for verb in (*offered, *VERBS) if verb.name == name), None):
            if verb not in offered:
                raise UsageError(f"`{name}` runs only on the server's own command line, as `bardo {name}`.")
            return verb
    if not words:
        return offered
    group = [verb for verb in offered if verb.name.startswith(f"{words[0]} ")]
    if group and len(words) == 1:
        return group
    typed = " ".join(words if group else words[:1])[:60]
    hint = _verb_hint(words, group or offered, within_group=bool(group))
    raise UsageError(f"There is no verb `{typed}`.{hint} `{program(host)} help` lists them.")


def _verb_hint(words: list[str], verbs: list[Verb], *, within_group: bool) -> str:
    """Suggest a verb by the one word that is wrong, since a shared first word makes any two look alike."""
    place = int(within_group)
    typed, known = words[place].lower(), {verb.name.split()[place] for verb in verbs}
    if typed in ("upgrade", "update") and not within_group:
        return " To upgrade, install the newer Bardo and restart the server."
    meant = _OTHER_WORDS[typed] if _OTHER_WORDS.get(typed) in known else nearest(typed, known)
    return f" Did you mean {' '.join([*words[:place], meant])}?" if meant else ""


def _bind(grammar: Grammar, line: CommandLine, words: list[Word], host: str | None) -> Invocation | Help:
    remote = bool(host)
    takes_value = {name: bool(flag.value) for name, flag in grammar.flags.items()}
    given = sort_words(line, words, takes_value, len(grammar.positionals) - 1 if grammar.takes_text else None)
    offered = grammar.offered(remote=remote)
    own, shared = [], {}
    for name, value in given.flags:
        if name == "--help":
            return verb_help(grammar, host)
        if name not in offered:
            raise UsageError(_no_such_flag(grammar, name[:60], remote))
        if name in grammar.own_flags:
            own += [name] if value is None else [f"{name}={value}"]
        else:
            shared[name] = value
    arguments = grammar.bind(own, given.positionals)
    if remote and any(_names_a_path(value) for value in arguments.arguments.values()):
        raise UsageError("Over SSH a file comes on standard input: write - for its name, and add < FILE.")
    return Invocation(grammar, arguments, shared)


def _no_such_flag(grammar: Grammar, name: str, remote: bool) -> str:
    if name in grammar.flags:
        return f"{name} works only on the server's own command line."
    hint = did_you_mean(name, grammar.offered(remote=remote))
    literal = " To send it as words, put -- before the text." if grammar.takes_text else ""
    return f"There is no flag {name}.{hint}{literal}"


def _names_a_path(value: object) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_names_a_path, value))
    return isinstance(value, Path) and value != STANDARD_INPUT
