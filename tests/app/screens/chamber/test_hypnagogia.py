from collections import Counter

import numpy as np
import pytest

from app.canvas import inks
from app.screens.chamber import forms, sleep_transition
from app.screens.chamber.backdrop import crossings
from app.screens.chamber.drone import SILENCE, drone_of
from app.screens.chamber.fragments import SURFACE_SECONDS, DriftingFragments, drawn
from app.screens.chamber.hypnagogia import HypnagogiaView
from app.screens.chamber.soft_focus import WORDS
from golem.extension.dreams import Flash, Fragment
from tests.support.dreams import Shown, dream_of

GAS = Fragment(id="gas", text="When gas exceeds…", weight=0.9)
ETH = Fragment(id="eth", text="ETH correlation with…", weight=0.1, from_dead=True)
CONNECTED = dream_of(
    fragments=(GAS, ETH), flashes=(Flash(id="f", first="gas", second="eth", hypothesis="Gas leads ETH"),)
)


def test_four_distinct_forms_follow_each_other_every_four_to_six_seconds():
    assert 4 <= forms.FORM_SECONDS <= 6
    turns = [forms.form_at(n * forms.FORM_SECONDS)[0] for n in range(5)]
    assert turns == ["tunnel", "spiral", "lattice", "cobweb", "tunnel"]
    assert len({crossings(forms.form(name, 60, 20, 0)).tobytes() for name in forms.FORMS}) == 4


def test_a_form_melts_into_the_next_without_a_jump():
    fields = [forms.phosphenes(40, 12, step / 20) for step in range(420)]
    assert np.abs(np.diff(fields, axis=0)).mean(axis=(1, 2)).max() < 0.15


def test_as_sleep_deepens_phosphenes_rise_frames_dissolve_and_eyes_unfocus():
    assert sleep_transition.opacity_at(0) == 0.2
    assert 0.7 <= sleep_transition.opacity_at(1) <= 0.8
    shown = [Shown(HypnagogiaView(), dream_of(), 0, progress=depth) for depth in (0, 0.3, 0.6, 1)]
    assert [one.lines[2][5] for one in shown[:3]] == ["─", "╌", "·"]
    assert "LAST TICK" not in shown[3].text
    assert [eye for one in shown for eye in "◉◎◇" if eye in one.text] == ["◉", "◉", "◎", "◇"]


def test_what_it_dwelt_on_surfaces_most_until_another_topic_is_incubated():
    def shares(topic):
        return Counter(drawn([GAS, ETH], topic, luck / 1000).id for luck in range(1000))

    assert shares("")["gas"] == pytest.approx(900, abs=2)
    assert shares("Correlation")["eth"] > 4 * shares("")["eth"]


def test_a_fragment_drifts_upward_whole_for_two_seconds():
    drift = DriftingFragments()
    seen = [one for step in range(1300) for one in drift.at([GAS], "", 1, step / 100, False)]
    born = next(n for n in range(1, len(seen)) if seen[n].risen < seen[n - 1].risen)
    life = seen[born : born + 390]
    assert sum(one.presence == 1 for one in life) == pytest.approx(200, abs=2)
    assert life[int(SURFACE_SECONDS * 100)].risen < life[280].risen


def test_no_digit_of_a_fragment_dissolves():
    dream = dream_of(fragments=(Fragment(id="x", text="it lost 1234.56 today…", weight=1),))
    stage = HypnagogiaView()
    texts = [Shown(stage, dream, step / 5, size=(80, 12)).text for step in range(30)]
    assert any("1234.56" in text for text in texts)
    assert not any(set(text.replace("1234.56", "")) & set("23456") for text in texts)


def test_a_connection_flashes_in_bone_for_200_ms_and_only_once():
    stage = HypnagogiaView()
    lit = [step for step in range(400) if step % 20 == 0 or 95 < step < 110]
    lit = [step for step in lit if Shown(stage, CONNECTED, step / 20 + 0.01).dots_in(inks.BONE)]
    assert lit == [100, 101, 102, 103]


def test_photosensitive_mode_leaves_the_thread_without_the_flash():
    stage = HypnagogiaView()
    Shown(stage, CONNECTED, 0, gentle=True)
    shown = Shown(stage, CONNECTED, 5.1, gentle=True)
    assert shown.dots_in(inks.BONE) == 0 < shown.dots_in(inks.BONE_DIM)
    assert "Gas leads ETH" in shown.foot


def test_the_dead_carry_a_dagger_and_shed_ash():
    shown = Shown(HypnagogiaView(), dream_of(fragments=(ETH,)), 0, still=True)
    assert "† ETH correlation" in shown.text
    assert shown.dots_in(inks.ASH)


def test_words_are_at_85_percent_to_the_nearest_sixteenth():
    assert inks.parts(WORDS) == (inks.BRIGHT, inks.VOID, round(0.15 * 16))


def test_the_drone_is_lowest_in_nrem_dissonant_in_rem_and_quiet_at_the_threshold():
    onset, nrem, rem, harvest = map(drone_of, ("hypnagogic_onset", "nrem", "rem", "integration"))

    def semitones(drone):
        return {round(12 * np.log2(high / low)) % 12 for low in drone.hertz for high in drone.hertz}

    assert nrem.hertz[0] < min(onset.hertz[0], rem.hertz[0], harvest.hertz[0])
    assert {1, 6} <= semitones(rem) and not {1, 6} & semitones(harvest)
    assert onset.loudness < min(nrem.loudness, rem.loudness, harvest.loudness)
    assert drone_of(None) == drone_of("lucid") == SILENCE
