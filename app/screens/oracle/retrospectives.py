"""Closed positions, looked back on: when it should have left, and what doing nothing would have earned."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.canvas.dots import ACROSS, DOWN, Dots
from app.canvas.text import wrap
from app.panes.pane import KeyBinding, Modal, Scene
from app.panes.sheets import BLANK, Block, Heading, Prose, Sheet, SheetPicture, link
from app.screens.oracle.record import DrillDownList
from app.widgets.numbers import gain
from golem.extension.oracle import Outcome, Retrospective, Reviews

CHART_ROWS: Final = 8
MAX_REASONING_LINES: Final = 20


def draw_trajectory(review: Retrospective, canvas: Canvas, *, marked: bool = True) -> None:
    """Draws profit over time, with zero at the middle. A loss is filled in, so that it weighs more."""
    dots = Dots(canvas)
    if len(review.trajectory) < 2 or dots.width < 2:
        return
    times, values = np.array([(point.at, point.value) for point in review.trajectory]).T
    middle, reach = (dots.height - 1) / 2, np.abs(values).max() or 1
    xs = np.arange(dots.width)
    profit = np.interp(np.linspace(times[0], times[-1], dots.width), times, values)
    ys, losing = middle * (1 - profit / reach), profit < 0
    dots.segments(0, middle, dots.width - 1, middle, inks.DIM, every=4)
    dots.segments(xs[losing], middle, xs[losing], ys[losing], inks.ROSE_EMBER, every=2)
    dots.path(xs, ys, np.where(losing, inks.ROSE_BRIGHT, inks.SUCCESS))
    dots.flush()
    taken: tuple[int, int] | None = None
    for at, glyph, ink in ((review.exited_at, "✗", inks.ROSE), (review.best_exit_at, "◇", inks.BONE)):
        if at is not None and marked:
            x = round(float(np.clip((at - times[0]) / (times[-1] - times[0] or 1), 0, 1)) * (dots.width - 1))
            cell = (x // ACROSS, round(ys[x]) // DOWN)
            canvas.put(cell[0] - (cell == taken), cell[1], glyph, ink, BOLD)
            taken = cell


def _draw_chart(review: Retrospective, canvas: Canvas, scene: Scene) -> None:
    reach, rows = max((abs(point.value) for point in review.trajectory), default=0), canvas.height - 1
    top = words.money(reach, signed=True)
    for y, text in ((0, top), (rows // 2, "0"), (rows - 1, words.money(-reach))):
        canvas.text(0, y, text.rjust(len(top)), inks.LABEL)
    plot = canvas.part(len(top) + 1)
    draw_trajectory(review, plot.part(height=rows))
    plot.text(0, rows, scene.time(review.entered_at), inks.LABEL)
    plot.line(
        rows,
        Span("◇", inks.BONE),
        label(" best exit  "),
        Span("✗", inks.ROSE),
        label(" exit"),
        align="centre",
    )
    plot.line(rows, Span(scene.time(review.exited_at), inks.LABEL), align="right")


def _draw_outcome(name: str, outcome: Outcome, better: bool, canvas: Canvas) -> None:
    if better:
        canvas.clear(inks.mix(canvas.paper, inks.SUCCESS, 0.12), 0)
    canvas = canvas.inset(1)
    canvas.line(
        0, Span(name, inks.SUCCESS if better else inks.LABEL, BOLD), Span(" better" * better, inks.SUCCESS)
    )
    rows = {"Prices": outcome.pnl, "Fees": outcome.fees, "IL": outcome.impermanent_loss, "Gas": outcome.gas}
    for y, (what, amount) in enumerate((rows | {"Net": outcome.net}).items(), 1):
        canvas.line(y, label(what))
        canvas.line(y, gain(round(amount, 4))._replace(marks=BOLD * (what == "Net")), align="right")


def _draw_comparison(review: Retrospective, canvas: Canvas, _: Scene) -> None:
    width, lead = canvas.width // 2 - 1, review.action.net - review.inaction.net
    _draw_outcome("ACTION", review.action, lead > 0, canvas.part(0, 0, width))
    _draw_outcome("INACTION", review.inaction, lead < 0, canvas.part(width + 2, 0, width))


def _regret(review: Retrospective) -> str:
    if review.regret_usd is None or review.best_exit_at is None:
        return ""
    late = review.exited_at - review.best_exit_at
    if abs(late) < 1:
        return "No regret: it left at the best moment."
    when = f"held {words.duration(late)} past" if late > 0 else f"left {words.duration(-late)} before"
    return f"Regret: {words.money(review.regret_usd)} ({when} the best exit)"


class RetrospectiveSheet(Sheet):
    def __init__(self, review: Retrospective) -> None:
        super().__init__(self._page_of, [KeyBinding("e", "entry reasoning", self._toggle)])
        self._review, self._reasoning, self._width = review, False, 60

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self._width = canvas.width
        super().draw(canvas, scene)

    def _toggle(self, _: Scene) -> None:
        self._reasoning = not self._reasoning

    def _page_of(self, scene: Scene) -> Iterator[Block]:
        review = self._review
        if not self._reasoning:
            yield SheetPicture(CHART_ROWS + 1, partial(_draw_chart, review), grows=True)
        yield Prose(_regret(review), inks.BONE, BOLD)
        alignment = f"{review.alignment.replace('_', ', ').capitalize()}." if review.alignment else ""
        yield Heading(f"{'▾' if self._reasoning else '▸'} Entry reasoning")
        yield Prose(f"{alignment} {'' if self._reasoning else 'Press e to read it.'}".strip(), inks.LABEL)
        if self._reasoning:
            lines = wrap(review.reasoning, self._width - 2)
            yield Prose("\n".join(lines[:MAX_REASONING_LINES]) + " …" * (len(lines) > MAX_REASONING_LINES))
        yield from (BLANK, SheetPicture(6, partial(_draw_comparison, review)))
        if review.hindsight:
            yield from (Heading("In hindsight"), Prose(review.hindsight))
        if review.trade_id:
            yield link(scene, "Closed by", "trade", review.trade_id)


class Retrospectives(DrillDownList[Retrospective]):
    noun = "position"
    empty = "It has closed no position this week."
    item_height = 3

    def items(self, scene: Scene) -> Sequence[Retrospective]:
        return scene.need(Reviews(), "its retrospectives").retrospectives

    def draw_item(self, canvas: Canvas, item: Retrospective, scene: Scene) -> None:
        text = canvas.part(width=canvas.width * 3 // 5 if canvas.width >= 46 else None)
        text.part(width=text.width - 9).text(0, 0, item.title, inks.BRIGHT)
        text.line(0, gain(item.action.net), align="right")
        text.text(0, 1, scene.time(item.exited_at), inks.LABEL)
        text.line(1, label("regret "), Span(words.money(item.regret_usd)), align="right")
        draw_trajectory(item, canvas.part(text.width + 2, 0, None, 2), marked=False)

    def sorts(self) -> Mapping[str, Callable[[Retrospective], Any]]:
        return {"regret": lambda one: -(one.regret_usd or 0), "loss": lambda one: one.action.net}

    def opens(self, item: Retrospective, scene: Scene) -> Modal | None:
        return self.inside(Modal.of(f"Retrospective: {item.title}", partial(RetrospectiveSheet, item)))
