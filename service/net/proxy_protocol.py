"""The header with which a proxy such as HAProxy names the real client: versions 1 and 2. Pure."""

from ipaddress import IPv4Address, IPv6Address
from typing import Final

SHORTEST: Final = len(b"PROXY UNKNOWN\r\n")
MAX_V1_BYTES: Final = 107
MAX_V2_BYTES: Final = 4096  # its extensions are skipped
_V1: Final = b"PROXY "
_V2: Final = b"\r\n\r\n\0\r\nQUIT\n"
_V2_FIXED: Final = 16
_LOCAL, _PROXY = 0x20, 0x21
_V2_FAMILIES: Final = {0x11: (IPv4Address, 4), 0x21: (IPv6Address, 16)}
_V1_FAMILIES: Final = {"TCP4": IPv4Address, "TCP6": IPv6Address}

Peer = tuple[str, int]


class BadHeader(ValueError):
    pass


def missing(start: bytes) -> int:
    """How many more bytes may be read with no risk of taking what follows the header; 0 once it is whole."""
    if not (_V1.startswith(start[: len(_V1)]) or _V2.startswith(start[: len(_V2)])):
        raise BadHeader("it sent no PROXY header")
    if len(start) < SHORTEST:
        return SHORTEST - len(start)
    if start.startswith(_V1):
        if start.endswith(b"\r\n"):
            return 0
        if len(start) >= MAX_V1_BYTES:
            raise BadHeader("its PROXY header has no end")
        return 1
    size = _V2_FIXED + (int.from_bytes(start[14:_V2_FIXED]) if len(start) >= _V2_FIXED else 0)
    if size > MAX_V2_BYTES:
        raise BadHeader(f"its PROXY header is over {MAX_V2_BYTES} bytes")
    return size - len(start)


def client_in(header: bytes) -> Peer | None:
    """Return the client that a header names, or None if the proxy speaks for itself."""
    try:
        return _from_line(header) if header.startswith(_V1) else _from_record(header)
    except (ValueError, KeyError):
        raise BadHeader("its PROXY header is malformed") from None


def _from_line(header: bytes) -> Peer | None:
    _, family, *rest = header.removesuffix(b"\r\n").decode("ascii").split(" ")
    if family == "UNKNOWN":
        return None
    source, _, port, _ = rest
    if not port.isdecimal() or int(port) > 65535 or "%" in source:
        raise ValueError
    return _named(_V1_FAMILIES[family](source), int(port))


def _from_record(header: bytes) -> Peer | None:
    command, family, body = header[12], header[13], header[_V2_FIXED:]
    if command not in (_LOCAL, _PROXY):
        raise ValueError
    if command == _LOCAL or family not in _V2_FAMILIES:
        return None
    kind, size = _V2_FAMILIES[family]
    if len(body) < 2 * size + 4:
        raise ValueError
    return _named(kind(body[:size]), int.from_bytes(body[2 * size : 2 * size + 2]))


def _named(address: object, port: int) -> Peer:
    return str(getattr(address, "ipv4_mapped", None) or address), port
