"""Dials, requests, reads and routes, with their usual limits."""

import asyncio
import json
import time
from types import SimpleNamespace

import asyncssh
import pytest
from aiohttp import web

from golem.decoding import DecodeRun
from golem.extension.grimoire import Grimoire
from golem.queries import Answer, Status
from golem.state import GolemState
from service.accounts.route import MAIN, Route, TunnelKeys
from service.base.errors import BardoError
from service.base.tasks import Tasks
from service.doors.local.golems import simulated_golems
from service.net.address_guard import AddressGuard
from service.net.delivery import Answered, NoAnswer
from service.net.route_address import read_address
from service.pool import connection, link_scheduler, query_cache
from service.pool.dial import DialFailed
from service.pool.endpoint import Endpoint
from service.pool.fetch import fetch
from service.pool.link_scheduler import LinkScheduler
from service.pool.rest import RestClient
from service.pool.route_choice import route_for_request
from service.pool.timing import Timing
from service.pool.transports import sse
from service.pool.transports.opening import open_stream
from service.pool.transports.stream import StreamEnded
from service.verbs.addressing import pinned
from tests.support.accounts import scratch_core
from tests.support.clock import MOMENT, frozen_clock
from tests.support.limits import FAR, MIB, memory_capped
from tests.support.loopback import closed_port, http_server
from tests.support.overload import answering, mute_port
from tests.support.pool import serving
from tests.support.relay import Relay
from tests.support.scripted import scripted, snapshot
from tests.support.tunnel import bastion
from tests.support.waiting import until

pytestmark = pytest.mark.timeout(60)


@pytest.fixture
async def rest():
    async with RestClient(AddressGuard()) as opened:
        yield opened


def route(address, number=MAIN, keys=None):
    return Route(number=number, address=read_address(address), guarded=False, keys=keys)


def dial(rest, address):
    return open_stream(rest, Endpoint.on(route(address)), Timing())


@pytest.mark.limit("Pool", "A dial or a request")
async def test_a_dial_and_a_request(rest):
    async with answering() as server:
        endpoint = Endpoint(server.url, trusted=True)
        assert len((await rest.get(endpoint, f"/{4 * MIB}")).body) == 4 * MIB
        for size in (4 * MIB + 1, 4 * MIB * FAR):
            with memory_capped(4 * MIB):
                assert await rest.get(endpoint, f"/{size}") == NoAnswer("its answer is larger than 4 MB")
        with frozen_clock() as clock:
            for request in (rest.get(endpoint, "/never"), rest.send(endpoint, "/never", {})):
                assert "in time" in (await clock.ends_after(10, request)).reason
            for address in (server.url, f"sse+{server.url}"):
                with pytest.raises(DialFailed, match="in time"):
                    await clock.ends_after(10, dial(rest, address))


@pytest.mark.limit("Pool", "A dial or a request")
@pytest.mark.parametrize(("items", "size", "pages"), [(1, 0, 400), (1, MIB, 33), (2000, 0, 10)])
async def test_a_list_that_never_ends(items, size, pages):
    asked = []

    async def get(_, path):
        entry = {"kind": "insight", "title": "", "confidence": 1}
        entries = [entry | {"id": f"{len(asked)}-{n}"} for n in range(items)]
        asked.append(path)
        return Answered(200, json.dumps({"items": entries, "cursor": "more"}).ljust(size).encode(), {})

    answer = await fetch(SimpleNamespace(get=get), None, Grimoire(limit=10**9), DecodeRun())
    assert (answer.status, len(asked), len(answer.value.items)) == (Status.READY, pages, pages * items)


@pytest.mark.limit("Pool", "Fetches at once")
async def test_answers_kept():
    async def source(query):
        return Answer(Status.READY, query.q)

    answers = query_cache.QueryCache(source, Tasks(), Timing())
    for number in range(256 * FAR):
        await answers.wait(Grimoire(q=str(number)))
        answers.read(Grimoire(q="0"))
    kept = [0, *range(256 * FAR - 255, 256 * FAR)]
    assert [answers.read(Grimoire(q=str(number))).value for number in kept] == list(map(str, kept))
    assert answers.read(Grimoire(q=str(kept[1] - 1))).status is Status.LOADING


@pytest.mark.limit("Pool", "Fetches at once")
async def test_idle_answers_go_sooner_in_a_crowd(tmp_path):
    async with serving(tmp_path) as service, closed_port() as nowhere:
        keys = [await service.add(f"{nowhere}/{name}", name) for name in ("quill", "wren")]

        async def kept_after(seconds, each):
            """How many answers of each Golem outlast a sweep, of some that were left so long unasked."""
            caches = [service.pool._members[key].query_cache for key in keys]
            for cache in caches:
                for number in range(each + 1):
                    await cache.wait(Grimoire(q=str(number)))
            for cache in caches:
                for query, slot in cache._slots.items():
                    slot.asked_at = time.monotonic() - (181 if query == Grimoire(q="0") else seconds)
            await until(lambda: all(Grimoire(q="0") not in cache._slots for cache in caches))
            return [sum(isinstance(query, Grimoire) for query in cache._slots) for cache in caches]

        assert await kept_after(100, each=149) == [149, 149]
        assert await kept_after(11, each=150) == [0, 0]


@pytest.mark.limit("Pool", "The past asked of a new Golem")
async def test_a_crowd_of_replays_shortens_the_next(tmp_path):
    async with (
        serving(tmp_path) as service,
        scripted(lambda frame: [snapshot(9000)] * ("subscribe" in frame)) as golem,
    ):
        for replays, past in ((7, 9000), (8, 900), (31, 900), (32, 50), (32 * FAR, 50)):
            service.pool._scheduler.replaying = set(range(replays))
            golem.received.clear()
            await service.add(golem.url, f"golem-{replays}")
            [asked] = await until(lambda: [one for one in golem.received if "resume_from" in one])
            assert asked["resume_from"] == 9000 - past


