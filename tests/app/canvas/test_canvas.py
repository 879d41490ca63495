import math
import unicodedata

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from wcwidth import wcwidth

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import Glyphs
from app.canvas.dots import Dots
from app.canvas.text import MAX_MARKS_PER_GLYPH, fit, lines_of, mend_wide_glyphs, width_of, wrap

SEEDED = settings(derandomize=True, max_examples=150, deadline=None, database=None)
AWKWARD = st.text("ab 9$\n\t日本🙂é\u0301\u0489\u200d\ufe0f\u202e\x1b\x00", max_size=30) | st.text(
    max_size=12
)


def columns(line):
    return sum(max(wcwidth(character), 0) for character in line)


def test_a_wide_glyph_takes_two_cells_and_a_combining_mark_none():
    canvas = Canvas.blank(8, 1)

    assert canvas.text(0, 0, "日q\u0301x") == 4
    assert lines_of(canvas.cells) == ["日q\u0301x    "]


def test_a_tower_of_marks_is_cut_down():
    canvas = Canvas.blank(1, 1)
    canvas.text(0, 0, "q" + "\u0301" * 50)

    assert lines_of(canvas.cells) == ["q" + "\u0301" * MAX_MARKS_PER_GLYPH]


def test_cut_text_ends_in_an_ellipsis_and_no_figure_is_shown_in_part():
    canvas = Canvas.blank(6, 5)
    canvas.text(0, 0, "$1,204.50")
    canvas.text(0, 1, "日本語の本")
    canvas.line(2, Span("$1,204"), Span(".50"))
    canvas.line(3, Span("at 4,206"), Span("!"))
    canvas.text(0, 4, "4,206 USDC")

    assert lines_of(canvas.cells) == ["…     ", "日本… ", "…     ", "at …  ", "4,206…"]


def test_half_a_wide_glyph_is_blanked():
    canvas = Canvas.blank(6, 1)
    canvas.text(0, 0, "日本語")
    canvas.put(1, 0, "|", inks.ROSE)
    canvas.put(4, 0, "|", inks.ROSE)
    mend_wide_glyphs(canvas.cells)

    assert lines_of(canvas.cells) == [" |本| "]


def test_prose_breaks_at_spaces_and_marks_where_it_was_cut():
    canvas = Canvas.blank(9, 2)

    assert canvas.prose(0, "the quick brown fox jumps") == 2
    assert lines_of(canvas.cells) == ["the quick", "brown fo…"]
    assert wrap("0x1234567890 ok\n\nend", 5) == ("0x123", "45678", "90 ok", "", "end")


@SEEDED
@given(AWKWARD, st.integers(-12, 14), st.integers(-2, 3), st.tuples(*[st.integers(-3, 12)] * 4))
def test_any_text_stays_inside_its_part_fills_whole_cells_and_holds_no_control(text, x, y, place):
    canvas = Canvas.blank(12, 4)
    part = canvas.part(*place)
    part.text(x, y, text)
    part.prose(y, text)
    mend_wide_glyphs(canvas.cells)
    lines = lines_of(canvas.cells)

    assert [columns(line) for line in lines] == [12] * 4
    assert not any(unicodedata.category(character)[0] == "C" for character in "".join(lines))
    part.clear()
    assert (canvas.cells == Canvas.blank(12, 4).cells).all()


@SEEDED
@given(AWKWARD, st.integers(2, 12))
def test_wrapping_loses_only_spaces_and_fitting_says_when_it_cuts(text, width):
    lines, fitted = wrap(text, width), fit(text, width)

    assert all(width_of(line) <= width for line in (*lines, fitted))
    assert "".join(lines).replace(" ", "") == text.replace(" ", "").replace("\n", "")
    assert fitted == text or fitted.endswith("…")


def test_dots_draw_in_three_tiers():
    def square(glyphs):
        canvas = Canvas.blank(3, 1, glyphs)
        dots = Dots(canvas)
        dots.path([0, 5, 5], [0, 0, 3], inks.ROSE)
        dots.flush()
        return lines_of(canvas.cells)[0]

    assert [square(glyphs) for glyphs in Glyphs] == ["⠉⠉⢹", "▀▀█", "--%"]


@SEEDED
@given(
    st.lists(st.tuples(*[st.floats(-30, 30) | st.sampled_from([math.nan, 1e12])] * 2), min_size=1, max_size=6)
)
def test_a_path_lights_each_of_its_points_that_is_in_sight(points):
    canvas = Canvas.blank(6, 3)
    dots = Dots(canvas)
    dots.path(*np.array(points).T, inks.ROSE)
    dots.flush()

    lines = lines_of(canvas.cells)
    seen = [(int(x), int(y)) for x, y in np.rint(points) if 0 <= x < 12 and 0 <= y < 12]
    assert all(lines[y // 4][x // 2] != " " for x, y in seen)
    assert seen or len(points) > 1 or not "".join(lines).strip()
