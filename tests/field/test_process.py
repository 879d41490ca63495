"""`bardo serve` as a process: its environment, its log, its signals and its restarts."""

import asyncio
import re
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.field import SIZE, opening
from tests.support.relay import Relay

HOSTILE = "EVIL\x1b]0;owned\x07\x1b[2J\x9b31m\u202eCDSU"
BRAILLE = re.compile("[\u2801-\u28ff]")


@pytest.mark.field(case=2)
@pytest.mark.field(case=9)
@pytest.mark.field(case=30)
@pytest.mark.slow
async def test_neither_the_servers_environment_nor_a_golems_text_or_clock_reaches_a_terminal(stage):
    field = await stage(env={"TERM": "dumb", "NO_COLOR": "1", "TZ": "Asia/Tokyo", "BARDO_LOG_LEVEL": "debug"})
    service, sim = field.service, field.sim

    # Each client has its own colours and glyphs.
    modern = await field.open("hearth.overview", options=["-oSetEnv=BARDO_ZONE=Europe/Berlin"])
    old = await field.open("hearth.overview", term="vt100")
    await modern.wait_for(BRAILLE)
    assert b"38;2;" in modern.raw
    assert old.raw.isascii()
    assert not re.search(rb"\x1b\[(\d+;)*(38|48|3[0-7]|9[0-7])(;\d+)*m", old.raw)

    # The Golem's clock runs five minutes fast, and its token has a hostile name.
    talk = await field.open()
    sim.skew_clock(300)
    sim.step()
    sim.emit("trading.swap_executed", pair=f"{HOSTILE}/ETH", side="buy", amount_usd=5.0)
    sim.emit("heartbeat.tick", tier=HOSTILE)
    sim.send_raw('{"type": "x.\\u001b[2J\\u202e", "deep": [[[[[[[[1]]]]]]]]}')
    sim.say(f"I bought {HOSTILE}")
    await talk.wait_for("I bought EVILCDSU")
    events = await service.ssh(field.ops, "events --last 50")
    stored = await service.bardo("events", "--last", "50", "--user", "ops")
    assert "EVILCDSU/ETH" in events.out
    assert "EVILCDSU/ETH" in stored.out
    assert "broken frame" in service.log
    assert not set("\x1b\x07\x9b\u202e") & set(events.out + stored.out + service.log)
    for viewer in (modern, old, talk):
        assert not re.search("owned|\u202e|\x9b", viewer.raw.decode(errors="ignore"))

    # Times carry their zone, and nothing is from the future.
    berlin = datetime.now(ZoneInfo("Europe/Berlin"))
    hour, minute, second = map(
        int, (await modern.wait_for(re.compile(r"(\d\d):(\d\d):(\d\d) CES?T"))).groups()
    )
    assert (
        abs((berlin.replace(hour=hour, minute=minute, second=second) - berlin).total_seconds()) % 86_340 < 120
    )
    assert re.match(r"[\d-]+ [\d:]+Z ", events.out)
    standing = await field.status_when(link="live")
    assert standing["age_seconds"] >= 0 <= standing["nav_age_seconds"]
    assert max(event["at"] for event in await field.events()) <= time.time()
    assert not re.search(r"-\d+[smh] (ago|old)|live -", modern.text)


@pytest.mark.field(case=10)
@pytest.mark.field(case=15)
@pytest.mark.field(case=21)
@pytest.mark.slow
async def test_sigterm_says_goodbye_waits_for_nobody_and_a_lost_host_key_stops_the_next_start(stage):
    field = await stage(env={})
    service = field.service
    idle = await field.open()
    async with Relay(service.port) as relay:
        stalled = await service.ssh_view(field.ops, opening(still=False), port=relay.port, size=SIZE)
        await stalled.wait_for("F1")
        relay.freeze()
        stranger, writer = await asyncio.open_connection("127.0.0.1", service.port)
        await stranger.readline()

        assert await service.stop() == 0

    writer.close()
    await idle.exit_status()
    assert idle.modes_left_changed == set()
    assert idle.raw.index(b"Bardo is stopping") > idle.raw.index(b"\x1b[?1049l")
    assert "Traceback" not in service.log

    host_key = service.home / "keys" / "ssh_host_ed25519_key"
    host_key.unlink()
    host_key.mkdir()  # which not even root can read
    refused = await service.bardo("serve", "--listen", "127.0.0.1:0")
    assert refused.status == 1
    assert f"Cannot read the key {host_key}" in refused.err
    assert host_key.is_dir()
