"""Several routes to one Golem."""

import asyncio
import time

import pytest
from aiohttp import web

from golem.extension.world import Bazaar, Bloodstains, Clade, Lethe, Solaris
from golem.history import Trades
from golem.orders import Halt
from golem.queries import Status
from golem.receipts import Outcome
from golem.view import LinkStatus, Transport
from service.accounts.routes import add_route, remove_route
from service.commands.service import CommandService, without_server
from service.net.route_address import read_address
from service.pool.dial import DialFailed
from service.pool.route_choice import first_to_work
from service.pool.splice import GAP
from tests.support.accounts import at_console
from tests.support.loopback import closed_port, http_server
from tests.support.pool import serving
from tests.support.relay import Relay
from tests.support.scripted import scripted, snapshot, swap
from tests.support.simulator import running
from tests.support.waiting import until


@pytest.fixture
async def service(tmp_path):
    async with serving(tmp_path, route_retry=0.05, max_route_retry=0.1, head_start=20) as service:
        yield service


async def spare(service, key, address, token=None):
    return await add_route(service.core, at_console(service.ops), key, read_address(address), token)


def styx(sim):
    return f"styx+http://127.0.0.1:{sim.port}/{sim.golem.identity.id}"


async def takes(service, key, number):
    await until(
        lambda: (
            (link := service.link(key)).route
            and (link.route.number, link.status) == (number, LinkStatus.LIVE)
        )
    )


async def test_the_link_fails_over_and_comes_back_with_every_event_once(service):
    async with running(past_ticks=2) as sim, Relay(sim.port) as direct:
        key = await service.add(f"http://127.0.0.1:{direct.port}")
        await service.caught_up(key, sim)
        await spare(service, key, styx(sim))
        assert [(one.transport, one.in_use) for one in service.link(key).routes] == [
            ("websocket", True),
            ("relay", False),
        ]
        heard, last = [], sim.sequence
        service.pool.listen(lambda _key, envelope, _state: heard.append(envelope.sequence))

        direct.cut()
        sim.force_trade()
        await takes(service, key, 2)
        await service.caught_up(key, sim)
        assert service.link(key).routes[0].problem

        direct.mend()
        await takes(service, key, 1)
        sim.step()
        await service.caught_up(key, sim)
        await remove_route(service.core, service.ops, key, 2)

        assert heard == list(range(last + 1, sim.sequence + 1))
        assert (service.state(key).gaps, service.state(key).stream.epoch) == ((), 0)
        assert (service.link(key).reconnects, len(service.link(key).routes)) == (2, 1)


def telling(events):
    """A Golem, or a relay, that has these events under these numbers."""

    def respond(frame):
        if "subscribe" in frame:
            return [snapshot(events[-1]["sequence"])]
        return [event for event in events if event["sequence"] > frame["resume_from"]]

    return scripted(respond)


@pytest.mark.parametrize("first", [1, 10, 500])
async def test_a_route_with_numbers_of_its_own_leaves_a_gap_and_no_trade_twice(service, first):
    trades = [swap(0, tx_hash=f"0x{n}", timestamp=(time.time() - 50 + n) * 1000) for n in range(5)]
    ours = [trade | {"sequence": number} for number, trade in enumerate(trades[:3], 11)]
    theirs = [trade | {"sequence": number} for number, trade in enumerate(trades, first)]
    async with telling(theirs) as other:
        async with telling(ours) as golem:
            key = await service.add(golem.url)
            await until(lambda: len(service.state(key).trades) == 3)
            await spare(service, key, other.url)
        await until(lambda: service.state(key).stream.sequence == first + 4)

    assert [trade.tx_hash for trade in service.state(key).trades] == [f"0x{n}" for n in range(5)]
    assert [gap.reason for gap in service.state(key).gaps] == [GAP]
    assert (await service.recorded(key, Trades())).total == 5


async def test_a_command_is_never_failed_over_and_never_reaches_another_golem(service):
    async with running(golems=2, past_ticks=1) as sim, Relay(sim.port) as direct:
        key = await service.add(f"http://127.0.0.1:{direct.port}/g/1")
        await service.caught_up(key, sim)
        await spare(service, key, sim[1].url)
        await spare(service, key, styx(sim))
        commands = CommandService(service.core, service.rest, service.pool)
        sim.cut_before_effect()
        assert (await commands.send(service.ops, key, Halt())).outcome is Outcome.UNKNOWN
        assert [command.via for command in sim.commands] == ["rest"]

        direct.cut()
        await takes(service, key, 3)
        assert "leads to another Golem" in service.link(key).routes[1].problem
        assert service.core.access.golems[key].changed_id is None
        await commands.stop()

        # With no link to follow, as on the server's own command line, the route is chosen first.
        async with without_server(service.core) as local:
            assert (await local.send(service.ops, key, Halt())).outcome is Outcome.ACCEPTED
        assert [command.via for command in sim.commands] == ["rest", "socket"]
        assert sim[1].commands == []


