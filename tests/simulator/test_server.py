import asyncio
import json
import time

import aiohttp
import pytest

from tests.support.simulator import running
from tests.support.waiting import until

HALT = {"message": "Stop all trading immediately", "priority": "Urgent", "request_id": "r-1"}


@pytest.fixture
async def session():
    async with aiohttp.ClientSession() as session:
        yield session


@pytest.fixture
async def sim():
    async with running(plain=True) as sim:
        yield sim


async def frames_until(socket, done):
    frames = []
    while not any(map(done, frames)):
        frames += map(json.loads, (await socket.receive_str(timeout=30)).splitlines())
    return frames


async def subscribe(session, sim, *categories, **options):
    socket = await session.ws_connect(sim.ws_url, **options)
    await socket.send_json({"subscribe": categories or ["all"], "protocol_version": "1.0"})
    (snapshot,) = await frames_until(socket, lambda frame: True)
    return socket, snapshot


async def test_a_subscriber_gets_a_snapshot_and_then_only_its_categories(session, sim):
    socket, snapshot = await subscribe(session, sim, "heartbeat")
    assert snapshot["seq"] == sim.sequence
    assert len(snapshot) == 4 + 12
    assert len(snapshot["heartbeat"]["probes"]) == 16

    sim.step()

    frames = await frames_until(socket, lambda frame: frame["type"] == "heartbeat.complete")
    assert frames == sim.events("heartbeat.", after=snapshot["seq"])


async def test_resume_replays_what_was_missed(session, sim):
    seen = sim.sequence
    sim.step(3)
    socket, _ = await subscribe(session, sim)

    await socket.send_json({"resume_from": seen})

    assert await frames_until(socket, lambda frame: frame["sequence"] == sim.sequence) == sim.events(
        after=seen
    )


@pytest.mark.parametrize("mishap", ["overflow_replay", "restart_sequence"])
async def test_what_cannot_be_replayed_is_answered_with_a_snapshot(session, sim, mishap):
    seen = sim.sequence
    getattr(sim, mishap)()
    socket = await session.ws_connect(sim.ws_url)

    await socket.send_json({"resume_from": seen})

    assert (await socket.receive_json())["seq"] == sim.sequence
    assert len(sim.events()) <= 10_000


async def test_a_steer_on_the_socket_is_acknowledged_and_answered_in_pieces(session, sim):
    socket, _ = await subscribe(session, sim, "llm")
    await socket.send_str("not json")

    await socket.send_json({"type": "Steer", "instruction": "Who are you?", "request_id": "r-7"})

    frames = await frames_until(socket, lambda frame: frame.get("done"))
    pieces = [frame["content"] for frame in frames if "content" in frame]
    assert frames[0]["status"] == "rejected"
    assert {"request_id": "r-7", "status": "accepted", "reason": None} in frames
    assert len(pieces) > 3
    assert "".join(pieces).startswith("I am quill")


async def test_the_event_stream_resumes_from_its_last_id(session, sim):
    seen = sim.sequence
    sim.step()
    missed = sim.events("vitality.", after=seen)[0]

    async with session.get(
        f"{sim.url}/events?categories=vitality", headers={"Last-Event-ID": str(seen)}
    ) as stream:
        assert await stream.content.readline() == f"id: {missed['sequence']}\n".encode()
        assert json.loads((await stream.content.readline()).removeprefix(b"data: ")) == missed


@pytest.mark.parametrize("route", ["state", "sessions", "creature", "achievements", "lineage", "graveyard"])
async def test_each_documented_route_answers(session, sim, route):
    assert await (await session.get(f"{sim.api_url}/{route}", raise_for_status=True)).json()


@pytest.mark.parametrize(
    ("headers", "reads", "steers", "edits"),
    [
        ({}, 401, 401, 401),
        ({"Authorization": "Bearer wrong"}, 401, 401, 401),
        ({"X-API-Key": "bardo_read_a"}, 200, 403, 403),
        ({"Authorization": "Bearer bardo_feedback_b"}, 200, 200, 403),
        ({"Authorization": "Bearer bardo_write_c"}, 200, 200, 200),
        ({"Authorization": "Bearer jwt"}, 200, 200, 200),
    ],
)
async def test_a_key_may_do_what_its_tier_allows(session, headers, reads, steers, edits):
    async with running(tokens=["bardo_read_a", "bardo_feedback_b", "bardo_write_c", "jwt"]) as sim:
        edit = {"key": "appetite", "value": 0}
        responses = [
            await session.get(f"{sim.api_url}/state", headers=headers),
            await session.post(f"{sim.api_url}/steer", json=HALT, headers=headers),
            await session.post(f"{sim.api_url}/x/1/actions/config.set", json=edit, headers=headers),
        ]

        assert [response.status for response in responses] == [reads, steers, edits]
        assert sim.golem.halted == (steers == 200)


