"""A verb's arguments, read from its signature by cyclopts."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from cyclopts import App, CycloptsError, Parameter
from cyclopts.exceptions import MissingArgumentError, UnusedCliTokensError

from service.base.errors import UsageError
from service.verbs.registry import Verb
from service.verbs.times import duration


@dataclass(frozen=True)
class Argument:
    name: str  # GOLEM, or --urgent
    value: str = ""  # what follows a flag; nothing for a switch
    help: str = ""
    required: bool = False
    many: bool = False
    choices: tuple[str, ...] = ()

    @property
    def spelling(self) -> str:
        return f"{self.name} {self.value}".strip()


JSON = Argument("--json", help="Answer in JSON, errors too.")
HELP = Argument("--help")
HOME = Argument("--home", "DIR", "The server's home. Default: BARDO_HOME, or the platform's data folder.")
USER = Argument("--user", "NAME", "Whose account. Default: your own, or the server's only user.")
DATABASE = Argument("--database", "URL", "Another database than the home's.")
SHARED = (JSON, HELP, HOME, USER, DATABASE)

_VALUE_NAMES = {
    "every": "SECONDS",
    "--host-key": "FINGERPRINT",
    "metrics": "HOST:PORT",
    "database": "URL",
    "by": "USER",
    "to": "USER",
    "on": "NAME",
    "key": "FILE",
    "wait": "SECONDS",
    "until": "WHEN",
    "listen": "HOST:PORT",
    "net": "CIDR",
    "since": "WHEN",
    "at": "WHEN",
    "after": "DURATION",
    "note": "TEXT",
}
# The help for parameters that many verbs have, where a verb's docstring gives none of its own.
_COMMON_HELP = {
    "alert": "An alert's id, or a Golem's name for all of its alerts.",
    "database": "The database's URL, if the server is given it as a flag.",
    "golem": "NAME, or OWNER/NAME.",
    "grantee": "A user's name.",
    "host_key": "For ssh://, the fingerprint of the host's key.",
    "note": "A line for the others, of up to 200 characters.",
    "request_id": "Your own name for this command. Repeating it returns the first receipt and sends nothing.",
    "since": "From when, in your zone: 90s, 8h, 1w, 06:55, yesterday, 2030-01-31 or 2030-01-31T18:00.",
    "tag": "Those of them that have this tag.",
    "text": "The rest of the line as typed, less trailing flags; - is standard input.",
    "token_file": "A file that holds its token or API key; - is standard input.",
}
# Flags that hold a number of these many seconds. Each also takes a duration, such as 90s or 1w.
_DURATION_FLAGS = {"--wait": 1, "--seconds": 1, "--token-seconds": 1, "--days": 86_400}


class Grammar:
    def __init__(self, verb: Verb) -> None:
        self.verb = verb
        self.function = verb.load()
        self._parser = App(help_flags=[], version_flags=[], default_parameter=Parameter(negative=()))
        # A first positional of many words takes those that the positionals after it leave: GOLEM... USER.
        first = [*inspect.signature(self.function).parameters.values()][1:2]
        self._leads = any(
            one.kind is one.POSITIONAL_ONLY and one.annotation == tuple[str, ...] for one in first
        )
        self._parser.default(_without_parameters(self.function, 1 + self._leads))
        arguments = [
            _argument(one) for one in self._parser.assemble_argument_collection(parse_docstring=True)
        ]
        self.positionals = [one for one in arguments if not one.name.startswith("-")]
        if self._leads:
            self.positionals.insert(0, Argument("GOLEM", help=_COMMON_HELP["golem"], many=True))
        self.own_flags = {one.name: one for one in arguments if one.name.startswith("-")}
        shared = (JSON, HELP, HOME) if verb.standalone else SHARED
        self.flags = self.own_flags | {one.name: one for one in shared if one.name not in self.own_flags}

    @property
    def takes_text(self) -> bool:
        return bool(self.positionals) and self.positionals[-1].name == "TEXT"

    @property
    def description(self) -> str:
        return (inspect.getdoc(self.function) or self.verb.summary).partition("\nParameters\n")[0].strip()

    def offered(self, *, remote: bool) -> dict[str, Argument]:
        allowed = (*(self.verb.remote or ()), JSON.name, HELP.name)
        return {name: flag for name, flag in self.flags.items() if not remote or name in allowed}

    def bind(self, flags: Sequence[str], positionals: Sequence[str]) -> inspect.BoundArguments:
        if not self._leads:
            return self._parse(flags, positionals)
        unnamed = any(flag.partition("=")[0] in ("--all", "--tag") for flag in flags)
        count = max(len(positionals) - len(self.positionals) + 1, 0 if unnamed else 1)
        rest = self._parse(flags, positionals[count:])
        signature = inspect.signature(self.function)
        signature = signature.replace(parameters=[*signature.parameters.values()][1:])
        return signature.bind(tuple(positionals[:count]), *rest.args, **rest.kwargs)

    def _parse(self, flags: Sequence[str], positionals: Sequence[str]) -> inspect.BoundArguments:
        try:
            return self._parser.parse_args(
                [*map(_in_own_unit, flags), "--", *positionals], print_error=False, exit_on_error=False
            )[1]
        except UnusedCliTokensError:
            # Not quoted back: the stray word may be a token.
            raise UsageError("That is more arguments than it takes.") from None
        except MissingArgumentError as error:
            raise UsageError(f"{_argument(error.argument).spelling} is missing.") from None
        except CycloptsError as error:
            error.verbose = False
            raise UsageError(str(error)[:300]) from None


@cache
def grammar_of(verb: Verb) -> Grammar:
    return Grammar(verb)


def _in_own_unit(flag: str) -> str:
    """Turn `--wait=2m` into `--wait=120`. Any other flag stays as it is."""
    name, _, value = flag.partition("=")
    if not (unit := _DURATION_FLAGS.get(name)):
        return flag
    return f"{name}={duration(value, name, bare_unit=unit) / unit:.15g}"


def _without_parameters(function: Any, count: int) -> Any:
    """The verb as cyclopts sees it: its first `count` parameters come from us."""
    signature = inspect.signature(function)
    kept = list(signature.parameters.values())[count:]

    def outline() -> None: ...

    outline.__doc__ = function.__doc__
    outline.__annotations__ = {parameter.name: parameter.annotation for parameter in kept}
    outline.__dict__["__signature__"] = signature.replace(parameters=kept)
    return outline


def _argument(parsed: Any) -> Argument:
    field = parsed.field_info
    many = field.kind is inspect.Parameter.VAR_POSITIONAL or parsed.token_count()[1]
    text = " ".join((parsed.parameter.help or _COMMON_HELP.get(field.name, "")).split())
    choices = tuple(parsed.get_choices() or ())
    if field.kind is not inspect.Parameter.KEYWORD_ONLY:
        return Argument(field.name.upper(), help=text, required=parsed.required, many=many, choices=choices)
    last = parsed.name.rpartition("-")[2]
    value = (
        "N" if parsed.hint is int else _VALUE_NAMES.get(parsed.name) or _VALUE_NAMES.get(last, last.upper())
    )
    if last == "by" and choices:
        value = "GROUPING"
    return Argument(parsed.name, "" if parsed.is_flag() else value, text, parsed.required, many, choices)
