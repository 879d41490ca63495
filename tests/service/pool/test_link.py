import asyncio
import json
import time

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from golem.history import Events, Figure, Series, Ticks, Trades
from golem.state import Mode
from golem.view import LinkStatus
from service.accounts.golems import add_golem, change_golem, confirm_identity, remove_golem
from service.history.journal import Journal
from service.pool.dial import MAX_SOCKET_BYTES
from service.pool.timing import Timing
from tests.support.loopback import closed_port, http_server
from tests.support.pool import serving
from tests.support.relay import Relay
from tests.support.scripted import scripted, snapshot, swap
from tests.support.simulator import running
from tests.support.waiting import until


@pytest.fixture
async def service(tmp_path):
    async with serving(tmp_path) as service:
        yield service


async def test_one_link_is_kept_with_nobody_watching_and_the_first_fills_the_logs(service):
    async with running() as sim:
        key = await service.watch(sim)
        assert len(service.state(key).ticks) >= 30
        sim.step(2)
        await service.caught_up(key, sim)

        assert service.link(key).status is LinkStatus.LIVE
        assert service.link(key).broken_frames == 0
        assert service.state(key).gaps == ()
        assert sim.connections_made == 1
        await until(lambda: service.link(key).latency_seconds)


async def test_against_a_plain_golem_nav_follows_a_trade(tmp_path):
    async with serving(tmp_path, snapshot_interval=3600) as service, running(plain=True) as sim:
        key = await service.watch(sim)
        before = service.state(key).performance.nav_usdc
        sim.force_trade()

        await until(lambda: service.state(key).performance.nav_usdc != before)
        assert service.state(key).performance.nav_usdc == pytest.approx(sim.nav, abs=0.01)


async def test_the_snapshot_is_fetched_again_without_a_trade(tmp_path):
    async with serving(tmp_path, snapshot_interval=0.1) as service, running() as sim:
        key = await service.watch(sim)
        sim.set_name("renamed")
        await until(lambda: service.state(key).identity.name == "renamed")


async def test_a_dropped_link_resumes_with_every_event_once_and_in_order(service):
    async with running() as sim:
        key = await service.watch(sim)
        heard, last = [], sim.sequence
        service.pool.listen(lambda _key, envelope, _state: heard.append(envelope.sequence))
        await sim.stop()
        link = await service.reaches(key, LinkStatus.RECONNECTING)
        assert link.reason and link.retry_at and service.state(key).performance.nav_usdc
        sim.step(5)
        await sim.start()
        await service.caught_up(key, sim)

        assert heard == list(range(last + 1, sim.sequence + 1))
        assert service.state(key).gaps == ()
        assert service.link(key).reconnects == 1


async def test_live_events_wait_for_the_replay_that_they_overtook(service):
    frames = {number: swap(number) for number in range(1, 5)}

    def respond(frame):
        return [snapshot(3), frames[4]] if "subscribe" in frame else [frames[n] for n in (1, 2, 2, 3, 4)]

    heard = []
    service.pool.listen(lambda _key, envelope, _state: heard.append(envelope.sequence))
    async with scripted(respond) as golem:
        await service.add(golem.url)
        await until(lambda: 4 in heard)

    assert heard == [1, 2, 3, 4]


async def test_a_golem_that_never_replays_is_heard_after_a_while(tmp_path):
    def respond(frame):
        return [snapshot(7), swap(8)] if "subscribe" in frame else []

    async with serving(tmp_path, replay_patience=0.2) as service, scripted(respond) as golem:
        key = await service.add(golem.url)
        await until(lambda: service.state(key).trades)
        assert service.link(key).status is LinkStatus.LIVE


async def test_our_restart_keeps_true_ages_and_counts_nothing_twice(service):
    async with running() as sim:
        key = await service.watch(sim)
        sim.force_trade()
        await service.caught_up(key, sim)
        await sim.stop()
        await service.reaches(key, LinkStatus.RECONNECTING)
        before = service.state(key)

        await service.restart()
        assert service.state(key) == before
        assert service.link(key).status is not LinkStatus.LIVE

        sim.step(3)
        sim.force_trade()
        await sim.start()
        await service.caught_up(key, sim)
        assert (await service.recorded(key, Trades())).total == len(sim.events("trading."))
        assert service.state(key).gaps == ()