async def test_a_token_goes_only_to_the_origin_that_it_was_given_for(service):
    seen = {"bare": set(), "own": set(), "home": set()}

    def noting(name):
        async def handle(request):
            seen[name].add((request.path.split("/")[1], request.headers.get("Authorization")))
            return web.Response(status=503)

        return http_server(handle)

    async with noting("home") as home, noting("bare") as bare, noting("own") as own:
        key = await service.add(home, token="GOLEMS")
        await spare(service, key, f"sse+{home}")
        await spare(service, key, f"styx+{bare}/g-1")
        await spare(service, key, own, "ITS-OWN")
        await until(lambda: "no route works" in (service.link(key).reason or "") and seen["own"])

    assert seen == {
        "home": {("ws", "Bearer GOLEMS"), ("events", "Bearer GOLEMS")},
        "bare": {("v1", None)},
        "own": {("ws", "Bearer ITS-OWN")},
    }


async def test_behind_a_proxy_that_passes_no_websocket_events_come_over_sse(tmp_path):
    async def handle(request):
        if request.path == "/api/v1/state":
            return web.json_response(snapshot(6))
        if request.path != "/api/v1/events":
            return web.Response(status=400 if request.path == "/ws" else 404)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        await response.write(
            b'id: 7\r\nevent: trading.swap_executed\r\ndata: {"tx_hash":\r\ndata: "0x7"}\r\n\r\n'
        )
        await asyncio.Event().wait()
        return response

    async with (
        serving(tmp_path, replay_patience=0.2, stream_silence=1.0) as service,
        http_server(handle) as url,
    ):
        links = []
        service.pool.listen_views(lambda _, view: links.append(view.link))
        key = await service.add(url)
        await until(lambda: service.state(key).trades)
        await until(lambda: any("not even a ping" in (link.reason or "") for link in links))

    assert (service.state(key).trades[0].tx_hash, service.state(key).stream.sequence) == ("0x7", 7)
    assert {link.route.transport for link in links if link.route} == {Transport.SSE}


async def test_a_route_that_brings_no_news_is_left_for_one_that_does(service, monkeypatch):
    monkeypatch.setattr("golem.freshness.SLACK_SECONDS", 0.1)

    async def state(request):
        return web.json_response(snapshot(tick=9))

    async with (
        scripted(lambda frame: [snapshot(interval=0.05)] * ("subscribe" in frame)) as frozen,
        scripted(
            lambda frame: [snapshot(tick=9)] * ("subscribe" in frame), routes={"/api/v1/state": state}
        ) as fresh,
    ):
        key = await service.add(frozen.url)
        await service.reaches(key, LinkStatus.STALE)
        await spare(service, key, fresh.url)
        await takes(service, key, 2)


async def test_a_silent_route_holds_the_next_up_only_for_its_head_start():
    tried = []

    async def attempt(route):
        tried.append(route)
        if route == "refuses":
            raise DialFailed("no")
        return await asyncio.Event().wait() if route == "silent" else "a stream"

    assert await first_to_work(["refuses", "silent", "works", "worst"], attempt, 0.2) == ("works", "a stream")
    assert tried == ["refuses", "silent", "works"]
    assert await first_to_work(["refuses"], attempt, 0.2) is None


async def test_a_relay_fills_world_for_a_plain_golem_and_its_paid_feeds_are_not_paid(service):
    async with running(golems=2, past_ticks=1, plain=True) as sim, closed_port() as nowhere:
        key = await service.add(nowhere)
        await spare(service, key, styx(sim))
        await service.caught_up(key, sim)
        sky, stains, clade, *paid = [
            await service.pool.fetch(key, query)
            for query in (Solaris(), Bloodstains(), Clade(), Lethe(), Bazaar())
        ]

        assert [(star.id, star.relation) for star in sky.value.golems] == [
            (sim[0].golem.identity.id, "self"),
            (sim[1].golem.identity.id, "clade"),
        ]
        assert sky.value.golems[1].vitality == pytest.approx(sim[1].golem.vitals.composite, abs=0.001)
        assert sim.golem.ancestors[0].last_words in [stain.warning for stain in stains.value.items]
        assert clade.status is Status.UNSUPPORTED
        assert {answer.error for answer in paid} == {
            "Styx: it asks for payment (402), which Bardo never makes"
        }
