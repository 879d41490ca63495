"""The figures of a measurement, and each aim beside what was found."""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Self

from bench.viewing.trial import Result

HEADING = (
    f"{'':<16}{'CPU each':>9}{'KB/s each':>11}{'frames/s':>10}{'clock Hz':>10}{'frame p99':>11}"
    f"{'key p99':>10}{'events/s':>10}"
)


class Figures(NamedTuple):
    """Zero stands for what a measurement does not have."""

    cpu_share: float
    byte_rate: float
    frame_rate: float
    clock_rate: float
    frame_ms: float
    echo_ms: float
    event_rate: float
    longest_stillness: float

    @classmethod
    def of(cls, result: Result) -> Self:
        load, echo = result.load, result.echo_p99 if result.echoes else 0
        return cls(
            *(result.cpu_share, result.byte_rate, result.frame_rate, result.clock_rate),
            *(load.frame_p99 * 1000, echo * 1000, load.events / load.seconds / len(result.frames)),
            result.longest_stillness,
        )

    @classmethod
    def median(cls, runs: Sequence[Self]) -> Self:
        return cls(*map(statistics.median, zip(*runs, strict=True)))


def row(name: str, found: Figures) -> str:
    clock = f"{found.clock_rate:.1f}" if found.clock_rate else "-"
    frame = f"{found.frame_ms:.2f} ms" if found.frame_ms else "-"
    echo = f"{found.echo_ms:.0f} ms" if found.echo_ms else "-"
    return (
        f"{name:<16}{found.cpu_share:>9.2%}{found.byte_rate / 1000:>11.2f}{found.frame_rate:>10.1f}"
        f"{clock:>10}{frame:>11}{echo:>10}{found.event_rate:>10.1f}"
    )


def _aims(results: Mapping[str, Figures]) -> Iterator[tuple[str, str, bool]]:
    baseline, one, crowd = results.get("baseline"), results.get("one"), results.get("25")
    if baseline and crowd:
        cpu, sent = baseline.cpu_share / crowd.cpu_share, baseline.byte_rate / crowd.byte_rate
        rates = f"at {crowd.frame_rate:.0f} frames a second against {baseline.frame_rate:.0f}"
        yield "CPU per viewer among 25: at most 1/16 of the baseline", f"1/{cpu:.1f}, {rates}", cpu >= 16
        yield "Bytes per viewer: at most 1/10 of the baseline", f"1/{sent:.1f}", sent >= 10
    if baseline and one:
        cpu = baseline.cpu_share / one.cpu_share
        yield "One viewer alone: at most 1/11 of the baseline", f"1/{cpu:.1f}", cpu >= 11
    if still := results.get("reduced"):
        yield "Reduced motion: under 500 B/s", f"{still.byte_rate:.0f} B/s", still.byte_rate < 500
    if crowd:
        yield "One frame, 99th percentile: under 2 ms", f"{crowd.frame_ms:.2f} ms", crowd.frame_ms < 2
    if active := results.get("25 typing"):
        yield "25 typing: the clock holds 60 Hz", f"{active.clock_rate:.1f} Hz", active.clock_rate > 59
        yield "25 typing: key to screen under 50 ms", f"{active.echo_ms:.0f} ms", active.echo_ms < 50
    if throng := results.get("100, 10 typing"):
        gap = throng.longest_stillness
        yield "100 viewers: all still moving", f"longest gap {gap:.2f} s", gap < 1
        yield "100 viewers: key to screen under 100 ms", f"{throng.echo_ms:.0f} ms", throng.echo_ms < 100
    if dying := results.get("terminal"):
        yield "Terminal phase: under 30 KB/s", f"{dying.byte_rate / 1000:.1f} KB/s", dying.byte_rate < 30_000
    if one and (large := results.get("240x80")):
        cpu, sent = large.cpu_share / one.cpu_share, large.byte_rate / one.byte_rate
        yield "240×80: at most 4 times the cost", f"CPU ×{cpu:.1f}, bytes ×{sent:.1f}", max(cpu, sent) <= 4


def verdicts(results: Mapping[str, Figures]) -> list[str]:
    return [f"{'met' if met else 'MISSED':<8}{aim:<56}{found}" for aim, found, met in _aims(results)]
