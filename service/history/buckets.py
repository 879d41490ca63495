"""Figures tallied by time at several grains, so that a year's chart reads as few rows as an hour's."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from golem.history import DAY, FLOWS, HOUR, Curve
from golem.state import Gap

# Seconds in a bucket, and for how long such buckets are kept.
GRAINS = {5: 1.1 * HOUR, 60: 1.1 * DAY, 600: 8 * DAY, 3600: 32 * DAY, 21600: 400 * DAY}
FINEST = min(GRAINS)
MAX_FIGURES = 200  # in one bucket


def trimmed(value: float) -> float:
    """Round a number so that it is short in JSON, while a small amount keeps its figures."""
    return round(value, 8) if abs(value) >= 0.01 else float(f"{value:.7g}")


class BucketStats(Struct, frozen=True, array_like=True, gc=False):
    samples: int
    total: float
    low: float
    high: float

    def plus(self, other: "BucketStats") -> "BucketStats":
        low = self.low if self.low <= other.low else other.low  # `min` is several times slower
        high = self.high if self.high >= other.high else other.high
        return BucketStats(self.samples + other.samples, trimmed(self.total + other.total), low, high)


class Bucket(Struct):
    holds: float = 0.0  # for how many seconds a figure stays true without being said again
    numbers: dict[str, BucketStats] = {}
    words: dict[str, tuple[float, str]] = {}  # the last, with its time

    def add(self, figure: str, value: float | str, at: float) -> None:
        if isinstance(value, str):
            self._set_word(figure, (round(at, 3), value))
        else:
            value = trimmed(value)
            self._count(figure, BucketStats(1, value, value, value))

    def absorb(self, other: "Bucket") -> None:
        self.holds = max(self.holds, other.holds)
        if not (self.numbers or self.words):
            self.numbers, self.words = other.numbers.copy(), other.words.copy()
            return
        for figure, tally in other.numbers.items():
            self._count(figure, tally)
        for figure, word in other.words.items():
            self._set_word(figure, word)

    def _count(self, figure: str, tally: BucketStats) -> None:
        if known := self.numbers.get(figure):
            self.numbers[figure] = known.plus(tally)
        elif len(self.numbers) < MAX_FIGURES:
            self.numbers[figure] = tally

    def _set_word(self, figure: str, word: tuple[float, str]) -> None:
        if figure not in self.words or word[0] >= self.words[figure][0]:
            self.words[figure] = word


class _RawBucket(Struct):
    """A stored bucket, with each figure left as JSON until it is wanted."""

    holds: float
    numbers: dict[str, msgspec.Raw]
    words: dict[str, tuple[float, str]]


_read_unread = msgspec.json.Decoder(_RawBucket).decode
_read_tally = msgspec.json.Decoder(BucketStats).decode


def mean_in(body: str, figure: str) -> float | None:
    """The mean of one figure in a stored bucket."""
    if (raw := _read_unread(body).numbers.get(figure)) is None:
        return None
    tally = _read_tally(raw)
    return tally.low if tally.low == tally.high else trimmed(tally.total / tally.samples)


def roll_up(*finest: dict[int, Bucket]) -> dict[tuple[int, int], Bucket]:
    """The same figures at every grain, by step and start."""
    rolled: dict[tuple[int, int], Bucket] = {}
    newest = max(chain(*finest), default=0)
    finer: Iterable[tuple[int, Bucket]] = [pair for some in finest for pair in some.items()]
    for step, kept in GRAINS.items():
        # Each grain is a multiple of the one before, and so is made from its few buckets.
        grain: dict[int, Bucket] = {}
        for start, bucket in finer:
            grain.setdefault(start - start % step, Bucket()).absorb(bucket)
        rolled |= {(step, start): bucket for start, bucket in grain.items() if newest - start < kept + step}
        finer = grain.items()
    return rolled


def grain_for(width: float, age: float) -> int:
    """The coarsest grain that still resolves `width`, among those kept as far back as `age`."""
    kept = [step for step, seconds in GRAINS.items() if seconds >= age] or [max(GRAINS)]
    return max((step for step in kept if step <= width), default=kept[0])


class CurveWindow(NamedTuple):
    """The stretch of time that a curve covers, and how much of it has passed."""

    start: float
    end: float
    size: int
    now: float

    def shares(self, since: float, until: float) -> Iterator[tuple[int, float]]:
        """Each of the curve's buckets that the period touches, and the part of the period in it."""
        width = (self.end - self.start) / self.size
        first, last = (since - self.start) / width, (max(until, since + 1e-3) - self.start) / width
        for index in range(max(math.floor(first), 0), min(math.ceil(last), self.size)):
            yield index, (min(last, index + 1) - max(first, index)) / (last - first)


def curve(
    figure: str, frame: CurveWindow, step: int, rows: Iterable[tuple[int, str]], gaps: Sequence[Gap]
) -> Curve:
    """Build a figure's curve from `rows`, the stored buckets of one grain, oldest first."""
    flow = figure.partition(":")[0] in FLOWS
    heard: list[BucketStats | None] = [None] * frame.size
    held: list[BucketStats | None] = [None] * frame.size
    words: list[str | None] = [None] * frame.size
    for start, body in rows:
        bucket = _read_unread(body)
        tally = _read_tally(bucket.numbers[figure]) if figure in bucket.numbers else None
        end = min(start + step, frame.now)
        true_until = _before_gap(gaps, end, min(start + max(step, FINEST + bucket.holds), frame.now))
        if figure in bucket.words:
            for index, _ in frame.shares(start, true_until):
                words[index] = bucket.words[figure][1]
        if standing := (BucketStats(1, 0, 0, 0) if flow else tally):
            for index, _ in frame.shares(start, true_until):
                held[index] = standing
        if tally:
            for index, share in frame.shares(start, end):
                part = replace(tally, total=tally.total * share) if flow else tally
                before = heard[index]
                heard[index] = before.plus(part) if before else part
    tallies = [new or old for new, old in zip(heard, held, strict=True)]
    values = tuple(None if t is None else t.total / (1 if flow else t.samples) for t in tallies)
    return Curve(
        start=frame.start,
        end=frame.end,
        values=values,
        lows=values if flow else tuple(None if t is None else t.low for t in tallies),
        highs=values if flow else tuple(None if t is None else t.high for t in tallies),
        words=tuple(words),
        gaps=tuple(gaps),
    )


def _before_gap(gaps: Sequence[Gap], since: float, until: float) -> float:
    """Cut short the time for which a level holds, so that it does not reach into a gap."""
    starts = (max(gap.at, since) for gap in gaps if gap.at < until and (gap.until or math.inf) > since)
    return min(starts, default=until)
