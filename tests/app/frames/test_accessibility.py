"""Each mode is judged on what the terminal shows, frame by frame."""

import numpy as np
import pytest

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.text import lines_of
from app.frames.capabilities import Capabilities, Colours
from app.frames.colour import contrast, lch
from app.frames.picture import Picture
from golem.values import Mode
from tests.support.pictures import GOLEM, OTHER, dashboard, golem, recording_frames

COVER = {"█": 1, "▓": 0.75, "▒": 0.5, "●": 0.5}
STATES = [golem(), golem(0.2), golem(0.01, hours=0.001), golem(mode=Mode.DREAMING)]


def lightness(screen):
    """Of each cell's glyph, of its background, and of the cell as a whole when a block fills it."""
    cells = []
    for y in range(screen.lines):
        for x in range(screen.columns):
            cell = screen.buffer[y][x]
            back = lch(int(cell.bg, 16)).lightness
            front = back if cell.data == " " else lch(int(cell.fg, 16)).lightness
            cells.append((front, back, back + (front - back) * COVER.get(cell.data, 0.2)))
    return np.array(cells)


def largest_step(**settings):
    painter, recorder = recording_frames(golem(0.01, hours=0.001), dashboard(40, 16), **settings)
    blank, full = Canvas.blank(40, 16), Canvas.blank(40, 16)
    full.fill("█", inks.BONE)
    script = {
        10: dashboard(40, 16, tick=1),
        14: Picture(blank.cells, golem=GOLEM, urgent=True),
        24: dashboard(40, 16, key=OTHER),
        40: Picture(full.cells, golem=OTHER),
        55: dashboard(40, 16, tick=3, key=OTHER),
    }
    recorder.frame()
    before, largest = lightness(recorder.screen), 0
    for frame in range(90):
        painter.picture = script.get(frame, painter.picture)
        if frame == 70:
            recorder.compositor.redraw()
        recorder.frame(1 / 30)
        after = lightness(recorder.screen)
        before, largest = after, max(largest, np.abs(after - before).max())
    assert "0.1237" in recorder.screen.text and "蝶" in recorder.screen.text
    return largest


@pytest.mark.parametrize("colours", [Colours.TRUE, Colours.INDEXED])
def test_photosensitive_mode_moves_no_cell_more_than_a_tenth_a_frame(colours):
    assert largest_step(photosensitive=True, capabilities=Capabilities(colours)) <= 0.1


def test_the_same_frames_do_flash_without_it():
    assert largest_step() > 0.5


@pytest.mark.parametrize("view", STATES)
def test_in_reduced_motion_nothing_is_sent_until_the_picture_changes(view):
    painter, recorder = recording_frames(view, reduced_motion=True)
    recorder.run(0.5)
    assert recorder.run(60, rate=5) == b""
    assert len({recorder.screen.buffer[y][58].bg for y in range(20)}) == 1
    painter.picture = dashboard(key=OTHER)
    recorder.frame()
    assert "Vitality 0.1234" in recorder.screen.text


@pytest.mark.parametrize("view", STATES)
@pytest.mark.parametrize("colours", [Colours.TRUE, Colours.INDEXED])
def test_high_contrast_has_strong_text_clear_frames_and_no_decay(view, colours):
    picture = dashboard(sprite=False)
    _, recorder = recording_frames(view, picture, Capabilities(colours), high_contrast=True)
    for _ in range(6):
        recorder.frame(0.45)
        for y, row in enumerate(lines_of(picture.cells)[1:], 1):
            for x, glyph in enumerate(row):
                cell = recorder.screen.buffer[y][x]
                if glyph != " ":
                    assert cell.data == glyph
                    assert contrast(int(cell.fg, 16), int(cell.bg, 16)) >= (7 if glyph.isalnum() else 3)
