"""Our figures against scikit-learn's and SciPy's."""

import numpy as np
import pytest
import scipy

from golem.oracle.calibration import Bin, Calibration, calibration, wilson
from golem.oracle.moments import Moments
from tests.support.predictions import START, made, reported, resolved

RNG = np.random.default_rng(6)
CONFIDENCES = {
    "spread": RNG.random(700),
    "empty bins": RNG.uniform(0.62, 0.88, 300),
    "few values": RNG.choice([0.55, 0.65, 0.72, 0.9, 0.95], 400),
    "on the edges": RNG.integers(0, 11, 500) / 10,
    "only 0 and 1": RNG.choice([0.0, 1.0], 60),
    "one sample": np.array([0.8]),
    "one of 0": np.array([0.0]),
    "one of 1": np.array([1.0]),
}


def theirs(hits, confidences, strategy):
    """Observed, stated, and the weighted error. scikit-learn doesn't return its bins' sizes."""
    from sklearn.calibration import calibration_curve  # at the top, every worker would pay a second for it

    observed, stated = calibration_curve(hits, confidences, n_bins=10, strategy=strategy)
    shares = np.linspace(0, 1, 11)
    edges = shares if strategy == "uniform" else np.percentile(confidences, shares * 100)
    sizes = np.bincount(np.searchsorted(edges[1:-1], confidences))
    return observed, stated, np.average(np.abs(observed - stated), weights=sizes[sizes > 0])


def outcomes(confidences):
    return (np.random.default_rng(1).random(len(confidences)) < 0.1 + 0.7 * confidences).astype(int)


@pytest.mark.parametrize("confidences", CONFIDENCES.values(), ids=CONFIDENCES)
def test_calibration_agrees_with_scikit_learn(confidences):
    hits = outcomes(confidences)
    ours = calibration(Bin(1, int(hit), float(sure)) for hit, sure in zip(hits, confidences, strict=True))
    observed, stated, ece = theirs(hits, confidences, "uniform")
    assert [one.observed for one in ours.bins] == pytest.approx(observed)
    assert [one.stated for one in ours.bins] == pytest.approx(stated)
    assert ours.ece == pytest.approx(ece)
    assert ours.worst.error == pytest.approx(np.abs(observed - stated).max())
    assert ours.ace == pytest.approx(theirs(hits, confidences, "quantile")[2])


@pytest.mark.parametrize("confidences", CONFIDENCES.values(), ids=CONFIDENCES)
def test_the_stored_sums_give_the_same_figures_as_the_predictions(confidences):
    from sklearn.metrics import accuracy_score

    hits, residuals = outcomes(confidences), np.random.default_rng(2).gamma(2, 3, len(confidences))
    news = []
    for n, (hit, sure, residual) in enumerate(zip(hits, confidences, residuals, strict=True)):
        at, domain = START + 4000 * n, "abc"[n % 3]
        news += [made(n, float(sure), at, domain), resolved(n, bool(hit), at, domain, float(residual))]
    whole = reported(news).whole
    assert whole.accuracy == pytest.approx(accuracy_score(np.ones_like(hits), hits))
    assert whole.calibration.ece == pytest.approx(theirs(hits, confidences, "uniform")[2])
    # Its bins are cut between thousandths of confidence.
    assert whole.calibration.ace == pytest.approx(theirs(hits, confidences, "quantile")[2], abs=0.005)
    assert (whole.residuals.mean, whole.residuals.std) == pytest.approx((residuals.mean(), residuals.std()))
    assert whole.scaled.mean == pytest.approx(residuals.mean() / 2)
    assert sum(reading.size for reading in whole.timeline) == sum(whole.shape) == len(hits)


@pytest.mark.parametrize("offset", [0, 1e6])
@pytest.mark.parametrize("size", [2, 3, 500])
def test_moments_agree_with_scipy_however_they_are_merged(size, offset):
    values = np.random.default_rng(size).lognormal(size=size) + offset
    parts = [Moments(), Moments(), Moments()]
    for index, value in enumerate(values.tolist()):
        parts[index * index % 3] = parts[index * index % 3].including(value)
    ours = sum(parts, Moments())
    expected = (values.mean(), values.std(), scipy.stats.skew(values), scipy.stats.kurtosis(values))
    assert (ours.mean, ours.std, ours.skew, ours.kurtosis) == pytest.approx(expected, rel=1e-6, abs=1e-6)


def test_chance_is_what_a_perfect_forecaster_seldom_exceeds():
    rng, stated = np.random.default_rng(3), (0.55, 0.65, 0.75, 0.85)
    records = [calibration(Bin(25, int(rng.binomial(25, p)), 25 * p) for p in stated) for _ in range(600)]
    assert 0.02 < np.mean([record.ece > record.chance for record in records]) < 0.1


def test_what_cannot_be_known_is_none():
    one = Moments().including(3.0).including(1e200).including(float("nan"))
    assert (one.count, one.mean, one.std, one.skew, one.kurtosis) == (1, 3.0, 0.0, None, None)
    assert (Moments().mean, Moments().std, wilson(0, 0), calibration([])) == (None, None, None, Calibration())


@pytest.mark.parametrize(("hits", "size"), [(0, 1), (1, 1), (0, 40), (40, 40), (7, 12), (640, 847)])
def test_intervals_agree_with_scipy(hits, size):
    assert wilson(hits, size) == pytest.approx(
        scipy.stats.binomtest(hits, size).proportion_ci(method="wilson")
    )
