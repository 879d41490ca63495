"""JSON Schemas of all that passes between Bardo and a Golem, made from the Structs that decode it."""

import inspect
import re
from decimal import Decimal
from functools import cache
from types import GenericAlias
from typing import Annotated, Any, get_args

import msgspec

from golem.events.base import CATALOG
from golem.events.heartbeat import HeartbeatTick
from golem.events.money import Fill
from golem.extension.base import ActionReply, Paged, Resource
from golem.extension.catalog import ACTIONS, RESOURCES
from golem.extension.events import EVENTS
from golem.extension.values import Record
from golem.items import Envelope, Snapshot
from golem.orders import FollowUp, Halt, Resume, Steer
from golem.values import Count, Id, Prose, Time, words
from golem.wire import to_json
from golem.wire.snapshot import NOT_SENT, SOURCES
from service.commands.requests import request_for

Schema = dict[str, Any]

EXAMPLE_TIME = 1_800_000_000


class Header(Record, frozen=True, kw_only=True):
    """What every event carries beside its `type` and its own fields."""

    timestamp: Time | None = None
    golem_id: str | None = None  # the same for its whole life
    sequence: Count | None = None  # one more than that of the event before
    tick: Count | None = None


class SteerRequest(Record, frozen=True, kw_only=True):
    """POST /api/v1/steer"""

    message: Prose
    priority: Annotated[str, words("Normal", "Urgent")]
    request_id: Id


class FollowUpRequest(Record, frozen=True, kw_only=True):
    """POST /api/v1/followup"""

    message: Prose
    request_id: Id


class Request(Record, frozen=True, kw_only=True):
    """The body of an action that has no fields."""

    request_id: Id


class Error(Record, frozen=True, kw_only=True):
    code: str = ""
    message: str = ""  # shown to the user


class Failure(Record, frozen=True, kw_only=True):
    """The body of any error, sent with a status of 400 or more."""

    ok: bool  # false
    error: Error


_TEXT_OR_NUMBER = ("decimal", "unix-milliseconds", "tier")
_SNAPSHOT_MARKS = ("boot_id", "stream_id", "unasked")
# Where a made-up value for each type would teach too little.
_CHOSEN_EVENTS = (
    HeartbeatTick(),
    Fill(
        fill_id="f-17",
        effect="reduces",
        asset="ETH",
        side="sell",
        amount=Decimal("0.1"),
        price=Decimal("3025.5"),
        unit="USD",
        fee=Decimal("0.3"),
        pnl=Decimal("1.95"),
        reason="back at its mean",
        position_id="p-4",
        closes=True,
    ),
)


def schemas() -> dict[str, Schema]:
    """One self-contained document for each group, with a property for each part, route, kind or tag."""
    actions = {action.kind: action for action in ACTIONS}
    return {
        "snapshot": _snapshot(),
        "base-events": _base_events(),
        "commands": _commands(),
        "resources": _document({resource.route or "discovery": _body(resource) for resource in RESOURCES}),
        "actions": _document(actions | {Halt.action: Request, Resume.action: Request, "reply": ActionReply}),
        "events": _document(dict(EVENTS)),
    }


def _document(members: dict[str, Any]) -> Schema:
    roots, parts = msgspec.json.schema_components(members.values())
    classes = {kind.__name__: kind for member in members.values() for kind in _structs_in(member)}
    return {
        "properties": dict(zip(members, roots, strict=True)),
        "$defs": {title: _as_sent(part, classes.get(title)) for title, part in parts.items()},
    }


def _body(resource: type[Resource[Any]]) -> Any:
    """A list that plain Golems serve too may come bare, as their documents have it."""
    body = resource.body_type()
    if issubclass(resource, Paged) and not resource.extended:
        return body | GenericAlias(list, get_args(body))
    return body


def _structs_in(kind: Any) -> set[type]:
    found = {inner for argument in get_args(kind) for inner in _structs_in(argument)}
    if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        found |= {kind, *(inner for f in msgspec.structs.fields(kind) for inner in _structs_in(f.type))}
    return found


