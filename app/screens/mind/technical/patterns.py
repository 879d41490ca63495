"""The grid of patterns, their triage, and the Pattern modal."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Final

from app import words
from app.canvas import inks
from app.canvas.canvas import ROUNDED, Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.lists import ListPane
from app.panes.pane import Modal, Scene, Unavailable
from app.panes.sheets import BLANK, Block, Fact, Prose, Sheet, SheetPicture, sheet
from app.screens.mind.common_drawing import figure_picture, known_facts, note, readings_chart, references
from app.widgets.bars import bar
from app.widgets.gauges import ProbeGauge
from app.widgets.memo import DerivedValue
from app.widgets.traces import Sparkline
from golem.extension.analysis import Chart, Pattern, TechnicalAnalysis
from golem.history import HOUR, Series, probe
from golem.values import Probe

STATES: Final = {
    "firing": ("◉", inks.GOLD),
    "attending": ("●", inks.ROSE_BRIGHT),
    "detected": ("○", inks.ROSE),
    "decayed": ("◌", inks.DREAM_BRIGHT),
    "dormant": ("·", inks.LABEL),
}
_BIASES: Final = {"bullish": Span("▲", inks.SUCCESS), "bearish": Span("▼", inks.ROSE_BRIGHT)}
_CHART_PROBES: Final = ("rsi", "macd", "vpin", "price", "tvl", "il_", "gas")
_PROBE_STATES: Final = {"high": "firing", "low": "detected"}
MOST_ACROSS: Final = 4
LEAST_CELL_WIDTH: Final = 17
_FROM_PROBE: Final = "probe"


def analysis_of(scene: Scene) -> Chart | None:
    """Returns None for a Golem that does not serve it, whose events must do instead."""
    return scene.get_loaded(TechnicalAnalysis(), "its analysis")


def _of_probes(probes: Sequence[Probe]) -> Sequence[Pattern]:
    return [
        Pattern(
            id=each.name,
            name=words.word(each.name),
            state=_PROBE_STATES.get(each.severity or "", "dormant"),
            family=_FROM_PROBE,
            value=each.value,
            threshold=each.threshold,
            description=each.detail or "",
        )
        for each in probes
        if each.name.lower().startswith(_CHART_PROBES)
    ]


class Watchlist:
    """The patterns, or for a plain Golem those of its probes that watch the chart."""

    def __init__(self) -> None:
        self._of_probes = DerivedValue(_of_probes)

    def read(self, scene: Scene) -> Sequence[Pattern]:
        if chart := analysis_of(scene):
            return chart.patterns
        beat = scene.state.heartbeat
        if not beat.probes:
            raise scene.unreported("chart patterns")
        scene.dated(beat.time_of("probes"))
        return self._of_probes(beat.probes)


def _state(pattern: Pattern) -> Span:
    glyph, ink = STATES.get(pattern.state, ("·", inks.LABEL))
    return Span(f"{glyph} {pattern.state.upper()}", ink, BOLD * (pattern.state == "firing"))


def _readings(pattern: Pattern, scene: Scene) -> Sequence[float]:
    if pattern.family != _FROM_PROBE:
        return pattern.readings
    curve = scene.get(Series(probe(pattern.id), HOUR, fit=True))
    return [value for value in curve.values if value is not None] if curve else ()


def _blocks(pattern: Pattern, scene: Scene) -> Iterator[Block]:
    name, state = Span(f"{pattern.name} {pattern.asset}", inks.BRIGHT, BOLD), _state(pattern)
    bias = [_BIASES[pattern.bias], Span(f" {pattern.bias}")] if pattern.bias in _BIASES else []
    yield figure_picture(words.compact(pattern.value), [name], [state], bias)
    levels = [] if pattern.threshold is None else [(pattern.threshold, "fires")]
    yield SheetPicture(
        5, readings_chart(_readings(pattern, scene), state.ink, levels=levels).draw, grows=True
    )
    yield from (BLANK, Prose(pattern.description))
    last = "" if pattern.last_fired_at is None else f", last {scene.ago(pattern.last_fired_at)}"
    yield from known_facts(
        Fact("Fires at", words.compact(pattern.threshold)),
        Fact("Strength", words.percent(pattern.strength)),
        Fact("Triage", words.number(pattern.triage, 2)),
        Fact("Fired", None if pattern.fired is None else words.count(pattern.fired, "time") + last),
        Fact("Was right", words.percent(pattern.hit_rate)),
    )
    yield from references(scene, "What it knows of this", pattern.knowledge)


def pattern_modal(pattern_id: str) -> Modal:
    watchlist = Watchlist()

    def blocks(scene: Scene) -> Iterator[Block]:
        if found := next((each for each in watchlist.read(scene) if each.id == pattern_id), None):
            return _blocks(found, scene)
        raise Unavailable(f"It no longer watches for {pattern_id}.")

    return Modal.of("Pattern", sheet(blocks))


class PatternList(ListPane[Pattern]):
    noun = "pattern"
    empty = "It watches for no patterns."

    def name_of(self, item: Pattern) -> str:
        return item.name

    def opens(self, item: Pattern, scene: Scene) -> Modal:
        return pattern_modal(item.id)


class Patterns(PatternList):
    _rows = 3

    def __init__(self) -> None:
        super().__init__()
        self.expanded = False
        self._watchlist = Watchlist()

    def items(self, scene: Scene) -> Sequence[Pattern]:
        return self._watchlist.read(scene)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        patterns = self.shown(scene)
        if patterns and patterns[0].family == _FROM_PROBE:
            note(scene, "from its probes")
        if self.expanded and (chosen := self.selected(scene)):
            Sheet(partial(_blocks, chosen)).draw(canvas, scene)
            return
        self.item_width = max(canvas.width // MOST_ACROSS, LEAST_CELL_WIDTH)
        down = -(-len(patterns) // max(canvas.width // self.item_width, 1))
        self._rows = min(max(canvas.height // max(down, 1), 2), 14)
        super().draw(canvas, scene)

    def height_of(self, item: Pattern, scene: Scene) -> int:
        return self._rows

    def draw_item(self, canvas: Canvas, item: Pattern, scene: Scene) -> None:
        state, awake = _state(item), item.state != "dormant"
        if self._rows > 6 and canvas.width > 15:
            canvas.box(inks.fade(state.ink, 0.35) if awake else inks.GHOST, ROUNDED)
            canvas = canvas.inset(1, 1)
        elif self._rows > 3:
            canvas = canvas.part(height=self._rows - 1)
        canvas.line(0, Span(item.name, inks.BRIGHT if awake else inks.TEXT, state.marks))
        end = canvas.line(1, state)
        if len(value := words.compact(item.value)) < canvas.width - end:
            canvas.line(1, Span(value, inks.TEXT), align="right")
        if len(readings := _readings(item, scene)) > 1:
            Sparkline(readings, state.ink if awake else inks.DIM).draw(canvas.part(0, 2), scene)
        else:
            ProbeGauge(item.value, item.threshold, ink=state.ink).draw(canvas.part(0, 2), scene)

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Pattern], object]]:
        return {"awake": lambda each: each.state != "dormant", "firing": lambda each: each.state == "firing"}

    def sorts(self) -> Mapping[str, Callable[[Pattern], Any]]:
        order = {state: place for place, state in enumerate(STATES)}
        return {
            "state": lambda each: order.get(each.state, len(order)),
            "strength": lambda each: -(each.strength or 0),
            "hit rate": lambda each: -(each.hit_rate or 0),
        }

    def next_sort(self, scene: Scene) -> None:
        self._next_sort(scene)


def _by_triage(chart: Chart) -> Sequence[Pattern]:
    return sorted(chart.patterns, key=lambda each: -(each.triage or 0))


class Triage(PatternList):
    def __init__(self) -> None:
        super().__init__()
        self._ranked = DerivedValue(_by_triage)

    def items(self, scene: Scene) -> Sequence[Pattern]:
        return self._ranked(scene.need(TechnicalAnalysis(), "triage scores"))

    def draw_item(self, canvas: Canvas, item: Pattern, scene: Scene) -> None:
        canvas.part(width=16).line(0, _BIASES.get(item.bias, label("·")), Span(f" {item.name}"))
        bar(canvas.part(17, 0, canvas.width - 22), item.triage, _state(item).ink)
        canvas.line(0, Span(words.number(item.triage, 2), inks.BRIGHT), align="right")