async def test_errors_carry_their_code(session, sim):
    async def code(response):
        return response.status, (await response.json())["error"]["code"]

    assert await code(await session.get(f"{sim.url}/g/2/api/v1/state")) == (404, "NOT_FOUND")
    assert await code(await session.post(f"{sim.api_url}/steer", data=b"\xff[")) == (400, "BAD_REQUEST")
    assert await code(await session.post(f"{sim.api_url}/steer", json={"message": 7})) == (400, "BAD_REQUEST")
    sim.force_death()
    assert await code(await session.post(f"{sim.api_url}/steer", json=HALT)) == (503, "GOLEM_DYING")
    sim.reject_tokens()
    with pytest.raises(aiohttp.WSServerHandshakeError, match="401"):
        await session.ws_connect(sim.ws_url)


async def test_it_pings_and_drops_a_client_that_never_answers(session):
    async with running(ping_seconds=0.3) as sim:
        socket = await session.ws_connect(sim.ws_url, autoping=False)

        assert (await socket.receive(timeout=30)).type is aiohttp.WSMsgType.PING
        assert (await socket.receive(timeout=30)).type is not aiohttp.WSMsgType.PING
        assert socket.closed


async def test_it_ticks_by_itself_with_true_timestamps(session):
    async with running(ticking=True, speed=200) as sim:
        before = time.time()
        socket, _ = await subscribe(session, sim, "heartbeat")

        frames = await frames_until(socket, lambda frame: frame["type"] == "heartbeat.tick")

        assert before - 0.01 <= frames[-1]["timestamp"] / 1000 <= time.time()


async def test_a_dead_golem_hangs_up_and_its_sibling_lives_on(session):
    async with running(golems=2) as sim:
        socket, _ = await subscribe(session, sim[0], "necrocracy")

        sim[0].finish_dying()

        await frames_until(socket, lambda frame: frame["type"] == "necrocracy.golem_died")
        assert (await socket.receive(timeout=30)).type is aiohttp.WSMsgType.CLOSE
        with pytest.raises(aiohttp.ClientConnectionError):
            await session.get(f"{sim[0].api_url}/state")
        assert (await session.get(f"{sim[1].api_url}/state")).status == 200


@pytest.mark.parametrize(("fault", "halted"), [("cut_before_effect", False), ("cut_after_effect", True)])
async def test_a_cut_link_leaves_the_command_unanswered(session, sim, fault, halted):
    getattr(sim, fault)()
    with pytest.raises(aiohttp.ClientConnectionError):
        await session.post(f"{sim.api_url}/steer", json=HALT)
    assert sim.golem.halted == halted

    getattr(sim, fault)()
    socket = await session.ws_connect(sim.ws_url)
    await socket.send_json({"type": "Resume"})
    assert (await socket.receive(timeout=30)).type is not aiohttp.WSMsgType.TEXT
    assert [command.name for command in sim.commands] == ["steer", "Resume"]


async def test_it_stops_with_a_command_hanging(session, sim):
    sim.never_answer()
    hanging = asyncio.ensure_future(session.post(f"{sim.api_url}/steer", json=HALT))
    await until(lambda: sim.commands)

    await sim.stop()
    with pytest.raises(aiohttp.ClientConnectionError):
        await hanging


async def test_it_returns_on_the_same_port(session, sim):
    url = sim.url
    await sim.stop()
    await sim.start()

    await subscribe(session, sim)
    assert (sim.url, sim.connections_open) == (url, 1)


async def test_a_skewed_clock_dates_its_events(sim):
    sim.skew_clock(300)
    sim.step()

    assert sim.events()[-1]["timestamp"] / 1000 > time.time() + 200
