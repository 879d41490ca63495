"""Each target takes any bytes, and raises only if a parser breaks its promise. None needs atheris."""

import json
from collections.abc import Callable
from contextlib import suppress

import msgspec
from textual.events import Event

from app.terminal.hooks import parse_sequence
from app.terminal.splitter import MAX_PASTE_CHARS, MAX_SEQUENCE_CHARS, Pasted, Splitter
from golem.items import Envelope
from golem.reducer import reduce
from golem.state import GolemState
from golem.wire import decode, decode_snapshot, from_json, to_json
from service.accounts.keyfiles import MAX_KEY_FILE_BYTES, PublicKey, parse_keys
from service.base.errors import BardoError, UsageError
from service.base.textfiles import decode_text
from service.net.sse_parser import EventParser
from service.verbs.invocation import parse_invocation
from service.verbs.words import CommandLine

NOW = 1_800_000_000.0
PACKET_END = b"\xff"  # never part of UTF-8


def wire(data: bytes) -> None:
    """A socket's message and an event stream fold into a state that can be stored and holds no escape."""
    decode_snapshot(data)
    stream, state = EventParser(), GolemState()
    frames = [frame for packet in data.split(PACKET_END) for frame in stream.feed(packet)]
    for item in (item for message in (data, *frames) for item in decode(message)):
        state = reduce(state, item, NOW)
        if isinstance(item, Envelope):
            canonical = to_json(item)
            again = from_json(json.loads(json.dumps(canonical, allow_nan=False)))
            assert again and to_json(again) == canonical
    stored = msgspec.json.encode(state)
    assert msgspec.json.decode(stored, type=GolemState) == state
    assert b"\\u001b" not in stored.replace(b"\\\\", b"")


def terminal(data: bytes) -> None:
    """Pieces are bounded, and nothing is held for good."""
    splitter = Splitter()
    pieces, now = [], 0.0
    for packet in data.split(PACKET_END):
        now += len(packet) % 4 * 0.06
        pieces += splitter.expire(now) + splitter.feed(packet, now)
    for piece in pieces + splitter.expire(now + 60):
        if isinstance(piece, Pasted):
            assert len(piece.text) <= MAX_PASTE_CHARS and not {"\r", "\0"} & set(piece.text)
        else:
            assert 0 < len(piece) <= MAX_SEQUENCE_CHARS
            parse_sequence(piece, (Event,))
    assert splitter.due is None


def keys(data: bytes) -> None:
    """What is taken for a key reads back as the same key."""
    try:
        text = decode_text(data, MAX_KEY_FILE_BYTES, "the file")
    except BardoError:
        return
    for key in parse_keys(text, named=len(data) % 2 == 1):
        if isinstance(key, PublicKey):
            [again] = parse_keys(key.text)
            assert isinstance(again, PublicKey) and again.fingerprint == key.fingerprint
            assert key.comment.isprintable()


def verbs(data: bytes) -> None:
    """A line is understood or is wrong usage. No verb is run."""
    text = data.decode(errors="replace")
    with suppress(UsageError):
        parse_invocation(CommandLine.from_ssh(text), remote=True)
    with suppress(UsageError):
        parse_invocation(CommandLine.from_argv(text.split(" ")), remote=False)


TARGETS: dict[str, Callable[[bytes], None]] = {one.__name__: one for one in (wire, terminal, keys, verbs)}
