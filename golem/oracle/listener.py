"""Picks the predictions out of a Golem's events, each with the market regime of its moment."""

from golem.events.heartbeat import MarketObservation, RegimeChange
from golem.events.oracle import PredictionCreated, PredictionResolved
from golem.items import Envelope
from golem.oracle.ledger import HeardPrediction


class PredictionListener:
    """Collects predictions. It follows the regime itself: in a replay the state already has today's."""

    def __init__(self, regime: str | None = None) -> None:
        self._regime = regime

    def hear(self, envelope: Envelope, event_id: str, at: float) -> HeardPrediction | None:
        event = envelope.event
        if isinstance(event, PredictionCreated | PredictionResolved):
            return HeardPrediction(
                event.prediction_id or f"event {event_id}", event, at, envelope.tick, self._regime
            )
        if isinstance(event, MarketObservation):
            self._regime = event.regime or self._regime
        elif isinstance(event, RegimeChange):
            self._regime = event.after or self._regime
        return None
