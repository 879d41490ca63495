"""The one JSON form of an event that we print and store: flat, with a dotted `type`, as dialect B has it."""

from typing import Any

import msgspec

from golem.events.base import Event, Extension
from golem.events.money import Fill
from golem.items import Envelope
from golem.wire.frames import decode_object

_MOMENTS = ("expires_at", "resolves_at", "resets_at", "filled_at", "opened_at")
# Only a fill's amounts are decimal text. The older events were released with numbers.
_encode_with_numbers = msgspec.json.Encoder(decimal_format="number").encode


def fields_of(event: Event) -> dict[str, Any]:
    """What the event says, without its envelope and without the fields that it lacks."""
    if isinstance(event, Extension):
        return dict(event.payload)
    # Through JSON, so that tuples are lists and enums are text, as they will be when read back.
    encode = msgspec.json.encode if isinstance(event, Fill) else _encode_with_numbers
    fields: dict[str, Any] = msgspec.json.decode(encode(event))
    return fields


def to_json(envelope: Envelope) -> dict[str, Any]:
    """An event as JSON. Times are Unix milliseconds on the Golem's clock; what it lacks is null."""
    fields = fields_of(envelope.event)
    if not isinstance(envelope.event, Extension):
        fields |= {name: round(fields[name] * 1000) for name in _MOMENTS if name in fields}
    header = {
        "type": envelope.event.type,
        "timestamp": None if envelope.time is None else round(envelope.time * 1000),
        "golem_id": envelope.golem_id,
        "sequence": envelope.sequence,
        "tick": envelope.tick,
    }
    return header | {name: value for name, value in fields.items() if name not in header}


def from_json(data: dict[str, Any]) -> Envelope | None:
    """The inverse of `to_json`; `None` for anything that is not an event that we know."""
    item = decode_object(data)[0]
    return item if isinstance(item, Envelope) else None