def _as_sent(part: Schema, kind: type | None) -> Schema:
    """A definition with its fields' comments, and with the other forms of a value that we read."""
    if "enum" in part:  # any case will do, and an unknown member is ignored
        return {"type": "string", "examples": part["enum"]}
    notes = _comments(kind) if kind else {}
    for name, field in part.get("properties", {}).items():
        if field.get("default", 0) in (None, "", []):
            del field["default"]
        for form in field.get("anyOf", [field]):
            if name == "nav_amount" and form["type"] == "number":  # an amount that we keep as a float
                form["format"] = "decimal"
            if form.get("format") in _TEXT_OR_NUMBER:
                form["type"] = ["string", "number"]
        if name in notes:
            field["description"] = notes[name]
    for alias, name in getattr(kind, "also_named", {}).items():
        part["properties"][alias] = part["properties"][name] | {"description": f"the same as `{name}`"}
        if name in part["required"]:
            part["required"].remove(name)
            part["allOf"] = [{"anyOf": [{"required": [name]}, {"required": [alias]}]}]
    return {key: value for key, value in part.items() if key != "title"}


@cache
def _comments(kind: type) -> dict[str, str]:
    """The comment at the end of each field's line."""
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith(("golem.", "scripts."))]
    lines = "\n".join(inspect.getsource(base) for base in ours)
    return dict(re.findall(r"^    (\w+): [^#\n]*  # (.*)$", lines, re.MULTILINE))


def _snapshot() -> Schema:
    document = _document({"": Header} | {name: shape for name, (shape, _) in SOURCES.items()})
    definitions = document["$defs"]
    for shape, aliases in SOURCES.values():
        fields = definitions[shape.__name__]["properties"]
        for name in NOT_SENT & fields.keys():
            del fields[name]
        for source, name in aliases.items():
            *parents, key = source.split(".")
            holder = fields
            for parent in parents:
                holder = holder.setdefault(parent, {"type": ["object", "null"], "properties": {}})[
                    "properties"
                ]
            holder[key] = fields[name]
    del document["properties"][""]
    marks = _document({"": Snapshot})["$defs"]["Snapshot"]["properties"]
    top = {"type": {"const": "snapshot"}, **definitions.pop("Header")["properties"]}
    top["sequence"]["description"] = "that of the last event which it reflects"
    top |= {name: marks[name] for name in _SNAPSHOT_MARKS}
    document["properties"] = top | document["properties"]
    document["examples"] = [example_of(document, definitions)]
    return document


def _base_events() -> Schema:
    document = _document({"header": Header} | dict(CATALOG))
    header, definitions = document["properties"].pop("header"), document["$defs"]
    chosen = {event.tag: event for event in _CHOSEN_EVENTS}
    for tag, own in document["properties"].items():
        example = to_json(Envelope(chosen.get(tag) or CATALOG[tag](), 41, 12, EXAMPLE_TIME, "g-7f3a"))
        document["properties"][tag] = {
            "allOf": [header, own],
            "properties": {"type": {"const": tag}},
            "required": ["type"],
            "examples": [example if tag in chosen else example | example_of(own, definitions)],
        }
    return document


def _commands() -> Schema:
    members = {"steer": SteerRequest, "followup": FollowUpRequest, "reply": ActionReply, "error": Failure}
    document = _document(members)
    examples = {
        "steer": [request_for(order, "r-81")[1] for order in (Steer("Hold more cash"), Halt(), Resume())],
        "followup": [request_for(FollowUp("Mind the gas"), "r-82")[1]],
        "reply": [
            ActionReply(status="accepted", request_id="r-81"),
            ActionReply(status="rejected", request_id="r-81", reason="It takes no messages."),
        ],
        "error": [Failure(ok=False, error=Error(code="UNAUTHORIZED", message="The token is missing."))],
    }
    for name, bodies in examples.items():
        document["properties"][name]["examples"] = msgspec.json.decode(msgspec.json.encode(bodies))
    return document


def example_of(schema: Schema, definitions: Schema, name: str = "") -> Any:
    """A value with every field of `schema`. Text that could be anything is its field's name."""
    if "$ref" in schema:
        return example_of(definitions[schema["$ref"].rpartition("/")[2]], definitions, name)
    if "anyOf" in schema:
        return example_of(next(s for s in schema["anyOf"] if s.get("type") != "null"), definitions, name)
    if "const" in schema or "examples" in schema:
        return schema.get("const") or schema["examples"][0]
    if "properties" in schema:
        return {key: example_of(field, definitions, key) for key, field in schema["properties"].items()}
    if "items" in schema:
        return [example_of(schema["items"], definitions, name)]
    if entry := schema.get("additionalProperties"):
        return {"name": example_of(entry, definitions, name)}
    plain = {"number": 0.5, "integer": 1, "boolean": False, "object": {}, "string": name, "decimal": "1.25"}
    return (plain | {"tier": "T1", "unix-milliseconds": EXAMPLE_TIME * 1000})[
        schema.get("format") or schema["type"]
    ]
