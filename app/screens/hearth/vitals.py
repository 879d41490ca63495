"""The Vitality modal, and the modal of each of its three clocks."""

from collections.abc import Iterator
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas
from app.panes.condition import condition
from app.panes.pane import KeyBinding, Modal, Scene, Unavailable, whole
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, SheetPicture, sheet
from app.panes.timelines import timeline
from app.screens.hearth.instruments import clock_notes, clocks_of
from app.screens.hearth.tick_modal import shares_picture
from app.widgets.chart import Chart, ChartLine
from app.widgets.gauges import CLOCK_INKS, MortalityGauge
from app.widgets.numbers import BIG_ROWS, VitalityNumber
from golem.extension.hearth import Clock, Vitality
from golem.extension.values import Share
from golem.history import HOUR, Figure, Series
from golem.values import PHASE_FLOORS

BUCKETS: Final = 160
_MEANINGS: Final = {
    "economic": "Its credit. Thinking, gas and hosting spend it, and at zero it dies.",
    "epistemic": "How well its knowledge still fits the market. Missed predictions wear it down.",
    "stochastic": "Its luck. The chance of sudden death grows with every tick that it has lived.",
}
_FLOORS: Final = [(floor, str(phase)) for phase, floor in PHASE_FLOORS.items()]


def _clock(name: str, scene: Scene) -> Clock | None:
    vitals = scene.get(Vitality())
    return next((clock for clock in vitals.clocks if clock.name == name), None) if vitals else None


def _past(name: str, scene: Scene) -> ChartLine:
    """The history of a clock or of `vitality`: ours or the Golem's, whichever reaches further back."""
    source = scene.get(Vitality()) if name == Figure.VITALITY else _clock(name, scene)
    ink, curve = CLOCK_INKS.get(name, inks.BONE), scene.read(Series(name, None, BUCKETS, fit=True)).value
    lines = [ChartLine.of_curve(curve, ink, name)] if curve else []
    lines += [ChartLine.of_history(source.history, ink, name)] if source else []
    return min((line for line in lines if line.xs), key=lambda line: line.xs[0], default=ChartLine((), ()))


def _projection(name: str, scene: Scene) -> Chart:
    state, ink = scene.state, CLOCK_INKS.get(name, inks.BONE)
    whole_life = name == Figure.VITALITY
    source = scene.get(Vitality()) if whole_life else _clock(name, scene)
    value = state.vitality.composite if whole_life else clocks_of(state)[name]
    hours = (
        state.vitality.projected_life_hours
        if whole_life
        else state.runway_hours
        if name == "economic"
        else None
    )
    if source and source.projection:
        ahead = ChartLine.of_history(source.projection, ink, "projected", dotted=True, filled=True)
    elif value is not None and hours is not None and (at := state.vitality.at) is not None:
        ahead = ChartLine(
            [at, at + hours * HOUR], [value, 0], ink, "straight to its own estimate", dotted=True
        )
    else:
        raise scene.lacking(scene.read(Vitality()), "a projection of this")
    return Chart(
        [_past(name, scene), ahead], words.percent, y_span=(0, 1), levels=_FLOORS if whole_life else ()
    )


def _history(scene: Scene) -> Chart:
    return Chart(
        [_past(name, scene) for name in (*CLOCK_INKS, Figure.VITALITY)], partial(words.percent, decimals=1)
    )


def _open_clock(name: str, scene: Scene) -> Modal:
    return clock_modal(name)


def _breakdown(scene: Scene) -> Iterator[Block]:
    state, vitals = scene.state, scene.get(Vitality())
    vitality, word = state.vitality, condition(state)
    if vitality.composite is None:
        raise scene.unreported("its vitality")
    scene.dated(vitality.time_of("composite"))
    yield SheetPicture(BIG_ROWS, VitalityNumber(vitality.composite).draw)
    since = (
        ""
        if vitality.ticks_in_phase is None
        else f", {words.count(vitality.ticks_in_phase, 'tick')} in this phase"
    )
    yield Fact("Condition", f"{word.text.lower()}{since}", word.ink)
    yield Fact("Life left", words.hours(vitality.projected_life_hours))
    if vitals and vitals.next_phase:
        yield Fact("Next phase", f"{vitals.next_phase} in {scene.until(vitals.next_phase_at)}")
    notes = clock_notes(state)
    for name, left in clocks_of(state).items():
        clock = _clock(name, scene)
        yield BLANK
        yield SheetPicture(2, MortalityGauge(name, left, notes[name]).draw)
        weight = f"{words.percent(clock.weight)} of vitality; " if clock and clock.weight is not None else ""
        yield Fact("", f"{weight}open the {name} clock", opens=partial(_open_clock, name))
    yield BLANK
    yield SheetPicture(6, partial(_draw_past, Figure.VITALITY), grows=True)


