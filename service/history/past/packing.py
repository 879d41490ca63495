"""A view as bytes. Most are compressed against an earlier one, their base, which they largely repeat."""

import zlib
from typing import Final, NamedTuple

import msgspec

from golem.view import GolemView

BASE_SECONDS: Final = 6 * 3600.0  # for which one base serves

_decode = msgspec.json.Decoder(GolemView).decode


class Base(NamedTuple):
    at: float
    text: bytes  # JSON

    def serves(self, at: float) -> bool:
        return 0 < at - self.at < BASE_SECONDS


def pack(text: bytes, base: bytes = b"") -> bytes:
    packer = zlib.compressobj(zdict=base)
    return packer.compress(text) + packer.flush()


def unpack(body: bytes, base_body: bytes | None) -> GolemView | None:
    """The view in `body`, or None if it is damaged. `base_body` is its base's, unless it is one itself."""
    try:
        base = b"" if base_body is None else zlib.decompress(base_body)
        return _decode(zlib.decompressobj(zdict=base).decompress(body))
    except (zlib.error, msgspec.DecodeError):
        return None
