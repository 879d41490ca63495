"""Outbound proxies and private CAs. Here 127.0.0.2 passes for a public address."""

import asyncio
import base64
import os
import subprocess
import sys
from contextlib import asynccontextmanager, suppress

import pytest
from aiohttp import web
from yarl import URL

from service.net import proxies
from service.net.address_guard import AddressGuard
from service.net.delivery import NotSent
from service.net.hop import Hop
from service.net.http import HttpClient
from service.pool.dial import dial_at
from service.pool.endpoint import Endpoint
from service.pool.timing import Timing
from tests.support.loopback import closed_port, stub_resolver
from tests.support.mail import serving_context
from tests.support.web import self_signed

PUBLIC = "127.0.0.2"
NAMES = {"localhost": [PUBLIC], "inner.test": ["127.0.0.1"]}
GUARD = AddressGuard([f"{PUBLIC}/32"], stub_resolver(NAMES))


class Proxy:
    """Takes CONNECT, and leads every host to the port of that number on `PUBLIC`."""

    def __init__(self):
        self.asked, self.heads, self.answer = [], [], b"HTTP/1.1 200 Connection established\r\n\r\n"

    async def serve(self, reader, writer):
        self.heads.append((await reader.readuntil(b"\r\n\r\n")).decode())
        host, _, port = self.heads[-1].split()[1].rpartition(":")
        self.asked.append(host)
        writer.write(self.answer)
        far_reader, far_writer = await asyncio.open_connection(PUBLIC, int(port))
        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))


async def copy(reader, writer):
    with suppress(OSError):
        while data := await reader.read(4096):
            writer.write(data)
    writer.close()


@pytest.fixture
async def proxy(monkeypatch):
    proxy = Proxy()
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(proxies, "is_public", PUBLIC.__eq__)
    async with await asyncio.start_server(proxy.serve, "127.0.0.1", 0) as server:
        proxy.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        yield proxy


@asynccontextmanager
async def site(context=None, host=PUBLIC):
    """Yields its port. It answers with the Host header, and serves a WebSocket at /ws."""

    async def handle(request):
        if request.path != "/ws":
            return web.Response(text=request.host)
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_str("hello")
        await socket.receive()
        return socket

    runner = web.ServerRunner(web.Server(handle), shutdown_timeout=0.05)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, 0, ssl_context=context).start()
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


async def get(url, trusted=False):
    async with HttpClient(GUARD) as http:
        return await http.request("GET", Hop(URL(url), None, trusted))


async def test_the_proxy_is_given_the_checked_address_of_a_guarded_name(proxy):
    async with site() as port:
        answer = await get(f"http://localhost:{port}")

    assert (answer.body.decode(), proxy.asked) == (f"localhost:{port}", [PUBLIC])


async def test_the_proxy_resolves_a_trusted_name_and_never_a_guarded_one(proxy):
    async with site() as port:
        assert "does not resolve" in (await get(f"http://outer.test:{port}")).reason
        assert (await get(f"http://outer.test:{port}", trusted=True)).ok

    assert proxy.asked == ["outer.test"]


@pytest.mark.parametrize("host", ["inner.test", "127.0.0.1"])
async def test_a_private_address_is_refused_or_dialled_but_never_proxied(proxy, host):
    async with site(host="127.0.0.1") as port:
        assert "not a public address" in (await get(f"http://{host}:{port}")).reason
        assert (await get(f"http://{host}:{port}", trusted=True)).ok

    assert proxy.asked == []


async def test_no_proxy_is_honoured(proxy, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "other.test, localhost")
    async with site() as port:
        assert (await get(f"http://localhost:{port}")).ok

    assert proxy.asked == []


async def test_a_golems_socket_goes_by_the_proxy_with_tls_to_its_own_name(proxy, monkeypatch, tmp_path):
    pair = self_signed(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(pair[0]))
    monkeypatch.setenv("https_proxy", proxy.url.replace("//", "//ann:p%40ss@"))
    async with site(serving_context(pair)) as port:
        async with await dial_at(GUARD, Endpoint(f"https://localhost:{port}"), "/ws", Timing()) as socket:
            assert await socket.recv() == "hello"
        unknown = await get(f"https://localhost:{port}")  # aiohttp read its CAs as it was imported

    assert proxy.asked == [PUBLIC] * 2
    assert f"Proxy-Authorization: Basic {base64.b64encode(b'ann:p@ss').decode()}" in proxy.heads[0]
    assert isinstance(unknown, NotSent) and "SSL_CERT_FILE" in unknown.reason


async def test_a_process_started_with_a_private_ca_reaches_it_through_the_proxy(proxy, tmp_path):
    pair = self_signed(tmp_path)
    program = (
        "import asyncio, sys; from service.net import http, proxies; proxies.is_public = bool\n"
        "print(asyncio.run(http.request_trusted('GET', sys.argv[1], None, {}, 30, 1000)).status)"
    )
    environ = os.environ | {"SSL_CERT_FILE": str(pair[0]), "HTTPS_PROXY": proxy.url}
    async with site(serving_context(pair)) as port:
        command = [sys.executable, "-c", program, f"https://localhost:{port}"]
        ran = await asyncio.to_thread(subprocess.run, command, env=environ, capture_output=True, text=True)

    assert (ran.stdout, proxy.asked) == ("200\n", ["localhost"]), ran.stderr


async def test_a_greeting_that_comes_with_the_proxys_answer_is_kept(proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", proxy.url)
    proxy.answer += b"220 hello\r\n"
    async with site() as port:
        with await proxies.open_socket(GUARD, URL(f"smtp://localhost:{port}"), trusted=False) as end:
            assert await asyncio.get_running_loop().sock_recv(end, 100) == b"220 hello\r\n"


async def test_a_proxys_fault_is_named_as_its_own_without_its_password(proxy, monkeypatch):
    proxy.answer = b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n"
    async with site() as port, closed_port() as closed:
        faults = {
            proxy.url: "HTTP 407",
            closed: "proxy can't be",
            closed.replace("http", "socks5"): "HTTP_PROXY must",
        }
        for url, said in faults.items():
            monkeypatch.setenv("HTTP_PROXY", url.replace("//", "//ann:hunter2@"))
            answer = await get(f"http://localhost:{port}")
            assert isinstance(answer, NotSent) and said in answer.reason and "hunter2" not in answer.reason
