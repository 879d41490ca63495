"""Predictions as the recorder hears them."""

from golem.events.oracle import PredictionCreated, PredictionResolved
from golem.oracle.ledger import HeardPrediction, LedgerUpdate, PredictionLedger
from golem.oracle.report import report

START = 1_800_000_000.0


def made(name, confidence=0.8, at=START, domain="price", reach=1.0):
    return HeardPrediction(
        str(name), PredictionCreated(str(name), domain, confidence, 100 - reach, 100 + reach), at
    )


def resolved(name, hit=True, at=START, domain="price", residual=0.25, regime="calm_bull"):
    event = PredictionResolved(str(name), domain, 100.0, 100 + residual, residual, hit)
    return HeardPrediction(str(name), event, at, int(at - START), regime)


def both(hits, first=0, start=START, every=1.0):
    pairs = (
        (made(n, at=start + i * every), resolved(n, bool(hit), start + i * every))
        for i, (n, hit) in enumerate(enumerate(hits, first))
    )
    return [heard for pair in pairs for heard in pair]


def posted(news):
    posting = LedgerUpdate(PredictionLedger(), {})
    for heard in news:
        posting.enter(heard)
    return posting


def reported(news):
    posting = posted(news)
    return report(posting.ledger, posting.periods)
