"""The link against a Golem that restarts, loses events and has the wrong time."""

import time

import pytest

from golem.history import Trades
from golem.state import Mode
from golem.view import LinkStatus
from service.history.recorder import Recorder
from service.history.stored import stored_state
from tests.support.misbehaving import Misbehaviours, misbehaving
from tests.support.pool import serving
from tests.support.store_outage import outages
from tests.support.waiting import until


@pytest.fixture
async def service(tmp_path):
    async with serving(tmp_path) as service:
        yield service


async def link(service, golem):
    key = await service.add(golem.url)
    await service.reaches(key)
    golem.tick()
    await service.caught_up(key, golem)
    return key


async def hears(service, key, deed):
    return await until(
        lambda: next((one for one in service.state(key).trades if one.asset == deed.asset), None)
    )


async def stored_assets(service, key):
    return sorted(trade.asset for trade in (await service.recorded(key, Trades())).items)


@pytest.mark.parametrize(
    "habits",
    [
        Misbehaviours(),
        Misbehaviours(ids="boot"),
        Misbehaviours(sse=True),
        Misbehaviours(replay="restamped"),
        Misbehaviours(zone_hours=-5),
    ],
    ids=["no ids", "boot id", "sse", "restamped", "local time"],
)
@pytest.mark.parametrize("clock_step", [0, -40])
@pytest.mark.parametrize("trades", [1, 9], ids=["behind", "ahead"])
async def test_a_new_life_is_noticed_and_replayed(service, habits, clock_step, trades):
    async with misbehaving(habits) as golem:
        key = await link(service, golem)
        golem.tick()
        await hears(service, key, golem.trade())
        golem.restart(announced=False)
        golem.clock_error = clock_step
        first = golem.liquidate()
        for _ in range(trades):
            last = golem.trade()
        golem.reachable = True
        await hears(service, key, first)
        await hears(service, key, last)

        assert await stored_assets(service, key) == sorted(deed.asset for deed in golem.deeds)
        assert (service.state(key).stream.restarts, service.state(key).stream.in_past) == (1, False)
        assert [gap.reason for gap in service.state(key).gaps] == ["the Golem restarted"]


async def test_a_new_life_that_says_the_same_under_our_number_is_told_by_its_time(service):
    async with misbehaving() as golem:
        golem.emit("vitality.update", composite=0.5)
        key = await link(service, golem)
        golem.restart(announced=False)
        golem.clock_error = -1
        golem.tick()
        missed = golem.liquidate()
        golem.clock_error = -2
        golem.tick()  # the second tick is the third event again
        golem.clock_error, golem.reachable = 0, True

        await hears(service, key, missed)


async def test_a_new_life_that_says_the_same_and_stamps_anew_is_told_by_what_it_said_before(service):
    async with misbehaving(Misbehaviours(replay="restamped")) as golem:
        key = await link(service, golem)
        golem.trade()
        golem.emit("vitality.update", composite=0.5)
        await service.caught_up(key, golem)
        golem.restart(announced=False, same_ticks=True)
        golem.chatter(2)
        missed = golem.liquidate()
        golem.clock_error = 0.01
        golem.emit("vitality.update", composite=0.5)
        golem.reachable = True

        await hears(service, key, missed)


async def test_a_repeat_that_comes_before_the_replay_does_not_hide_a_new_life(service):
    async with misbehaving(Misbehaviours(replay_delay=0.3)) as golem:
        key = await link(service, golem)
        golem.restart(announced=False)
        missed = golem.liquidate()
        golem.chatter(12)
        asked, golem.reachable = len(golem.asked), True
        await until(lambda: len(golem.asked) > asked)
        golem.repeat(2)

        await hears(service, key, missed)
        assert service.state(key).stream.restarts == 1


async def test_a_trade_is_stored_with_a_state_that_knows_its_number(service):
    async with misbehaving() as golem:
        key = await link(service, golem)
        await service.pool.flush()
        await hears(service, key, golem.trade())
        await service.pool.flush()

        assert (await stored_state(service.core.database, key)).stream.sequence == golem.sequence


async def test_what_a_new_life_says_before_its_slow_replay_counts_once(service):
    async with misbehaving(Misbehaviours(replay_delay=0.6)) as golem:
        key = await link(service, golem)
        await until(lambda: service.state(key).stream.anchor)
        golem.restart()
        early = [golem.trade() for _ in range(4)]
        asked, golem.reachable = len(golem.asked), True
        await until(lambda: len(golem.asked) > asked)
        golem.trade()
        await hears(service, key, early[0])
        await hears(service, key, golem.trade())

        assert await stored_assets(service, key) == sorted(deed.asset for deed in golem.deeds)