@pytest.mark.limit("Pool", "Work on replays")
async def test_links_work_in_slices_and_rest_in_turn_and_the_watched_go_first():
    scheduler, done = LinkScheduler(), []

    def link(watched):
        live = SimpleNamespace(is_watched=watched, state=GolemState())
        stream, splice = SimpleNamespace(resume=None), SimpleNamespace(rerouted=False)
        return connection.GolemConnection(stream, live, None, Timing(), scheduler, None, splice)

    async def pace(one, name):
        await one._yield_if_busy()
        done.append(name)

    with frozen_clock(connection) as clock:
        links = {name: link(name == "watched") for name in (*range(100), "watched")}
        await clock.advance(0.0039)
        await links[0]._yield_if_busy()  # still within its slice: a rest would never end on this clock
        await clock.advance(0.0002)
        paces = asyncio.gather(*(pace(one, name) for name, one in links.items()))
        for rested in range(len(links)):
            await clock.advance(0.0019)
            assert len(done) == rested
            await clock.advance(0.0002)
        await paces
    assert done == [0, "watched", *range(1, 100)]


async def test_replays_and_dials_wait_while_a_write_is_slow():
    slow = [True]
    scheduler = LinkScheduler(must_wait=lambda: bool(slow))
    with frozen_clock(link_scheduler) as clock:
        turns = [scheduler.wait(watched=False), scheduler.wait_to_dial(lambda: False)]
        turns = [asyncio.create_task(turn) for turn in turns]
        await clock.advance(0.5, step=0.005)
        assert not any(turn.done() for turn in turns)

        slow.clear()
        await clock.advance(0.02, step=0.005)
        assert all(turn.done() for turn in turns)


@pytest.mark.limit("Routes", "Silence on a WebSocket")
async def test_a_silent_socket(rest):
    async with scripted() as golem, Relay(int(golem.url.rpartition(":")[2])) as relay:
        with frozen_clock() as clock, pytest.raises(StreamEnded, match="stopped answering pings"):
            stream = await dial(rest, f"http://127.0.0.1:{relay.port}")
            relay.freeze()
            await clock.ends_after(40 + 1, stream.receive(), step=1)  # a second for its goodbye


@pytest.mark.limit("Routes", "Silence on a WebSocket")
async def test_a_silent_event_stream(rest):
    async def begin(request):
        await web.StreamResponse(headers={"Content-Type": "text/event-stream"}).prepare(request)
        await asyncio.Event().wait()

    async with http_server(begin) as url:
        with frozen_clock(sse) as clock, pytest.raises(StreamEnded, match="nothing for 75 s"):
            await clock.ends_after(75, (await dial(rest, f"sse+{url}")).receive())


@pytest.mark.limit("Routes", "Silence on a WebSocket")
async def test_a_silent_tunnel(rest):
    key = asyncssh.generate_private_key("ssh-ed25519")
    async with mute_port() as port, bastion(port) as host, Relay(host.port) as relay:
        host.authorized.append(key.convert_to_public())
        keys = TunnelKeys(host_key=host.pin, private_key=key.export_private_key().decode())
        tunnel = route(f"ssh://golem@127.0.0.1:{relay.port}/127.0.0.1:{port}", keys=keys)
        with frozen_clock() as clock, await rest.connectors.open(Endpoint.on(tunnel).connector) as end:
            relay.freeze()
            assert await clock.ends_after(60, asyncio.get_running_loop().sock_recv(end, 1), step=15) == b""


@pytest.mark.limit("Routes", "Choosing a command's route")
async def test_when_every_route_is_silent_a_command_takes_its_own_address(rest):
    async with answering() as server:
        routes = [route(f"{server.url}/r{number}", number) for number in range(8, 0, -1)]
        with frozen_clock() as clock:
            golem = SimpleNamespace(key=1, others=routes[:-1], routes=routes)
            choosing = asyncio.ensure_future(route_for_request(rest, golem))
            for tried in range(1, 8):
                await clock.advance(0.25 - MOMENT)
                await clock.until(lambda tried=tried: len(server.asked) == tried)
                await clock.advance(MOMENT)
            assert await clock.ends_after(3, choosing) == MAIN
        assert len(server.asked) == 8


@pytest.mark.limit("Routes", "Choosing a command's route")
async def test_a_host_that_never_shows_its_keys():
    call = SimpleNamespace(remote=None, core=SimpleNamespace(settings=SimpleNamespace(allow_golem_net=())))
    async with mute_port() as port:
        with frozen_clock() as clock, pytest.raises(BardoError, match=r"Cannot read the host key .* in time"):
            await clock.ends_after(15, pinned(call, read_address(f"ssh://golem@127.0.0.1:{port}"), None))


@pytest.mark.limit("Routes", "Routes of one Golem")
async def test_golems_in_one_open(tmp_path):
    async with scratch_core(tmp_path) as core, RestClient(AddressGuard()) as rest:
        runtime = SimpleNamespace(core=core, rest=rest)
        for count in (13, 12 * FAR):
            with pytest.raises(BardoError, match="at most 12"):
                await simulated_golems(runtime, ",".join(["newborn"] * count), 1).__aenter__()
        async with simulated_golems(runtime, ",".join(["newborn"] * 12), 1):
            assert len(core.access.golems) == 12
