"""What a Golem may send: each figure is taken whole, and one more and far more are not."""

import json

import pytest
from aiohttp import web

from golem.items import Broken
from golem.wire import decode
from service.accounts.route import Route
from service.net.address_guard import AddressGuard
from service.net.route_address import read_address
from service.pool.endpoint import Endpoint
from service.pool.rest import RestClient
from service.pool.timing import Timing
from service.pool.transports.opening import open_stream
from service.pool.transports.stream import StreamEnded
from tests.support.limits import FAR, KIB, MIB, memory_capped
from tests.support.loopback import http_server
from tests.support.wire import event

pytestmark = pytest.mark.timeout(60)

PING = '{"type":"ping"}'


@pytest.mark.limit("Wire", "A message from a Golem")
@pytest.mark.parametrize(
    ("limit", "message"),
    [
        (4 * MIB, lambda n: (PING.ljust(MIB - 1) + "\n") * 4 + " " * (n - 4 * MIB)),
        (20_000, lambda n: " \n" * (n - 1) + PING),
    ],
    ids=["bytes", "lines"],
)
def test_too_much_is_counted_as_broken(limit, message):
    assert not any(isinstance(item, Broken) for item in decode(message(limit)))
    assert f"over {limit:,}" in decode(message(limit + 1))[-1].reason
    with memory_capped(limit * FAR):
        assert "over" in decode(message(limit * FAR))[-1].reason


@pytest.mark.limit("Wire", "A message that the link")
@pytest.mark.parametrize("scheme", ["", "sse+"])
async def test_the_largest_message_that_a_link_holds(scheme):
    async def send(request):
        size, response = (
            int(request.path.split("/")[1]),
            web.StreamResponse() if scheme else web.WebSocketResponse(),
        )
        response.content_type = "text/event-stream"
        await response.prepare(request)
        # By hand and in pieces, so that the sender holds none of it.
        write = response.write if scheme else request.writer.write
        await write(b"data:" if scheme else b"\x82\x7f" + size.to_bytes(8))
        for start in range(0, size, 64 * KIB):
            await write(b"x" * min(64 * KIB, size - start))
        await write(b"\n\n" if scheme else b"")
        return response

    async def receive(size):
        route = Route(number=1, address=read_address(f"{scheme}{url}/{size}"), guarded=False)
        stream = await open_stream(rest, Endpoint.on(route), Timing())
        try:
            return len(await stream.receive())
        finally:
            stream.abort()

    async with http_server(send) as url, RestClient(AddressGuard()) as rest:
        assert await receive(size := 16 * MIB - len("data:") * bool(scheme)) == size
        with memory_capped(16 * MIB), pytest.raises(StreamEnded, match="over 16 MB"):
            await receive(16 * MIB * FAR)


def field(tag, name, value):
    return getattr(decode(json.dumps(event(tag, 1, permit_id="p", **{name: value})))[0].event, name)


@pytest.mark.limit("Wire", "A line of text")
@pytest.mark.parametrize(
    ("limit", "tag", "name", "unit"),
    [
        (500, "trading.position_liquidated", "cause", "x"),
        (20_000, "conversation.user_message", "content", "x"),
        (2000, "heartbeat.market_observation", "anomalies", ["x"]),
    ],
)
def test_what_is_too_long_is_cut(limit, tag, name, unit):
    assert list(field(tag, name, unit * limit)) == ["x"] * limit
    with memory_capped(limit * FAR):
        assert [len(field(tag, name, unit * size)) for size in (limit + 1, limit * FAR)] == [limit] * 2


@pytest.mark.limit("Wire", "An object of free form")
def test_an_object_of_free_form():
    def nested(depth):
        return {"a": nested(depth - 1) if depth > 1 else 1}

    def weighing(size):
        return {"a": ["x" * 1000] * (size // 1000)}

    for fits, *too_much in (map(nested, (6, 7, 6 * FAR)), map(weighing, (99_000, 100_000, 250_000))):
        assert field("permit.created", "params", fits) == fits
        with memory_capped(MIB):
            assert [field("permit.created", "params", one) for one in too_much] == [None, None]