async def test_after_a_crash_the_replay_brings_the_state_up_to_the_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(Journal, "_needs_state", lambda *_: False)  # as for a Golem that names its boot
    async with serving(tmp_path, state_save_interval=3600) as service, running() as sim:
        key = await service.watch(sim)
        await service.pool.flush()
        sim.step(4)
        sim.force_trade()
        await service.caught_up(key, sim)
        questions = (Events(limit=0), Ticks(limit=0), Trades(limit=0))
        totals = [(await service.recorded(key, question)).total for question in questions]

        service.pool._flusher.stop = service.pool._flusher._tasks.stop  # no last save
        await service.restart()
        assert service.state(key).stream.sequence != sim.sequence
        await service.caught_up(key, sim)

        assert [(await service.recorded(key, question)).total for question in questions] == totals
        ticks = await service.recorded(key, Series(Figure.TICKS))
        assert sum(filter(None, ticks.values)) == pytest.approx(totals[1])


async def test_a_restarted_sequence_is_a_new_epoch_with_a_gap_and_no_death(service):
    async with running() as sim:
        key = await service.watch(sim)
        sim.force_trade()
        await service.caught_up(key, sim)
        trades = len(sim.events("trading."))
        sim.restart_sequence()
        sim.force_trade()
        await until(lambda: service.state(key).stream.epoch == 1)
        await service.caught_up(key, sim)

        assert [gap.reason for gap in service.state(key).gaps] == ["the Golem restarted"]
        assert (await service.recorded(key, Trades())).total == trades + 1
        assert service.state(key).mode is Mode.WAKING


async def test_a_hole_beyond_its_buffer_is_marked_and_what_is_left_is_replayed(service, monkeypatch):
    monkeypatch.setattr("service.pool.catchup.REPLAY_DEPTHS", (20_000, 100))
    async with running() as sim:
        key = await service.watch(sim)
        await sim.stop()
        sim.overflow_replay()
        trade = len(service.state(key).trades)
        sim.force_trade()
        await sim.start()
        await service.caught_up(key, sim)

        [gap] = service.state(key).gaps
        assert "could not replay" in gap.reason
        assert len(service.state(key).trades) == trade + 1
        assert (await service.recorded(key, Ticks())).gaps == (gap,)
        await service.pool.settle_trades([key])
        trades = await service.recorded(key, Trades())  # its own list makes the hole good
        assert (trades.total, trades.gaps) == (len(sim.golem.trades), ())


async def test_a_rejected_token_reads_refused_until_a_new_one_is_stored(tmp_path):
    async with serving(tmp_path, max_backoff=3600) as service, running(tokens=["bardo_write_good"]) as sim:
        key = await service.add(sim.url, token="bardo_write_bad")
        assert "401" in (await service.reaches(key, LinkStatus.REFUSED)).reason

        await change_golem(service.core, service.ops, key, token="bardo_write_good")
        await service.reaches(key)


async def test_a_remote_users_private_address_reads_refused_and_is_not_dialled(service):
    async with running() as sim:
        golem = await add_golem(service.core, service.ops, "quill", sim.url)
        assert "--allow-golem-net" in (await service.reaches(golem.key, LinkStatus.REFUSED)).reason
        assert sim.connections_made == 0


async def test_a_golem_never_reached_says_why_and_is_not_taken_for_dead(service):
    async with closed_port() as url:
        key = await service.add(url)
        assert "nothing listens" in await until(lambda: service.link(key).reason)
    assert service.link(key).status is LinkStatus.CONNECTING
    assert service.state(key).mode is None


async def test_stale_is_judged_by_its_own_tick_interval(service, monkeypatch):
    monkeypatch.setattr("golem.freshness.SLACK_SECONDS", 0.2)
    async with (
        scripted(lambda frame: [snapshot(interval=0.1)]) as quick,
        scripted(lambda frame: [snapshot(interval=120)]) as slow,
    ):
        slow_key, quick_key = await service.add(slow.url, "slow"), await service.add(quick.url, "quick")
        await service.reaches(slow_key)
        assert "no tick for" in (await service.reaches(quick_key, LinkStatus.STALE)).reason
        assert service.link(slow_key).status is LinkStatus.LIVE

        seen = []
        service.pool.listen_views(lambda key, view: seen.append((key, view.link.status)))
        await quick.send({"type": "heartbeat.tick", "sequence": 1, "tick": 2, "tier": "T0"})
        await until(lambda: (quick_key, LinkStatus.LIVE) in seen)


async def test_both_kinds_of_ping_are_answered(service):
    async with scripted() as golem:
        await service.reaches(key := await service.add(golem.url, "quill"))
        await golem.send({"type": "ping"})
        await golem.sockets[-1].ping(b"there?")
        await until(lambda: {"type": "pong"} in golem.received and golem.pongs == [b"there?"])
        assert service.link(key).reconnects == 0


