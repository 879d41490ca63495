"""The published schemas, as validators."""

import json
from functools import cache

from jsonschema import Draft202012Validator

from scripts.protocol import DOCS


@cache
def published(group):
    return json.loads((DOCS / "schemas" / f"{group}.json").read_text(encoding="utf-8"))


@cache
def validator(group, name=None):
    document = published(group)
    return Draft202012Validator(
        {**document["properties"][name], "$defs": document["$defs"]} if name else document
    )


def check_frame(frame):
    kind = frame.get("type", "snapshot")
    if kind == "snapshot":
        validator("snapshot").validate(frame)
    else:
        validator("events" if kind.startswith("x.") else "base-events", kind).validate(frame)
