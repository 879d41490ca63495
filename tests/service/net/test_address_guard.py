"""Addresses off loopback are only ever judged here, never dialled."""

import pytest
from aiohttp import web

from service.net.address_guard import AddressGuard, AddressRefused
from service.net.delivery import Answered, NotSent
from service.pool.dial import SOCKET_PATH, DialFailed, dial_at
from service.pool.endpoint import Endpoint
from service.pool.rest import RestClient
from service.pool.timing import Timing
from tests.support.loopback import http_server, stub_resolver

PRIVATE = (
    "127.0.0.1 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 255.255.255.255 "
    "192.0.0.9 198.18.0.1 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 "
    "::ffff:10.0.0.1 ::10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: "
    "2001:0:4136:e378:8000:63bf:f5ff:fffe 2600::5efe:10.0.0.1 2130706433 127.1 0x7f.1 nonsense"
)
LOOPBACK_ONLY = ["127.0.0.1/32"]


@pytest.mark.parametrize("address", PRIVATE.split())
def test_an_address_that_is_not_public_is_refused_in_every_form(address):
    assert not AddressGuard().permits(address)


@pytest.mark.parametrize("address", ["11.0.0.1", "2600::1", "::ffff:11.0.0.1", "64:ff9b::11.0.0.1"])
def test_a_public_address_is_permitted(address):
    assert AddressGuard().permits(address)


def test_an_allowed_range_opens_that_range_only():
    guard = AddressGuard(["10.1.0.0/16"])
    assert guard.permits("10.1.2.3") and guard.permits("::ffff:10.1.2.3")
    assert not guard.permits("10.2.0.1")


async def test_a_name_keeps_only_its_permitted_addresses():
    names = {"mixed.test": ["10.0.0.1", "11.0.0.1"], "inner.test": ["10.0.0.1"]}
    guard = AddressGuard(resolver=stub_resolver(names))

    assert await guard.resolve("mixed.test", 80) == ["11.0.0.1"]
    with pytest.raises(AddressRefused, match="--allow-golem-net") as refusal:
        await guard.resolve("inner.test", 80)
    assert "10.0.0.1" not in str(refusal.value)


class Target:
    def __init__(self, redirect=None):
        self.requests = []
        self.redirect = redirect

    async def handle(self, request):
        self.requests.append(request)
        if self.redirect:
            return web.Response(status=307, headers={"Location": self.redirect + request.path})
        if request.path != "/ws":
            return web.json_response({})
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.receive()
        return socket


async def reach(guard, endpoint):
    """The reasons why REST and the socket failed; None where one got through."""
    async with RestClient(guard) as rest:
        delivery = await rest.get(endpoint, "/api/v1/state")
    assert isinstance(delivery, Answered | NotSent)
    over_rest = getattr(delivery, "reason", None)
    try:
        await (await dial_at(guard, endpoint, SOCKET_PATH, Timing())).close()
    except DialFailed as failure:
        return over_rest, failure.reason
    return over_rest, None


@pytest.mark.parametrize("host", ["127.0.0.1", "golem.test", "[::ffff:127.0.0.1]"])
async def test_a_remote_users_loopback_address_is_never_dialled(host):
    target = Target()
    guard = AddressGuard(resolver=stub_resolver({"golem.test": ["127.0.0.1"]}))
    async with http_server(target.handle) as url:
        reasons = await reach(guard, Endpoint(url.replace("127.0.0.1", host)))

    assert all("not a public address" in reason for reason in reasons)
    assert target.requests == []


async def test_the_servers_own_command_line_may_name_any_address():
    async with http_server(Target().handle) as url:
        assert await reach(AddressGuard(resolver=stub_resolver({})), Endpoint(url, trusted=True)) == (
            None,
            None,
        )


async def test_a_name_is_checked_at_every_dial():
    names = {"golem.test": ["127.0.0.1"]}
    guard = AddressGuard(LOOPBACK_ONLY, stub_resolver(names))
    async with http_server(Target().handle) as url:
        endpoint = Endpoint(url.replace("127.0.0.1", "golem.test"))
        assert await reach(guard, endpoint) == (None, None)

        names["golem.test"] = ["::1"]
        assert all("not a public address" in reason for reason in await reach(guard, endpoint))


async def test_a_redirect_away_from_a_trusted_origin_is_guarded():
    inner = Target()
    async with http_server(inner.handle) as inner_url, http_server(Target(inner_url).handle) as url:
        reasons = await reach(AddressGuard(resolver=stub_resolver({})), Endpoint(url, trusted=True))

    assert all("not a public address" in reason for reason in reasons)
    assert inner.requests == []


async def test_a_permitted_redirect_is_followed_without_the_token():
    inner = Target()
    async with http_server(inner.handle) as inner_url:
        outer = Target(inner_url)
        async with http_server(outer.handle) as url:
            guard = AddressGuard(LOOPBACK_ONLY, stub_resolver({}))
            assert await reach(guard, Endpoint(url, "bardo_write_secret")) == (None, None)

    assert [request.headers["X-API-Key"] for request in outer.requests] == ["bardo_write_secret"] * 2
    assert len(inner.requests) == 2
    assert all("secret" not in str(request.headers) for request in inner.requests)


async def test_a_golem_on_a_private_address_is_not_proxied(monkeypatch):
    proxy = Target()
    async with http_server(proxy.handle) as proxy_url, http_server(Target().handle) as url:
        for name in ("http_proxy", "https_proxy", "ws_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy_url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert await reach(AddressGuard(LOOPBACK_ONLY), Endpoint(url)) == (None, None)

    assert proxy.requests == []
