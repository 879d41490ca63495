"""What an agent's calls put on the wire, refuse, and keep across a restart."""

import asyncio
import json
import random
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from decimal import Decimal
from urllib.parse import urlsplit

import numpy as np
import pytest

from bardo_kit import Golem, feed, journal, routes, serve
from bardo_kit.golem import MAX_POSITIONS

BUY = {"asset": "ETH", "side": "buy", "amount": "0.1", "price": "3000"}
TOKEN = "a-long-enough-token"


async def all_fills(agent):
    found, cursor = [], {}
    while True:
        page = await agent.get("x/1/fills", params=cursor)
        found += page["items"]
        if not page["cursor"]:
            return found[::-1]
        cursor = {"cursor": page["cursor"]}


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        (0.1, "0.1"),
        (np.float64(0.1), "0.1"),
        (np.int64(7), "7"),
        (Decimal("0.000000000000000001"), "1E-18"),
        ("123456789.123456789123456789", "123456789.123456789123456789"),
    ],
)
async def test_an_amount_is_sent_exactly(start, given, sent):
    agent = await start()
    agent.golem.trade(**BUY | {"amount": given})

    assert [fill["amount"] for fill in await agent.events("trading.fill")] == [sent]


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda g: g.trade(**BUY | {"side": "long"}), "side must be 'buy' or 'sell'"),
        (lambda g: g.trade(**BUY | {"amount": -1}), "amount must not be negative"),
        (lambda g: g.trade(**BUY | {"price": "3,000"}), "price must be a finite number"),
        (lambda g: g.trade(**BUY | {"price": None}), "price is required"),
        (lambda g: g.trade(**BUY, fees=1), "fees is not a field; use fee"),
        (lambda g: g.trade(**BUY, at=datetime.fromisoformat("2027-01-01")), "at must have a time zone"),
        (lambda g: g.trade(**BUY, at=1_800_000_000_000), "at must be Unix seconds"),
        (lambda g: g.tick(nav=float("nan")), "nav must be a finite number"),
        (lambda g: g.tick(nav=True), "nav must be a number"),
        (lambda g: g.tick(nav=1, positions={"ETH": 1}), "positions must be a list"),
        (lambda g: g.tick(nav=1, positions=[{"asset": "ETH"}]), r"positions\[0\].size is required"),
        (lambda g: g.add_past([BUY]), r"fills\[0\] needs both id and at"),
        (lambda g: g.predict(domain="price", confidence=80), "confidence must be from 0 to 1"),
        (lambda g: g.serve("8080"), "address must be HOST:PORT"),
        (lambda g: g.serve("0.0.0.0:0"), "token is required"),
        (lambda g: g.serve("127.0.0.1:0", token="short"), "token must be 16"),
        (lambda g: Golem("a b", folder=None), "name must be"),
        (lambda g: Golem("a", folder=None, every=0), "every must be"),
        (lambda g: Golem("a", folder=None, on_halt=True), "on_halt must be a function"),
    ],
)
def test_a_wrong_argument_is_an_error_that_names_it(call, named):
    with pytest.raises((TypeError, ValueError), match=named):
        call(Golem("walker", folder=None))


@pytest.mark.limit("Kit", "Positions")
def test_too_many_positions_are_refused():
    golem, position = Golem("walker", folder=None), {"asset": "ETH", "size": 1}
    golem.tick(nav=1, positions=[position] * MAX_POSITIONS)
    with pytest.raises(ValueError, match="at most 2,000"):
        golem.tick(nav=1, positions=[position] * (MAX_POSITIONS + 1))


