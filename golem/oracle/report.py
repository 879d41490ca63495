"""What our record says of a Golem's predictions, and where that differs from what it says itself."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Final

from msgspec import Struct

from golem.history import DAY
from golem.oracle.calibration import BINS, Calibration, calibration, wilson
from golem.oracle.grades import is_thin
from golem.oracle.ledger import GRAINS, RAW_SECONDS, Period, PredictionLedger
from golem.oracle.moments import Moments
from golem.oracle.tally import RESIDUAL_BINS, PredictionTally, Streak, merged
from golem.state import Accuracy

LONGEST_SPAN: Final = 90 * DAY
MAX_PERIODS: Final = 90
YOUNG_PERIOD_SIZE: Final = 20  # a young record's periods are widened to hold about this many predictions
ACCURACY_TOLERANCE: Final = 0.02
ECE_TOLERANCE: Final = 0.03
ALL: Final = ""


class PeriodScore(Struct, frozen=True):
    """One period. Its figures are None where nothing was resolved."""

    size: int = 0
    hits: int = 0
    ece: float | None = None
    error: float | None = None  # the root mean square of the scaled residuals
    regime: str | None = None

    @property
    def accuracy(self) -> float | None:
        return self.hits / self.size if self.size else None

    @classmethod
    def of(cls, tallies: Sequence[PredictionTally]) -> "PeriodScore":
        """Score a period's tallies without merging them, since a report has hundreds of these."""
        size = hits = claims = count = 0
        squares = 0.0
        gaps, regimes = [0.0] * BINS, defaultdict[str, int](int)
        for tally in tallies:
            size, hits, scaled = size + tally.size, hits + tally.hits, tally.scaled
            count += scaled.count
            squares += scaled.m2 + scaled.count * scaled.centre**2
            for index, (made, held, stated) in tally.bins.items():
                claims += made
                gaps[index] += stated - held
            for name, times in tally.regimes.items():
                regimes[name] += times
        return cls(
            size,
            hits,
            sum(map(abs, gaps)) / claims if claims else None,
            (squares / count) ** 0.5 if count else None,
            max(regimes, key=regimes.__getitem__, default=None),
        )


class Scores(Struct, frozen=True, kw_only=True):
    """One category, or all of them, over the whole record."""

    name: str = ALL
    size: int = 0
    hits: int = 0
    calibration: Calibration = Calibration()
    residuals: Moments = Moments()
    scaled: Moments = Moments()
    shape: tuple[int, ...] = ()
    streak: Streak = Streak()
    regimes: tuple[tuple[str, Streak], ...] = ()
    timeline: tuple[PeriodScore, ...] = ()
    week: PeriodScore = PeriodScore()  # these three end at its latest prediction
    day: PeriodScore = PeriodScore()
    day_before: PeriodScore = PeriodScore()

    @property
    def accuracy(self) -> float | None:
        return self.hits / self.size if self.size else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return wilson(self.hits, self.size)

    def disputed(self, own: Accuracy | None) -> tuple[float | None, float | None]:
        """The Golem's own accuracy and ECE, each only if our week can't bear it out."""
        week = self.week
        if own is None or is_thin(week.size) or (interval := wilson(week.hits, week.size)) is None:
            return None, None
        accuracy, ece = own.accuracy_7d, own.calibration_ece
        if accuracy is not None and (
            interval[0] <= accuracy <= interval[1]
            or abs(accuracy - week.hits / week.size) <= ACCURACY_TOLERANCE
        ):
            accuracy = None
        tolerance = max(ECE_TOLERANCE, (interval[1] - interval[0]) / 2)
        return accuracy, None if ece is None or week.ece is None or abs(ece - week.ece) <= tolerance else ece


class Report(Struct, frozen=True, kw_only=True):
    whole: Scores = Scores()
    categories: tuple[Scores, ...] = ()  # the most accurate first
    first_at: float | None = None
    last_at: float | None = None
    start: float = 0.0  # of the timelines
    step: float = DAY

    def of(self, category: str) -> Scores:
        return next((scores for scores in self.categories if scores.name == category), self.whole)

    @property
    def end(self) -> float:
        return self.start + self.step * len(self.whole.timeline)


def timeline_grain(ledger: PredictionLedger) -> int:
    """The shortest periods that still reach back to the start of the record; days from a week on."""
    span = (ledger.last_at or 0) - (ledger.first_at or 0)
    return next(step for step, kept in GRAINS.items() if span < min(kept - step, RAW_SECONDS) or step == DAY)


def periods_wanted(ledger: PredictionLedger) -> dict[int, float]:
    """For each length of period, the time from which `report` needs its sums."""
    end = ledger.last_at or 0
    wanted = {3600: end - 2 * DAY, 86400: end - RAW_SECONDS}
    return wanted | {timeline_grain(ledger): end - LONGEST_SPAN}


def report(ledger: PredictionLedger, periods: Mapping[Period, PredictionTally]) -> Report:
    if ledger.first_at is None or ledger.last_at is None:
        return Report()
    end, grain = ledger.last_at, timeline_grain(ledger)
    whole = merged(book.tally for book in ledger.books.values())
    last = int(end // grain)
    grains = min(last - int(ledger.first_at // grain) + 1, int(LONGEST_SPAN // grain))
    most = MAX_PERIODS if grain == DAY else min(max(whole.size // YOUNG_PERIOD_SIZE, 8), MAX_PERIODS)
    width = -(-grains // most)
    count = -(-grains // width)
    step, start = width * grain, (last + 1 - count * width) * grain
    sums: defaultdict[tuple[str, int | str], list[PredictionTally]] = defaultdict(list)
    for (length, began, name), tally in periods.items():
        if length == grain and began >= start:
            sums[name, (began - start) // step].append(tally)
        if length == DAY and began > end - RAW_SECONDS:
            sums[name, "week"].append(tally)
        if length == 3600 and began > end - 2 * DAY:
            sums[name, "day" if began > end - DAY else "day_before"].append(tally)

    def scores(name: str, tally: PredictionTally, names: Sequence[str]) -> Scores:
        def reading(when: int | str) -> PeriodScore:
            return PeriodScore.of([part for one in names for part in sums[one, when]])

        book = ledger.books.get(name)
        return Scores(
            name=name,
            size=tally.size,
            hits=tally.hits,
            calibration=calibration(tally.bins.values()),
            residuals=tally.residuals,
            scaled=tally.scaled,
            shape=tuple(tally.shape.get(index, 0) for index in range(RESIDUAL_BINS)),
            streak=book.streak if book else Streak(),
            regimes=tuple(sorted(book.regimes.items(), key=lambda row: -row[1].size)) if book else (),
            timeline=tuple(map(reading, range(count))),
            week=reading("week"),
            day=reading("day"),
            day_before=reading("day_before"),
        )

    categories = [scores(name, book.tally, [name]) for name, book in ledger.books.items()]
    return Report(
        whole=scores(ALL, whole, list(ledger.books)),
        categories=tuple(sorted(categories, key=lambda one: (-(one.accuracy or 0), one.name))),
        first_at=ledger.first_at,
        last_at=end,
        start=start,
        step=step,
    )
