"""The published schemas and their examples, against the decoder and against what Golems really send."""

import asyncio
import json

import aiohttp
import pytest

from bardo_kit import Golem
from golem.decoding.reading import Hints
from golem.events.base import CATALOG
from golem.items import Envelope
from golem.wire import decode, decode_snapshot
from golem.wire.frames import HEADER_KEYS
from golem.wire.snapshot import PARTS
from service.verbs.call import Console
from service.verbs.probe import probe
from tests.support.schemas import check_frame, published, validator
from tests.support.simulator import running
from tests.support.verbs import VerbResult


@pytest.mark.parametrize("tag", CATALOG)
def test_each_events_example_fits_its_schema_and_is_read_whole(tag):
    (example,) = published("base-events")["properties"][tag]["examples"]
    check_frame(example)
    hints = Hints()
    (item,) = decode(json.dumps(example), hints)
    assert isinstance(item, Envelope) and item.event.type == tag
    assert hints.ignored[tag][0] <= HEADER_KEYS


def test_the_snapshots_example_fits_its_schema_and_is_read_whole():
    (example,) = published("snapshot")["examples"]
    check_frame(example)
    snapshot = decode_snapshot(json.dumps(example))
    assert (snapshot.parts.keys(), snapshot.left_out) == (PARTS, ())


def test_the_commands_examples_fit_their_schemas():
    for name, schema in published("commands")["properties"].items():
        assert schema["examples"]
        for example in schema["examples"]:
            validator("commands", name).validate(example)


@pytest.mark.parametrize(
    "frame",
    [{"type": "trading.fill", "closes": "yes"}, {"type": "snapshot", "performance": {"positions": {}}}],
)
def test_a_schema_refuses_a_wrong_type(frame):
    with pytest.raises(Exception, match="is not valid"):
        check_frame(frame)


async def frames_until_now(session, url):
    """Its snapshot, and every event that it has sent."""
    frames = []
    async with session.ws_connect(f"{url}/ws") as socket, asyncio.timeout(30):
        await socket.send_json({"subscribe": ["all", "x"]})
        head = await (await session.get(f"{url}/api/v1/state")).json()
        last = head.get("sequence", head.get("seq"))
        await socket.send_json({"resume_from": 0})
        while not any(
            frame.get("sequence") == last and "." in frame.get("type", "") for frame in frames[-1:]
        ):
            frames += map(json.loads, (await socket.receive_str()).splitlines())
    return [head, *frames]


async def test_what_the_simulator_sends_fits():
    async with running(past_ticks=8) as sim, aiohttp.ClientSession() as session:
        sim.force_trade()
        frames = await frames_until_now(session, sim.url)
    assert len({frame.get("type") for frame in frames}) > 10
    for frame in frames:
        check_frame(frame)


@pytest.fixture
def agent():
    """One that uses all that the kit offers."""
    candle = {"at": 1_800_000_000, "open": 1, "high": 2, "low": 0.5, "close": 1.5, "volume": 9}
    golem = Golem(
        "walker",
        folder=None,
        paper=True,
        on_halt=lambda: None,
        on_message=lambda text: "Heard.",
        on_close=lambda position_id: "Closed.",
        candles=lambda asset, limit: [candle],
        logs=lambda: [{"at": 1_800_000_000, "text": "Started.", "level": "info"}],
        locks=lambda: [{"asset": "ETH", "until": 1_800_000_000, "reason": "cooling"}],
    )
    url = golem.serve("127.0.0.1:0").url
    golem.trade(asset="ETH", side="buy", amount="0.1", price=3000, fee=0.3, effect="opens", position_id="p")
    golem.resolve(golem.predict(domain="price", confidence=0.7, low=1, high=3), actual=2)
    held = {"asset": "ETH", "size": "0.1", "side": "long", "price": 3001.5, "opened_at": 1_800_000_000}
    golem.tick(nav=1204.5, cash="900", positions=[held])
    yield url
    golem.close()


async def test_what_the_kit_sends_fits(agent):
    async with aiohttp.ClientSession() as session:
        for path, body in {
            "x/1/actions/trading.halt": {},
            "x/1/actions/trading.resume": {},
            "x/1/actions/position.exit": {"position_id": "ETH"},
            "steer": {"message": "Hello", "priority": "Normal"},
            "followup": {"message": "Hello"},
        }.items():
            reply = await session.post(f"{agent}/api/v1/{path}", json=body | {"request_id": path})
            validator("commands", "reply").validate(await reply.json())
        validator("commands", "error").validate(await (await session.get(f"{agent}/api/v1/none")).json())
        offer = await (await session.get(f"{agent}/api/v1/x/1")).json()
        validator("resources", "discovery").validate(offer)
        for route in offer["resources"]:
            body = await (await session.get(f"{agent}/api/v1/x/1/{route}?asset=ETH")).json()
            validator("resources", route).validate(body)
        frames = await frames_until_now(session, agent)

    assert {"snapshot", "trading.fill", "prediction.resolved", "x.trading_halted"} <= {
        f["type"] for f in frames
    }
    for frame in frames:
        check_frame(frame)


@pytest.mark.parametrize("scheme", ["", "sse+"])
async def test_the_kit_probes_clean(agent, scheme):
    ran = VerbResult()
    assert await probe(Console(streams=ran, json=True), scheme + agent, seconds=2) == 0
    assert (ran.json["problems"], ran.json["advice"], ran.json["unknown_events"]) == ([], [], {})
    assert ran.json["events"]["trading.fill"] == 1 and ran.json["screens"]["soma.trades"] == "full"
