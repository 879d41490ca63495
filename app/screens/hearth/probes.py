"""Probes, from the Golem's signal board or else from its ticks, and the Probe modal."""

from collections.abc import Iterator, Sequence
from functools import partial

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.fields import NumberField
from app.panes.forms import form
from app.panes.pane import KeyBinding, Modal, Scene, Unavailable, whole
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, SheetPicture, link, sheet
from app.widgets.chart import Chart, ChartLine
from app.widgets.gauges import SEVERITY_INKS, ProbeGauge
from app.widgets.traces import Values
from golem.extension.base import Action
from golem.extension.command import SetProbeThreshold
from golem.extension.hearth import Probe, Signals
from golem.history import DAY, Series
from golem.history import probe as figure_of
from golem.queries import Status
from golem.values import Probe as Heard

AnyProbe = Probe | Heard

ACRONYMS = frozenset({"tvl", "rsi", "macd", "vpin", "il"})


def probes_of(scene: Scene) -> Sequence[AnyProbe]:
    if (board := scene.get(Signals())) is not None:
        return board.probes
    heartbeat = scene.state.heartbeat
    if not heartbeat.probes:
        answer = scene.read(Signals())
        loading = answer.status is Status.LOADING
        raise scene.lacking(answer, "its probes") if loading else scene.unreported("its probes")
    scene.dated(heartbeat.time_of("probes"))
    return heartbeat.probes


def name_of(probe: AnyProbe) -> str:
    if isinstance(probe, Probe) and probe.label:
        return probe.label
    name = " ".join(part.upper() if part in ACRONYMS else part for part in probe.name.split("_"))
    return name[:1].upper() + name[1:]


def amount(probe: AnyProbe, value: float | None) -> str:
    unit = probe.unit if isinstance(probe, Probe) and value is not None else ""
    return words.compact(value) + (unit if unit in ("", "%") else f" {unit}")


def strain(probe: AnyProbe) -> float:
    """How near a probe is to firing: 1 at its threshold."""
    return abs(probe.value / probe.threshold) if probe.value is not None and probe.threshold else 0.0


def severity(probe: AnyProbe) -> Span:
    if probe.severity in (None, "none"):
        return Span("clear", inks.SUCCESS) if probe.severity else Span(words.UNKNOWN, inks.LABEL)
    return Span(probe.severity.upper(), SEVERITY_INKS.get(probe.severity, inks.WARNING), BOLD)


def is_firing(probe: AnyProbe) -> bool:
    return probe.severity not in (None, "none")


def _recorded(probe: AnyProbe, scene: Scene) -> ChartLine:
    curve = scene.read(Series(figure_of(probe.name), DAY, fit=True)).value
    return ChartLine.of_curve(curve, filled=True) if curve else ChartLine((), ())


def readings_of(probe: AnyProbe, scene: Scene) -> Values:
    return probe.readings if isinstance(probe, Probe) and probe.readings else _recorded(probe, scene).ys


def _find(name: str, scene: Scene) -> AnyProbe:
    probe = next((probe for probe in probes_of(scene) if probe.name == name), None)
    if probe is None:
        raise Unavailable(f"{scene.golem.name} reports no probe called {name}.")
    return probe


def _draw_readings(probe: AnyProbe, threshold: float | None, canvas: Canvas, scene: Scene) -> None:
    told = probe.readings if isinstance(probe, Probe) else ()
    line = ChartLine(range(1 - len(told), 1), told, filled=True) if told else _recorded(probe, scene)
    known = [0.0, threshold or 0.0, *(value for value in line.ys if value is not None)]
    Chart(
        [line],
        partial(amount, probe),
        (lambda back: f"{-back:.0f} ticks ago" if back <= -1 else "now") if told else None,
        y_span=(min(known), max(known) * 1.1 or 1.0),
        levels=[] if threshold is None else [(threshold, "threshold")],
    ).draw(canvas, scene)


def _readings(name: str, scene: Scene) -> Iterator[Block]:
    probe = _find(name, scene)
    if isinstance(probe, Probe) and probe.description:
        yield Fact("Measures", probe.description, inks.TEXT)
    word = severity(probe)
    yield Fact("Reading", f"{amount(probe, probe.value)}, {word.text.lower()}", word.ink)
    default = probe.default if isinstance(probe, Probe) else None
    usual = "" if default in (None, probe.threshold) else f" (default {amount(probe, default)})"
    yield Fact("Threshold", amount(probe, probe.threshold) + usual, inks.BONE)
    if isinstance(probe, Probe) and probe.false_alarm_rate is not None:
        yield Fact(
            "False alarms", f"{words.percent(probe.false_alarm_rate)} of {words.number(probe.fired)} firings"
        )
    else:
        yield Fact(
            "False alarms",
            "it has never fired" if isinstance(probe, Probe) and probe.fired == 0 else "not reported",
        )
    yield SheetPicture(1, ProbeGauge(probe.value, probe.threshold, probe.severity).draw)
    yield SheetPicture(5, partial(_draw_readings, probe, probe.threshold), grows=True)


def _linked_ticks(name: str, scene: Scene) -> Iterator[Block]:
    probe, heard = _find(name, scene), {str(tick.tick): tick for tick in scene.state.ticks}
    if isinstance(probe, Probe) and probe.ticks:
        numbers = [ref.id for ref in probe.ticks]
    else:
        numbers = [n for n, tick in reversed(heard.items()) if any(p.name == name for p in tick.probes or ())]
    if not numbers:
        raise Unavailable("It has not fired lately.")
    yield Heading("Where it last fired")
    for number in numbers:
        tick = heard.get(number)
        text = f"{scene.time(tick.at)}  T{tick.tier}  {tick.action or 'no action'}" if tick else "open"
        yield link(scene, f"tick {number}", "tick", number, text)


def _preview(probe: AnyProbe, scene: Scene, action: Action) -> Iterator[Block]:
    known = [value for value in readings_of(probe, scene) if value is not None]
    if isinstance(action, SetProbeThreshold) and known and probe.threshold is not None:
        then, now = (sum(value >= limit for value in known) for limit in (action.threshold, probe.threshold))
        yield Prose(f"{then} of its last {len(known)} readings reach that; {now} reach the present one.")
        yield BLANK
        yield SheetPicture(4, partial(_draw_readings, probe, action.threshold), grows=True)


def edit_threshold(name: str, scene: Scene) -> None:
    try:
        probe = _find(name, scene)
    except Unavailable as why:
        scene.actions.toast(why.headline, bad=True)
        return
    start = probe.threshold or 0.0
    field = NumberField("Threshold", start, step=abs(start) / 20 or 0.1)
    if isinstance(probe, Probe):
        if not probe.editable:
            scene.actions.toast(
                f"{scene.golem.name} keeps the threshold of {name_of(probe)} fixed.", bad=True
            )
            return
        field = NumberField(
            "Threshold", start, probe.minimum, probe.maximum, probe.step or field.step, probe.unit
        )

    def build() -> Action:
        return SetProbeThreshold(probe=name, threshold=field.value)

    scene.actions.open(form(name_of(probe), [field], build, partial(_preview, probe)))


def probe_modal(name: str) -> Modal:
    tabs = {"Readings": sheet(partial(_readings, name)), "Ticks": sheet(partial(_linked_ticks, name))}
    return Modal(
        f"Probe: {words.word(name)}",
        {title: whole(title, make) for title, make in tabs.items()},
        buttons=[KeyBinding("e", "edit threshold", partial(edit_threshold, name))],
        topic=f"probe:{name}",
    )