async def test_calls_from_many_threads_are_numbered_without_holes_or_repeats(start):
    agent = await start()
    with ThreadPoolExecutor(8) as threads:
        new = list(threads.map(lambda n: agent.golem.trade(**BUY, id=n // 2), range(1000)))

    events = await agent.events()
    assert [event["sequence"] for event in events] == list(range(1, 502))
    assert sum(new) == len({fill["fill_id"] for fill in await all_fills(agent)}) == 500


async def test_whatever_restarts_come_the_stream_is_whole_and_each_fill_is_there_once(start):
    chance, agent, reported = random.Random(7), await start(), []
    first = await agent.get("state")
    for _ in range(300):
        if chance.random() < 0.03:
            agent = await start()
        elif agent.golem.trade(**BUY, id=(fill_id := str(chance.randrange(150)))):
            reported.append(fill_id)

    last = await agent.get("state")
    assert (last["golem_id"], last["stream_id"]) == (first["golem_id"], first["stream_id"])
    assert last["boot_id"] != first["boot_id"] and len(set(reported)) == len(reported)
    assert [event["fill_id"] for event in await agent.events("trading.fill")] == reported
    assert [fill["fill_id"] for fill in await all_fills(agent)] == reported


async def test_a_trade_outlives_a_kill_and_a_torn_line(start, tmp_path):
    program = f"import os, bardo_kit; bardo_kit.Golem('walker', folder='state').trade(**{BUY}); os._exit(9)"
    await asyncio.to_thread(subprocess.run, [sys.executable, "-c", program], cwd=tmp_path)
    with (tmp_path / "state/events.jsonl").open("ab") as file:
        file.write(b'{"type":"heartbeat.ti')
    (tmp_path / "state/fills.jsonl").write_bytes(b"")

    await start()
    agent = await start()

    assert [event["type"] for event in await agent.events()][1:3] == ["trading.fill", "lifecycle.booted"]
    assert len(await all_fills(agent)) == 1


async def test_a_full_disk_is_logged_and_the_agent_goes_on(start, tmp_path, caplog):
    agent = await start()
    folder = agent.golem._agent._folder
    with open("/dev/full", "wb", buffering=0) as full:  # noqa: PTH123
        disk, folder.events._file = folder.events._file, full
        agent.golem.trade(**BUY)
        assert len(await agent.events("trading.fill")) == 1
        folder.events._file = disk
    agent.golem.tick(nav=1)

    agent = await start()

    assert "cannot write" in caplog.text and len(await agent.events("trading.fill")) == 1


@pytest.mark.limit("Kit", "Events")
async def test_the_latest_events_are_replayed_after_a_restart_and_older_fills_are_still_served(
    start, tmp_path
):
    agent = await start()
    agent.golem.trade(**BUY)
    for _ in range(int(2.5 * feed.REPLAY_EVENTS)):
        agent.golem.tick(nav=1)
    agent = await start()
    oldest = (await agent.get("state"))["sequence"] - feed.REPLAY_EVENTS

    for after, answer in ((oldest, "heartbeat.tick"), (oldest - 1, "snapshot")):
        frames = agent.frames(after)
        assert [(await anext(frames))["type"] for _ in range(2)] == ["snapshot", answer]
        await frames.aclose()
    assert len(await all_fills(agent)) == 1
    kept = sum(path.read_bytes().count(b"}\n") for path in (tmp_path / "state").glob("events*"))
    assert kept <= 2 * feed.REPLAY_EVENTS


@pytest.mark.limit("Kit", "Fills")
async def test_past_fills_are_served_but_are_not_events_and_the_oldest_give_way(start, monkeypatch):
    assert journal.MAX_FILLS == 250_000
    monkeypatch.setattr(journal, "MAX_FILLS", 500)
    agent = await start()
    agent.golem.add_past([BUY | {"id": n, "at": 1.7e9 + n} for n in range(501)])

    assert [fill["fill_id"] for fill in await all_fills(agent)] == [str(n) for n in range(50, 501)]
    assert await agent.events("trading.") == []


def test_two_agents_cannot_share_a_folder(tmp_path):
    golem = Golem("walker", folder=tmp_path)
    with pytest.raises(ValueError, match="in use by another Golem"):
        Golem("other", folder=tmp_path)
    golem.close()


async def test_a_prediction_is_judged_by_its_range_even_after_a_restart(start):
    agent = await start()
    assert "prediction" not in (await agent.get("x/1"))["groups"]
    made = agent.golem.predict(domain="price", confidence=0.8, low=10, high=20)
    agent = await start()

    agent.golem.resolve(made, actual=21)

    [resolved] = await agent.events("prediction.resolved")
    assert (resolved["within_interval"], resolved["residual"], resolved["domain"]) == (False, 6, "price")
    assert "prediction" in (await agent.get("x/1"))["groups"]


async def test_a_viewer_that_never_reads_is_cut_off_and_holds_nobody_up(start, monkeypatch):
    monkeypatch.setattr(feed, "BACKLOG_BYTES", 200_000)
    agent = await start()
    with socket.socket() as stuck:
        stuck.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)
        stuck.connect(("127.0.0.1", urlsplit(agent.url).port))
        stuck.sendall(b"GET /events HTTP/1.1\r\nHost: localhost\r\n\r\n")
        await asyncio.to_thread(stuck.recv, 1)
        [waiting] = agent.golem._agent.feeds
        while not waiting.closed:
            for _ in range(10):
                agent.golem.trade(**BUY, reason="x" * 8000)
            assert await agent.trading() == "active"
    assert waiting._bytes < 220_000


@pytest.mark.limit("Kit", "Open streams")
async def test_viewers_past_the_limit_are_refused(start):
    agent = await start()
    streams = [await agent.session.get(f"{agent.url}/events") for _ in range(routes.MAX_VIEWERS + 1)]

    assert [stream.status for stream in streams[-2:]] == [200, 429]
    for stream in streams:
        stream.close()


async def test_server_sent_events_begin_with_a_snapshot_or_resume(start):
    agent = await start()
    agent.golem.trade(**BUY)
    for headers, first in (({}, "snapshot"), ({"Last-Event-ID": "1"}, "trading.fill")):
        await agent.get("state")
        async with agent.session.get(f"{agent.url}/events", headers=headers) as response:
            data = await anext(line async for line in response.content if line.startswith(b"data: "))
        assert json.loads(data[6:])["type"] == first


async def test_a_token_is_demanded_on_every_route(start):
    agent = await start(token=TOKEN)
    assert (await agent.act("trading.halt", "h1"))["error"]["code"] == "UNAUTHORIZED"
    assert (await agent.get("state", headers={"Authorization": "Bearer wrong"}))["ok"] is False

    assert (await agent.get("state", headers={"Authorization": f"Bearer {TOKEN}"}))["type"] == "snapshot"
    assert not agent.golem.halted


@pytest.mark.parametrize("headers", [{"Origin": "https://example.com"}, {"Host": "example.com"}])
async def test_without_a_token_a_web_page_is_refused(start, headers):
    assert (await (await start()).get("state", headers=headers))["error"]["code"] == "FORBIDDEN"


async def test_reads_are_paged_and_a_failing_one_says_why(start):
    lines = [{"at": 1.7e9 + n, "text": f"line {n}"} for n in range(300)]
    candle = {"open": 1, "high": 2, "low": 1, "close": 2}
    candles = [candle | {"at": 1.7e9 + 300 * n} for n in range(9)]
    agent = await start(logs=lambda: lines, locks=lambda: [{}], candles=lambda asset, limit: candles)

    page = await agent.get("x/1/logs")
    assert (page["items"][0]["text"], page["cursor"], page["total"]) == ("line 299", "200", 300)
    chart = await agent.get("x/1/candles?asset=ETH&limit=4")
    assert (chart["seconds"], len(chart["candles"])) == (300, 4)
    assert "locks[0].asset is required" in (await agent.get("x/1/locks"))["error"]["message"]


async def test_several_golems_share_a_port(start):
    client = await start()
    server = serve([Golem(name, folder=None) for name in ("a", "b")], "127.0.0.1:0")
    try:
        client.url = f"{server.url}/g/b"
        assert (await client.get("state"))["golem_id"] == "b"
        client.url = server.url
        assert "/g/a, /g/b" in (await client.get("state"))["error"]["message"]
    finally:
        await asyncio.to_thread(server.close)
