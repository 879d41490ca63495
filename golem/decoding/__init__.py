"""The one decoder of a Golem's JSON: frames, snapshots, resources and replies are read by these rules.

The shape comes from a Struct's annotations (`golem.values`). A bad optional field is unknown and a bad item
leaves its list, and a `DecodeRun` records both. Only a body that lacks a required field of its own is
refused.
"""

from golem.decoding.bodies import MAX_BODY_BYTES, BodyError, convert, load, parse
from golem.decoding.free_form import weight
from golem.decoding.reading import DecodeRun, Unreadable

__all__ = ["MAX_BODY_BYTES", "BodyError", "DecodeRun", "Unreadable", "convert", "load", "parse", "weight"]
