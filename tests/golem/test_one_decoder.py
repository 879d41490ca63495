"""Frames, snapshots and resources are read by the same rules, and say what they left out."""

import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from golem.decoding import BodyError, DecodeRun
from golem.decoding.scalars import MAX_SHARED_CHARS
from golem.extension.agent import Fills
from golem.extension.soma import Portfolio
from golem.items import Broken
from golem.left_out import describe, under
from golem.values import MAX_POSITIONS
from golem.wire import decode, decode_snapshot
from tests.support.wire import T0, event, fold, items, snapshot

PAST_FILL = {
    "fill_id": '"f"',
    "filled_at": 1800000000000,
    "asset": '"E"',
    "side": '"buy"',
    "amount": 1,
    "price": 1,
}
POSITION = {"id": "p", "kind": "loan", "protocol": "Aave", "name": "ETH", "value_usd": 5}


def read_both_ways(name, sent):
    """A fill's field, from an event and from a resource. `sent` is JSON text."""
    fields = ",".join(f'"{key}":{value}' for key, value in (PAST_FILL | {name: sent}).items())
    heard = decode(f'{{"type":"trading.fill",{fields}}}')[0].event
    (fetched,) = Fills().decode(f'{{"items":[{{{fields}}}]}}').items
    assert getattr(heard, name) == getattr(fetched, name)
    return getattr(heard, name)


@pytest.mark.parametrize(
    ("sent", "seconds"),
    [
        ('"1700000000.5"', 1_700_000_000.5),
        ('"1801011201030"', 1_801_011_201.03),
        ("1801011201030", 1_801_011_201.03),
        ("1700000000.5", 1_700_000_000.5),
        ('"2027-01-15T09:00:00+01:00"', T0),
        ('"2027-01-15 08:00:00"', T0),
        ("0", None),
        ("1800000000000000", None),
        ('"soon"', None),
    ],
)
def test_a_time_reads_the_same_in_an_event_and_a_resource(sent, seconds):
    assert read_both_ways("opened_at", sent) == seconds


@settings(derandomize=True, deadline=None)
@given(st.integers(-(10**45), 10**45), st.integers(18, 40), st.sampled_from(["{:f}", '"{:f}"', "{:e}"]))
def test_an_amount_keeps_every_digit_as_text_or_as_a_number(digits, places, form):
    amount = Decimal(f"{digits}e-{places}")
    assert read_both_ways("fee", form.format(amount)) == amount


def test_an_amount_is_exact_beside_a_value_that_is_not_json():
    kept, _ = decode('{"type":"trading.fill","amount":1234.123456789012345678,"fee":NaN}')
    assert (str(kept.event.amount), kept.event.fee) == ("1234.123456789012345678", None)


@pytest.mark.parametrize(
    "sent", ['"1e-999999"', "1e-999999", "0e-999999", "1e31", '"NaN"', "true", '"1e-9' + "9" * 30 + '"']
)
def test_an_absurd_amount_is_unknown(sent):
    assert read_both_ways("fee", sent) is None


def test_a_frame_says_when_its_time_named_no_zone():
    times = ("2027-01-15T08:00:00", "2027-01-15T08:00:00Z")
    frames = [{"type": "heartbeat.tick", "timestamp": time} for time in times]
    assert [items(frame)[0].zoneless for frame in frames] == [True, False]


def test_an_event_with_no_readable_field_has_still_happened():
    state = fold(event("trading.position_liquidated", 1, loss_usd="all of it"))
    assert len(state.trades) == 1


def test_evidence_outlives_a_payload_that_is_too_deep():
    kept, broken = items(event("x.trading_halted", 7, request_id="r-1", why=[[[[[[[[1]]]]]]]]))
    assert (kept.sequence, kept.event.payload, type(broken)) == (7, {"request_id": "r-1"}, Broken)


def holding(positions, seq=100):
    return snapshot(seq, performance={"positions": positions})


