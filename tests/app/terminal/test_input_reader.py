import asyncio
from collections import Counter

import pytest
from textual import events

from app.panes.editor import Editor, InputRefused
from app.terminal.input_reader import InputReader, KeysLost, TerminalAnswer


async def decode(*packets):
    """The events up to a closing `~`, which also shows that the parser still works."""
    input_reader, found = InputReader(), asyncio.Queue()
    input_reader.start(found.put_nowait)
    for packet in (*packets, b"~"):
        input_reader.feed(packet)
    seen = []
    while getattr(event := await found.get(), "character", None) != "~":
        seen.append(event)
    return seen


@pytest.mark.parametrize(
    ("sent", "key"),
    [
        (b"a", "a"),
        (b"\r", "enter"),
        (b"\x7f", "backspace"),
        (b"\x03", "ctrl+c"),
        (b"\x1b", "escape"),
        (b"\x1b[A", "up"),
        (b"\x1bOA", "up"),
        (b"\x1b[1;5B", "ctrl+down"),
        (b"\x1b[Z", "shift+tab"),
        (b"\x1bOP", "f1"),
        (b"\x1b[[A", "f1"),
        (b"\x1b[15~", "f5"),
        (b"\x1bj", "alt+j"),
        (b"\x1b\r", "alt+enter"),
    ],
)
async def test_a_key_has_textuals_name(sent, key):
    assert [event.key for event in await decode(sent)] == [key]


@pytest.mark.parametrize(
    "sent",
    [
        b"\x1b[9999999u",
        b"\x1b[97:65;2u",
        b"\x1b[?62;4c",
        b"\x1b[?2026;2$y",
        b"\x1b[12;40R",
        b"\x1b]11;rgb:0000/0000/0000\x07",
        b"\x1b[48;9999;9999;0;0t",
        b"\x1b[201~",
        b"\x1b[M !!",
    ],
)
async def test_what_breaks_the_parser_or_answers_a_query_is_no_key(sent):
    assert [event for event in await decode(sent) if not isinstance(event, TerminalAnswer)] == []


async def test_a_forged_size_report_does_not_move_the_mouse():
    [click] = await decode(b"\x1b[48;10;10;0;0t", b"\x1b[<0;11;6M")

    assert (type(click), click.x, click.y) == (events.MouseDown, 10, 5)


async def test_focus_and_pastes_keep_their_place_among_keys():
    found = await decode(b"\x1b[Oa\x1b[200~x\x1b[201~\x1b[I")

    assert [type(event) for event in found] == [events.AppBlur, events.Key, events.Paste, events.AppFocus]


async def test_keys_typed_before_the_app_is_ready_are_kept():
    input_reader, found = InputReader(), asyncio.Queue()
    input_reader.feed(b"2")
    input_reader.start(found.put_nowait)

    assert (await found.get()).key == "2"


async def test_every_character_is_taken_by_an_input_or_refused_in_words():
    input_reader, outcomes = InputReader(), Counter()
    for code in (*range(0x20, 0x7F), *range(0x80, 0x3100), *range(0x3100, 0x110000, 97)):
        [event], editor = input_reader._events(chr(code)), Editor()
        try:
            assert editor.press(event.key, event.character)
            assert editor.text == (" " if chr(code) in "\x85\u2028\u2029" else chr(code))
            outcomes["taken"] += 1
        except InputRefused:
            outcomes["refused"] += editor.text == ""
    assert outcomes["taken"] > 100 * outcomes["refused"] > 0


async def test_a_loss_keeps_its_place_among_the_keys():
    input_reader, found = InputReader(), []
    input_reader.start(found.append)
    input_reader.feed(b"a")
    input_reader.mark_loss()
    input_reader.feed(b"b")

    assert [type(event) for event in found] == [events.Key, KeysLost, events.Key]
