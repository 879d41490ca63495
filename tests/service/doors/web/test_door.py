"""What the web door gives to whom, and its tabs as viewers like any other."""

import asyncio
import ssl
from ipaddress import ip_network
from types import SimpleNamespace

import aiohttp
import pytest
from aiohttp.test_utils import make_mocked_request

from service.base.errors import BardoError
from service.doors.web import door
from service.doors.web.request_guard import RequestGuard
from tests.support.simulator import running
from tests.support.waiting import until
from tests.support.web import WebService, hear, self_signed, spend


async def refusal(client, **options):
    with pytest.raises(aiohttp.WSServerHandshakeError) as refused:
        await client.ws_connect("ws", **options)
    return refused.value.status


@pytest.mark.field(case=24)
async def test_without_a_session_or_from_another_origin_no_route_gives_data_or_starts_an_app(tmp_path):
    async with running(past_ticks=1) as sim, WebService(tmp_path) as service:
        keeper = await service.add_user("thekeeper")
        await service.add_golem(keeper, "quill", sim.url)
        async with service.client() as stranger, service.client(keeper) as member:
            paths = {(route.method, route.resource.canonical) for route in service.web.routes}
            assert {("GET", "/ws"), ("POST", "/link")} < paths
            for method, path in paths:
                answer = await stranger.request(method, path[1:], json={} if method == "POST" else None)
                text = await answer.text()
                assert answer.status < 500 and "quill" not in text and "thekeeper" not in text, path
                assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
                if method == "POST":
                    foreign = await member.post(path[1:], json={}, headers={"Origin": "http://127.0.0.1:1"})
                    assert (foreign.status, (await member.post(path[1:], data={"a": "form"})).status) == (
                        403,
                        403,
                    )
            for path in ("static/", "static/..%2fserver.py", "download/key"):
                assert (await stranger.get(path)).status == 404
            assert await refusal(stranger) == 401
            assert await refusal(member, headers={"Origin": "https://other.example"}) == 403
            assert not service.web.tabs and service.runtime.presence.open_apps == 0
            assert "thekeeper" in await (await member.get("")).text()

            # A Golem that is not theirs, named in the address, is passed over.
            (key,) = service.runtime.core.access.golems
            async with service.client(await service.add_user("bob")) as bob:
                assert (await hear(await bob.ws_connect(f"ws?golem={key}"), "place"))["golem"] != key
            assert (await hear(await member.ws_connect(f"ws?golem={key}"), "place"))["name"] == "quill"


async def test_a_tab_takes_nonsense_and_is_counted_listed_told_and_kicked(tmp_path):
    async with WebService(tmp_path, max_sessions_per_user=2) as service:
        ops = await service.add_user("ops", admin=True)
        async with service.client(ops) as client:
            socket = await client.ws_connect("ws?width=99999999&height=-4&golem=x&screen=%00")
            await hear(socket, "frame")
            for nonsense in (
                "",
                "[",
                "[" * 9000,
                '["resize",{"width":1e99}]',
                '["stdin","\\ud800"]',
                '["mark",-1]',
            ):
                await socket.send_str(nonsense)
            await socket.send_bytes(b"\xff")

            await (await service.view(ops)).wait_for("F1")
            third = await hear(await client.ws_connect("ws"), "farewell")
            assert "2 screens open" in third["text"] and third["then"] == "wait"

            await service.ask(ops, "session broadcast back at noon")
            assert "back at noon" in (await hear(socket, "notice"))["text"]
            await until(lambda: len(service.web.tabs) == 1)
            await service.runtime.presence.flush()
            (tab,) = [
                one for one in (await service.ask(ops, "session list"))["sessions"] if one["door"] == "web"
            ]
            await service.ask(ops, f"session kick {tab['id']} go to bed")
            assert "go to bed" in (await hear(socket, "farewell"))["text"]
            assert await refusal(client) == 401


async def test_tls_served_directly_makes_the_cookie_secure(tmp_path):
    cert, key = self_signed(tmp_path)
    async with WebService(tmp_path, web_cert=cert, web_key=key) as service:
        link = await service.link(await service.add_user("ops"))
        assert link.startswith("https://")
        async with service.client(tls=ssl.create_default_context(cafile=cert)) as client:
            (cookie,) = (await spend(client, link)).cookies.values()
            assert cookie["secure"]
            assert await hear(await client.ws_connect("ws"), "frame")

        settings = service.runtime.core.settings.model_copy(update={"web_key": tmp_path / "missing"})
        with pytest.raises(BardoError, match=r"Cannot serve TLS from .*missing"):
            door._tls(settings)


async def test_a_crowd_is_turned_away_and_a_subpath_may_be_left_on(tmp_path, monkeypatch):
    monkeypatch.setattr(door, "MAX_OTHER_CONNECTIONS", 0)
    async with (
        WebService(tmp_path, max_connections=1, web_url="http://localhost/bardo") as service,
        service.client(url=f"http://{service.web.address}") as client,
    ):
        answer = await client.get("bardo")
        assert answer.url.path == "/bardo/" and "SIGN IN" in await answer.text()
        reader, writer = await asyncio.open_connection(*service.web.address)
        assert await reader.read() == b""
        writer.close()


async def test_the_verb_says_when_the_door_is_off(service):
    assert "bardo serve --web" in (await service.run(await service.add_user("ops"), "web")).err


@pytest.mark.parametrize(
    ("peer", "forwarded", "believed"),
    [
        ("192.0.2.1", "198.51.100.7", "192.0.2.1"),
        ("10.0.0.1", "198.51.100.7", "198.51.100.7"),
        ("::ffff:10.0.0.1", "203.0.113.9, 198.51.100.7, 10.0.0.2", "198.51.100.7"),
        ("10.0.0.1", "198.51.100.7, <b>", "10.0.0.1"),
    ],
)
def test_a_forwarded_address_is_believed_only_from_a_named_proxy(peer, forwarded, believed):
    guard = RequestGuard(SimpleNamespace(web_proxy=[ip_network("10.0.0.0/24")], web_url=None))
    headers = {"X-Forwarded-For": forwarded, "X-Forwarded-Proto": "https"}
    request = make_mocked_request("GET", "/", headers).clone(remote=peer)
    assert guard.browser(request).address == believed
    assert guard.is_secure(request) == (peer != "192.0.2.1")
