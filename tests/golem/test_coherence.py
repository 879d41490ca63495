import math

import pytest

from golem.coherence import Aura, accuracy_of, breathing, coherence, coherence_of, is_learning, phi
from golem.state import Accuracy, GolemState, Oracle, Prediction
from golem.values import Phase


@pytest.mark.parametrize(
    ("accuracy", "ece", "momentum", "expected"),
    [(1, 0, 1, 1), (1, 0.1, 0, 0.5), (0, 0, 0, 0.3), (0, 0.5, 1, 0.2), (0.8, 0.05, 0.5, 0.65), (7, -1, 9, 1)],
)
def test_coherence_weighs_accuracy_calibration_and_momentum(accuracy, ece, momentum, expected):
    assert coherence(accuracy, ece, momentum) == pytest.approx(expected)


def test_thresholds_are_exclusive():
    orders = [Aura.of(score) for score in (0.399, 0.4, 0.7, 0.701)]
    assert orders == [Aura.TURBULENT, Aura.UNSETTLED, Aura.UNSETTLED, Aura.COHERENT]
    assert [is_learning(delta) for delta in (None, 0.01, 0.0101)] == [False, False, True]


@pytest.mark.parametrize(("phase", "amplitude"), list(zip(Phase, (0.15, 0.15, 0.1, 0.05, 0), strict=True)))
def test_second_harmonic_follows_the_trend_and_fades_with_the_phase(phase, amplitude):
    angle, base = math.pi / 4, math.sin(math.pi / 4)
    assert breathing(angle, 0.0, phase) == pytest.approx(base + amplitude)
    assert breathing(angle, -0.001, phase) == pytest.approx(base - amplitude)
    assert breathing(angle, None, phase) == base


def test_phi_is_a_product():
    assert phi(0.8, 0.5, 0.25) == pytest.approx(0.3)


def test_a_golem_without_predictions_has_neither_accuracy_nor_coherence():
    assert (accuracy_of(GolemState()), coherence_of(GolemState())) == (None, None)


def test_accuracy_falls_back_to_the_last_fifty_resolved():
    predictions = tuple(Prediction(str(n), n, within_interval=n >= 70) for n in range(100))
    assert accuracy_of(GolemState(predictions=(*predictions, Prediction("open", 101)))) == 0.6


def test_its_own_score_wins_over_the_formula():
    domains = {"fees": Accuracy(0, accuracy_7d=0.8, calibration_ece=0.05)}
    assert coherence_of(GolemState(oracle=Oracle(domains=domains))) == pytest.approx(0.55)
    assert coherence_of(GolemState(oracle=Oracle(domains=domains, coherence=0.2))) == 0.2
