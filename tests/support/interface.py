"""Bardo's public interface as lines of text, to each of which a script may hold on."""

from pathlib import Path

from service.base.settings import Settings
from service.verbs.grammar import grammar_of
from service.verbs.registry import VERBS

PINNED = Path(__file__).parents[1] / "releases" / "interface.txt"

_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}
_GOLEMS_OWN = {("events", ".event"), ("probe", ".events")}  # it names their fields, not we


def command_lines():
    for name in Settings.model_fields:
        yield f"setting {name}"
    for verb in VERBS:
        grammar = grammar_of(verb)
        for door in ["bardo"] * verb.local + ["ssh"] * (verb.remote is not None):
            flags, places = grammar.offered(remote=door == "ssh").values(), grammar.positionals
            for count in range(sum(one.required for one in places), len(places) + 1):
                yield f"{door} {verb.name}{' ARG' * count}"
            if any(one.many for one in places):
                yield f"{door} {verb.name} ARG..."
            for flag in flags:
                yield f"{door} {verb.name} {flag.name}" + " VALUE" * bool(flag.value) + "..." * flag.many
            if not any(flag.required for flag in flags):
                yield f"{door} {verb.name} needs no flag"


def json_lines(answers):
    """Also `… unseen`, for a null or an empty list, which hides what it could hold."""

    def walk(verb, path, value):
        if value is not None:
            yield f"json {verb} {path or '.'} {_TYPES[type(value)]}"
        if value is None or value == []:
            yield f"json {verb} {path} unseen"
        elif isinstance(value, list):
            for item in value:
                yield from walk(verb, f"{path}[]", item)
        elif isinstance(value, dict) and (verb, path) not in _GOLEMS_OWN:
            for name, item in value.items():
                yield from walk(verb, f"{path}.{name}", item)

    return {line for verb, given in answers.items() for answer in given for line in walk(verb, "", answer)}


def broken(pinned, present):
    """The pinned lines that no longer hold."""
    places = {}
    for line in present:
        place, _, kind = line.rpartition(" ")
        places.setdefault(place, set()).add(kind)
    hidden = [place for place, kinds in places.items() if kinds in ({"unseen"}, {"unseen", "array"})]
    hidden = [place for place in hidden if f"{place}[]" not in places]

    def holds(line):
        place, _, kind = line.rpartition(" ")
        if line in present or (place in places and (kind == "unseen" or places[place] == {"unseen"})):
            return True  # where either side saw only null, there is no type to compare
        return any(place.startswith((f"{one}.", f"{one}[")) for one in hidden)

    return [line for line in pinned if not holds(line)]


def pinned_lines():
    return PINNED.read_text().splitlines() if PINNED.exists() else []
