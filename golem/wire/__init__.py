"""From a Golem's bytes to typed items, and from an event to its one canonical JSON form."""

from golem.wire.canonical import from_json, to_json
from golem.wire.frames import MAX_MESSAGE_BYTES, decode, decode_snapshot

__all__ = ["MAX_MESSAGE_BYTES", "decode", "decode_snapshot", "from_json", "to_json"]
