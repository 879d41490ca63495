"""A terminal in memory, to see our output as a viewer would."""

from collections.abc import Iterator

import pyte

_FAINT, _BLINK, _NORMAL, _STEADY = 2, 5, 22, 25


def _faint_as_blink(codes: Iterator[int]) -> Iterator[int]:
    for code in codes:
        yield _BLINK if code == _FAINT else code
        if code == _NORMAL:
            yield _STEADY
        elif code in (38, 48):
            kind = next(codes, 0)
            yield kind
            yield from (next(codes, 0) for _ in range(3 if kind == 2 else 1))


class Emulator(pyte.Screen):
    """A terminal in memory. pyte has no faint text and we never blink, so `blink` stands for faint."""

    def __init__(self, width: int = 120, height: int = 40) -> None:
        super().__init__(width, height)
        self._stream = pyte.ByteStream(self)

    def feed(self, data: bytes) -> None:
        self._stream.feed(data)

    def select_graphic_rendition(self, *attrs: int, **_: bool) -> None:
        super().select_graphic_rendition(*_faint_as_blink(iter(attrs)))

    @property
    def text(self) -> str:
        rows = (self.buffer[y] for y in range(self.lines))
        return "\n".join("".join(row[x].data for x in range(self.columns)) for row in rows)
