"""Replays, repeats, restarts and wrong clocks."""

import json

import pytest

from golem.reducer import is_repeat, reduce
from golem.state import Mode
from golem.wire import decode_snapshot
from tests.support.wire import T0, event, fold, items, snapshot


def swap(sequence, at, **fields):
    return event("trading.swap_executed", sequence, at, tx_hash=f"0x{sequence}-{at}", **fields)


def fetch(state, frame, now):
    return reduce(state, decode_snapshot(json.dumps(frame)), now)


def test_a_replay_fills_the_logs_and_moves_no_part_backwards():
    state = fold(
        snapshot(),
        event("heartbeat.tick", 90, T0 - 300, tick=495, tier="T3"),
        event("vitality.update", 91, T0 - 300, composite=0.9, credit_balance=99, stochastic=0.7),
        event("dream.start", 92, T0 - 200),
        swap(100, T0),
    )

    assert (state.vitality.composite, state.economic.balance_usdc) == (0.62, 21.0)
    assert (state.mode, state.tick, state.heartbeat.tier, state.notices) == (Mode.WAKING, 500, 1, ())
    assert [(tick.tick, tick.at) for tick in state.ticks] == [(495, T0 - 300), (500, T0 - 10)]
    assert (state.vitality.stochastic, state.vitality.time_of("stochastic")) == (0.7, T0 - 300)
    assert len(state.trades) == len(state.dreams) == 1


def test_replayed_events_of_one_instant_apply_in_order():
    state = fold(snapshot(), event("inference.start", 90, T0 - 5), event("inference.end", 91, T0 - 5))

    assert state.inference.active is False


def test_a_replay_may_come_after_live_events():
    state = fold(snapshot(), swap(101, T0), swap(50, T0 - 60), swap(51, T0 - 50), swap(50, T0 - 60))

    assert [trade.id for trade in state.trades] == ["0-101", "0-50", "0-51"]
    assert (state.stream.epoch, state.stream.sequence) == (0, 101)


@pytest.mark.parametrize("sequence", [7, None])
def test_a_repeat_is_not_counted_twice(sequence):
    sale = event("marketplace.purchase_complete", sequence, listing_id="l", price_usd=2)
    state = fold(sale, swap(8, T0))

    assert is_repeat(state, items(sale)[0])
    assert fold(sale, state=state, now=T0 + 9) is state


def test_a_repeat_stamped_anew_is_no_restart():
    state = fold(event("dream.start", 7, T0), event("dream.end", 8, T0))

    assert fold(event("dream.start", 7, T0 + 5), state=state, now=T0 + 5) is state


def test_equal_events_with_neither_number_nor_time_both_count():
    word = {"type": "golemResponseChunk", "content": "no "}

    assert fold(word, word).replies[0].text == "no no "


@pytest.mark.parametrize("first", [snapshot(0, T0 + 60, tick=0), event("lifecycle.booted", 0, T0 + 60)])
def test_a_restarted_sequence_opens_an_epoch_and_marks_a_gap(first):
    before = fold(snapshot(), swap(1, T0 - 9), swap(101, T0))
    later = (swap(1, T0 + 61), event("heartbeat.tick", 2, T0 + 61, tick=1))

    state = fold(first, *later, *later, state=before, now=T0 + 61)

    assert state.stream.epoch == 1
    assert [trade.id for trade in state.trades] == ["0-1", "0-101", "1-1"]
    assert [(gap.at, gap.until) for gap in state.gaps] == [(T0, T0 + 61)]
    assert (state.mode, state.tick) == (Mode.WAKING, 1)


def test_a_fetched_snapshot_that_events_overtook_adds_only_what_they_did_not_say():
    state = fold(snapshot())
    newer = event("vitality.update", 111, T0 + 30, composite=0.5), event("heartbeat.tick", 112, T0 + 30, 501)
    state = fold(*newer, state=state, now=T0 + 30)

    state = fetch(state, snapshot(110, T0 + 29, performance={"nav_usdc": 1300}), T0 + 33)

    assert (state.vitality.composite, state.tick, state.performance.nav_usdc) == (0.5, 501, 1300)
    assert (state.stream.epoch, state.performance.at) == (0, T0 + 29)


def test_an_older_snapshot_that_comes_second_is_dropped():
    state = fold(snapshot(110))

    assert fetch(state, snapshot(105, T0 - 2, performance={"nav_usdc": 1}), T0 + 1) is state


def test_another_golem_at_the_address_inherits_nothing():
    dead = fold(snapshot(), swap(101, T0), event("necrocracy.golem_died", 102))

    state = fold(snapshot(900, T0 + 9, identity={"golem_id": "g-new"}), state=dead, now=T0 + 9)

    assert (state.mode, state.trades, state.stream.epoch, len(state.gaps)) == (Mode.WAKING, (), 1, 1)
    assert state.version > dead.version


@pytest.mark.parametrize("skew", [300, -300])
def test_times_are_on_our_clock_however_wrong_the_golems_is(skew):
    theirs = T0 + skew

    state = fold(snapshot(at=theirs), swap(99, theirs - 40), swap(101, theirs + 3600))

    assert [trade.at for trade in state.trades] == [T0 - 40, T0]
    assert (state.heartbeat.last_tick_at, state.identity.created_at) == (T0 - 10, T0 - 86400)
