import pytest

from golem.freshness import age, staleness
from golem.state import GolemState
from tests.support.wire import T0, event, fold, iso, snapshot


def refreshed(seconds, tick_every=None, **changes):
    """The state after a snapshot every 30 s, of a Golem that ticks at this pace or not at all."""
    state = None
    for elapsed in range(0, seconds + 1, 30):
        ticks = elapsed // tick_every if tick_every else 0
        heartbeat = {"last_tick_at": iso(T0 + ticks * (tick_every or 0))} | changes.get("heartbeat", {})
        frame = snapshot(100 + ticks, T0 + elapsed, 500 + ticks, **changes | {"heartbeat": heartbeat})
        state = fold(frame, state=state, now=T0 + elapsed)
    return state


def test_a_golem_that_answers_but_stops_ticking_is_stale():
    assert staleness(refreshed(180), T0 + 185) is None
    assert staleness(refreshed(240), T0 + 240) == "no tick for 4 min; one is due every 60 s"


def test_a_slow_ticker_is_not_stale():
    for seconds in range(0, 600, 30):
        state = refreshed(seconds, 120, heartbeat={"tick_interval_seconds": 120})

        assert staleness(state, T0 + seconds + 29) is None


def test_one_snapshot_served_for_ever_ages():
    state = fold(snapshot(), state=fold(snapshot()), now=T0 + 600)

    assert staleness(state, T0 + 600)
    assert age(state.performance.at, T0 + 600) == 600


def test_a_new_time_on_the_same_tick_is_no_tick():
    state = fold(snapshot(at=T0 + 600), state=fold(snapshot()), now=T0 + 600)

    assert staleness(state, T0 + 600)


def test_replayed_ticks_do_not_read_as_fresh():
    state = fold(
        snapshot(heartbeat={"last_tick_at": iso(T0 - 900)}), event("heartbeat.tick", 99, T0 - 900, 500)
    )

    assert staleness(state, T0)


@pytest.mark.parametrize(("seconds", "stale"), [(900, False), (1260, True)])
def test_a_dream_may_be_long_but_not_endless(seconds, stale):
    assert bool(staleness(refreshed(seconds, dream={"mode": "Dreaming"}), T0 + seconds)) is stale


def test_after_a_dream_the_next_tick_is_due_from_the_waking():
    state = fold(
        event("dream.complete", 101, T0 + 900), state=refreshed(900, dream={"mode": "Dreaming"}), now=T0 + 900
    )

    assert staleness(state, T0 + 960) is None
    assert staleness(state, T0 + 1200)


def test_a_halted_golem_need_not_tick_but_must_answer():
    state = refreshed(3000)

    assert staleness(state, T0 + 3000, halted=True) is None
    assert staleness(state, T0 + 3030, resumed_at=T0 + 3000) is None
    assert staleness(state, T0 + 3300, halted=True) == "nothing heard for 5 min"


def test_nothing_is_due_from_the_dead_and_nothing_is_live_before_we_hear():
    assert staleness(fold(event("necrocracy.golem_died", 1)), T0 + 1e6) is None
    assert staleness(GolemState(), T0)


def test_an_age_is_never_negative():
    assert (age(T0 + 5, T0), age(None, T0)) == (0, None)
