import json

import pytest

from golem.items import Broken, Envelope, Ping
from golem.reducer import reduce
from golem.wire import MAX_MESSAGE_BYTES, decode, decode_snapshot
from tests.support.wire import T0, event, fold, items, snapshot

UPDATE = '{"type":"vitality.update","sequence":900,"composite":%s}'
BAD_NUMBERS = [
    "NaN",
    "-Infinity",
    "1e999",
    "1e" + "9" * 30,
    "9" * 5000,
    '"high"',
    '"nan"',
    "true",
    "[]",
    "{}",
    "62",
    "-3",
]


@pytest.mark.parametrize(
    "frame",
    [
        "not json",
        '{"type":"vitality.upd',
        "[1]",
        "null",
        '{"type":7}',
        '{"vitality":3}',
        "[" * 100_000,
        '{"a":' * 50_000 + "1" + "}" * 50_000,
    ],
    ids=lambda frame: frame[-24:],
)
def test_a_broken_frame_is_reported_and_costs_neither_its_neighbour_nor_a_value(frame):
    state = fold(snapshot())

    broken, neighbour = decode(frame + '\n{"type":"ping"}')

    assert isinstance(broken, Broken)
    assert neighbour == Ping()
    assert reduce(state, broken, T0) is state
    assert isinstance(decode_snapshot(frame), Broken)


@pytest.mark.parametrize("number", BAD_NUMBERS, ids=lambda number: number[:12])
def test_a_bad_number_is_reported_and_costs_no_value(number):
    state = fold(snapshot())

    kept, broken = decode(UPDATE % number)

    assert broken.reason.startswith("vitality.update.composite is ")
    assert reduce(state, kept, T0).vitality == state.vitality


def test_a_huge_message_is_refused_unread():
    assert decode(b"\n" * (MAX_MESSAGE_BYTES + 1)) == [Broken("a message is over 4,194,304 bytes")]


def test_a_trade_with_one_bad_field_is_still_a_trade():
    frame = event("trading.swap_executed", 1, pair="ETH/USDC", amount_in=50, slippage_bps=float("nan"))

    kept, broken = items(frame)

    assert (kept.event.amount_in, kept.event.slippage_bps) == (50, None)
    assert broken.reason == "trading.swap_executed.slippage_bps is not a finite number"


@pytest.mark.parametrize("sequence", [-1, 2**70, "soon"])
def test_an_absurd_sequence_does_not_move_the_cursor(sequence):
    state = fold(event("dream.start", 5), event("vitality.update", sequence, composite=0.4))

    assert (state.stream.sequence, state.vitality.composite) == (5, 0.4)


@pytest.mark.parametrize("raw", [rb"\ud83d", b"\xff"])
def test_text_that_is_not_unicode_is_mended(raw):
    (item,) = decode(b'{"type":"dream.start","trigger":"a' + raw + b'"}')

    assert isinstance(item, Envelope)
    assert item.event.trigger == "a\ufffd"


@pytest.mark.parametrize("bad", [float("nan"), "lots", None, 10**400])
def test_a_bad_field_in_a_snapshot_keeps_the_last_good_value_with_its_own_age(bad):
    later = snapshot(101, T0 + 30, performance={"nav_usdc": bad, "pnl_24h": 8.0, "positions": [3]})

    performance = fold(later, state=fold(snapshot()), now=T0 + 30).performance

    assert (performance.nav_usdc, performance.time_of("nav_usdc")) == (1204.5, T0)
    assert (performance.pnl_24h, performance.time_of("pnl_24h")) == (8.0, T0 + 30)
    assert performance.positions[0].protocol == "morpho"


def test_a_snapshot_names_what_was_left_out():
    fetched = decode_snapshot(json.dumps(snapshot(performance={"nav_usdc": "lots"}) | {"mood": 4}))

    assert fetched.flaws == ("mood is not an object", "performance.nav_usdc is not a number")


def test_a_hostile_token_name_is_inert_in_the_state():
    state = fold(event("trading.swap_executed", 1, tick=3, pair="\x1b[2J\u202e[b]PEPE\x07"))

    assert state.trades[0].asset == "[b]PEPE"
    assert state.ticks[0].action == "swap [b]PEPE"
