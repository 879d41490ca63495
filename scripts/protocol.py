"""Writes `docs/schemas/` and the tables of `docs/protocol.md` from the extension's Structs.

Run it as `python -m scripts.protocol` after changing `golem/extension/`.
"""

import json
import re
from pathlib import Path
from types import GenericAlias
from typing import Any, get_args

import msgspec

from golem.extension.base import PREFIX, ActionReply, Paged, Resource
from golem.extension.catalog import ACTIONS, RESOURCES
from golem.extension.events import EVENTS

DOCS = Path(__file__).resolve().parent.parent / "docs"
DIALECT = "https://json-schema.org/draft/2020-12/schema"


def schemas() -> dict[str, dict[str, Any]]:
    """One self-contained document for each group, with a property for each route, kind or tag."""
    groups: dict[str, dict[str, Any]] = {
        "resources": {resource.route or "discovery": _body(resource) for resource in RESOURCES},
        "actions": {action.kind: action for action in ACTIONS} | {"reply": ActionReply},
        "events": dict(EVENTS),
    }
    documents = {}
    for name, members in groups.items():
        roots, parts = msgspec.json.schema_components(members.values())
        documents[name] = {
            "$schema": DIALECT,
            "properties": dict(zip(members, roots, strict=True)),
            "$defs": {title: _trimmed(part) for title, part in parts.items()},
        }
    return documents


def _body(resource: type[Resource[Any]]) -> Any:
    """A list that plain Golems serve too may come bare, as their documents have it."""
    body = resource.body_type()
    if issubclass(resource, Paged) and not resource.extended:
        return body | GenericAlias(list, get_args(body))
    return body


def _trimmed(part: dict[str, Any]) -> dict[str, Any]:
    for field in part.get("properties", {}).values():
        if field.get("default", 0) in (None, "", []):
            del field["default"]
    return {key: value for key, value in part.items() if key != "title"}


def _dump(document: dict[str, Any]) -> str:
    """A line for each definition: compact, and a change still shows as a small diff."""

    def lines(name: str) -> str:
        return ",\n".join(
            f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}"
            for key, value in document[name].items()
        )

    parts = (f'"{name}":{{\n{lines(name)}\n}}' for name in ("properties", "$defs"))
    return "{" + ",\n".join([f'"$schema":"{DIALECT}"', *parts]) + "}\n"


def _table(*rows: tuple[str, ...]) -> str:
    head, *body = (f"| {' | '.join(row)} |" for row in rows)
    return "\n".join([head, "|---" * len(rows[0]) + "|", *body])


def _about(kind: type) -> str:
    return " ".join((kind.__doc__ or "").split())


def _fields(kind: type[msgspec.Struct]) -> str:
    return " ".join(f"`{f.name}{'' if f.required else '?'}`" for f in msgspec.structs.fields(kind))


def _address(resource: type[Resource[Any]]) -> str:
    asked = [
        name
        for name in resource.__struct_fields__
        if f"{{{name}}}" not in resource.route and name not in Paged.__struct_fields__
    ]
    path = resource.template().removeprefix(f"{PREFIX}/")
    return f"`{path}{'?' if asked else ''}{'&'.join(asked)}`{' (paged)' * issubclass(resource, Paged)}"


def tables() -> dict[str, str]:
    return {
        "resources": _table(
            ("GET", "Gives", "Feeds"),
            *((_address(r), _about(r), ", ".join(r.screens)) for r in RESOURCES if r.route),
        ),
        "actions": _table(
            ("Kind", "Fields", "Does", "Least role"),
            *((f"`{a.kind}`", _fields(a), _about(a), a.role.label) for a in ACTIONS),
        ),
        "events": _table(
            ("Type", "Fields", "Means"),
            *((f"`{tag}`", _fields(kind), _about(kind)) for tag, kind in EVENTS.items()),
        ),
    }


def generated() -> dict[Path, str]:
    page = (DOCS / "protocol.md").read_text(encoding="utf-8")
    for name, table in tables().items():
        opening = f"<!-- generated: {name} -->\n"
        before, _, rest = page.partition(opening)
        page = before + opening + table + "\n" + re.sub(r"\A(\|.*\n)*", "", rest)
    files = {DOCS / "schemas" / f"{name}.json": _dump(document) for name, document in schemas().items()}
    return files | {DOCS / "protocol.md": page}


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
