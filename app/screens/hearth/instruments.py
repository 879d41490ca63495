"""The small panes round the Spectre: vitality, the three clocks, NAV and mood."""

from collections.abc import Sequence
from typing import Final

from msgspec.structs import astuple

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.condition import condition
from app.panes.pane import Scene
from app.screens.soma.agent.nav import nav_chart
from app.spectre.words import feeling, mortal_feeling
from app.widgets.chart import ChartLine
from app.widgets.gauges import LOW, MortalityGauge
from app.widgets.numbers import BIG_ROWS, FlashNumber, VitalityNumber, gain_ink
from app.widgets.pad import AXES, PadBars, PadDial
from app.widgets.traces import Horizon, WaveformTrace
from golem.amounts import USD, format_amount
from golem.extension.soma import Portfolio
from golem.history import DAY, Figure, Series
from golem.queries import Status
from golem.state import GolemState
from golem.state.parts import USDC
from golem.values import Mode

NAV_SERIES: Final = Series(Figure.NAV, DAY, 120, fit=True)


def clocks_of(state: GolemState) -> dict[str, float | None]:
    vitality = state.vitality
    return {"economic": vitality.economic, "epistemic": vitality.epistemic, "stochastic": vitality.life_left}


def draw_vitality(canvas: Canvas, scene: Scene) -> None:
    state = scene.state
    vitality = state.vitality
    if vitality.composite is None:
        raise scene.unreported("its vitality")
    scene.dated(vitality.time_of("composite"))
    top = int(canvas.height >= 8)
    VitalityNumber(vitality.composite).draw(canvas.part(0, top, None, BIG_ROWS), scene)
    if canvas.height <= BIG_ROWS:
        scene.footnote = (condition(state),)
        return
    caption = [condition(state)]
    if vitality.projected_life_hours is not None and state.mode is not Mode.DEAD:
        left = Span(f"{words.hours(vitality.projected_life_hours)} left", inks.TEXT)
        if len(caption[0].text) + len(left.text) + 3 <= canvas.width:
            caption += [Span(" · ", inks.DIM), left]
        else:
            scene.footnote = (left,)
    canvas.line(top + BIG_ROWS, *caption, align="centre")
    if (below := canvas.part(0, 2 * top + BIG_ROWS + 1)).height:
        past = [tick.vitality for tick in state.ticks if tick.vitality is not None]
        Horizon(past, inks.ROSE_DIM, least_range=0.06).draw(below, scene)
        scene.footnote = scene.footnote or (Span(f"last {words.count(len(past), 'tick')}", inks.LABEL),)


def clock_notes(state: GolemState) -> dict[str, str]:
    vitality, runway = state.vitality, state.runway_hours
    failing, age = vitality.failing_domains, vitality.age_factor
    return {
        "economic": "" if runway is None else words.hours(runway),
        "epistemic": f"{len(failing)} failing" if failing else "",
        "stochastic": "" if age is None else f"age {words.percent(age)}",
    }


def draw_clocks(canvas: Canvas, scene: Scene) -> Sequence[Canvas]:
    """Draws the mortality clocks, and returns the place of each gauge."""
    state = scene.state
    clocks = clocks_of(state)
    if all(left is None for left in clocks.values()):
        raise scene.unreported("its clocks")
    scene.dated(state.vitality.time_of("economic"))
    scene.affected = any(left is not None and left < LOW for left in clocks.values())
    rows = 2 if canvas.height >= 6 else 1
    step = rows + (canvas.height >= 8)
    top = max((canvas.height - 2 * step - rows) // 2, 0)
    places = [canvas.part(0, top + index * step, None, rows) for index in range(len(clocks))]
    notes = clock_notes(state)
    for place, (clock, left) in zip(places, clocks.items(), strict=True):
        MortalityGauge(clock, left, notes[clock]).draw(place, scene)
    return places


def worth_text(amount: float | None, unit: str, *, signed: bool = False) -> str:
    """Formats a worth. A Golem's USDC is written as dollars, like its costs beside it."""
    return format_amount(amount, USD if unit == USDC else unit, signed=signed)


def nav_line(scene: Scene) -> ChartLine:
    """NAV over time: the Golem's own history, which reaches back before we met, or else ours."""
    if (worth := scene.state.performance.worth) and worth.unit != USDC:
        return nav_chart(scene, DAY).lines[0]
    answer = scene.read(Portfolio())
    if answer.value is not None and answer.value.nav_history:
        return ChartLine.of_history(answer.value.nav_history, filled=True)
    curve = None if answer.status is Status.LOADING else scene.read(NAV_SERIES).value
    return ChartLine.of_curve(curve, filled=True) if curve else ChartLine((), ())


def draw_nav(canvas: Canvas, scene: Scene) -> None:
    performance = scene.state.performance
    if (worth := performance.worth) is None:
        raise scene.unreported("its NAV")
    scene.dated(worth.at)
    end = FlashNumber("nav", worth.amount, worth_text(worth.amount, worth.unit)).draw(canvas, scene)
    day = performance.pnl_24h
    change = (Span(worth_text(day, worth.unit, signed=True), gain_ink(day)), Span(" 24h", inks.LABEL))
    if end + len(change[0].text) + 5 <= canvas.width:
        canvas.line(0, *change, align="right")
    else:
        scene.footnote = (change[0]._replace(text=f"{change[0].text} 24h"),)
    line = nav_line(scene)
    known = [value for value in line.ys if value is not None]
    if len(known) < 2:
        canvas.line(max(canvas.height // 2, 1), label("its trace starts now"))
        return
    Horizon(line.ys, inks.SUCCESS if known[-1] >= known[0] else inks.ROSE_BRIGHT).draw(
        canvas.part(0, 1), scene
    )
    scene.footnote = scene.footnote or (Span(f"last {words.duration(line.xs[-1] - line.xs[0])}", inks.LABEL),)


def draw_mood(canvas: Canvas, scene: Scene) -> None:
    state = scene.state
    mood = state.mood
    if mood.pad is None and mood.label is None:
        raise scene.unreported("its mood")
    scene.dated(mood.time_of("pad"))
    pad = None if mood.pad is None else astuple(mood.pad)
    dread = mortal_feeling(state)
    scene.footnote = (Span(dread, inks.WARNING) if dread else Span(feeling(state) or "", inks.ROSE, BOLD),)
    if canvas.height < 7 or canvas.width < 36:
        PadBars(pad).draw(canvas.part(0, max((canvas.height - 3) // 2, 0)), scene)
        return
    traces = len(AXES) if canvas.height >= 11 else 0
    above = canvas.height - traces - bool(traces)
    rows = min(above, (canvas.width - 20) // 2)
    baseline = None if mood.personality_baseline is None else astuple(mood.personality_baseline)
    PadDial(pad, baseline).draw(canvas.part(0, (above - rows) // 2, 2 * rows, rows), scene)
    PadBars(pad).draw(canvas.part(2 * rows + 2, (above - 3) // 2), scene)
    past = [astuple(tick.pad) for tick in state.ticks[-canvas.width :] if tick.pad]
    for axis, (name, ink) in enumerate(AXES[: traces if past else 0]):
        values, row = [sample[axis] for sample in past], canvas.part(0, above + 1 + axis, None, 1)
        row.line(0, label(name[0]))
        span = (min(values) - 0.05, max(values) + 0.15)
        WaveformTrace(values, inks.fade(ink, 0.25), span, flattens=True).draw(row.part(2), scene)
