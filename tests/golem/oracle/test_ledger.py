from random import Random

import pytest
from msgspec.structs import replace

from golem.history import DAY
from golem.oracle.grades import Grade, Level, accuracy_grade, bias_of, ece_grade, is_thin, level_earned
from golem.oracle.moments import Moments
from golem.oracle.tally import Streak
from golem.state import Accuracy
from tests.support.predictions import START, both, made, posted, reported, resolved


def test_grades_at_their_boundaries():
    good, fair, poor = Grade
    assert [accuracy_grade(share) for share in (0.701, 0.7, 0.5, 0.499)] == [good, fair, fair, poor]
    assert [ece_grade(ece) for ece in (0.0499, 0.05, 0.1, 0.1001)] == [good, fair, fair, poor]
    assert [is_thin(size) for size in (29, 30)] == [True, False]


@pytest.mark.parametrize(
    ("size", "hits", "level"),
    [
        *((0, 0, Level.NOVICE), (49, 49, Level.NOVICE), (50, 0, Level.INTERMEDIATE)),
        *((199, 199, Level.INTERMEDIATE), (200, 110, Level.INTERMEDIATE), (200, 111, Level.EXPERT)),
    ],
)
def test_levels_at_their_boundaries(size, hits, level):
    assert level_earned(size, hits) is level


def test_a_level_passed_through_within_a_batch_is_reached():
    posting = posted(both([1] * 200 + [0] * 200))
    assert (posting.peak, posting.ledger.level) == (Level.EXPERT, Level.INTERMEDIATE)


def test_a_negative_residual_is_over_prediction():
    assert [bias_of(Moments(100, mean, 100.0)) for mean in (-0.2, -0.19, 0.2)] == ["cool", "neutral", "warm"]


def test_the_pulse_follows_the_accuracy_of_the_last_twenty():
    streak = Streak()
    for hit in [False, True, *[True] * 18]:
        streak = streak.including(hit)
    assert (streak.pulse(True), streak.pulse(False)) == (1, 0)
    streak = streak.including(True)
    assert (streak.pulse(True), streak.pulse(False)) == (0, -1)


@pytest.mark.parametrize("seed", range(5))
def test_any_order_and_any_repetition_count_each_prediction_once(seed):
    rng = Random(seed)
    news = both([rng.random() < 0.7 for _ in range(60)])
    heard = news + rng.choices(news, k=150)
    rng.shuffle(heard)
    ours, plain = reported(heard).whole, reported(news).whole
    assert (ours.size, ours.hits, ours.calibration.size, ours.shape) == (60, plain.hits, 60, plain.shape)
    assert ours.calibration.ece == pytest.approx(plain.calibration.ece)


def test_an_outcome_without_its_confidence_counts_for_accuracy_only():
    whole = reported([resolved("a"), made("b"), resolved("b", False), made("open")]).whole
    assert (whole.size, whole.accuracy, whole.calibration.size, whole.calibration.ece) == (2, 0.5, 1, 0.8)


def test_without_a_verdict_the_interval_decides():
    news = [
        made(1),
        resolved(1, None, residual=0.9),
        resolved(2, None, residual=1.1),
        made(2),
        resolved(3, None),
    ]
    assert (reported(news).whole.size, reported(news).whole.hits) == (2, 1)


def test_a_restarted_golem_may_use_an_id_again():
    first, again = [made(1), resolved(1)], [made(1, 0.6, START + 60), resolved(1, False, START + 70)]
    whole = reported([*first, again[0], *first, again[1], *first, *again]).whole
    assert (whole.size, whole.hits, [one.stated for one in whole.calibration.bins]) == (2, 1, [0.6, 0.8])


def test_a_long_record_is_told_by_the_day_for_ninety_days():
    report = reported(both([1, 0] * 120, every=DAY / 2))
    assert (report.step, len(report.whole.timeline)) == (DAY, 90)
    assert report.whole.timeline[5].size == 2 and 12 <= report.whole.week.size <= 14


def test_its_own_figures_are_disputed_only_beyond_chance():
    scores, own = reported(both([1, 1, 1, 0] * 50)).of("price"), Accuracy(0, 0.78, calibration_ece=0.06)
    assert scores.disputed(own) == (None, None)
    assert scores.disputed(replace(own, accuracy_7d=0.9, calibration_ece=0.2)) == (0.9, 0.2)
    assert reported(both([0] * 29)).whole.disputed(own) == (None, None)
