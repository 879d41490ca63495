"""Two workers in the test's process, on one database."""

import asyncio
import math
import time
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest
from sqlalchemy import func, select, update

from golem.alerts import Topic
from golem.signin import NewGolem, SignInMethod, SignInRequest
from golem.view import LinkStatus, Trading
from service.accounts.directory import ACCOUNTS
from service.accounts.golems import add_golem
from service.alerts import service
from service.alerts.saving import save
from service.base.settings import load_settings
from service.breakers.gauge import Gauge
from service.cluster import lease_assignment, leases
from service.cluster.leases import WorkerSlot
from service.commands import halts
from service.commands.sender import Timeouts
from service.pool import link_assignment
from service.runtime import open_runtime
from service.signin import issuer, store
from service.signin.enrolment import enrol
from service.store.tables.alerts import AlertRow
from service.store.tables.history import RecordRow
from service.store.tables.signin import SignInRow
from service.store.tables.trades import TradeRow
from tests.support.accounts import at_console, new_user, scratch_core
from tests.support.alerts import pass_time, receiving
from tests.support.pool import QUICK
from tests.support.signin import decide, guarded_golem
from tests.support.simulator import running
from tests.support.verbs import ssh
from tests.support.waiting import until


@pytest.fixture(autouse=True)
def _brisk(monkeypatch):
    monkeypatch.setattr(leases, "BEAT_SECONDS", 0.1)
    monkeypatch.setattr(link_assignment, "ROUND_SECONDS", 0.1)
    monkeypatch.setattr(lease_assignment, "SILENT_SECONDS", 600)


def worker(home, slot=None):
    return open_runtime(load_settings(home, environ={}, allow_golem_net="127.0.0.1"), QUICK, slot)


@asynccontextmanager
async def pair(home, sim):
    """Ann's Golem is kept by `ours`, and Bob's by `theirs`."""
    async with scratch_core(home) as core:
        ann, bob = await new_user(core, "ann"), await new_user(core, "bob")
        quill = (await add_golem(core, at_console(ann), "quill", sim[0].url, None, simulated=True)).key
        wren = (await add_golem(core, at_console(bob), "wren", sim[1].url, None, simulated=True)).key
    workers = [worker(home, WorkerSlot("test", number, 2)) for number in (1, 2)]
    runtimes = await asyncio.gather(*(one.__aenter__() for one in workers))
    try:
        ours, theirs = sorted(runtimes, key=lambda one: one.pool.keeps(wren))
        await until(lambda: is_live(ours, quill) and is_live(theirs, wren))
        yield SimpleNamespace(ours=ours, theirs=theirs, ann=ann, bob=bob, quill=quill, wren=wren)
    finally:
        await asyncio.gather(*(one.__aexit__(None, None, None) for one in workers))


def is_live(runtime, key):
    return runtime.pool.view(key).link.status is LinkStatus.LIVE


async def take_over(survivor, key, monkeypatch):
    """Call it while the other worker does not beat."""
    monkeypatch.setattr(lease_assignment, "SILENT_SECONDS", 0.3)
    await until(lambda: survivor.pool.keeps(key))
    monkeypatch.setattr(lease_assignment, "SILENT_SECONDS", 600)


async def recorded(runtime, key, log):
    async with runtime.core.database.read() as session:
        if log == "trades":
            return await session.scalar(select(func.count()).where(TradeRow.golem_id == key))
        return await session.scalar(
            select(func.count()).where(RecordRow.golem_id == key, RecordRow.log == log)
        )


@pytest.mark.both_databases
async def test_a_breaker_on_a_sum_across_workers_halts_each_golem_once(tmp_path):
    async with running(golems=2, past_ticks=2) as sim, pair(tmp_path, sim) as both:
        await ssh(both.theirs, both.bob, "grant add wren ann responder")
        await both.ours.core.changes.catch_up()

        added = await ssh(both.theirs, both.ann, "breaker add quill wren nav 900000 --together")

        assert added.code == 0, added.stderr
        for worker in (both.ours, both.theirs):
            alerts = partial(worker.alert_service.alert_cache.alerts_of, both.ann)
            await until(lambda alerts=alerts: len(alerts().counts()) == 2)
            assert "tripped" in (await ssh(worker, both.ann, "breaker list")).stdout
        assert [len(sim[number].commands) for number in (0, 1)] == [1, 1]


