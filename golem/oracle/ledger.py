"""Joins each confidence to its outcome by id, and counts each once however often it is heard."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Final, NamedTuple

from msgspec import Struct

from golem.events.oracle import PredictionCreated, PredictionEvent, PredictionResolved
from golem.history import DAY, HOUR
from golem.oracle.grades import Level, level_earned
from golem.oracle.moments import LARGEST
from golem.oracle.tally import PredictionTally, Streak
from golem.text import MAX_WORD_CHARS, inert

RAW_SECONDS: Final = 7 * DAY
# The length of a period, and how long its sums are kept. Days are those of UTC.
GRAINS: Final = {60: 4 * HOUR, 900: 2 * DAY, 3600: 8 * DAY, 86400: float("inf")}
MAX_CATEGORIES: Final = 24
MAX_REGIMES: Final = 16
OTHER: Final = "other"
UNKNOWN_REGIME: Final = "unknown"
CLOCK_SLACK_SECONDS: Final = 2.0  # a replay's times move a little with our estimate of its clock

Period = tuple[int, int, str]  # length, start, category


class HeardPrediction(NamedTuple):
    id: str
    event: PredictionEvent
    at: float
    tick: int | None = None
    regime: str | None = None


class PredictionRecord(Struct):
    """One prediction, as far as we have heard of it."""

    id: str
    category: str
    at: float  # when it was resolved, or else made
    tick: int | None = None  # in which it was resolved
    made_at: float | None = None
    confidence: float | None = None
    low: float | None = None
    high: float | None = None
    predicted: float | None = None
    actual: float | None = None
    residual: float | None = None
    hit: bool | None = None
    pulse: int | None = None  # None until it is resolved
    regime: str | None = None

    @property
    def scaled(self) -> float | None:
        """The residual in widths of the stated interval: a centred interval ends at -0.5 and 0.5."""
        if self.residual is None or self.low is None or self.high is None or self.high <= self.low:
            return None
        scaled = self.residual / (self.high - self.low)
        return scaled if abs(scaled) < LARGEST else None


class CategoryRecord(Struct):
    """One category's whole record."""

    tally: PredictionTally
    streak: Streak = Streak()
    regimes: dict[str, Streak] = {}


class PredictionLedger(Struct, omit_defaults=True):
    books: dict[str, CategoryRecord] = {}
    first_at: float | None = None
    last_at: float | None = None
    forgotten_until: float = 0.0  # older predictions are in the sums, and no longer known by id
    pruned_at: float = 0.0

    @property
    def level(self) -> Level:
        tallies = [book.tally for book in self.books.values()]
        return level_earned(sum(one.size for one in tallies), sum(one.hits for one in tallies))


class LedgerUpdate:
    """Enters events in a ledger. `known` holds the stored forecasts that share their ids."""

    def __init__(self, ledger: PredictionLedger, known: dict[str, PredictionRecord]) -> None:
        self.ledger = ledger
        self.changed: dict[str, PredictionRecord] = {}
        self.periods: defaultdict[Period, PredictionTally] = defaultdict(
            PredictionTally
        )  # to add to the stored sums
        self.peak = ledger.level  # the highest level passed through, wherever a batch happens to end
        self._known = known

    def enter(self, heard: HeardPrediction) -> None:
        if heard.at <= self.ledger.forgotten_until:
            return
        old = self.changed.get(heard.id) or self._known.get(heard.id)
        if isinstance(heard.event, PredictionCreated):
            self._made(heard, heard.event, old)
        elif isinstance(heard.event, PredictionResolved):
            self._resolved(heard, heard.event, old)

    def _made(self, heard: HeardPrediction, event: PredictionCreated, old: PredictionRecord | None) -> None:
        confidence = event.confidence if event.confidence is not None and 0 <= event.confidence <= 1 else None
        claim = (confidence, event.interval_low, event.interval_high)
        if old is not None and (old.made_at is not None or heard.at > old.at + CLOCK_SLACK_SECONDS):
            if heard.at < old.at or (
                old.made_at is not None and claim == (old.confidence, old.low, old.high)
            ):
                return
            # A restarted Golem may number its predictions anew.
            if old.pulse is not None:
                old.id = f"{old.id}@{old.at:.3f}"
                self.changed[old.id] = old
            old = None
        forecast = self.changed[heard.id] = old or PredictionRecord(heard.id, self._category(event), heard.at)
        forecast.made_at = heard.at
        forecast.confidence, forecast.low, forecast.high = claim
        if forecast.hit is not None:
            self._count_claim(forecast, forecast.hit)
        elif forecast.pulse is not None:
            self._judge(forecast)

    def _resolved(
        self, heard: HeardPrediction, event: PredictionResolved, old: PredictionRecord | None
    ) -> None:
        if old is not None and (old.pulse is not None or heard.at < old.at - CLOCK_SLACK_SECONDS):
            return
        forecast = self.changed[heard.id] = old or PredictionRecord(heard.id, self._category(event), heard.at)
        forecast.category = self._category(event) if event.domain else forecast.category
        forecast.at, forecast.tick, forecast.regime = heard.at, heard.tick, heard.regime
        forecast.predicted, forecast.actual, forecast.residual = event.predicted, event.actual, event.residual
        if event.actual is not None and event.predicted is not None and event.residual is None:
            forecast.residual = event.actual - event.predicted
        forecast.hit, forecast.pulse = event.within_interval, 0
        self._judge(forecast)

    def _judge(self, forecast: PredictionRecord) -> None:
        """Judge a prediction by the Golem's verdict, else its interval. With neither it is not counted."""
        if forecast.hit is None:
            if forecast.low is None or forecast.high is None or forecast.actual is None:
                return
            forecast.hit = forecast.low <= forecast.actual <= forecast.high
        ledger, hit = self.ledger, forecast.hit
        book = ledger.books.setdefault(forecast.category, CategoryRecord(PredictionTally()))
        regime = forecast.regime or UNKNOWN_REGIME
        regime = regime if regime in book.regimes or len(book.regimes) < MAX_REGIMES else OTHER
        forecast.pulse, book.streak = book.streak.pulse(hit), book.streak.including(hit)
        book.regimes[regime] = book.regimes.get(regime, Streak()).including(hit)
        for tally in (book.tally, *self._periods_of(forecast)):
            tally.add_outcome(hit, forecast.residual, regime)
        self._count_claim(forecast, hit)
        ledger.first_at = min(ledger.first_at or forecast.at, forecast.at)
        ledger.last_at = max(ledger.last_at or forecast.at, forecast.at)
        if self.peak is not Level.EXPERT:
            self.peak = max(self.peak, ledger.level)

    def _count_claim(self, forecast: PredictionRecord, hit: bool) -> None:
        confidence, scaled = forecast.confidence, forecast.scaled
        self.ledger.books[forecast.category].tally.add_claim(hit, confidence, scaled, fine=True)
        for tally in self._periods_of(forecast):
            tally.add_claim(hit, confidence, scaled, fine=False)

    def _periods_of(self, forecast: PredictionRecord) -> Iterator[PredictionTally]:
        return (self.periods[step, int(forecast.at // step * step), forecast.category] for step in GRAINS)

    def _category(self, event: PredictionEvent) -> str:
        name, books = inert(event.domain or OTHER, MAX_WORD_CHARS), self.ledger.books
        return name if name in books or len(books) < MAX_CATEGORIES else OTHER