@pytest.mark.parametrize("replay", ["honest", "restamped", "whole"])
@pytest.mark.parametrize(("zone", "clock_step"), [(0, 0), (-5, 3600), (2, -7200)])
async def test_the_same_life_goes_on_after_a_break_with_no_gap(service, replay, zone, clock_step):
    async with misbehaving(Misbehaviours(replay=replay, zone_hours=zone)) as golem:
        key = await link(service, golem)
        await hears(service, key, golem.trade())
        golem.cut_off()
        golem.clock_error = clock_step
        golem.chatter(4)
        missed, golem.reachable = golem.trade(), True
        await hears(service, key, missed)

        assert len(await stored_assets(service, key)) == 2
        assert (service.state(key).gaps, service.state(key).stream.restarts) == ((), 0)


async def test_a_stream_id_carries_the_numbers_through_a_restart(service):
    async with misbehaving(Misbehaviours(ids="stream", pushes=True)) as golem:
        key = await link(service, golem)
        golem.cut_off()
        golem.trade()
        golem.restart()
        missed, golem.reachable = golem.trade(), True
        await hears(service, key, missed)

        state = service.state(key)
        assert (len(state.trades), state.gaps, state.stream.restarts, state.stream.epoch) == (2, (), 1, 0)


async def test_a_pushed_snapshot_is_not_taken_for_a_refused_replay(service):
    async with misbehaving(Misbehaviours(ids="stream", pushes=True, replay_delay=0.3)) as golem:
        key = await link(service, golem)
        golem.cut_off()
        missed, asked, golem.reachable = golem.trade(), len(golem.asked), True
        await until(lambda: len(golem.asked) > asked)
        golem.tick()
        await hears(service, key, missed)

        assert service.state(key).gaps == ()


async def test_live_events_do_not_wait_for_a_replay_that_never_comes(tmp_path):
    async with (
        serving(tmp_path, replay_patience=3600) as service,
        misbehaving(Misbehaviours(replay="ignored")) as golem,
    ):
        key = await service.add(golem.url)
        await until(lambda: golem.asked)

        await hears(service, key, golem.liquidate())
        assert not service.state(key).stream.in_past


async def test_a_number_that_never_came_is_asked_for(service):
    async with misbehaving() as golem:
        key = await link(service, golem)
        dropped = golem.liquidate(fate="dropped")
        golem.chatter(3)
        await hears(service, key, dropped)
        await until(lambda: not service.state(key).stream.has_hole)

        assert service.state(key).gaps == ()


async def test_events_of_unknown_kinds_leave_no_hole(service):
    async with misbehaving() as golem:
        key = await link(service, golem)
        asked = len(golem.asked)
        golem.chatter(6)
        await hears(service, key, golem.trade())

        assert (len(golem.asked), service.state(key).stream.has_hole) == (asked, False)


@pytest.mark.parametrize("replay", ["honest", "refused", "ignored"])
async def test_a_number_that_cannot_be_had_is_a_gap(tmp_path, replay):
    async with (
        serving(tmp_path, replay_patience=0.5) as service,
        misbehaving(Misbehaviours(replay=replay)) as golem,
    ):
        key = await link(service, golem)
        lost = golem.trade(fate="lost")
        golem.tick()

        [gap] = await until(lambda: service.state(key).gaps)
        assert gap.at - 0.001 <= lost.at <= gap.until


async def test_a_hole_that_we_stopped_before_filling_is_asked_for_at_the_next_start(service):
    async with misbehaving(Misbehaviours(replay="ignored")) as golem:
        key = await link(service, golem)
        dropped = golem.trade(fate="dropped")
        await hears(service, key, golem.trade())
        golem.cut_off()
        await service.restart()
        golem.habits, golem.reachable = Misbehaviours(), True

        await hears(service, key, dropped)
        assert len(await stored_assets(service, key)) == 2


@pytest.mark.parametrize("local_events", [False, True])
@pytest.mark.parametrize("zone_hours", [2, -5, 5.75])
async def test_local_time_with_no_zone_dates_the_past_and_the_present_rightly(
    service, zone_hours, local_events
):
    async with misbehaving(Misbehaviours(zone_hours=zone_hours, local_events=local_events)) as golem:
        golem.clock_error = -600
        past = golem.trade()
        golem.clock_error = 0
        key = await link(service, golem)
        present = golem.trade()

        assert (await hears(service, key, past)).at == pytest.approx(past.at - 600, abs=60)
        assert (await hears(service, key, present)).at == pytest.approx(present.at, abs=60)
        assert service.link(key).status is LinkStatus.LIVE


