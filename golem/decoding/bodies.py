"""Reads the body of an HTTP answer."""

from typing import Any

from golem.decoding.readers import reader_of
from golem.decoding.reading import DecodeRun, Unreadable
from golem.text import inert
from golem.untrusted_json import parse_json

MAX_BODY_BYTES = 4 * 2**20  # of an answer, a socket's message or one frame


class BodyError(ValueError):
    """Nothing usable was sent. The message says what is wrong."""


def load(raw: bytes | str) -> Any:
    """The JSON in a reply, as it came."""
    if len(raw) > MAX_BODY_BYTES:
        raise BodyError(f"the body is over {MAX_BODY_BYTES:,} bytes; the Golem should page it")
    try:
        return parse_json(raw)
    except ValueError:
        raise BodyError("the body is not JSON that we can read") from None


def parse(raw: bytes | str) -> Any:
    """The JSON in a reply, out of its `{ok, data}` wrapper if it has one."""
    body = load(raw)
    if isinstance(body, dict) and body.get("ok") is False:
        error = body.get("error")
        said = error.get("message") or error.get("code") if isinstance(error, dict) else error
        raise BodyError(inert(said) if isinstance(said, str) else "the Golem sent an error")
    if isinstance(body, dict) and body.get("ok") is True and "data" in body:
        return body["data"]
    return body


def convert(value: Any, into: Any, reading: DecodeRun) -> Any:
    """Parsed JSON as the type `into`. The message of a `BodyError` completes a sentence about the value."""
    try:
        return reader_of(into)(value, reading)
    except Unreadable as error:
        raise BodyError(str(error)) from None
