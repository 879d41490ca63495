"""Splits a message into frames, takes each out of its wrappers, and says what it is. Never raises."""

from typing import Any

import msgspec

from golem.decoding import MAX_BODY_BYTES, DecodeRun, Unreadable, scalars
from golem.decoding.free_form import free_form
from golem.decoding.readers import StructReader
from golem.decoding.reading import Hints
from golem.events.base import Extension
from golem.items import (
    Broken,
    CommandReply,
    Envelope,
    Greeting,
    Item,
    Ping,
    ReplayEnd,
    ReplayStart,
    Snapshot,
    Unknown,
)
from golem.left_out import under
from golem.text import MAX_WORD_CHARS, inert
from golem.untrusted_json import TooDeep, parse_json
from golem.wire.dialects import FIELDS, identify, squash
from golem.wire.snapshot import PARTS, read_parts

MAX_MESSAGE_BYTES = MAX_BODY_BYTES
MAX_LIST_BYTES = 64_000  # the state keeps these lists, and is copied and stored whole
MAX_FRAMES = 20_000  # in one message: twice a Golem's replay buffer
MAX_WRAPPERS = 4

_SIGNALS: dict[str, Item] = {
    "ping": Ping(),
    "connectionestablished": Greeting(),
    "reconnectreplaystart": ReplayStart(),
    "reconnectreplayend": ReplayEnd(),
}
_HEADER = (
    ("sequence", "sequence", scalars.counter),
    ("seq", "sequence", scalars.counter),
    ("tick", "tick", scalars.counter),
    ("timestamp", "time", scalars.moment),
    ("tsMillis", "time", scalars.moment),
    ("ts_millis", "time", scalars.moment),
    ("golem_id", "golem_id", scalars.line),
)
HEADER_KEYS = frozenset(key for key, _, _ in _HEADER) | {"type", "subsystem", "channel"}
_REPLY = StructReader(CommandReply, "reply")
_SNAPSHOT_MARKS = StructReader(
    Snapshot, skip=frozenset(Snapshot.__struct_fields__) - {"boot_id", "stream_id", "unasked"}
)


def decode(message: str | bytes, hints: Hints | None = None) -> list[Item]:
    """The items in one socket message, in order."""
    if len(message) > MAX_MESSAGE_BYTES:
        return [Broken(f"a message is over {MAX_MESSAGE_BYTES:,} bytes")]
    text = _as_text(message)
    # Not `splitlines`: JSON text may hold U+2028 and its like unescaped.
    lines = text.split("\n", MAX_FRAMES)
    if lines[0].strip() == "{" and not isinstance(whole := _parse(text), Broken):
        return decode_object(whole, hints)  # one indented object
    items: list[Item] = []
    for line in lines[:MAX_FRAMES]:
        if line and not line.isspace():
            raw = _parse(line)
            items += [raw] if isinstance(raw, Broken) else decode_object(raw, hints)
    if len(lines) > MAX_FRAMES and lines[-1].strip():
        items.append(Broken(f"a message has over {MAX_FRAMES:,} lines"))
    return items


def decode_snapshot(body: str | bytes, hints: Hints | None = None) -> Snapshot | Broken:
    """Decode the answer to `GET /state`."""
    if len(body) > MAX_MESSAGE_BYTES:
        return Broken(f"the snapshot is over {MAX_MESSAGE_BYTES:,} bytes")
    raw = _parse(_as_text(body))
    item = raw if isinstance(raw, Broken) else decode_object(raw, hints)[0]
    if isinstance(item, Snapshot):
        return msgspec.structs.replace(item, fetched=True)
    return item if isinstance(item, Broken) else Broken("the answer is not a snapshot")


def _as_text(message: str | bytes) -> str:
    text = message if isinstance(message, str) else message.decode("utf-8", "replace")
    return text.removeprefix("\ufeff")


def _parse(text: str) -> dict[str, Any] | Broken:
    try:
        raw = parse_json(text)
    except TooDeep:
        return Broken("a frame is nested too deeply")
    except ValueError:
        return Broken("a frame is not JSON")
    return raw if type(raw) is dict else Broken("a frame is not a JSON object")


def decode_object(raw: dict[str, Any], hints: Hints | None = None) -> list[Item]:
    """One parsed frame's item, followed by a `Broken` if any of it had to be left out."""
    reading = DecodeRun(0.0, MAX_LIST_BYTES, hints)
    item = _read(raw, reading)
    if not reading.omissions or isinstance(item, Unknown):
        return [item or Broken("a frame holds nothing readable")]
    notes = reading.notes
    shown = notes if hints else notes[:1]  # the Golem's author is told of each
    more = f" (and {len(notes) - 1} more)" if len(notes) > len(shown) else ""
    broken: list[Item] = [Broken(note + more) for note in shown]
    return broken if item is None else [item, *broken]


