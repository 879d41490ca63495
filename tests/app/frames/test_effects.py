import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import AFFECTED, DECAYS, EMPTY, FRAME, GLYPH_MASK, MARK_MASK, STAGE, pack
from app.canvas.text import lines_of
from app.frames.capabilities import Colours
from app.frames.colour import lch
from app.frames.crisis import Crisis, crisis_of
from app.frames.effect_context import EffectContext, Effects
from app.frames.layers import whispers
from app.frames.layers.stack import EffectStack
from app.frames.picture import Picture
from app.preferences import Preferences
from app.spectre.channels import Channels
from app.spectre.sprite import Sprite, SpriteKind
from golem.state import GolemState
from golem.values import Mode
from tests.support.pictures import GOLEM, OTHER, dashboard, golem, recording_frames

MARKS = [0, 0, EMPTY, EMPTY, EMPTY, DECAYS, DECAYS | FRAME, FRAME | AFFECTED, EMPTY | STAGE]


def jumble(chance, width=48, height=12):
    """Runs of protected and unprotected cells in no order at all."""
    cells = []
    while len(cells) < width * height:
        marks = chance.choice(MARKS)
        ink = chance.choice([inks.BONE, inks.ROSE, inks.ALARM, inks.BORDER])
        glyphs = " " if marks & EMPTY else "ab19.─│ "
        cells += [
            pack(ord(chance.choice(glyphs)), ink, inks.VOID, marks) for _ in range(chance.randint(1, 9))
        ]
    return np.array(cells[: width * height], np.uint64).reshape(height, width)


def amended(cells, chance):
    cells = cells.copy()
    row = chance.randrange(len(cells))
    cells[row] = jumble(chance)[row]
    return cells


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(), st.sampled_from(Crisis), st.booleans(), st.floats(0, 1), st.booleans())
def test_no_effect_alters_a_protected_cell(seed, crisis, liminal, dream, gentle):
    chance = random.Random(seed)
    effects = Effects.of(Preferences(photosensitive=gentle), Colours.TRUE)._replace(whisper_seconds=0)
    channels = Channels(noise_floor=0.3, corruption_rate=0.9, dream_alpha=dream)
    stack, cells, touched = EffectStack(48, 12, chance), jumble(chance), 0
    scene = np.zeros(cells.size, np.uint64)
    for tick in range(30):
        cells = amended(cells, chance)
        sprites = (Sprite(SpriteKind.SPECTRE, GOLEM, Canvas(cells).part(3, 3, 8, 4).region),)
        picture = Picture(cells, sprites, GOLEM, liminal=liminal)
        state, now = golem(0.01, hours=0.001).state, tick / 10
        stack.draw(scene, EffectContext(picture, effects, now, now, channels, now % 1, state, True, crisis))
        flat = cells.reshape(-1)
        protected = flat & np.uint64(MARK_MASK) == 0
        assert (scene[protected] == flat[protected]).all()
        keeps_glyph = flat & np.uint64(EMPTY | DECAYS) == 0
        assert not ((scene ^ flat)[keeps_glyph] & np.uint64(GLYPH_MASK)).any()
        touched += (scene != flat).sum()
    assert touched


def test_figures_and_their_surroundings_survive_a_dying_golem_on_the_terminal():
    picture = dashboard()
    picture.cells[5, 8:12] = [pack(ord(digit), inks.ROSE) for digit in "4096"]  # over the Spectre
    _, recorder = recording_frames(golem(0.01, hours=0.001), picture)
    frames = set()
    for _ in range(60):
        recorder.frame(0.1)
        assert (
            " 0.617 " in recorder.screen.text
            and "4096" in recorder.screen.text
            and " 104 " in recorder.screen.text
        )
        frames.add(recorder.screen.display[-1])
    assert len(frames) > 10


def empty_screen(**extra):
    return Picture(Canvas.blank(100, 30).cells, golem=GOLEM, **extra)


def specks(view=None, picture=None, **settings):
    _, recorder = recording_frames(view, picture or empty_screen(), **settings)
    recorder.frame()
    return len("".join(recorder.screen.text.split()))


def test_noise_follows_phase_arousal_depth_and_the_setting():
    assert specks() == 9
    assert specks(golem(pad=(0, 0.8, 0))) in (13, 14)
    assert specks(golem(0.2)) == 45
    assert specks(golem(0.2), empty_screen(depth=2)) == 3
    assert specks(golem(0.2), empty_screen(depth=4)) == 0
    assert specks(golem(0.2), noise=20) == 9
    assert 20 < specks(picture=empty_screen(liminal=True)) <= 64


def test_every_third_row_is_darker_until_the_tube_is_switched_off():
    painter, recorder = recording_frames(picture=empty_screen())
    recorder.frame()
    rows = [int(recorder.screen.buffer[y][0].bg, 16) for y in range(6)]
    assert rows[0] == rows[3] < rows[1] == rows[2] == rows[4]
    painter.preferences = replace(painter.preferences, crt=False)
    recorder.run(0.4)
    assert len({recorder.screen.buffer[y][0].bg for y in range(30)}) == 1


def test_a_new_palette_comes_in_over_several_frames():
    painter, recorder = recording_frames(picture=dashboard(sprite=False), noise=0)
    whole = len(recorder.frame())
    painter.preferences = replace(painter.preferences, theme="abyss")
    sizes = [len(recorder.frame()) for _ in range(20)]
    assert max(sizes) < whole / 3 and sum(map(bool, sizes)) > 8
    red, _, blue = bytes.fromhex(recorder.screen.buffer[0][0].fg)
    assert blue > red


def with_text(text, ink):
    canvas = Canvas.blank(30, 5)
    canvas.text(10, 2, text, ink)
    return Picture(canvas.cells, golem=GOLEM)


