from hypothesis import given, settings
from hypothesis import strategies as st

from app.canvas import inks
from app.frames import styled_cell
from app.frames.colour import contrast, lch, rgb, turn
from app.frames.palette import THEMES, palette_of
from app.frames.tone import DECLINE_STEPS, DREAM_STEPS, MOOD_STEPS, SWING_STEPS, PaletteTone
from app.preferences import OPTIONS

mood = st.integers(-MOOD_STEPS, MOOD_STEPS)
tones = st.builds(
    PaletteTone,
    st.sampled_from(sorted(THEMES)),
    st.booleans(),
    st.integers(0, DECLINE_STEPS),
    st.integers(0, DREAM_STEPS),
    mood,
    mood,
    mood,
    st.integers(0, SWING_STEPS),
    st.integers(0, 10),
)


def colour(ink, **tone):
    return lch(palette_of(PaletteTone(**tone)).colours(ink, inks.VOID)[0])


def test_a_calm_thriving_golem_has_rosedust_itself():
    palette = palette_of(PaletteTone())
    assert palette.colours(inks.ROSE, inks.VOID) == (0xAA7088, 0x060608)
    assert palette.colours(inks.BONE, inks.RAISED) == (0xC8B890, 0x0C0A0E)


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 0xFFFFFF))
def test_oklch_loses_nothing(value):
    assert rgb(lch(value)) == value


@settings(derandomize=True, deadline=None, max_examples=150)
@given(tones, st.booleans(), st.booleans())
def test_words_are_readable_in_every_mood_and_phase(tone, indexed, scanline):
    for paper in (inks.VOID, inks.RAISED, inks.MID, inks.ROSE_DEEP, inks.mix(inks.VOID, inks.SUCCESS, 0.5)):
        for ink in (*inks.READABLE, inks.mix(inks.ROSE, inks.LABEL, 0.5)):
            assert contrast(*palette_of(tone, indexed).colours(ink, paper, 0, scanline)) >= 4.5


def test_decline_fades_steadily_and_keeps_the_order_of_emphasis():
    roses = [colour(inks.ROSE_BRIGHT, decline=step) for step in range(0, DECLINE_STEPS + 1, 3)]
    assert [rose.lightness for rose in roses] == sorted({rose.lightness for rose in roses}, reverse=True)
    assert 0.65 < roses[-1].chroma / roses[0].chroma < 0.75
    dying = [colour(ink, decline=DECLINE_STEPS).lightness for ink in (inks.LABEL, inks.ROSE, inks.BONE)]
    assert dying == sorted(set(dying))
    assert palette_of(PaletteTone(decline=DECLINE_STEPS)).colours(inks.ROSE, inks.VOID)[1] == 0x0A0808


def test_mood_shifts_saturation_brightness_and_hue():
    calm = colour(inks.ROSE)
    assert 1.03 < colour(inks.ROSE, pleasure=MOOD_STEPS).chroma / calm.chroma < 1.07
    assert 1.02 < colour(inks.ROSE, arousal=MOOD_STEPS).lightness / calm.lightness < 1.04
    assert 1 < turn(calm.hue, colour(inks.ROSE, warmth=MOOD_STEPS).hue) < 3


def test_a_dream_turns_rose_to_its_own_hue_and_leaves_alarms_alone():
    assert abs(turn(colour(inks.ROSE, dream=DREAM_STEPS).hue, colour(inks.DREAM).hue)) < 3
    assert colour(inks.ALARM, dream=DREAM_STEPS) == colour(inks.ALARM)
    assert palette_of(PaletteTone(dream=DREAM_STEPS)).colours(inks.ROSE, inks.VOID)[1] == 0x060610


def test_every_theme_on_offer_has_its_own_colours_and_the_same_signals():
    themes = OPTIONS["theme"].choices
    assert len({colour(inks.ROSE, theme=theme) for theme in themes}) == len(themes)
    assert len({colour(inks.SUCCESS, theme=theme) for theme in themes}) == 1


def test_styled_cells_have_one_limit_however_many_tones_there_are(monkeypatch):
    monkeypatch.setattr(styled_cell, "MAX_STYLED_CELLS", 100)
    caches = [styled_cell.StyledCellCache(styled_cell.blank) for _ in range(30)]
    for cell in range(30):
        for cache in caches:
            assert cache[cell].bg == cell
            assert sum(map(len, caches)) <= 100
