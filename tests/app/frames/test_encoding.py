"""What a terminal emulator shows of our bytes is what the picture meant."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from pyte.graphics import BG_AIXTERM, BG_ANSI, FG_AIXTERM, FG_ANSI

import app
from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import BOLD, ITALIC, STRIKE, UNDERLINE, Glyphs, Veil
from app.canvas.text import lines_of, mend_wide_glyphs
from app.frames import basic_colours
from app.frames.capabilities import Capabilities, Colours
from app.frames.glyph_fallback import UNKNOWN, fallback
from app.frames.palette import palette_of
from app.frames.picture import Picture
from app.frames.styled_cell import FAINT, NO_INK, REVERSE, style_cell
from app.frames.tone import PaletteTone
from app.preferences import Preferences
from scripts.frame_recorder import FixedPainter, FrameRecorder
from tests.support.pictures import dashboard, recording_frames

NO_EFFECTS = Preferences(crt=False, noise=0, fragments=0)
SGR_NAMES = FG_ANSI | FG_AIXTERM | BG_ANSI | BG_AIXTERM

some_ink = st.sampled_from([inks.ROSE, inks.BONE, inks.GHOST, inks.mix(inks.ROSE, inks.VOID, 0.5)])
writing = st.tuples(
    st.integers(-1, 11),
    st.integers(0, 4),
    st.lists(st.sampled_from([*"ab 1─⣿█蝶🦋", "q\u0323\u0307", "  "]), max_size=9).map("".join),
    some_ink,
    st.sampled_from([inks.VOID, inks.RAISED, inks.ROSE_DEEP]),
    st.sampled_from([0, 0, BOLD, ITALIC | UNDERLINE, STRIKE]),
    st.sampled_from([Veil.NONE, Veil.NONE, Veil.BEHIND_MODAL]),
)
step = st.tuples(
    st.lists(writing, max_size=5),
    st.sampled_from([None, None, None, (12, 5), (7, 3), (1, 1)]),
    st.booleans(),
)


def intended(cell, capabilities):
    colours, glyphs = capabilities
    if colours.blends:
        return style_cell(palette_of(PaletteTone(), colours is Colours.INDEXED), glyphs, False, cell)
    return (basic_colours.in_sixteen if colours is Colours.BASIC else basic_colours.in_none)(
        glyphs, False, cell
    )


def assert_shows(screen, cells, capabilities):
    name = "{:06x}".format if capabilities.colours.blends else SGR_NAMES.get
    for y, row in enumerate(cells.tolist()):
        if capabilities.glyphs is Glyphs.BRAILLE:
            assert screen.text.split("\n")[y] == lines_of(cells)[y]
        for x, cell in enumerate(row):
            light, seen = intended(cell, capabilities), screen.buffer[y][x]
            if not light.text or "\u0323" in seen.data:
                continue
            assert (seen.data[:1], seen.bg) == (light.text[:1], name(light.bg))
            assert light.fg == NO_INK or seen.fg == name(light.fg)
            styles = (seen.bold, seen.italics, seen.underscore, seen.strikethrough, seen.reverse, seen.blink)
            bits = (BOLD, ITALIC, UNDERLINE, STRIKE, REVERSE, FAINT)
            assert styles == tuple(bool(light.style & bit) for bit in bits)


@pytest.mark.parametrize("colours", Colours)
@settings(derandomize=True, deadline=None, max_examples=40)
@given(steps=st.lists(step, min_size=1, max_size=7), glyphs=st.sampled_from(Glyphs), gentle=st.booleans())
def test_the_terminal_shows_the_picture_through_skipped_frames_and_resizes(colours, steps, glyphs, gentle):
    capabilities = Capabilities(colours, glyphs)
    canvas = Canvas.blank(12, 5)
    painter = FixedPainter(
        Picture(canvas.cells.copy()), preferences=replace(NO_EFFECTS, photosensitive=gentle)
    )
    recorder = FrameRecorder(painter, 12, 5, capabilities)
    for writings, size, skipped in [*steps, ([], None, False)]:
        if size and size != (canvas.width, canvas.height):
            canvas = Canvas.blank(*size)
            recorder.screen.resize(size[1], size[0])
            recorder.compositor.redraw()
        for x, y, text, ink, paper, marks, veil in writings:
            canvas.paper = paper
            canvas.text(x, y, text, ink, marks)
            canvas.part(x, y, 2, 1).veil(veil)
        mend_wide_glyphs(canvas.cells)
        painter.picture = Picture(canvas.cells.copy())
        if not skipped:
            recorder.frame()
            if not gentle:
                assert_shows(recorder.screen, canvas.cells, capabilities)
    recorder.run(0.7, 60)
    assert_shows(recorder.screen, canvas.cells, capabilities)


def test_a_frame_is_synchronised_and_holds_only_what_changed():
    canvas = Canvas.blank(20, 4)
    canvas.text(0, 1, "NAV 1204.50", inks.ROSE)
    painter = FixedPainter(Picture(canvas.cells.copy()), preferences=NO_EFFECTS)
    recorder = FrameRecorder(painter, 20, 4)
    recorder.frame()
    assert recorder.run(1) == b""
    canvas.text(0, 1, "NAV 1204.75", inks.ROSE)
    painter.picture = Picture(canvas.cells)
    assert recorder.frame() == b"\x1b[?2026h\x1b[2;10H75\x1b[?2026l"


def test_the_bottom_right_cell_does_not_scroll_the_screen():
    canvas = Canvas.blank(4, 2)
    canvas.text(0, 0, "abcd")
    canvas.text(0, 1, "ef蝶")
    recorder = FrameRecorder(FixedPainter(Picture(canvas.cells)), 4, 2)
    assert b"\x1b[?7l" in recorder.frame()
    assert recorder.screen.text == "abcd\nef蝶"


def test_a_redraw_mends_a_screen_that_something_else_wrote_on():
    _, recorder = recording_frames(reduced_motion=True)
    recorder.frame()
    before = recorder.screen.text
    recorder.screen.feed(b"\x1b[1;1H\x1b[31mBroadcast message")
    recorder.compositor.redraw()
    recorder.frame()
    assert recorder.screen.text == before


def test_a_plain_terminal_gets_ascii_and_no_colour():
    _, recorder = recording_frames(capabilities=Capabilities(Colours.NONE, Glyphs.ASCII))
    sent = recorder.run(1)
    assert sent.isascii()
    codes = {code for match in re.findall(rb"\x1b\[([\d;]*)m", sent) for code in match.split(b";")}
    assert codes <= {b"0", b"1", b"2", b"7"}
    assert "Vitality 0.617" in recorder.screen.text


def test_every_glyph_in_the_app_has_an_ascii_form():
    source = "".join(path.read_text("utf-8") for path in Path(app.__file__).parent.rglob("*.py"))
    lost = {glyph for glyph in set(source) if fallback(glyph, Glyphs.ASCII) == UNKNOWN and glyph != UNKNOWN}
    assert not lost


@pytest.mark.parametrize("colours", Colours)
def test_selection_and_focus_show_at_every_depth(colours):
    _, recorder = recording_frames(picture=dashboard(sprite=False), capabilities=Capabilities(colours))
    recorder.frame()
    rows = recorder.screen.buffer
    selected, unselected = rows[3][33], rows[6][33]
    assert (selected.bg, selected.reverse) != (unselected.bg, unselected.reverse)
    focused, unfocused = rows[1][5], rows[1][40]
    assert (focused.data, focused.fg) != (unfocused.data, unfocused.fg)
