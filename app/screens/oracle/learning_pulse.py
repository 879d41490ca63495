"""Learning as it happens: the fast loops, the drift of its errors, and what it has just concluded."""

from collections.abc import Sequence
from itertools import groupby
from statistics import fmean
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.dots import Dots
from app.panes.layout import Columns, Rows
from app.panes.lists import ListPane
from app.panes.pane import Modal, ModalKind, Scene, Slot, Unavailable, drawing
from app.screens.oracle.category import category_modal
from app.screens.oracle.loops import FastLoops
from app.screens.oracle.record import report_of
from app.screens.oracle.timelines import month_of
from app.screens.oracle.widgets.style import TRENDS, accuracy_ink
from app.widgets.bars import bar
from app.widgets.phosphor import cooled
from app.widgets.traces import Horizon
from golem.oracle.queries import Resolutions
from golem.oracle.report import Scores
from golem.state import Entry

DRIFT_TICKS: Final = 100
FRESH_TICKS: Final = 20
STEADY_WITHIN: Final = 0.02


def _draw_drift(canvas: Canvas, scene: Scene) -> None:
    found = scene.need(Resolutions(limit=6 * DRIFT_TICKS), "its predictions")
    by_tick = groupby((one for one in found if one.scaled is not None), lambda one: one.tick or one.at)
    # Turned over, so that predicting too high drifts up.
    errors = [-fmean(one.scaled or 0 for one in group) for _, group in by_tick][:DRIFT_TICKS][::-1]
    if not errors:
        raise Unavailable("No prediction with an interval has been resolved yet.")
    scene.dated(found[0].at)
    reach, dots = max(map(abs, errors)) or 1, Dots(canvas.part(6))
    middle, count = (dots.height - 1) / 2, len(errors)
    dots.segments(0, middle, dots.width - 1, middle, inks.DIM, every=4)
    shades = [inks.mix(inks.ROSE, inks.DIM, (count - index - FRESH_TICKS) / 50) for index in range(count)]
    dots.path(np.linspace(0, dots.width - 1, count), middle * (1 - np.array(errors) / reach), shades)
    dots.flush()
    canvas.text(0, 0, f"{reach:+.1f}", inks.LABEL)
    canvas.text(0, canvas.height - 1, f"{-reach:+.1f}", inks.LABEL)
    scene.footnote = (label(f"{count} ticks; up is predicting too high"),)


def _draw_ribbon(canvas: Canvas, scene: Scene) -> None:
    report = report_of(scene)
    readings, span = month_of(report, report.whole)
    errors = [one.error for one in readings]
    Horizon(errors, inks.ROSE_DIM).draw(canvas, scene)
    worst = max((error for error in errors if error is not None), default=None)
    scene.footnote = (Span(f"over {span}; at worst {words.number(worst, 2)} interval widths", inks.LABEL),)


def _then_and_now(scores: Scores) -> tuple[float, float]:
    """Yesterday and today; in a record of under a day, the whole and the latest."""
    if scores.day_before.accuracy is not None and scores.day.accuracy is not None:
        return scores.day_before.accuracy, scores.day.accuracy
    return scores.accuracy or 0, scores.streak.lately or 0


class Movers(ListPane[Scores]):
    noun = "category"

    def items(self, scene: Scene) -> Sequence[Scores]:
        return sorted(report_of(scene).categories, key=lambda one: -abs(np.subtract(*_then_and_now(one))))

    def id_of(self, item: Scores) -> str:
        return item.name

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        report = report_of(scene)
        self.item_height = min(max(canvas.height // len(report.categories), 1), 5)
        scene.footnote = (
            label("dot: a day ago" if report.whole.day_before.size else "dot: its whole record"),
        )
        super().draw(canvas, scene)

    def draw_item(self, canvas: Canvas, item: Scores, scene: Scene) -> None:
        then, now = _then_and_now(item)
        canvas.part(0, 0, 10).text(0, 0, item.name)
        track = canvas.part(11, 0, canvas.width - 18)
        bar(track, now, accuracy_ink(now))
        track.put(round(then * (track.width - 1)), 0, "·", inks.BONE)
        trend = TRENDS[(now - then > STEADY_WITHIN) - (then - now > STEADY_WITHIN)]
        canvas.line(0, Span(f"{now:.0%} ", inks.BRIGHT), trend, align="right")
        if self.item_height > 2:
            history = Horizon([one.accuracy for one in item.timeline], inks.ROSE_DIM)
            history.draw(canvas.part(11, 1, track.width, self.item_height - 2), scene)

    def opens(self, item: Scores, scene: Scene) -> Modal | None:
        return category_modal(item.name)


def _mark(entry: Entry) -> Span:
    if entry.type == "oracle.promotion":
        return Span("●", inks.GOLD)
    marks: dict[object, Span] = {1: Span("✓", inks.SUCCESS), 9: Span("◇", inks.DREAM_BRIGHT)}
    return marks.get(entry.fields.get("loop_id"), Span("·", inks.LABEL))


class Recent(ListPane[Entry]):
    noun = "event"
    empty = "No loop has reported yet."

    def items(self, scene: Scene) -> Sequence[Entry]:
        entries = reversed(scene.state.learning)
        return [one for one in entries if one.type == "oracle.promotion" or one.fields.get("last_result")]

    def draw_item(self, canvas: Canvas, item: Entry, scene: Scene) -> None:
        text = Span(f" {item.fields.get('last_result') or item.text}", cooled(inks.BONE, item.at, scene))
        canvas.line(0, Span(f"{scene.time(item.at)} ", inks.LABEL), _mark(item), text)

    def opens(self, item: Entry, scene: Scene) -> Modal | None:
        rule = item.fields.get("heuristic_id")
        return scene.actions.modal_for("audit", str(rule)) if rule else None


def learning_pulse(_: str = "") -> Modal:
    layout = Rows(
        Columns(
            Slot("Loops", FastLoops, share=2, least=(36, 8)),
            Slot("Drift", drawing(_draw_drift), share=3),
            share=2,
        ),
        Columns(Slot("Categories", Movers, share=2, least=(30, 7)), Slot("Recent", Recent, share=3), share=3),
        Slot("Prediction Error", drawing(_draw_ribbon), least=(30, 4)),
    )
    return Modal("Learning Pulse", {"": layout}, ModalKind.FULL)
