"""Reads server-sent events. No I/O."""

import re

import msgspec

_LINE_END = re.compile(rb"\r\n|\r|\n")
_BOM = b"\xef\xbb\xbf"


Field = tuple[bytes, bytes]  # a line's name and value


class SseReader:
    """Splits a stream into fields, however its lines end and its bytes were cut."""

    def __init__(self) -> None:
        self.unfinished = bytearray()
        self._after_return = False

    def feed(self, chunk: bytes) -> list[Field | None]:
        """Return the fields that `chunk` completes. None stands for the blank line that ends an event."""
        halves_an_ending = self._after_return and chunk.startswith(b"\n")
        self._after_return = chunk.endswith(b"\r") if chunk else self._after_return
        *ended, rest = _LINE_END.split(chunk[halves_an_ending:])
        fields: list[Field | None] = []
        for piece in ended:
            name, colon, value = (bytes(self.unfinished) + piece).removeprefix(_BOM).partition(b":")
            self.unfinished.clear()
            fields.append((name, value) if name or colon else None)
        self.unfinished += rest
        return fields


class EventParser:
    """Turns a Golem's events into the frames that its WebSocket would bring."""

    def __init__(self) -> None:
        self._reader = SseReader()
        self._data: list[bytes] = []
        self._data_bytes = 0
        self._fields: dict[bytes, bytes] = {}

    @property
    def held_bytes(self) -> int:
        return len(self._reader.unfinished) + self._data_bytes

    def feed(self, chunk: bytes) -> list[bytes]:
        """Return the frames that `chunk` completes."""
        frames = []
        for field in self._reader.feed(chunk):
            if field:
                self._note(*field)
            elif frame := self._dispatch():
                frames.append(frame)
        return frames

    def _note(self, name: bytes, value: bytes) -> None:
        if name == b"data":
            self._data.append(value.removeprefix(b" "))
            self._data_bytes += len(b"data:") + len(value)
        elif name in (b"id", b"event"):
            self._fields[name] = value.strip()[:200]

    def _dispatch(self) -> bytes:
        data, fields = b" ".join(self._data).strip(), self._fields
        self._data, self._data_bytes, self._fields = [], 0, {}
        wrapper: dict[str, object] = {}
        if (number := fields.get(b"id", b"")).isdigit() and len(number) < 19:
            wrapper["seq"] = int(number)
        if (name := fields.get(b"event", b"")) not in (b"", b"message"):
            wrapper["event"] = name.decode(errors="replace")
        if not wrapper or not data.startswith(b"{"):
            return data if name != b"ping" else b""
        # The id is what resumes, and the name may be the only type that the event has.
        return msgspec.json.encode(wrapper | {"payload": msgspec.Raw(data)})