async def test_two_workers_that_both_hold_a_golem_trip_its_breaker_once(tmp_path, monkeypatch):
    async with running(golems=2, past_ticks=2) as sim, pair(tmp_path, sim) as both:
        workers = (both.ours, both.theirs)
        await ssh(both.theirs, both.ann, "breaker add quill drawdown 50")
        await both.ours.core.changes.catch_up()
        monkeypatch.setattr(both.theirs.pool, "keeps", lambda key: True)
        monkeypatch.setattr(Gauge, "is_past", lambda *_: True)
        monkeypatch.setattr("service.breakers.service.CLAIM_SECONDS", 30)  # for a busy machine

        for worker in workers:
            worker.breakers.round(full=True)

        states = [partial(worker.breakers.registry.state, (1, both.quill)) for worker in workers]
        assert states[0]().trip.at != states[1]().trip.at
        await until(lambda: all(state().trip.halts for state in states))
        assert len(sim[0].commands) == 1


@pytest.mark.both_databases
async def test_any_worker_serves_a_golem_and_only_its_keeper_stays_linked(tmp_path, monkeypatch):
    async with running(golems=2, past_ticks=2) as sim, pair(tmp_path, sim) as both:
        ours, theirs, ann, quill = both.ours, both.theirs, both.ann, both.quill

        async def reporting():
            return (await ssh(theirs, ann, "status --json")).json["reporting"]

        await until(reporting)
        line = "steer quill hold the line --request-id once --json"
        first, second = await asyncio.gather(ssh(ours, ann, line), ssh(theirs, ann, line))
        assert first.json["receipts"][0]["id"] == second.json["receipts"][0]["id"]
        theirs.commands._sender._timeouts = Timeouts(store=30)  # for a busy machine
        [halt] = (await ssh(theirs, ann, "halt --all --wait 30 --json")).json["receipts"]
        assert halt["confirmed"] and len(sim.effects) == 2, halt
        await until(lambda: ours.pool.view(quill).trading is Trading.HALTED)
        assert sim.connections_made == 1

        await theirs.core.changes.catch_up()  # a link can come up before its next poll
        await until(lambda: theirs.pool.want(quill) or is_live(theirs, quill))
        assert sim.connections_open == 2 and theirs.pool.view(quill).trading is Trading.HALTED
        sim.say("All is well.")

        def said(runtime):
            return [one.text for one in runtime.pool.view(quill).conversation if not one.streaming]

        await until(lambda: "All is well." in said(theirs) and said(ours) == said(theirs))
        assert said(theirs).count("All is well.") == 1
        monkeypatch.setattr(link_assignment, "LINGER_SECONDS", 0)
        await until(lambda: sim.connections_open == 1)
        assert is_live(ours, quill) and theirs.pool.view(quill).state.heard_at is None


async def test_links_lost_together_on_two_workers_are_one_alert(tmp_path):
    async with running(golems=2, past_ticks=2) as sim, receiving() as hook, pair(tmp_path, sim) as both:
        ours, theirs = both.ours, both.theirs
        await ssh(theirs, both.bob, "grant add wren ann responder")
        await hook.connect(ours, both.ann, "--events link")
        await asyncio.gather(*(one.core.changes.catch_up() for one in (ours, theirs)))
        await sim.stop()
        await until(
            lambda: ours.pool.view(both.quill).link.reason and theirs.pool.view(both.wren).link.reason
        )
        for one in (ours, theirs):
            await pass_time(one.alert_service, 25)
            await save(one.alert_service.alert_cache)

        await until(lambda: hook.notifications("updated"))
        opened, updated = hook.notifications()
        assert (opened["event"], opened["alert"]) == ("opened", updated["alert"])
        assert sorted(updated["golems"]) == ["bob/wren", "quill"]

        await asyncio.gather(*(pass_time(one.alert_service, 330, step=330) for one in (ours, theirs)))
        await until(lambda: hook.notifications("repeated"))
        assert (await ssh(theirs, both.ann, "alert ack --all")).code == 0
        await until(lambda: ours.alert_service.alert_cache.alerts_of(both.ann).open[0].acknowledged_by)
        assert len(hook.notifications("repeated")) == 1


