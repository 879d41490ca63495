"""Rewinding gives what was answered at the time; and what is kept, for how long."""

import random
import time
from types import SimpleNamespace

import pytest
from sqlalchemy import func, select, update

from bardo_kit import Golem
from golem.history import DAY
from golem.left_out import describe
from golem.past import UNREADABLE, UNWATCHED
from golem.state import Position
from golem.view import LinkStatus, Trading
from scripts.agent_harness import add_agent, harness_with_agent
from scripts.harness import open_harness
from service.accounts.golems import add_golem
from service.history.past.reading import moments_at
from service.history.past.sampling import Kind, Sampler
from service.history.past.slimming import worth_keeping
from service.history.recorder import Recorder
from service.history.status_summary import StatusSummary
from service.store.tables.history import MomentRow
from tests.support.accounts import at_console, new_user, scratch_core
from tests.support.harness import simulated_harness
from tests.support.loopback import closed_port
from tests.support.past import iso, mark, record, tick, timeless, view_of
from tests.support.verbs import bardo, ssh
from tests.support.waiting import until

VERBS = ("status", "positions")
HELD = (Position(asset="ETH", value_usdc=5.0),)


async def test_each_moment_of_an_agent_reads_as_it_did_then():
    chance, agent = random.Random(19), Golem("walker", every=600, folder=None, unit="USDT")
    agent.tick(nav=1000)
    async with harness_with_agent(agent) as harness:

        async def ask(line):
            return (await ssh(harness.runtime, harness.caller(), f"{line} --json")).json

        then = []

        async def note():
            then.append(({verb: await ask(verb) for verb in VERBS}, await mark()))

        for step in range(8):
            positions = [
                {"id": str(n), "asset": f"C{n}/USDT", "side": chance.choice(("long", "short"))}
                | {"size": f"{chance.random():.18f}", "value": f"{chance.random():.12f}", "price": "3.10"}
                for n in range(chance.randrange(5))
            ]
            if step in (3, 6):
                await ask(f"{'halt' if step == 3 else 'resume'} walker --wait 0")
                await until(lambda step=step: agent.halted == (step == 3))
            await tick(harness, agent, 1001.25 + step, positions=positions)
            wanted = Trading.HALTED if 3 <= step < 6 else Trading.ACTIVE
            await until(lambda wanted=wanted: harness.view().trading is wanted)
            await note()
        agent.close()
        await until(lambda: harness.view().link.status is LinkStatus.RECONNECTING)
        await note()

        assert len({str(timeless(answers)) for answers, _ in then}) == len(then)
        for answers, at in then:
            rewound = {verb: await ask(f"{verb} --at {iso(at)}") for verb in VERBS}
            assert timeless(rewound) == timeless(answers)
            was, now_said = answers["status"]["golems"][0], rewound["status"]["golems"][0]
            assert now_said["nav_age_seconds"] == pytest.approx(was["nav_age_seconds"], abs=2)


async def test_a_simulated_golem_keeps_its_figures_through_its_death():
    async with simulated_harness() as (harness, sim):
        key, pool, then = harness.keys["quill"], harness.runtime.pool, []
        for change in (sim.force_trade, sim.force_dream, sim.finish_dying):
            change()
            await harness.catch_up()
            await until(
                lambda: harness.view().state.stream.snapshot_sequence == sim.sequence or sim.golem.dead
            )
            then.append((StatusSummary.of(harness.view()), await mark()))
        await pool.flush()
        for summary, at in then:
            moment = (await moments_at(harness.runtime.core.database, [key], at))[key]
            kept = StatusSummary.of(moment.view)
            for name in ("mode", "phase", "vitality", "tick", "nav_usdc", "balance_usdc", "positions"):
                assert getattr(kept, name) == getattr(summary, name), name


async def test_a_stopped_server_and_the_time_before_the_record_never_read_as_live(tmp_path):
    agent, before = Golem("walker", every=600, folder=None), await mark()
    agent.tick(nav=1204.5)
    async with open_harness(tmp_path) as harness:
        await add_agent(harness, "walker", agent.serve("127.0.0.1:0").url)
        watched = await mark()
    agent.close()
    stopped = await mark()

    async def status(at):
        [golem] = (await bardo(tmp_path, f"status --at {iso(at)} --json")).json["golems"]
        return golem["link"], golem["nav"], golem["record_age_seconds"] is not None

    assert await status(before) == ("stale", None, False)
    assert await status(watched) == ("live", 1204.5, True)
    assert await status(stopped) == ("stale", 1204.5, True)
    text = (await bardo(tmp_path, f"status --at {iso(stopped)}")).stdout
    assert text.startswith("As at ") and "nearest record is" in text and UNWATCHED in text
    future = await bardo(tmp_path, "status --at 2999-01-01")
    assert future.code == 2 and "has not come yet" in future.stderr