@pytest.mark.parametrize(("milliseconds", "after"), [(400, 0.5), (1000, 1.1)])
def test_bright_text_leaves_an_afterimage_that_is_not_the_text(milliseconds, after):
    painter, recorder = recording_frames(picture=with_text("1234", inks.BONE), noise=0, phosphor=milliseconds)
    recorder.frame()
    painter.picture = with_text("", inks.BONE)
    recorder.frame()
    assert recorder.screen.text.strip() == "▒▒▒▒"
    recorder.run(after - 0.25)
    assert recorder.screen.text.strip() == "░░░░"
    recorder.run(0.3)
    assert not recorder.screen.text.strip()


def test_a_new_bright_figure_blooms_for_a_moment():
    painter, recorder = recording_frames(picture=with_text("", inks.BONE), noise=0, scanlines=0)
    recorder.frame()
    painter.picture = with_text("1234", inks.BONE)
    recorder.frame()
    row = recorder.screen.buffer[2]
    assert row[9].bg > row[8].bg > row[0].bg
    recorder.run(0.3)
    assert row[9].bg == row[0].bg


@pytest.mark.parametrize(
    ("view", "crisis"),
    [
        (golem(), Crisis.NONE),
        (golem(0.5, economic=0.19), Crisis.ROSE),
        (golem(0.09), Crisis.CRITICAL),
        (golem(0.029), Crisis.TERMINAL),
    ],
)
def test_each_crisis_flashes_its_frames(view, crisis):
    assert crisis_of(view.state) is crisis
    _, recorder = recording_frames(view, dashboard(sprite=False), glitch=0)
    flashed, striped = set(), False
    for _ in range(45):
        recorder.frame(0.1)
        flashed |= {x for x in (5, 40) if lch(int(recorder.screen.buffer[1][x].fg, 16)).lightness > 0.55}
        striped |= "╱╱" in recorder.screen.text
    assert flashed == [set(), {5}, {5, 40}, {5, 40}][crisis]
    assert striped == (crisis >= Crisis.CRITICAL)


def test_a_golem_that_reports_nothing_is_in_no_crisis():
    assert crisis_of(GolemState()) is Crisis.NONE


def test_stripes_take_two_fifths_of_the_screen_in_the_last_minute():
    _, recorder = recording_frames(golem(0.01, hours=10 / 3600), empty_screen())
    recorder.frame()
    assert sum("╱" in row or "╲" in row for row in recorder.screen.display) == 12


def test_brightness_swings_at_the_very_end():
    _, recorder = recording_frames(golem(0.01), with_text("1234", inks.BONE))
    shades = set()
    for _ in range(50):
        recorder.frame(0.1)
        shades.add(recorder.screen.buffer[2][10].fg)
    assert len(shades) == 4


def whispered(view, seconds):
    _, recorder = recording_frames(view, empty_screen(), noise=0, whisper=30, crt=False)
    heard = []
    for _ in range(seconds):
        recorder.frame(1)
        heard.append(recorder.screen.text.strip())
    return heard


def test_fragments_come_singly_far_apart_and_never_in_a_crisis():
    heard = whispered(golem(mode=Mode.DREAMING), 90)
    assert set(heard) - {""} <= set(whispers.DREAMING) and len(set(heard)) == 3
    first = heard.index(next(filter(None, heard)))
    shown = heard.count(heard[first])
    assert first >= 30 and 10 <= shown <= 13 and not any(heard[first + shown : first + shown + 30])
    assert not any(whispered(golem(0.5, economic=0.1), 40))


def test_no_fragment_could_pass_for_data():
    pools = (*whispers.BY_PHASE.values(), whispers.DREAMING, whispers.DEAD, whispers.GLAD, whispers.UNEASY)
    for text in (text for pool in (*pools, whispers.LOW) for text in pool):
        assert set(text) <= set("abcdefghijklmnopqrstuvwxyz ,")


def test_switching_golems_crossfades_in_half_a_second_without_mixing_their_figures():
    painter, recorder = recording_frames(picture=dashboard(sprite=False), noise=0, crt=False, glitch=0)
    recorder.frame()
    painter.picture = dashboard(key=OTHER, sprite=False)
    figures, lightness = [], []
    for _ in range(32):
        recorder.frame()
        figures.append(recorder.screen.display[12][11:17].strip())
        lightness.append(lch(int(recorder.screen.buffer[12][13].fg, 16)).lightness)
    assert set(figures) == {"0.617", "0.1234"} and figures[12] == "0.1234"
    assert len(set(lightness)) > 15 and min(lightness) < 0.3 and lightness[-1] > 0.7
    assert recorder.screen.text == "\n".join(lines_of(painter.picture.cells))


def test_a_confirmation_cuts_a_crossfade_short():
    painter, recorder = recording_frames(picture=dashboard(sprite=False))
    recorder.frame()
    painter.picture = dashboard(key=OTHER, sprite=False)
    recorder.frame()
    painter.picture = dashboard(key=OTHER, sprite=False, urgent=True)
    recorder.frame()
    assert "0.1234" in recorder.screen.text
    assert lch(int(recorder.screen.buffer[12][13].fg, 16)).lightness > 0.7


def test_switching_back_and_forth_quickly_ends_on_the_right_screen():
    painter, recorder = recording_frames(picture=dashboard(sprite=False), noise=0, crt=False, glitch=0)
    for turn in range(7):
        painter.picture = dashboard(key=(GOLEM, OTHER)[turn % 2], tick=turn // 3, sprite=False)
        recorder.run(0.05 * turn, 60)
    recorder.run(0.6)
    assert recorder.screen.text == "\n".join(lines_of(painter.picture.cells))
