"""status, events and probe, over SSH and on the server's own command line."""

import asyncio
import json
import os
import time
from dataclasses import replace
from unittest.mock import patch

import pytest
from sqlalchemy import select
from structlog.testing import capture_logs

from golem.roles import Role
from golem.state import Entry
from golem.view import LinkStatus
from service.accounts.directory import Grant
from service.accounts.golems import remove_golem
from service.doors.local.streams import ProcessStreams
from service.pool.follow import Follower, Followers, Skipped
from service.store.tables.history import RecordRow
from service.verbs.call import Call, Console
from service.verbs.events import LONGEST_WAIT_SECONDS, events
from service.verbs.probe import probe
from service.verbs.remote import run_remote
from service.verbs.status import status
from tests.support.accounts import new_user
from tests.support.loopback import closed_port
from tests.support.pool import serving
from tests.support.scripted import scripted, snapshot, swap
from tests.support.simulator import running
from tests.support.verbs import VerbResult, ssh
from tests.support.waiting import until

FIELDS = (
    "name owner id simulated paper link age_seconds mode trading phase vitality tick nav_usdc "
    "nav_age_seconds balance_usdc runway_hours nav nav_unit pnl_24h pnl_24h_ours "
    "pnl_24h_ours_whole open_positions prices_frozen tags maintenance_until halt_note"
)


@pytest.fixture
async def service(tmp_path):
    async with serving(tmp_path) as service:
        yield service


async def locally(service, verb, ran=None, *, json=False, **flags):
    ran = ran or VerbResult()
    await verb(Call(streams=ran, json=json, core=service.core, user="ops"), **flags)
    return ran


async def test_status_json_has_the_promised_fields_and_unknown_is_null(service):
    async with running(past_ticks=2) as sim, closed_port() as url:
        await service.watch(sim)
        await service.add(url, "absent")
        answer = (await ssh(service, service.ops, "status --json")).json

    quill, absent = answer["golems"]
    assert (list(answer), answer["reporting"], answer["total"]) == (
        ["reporting", "total", "golems", "totals"],
        1,
        2,
    )
    assert list(quill) == list(absent) == FIELDS.split()
    assert (quill["link"], quill["mode"], quill["id"]) == ("live", "waking", sim.golem.identity.id)
    assert quill["nav_usdc"] == pytest.approx(sim.nav, abs=0.01) and quill["nav_age_seconds"] >= 0
    assert [name for name, value in absent.items() if value is not None] == [
        "name",
        "owner",
        "simulated",
        "link",
        "tags",
    ]


async def test_the_table_counts_who_reports_and_never_sums_simulated_with_real(service):
    async with running(golems=3, past_ticks=2) as sim:
        await service.watch(sim[0], "one")
        await service.watch(sim[1], "two")
        await service.watch(sim[2], "toy", simulated=True)
        async with running(past_ticks=2, seed=2) as gone:
            key = await service.watch(gone, "gone")
        await service.reaches(key, LinkStatus.RECONNECTING)
        navs = [
            golem["nav_usdc"] for golem in (await ssh(service, service.ops, "status --json")).json["golems"]
        ]
        text = (await ssh(service, service.ops, "status", width=80)).stdout

    assert f"2 of 3 reporting; NAV {navs[0] + navs[1]:,.2f} USDC across 2" in text
    assert f"Simulated: 1 of 1 reporting; NAV {navs[2]:,.2f} USDC across 1" in text
    [row] = [line for line in text.splitlines() if line.startswith("gone  ")]
    assert "reconnecting" in row and f"{navs[3]:,.2f}" in row and len(row) <= 80


async def test_another_user_sees_nothing_of_it(service):
    async with scripted() as golem:
        await service.reaches(await service.add(golem.url))
        await golem.send(swap(1))
        guest = await new_user(service.core, "guest")

        assert (await ssh(service, guest, "status --json")).json["golems"] == []
        assert (await ssh(service, guest, "events")).stdout == ""
        for line in ("status quill", "events ops/quill --follow"):
            ran = await ssh(service, guest, line)
            assert ran.code == 1 and "not found" in ran.stderr


async def test_locally_a_golem_is_live_only_while_a_server_says_so(service):
    async with running(past_ticks=2) as sim:
        await service.watch(sim)
        await service.pool.flush()
        [live] = (await locally(service, status, json=True)).json["golems"]
        await service.pool.stop()
        with patch("time.time", return_value=time.time() + 1):
            [stored] = (await locally(service, status, json=True)).json["golems"]

    assert (live["link"], stored["link"]) == ("live", "stale")
    assert stored["nav_usdc"] == live["nav_usdc"] and stored["age_seconds"] > live["age_seconds"]
    assert "no server is watching" in (await locally(service, status)).stdout
    past = await locally(service, events, last=3)
    assert len(past.stdout.splitlines()) == 3 and "no server is watching" in past.stderr


@pytest.mark.parametrize("door", ["ssh", "local"])
async def test_follow_gives_the_past_then_the_present_each_once(service, door):
    def numbers():
        return [json.loads(line)["event"]["sequence"] for line in ran.stdout.splitlines()]

    ran = VerbResult()
    async with scripted() as golem:
        key = await service.add(golem.url)
        await service.reaches(key)
        await golem.send(swap(1), swap(2), swap(3))
        await until(lambda: service.state(key).stream.sequence == 3)
        await service.pool.flush()
        following = asyncio.create_task(
            run_remote("events quill --follow --last 2 --json", service.ops, ran, service)
            if door == "ssh"
            else locally(service, events, ran, json=True, follow=True, last=2)
        )
        await until(numbers)
        await golem.send(swap(4), swap(4), swap(5))
        await until(lambda: 5 in numbers())
        assert numbers() == [2, 3, 4, 5]

        if door == "ssh":
            await remove_golem(service.core, service.ops, key)
            assert await following == 1
        following.cancel()
        await asyncio.wait([following])


