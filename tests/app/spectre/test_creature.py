from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import MARK_MASK, Glyphs
from app.canvas.text import lines_of
from app.spectre import birth_death_drawing, portrait
from app.spectre.anatomy import anatomy_of
from app.spectre.cloud import chosen
from app.spectre.draw_options import DrawOptions
from app.spectre.layout import layout_of
from app.spectre.springs import DotSprings
from app.spectre.sprite import SpriteKind
from golem.state import Death, Dream, Identity, Mood, Oracle, SomaticMarker
from golem.state.records import Reply
from golem.values import Mode
from golem.view import LinkStatus
from tests.support.creatures import START, SpriteRun, inks_of, lines, text, view

STILL = DrawOptions(still=True)
GENTLE = DrawOptions(gentle=True)


def eyes(golem, options=STILL):
    return lines(SpriteRun(golem, 6, 1, SpriteKind.SPECTRE, options).cells)[0]


def is_grey(cells):
    return {token for ink in inks_of(cells) for token in inks.parts(ink)[:2]} <= {inks.VOID, inks.ASH}


def test_a_standard_spectre():
    assert lines(SpriteRun(view("joy"), 22, 12, SpriteKind.SPECTRE, STILL).cells) == [
        "                      ",
        "      ⢀⣠⡴⠖⡶⠦⡤⣀⡀       ",
        "    ⣠⠾⠋⢀⠈⠈⠐·⠐⢀⠙⠲⣄     ",
        "   ⡼⠅⣠⣤⣄∙∙∙∙⠄⣠⣤⣄⠈⢣    ",
        "  ⢸⣃⢸⣿◉⣿⡇   ⢸⣿◉⣿⡇⢸⡇   ",
        "  ⢸⡆⠂∙⠐     •  ·⡀⢑⡇   ",
        "  ⠸⡧⠐⢀· ⠐⠤⣀⠤⠂ ∙· ⣸⠇   ",
        "   ⣇ ⠈⡅ ⡀⠈⠈⢀∙⠁⡀ ⠁⡞    ",
        "   ⠈⢮ ⡹⡀⡀⢃⠐⠸⠄⠄⢹ ⠈⠇    ",
        "     ⠑⠂⠈⠢⡀⠁ ⠈⠄⠈⠁      ",
        "         ⠈   ⠈        ",
        "       steady         ",
    ]


def test_a_mini_spectre_and_its_tombstone():
    canvas = Canvas.blank(16, 4)
    portrait.draw(canvas.part(0, 0, 8), "g-7f3a", "stable", "trust")
    portrait.draw(canvas.part(8, 0, 8), "g-7f3a", dead=True)
    assert lines_of(canvas.cells) == [
        " ⡠⠔⠒⠖⢦⣄  ⡠⠔⠒⠖⢦⣄ ",
        "⢸⠄◎ ⠄◎⠄⡇⢸⡃ †⠄ ⠸⡇",
        "⠸⡅ ⢀⠄⠄⢨⠇⠸⡅ ⢀⠄⠄⢨⠇",
        " ⠉⠂ ⠑ ⠈  ⠉⠂ ⠑ ⠈ ",
    ]
    assert is_grey(canvas.cells[:, 8:])


def test_a_portrait_is_the_likeness_of_the_living_creature():
    canvas = Canvas.blank(14, 8)
    portrait.draw(canvas, "g-7f3a", "thriving", "joy")
    living = lines(SpriteRun(view("joy"), 14, 8, SpriteKind.SPECTRE, STILL).cells)
    assert lines_of(canvas.cells)[0] == living[0]
    assert living != lines(SpriteRun(view("joy", name="another"), 14, 8, SpriteKind.SPECTRE, STILL).cells)


def test_eighty_dots_make_a_hollow_oval_from_the_centre_out():
    radii = anatomy_of(7).radii
    assert len(chosen(layout_of(22, 12, False))) == len(chosen(layout_of(34, 15, True))) == len(radii) == 80
    assert radii[0] >= 0.28 and radii[-1] <= 1 and (np.diff(radii) >= 0).all()