def test_five_thousand_positions_come_whole():
    one = {"asset": "ETH/USDT", "size": "0.1", "value": "300.123456", "protocol": "binance", "tag": "x" * 200}
    state = fold(holding([one | {"id": str(n)} for n in range(5000)]))
    assert (len(state.performance.positions), state.left_out) == (5000, ())

    reading = DecodeRun()
    body = json.dumps({"nav_usd": 25_000, "positions": [POSITION] * 5000})
    assert (len(Portfolio().decode(body, reading).positions), reading.left_out) == (5000, ())


def test_the_state_says_how_many_positions_were_unreadable_or_cut():
    state = fold(holding([3, "x", *[{"id": "p"}] * MAX_POSITIONS]))
    assert len(state.performance.positions) == MAX_POSITIONS - 2
    assert describe(state.left_out) == "2 of 20,002 positions left out, 2 unreadable"


def test_a_position_with_a_bad_figure_is_kept_and_named():
    state = fold(holding([{"id": "p", "price": "dear"}]))
    assert state.performance.positions[0].id == "p"
    assert describe(under(state.left_out, "performance.positions")) == "price unreadable"
    assert under(state.left_out, "performance.nav_usdc", "vitality") == ()


def test_an_omission_lasts_until_its_part_comes_whole():
    spoiled = fold(holding([3, {"id": "p"}]))
    without = fold({"seq": 101, "heartbeat": {"tick_number": 501}}, state=spoiled)
    assert without.left_out == spoiled.left_out != ()
    assert fold(holding([{"id": "p"}], 102), state=without).left_out == ()


@pytest.mark.parametrize("sent", [[3], "none", {"ETH": 1}])
def test_unreadable_positions_are_not_no_positions(sent):
    state = fold(holding(sent, 101), state=fold(snapshot()))
    assert len(state.performance.positions) == 1
    assert under(state.left_out, "performance.positions")


def test_a_history_that_is_cut_keeps_its_end():
    history = [[1_800_000_000_000 + n, n] for n in range(2500)]
    reading = DecodeRun()
    holdings = Portfolio().decode(json.dumps({"nav_usd": 1, "nav_history": history}), reading)
    assert holdings.nav_history[-1].value == 2499
    assert describe(reading.left_out) == "500 of 2,500 nav history left out"


def test_a_bad_required_field_is_named():
    with pytest.raises(BodyError, match="has `nav_usd` that is not a number"):
        Portfolio().decode('{"nav_usd": "lots"}')


def relayed(number, frame):
    return {"seq": number, "timestamp": 1_900_000_000_000, "channel": "EventRelay", "payload": frame}


def test_the_golems_own_sequence_counts_inside_a_relays_wrapper():
    swaps = [event("trading.swap_executed", number, T0 + number, pair="ETH/USDC") for number in (101, 102)]
    state = fold(relayed(1, snapshot()), relayed(1, swaps[0]), relayed(1, swaps[1]), relayed(2, swaps[1]))

    assert (len(state.trades), state.stream.sequence, state.gaps) == (2, 102, ())
    (envelope,) = items(relayed(7, swaps[0]))
    assert (envelope.sequence, envelope.route_sequence, envelope.time) == (101, 7, T0 + 101)
    assert decode_snapshot(json.dumps(relayed(7, snapshot()))).sequence == 100


def test_a_wrappers_number_serves_an_event_without_one():
    (envelope,) = items(relayed(7, {"type": "heartbeat.tick"}))
    assert (envelope.sequence, envelope.route_sequence) == (7, None)


@pytest.mark.parametrize(("length", "is_shared"), [(MAX_SHARED_CHARS, True), (MAX_SHARED_CHARS + 1, False)])
def test_a_short_text_that_keeps_coming_is_held_once(length, is_shared):
    frame = json.dumps({"type": "trading.swap_executed", "sequence": 1, "venue": "v" * length})
    first, second = (decode(frame)[0].event.venue for _ in range(2))
    assert first == second == "v" * length and (first is second) is is_shared
