import math

import pytest

from app.spectre.channels import RATES, ChannelBank, Channels
from app.spectre.emotions import Emotion
from app.spectre.targets import DeclineStage, targets
from app.spectre.words import feeling
from golem.state import Dream, GolemState, Heartbeat, Mood, Prediction, Vitality
from golem.state.activity import Inference
from golem.values import Mode, Pad, Phase
from golem.view import LinkStatus
from tests.support.creatures import SpriteRun, view

SHEET_RATES = (
    *(8, 8, 8, 6, 10, 12, 10, 15, 1.5, 2, 1, 0.8, 1.2, 0.15, 0.12, 0.2),
    *(0.1, 0.08, 0.03, 0.05, 0.04, 0.06, 0, 0.15, 0.1, 0.08, 1.5, 0.2, 1, 6, 1.2, 0.15),
)


def eased(target, steps, seconds):
    bank = ChannelBank(1)
    bank.start(0, Channels(*[0.0] * 32))
    bank.aim(0, target)
    for _ in range(steps):
        bank.ease(seconds / steps)
    return bank.read(0)


@pytest.mark.parametrize("frames", [1, 7, 60])
def test_each_channel_eases_at_its_own_rate_whatever_the_frame_rate(frames):
    assert RATES == SHEET_RATES
    expected = Channels(*(1 - math.exp(-rate * 0.5) for rate in SHEET_RATES))
    assert eased([1] * 32, frames, 0.5) == pytest.approx(expected._replace(emotion_label=1, fsm_phase=1))


def test_a_discrete_channel_flips_halfway_through_its_fade():
    anger, half = Channels(emotion_label=Emotion.ANGER), math.log(2) / 6
    assert eased(anger, 8, half * 0.99).emotion_label == Emotion.NONE
    assert eased(anger, 8, half * 1.01).emotion_label == Emotion.ANGER


@pytest.mark.parametrize(("arousal", "period"), [(0, 4), (1, 2), (-1, 6)])
def test_the_heart_runs_free_at_the_pace_of_arousal(arousal, period):
    show = SpriteRun(view(mood=Mood(pad=Pad(0, arousal, 0))))
    show.run(1.5, rate=20)
    assert show.channels.heartbeat_phase == pytest.approx(math.tau * 1.5 / period)


def test_a_new_viewer_starts_at_the_present_values_and_then_eases():
    show = SpriteRun(view(vitality=0.2))
    assert show.channels == targets(show.view)
    show.run(5.1, view(vitality=0.9), rate=20)
    assert show.channels.vitality_composite == pytest.approx(0.9 - 0.7 / math.e, abs=0.01)


def test_the_first_news_of_a_golem_is_not_eased_in():
    show = SpriteRun(None)
    show.run(0.3, view(vitality=0.2))
    assert show.channels.vitality_composite == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("phase", "dots", "noise", "scanlines"),
    [
        (Phase.THRIVING, 80, 0.003, 0.12),
        (Phase.STABLE, 68, 0.004, 0.14),
        (Phase.CONSERVATION, 40, 0.008, 0.2),
        (Phase.DECLINING, 20, 0.015, 0.3),
        (Phase.TERMINAL, 10, 0.02, 0.5),
    ],
)
def test_the_reported_phase_sets_the_wear(phase, dots, noise, scanlines):
    goal = targets(view(vitality=Vitality(composite=0.45, phase=phase)))
    assert (goal.phase_density * 80, goal.noise_floor, goal.scanline_intensity) == (dots, noise, scanlines)


def test_corruption_runs_from_nothing_to_a_quarter():
    rates = [targets(view(vitality=level)).corruption_rate for level in (0.9, 0.1, 0.0)]
    assert rates == pytest.approx([0, 0.15, 0.25])


def test_a_dream_calms_the_tube():
    goal = targets(view(vitality=0.05, dream=Dream(mode=Mode.DREAMING)))
    assert (goal.dream_alpha, goal.noise_floor, goal.scanline_intensity) == (1, 0.004, 0.05)


def test_oracle_channels_are_zero_until_it_has_predicted():
    signals = {"surprise_rate": 0.5, "compounding_momentum": 0.9, "accuracy_trend": -0.3, "active_count": 12}
    assert targets(view(signals=signals))[26:] == (0,) * 6
    predicted = view(
        signals=signals, predictions=(Prediction("p", 0, status="resolved", within_interval=True),)
    )
    assert targets(predicted)[26:] == (1, -0.3, 0.5, 0.5, 0, 0.9)


def test_activity_ends_with_the_link():
    busy = {"heartbeat": Heartbeat(phase="gate"), "inference": Inference(active=True)}
    live, stale = targets(view(**busy)), targets(view(link=LinkStatus.STALE, **busy))
    assert (live.fsm_phase, live.inference_glow) == (DeclineStage.DECIDING, 1)
    assert (stale.fsm_phase, stale.inference_glow) == (DeclineStage.IDLE, 0)


@pytest.mark.parametrize(
    ("mood", "word"),
    [
        (Mood(), None),
        (Mood(label="fear", intensity="intense"), "terror"),
        (Mood(label="joy", strength=0.1), "serenity"),
        (Mood(label="grief", intensity="mild"), "grief"),
        (Mood(pad=Pad(-0.5, 0.5, 0.5)), "anger"),
        (Mood(label="quiet_hope", pad=Pad(0.5, 0.5, 0.5)), "quiet hope"),
    ],
)
def test_a_mood_has_a_plain_word(mood, word):
    assert feeling(GolemState(mood=mood)) == word
