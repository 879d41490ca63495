import pytest
from sqlalchemy import func, select

from golem.history import DAY
from golem.oracle.grades import Level
from golem.oracle.queries import Resolutions
from golem.roles import Role
from service.accounts.golems import add_golem
from service.accounts.grants import set_grant
from service.history.journal import Batch
from service.history.oracle.reading import OracleReader
from service.history.recorder import Recorder
from service.store.tables.oracle import PredictionRow
from tests.support.accounts import at_console, new_user, scratch_core
from tests.support.harness import simulated_harness
from tests.support.predictions import START, both
from tests.support.recording import write_and_prune
from tests.support.verbs import ssh


async def register(core):
    ops = await new_user(core, "ops")
    return ops, (await add_golem(core, at_console(ops), "quill", "http://127.0.0.1:9")).key


async def record(core, key, news):
    await write_and_prune(Recorder(core.database), {key: Batch(predictions=news)}, news[-1].at)


async def test_levels_are_per_user_never_lowered_and_survive_a_restart(tmp_path):
    async with scratch_core(tmp_path) as core:
        (ops, key), reader = await register(core), OracleReader(core.database)
        await new_user(core, "late")
        for _ in range(2):
            await record(core, key, both([1] * 49))
        assert await reader.level(key, "ops") is Level.NOVICE
        await record(core, key, both([1], 49))
        assert await reader.level(key, "ops") is Level.INTERMEDIATE
        await record(core, key, both([1] * 150 + [0] * 300, 50))
        await set_grant(core, ops, key, core.access.user("late"), Role.VIEWER)
    async with scratch_core(tmp_path) as core:
        reader = OracleReader(core.database)
        assert (await reader.check(key)).whole.accuracy == 0.4
        assert [await reader.level(key, user) for user in ("ops", "late")] == [
            Level.EXPERT,
            Level.INTERMEDIATE,
        ]


@pytest.mark.both_databases
async def test_after_a_week_only_sums_remain_and_a_replay_adds_nothing(tmp_path):
    async with scratch_core(tmp_path) as core:
        (_, key), reader = await register(core), OracleReader(core.database)
        days = [both([1, 1, 1, 0], 4 * day, START + day * DAY, 60) for day in range(12)]
        for news in (*days, days[0], days[-1]):
            await record(core, key, news)
        report = await reader.check(key)
        assert (report.whole.size, report.whole.accuracy, report.step) == (48, 0.75, DAY)
        assert [reading.size for reading in report.whole.timeline] == [4] * 12
        async with core.database.read() as session:
            assert await session.scalar(select(func.min(PredictionRow.at))) >= report.last_at - 7 * DAY
        [miss] = await reader.resolutions(key, Resolutions(limit=1, misses_only=True))
        assert (miss.id, miss.confidence) == ("47", 0.8)
        assert (await ssh(core, await new_user(core, "other"), "oracle quill")).code == 1


async def test_the_verb_reports_what_a_plain_golems_events_add_up_to():
    async with simulated_harness(scenario="overconfident", plain=True, past_ticks=90) as (harness, sim):
        confidences = {one["prediction_id"]: one["confidence"] for one in sim.events("prediction.created")}
        outcomes = sim.events("prediction.resolved")
        hits = sum(one["within_interval"] for one in outcomes)
        # Every bin is overconfident, so the gaps simply add up.
        gap = sum(confidences[one["prediction_id"]] for one in outcomes) - hits
        told = (await ssh(harness.runtime, harness.caller(), "oracle quill --json")).json
        assert (told["level"], told["resolved"]) == ("intermediate", len(outcomes))
        assert (told["accuracy"], told["ece"]) == pytest.approx((hits / len(outcomes), gap / len(outcomes)))
        assert all(one["observed"] < one["stated"] for one in told["bins"])
        assert any(one["reported"]["disagrees"] for one in told["categories"])
        assert (
            "accurate this week; we count"
            in (await ssh(harness.runtime, harness.caller(), "oracle quill")).stdout
        )