async def test_a_peer_that_vanished_is_noticed(tmp_path):
    async with (
        serving(tmp_path, ping_interval=0.1, ping_timeout=1) as service,
        running(past_ticks=1) as sim,
        Relay(sim.port) as relay,
    ):
        key = await service.add(f"http://127.0.0.1:{relay.port}")
        await service.reaches(key)
        relay.freeze()
        assert "pings" in (await service.reaches(key, LinkStatus.RECONNECTING)).reason


async def test_a_greeting_switches_to_the_other_dialect(service):
    def respond(frame):
        return {"subscribe": [snapshot(1)], "resync": [swap(1)]}.get(frame.get("type"), [])

    async with scripted(respond, greeting=[{"type": "connection.established"}]) as golem:
        key = await service.add(golem.url, token="jwt")
        await until(lambda: service.state(key).trades)

    assert golem.received[-1] == {"type": "resync", "lastSequence": 0, "auth": "Bearer jwt"}


@pytest.mark.limit("Wire", "A message from a Golem")
async def test_broken_and_oversized_frames_are_counted_and_the_link_holds(service):
    async with running(past_ticks=2) as sim:
        key = await service.watch(sim)
        for frame in ["not json", b"\xff\xfe", "[" * 100_000, json.dumps({"x": "y" * 2**22})]:
            sim.send_raw(frame)
            broken = service.link(key).broken_frames
            await until(lambda broken=broken: service.link(key).broken_frames == broken + 1)
        sim.step()
        await service.caught_up(key, sim)

        assert sim.connections_made == 1


@pytest.mark.limit("Wire", "A message that the link")
async def test_a_message_too_large_to_hold_is_not_asked_for_again(service):
    def respond(frame):
        if "subscribe" not in frame:
            return ["x" * (MAX_SOCKET_BYTES + 1)]
        return [snapshot(1), swap(2)] if len(golem.sockets) == 1 else [snapshot(2)]

    async with scripted(respond) as golem:
        key = await service.add(golem.url)
        await until(lambda: sum("subscribe" in frame for frame in golem.received) == 2)
        await golem.send(swap(3))
        await until(lambda: len(service.state(key).trades) == 2)

        assert (service.link(key).broken_frames, len(golem.sockets)) == (1, 2)


async def test_a_flood_leaves_the_loop_its_turns(service):
    heard, seen_between = [], set()
    service.pool.listen(lambda *_: heard.append(None))
    async with scripted() as golem:
        await service.reaches(await service.add(golem.url))
        await golem.send("\n".join(json.dumps(swap(number)) for number in range(1, 2001)))
        while len(heard) < 2000:
            seen_between.add(len(heard))
            await asyncio.sleep(0)

    assert len(seen_between) > 5


async def test_a_server_that_accepts_and_hangs_up_is_redialled_ever_more_slowly(tmp_path):
    async def hang_up(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.close()
        return socket

    waits = {}
    async with serving(tmp_path, max_backoff=30) as service, http_server(hang_up) as url:
        service.pool.listen_views(
            lambda _, view: view.link.retry_at and waits.setdefault(view.link.retry_at, time.time())
        )
        await service.add(url)
        await until(lambda: len(waits) == 6)

    assert max(due - at for due, at in waits.items()) > 0.02 * 2**4


@given(st.integers(1, 10_000), st.floats(0, 1))
def test_backoff_stays_between_one_and_thirty_seconds(failures, chance):
    assert 1 <= Timing().backoff(failures, chance) <= 30
    assert Timing().backoff(failures, 0) < Timing().backoff(failures, 1)


async def test_a_changed_id_waits_for_the_owner(service):
    async with running(past_ticks=2) as sim:
        key = await service.watch(sim)
        first = service.core.access.golems[key].golem_id
        sim.set_id("g-other")
        service.pool.refresh(key)
        await until(lambda: service.state(key).identity.golem_id == "g-other")

        golem = service.core.access.golems[key]
        assert (golem.golem_id, golem.changed_id) == (first, "g-other")
        assert (await confirm_identity(service.core, service.ops, key)).changed_id is None


async def test_a_removed_golem_loses_its_link_and_its_view(service):
    async with running(past_ticks=2) as sim:
        key = await service.watch(sim)
        await remove_golem(service.core, service.ops, key)

        assert service.pool.view(key) is None
        await until(lambda: sim.connections_open == 0)


async def test_a_failing_listener_costs_nobody_else_anything(service):
    async with running(past_ticks=0) as sim:
        key = await service.watch(sim)
        stop = service.pool.listen(lambda *_: 1 / 0)
        sim.emit("lifecycle.booted", generation=1)
        await service.caught_up(key, sim)
        stop()

        assert (sim.connections_made, service.link(key).broken_frames) == (1, 0)