@pytest.fixture
async def past(tmp_path):
    async with scratch_core(tmp_path) as core, closed_port() as nowhere:
        user = await new_user(core, "ops")
        key = (await add_golem(core, at_console(user), "quill", nowhere)).key
        recorder, sampler = Recorder(core.database), Sampler()

        async def write(times):
            await record(recorder, key, sampler, ((at, view_of(at, at, positions=HELD)) for at in times))

        async def read(at):
            return (await moments_at(core.database, [key], at))[key]

        yield SimpleNamespace(
            core=core, home=tmp_path, write=write, read=read, now=time.time() // 1800 * 1800
        )


@pytest.mark.limit("Rewind", "Records at every snapshot")
@pytest.mark.both_databases
async def test_a_week_is_kept_whole_and_a_year_thinly(past):
    starts = {days: past.now - days * DAY for days in (367, 365, 7.25, 6.75)}
    for start in starts.values():
        await past.write(start + 30 * step for step in range(62))
    await past.write([past.now])

    fine = await past.read(starts[6.75] + 400)
    assert (fine.view.state.performance.nav_usdc, fine.age) == (starts[6.75] + 390, 10)
    for days in (7.25, 365):
        thin = await past.read(starts[days] + 1700)
        assert (thin.view.state.performance.nav_usdc, thin.age) == (starts[days], 1700)
        assert thin.view.link.status is LinkStatus.LIVE and thin.judged_at == starts[days]
        answer = (await bardo(past.home, f"status --at {iso(thin.at)} --json")).json
        assert answer["record_age_seconds"] == 1700 and answer["totals"][0]["navs"][0]["golems"] == 1
        answer = (await bardo(past.home, f"positions --at {iso(thin.at)} --json")).json
        assert [line["asset"] for line in answer["exposure"][0]["by_asset"]] == ["ETH"]
        assert (await past.read(starts[days] + 1850)).age == 50
    assert (await past.read(starts[367] + 400)).recorded_at is None
    async with past.core.database.read() as session:
        assert await session.scalar(select(func.count()).select_from(MomentRow)) == 2 + 2 + 62 + 1


async def test_a_crash_reads_as_unwatched_two_minutes_after_the_last_record(past):
    await past.write([past.now - 3600])
    assert (await past.read(past.now - 3600 + 120)).view.link.status is LinkStatus.LIVE
    assert (await past.read(past.now - 3600 + 121)).view.link.reason == UNWATCHED


async def test_a_damaged_record_is_unreadable_and_not_absent(past):
    await past.write([past.now - 60, past.now - 30])
    async with past.core.database.write() as session:
        await session.execute(update(MomentRow).where(MomentRow.base_at.is_(None)).values(body=b"rot"))
    assert (await past.read(past.now)).note == UNREADABLE


@pytest.mark.limit("Rewind", "Records of one Golem")
def test_a_flood_of_snapshots_and_a_flapping_link_are_paced():
    sampler, taken = Sampler(), []
    for step in range(9000):
        status = LinkStatus.STALE if step > 4500 and step % 2 else LinkStatus.LIVE
        sampler.note(view_of(step, step / 10, status), step / 10, samples := [])
        taken += samples
    assert 120 + 58 <= len(taken) <= 120 + 60
    assert sum(sample.kind is Kind.TURN for sample in taken) == 4
    assert any(450 < sample.at < 450.2 for sample in taken), "the first change of link waits for nothing"

    sampler, waiting = Sampler(), []
    for step in range(1000):
        sampler.note(view_of(step, step * 30), step * 30, waiting)
    assert len(waiting) == 240 and (waiting[0].at, waiting[-1].at) == (0, 999 * 30)


@pytest.mark.limit("Rewind", "Positions in one record")
@pytest.mark.parametrize(("held", "said"), [(500, ""), (20_000, "19,500 of 20,000 positions left out")])
def test_positions_past_the_limit_are_named(held, said):
    state = worth_keeping(view_of(1, 0, positions=(Position(asset="ETH"),) * held)).state
    assert (len(state.performance.positions), describe(state.left_out)) == (500, said)
