"""The figures of a run, and each aim beside what was found."""

from collections.abc import Iterator, Mapping

from bench.viewing.trial import Result

HEADING = (
    f"{'':<16}{'CPU each':>9}{'KB/s each':>11}{'frames/s':>10}{'clock Hz':>10}{'frame p99':>11}"
    f"{'key p99':>10}{'events/s':>10}  Golems"
)


def row(name: str, result: Result) -> str:
    load = result.load
    clock = f"{result.clock_rate:.1f}" if load.ticks else "-"
    frame = f"{load.frame_p99 * 1000:.2f} ms" if load.frame_p99 else "-"
    echo = f"{result.echo_p99 * 1000:.0f} ms" if result.echoes else "-"
    return (
        f"{name:<16}{result.cpu_share:>9.2%}{result.byte_rate / 1000:>11.2f}{result.frame_rate:>10.1f}"
        f"{clock:>10}{frame:>11}{echo:>10}{load.events / load.seconds / len(result.frames):>10.1f}"
        f"  {'; '.join(load.phases)}"
    )


def _aims(results: Mapping[str, Result]) -> Iterator[tuple[str, str, bool]]:
    baseline, one, crowd = results.get("baseline"), results.get("one"), results.get("25")
    if baseline and crowd:
        cpu, sent = baseline.cpu_share / crowd.cpu_share, baseline.byte_rate / crowd.byte_rate
        yield "CPU per viewer among 25: at most 1/12 of the baseline", f"1/{cpu:.1f}", cpu >= 12
        yield "Bytes per viewer: at most 1/10 of the baseline", f"1/{sent:.1f}", sent >= 10
    if still := results.get("reduced"):
        yield "Reduced motion: under 500 B/s", f"{still.byte_rate:.0f} B/s", still.byte_rate < 500
    if crowd:
        frame = crowd.load.frame_p99 * 1000
        yield "One frame, 99th percentile: under 2 ms", f"{frame:.2f} ms", frame < 2
    if active := results.get("25 typing"):
        echo = active.echo_p99 * 1000
        yield "25 typing: the clock holds 60 Hz", f"{active.clock_rate:.1f} Hz", active.clock_rate > 59
        yield "25 typing: key to screen under 50 ms", f"{echo:.0f} ms", echo < 50
    if throng := results.get("100, 10 typing"):
        echo, gap = throng.echo_p99 * 1000, throng.longest_stillness
        slowest = min(throng.frames) / throng.load.seconds
        yield "100 viewers: all still moving", f"{slowest:.1f}/s or more, longest gap {gap:.2f} s", gap < 1
        yield "100 viewers: key to screen under 100 ms", f"{echo:.0f} ms", echo < 100
    if dying := results.get("terminal"):
        yield "Terminal phase: under 30 KB/s", f"{dying.byte_rate / 1000:.1f} KB/s", dying.byte_rate < 30_000
    if one and (large := results.get("240x80")):
        cpu, sent = large.cpu_share / one.cpu_share, large.byte_rate / one.byte_rate
        yield "240×80: at most 4 times the cost", f"CPU ×{cpu:.1f}, bytes ×{sent:.1f}", max(cpu, sent) <= 4


def verdicts(results: Mapping[str, Result]) -> list[str]:
    return [f"{'met' if met else 'MISSED':<8}{aim:<56}{found}" for aim, found, met in _aims(results)]
