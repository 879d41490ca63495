"""Splits a message into frames, takes each out of its wrappers, and says what it is. Never raises."""

from typing import Any

import msgspec

from golem.events import Extension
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
from golem.text import MAX_WORD_CHARS, inert
from golem.untrusted_json import TooDeep, parse_json
from golem.wire import scalars
from golem.wire.dialects import FIELDS, identify, squash
from golem.wire.readers import Fields, Flaws, free_form
from golem.wire.scalars import Unreadable
from golem.wire.snapshot import PARTS, read_parts

MAX_MESSAGE_BYTES = 4 * 2**20
MAX_FRAME_BYTES = 2**20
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
_HEADER_KEYS = frozenset(key for key, _, _ in _HEADER) | {"type", "subsystem", "channel"}
_REPLY = Fields(CommandReply)
_SNAPSHOT_MARKS = Fields(
    Snapshot, skip=frozenset(Snapshot.__struct_fields__) - {"boot_id", "stream_id", "unasked"}
)


def decode(message: str | bytes) -> list[Item]:
    """The items in one socket message, in order."""
    if len(message) > MAX_MESSAGE_BYTES:
        return [Broken(f"a message is over {MAX_MESSAGE_BYTES:,} bytes")]
    text = _as_text(message)
    # Not `splitlines`: JSON text may hold U+2028 and its like unescaped.
    lines = text.split("\n", MAX_FRAMES)
    if lines[0].strip() == "{" and not isinstance(whole := _parse(text), Broken):
        return decode_object(whole)  # one indented object
    items: list[Item] = []
    for line in lines[:MAX_FRAMES]:
        if line and not line.isspace():
            raw = _parse(line)
            items += [raw] if isinstance(raw, Broken) else decode_object(raw)
    if len(lines) > MAX_FRAMES and lines[-1].strip():
        items.append(Broken(f"a message has over {MAX_FRAMES:,} lines"))
    return items


def decode_snapshot(body: str | bytes) -> Snapshot | Broken:
    """The answer to `GET /state`. What was left out of a snapshot is in its `flaws`."""
    raw = _parse(_as_text(body[: MAX_FRAME_BYTES * 4]))
    item = raw if isinstance(raw, Broken) else decode_object(raw)[0]
    if isinstance(item, Snapshot):
        return msgspec.structs.replace(item, fetched=True)
    return item if isinstance(item, Broken) else Broken("the answer is not a snapshot")


def _as_text(message: str | bytes) -> str:
    text = message if isinstance(message, str) else message.decode("utf-8", "replace")
    return text.removeprefix("\ufeff")


def _parse(text: str) -> dict[str, Any] | Broken:
    if len(text) > MAX_FRAME_BYTES:
        return Broken(f"a frame is over {MAX_FRAME_BYTES:,} bytes")
    try:
        raw = parse_json(text)
    except TooDeep:
        return Broken("a frame is nested too deeply")
    except ValueError:
        return Broken("a frame is not JSON")
    return raw if type(raw) is dict else Broken("a frame is not a JSON object")


def decode_object(raw: dict[str, Any]) -> list[Item]:
    """One parsed frame's item, followed by a `Broken` if any of it had to be left out."""
    flaws: Flaws = []
    item = _read(raw, flaws)
    if not flaws or isinstance(item, Unknown):
        return [item or Broken("a frame holds nothing readable")]
    more = f" (and {len(flaws) - 1} more)" if len(flaws) > 1 else ""
    broken = Broken(flaws[0] + more)
    return [broken] if item is None else [item, broken]


def _read(raw: dict[str, Any], flaws: Flaws) -> Item | None:
    header: dict[str, Any] = {}
    name: Any = None
    for _ in range(MAX_WRAPPERS):
        # The outermost numbering is that of the server we are connected to, which is what resumes.
        header = _read_header(raw, flaws) | header
        name = raw.get("type", name)
        if name is not None and type(name) is not str:
            flaws.append("type is not text")
            return None
        if (inner := _unwrap(name, raw)) is None:
            break
        name, raw = inner

    if name is None or squash(name) in ("snapshot", "golemsnapshot", "statesnapshot"):
        if not PARTS.isdisjoint(raw):
            return _snapshot(raw, header, flaws)
        if name is not None:
            return None
    if (name is None and "status" in raw) or (name and squash(name) in ("systemcommandack", "commandack")):
        reply = _REPLY.read(raw, flaws)
        return (
            CommandReply(**reply | {"status": scalars.word(reply["status"])}) if "status" in reply else None
        )
    if name is None:
        return Unknown("", header.get("sequence"))
    return _SIGNALS.get(squash(name)) or _event(name, raw, header, flaws)


def _read_header(raw: dict[str, Any], flaws: Flaws) -> dict[str, Any]:
    header = {}
    for key, name, read in _HEADER:
        if (value := raw.get(key)) is not None:
            try:
                header[name] = read(value)
            except Unreadable as error:
                flaws.append(f"{key} {error}")
    return header


def _unwrap(name: str | None, raw: dict[str, Any]) -> tuple[str | None, dict[str, Any]] | None:
    """The name and object inside a wrapper, if `raw` is one."""
    if name is not None and name.startswith("x."):
        return None
    for key in ("payload", "data", "snapshot"):
        if type(inner := raw.get(key)) is dict:
            if name is None and type(raw.get("event")) is str:
                return raw["event"], inner
            if name is None or raw.keys() - _HEADER_KEYS == {key}:
                return name, inner
    if name is None and len(keys := raw.keys() - _HEADER_KEYS) == 1:
        # Rust's default form for an enum: the variant is the only key.
        (key,) = keys
        if type(raw[key]) is dict and key not in PARTS:
            return key, raw[key]
    return None


def _snapshot(raw: dict[str, Any], header: dict[str, Any], flaws: Flaws) -> Snapshot | None:
    parts = read_parts(raw, flaws)
    if not parts:
        return None
    header.setdefault("tick", parts.get("heartbeat", {}).get("tick_number"))
    header["golem_id"] = parts.get("identity", {}).get("golem_id", header.get("golem_id"))
    version = raw.get("version")
    label = inert(str(version), MAX_WORD_CHARS) if type(version) in (str, int) else None
    header |= _SNAPSHOT_MARKS.read(raw, flaws)
    return Snapshot(parts=parts, version=label, flaws=tuple(flaws[:20]), **header)


def _event(name: str, raw: dict[str, Any], header: dict[str, Any], flaws: Flaws) -> Item | None:
    if name.startswith("x."):
        body = {key: value for key, value in raw.items() if key not in _HEADER_KEYS}
        if "tick" in header:
            body["tick"] = header["tick"]
        try:
            return Envelope(Extension(inert(name, MAX_WORD_CHARS), free_form(body, flaws)), **header)
        except Unreadable as error:
            flaws.append(f"{inert(name, MAX_WORD_CHARS)} {error}")
            return None
    kind, body = identify(name, raw)
    if kind is None:
        return Unknown(inert(name, MAX_WORD_CHARS), header.get("sequence"))
    found = FIELDS[kind].read(body, flaws)
    if flaws:
        flaws[0] = f"{kind.tag}: {flaws[0]}"
        if not found:
            return None
    return Envelope(kind(**found), **header)
