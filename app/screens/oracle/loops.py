"""The loops that evaluate its predictions: which are running, and what each last found."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Final

from msgspec.structs import replace

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.panes.pane import Modal, Scene
from app.panes.sheets import Block, Fact, Heading, Prose, SheetPicture, links, sheet
from app.screens.oracle.record import DrillDownList
from app.screens.oracle.resolutions import particulars
from app.widgets.gauges import ProbeGauge
from golem.extension.oracle import EvaluationLoop, Workings
from golem.oracle.queries import Resolutions

FAST: Final = {1: "Residual correction", 4: "Prediction accuracy", 7: "Cost-effectiveness"}
NAMES: Final = FAST | {
    6: "Context attribution",
    9: "Creative prediction",
    10: "Reasoning alignment",
    12: "Retrospective",
    13: "Heuristic audit",
    14: "Meta-learning",
}
MARGIN_SCALE: Final = 0.2


def loops_of(scene: Scene) -> list[EvaluationLoop]:
    """The evaluation loops: from the Golem's route, if it has one, and its events since."""
    workings = scene.get(Workings())
    loops = {loop.id: loop for loop in (workings.loops if workings else ())}
    for heard in scene.state.oracle.loops or ():
        loop = loops.get(heard.loop_id) or EvaluationLoop(id=heard.loop_id, name=NAMES.get(heard.loop_id, ""))
        loops[loop.id] = replace(
            loop, active=heard.active, last_result=loop.last_result or heard.last_result or ""
        )
    return [loops[number] for number in sorted(loops)]


class LoopList(DrillDownList[EvaluationLoop]):
    noun = "loop"
    empty = "It has told of no evaluation loop yet."

    def items(self, scene: Scene) -> Sequence[EvaluationLoop]:
        return loops_of(scene)

    def draw_item(self, canvas: Canvas, item: EvaluationLoop, scene: Scene) -> None:
        light = Span("● ", inks.SUCCESS) if item.active and scene.live else Span("○ ", inks.LABEL)
        name = Span(f"{item.name:<21}" if item.name else "", inks.BRIGHT if item.active else inks.TEXT)
        end = canvas.line(0, Span(f"L{item.id:<3}", inks.LABEL), light, name)
        if canvas.height > 1:
            canvas.text(6, 1, item.last_result, inks.LABEL)
        elif canvas.width - end > 44 or item.success_rate is None:
            canvas.text(end + 16 * (item.success_rate is not None), 0, item.last_result, inks.LABEL)
        if item.success_rate is not None and (room := min(canvas.width - end - 5, 10)) > 2:
            ProbeGauge(item.success_rate, scale=1, ink=inks.ROSE).draw(canvas.part(end, 0, room), scene)
            canvas.text(end + room + 1, 0, f"{item.success_rate:>4.0%}", inks.TEXT)

    def opens(self, item: EvaluationLoop, scene: Scene) -> Modal | None:
        return self.inside(Modal.of(f"Loop {item.id} {item.name}".strip(), sheet(partial(_page, item))))


class FastLoops(LoopList):
    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self._rows = 3 if canvas.height >= 3 * len(FAST) else 2
        super().draw(canvas, scene)

    def height_of(self, item: EvaluationLoop, scene: Scene) -> int:
        return self._rows

    def items(self, scene: Scene) -> Sequence[EvaluationLoop]:
        return [loop for loop in loops_of(scene) if loop.id in FAST]


def _gauge(name: str, gauge: ProbeGauge, text: str) -> SheetPicture:
    def draw(canvas: Canvas, scene: Scene) -> None:
        canvas.line(0, label(name))
        gauge.draw(canvas.part(12, 0, canvas.width - 36), scene)
        canvas.text(canvas.width - 23, 0, text, inks.BRIGHT)

    return SheetPicture(1, draw)


def _page(opened: EvaluationLoop, scene: Scene) -> Iterator[Block]:
    loop = next((one for one in loops_of(scene) if one.id == opened.id), opened)
    yield Fact("State", {True: "active", False: "idle", None: None}[loop.active])
    yield Fact("Tier", ", ".join(filter(None, (loop.tier, loop.frequency))))
    yield Fact("Last", loop.last_result)
    if (workings := scene.get(Workings())) is None:
        yield Prose(scene.unreported("this loop's rates or context").headline, inks.LABEL)
    else:
        yield Heading("The last 24 hours")
        runs = f"{words.number(loop.runs_24h)} of {words.number(loop.expected_24h)} expected"
        yield _gauge("Runs", ProbeGauge(loop.runs_24h, loop.expected_24h or None, ink=inks.ROSE), runs)
        rate = ProbeGauge(loop.success_rate, scale=1, ink=inks.SUCCESS)
        yield _gauge("Success", rate, words.percent(loop.success_rate))
        if gate := next((gate for gate in workings.gates if gate.category == loop.category), None):
            margin = None if gate.margin is None else max(gate.margin, 0)
            ink = inks.SUCCESS if gate.open else inks.ROSE_BRIGHT
            text = f"{words.percent(gate.margin, 1, signed=True)}, needs {gate.required_margin:.1%}"
            yield Heading(f"The {gate.category} gate")
            yield _gauge(
                "Margin", ProbeGauge(margin, gate.required_margin, scale=MARGIN_SCALE, ink=ink), text
            )
        if loop.correlations:
            yield Heading("Knowledge in use as it ran")
            yield from links(scene, loop.correlations[:3])
    for miss in scene.get(Resolutions(limit=1, category=loop.category or None, misses_only=True)) or ():
        yield Heading("The last failure")
        yield from particulars(miss, scene)
