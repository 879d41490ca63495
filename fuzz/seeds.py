"""Sound inputs for each target, from which the fuzzer strays."""

import json

import asyncssh

from service.verbs.registry import VERBS
from tests.support.wire import event, snapshot
from tests.support.wire_examples import EXAMPLES


def wire() -> list[bytes]:
    first = json.dumps(snapshot())
    events = [json.dumps(event(tag, 101, **fields)) for tag, fields in EXAMPLES]
    streamed = f"id: 7\r\nevent: heartbeat\r\ndata: {events[0]}\r\n\r\n"
    return [text.encode() for text in (first, streamed, *events, *(f"{first}\n{one}" for one in events[::8]))]


def terminal() -> list[bytes]:
    sequences = b"[A OP [1;5C [<0;10;5M [M#!! [[A [97;5u [I ]11;rgb:0/0/0\x07 [?2026;2$y [48;9;9;9;9t x"
    pastes = [b"\x1b[200~sell\r\nall\x1b[2\xff01~q", "first line\rsecond ☃".encode()]
    return [b"\x1b" + sequence for sequence in sequences.split()] + pastes


def keys() -> list[bytes]:
    kinds = ("ssh-ed25519", "ecdsa-sha2-nistp256", "ssh-rsa")
    made = [asyncssh.generate_private_key(kind, comment="ops@laptop") for kind in kinds]
    files = [key.export_public_key(form) for key in made for form in ("openssh", "rfc4716", "pkcs8-pem")]
    return [*files, b"ops," + files[0], files[0].decode().encode("utf-16"), made[0].export_private_key()]


def verbs() -> list[bytes]:
    lines = [f"{verb.name} {verb.example.partition('<')[0].partition('>')[0]}".strip() for verb in VERBS]
    return [line.encode() for line in (*lines, "help halt", "steer quill -- 'a b' --json", "--home=x -h")]