@pytest.mark.both_databases
async def test_a_worker_that_was_given_up_for_lost_writes_nothing_more(tmp_path, monkeypatch):
    async with running(golems=2, past_ticks=2) as sim, pair(tmp_path, sim) as both:
        ours, theirs, quill = both.ours, both.theirs, both.quill
        await until(lambda: recorded(ours, quill, "events"))
        async with ours.pool.leases._lock:  # it stops beating, and so learns nothing
            await take_over(theirs, quill, monkeypatch)
            await until(lambda: is_live(theirs, quill))
            assert ours.pool.keeps(quill)

            live = ours.pool._members[quill].live
            live.mark_gap(1, 2, "only the old keeper knows of this")
            await ours.pool.flush()
            assert not await recorded(ours, quill, "gaps")

            before = await recorded(ours, quill, "trades")
            sim.force_trade()
            await until(lambda: len(theirs.pool.view(quill).state.trades) > before)
            await asyncio.gather(ours.pool.flush(), theirs.pool.flush())
            assert await recorded(ours, quill, "trades") == before + 1

            live.connected = False
            live.set_status(LinkStatus.RECONNECTING, "only the old keeper has lost it")
            await pass_time(ours.alert_service, 25)
            assert not ours.alert_service.alert_cache.open
        await until(lambda: not ours.pool.keeps(quill) and sim.connections_open == 1)


async def test_a_new_keeper_tells_a_trade_from_before_a_halt_from_one_after_it(tmp_path, monkeypatch):
    monkeypatch.setattr(halts, "ENTRY_GRACE_SECONDS", 0.0)
    async with running(golems=2, past_ticks=2) as sim, pair(tmp_path, sim) as both:
        ours, theirs, quill = both.ours, both.theirs, both.quill
        await ours.pool.flush()
        async with ours.pool.leases._lock, ours.pool._flusher._lock:  # what follows is only in the replay
            sim.force_trade()
            await asyncio.sleep(0.5)  # clear of the error in our estimate of its clock
            await ssh(ours, both.ann, "halt quill --wait 0")
            await until(lambda: theirs.pool.view(quill).trading is Trading.HALTED)
            await take_over(theirs, quill, monkeypatch)
            await until(lambda: theirs.pool.view(quill).state.stream.sequence == sim.sequence)
            await theirs.alert_service.round()
            assert not theirs.alert_service.alert_cache.open

            sim.force_trade()  # both hear it
            await until(lambda: theirs.alert_service.alert_cache.open)
            await save(theirs.alert_service.alert_cache)
            await ours.alert_service.round()
            await ours.core.changes.catch_up()
            assert [case.topic for case in ours.alert_service.alert_cache.cases.values()] == [
                Topic.HALTED_TRADE
            ]


async def test_a_second_server_on_a_home_stands_by_and_a_third_is_given_its_share(tmp_path, monkeypatch):
    monkeypatch.setattr(lease_assignment, "SLACK_GOLEMS", 0)
    async with running(golems=2, past_ticks=2) as sim:
        first = worker(tmp_path)
        alone = await first.__aenter__()
        keys = []
        for name, golem in zip(("ann", "bob"), sim.server.stations, strict=True):
            owner = at_console(await new_user(alone.core, name))
            keys.append((await add_golem(alone.core, owner, "quill", golem.url, None, simulated=True)).key)
        async with worker(tmp_path) as second:
            assert alone.pool.leases.alone and not any(map(second.pool.keeps, keys))
            await first.__aexit__(None, None, None)
            await until(lambda: all(map(second.pool.keeps, keys)))
            async with worker(tmp_path) as third:
                await until(
                    lambda: (
                        all(second.pool.keeps(key) != third.pool.keeps(key) for key in keys)
                        and any(map(third.pool.keeps, keys))
                    )
                )
            await until(lambda: all(second.pool.keeps(key) and is_live(second, key) for key in keys))


