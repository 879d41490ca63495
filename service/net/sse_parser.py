"""Server-sent events, turned into the frames that a socket would bring. No I/O."""

import re

import msgspec

_LINE_END = re.compile(rb"\r\n|\r|\n")
_BOM = b"\xef\xbb\xbf"


class EventParser:
    def __init__(self) -> None:
        self._line = bytearray()
        self._after_return = False
        self._data: list[bytes] = []
        self._data_bytes = 0
        self._fields: dict[bytes, bytes] = {}

    @property
    def held_bytes(self) -> int:
        return len(self._line) + self._data_bytes

    def feed(self, chunk: bytes) -> list[bytes]:
        """The frames that `chunk` completes."""
        halves_an_ending = self._after_return and chunk.startswith(b"\n")
        self._after_return = chunk.endswith(b"\r") if chunk else self._after_return
        *ended, rest = _LINE_END.split(chunk[halves_an_ending:])
        frames = []
        for piece in ended:
            line = (bytes(self._line) + piece).removeprefix(_BOM)
            self._line.clear()
            if line:
                self._note(line)
            elif frame := self._dispatch():
                frames.append(frame)
        self._line += rest
        return frames

    def _note(self, line: bytes) -> None:
        name, _, value = line.partition(b":")
        if name == b"data":
            self._data.append(value.removeprefix(b" "))
            self._data_bytes += len(line)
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