@pytest.mark.parametrize("rate", [10, 60, 144])
def test_a_dot_springs_home_alike_at_any_frame_rate(rate):
    springs = DotSprings(1)
    springs.aims[:], springs.stiffness[:] = 1, 0.04
    for _ in range(rate // 2):
        springs.begin_batch(1)
        springs.advance(1 / rate)
    place = speed = 0
    for _ in range(30):
        speed = (speed + 0.04 * (1 - place)) * 0.88
        place += speed
    assert springs.places[0, 0] == pytest.approx(place)


@pytest.mark.parametrize(
    ("emotion", "eye"),
    list(
        zip(
            ["joy", "trust", "fear", "surprise", "sadness", "disgust", "anger", "anticipation"],
            "◉◎●⊚◯—◉◊",
            strict=True,
        )
    ),
)
def test_each_emotion_has_its_eyes(emotion, eye):
    assert eyes(view(emotion)) == f" {eye}  {eye} "
    assert text(SpriteRun(view(emotion), options=STILL).cells).count(eye) == 2


def test_joy_brightens_with_its_strength():
    shown = [SpriteRun(view(word), options=STILL).cells for word in ("serenity", "joy", "ecstasy")]
    assert [inks_of(cells, "◉✶") for cells in shown] == [{inks.ROSE}, {inks.ROSE_BRIGHT}, {inks.BONE}]


@pytest.mark.parametrize(
    ("golem", "expected"),
    [
        (view(vitality=0.04), " ○  ○ "),
        (view(vitality=0.01), " ·  · "),
        (view(vitality=0.01, dream=Dream(mode=Mode.DREAMING)), " ◇  ◇ "),
        (view(signals={"phi_score": 0.96}), " ✦  ✦ "),
        (view(signals={"phi_score": 0.95}), " ◎  ◎ "),
        (view("wary"), " ●  ● "),
        (view(mood=Mood(label="fear", mortality_emotion="epistemic_vertigo")), " ◌  ◎ "),
        (view(death=Death(died_at=START - 60)), "  †   "),
    ],
)
def test_states_that_override_the_emotion(golem, expected):
    assert eyes(golem) == expected


def test_cogito_leaves_one_eye_a_dot_for_some_seconds():
    show = SpriteRun(view(), 6, 1, SpriteKind.SPECTRE, GENTLE)
    frames = show.run(9, view(mood=Mood(label="trust", trigger="self-evaluation")), rate=10)
    assert (text(frames[40]), text(frames[-1])) == (" ●  · ", " ◎  ◎ ")


def test_a_dream_lingers_after_waking():
    show = SpriteRun(view(dream=Dream(mode=Mode.DREAMING)), options=GENTLE)
    assert "∿" not in text(show.cells)
    frames = show.run(8, view(), rate=10)
    assert "◇" in text(frames[30]) and "◎" in text(frames[-1])


def test_surprise_gasps_for_half_a_second():
    frames = SpriteRun(view()).run(1.2, view("surprise"), rate=20)
    assert "◆" in text(frames[7]) and "◆" not in text(frames[-1])


def test_the_mouth_moves_while_it_speaks():
    frames = SpriteRun(view(), options=GENTLE).run(0.6, view(replies=(Reply("r", START, text="I"),)))
    assert "o" not in text(frames[0]) and "o" in text(frames[-1])


def test_dread_hunches_it_under_dark_motes():
    plain = SpriteRun(view("fear"), options=STILL).cells
    dread = SpriteRun(
        view(mood=Mood(label="fear", mortality_emotion="stochastic_dread")), options=STILL
    ).cells
    eye_rows = [
        next(y for y, row in enumerate(c) if inks.ROSE_BRIGHT in inks_of(row, "●")) for c in (plain, dread)
    ]
    assert eye_rows[1] == eye_rows[0] + 1
    assert inks.DREAM_DEEP in inks_of(dread, "●")


def largest_change(frames):
    return max(int((a != b).sum()) for a, b in pairwise(frames))


@pytest.mark.parametrize(
    "startled",
    [
        view(mood=Mood(label="trust", mortality_emotion="economic_anxiety")),
        view(markers=(SomaticMarker("m", START),)),
    ],
)
def test_flickers_and_ripples_are_left_out_for_the_photosensitive(startled):
    assert largest_change(SpriteRun(view()).run(3, startled)) > 40
    assert largest_change(SpriteRun(view(), options=GENTLE).run(3, startled)) < 25


def test_a_golem_we_know_nothing_of_is_gathering_noise_until_it_speaks():
    show = SpriteRun(None)
    frames = show.run(3, rate=20)
    assert len("".join(text(frames[-1]).split())) > 40
    assert not set(text(frames[-1])) & set("†∿○─")
    assert text(frames[0]) != text(frames[-1])
    assert "◎" in text(show.run(2, view())[-1])


def test_without_a_live_link_it_is_grey_and_motionless_until_the_link_returns():
    show = SpriteRun(view())
    show.run(1)
    show.run(0.5, view(link=LinkStatus.RECONNECTING))
    frozen, beat = show.cells, show.channels.heartbeat_phase
    assert all(frame is frozen for frame in show.run(5))
    assert show.channels.heartbeat_phase == beat
    assert is_grey(frozen) and "∿" not in text(frozen) and "†" not in text(frozen)
    assert "∿" in text(show.run(0.5, view())[-1])


def test_birth_goes_from_noise_to_eyes_to_a_heartbeat():
    show = SpriteRun(view(identity=Identity(golem_id="g", created_at=START)), options=GENTLE)
    frames = [text(frame) for frame in show.run(10, rate=10)]
    seen = [("◎" in frames[n], "∿" in frames[n]) for n in (35, 55, 95)]
    assert seen == [(False, False), (True, False), (True, True)]


def test_death_dissolves_in_sixteen_seconds_and_leaves_a_tombstone():
    frames = SpriteRun(view()).run(20, view(death=Death(died_at=START)), rate=10)
    assert "◎" in text(frames[5])
    assert "───" in text(frames[40]) and "◎" not in text(frames[40])
    assert not any("†" in text(frame) for frame in frames[:155])
    assert "†" in text(frames[-1]) and is_grey(frames[-1]) and frames[-1] is frames[-5]


def test_the_cinematics_are_functions_of_time():
    def frame(sequence, seconds):
        canvas = Canvas.blank(100, 30)
        sequence(canvas, "g-7f3a", seconds)
        return "".join(lines_of(canvas.cells)).replace(" ", "")

    assert frame(birth_death_drawing.birth, 0) == frame(birth_death_drawing.death, 16) == ""
    assert (
        frame(birth_death_drawing.death, 7)
        == frame(birth_death_drawing.death, 7)
        != frame(birth_death_drawing.death, 7.5)
    )
    assert len(frame(birth_death_drawing.birth, 3)) <= 80 < len(frame(birth_death_drawing.birth, 9))


@pytest.mark.parametrize(
    ("golem", "options", "expected"),
    [
        (view(), DrawOptions(), "⠼⢣⠤⠤⠤⠤⠤⠤"),
        (view(), DrawOptions(Glyphs.ASCII), "~-------"),
        (view(link=LinkStatus.STALE), DrawOptions(), "╌╌╌╌╌╌╌╌"),
        (view(), STILL, "steady  "),
        (view(vitality=0.05), STILL, "failing "),
        (view(link=LinkStatus.STALE), STILL, "unheard "),
    ],
)
def test_the_pulse(golem, options, expected):
    assert text(SpriteRun(golem, 8, 1, SpriteKind.PULSE, options).cells) == expected


def test_the_pulse_crosses_its_row_once_a_beat():
    assert text(SpriteRun(view(), 8, 1, SpriteKind.PULSE).run(2.3)[-1]) == "⠤⠤⠤⠤⠼⢣⠤⠤"


GOLEMS = [
    None,
    view("rage", 0.06, oracle=Oracle(coherence=0.1, coherence_delta=1), signals={"aggregate_accuracy": 9}),
    view("disgust", signals={"aggregate_accuracy": 1, "compounding_momentum": 1, "active_count": 1e300}),
    view("ecstasy", link=LinkStatus.STALE),
    view("vigilance", mood=Mood(mortality_emotion="stochastic_dread")),
    view(dream=Dream(mode=Mode.DREAMING)),
    view(death=Death(died_at=START - 6)),
    view(death=Death(died_at=START - 60)),
]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.sampled_from(GOLEMS),
    st.integers(0, 70),
    st.integers(0, 28),
    st.sampled_from(SpriteKind),
    st.builds(
        DrawOptions, st.sampled_from(Glyphs), st.booleans(), st.booleans(), st.sampled_from([0.5, 1, 2])
    ),
)
def test_any_golem_fits_any_region_in_its_glyph_tier(golem, width, height, figure, options):
    cells = SpriteRun(golem, width, height, figure, options).run(0.4, rate=10)[-1]
    assert cells.shape == (height, width)
    assert not (cells & MARK_MASK).any()
    assert options.glyphs is not Glyphs.ASCII or text(cells).isascii()
    assert options.glyphs is Glyphs.BRAILLE or not any("⠀" <= glyph <= "⣿" for glyph in text(cells))
