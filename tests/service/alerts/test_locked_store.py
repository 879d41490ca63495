"""Pages, answers and tests of a channel while another program holds the database's lock."""

import asyncio
import sqlite3
from contextlib import asynccontextmanager, closing

import pytest

from service.alerts.cache import AlertCache
from service.store import health
from service.store.faults import StoreFault
from tests.support.alerts import pass_time, receiving, watched
from tests.support.scripted import snapshot
from tests.support.waiting import until

BROKE, RICH = ({"economic": {"projected_ttl_hours": hours}} for hours in (2, 200))


@pytest.fixture
async def hook():
    async with receiving() as hook:
        yield hook


@pytest.fixture
async def bardo(tmp_path, hook):
    async with watched(tmp_path, database="sqlite:///bardo.db") as bardo:
        await hook.connect(bardo.runtime, bardo.ops)
        yield bardo


@pytest.fixture
def locked(tmp_path, bardo, monkeypatch):
    @asynccontextmanager
    async def hold():
        database = bardo.runtime.core.database
        other = sqlite3.connect(tmp_path / "bardo.db", timeout=60, check_same_thread=False)
        with closing(other), monkeypatch.context() as patch:
            await asyncio.to_thread(other.execute, "BEGIN IMMEDIATE")
            patch.setattr(health, "STUCK_SECONDS", 0)
            bardo.alert_service.alert_cache.tasks.start(database.probe())
            await until(lambda: database.health.fault is StoreFault.LOCKED)
            yield
        await until(lambda: not database.health.fault and not bardo.alert_service.alert_cache.has_unsaved)

    return hold


def told(hook, topic):
    return [notification["event"] for notification in hook.notifications() if notification["topic"] == topic]


async def test_a_liquidation_and_the_lock_itself_are_paged_listed_and_checked(bardo, hook, locked):
    async with locked():
        await bardo.emit("trading.position_liquidated", position_id="p-1")
        await pass_time(bardo.alert_service, 6)

        await until(lambda: told(hook, "liquidation") == told(hook, "store") == ["opened"])
        checked, listed = await bardo.run("check"), await bardo.run("alert list")
        assert (checked.code, "is locked" in checked.stdout) == (2, True)
        assert "liquidated" in listed.stdout and "is locked" in listed.stdout

    await pass_time(bardo.alert_service, 4)
    await until(lambda: told(hook, "store") == ["opened", "recovered"])


async def test_a_silence_is_paged(bardo, hook, locked):
    async with locked():
        frame = snapshot(tick=2, interval=1)
        frame["heartbeat"]["last_tick_at"] = frame["timestamp"] - 60_000
        await bardo.golem.send(frame)

        assert await until(lambda: told(hook, "silence")) == ["opened"]


async def test_a_passing_breach_and_its_answer_are_told_and_stored_afterwards(bardo, hook, locked):
    async with locked():
        await bardo.report(**BROKE)
        answered = await bardo.run("alert ack quill")
        assert (answered.code, "a restart forgets it" in answered.stdout) == (0, True)
        assert (await bardo.run("alert test hook")).code == 0
        await bardo.report(**RICH)
        await until(lambda: told(hook, "critical-credit") == ["opened", "recovered"])

    stored = (await AlertCache.load(bardo.runtime.core)).alerts_of(bardo.ops).recent
    [breach] = (alert for alert in stored if alert.topic == "critical-credit")
    assert (breach.acknowledged_by, bool(breach.ending)) == ("ops", True)
    assert breach.id in (await bardo.run("audit --action alert.acknowledge")).stdout


async def test_an_escalation_leaves_and_a_snooze_holds_without_the_store(bardo, hook, locked):
    await bardo.run("alert escalate quill --to ops --after 1m")
    async with locked():
        await bardo.report(**BROKE)
        await pass_time(bardo.alert_service, 70, step=70)
        await until(lambda: told(hook, "critical-credit") == ["opened", "updated"])

        assert (await bardo.run("alert snooze quill 1d")).code == 0
        for figures in (RICH, BROKE):
            await bardo.report(**figures)
        await until(lambda: not len(bardo.alert_service.alert_cache.outbox))
        assert told(hook, "critical-credit") == ["opened", "updated"]
    [case] = (await AlertCache.load(bardo.runtime.core)).open[1].values()
    assert (case.escalated_to, case.snoozed_stage) == ("ops", 2)