def vitality_modal(scene: Scene) -> Modal:
    tabs = {
        "Breakdown": sheet(_breakdown),
        "History": timeline(_history),
        "Projection": timeline(partial(_projection, Figure.VITALITY)),
    }
    return Modal(
        "Vitality", {title: whole(title, make) for title, make in tabs.items()}, topic="fate.mortality"
    )


def _reported(name: str, scene: Scene) -> Iterator[Block]:
    """What every Golem tells of this clock."""
    vitality, economic = scene.state.vitality, scene.state.economic
    if name == "economic":
        yield Fact("Credit", words.money(economic.balance_usdc))
        yield Fact("Burn", f"{words.money(economic.burn_rate_per_hour)} an hour")
        yield Fact("Runway", words.hours(scene.state.runway_hours))
    elif name == "epistemic":
        yield Fact(
            "Fitness", f"{words.percent(vitality.fitness)}, at best {words.percent(vitality.peak_fitness)}"
        )
        failing = vitality.failing_domains
        yield Fact("Failing", None if failing is None else ", ".join(map(words.word, failing)) or "no domain")
        for domain, fitness in (vitality.domain_fitness or {}).items():
            yield Fact(words.word(domain), words.percent(fitness))
    else:
        yield Fact("Age", f"{words.percent(vitality.age_factor)} of its limit")
        yield Fact("Hazard", f"{words.compact(vitality.current_hazard)} a tick")
        yield Fact("Survival", words.percent(vitality.survival_probability, 1))


def _decomposition(name: str, scene: Scene) -> Iterator[Block]:
    yield SheetPicture(2, MortalityGauge(name, clocks_of(scene.state)[name]).draw)
    yield BLANK
    yield Prose(_MEANINGS[name])
    clock, burn = _clock(name, scene), scene.state.vitality.burn_rate or {}
    if clock and clock.causes:
        yield Heading("What drains it")
        yield shares_picture(clock.causes, lambda _: "")
    elif name == "economic" and (
        parts := [Share(name=n, value=v) for n, v in burn.items() if "total" not in n]
    ):
        yield Heading("What drains it")
        yield shares_picture(parts, words.money)
    yield Heading("As reported")
    yield from _reported(name, scene)


def _draw_past(name: str, canvas: Canvas, scene: Scene) -> None:
    Chart([_past(name, scene)], partial(words.percent, decimals=1)).draw(canvas, scene)


def _rate(name: str, scene: Scene) -> Iterator[Block]:
    clock, past = _clock(name, scene), _past(name, scene)
    if clock and clock.rate_per_hour is not None:
        yield Fact("Now", f"{words.number(clock.rate_per_hour * 100, 3, signed=True)} points an hour")
        yield Fact("Empty in", words.hours(clock.hours_left))
    points = [(at, value) for at, value in zip(past.xs, past.ys, strict=True) if value is not None]
    if len(points) > 1:
        (began, first), (ended, last) = points[0], points[-1]
        change = words.number((last - first) * 100, 2, signed=True)
        yield Fact("Lately", f"{change} points in {words.duration(ended - began)}")
    yield BLANK
    yield SheetPicture(6, partial(_draw_past, name), grows=True)


def _actions(name: str, scene: Scene) -> Iterator[Block]:
    clock = _clock(name, scene)
    if clock is None:
        raise scene.lacking(scene.read(Vitality()), "what would slow this clock")
    if not clock.remedies:
        raise Unavailable(f"{scene.golem.name} knows of nothing that would slow this clock.")
    yield Heading(f"What {scene.golem.name} says would help")
    for remedy in clock.remedies:
        yield BLANK
        yield Prose(f"◆ {remedy}", inks.BRIGHT)


_BUTTONS: Final = (
    KeyBinding("t", "Steer", lambda scene: scene.actions.go("command.steer")),
    KeyBinding("c", "Config", lambda scene: scene.actions.go("command.config")),
    KeyBinding("x", "Mortality", lambda scene: scene.actions.go("fate.mortality")),
)


def _unknown(name: str, scene: Scene) -> Iterator[Block]:
    yield Prose(f"There is no {name} clock. The clocks are {', '.join(_MEANINGS)}.")


def clock_modal(name: str) -> Modal:
    if name not in _MEANINGS:
        return Modal.of("Clock", sheet(partial(_unknown, name)))
    tabs = {
        "Decomposition": sheet(partial(_decomposition, name)),
        "Rate": sheet(partial(_rate, name)),
        "Projection": timeline(partial(_projection, name)),
        "Actions": sheet(partial(_actions, name)),
    }
    slots = {title: whole(title, make) for title, make in tabs.items()}
    return Modal(f"{name.capitalize()} clock", slots, buttons=_BUTTONS, topic=f"clock:{name}")
