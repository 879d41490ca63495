"""Writes `docs/schemas/` and the tables of `docs/reference/protocol.md` from the Structs in `golem/`.

Run it as `python -m scripts.protocol` after changing an event, a part of the state or `golem/extension/`.
"""

import json
import re
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec

from golem.events.base import CATALOG
from golem.extension.base import PREFIX, Paged, Resource
from golem.extension.catalog import ACTIONS, RESOURCES
from golem.extension.events import EVENTS
from golem.orders import Halt, Resume
from golem.wire.snapshot import NOT_SENT, SOURCES
from scripts.schemas import Schema, schemas

DOCS = Path(__file__).resolve().parent.parent / "docs"
PAGE = DOCS / "reference" / "protocol.md"
DIALECT = "https://json-schema.org/draft/2020-12/schema"


def _dump(document: dict[str, Any]) -> str:
    """Write a schema with a line for each definition, so that a change shows as a small diff."""

    def lines(name: str) -> str:
        return ",\n".join(
            f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}"
            for key, value in document[name].items()
        )

    parts = (f'"{name}":{{\n{lines(name)}\n}}' for name in ("properties", "$defs"))
    examples = [f'"examples":{json.dumps(document["examples"])}'] if "examples" in document else []
    return "{" + ",\n".join([f'"$schema":"{DIALECT}"', *parts, *examples]) + "}\n"


def _table(*rows: tuple[str, ...]) -> str:
    head, *body = (f"| {' | '.join(row)} |" for row in rows)
    return "\n".join([head, "|---" * len(rows[0]) + "|", *body])


def _about(kind: type) -> str:
    return " ".join((kind.__doc__ or "").split())


def _fields(kind: type[msgspec.Struct]) -> str:
    return " ".join(f"`{f.name}{'' if f.required else '?'}`" for f in msgspec.structs.fields(kind))


def _names(kind: type[msgspec.Struct], without: frozenset[str] = frozenset()) -> str:
    return " ".join(f"`{f.encode_name}`" for f in msgspec.structs.fields(kind) if f.name not in without)


def _described(definition: Schema) -> str:
    """A table of one object's fields, with their types and comments."""

    def type_of(field: Schema) -> str:
        form = next((one for one in field.get("anyOf", []) if one.get("type") != "null"), field)
        if "examples" in form:
            return ", ".join(f"`{word}`" for word in form["examples"])
        names = {"decimal": "amount", "unix-milliseconds": "time", "string": "text"}
        return str(names.get(form.get("format") or form["type"], form["type"]))

    fields = definition["properties"].items()
    rows = ((f"`{name}`", type_of(field), field.get("description", "")) for name, field in fields)
    return _table(("Field", "Value", "Means"), *rows)


def _address(resource: type[Resource[Any]]) -> str:
    asked = [
        name
        for name in resource.__struct_fields__
        if f"{{{name}}}" not in resource.route and name not in Paged.__struct_fields__
    ]
    path = resource.template().removeprefix(f"{PREFIX}/")
    return f"`{path}{'?' if asked else ''}{'&'.join(asked)}`{' (paged)' * issubclass(resource, Paged)}"


def tables(documents: dict[str, Schema]) -> dict[str, str]:
    return {
        "parts": _table(
            ("Part", "Fields"),
            *((f"`{name}`", _names(shape, NOT_SENT)) for name, (shape, _) in SOURCES.items()),
        ),
        "position": _described(documents["snapshot"]["$defs"]["Position"]),
        "fill": _described(documents["base-events"]["$defs"]["Fill"]),
        "base events": _table(
            ("Group", "Names"),
            *(
                (f"`{group}`", " ".join(f"`{tag.partition('.')[2]}`" for tag in tags))
                for group, tags in groupby(sorted(CATALOG), key=lambda tag: tag.partition(".")[0])
            ),
        ),
        "resources": _table(
            ("GET", "Gives", "Feeds"),
            *((_address(r), _about(r), ", ".join(r.screens)) for r in RESOURCES if r.route),
        ),
        "actions": _table(
            ("Kind", "Fields", "Does", "Least role"),
            (f"`{Halt.action}`", "", "Asks it to open no new risk until it is resumed.", Halt.role.label),
            (f"`{Resume.action}`", "", "Lifts a halt.", Resume.role.label),
            *((f"`{a.kind}`", _fields(a), _about(a), a.role.label) for a in ACTIONS),
        ),
        "events": _table(
            ("Type", "Fields", "Means"),
            *((f"`{tag}`", _fields(kind), _about(kind)) for tag, kind in EVENTS.items()),
        ),
    }


def generated() -> dict[Path, str]:
    page = (PAGE).read_text(encoding="utf-8")
    documents = schemas()
    for name, table in tables(documents).items():
        opening = f"<!-- generated: {name} -->\n"
        before, _, rest = page.partition(opening)
        page = before + opening + table + "\n" + re.sub(r"\A(\|.*\n)*", "", rest)
    files = {DOCS / "schemas" / f"{name}.json": _dump(document) for name, document in documents.items()}
    return files | {PAGE: page}


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
