import asyncio
import socket
import ssl
from contextlib import suppress

import asyncssh
import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.net import acceptor
from service.net.proxy_protocol import MAX_V2_BYTES, BadHeader, client_in, missing
from tests.support.web import WebService, self_signed

V2 = b"\r\n\r\n\0\r\nQUIT\n"
V1 = b"PROXY TCP4 203.0.113.9 192.0.2.1 4711 22\r\n"


def v2(body, command=0x21, family=0x11):
    return V2 + bytes([command, family]) + len(body).to_bytes(2) + body


FOUR = bytes([203, 0, 113, 9, 192, 0, 2, 1]) + (4711).to_bytes(2) + (22).to_bytes(2)
SIX = socket.inet_pton(socket.AF_INET6, "2001:db8::9") * 2 + FOUR[8:]


def read(stream):
    """The client, and what is left for the door."""
    size = 0
    while more := missing(stream[:size]):
        if (size := size + more) > len(stream):
            raise EOFError
    return client_in(stream[:size]), stream[size:]


@pytest.mark.parametrize(
    ("header", "client"),
    [
        (V1, ("203.0.113.9", 4711)),
        (b"PROXY TCP6 2001:db8::9 ::1 4711 22\r\n", ("2001:db8::9", 4711)),
        (b"PROXY TCP6 ::ffff:203.0.113.9 ::1 4711 22\r\n", ("203.0.113.9", 4711)),
        (b"PROXY UNKNOWN\r\n", None),
        (v2(FOUR), ("203.0.113.9", 4711)),
        (v2(SIX, family=0x21), ("2001:db8::9", 4711)),
        (v2(FOUR.ljust(MAX_V2_BYTES - 16, b"\0")), ("203.0.113.9", 4711)),
        (v2(b"", command=0x20, family=0), None),
    ],
    ids=range(8),
)
def test_a_header_is_read_to_its_last_byte_and_no_further(header, client):
    assert read(header + b"SSH-2.0-x\r\n") == (client, b"SSH-2.0-x\r\n")


@pytest.mark.parametrize(
    "stream",
    [
        b"SSH-2.0-OpenSSH_9.2\r\n",
        b"PROXY TCP4 " + b"1" * 500,
        V1.replace(b"203.0.113.9", b"bardo.example"),
        V1.replace(b"4711", b"99999"),
        V1.replace(b"TCP4", b"TCP6"),
        v2(FOUR[:9]),
        v2(FOUR, command=0x31),
        v2(bytes(60_000)),
    ],
    ids=range(8),
)
def test_a_bad_header_is_refused(stream):
    with pytest.raises(BadHeader):
        read(stream)


@given(st.sampled_from([b"PROXY ", b"PROXY TCP4 ", V2, V2 + b"\x21\x21\0"]), st.binary(max_size=300))
def test_no_bytes_bring_any_other_error(start, rest):
    with suppress(BadHeader, EOFError):
        assert rest.endswith(read(start + rest + b"\r\n")[1][:-2])


def dial(port, source, header):
    connection = socket.create_connection(("127.0.0.1", port), source_address=(source, 0))
    connection.sendall(header)
    return connection


@pytest.mark.limit("Proxy", "A PROXY header")
async def test_only_a_named_address_is_believed_and_it_must_say_whom_it_brings(tmp_path, monkeypatch):
    cert, key = self_signed(tmp_path)
    monkeypatch.setattr(acceptor, "HEADER_SECONDS", 0.5)
    async with WebService(tmp_path, proxy_from="127.0.0.2", web_cert=cert, web_key=key) as service:
        ops = await service.add_user("ops")

        async def seen_as(source, header):
            async with await service.connect(ops, sock=dial(service.port, source, header)) as connection:
                await connection.run("status")
                return max(service.runtime.presence.visits, key=lambda visit: visit.since).caller.address

        assert await seen_as("127.0.0.2", V1) == "203.0.113.9"
        assert await seen_as("127.0.0.2", v2(SIX, family=0x21)) == "2001:db8::9"
        assert await seen_as("127.0.0.1", b"") == "127.0.0.1"
        for source, header in (("127.0.0.1", V1), ("127.0.0.1", v2(FOUR)), ("127.0.0.2", b"")):
            with pytest.raises((asyncssh.Error, ConnectionError)):
                await seen_as(source, header)

        reader, writer = await asyncio.open_connection(sock=dial(service.port, "127.0.0.2", b"PROXY "))
        assert await reader.read() == b""
        writer.close()

        # The header comes before TLS.
        secret = (await service.link(ops)).partition("#")[2]
        reader, writer = await asyncio.open_connection(
            sock=dial(service.web_port, "127.0.0.2", v2(FOUR)),
            ssl=ssl.create_default_context(cafile=cert),
            server_hostname="localhost",
        )
        body = f'{{"secret": "{secret}"}}'
        writer.write(
            b"POST /link HTTP/1.1\r\nHost: localhost\r\nOrigin: https://localhost\r\n"
            + f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        assert b" 200 " in await reader.readline()
        writer.close()
        rows = (await service.run(ops, "audit --json")).out
        assert "203.0.113.9" in rows
