"""Our link to a Golem, and its own links to Styx, its providers and its chain."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.condition import link_word
from app.panes.pane import Scene
from app.widgets.chart import ChartLine
from app.widgets.traces import Horizon, Values
from golem.extension.hearth import HostStatus
from golem.history import HOUR, Figure, Series
from golem.state.kinds import is_agent
from golem.view import Link, RouteState

NAME_WIDTH: Final = 12
TEXT_WIDTH: Final = 35
_STATE_INKS: Final = {"up": inks.SUCCESS, "degraded": inks.WARNING, "down": inks.ALARM}


class ConnectionRow(NamedTuple):
    name: str
    kind: str
    state: Span
    latency_ms: float | None = None
    latencies: Values = ()


def _state(word: str) -> Span:
    return Span(word, _STATE_INKS.get(word, inks.LABEL))


def _golem_wires(scene: Scene) -> Iterator[ConnectionRow]:
    if (host := scene.get(HostStatus())) is not None:
        for told in host.connections:
            yield ConnectionRow(told.name, told.kind, _state(told.state), told.latency_ms, told.latencies)
        return
    if is_agent(scene.state):
        return
    styx = scene.state.memory.styx_vault_connected
    yield ConnectionRow("styx", "styx", _state({True: "up", False: "down", None: "unknown"}[styx]))
    calls = [call for call in scene.state.calls if call.ended_at is not None]
    for provider in dict.fromkeys(
        name for call in calls for name in (call.provider, call.failed_provider) if name
    ):
        took = [call.latency_ms for call in calls if call.provider == provider]
        last = next(call for call in reversed(calls) if provider in (call.provider, call.failed_provider))
        word = "degraded" if last.failed_provider == provider else "up"
        yield ConnectionRow(provider, "inference", _state(word), took[-1] if took else None, took)


def _draw_wire(canvas: Canvas, wire: ConnectionRow, scene: Scene) -> None:
    canvas.put(0, 0, "●" if wire.state.ink == inks.SUCCESS else "◌", wire.state.ink)
    canvas.part(2, 0, NAME_WIDTH - 1).text(0, 0, wire.name, inks.BRIGHT, BOLD)
    canvas.spans(2 + NAME_WIDTH, 0, [wire.state])
    if wire.latency_ms is not None:
        canvas.part(0, 0, TEXT_WIDTH - 2).line(0, Span(f"{words.compact(wire.latency_ms)} ms"), align="right")
    if wire.kind != wire.name:
        canvas.spans(2, 1, [label(wire.kind)])
    if len(wire.latencies) > 1 and canvas.width > TEXT_WIDTH + 6:
        ink = inks.ROSE_DIM if wire.state.ink == inks.SUCCESS else wire.state.ink
        top = max(value or 0 for value in wire.latencies) or 1
        Horizon(wire.latencies, ink, (0, 1.2 * top)).draw(canvas.part(TEXT_WIDTH), scene)


def _spare(route: RouteState) -> tuple[Span, ...]:
    ink = inks.WARNING if route.problem else inks.LABEL
    return (
        Span("◌ ", ink),
        Span(f"{route.number} {route.transport}".ljust(NAME_WIDTH)),
        Span(route.problem or "standing by", ink),
    )


def _route_lines(link: Link, width: int) -> list[tuple[Span, ...]]:
    """The route in use and our counts, on one line where they fit; then each of the other routes."""
    indent, broken = Span("  "), link.broken_frames
    counts = (
        Span(words.count(broken, "broken frame"), inks.WARNING if broken else inks.LABEL),
        Span(f" · {words.count(link.reconnects, 'reconnect')}", inks.LABEL),
    )
    lines: list[tuple[Span, ...]] = [(indent, *counts)]
    if route := link.route:
        number = Span(f", route {route.number}" * (len(link.routes) > 1), inks.LABEL)
        over = (indent, Span("over ", inks.LABEL), Span(route.transport, inks.BRIGHT), number)
        both = (*over, Span(" · ", inks.LABEL), *counts)
        lines = [both] if sum(len(span.text) for span in both) <= width else [over, *lines]
    return lines + [_spare(route) for route in link.routes if not route.in_use and len(link.routes) > 1]


def draw_connections(canvas: Canvas, scene: Scene) -> None:
    link, curve = scene.link, scene.read(Series(Figure.LATENCY, HOUR, fit=True)).value
    latency = None if link.latency_seconds is None else link.latency_seconds * 1000
    ours = ConnectionRow(
        scene.golem.name, "our link", link_word(link), latency, ChartLine.of_curve(curve).ys if curve else ()
    )
    wires = list(_golem_wires(scene))
    lines = _route_lines(link, canvas.width)
    rows = min(max((canvas.height - len(lines)) // (len(wires) + 1), 1), 6)
    height = rows - (rows > 2)
    _draw_wire(canvas.part(height=height), ours, scene)
    for y, line in enumerate(lines, height):
        canvas.line(y, *line)
    rule = height + len(lines)
    if wires or link.reason:
        canvas.rule(rule)
    if link.reason:
        canvas.text(1, rule, f" {link.reason} ", inks.WARNING)
    below = canvas.part(0, rule + 1)
    for index, wire in enumerate(wires):
        _draw_wire(below.part(0, index * rows, None, height), wire, scene)
    if (hidden := len(wires) - -(-max(below.height, 0) // rows)) > 0:
        scene.footnote = (Span(f"{hidden} more need a taller window", inks.LABEL),)