def _read(raw: dict[str, Any], reading: DecodeRun) -> Item | None:
    header: dict[str, Any] = {}
    name: Any = None
    for _ in range(MAX_WRAPPERS):
        # A relay numbers and stamps its wrappers in its own way. What the Golem wrote inside them wins.
        outer = header.get("sequence")
        _read_header(raw, header, reading)
        if outer is not None and outer != header["sequence"]:
            header.setdefault("route_sequence", outer)
        name = raw.get("type", name)
        if name is not None and type(name) is not str:
            reading.lose_field("type", "is not text")
            return None
        if (inner := _unwrap(name, raw)) is None:
            break
        name, raw = inner

    key = None if name is None else squash(name)
    if key in (None, "snapshot", "golemsnapshot", "statesnapshot"):
        if not PARTS.isdisjoint(raw):
            return _snapshot(raw, header, reading)
        if reading.hints:
            _SNAPSHOT_MARKS.hint(raw, reading.hints)
        if key is not None:
            return None
    if (key is None and "status" in raw) or key in ("systemcommandack", "commandack"):
        return _reply(raw, reading)
    if key is None:
        return Unknown("", header.get("sequence"))
    return _SIGNALS.get(key) or _event(name, raw, header, reading)


def _read_header(raw: dict[str, Any], header: dict[str, Any], reading: DecodeRun) -> None:
    for key, name, read in _HEADER:
        if key in raw and (value := raw[key]) is not None:
            try:
                if (value := read(value, reading)) is not None:
                    header[name] = value
                    if name == "time":
                        header["zoneless"], reading.zoneless = reading.zoneless, False
            except Unreadable as error:
                reading.lose_field(key, error)


def _reply(raw: dict[str, Any], reading: DecodeRun) -> CommandReply | None:
    try:
        reply = _REPLY.read(raw, reading)
    except Unreadable as error:
        reading.lose_field("reply", error)
        return None
    return CommandReply(**reply | {"status": scalars.word(reply["status"], reading)})


def _unwrap(name: str | None, raw: dict[str, Any]) -> tuple[str | None, dict[str, Any]] | None:
    """The name and object inside a wrapper, if `raw` is one."""
    if name is not None and name.startswith("x."):
        return None
    for key in ("payload", "data", "snapshot"):
        if type(inner := raw.get(key)) is dict:
            if name is None and type(raw.get("event")) is str:
                return raw["event"], inner
            if name is None or raw.keys() - HEADER_KEYS == {key}:
                return name, inner
    if name is None and len(keys := raw.keys() - HEADER_KEYS) == 1:
        # Rust's default form for an enum: the variant is the only key.
        (key,) = keys
        if type(raw[key]) is dict and key not in PARTS:
            return key, raw[key]
    return None


def _snapshot(raw: dict[str, Any], header: dict[str, Any], reading: DecodeRun) -> Snapshot | None:
    parts = read_parts(raw, reading)
    header |= _SNAPSHOT_MARKS.read(raw, reading)
    if not parts:
        return None
    header.pop("route_sequence", None)
    header.setdefault("tick", parts.get("heartbeat", {}).get("tick_number"))
    header["golem_id"] = parts.get("identity", {}).get("golem_id", header.get("golem_id"))
    version = raw.get("version")
    label = inert(str(version), MAX_WORD_CHARS) if type(version) in (str, int) else None
    left_out = under(reading.left_out, *PARTS) if reading.omissions else ()
    return Snapshot(parts=parts, version=label, left_out=left_out, **header)


def _event(name: str, raw: dict[str, Any], header: dict[str, Any], reading: DecodeRun) -> Item:
    if name.startswith("x."):
        return Envelope(_extension(inert(name, MAX_WORD_CHARS), raw, header.get("tick"), reading), **header)
    kind, body = identify(name, raw)
    if kind is None:
        return Unknown(inert(name, MAX_WORD_CHARS), header.get("sequence"))
    # Even with no readable field: a liquidation that says nothing more has still happened.
    return Envelope(kind(**FIELDS[kind].read(body, reading)), **header)


def _extension(name: str, raw: dict[str, Any], tick: int | None, reading: DecodeRun) -> Extension:
    body = {key: value for key, value in raw.items() if key not in HEADER_KEYS}
    if tick is not None:
        body["tick"] = tick
    try:
        return Extension(name, free_form(name, body, reading))
    except Unreadable as error:
        reading.lose_field(name, error)
    # It has still happened, and it may be the evidence for a command.
    request_id = body.get("request_id")
    return Extension(name, {"request_id": inert(request_id)} if type(request_id) is str else {})
