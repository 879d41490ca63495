from itertools import pairwise

import pytest

from app.canvas import inks
from app.screens.chamber.crystals import strokes_for
from app.screens.chamber.integration import FUNES_SECONDS, IntegrationView
from app.screens.chamber.soft_focus import WORDS
from app.screens.chamber.typing_out import pace_of, strokes_of
from golem.extension.dreams import Crystal, Fragment
from tests.support.dreams import Shown, dream_of

TEXT = "Gas spikes correlate with governance vote deadlines across three protocols."


def harvest(confidence, verdict, **how):
    """The insight at so many seconds after its first letter, and how long its typing takes."""
    crystal = Crystal(id="c", text=TEXT, confidence=confidence, verdict=verdict)
    stage, dream = IntegrationView(), dream_of(crystals=(crystal,))
    Shown(stage, dream, 0)
    return lambda seconds: Shown(stage, dream, FUNES_SECONDS + seconds, **how), strokes_for(crystal)[-1].at


def test_a_confident_insight_types_steadily_at_15_to_20_characters_a_second():
    assert (pace_of(0.7), pace_of(1)) == (15, 20)
    strokes = strokes_of(TEXT, 0.82)
    assert [stroke.right for stroke in strokes] == list(range(len(TEXT) + 1))
    assert 15 <= len(TEXT) / strokes[-1].at <= 20


def test_a_doubtful_one_backspaces_three_characters_and_pauses_for_500_ms():
    strokes = strokes_of(TEXT, 0.38)
    stumble = next(n for n, stroke in enumerate(strokes) if stroke.wrong)
    assert [len(stroke.wrong) for stroke in strokes[stumble : stumble + 6]] == [1, 2, 3, 2, 1, 0]
    gaps = [later.at - earlier.at for earlier, later in pairwise(strokes)]
    assert max(gaps) - min(gaps) == pytest.approx(0.5)
    assert pace_of(0.38) < 15 and strokes[-1].right == len(TEXT)


def test_each_letter_flashes_and_settles_in_300_ms_unless_flashes_are_off():
    at, _ = harvest(1, "staged")
    assert at(0.16).ink("Gas", 2) == inks.BONE
    assert at(0.43).ink("Gas", 2) != WORDS == at(0.46).ink("Gas", 2)
    assert harvest(1, "staged", gentle=True)[0](0.16).ink("Gas", 2) == WORDS


def test_doctrine_turns_to_bone_over_one_second_and_what_is_staged_does_not():
    at, typed = harvest(0.82, "playbook")
    assert "PLAYBOOK" not in at(typed - 0.1).text
    halfway, set_hard = at(typed + 0.5), at(typed + 1.01)
    assert halfway.ink("Gas") == inks.BONE != halfway.ink("correlate", 8)
    assert set_hard.ink("correlate", 8) == inks.BONE and "→ PLAYBOOK" in set_hard.text
    at, typed = harvest(0.38, "staged")
    assert at(typed + 5).ink("Gas") == WORDS and "→ STAGED" in at(typed + 5).text


def test_a_discarded_insight_never_finishes_and_sinks_from_the_bottom_up():
    at, typed = harvest(0.09, "discarded")
    x, y = at(typed).place("Gas")

    def letters(seconds):
        return [sum(map(str.isalpha, line[x : x + 30])) for line in at(typed + seconds).lines[y : y + 2]]

    assert "protocols" not in at(typed).text
    assert letters(1.3)[1] == 0 < letters(1.3)[0]
    assert letters(3) == [0, 0] and "→ DISCARDED" in at(typed + 3).text


def test_in_the_funes_moment_noise_fills_the_screen_and_only_the_pattern_stays():
    stage, dream = (
        IntegrationView(),
        dream_of(fragments=(Fragment(id="f", text="zzzzzzzzzzzzzzzzzz", weight=1),)),
    )
    shown = [Shown(stage, dream, at) for at in (1.45, 2.5, 4)]
    for one, name in zip(shown, ("REMEMBERING", "FORGETTING", "PATTERN PERSISTS"), strict=True):
        assert " ".join(name) in one.text
    noise = [one.text.count("z") for one in shown]
    assert noise[0] > 110 * 32 * 0.7 > noise[1] > noise[2] == 0
    assert len({one.dots_in(inks.BRIGHT) for one in shown}) == 1 < shown[0].dots_in(inks.BRIGHT)
