import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.terminal.splitter import (
    ESC,
    ESCAPE_SECONDS,
    PASTE_QUIET_SECONDS,
    Pasted,
    Splitter,
)
from tests.support.limits import memory_capped

START, END = b"\x1b[200~", b"\x1b[201~"


def split(*packets):
    splitter = Splitter()
    return [piece for packet in packets for piece in splitter.feed(packet, 0.0)]


def bytewise(data):
    return [data[at : at + 1] for at in range(len(data))]


def test_a_byte_that_is_not_utf8_costs_no_key_and_keeps_its_place():
    assert split(b"a\xffb", b"\xe2", b"c") == ["a", "\udcff", "b", "\udce2", "c"]


def test_a_character_sent_a_byte_at_a_time_is_one_character():
    assert split(*bytewise("€".encode())) == ["€"]


def test_an_arrow_key_may_arrive_in_two_parts():
    splitter = Splitter()

    assert splitter.feed(b"\x1b", 0.0) == []
    assert splitter.expire(0.05) == []
    assert splitter.feed(b"[A", 0.05) == ["\x1b[A"]
    assert splitter.due is None


def test_a_lone_escape_is_a_key_well_within_200_ms():
    splitter = Splitter()
    splitter.feed(b"\x1b", 0.0)

    assert splitter.due == ESCAPE_SECONDS < 0.2
    assert splitter.expire(ESCAPE_SECONDS) == [ESC]


def test_escape_then_a_key_are_two_keys_unless_they_come_together():
    assert split(b"\x1b", b"j") == [ESC, "j"]
    assert split(b"\x1bj") == ["\x1bj"]
    assert split(b"\x1b", b"\x1b", b"j") == [ESC, ESC, "j"]


def test_half_a_sequence_is_dropped():
    splitter = Splitter()
    splitter.feed(b"\x1b[1;5", 0.0)

    assert splitter.expire(1.0) == []
    assert splitter.feed(b"a", 1.0) == ["a"]


def test_nothing_in_a_paste_becomes_a_key():
    assert split(b"a" + START + b"one\r\ntwo\x1b[A\rthree" + END + b"b") == [
        "a",
        Pasted("one\ntwo\x1b[A\nthree"),
        "b",
    ]


@pytest.mark.limit("Door", "Keys typed")
def test_a_huge_paste_is_cut_and_its_end_is_still_found():
    for packets in ([b"x" * 16_384], [b"x" * 30_000] * 1000):
        with memory_capped(16_384):
            assert split(START, *packets, END, b"k") == [Pasted("x" * 16_384), "k"]


def test_a_paste_that_never_ends_is_closed_even_while_the_user_hits_keys():
    splitter = Splitter()
    splitter.feed(START + b"sell everything", 0.0)

    assert splitter.feed(b"\r", 1.9) == []
    assert splitter.expire(PASTE_QUIET_SECONDS) == [Pasted("sell everything\n")]
    assert splitter.feed(b"q", 2.1) == ["q"]


def test_lines_from_a_terminal_that_does_not_mark_pastes_are_a_paste():
    splitter = Splitter()

    assert splitter.feed(b"sell half\rthen the ", 0.0) == []
    assert splitter.feed(b"rest\r", 0.01) == []
    assert splitter.expire(1.0) == [Pasted("sell half\nthen the rest\n")]


def test_one_line_and_enter_are_keys():
    assert split(b"hold on\r") == [*"hold on", "\r"]


STROKES = ["a", "€", "界", "\x1b[A", "\x1b[1;5B", "\x1bOP", "\x1b[<0;10;5M", "\x1b[[A", "\x1b[3$", "\x1b[15~"]
PIECES = st.lists(st.sampled_from(STROKES) | st.text("ab\n\x1b[20€", max_size=8).map(Pasted), max_size=12)


@given(PIECES, st.data())
def test_where_the_packets_end_changes_nothing(pieces, data):
    sent = b"".join(START + p.text.encode() + END if isinstance(p, Pasted) else p.encode() for p in pieces)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(sent)), max_size=8)))

    assert split(*(sent[a:b] for a, b in zip([0, *cuts], [*cuts, len(sent)], strict=True))) == pieces


@given(st.lists(st.binary(max_size=20) | st.sampled_from([START, END, b"\x1b", b"\x1b[", b"\x1b]"])))
def test_keys_work_again_after_any_bytes(packets):
    splitter = Splitter()
    for packet in packets:
        splitter.feed(packet, 0.0)
    splitter.expire(PASTE_QUIET_SECONDS)

    *half_a_character, key = splitter.feed(b"q", PASTE_QUIET_SECONDS)
    assert key == "q" and all("\udc80" <= byte <= "\udcff" for byte in half_a_character)


def test_the_rest_of_a_paste_that_stalled_is_no_keys():
    splitter = Splitter()
    splitter.feed(START + b"never ", 0.0)

    assert splitter.expire(PASTE_QUIET_SECONDS) == [Pasted("never ")]
    assert splitter.feed(b"sell\rETH" + END + b"q", 3.0) == [Pasted("sell\nETH"), "q"]
