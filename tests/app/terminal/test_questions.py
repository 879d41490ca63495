"""What a terminal is asked, and what follows from its answers."""

import re

import pytest

from app.canvas.cells import Glyphs
from app.frames.capabilities import Colours, detect, is_vague
from app.terminal import modes
from app.terminal.questions import QUESTIONS, Answers, is_answer
from app.terminal.splitter import Splitter
from tests.support.service import Service
from tests.support.simulator import running

APPLE = "\x1b[2;2R\x1b[>1;95;0c\x1b[?1;2c"
MODERN = "\x1b[2;2R\x1bP1$r0;48:2::1:2:3m\x1b\\\x1bP0+r524742\x1b\\\x1b[>0;10;1c\x1b[?61;4;52c"


@pytest.mark.parametrize(
    ("term", "env", "said", "colours"),
    [
        ("xterm-256color", {}, APPLE, Colours.INDEXED),
        ("xterm-256color", {"COLORTERM": "truecolor"}, APPLE, Colours.TRUE),
        ("xterm-256color", {}, MODERN, Colours.TRUE),
        ("xterm-256color", {"NO_COLOR": "1"}, MODERN, Colours.NONE),
        ("xterm-256color", {}, "\x1bP1$r0m\x1b\\\x1b[>0;276;0c\x1b[?1;2c", Colours.TRUE),
        ("xterm", {}, "\x1bP1$r0;48:5:16m\x1b\\\x1bP>|XTerm(379)\x1b\\\x1b[?64c", Colours.INDEXED),
        ("screen-256color", {}, "\x1bP>|tmux 3.3a\x1b\\\x1b[?1;2c", Colours.TRUE),
        ("alacritty", {}, "\x1b[?6c", Colours.TRUE),
    ],
)
def test_the_answers_correct_the_guess(term, env, said, colours):
    answers = Answers()
    for piece in Splitter().feed(said.encode(), 0):
        answers.hear(piece)
    assert answers.correct(detect(term, env), vague=is_vague(term, env)) == (colours, Glyphs.BRAILLE)


def test_a_terminal_that_draws_lines_wide_gets_ascii():
    answers = Answers()
    answers.hear("\x1b[2;3R")
    assert answers.correct(detect("xterm", {}), vague=True).glyphs is Glyphs.ASCII


def test_an_answer_that_is_cut_between_packets_types_nothing():
    for cut in range(1, len(MODERN)):
        splitter = Splitter()
        pieces = splitter.feed(MODERN[:cut].encode(), 0) + splitter.feed(MODERN[cut:].encode(), 0.01)
        assert len(pieces) == 5 and all(map(is_answer, pieces)), cut


def test_text_to_select_carries_no_control_sequence():
    assert modes.to_select("a\x1b[2J\x9b\nb").startswith("\r\na[2J\r\nb\r\n")


async def exporting(service, sim, said):
    ops = await service.add_user("ops")
    await service.add_golem(ops, "quill", sim.url)
    viewer = await service.view(ops, "open quill", size=(80, 24))
    await viewer.wait_for("F1")
    assert QUESTIONS.encode() in viewer.raw
    viewer.send(said.encode())
    viewer.type(":export text\r")
    return viewer


async def test_copied_is_said_where_the_terminal_has_promised(tmp_path):
    async with running(past_ticks=4) as sim, Service(tmp_path) as service:
        await (await exporting(service, sim, MODERN)).wait_for("Copied")


async def test_elsewhere_the_text_is_shown_to_select_and_enter_returns_in_256_colours(tmp_path):
    async with running(past_ticks=4) as sim, Service(tmp_path) as service:
        viewer = await exporting(service, sim, APPLE)
        await viewer.wait_for("Select it above")
        assert not viewer.modes_left_changed
        before = len(viewer.raw)

        viewer.press("q", "enter")

        await viewer.wait_until(lambda: "Select it" not in viewer.text and "F1" in viewer.text)
        assert "Copied" not in viewer.text
        assert set(re.findall(rb"[\[;]38;(\d);", viewer.raw[before:])) == {b"5"}