async def test_a_summary_is_sent_once_though_its_reader_changes_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(service, "SETTLING_SECONDS", math.inf)
    async with running(golems=2, past_ticks=2) as sim, receiving() as hook, pair(tmp_path, sim) as both:
        ours, theirs = both.ours, both.theirs
        await hook.connect(theirs, both.ann, "--events summary")
        await ours.core.changes.catch_up()
        morning = time.time() // 86_400 * 86_400 + 86_400 + ours.core.settings.summary_hour * 3600
        ours.alert_service.now = theirs.alert_service.now = lambda: morning
        monkeypatch.setattr(service, "SETTLING_SECONDS", 0)
        [summary] = await until(hook.notifications)
        assert "1 of 1 reporting" in summary["detail"]

        await save(ours.alert_service.alert_cache)
        await theirs.core.changes.catch_up()
        theirs.alert_service.alert_cache.cases.clear()  # as later news pushes it off
        async with ours.pool.leases._lock:
            await take_over(theirs, both.quill, monkeypatch)
            assert await theirs.alert_service._daily_jobs.run_if_due(morning) == []
        async with ours.core.database.read() as session:
            assert await session.scalar(select(func.count()).where(AlertRow.topic == Topic.SUMMARY)) == 1


@pytest.mark.parametrize("frozen_in", ["claim", "renew"])
async def test_a_worker_that_froze_while_renewing_spoils_nothing_on_waking(tmp_path, monkeypatch, frozen_in):
    """With its claim just made, or with its request about to leave."""
    monkeypatch.setattr(issuer, "HANDOFF_INTERVAL_SECONDS", 0.02)
    frozen, waking, spent = asyncio.Event(), asyncio.Event(), []
    claim, renew = store.claim, issuer.Issuer.renew

    async def freeze_the_first(place):
        if first := place == frozen_in and not frozen.is_set():
            frozen.set()
            await waking.wait()
        return first

    async def claiming(*arguments):
        held = await claim(*arguments)
        return replace(held, until=time.time()) if await freeze_the_first("claim") else held

    async def renewing(self, refresh):
        await freeze_the_first("renew")
        spent.append(refresh)
        return await renew(self, refresh)

    monkeypatch.setattr(store, "claim", claiming)
    monkeypatch.setattr(issuer.Issuer, "renew", renewing)
    async with running(golems=2, past_ticks=2) as sim, guarded_golem() as guarded:
        (tmp_path / "bardo.toml").write_text(f'auth_server = "{guarded.url}"')
        async with pair(tmp_path, sim) as both:
            ours, theirs = both.ours, both.theirs
            asked = SignInRequest(golem=NewGolem(name="lark", url=guarded.url), way=SignInMethod.BROWSER)
            done = await enrol(theirs.core, theirs.rest, both.ann, asked, lambda page: decide(page.url))
            first = theirs.core.access.golems[done.key].token

            async def age(**times):
                async with theirs.core.changes.writing(ACCOUNTS) as session:
                    await session.execute(update(SignInRow).values(times))

            await age(renew_at=0)
            await until(frozen.is_set)
            async with ours.pool.leases._lock:
                await take_over(theirs, done.key, monkeypatch)
                assert not spent
                await age(claimed_until=0)
                await until(lambda: theirs.core.access.golems[done.key].token != first)
                waking.set()
                await until(lambda: not ours.sign_ins._renewal._running)

            await theirs.core.changes.catch_up()
            sign_in = theirs.core.access.golems[done.key].sign_in
            assert not (sign_in.ended or sign_in.lapsed) and guarded.issuer.renewals == 1
            assert len(spent) == 1 + (frozen_in == "renew")


@pytest.mark.both_databases
async def test_a_window_and_an_escalation_set_on_one_worker_hold_on_the_keeper(tmp_path):
    async with running(golems=2, past_ticks=2) as sim, receiving() as hook, pair(tmp_path, sim) as both:
        ours, theirs = both.ours, both.theirs
        await hook.connect(theirs, both.ann, "--events link")
        for line in ("maintenance quill 1h", "alert escalate quill --to ann --after 1m"):
            assert (await ssh(theirs, both.ann, line)).code == 0
        await ours.core.changes.catch_up()
        await sim.stop()
        await until(lambda: ours.pool.view(both.quill).link.reason)
        await pass_time(ours.alert_service, 25)
        assert not ours.alert_service.alert_cache.alerts_of(both.ann).open

        await ssh(theirs, both.ann, "maintenance quill --end")
        await ours.core.changes.catch_up()
        await pass_time(ours.alert_service, 25)
        await save(ours.alert_service.alert_cache)
        for one in (theirs, ours):
            await pass_time(one.alert_service, 140, step=70)
        await until(lambda: hook.notifications("updated"))
        assert sum("escalated to ann" in one["detail"] for one in hook.notifications()) == 1