def following(service, caller, line):
    ran = VerbResult()
    return ran, asyncio.create_task(run_remote(line, caller, ran, service))


@pytest.mark.parametrize("alone", [True, False])
async def test_followers_share_each_line_and_sleep_between_events(service, monkeypatch, alone):
    async with scripted() as golem:
        key = await service.add(golem.url)
        await service.reaches(key)
        await service.pool.flush()
        monkeypatch.setattr(service.pool.leases, "alone", alone)
        followers = (service.pool if alone else service.pool.stored_feed).followers
        all_three = [following(service, service.ops, "events --follow --last 0") for _ in range(3)]
        await until(lambda: sum(not (one.is_stirred or one._filled.is_set()) for one in followers.all) == 3)
        with (
            patch.object(Call, "formatted", autospec=True, side_effect=Call.formatted) as formatted,
            patch.object(Follower, "take", autospec=True, side_effect=Follower.take) as take,
        ):
            await golem.send(swap(1))
            await until(lambda: all("trading.swap_executed" in ran.stdout for ran, _ in all_three))
            await until(lambda: take.call_count == 3)

        assert formatted.call_count == 1
        assert [call.args[2] for call in take.call_args_list] == [LONGEST_WAIT_SECONDS] * 3
    await until(lambda: all("quill is reconnecting" in ran.stderr for ran, _ in all_three))
    for _, task in all_three:
        task.cancel()
    await asyncio.wait([task for _, task in all_three])
    assert not followers.all and not followers.by_golem


async def test_an_idle_follower_ends_with_its_grant(service):
    async with scripted() as golem:
        key, ana = await service.add(golem.url), await new_user(service.core, "ana")
        await service.reaches(key)
        access = service.core.access
        with patch.object(service.core.changes, "_deliver"):
            grants = access.directory.grants | {ana.user_id: {key: Grant(Role.VIEWER, time.time() + 0.3)}}
            access.update(replace(access.directory, grants=grants))
            ran, task = following(service, ana, "events ops/quill --follow")

            assert await task == 1 and "not found" in ran.stderr


async def test_a_local_follower_ends_when_its_pipe_is_closed(service, monkeypatch):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe, monkeypatch.context() as patched, pytest.raises(BrokenPipeError):
        patched.setattr("sys.stdout", pipe)
        await locally(service, events, ProcessStreams(), follow=True)


async def test_a_slow_follower_gets_a_marker_and_then_the_newest():
    followers, follower = Followers(), Follower(limit=2)
    followers.choose(follower, frozenset({1}))
    for number in range(5):
        followers.offer(1, Entry(str(number), 0))
    followers.offer(2, Entry("not followed", 0))

    assert [news.item for news in await follower.take()] == [Skipped(3), Entry("3", 0), Entry("4", 0)]
    assert await follower.take(patience=0.01) == []


async def test_a_hostile_name_is_inert_in_history_verbs_and_logs(service):
    name = "\x1b]0;owned\x07\x1b[2JEVIL\u202eCOIN\x9b31m"
    with capture_logs() as logs:
        async with running(past_ticks=2) as sim:
            key = await service.watch(sim)
            sim.emit("trading.swap_executed", pair=name, price=1.0)
            sim.send_raw(json.dumps({"type": f"x.{name}", name: float("nan")}))
            sim.set_id(name)
            await service.caught_up(key, sim)
            await until(lambda: service.core.access.golems[key].changed_id)
            lines = ("events", "events --json", "status", "status --json")
            outputs = [(await ssh(service, service.ops, line)).stdout for line in lines]
    async with service.core.database.read() as session:
        history = "".join(await session.scalars(select(RecordRow.body)))

    assert all("EVILCOIN" in text for text in (*outputs[:3], history))
    for text in (*outputs, history, json.dumps(logs, default=str)):
        assert not any(mark in text for mark in ("\x1b", "\u202e", "\x9b", "\\u001b", "\\u202e", "\\u009b"))


async def probed(url, seconds=1.5, as_json=True):
    ran = VerbResult()
    ran.code = await probe(Console(streams=ran, json=as_json), url, seconds=seconds)
    return ran


async def test_probe_tells_a_full_golem_from_a_plain_one():
    async with running(past_ticks=5) as sim, running(past_ticks=5, plain=True) as bare:
        full, plain = await asyncio.gather(probed(sim.url, 3), probed(bare.url, 3))
        assert sim.commands == []

    assert (full.json["problems"], plain.json["problems"], full.code) == ([], [], 0)
    assert set(full.json["screens"].values()) == {"full"} and full.json["replayed"] > 0
    assert plain.json["extension"] is None
    assert [plain.json["screens"][name] for name in ("soma.portfolio", "soma.sanctum")] == ["part", "nothing"]


async def test_probe_explains_each_failure():
    def sloppy(frame):
        return [snapshot(), "oops", swap(1, price="dear"), {"type": "novel"}] if "subscribe" in frame else []

    async with closed_port() as url, running(tokens=["t"], past_ticks=1) as locked, scripted(sloppy) as golem:
        absent, refused, broken = await asyncio.gather(
            *(probed(address, as_json=False) for address in (url, locked.url, golem.url))
        )

    assert absent.code == refused.code == broken.code == 1
    assert "nothing listens" in absent.stdout and "rejected the token" in refused.stdout
    assert all(words in broken.stdout for words in ("not JSON", "price", "novel 1", "no such route"))