async def test_a_failing_state_route_shows_on_the_link_until_it_answers(service):
    async with misbehaving() as golem:
        key = await link(service, golem)
        golem.state_fails = True
        service.pool.refresh(key)
        assert "500" in await until(lambda: service.link(key).state_error)
        assert service.link(key).state_error_since <= time.time()

        golem.state_fails = False
        service.pool.refresh(key)
        await until(lambda: service.link(key).state_error is None)


async def test_its_offer_is_known_while_it_is_down_and_after_our_restart(service):
    async with misbehaving(Misbehaviours(speaks="typed")) as golem:
        key = await link(service, golem)

        async def stored_offer():
            stored = (await Recorder(service.core.database).restore([key])).get(key)
            return stored and stored.offer

        await until(stored_offer)
        golem.cut_off()
        await service.restart()

        assert "trading.halt" in service.link(key).offer.actions


async def test_another_id_is_exposed_and_heard_while_the_store_is_full(service):
    async with misbehaving() as golem:
        key = await link(service, golem)
        with outages() as outage:
            outage.fault = "full"
            golem.restart()
            golem.golem_id, golem.reachable = "g-other", True
            await until(lambda: service.state(key).identity.golem_id == "g-other")

            assert service.link(key).reported_id == "g-other"
            assert service.core.access.golems[key].changed_id is None
        service.pool.refresh(key)
        await until(lambda: service.core.access.golems[key].changed_id == "g-other")


async def test_a_death_is_in_the_store_before_anybody_is_told(tmp_path):
    patient = {"record_interval": 3600, "death_patience": 3600}
    async with serving(tmp_path, **patient) as service, misbehaving() as golem:
        key = await link(service, golem)
        async with service.core.database.write():
            golem.die()
            await until(lambda: service.pool._members[key].live.dead)
            assert service.state(key).mode is not Mode.DEAD
        await until(lambda: service.state(key).mode is Mode.DEAD)

        assert (await stored_state(service.core.database, key)).mode is Mode.DEAD


async def test_a_death_is_told_even_if_the_store_hangs(tmp_path):
    async with serving(tmp_path, death_patience=0.05) as service, misbehaving() as golem:
        key = await link(service, golem)
        async with service.core.database.write():
            golem.die()
            await until(lambda: service.state(key).mode is Mode.DEAD)


@pytest.mark.parametrize("ids", ["none", "boot", "stream"])
async def test_a_dead_golem_whose_process_is_back_lives_again(service, ids):
    async with misbehaving(Misbehaviours(ids=ids)) as golem:
        key = await link(service, golem)
        golem.die()
        await until(lambda: service.state(key).mode is Mode.DEAD)
        golem.cut_off()
        await service.restart()
        assert (service.link(key).status, service.link(key).reason) == (LinkStatus.STALE, "it has died")

        golem.restart()
        golem.tick()
        golem.reachable = True
        await service.reaches(key)
        await service.caught_up(key, golem)

        assert service.state(key).mode is None
        assert "revived" in [notice.kind for notice in service.state(key).notices]


async def test_a_process_that_comes_back_dead_stays_dead_and_dies_once(service):
    async with misbehaving(Misbehaviours(ids="boot")) as golem:
        key = await link(service, golem)
        golem.die()
        await until(lambda: service.state(key).mode is Mode.DEAD)
        golem.restart()
        golem.dead = golem.reachable = True
        await until(lambda: service.state(key).stream.restarts)
        await service.caught_up(key, golem)

        assert service.state(key).mode is Mode.DEAD
        assert [notice.kind for notice in service.state(key).notices].count("death") == 1


async def test_a_successor_at_the_address_leaves_the_dead_one_its_record(service):
    async with misbehaving() as golem:
        key = await link(service, golem)
        golem.trade()
        golem.die()
        await until(lambda: service.state(key).mode is Mode.DEAD)
        golem.restart()
        golem.golem_id, golem.reachable = "g-heir", True
        await until(lambda: service.link(key).reported_id == "g-heir" and service.link(key).routes[0].problem)

        assert (service.state(key).mode, len(service.state(key).trades)) == (Mode.DEAD, 1)
