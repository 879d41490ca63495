"""One category: its accuracy over a month, by regime, and how well it is calibrated."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.dots import ACROSS, DOWN, Dots
from app.panes.pane import KeyBinding, Modal, Scene, whole
from app.panes.sheets import BLANK, Block, Heading, Prose, Sheet, SheetPicture
from app.screens.oracle.deep_dive import calibration_modal, residuals_modal
from app.screens.oracle.record import disputed, followed, report_of
from app.screens.oracle.timelines import draw_regime_changes, month_of, over_time_modal
from app.screens.oracle.verdict import HEADLINE_ROWS, draw_headline
from app.screens.oracle.widgets import style
from app.screens.oracle.widgets.calibration import COMPACT_ROWS, MARGIN, AccuracyCalibrationCurve
from app.widgets.bars import bar
from app.widgets.traces import floats
from golem.oracle.calibration import wilson
from golem.oracle.grades import is_thin
from golem.oracle.report import PeriodScore, Scores

HISTORY_ROWS: Final = 4
CURVE_WIDTH: Final = MARGIN + 2 * COMPACT_ROWS
ABREAST_FROM: Final = CURVE_WIDTH + 33


def _draw_history(readings: Sequence[PeriodScore], canvas: Canvas, scene: Scene) -> None:
    for y, text in ((0, "100%"), (canvas.height - 1, "  0%")):
        canvas.text(0, y, text, inks.LABEL)
    plot = canvas.part(MARGIN, 0, canvas.width - MARGIN - 1)
    draw_regime_changes(plot, readings)
    dots = Dots(plot)
    if dots.width:
        # The haze round the line is each period's 95% interval.
        ends = np.array([wilson(one.hits, one.size) or (np.nan, np.nan) for one in readings])
        places, columns = np.linspace(0, dots.width - 1, len(readings)), np.arange(0, dots.width, ACROSS)
        low, high = ((1 - np.interp(columns, places, end)) * (dots.height - 1) for end in ends.T)
        dots.segments(columns, low // 2 * 2, columns, high // 2 * 2, inks.ROSE_DEEP, every=2)
        dots.path(places, (1 - floats([one.accuracy for one in readings])) * (dots.height - 1), inks.ROSE)
        dots.flush()
    if (latest := readings[-1].accuracy) is not None:
        canvas.put(
            canvas.width - 1, round((1 - latest) * (plot.height * DOWN - 1)) // DOWN, "█", inks.ROSE_BRIGHT
        )


def _draw_regimes(scores: Scores, canvas: Canvas, _: Scene) -> None:
    wide = canvas.width >= 52
    canvas.line(0, label("REGIME"))
    canvas.line(0, label(f"ACC{'  LIKELY' * wide}     N TREND"), align="right")
    for y, (regime, streak) in enumerate(scores.regimes, 1):
        canvas.part(0, y, 14).text(0, 0, words.word(regime), style.direction_ink(regime))
        bar(canvas.part(15, y, canvas.width - 31 - 8 * wide), streak.accuracy, style.direction_ink(regime))
        likely = f"{style.between(wilson(streak.hits, streak.size)):>8}" * wide
        figures = (
            Span(words.percent(streak.accuracy), style.accuracy_ink(streak.accuracy)),
            Span(
                f"{likely} {words.compact(streak.size):>5}{'*' if is_thin(streak.size) else ' '}  ",
                inks.LABEL,
            ),
        )
        canvas.line(y, *figures, style.TRENDS[streak.trend], Span("  "), align="right")
    if any(is_thin(streak.size) for _, streak in scores.regimes):
        canvas.line(len(scores.regimes) + 1, style.THIN_NOTE)


def _draw_calibration(scores: Scores, readings: Sequence[PeriodScore], canvas: Canvas, scene: Scene) -> None:
    AccuracyCalibrationCurve(scores.calibration.bins, COMPACT_ROWS).draw(canvas, scene)
    ece = scores.calibration.ece
    canvas.line(COMPACT_ROWS + 1, label("ECE  "), Span(words.number(ece, 3), style.ece_ink(ece)))
    dots = Dots(canvas.part(MARGIN + 6, COMPACT_ROWS + 1, CURVE_WIDTH - MARGIN - 6, 1))
    errors = floats([one.ece for one in readings])
    if dots.width > ACROSS and np.isfinite(errors).any():
        heights = (1 - errors / max(float(np.nanmax(errors)), 0.15)) * (dots.height - 1)
        dots.path(
            np.linspace(0, dots.width - 1, len(errors)), heights, [style.ece_ink(r.ece) for r in readings]
        )
        dots.flush()


class CategorySheet(Sheet):
    """The sheet of a category: the one named, or else the one that the viewer is following."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(self._page_of, [KeyBinding("enter", "calibration", self._calibration)])
        self._name, self._width = name, 0

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self._width = canvas.width
        super().draw(canvas, scene)

    def _scores(self, scene: Scene) -> Scores:
        report = report_of(scene)
        return report.of(self._name or followed(scene) or report.categories[0].name)

    def _calibration(self, scene: Scene) -> None:
        scene.actions.open(calibration_modal(self._scores(scene).name))

    def _page_of(self, scene: Scene) -> Iterator[Block]:
        scores = self._scores(scene)
        readings, span = month_of(report_of(scene), scores)
        yield SheetPicture(HEADLINE_ROWS, lambda canvas, _: draw_headline(canvas, scores))
        accuracy, ece = disputed(scene, scores)
        if accuracy is not None:
            ours = words.percent(scores.week.accuracy)
            yield Prose(
                f"It says {accuracy:.0%} this week. We count {ours} of {scores.week.size:,}.", inks.GOLD
            )
        if ece is not None:
            yield Prose(f"It says ECE {ece:.3f}. We find {words.number(scores.week.ece, 3)}.", inks.GOLD)
        yield Heading(f"{scores.name} over {span}")
        yield SheetPicture(HISTORY_ROWS, partial(_draw_history, readings), grows=True)
        curve, regimes = partial(_draw_calibration, scores, readings), partial(_draw_regimes, scores)

        def abreast(canvas: Canvas, scene: Scene) -> None:
            curve(canvas.part(0, 0, CURVE_WIDTH), scene)
            regimes(canvas.part(CURVE_WIDTH + 2), scene)

        yield Heading("Calibration and regimes")
        if self._width >= ABREAST_FROM:
            yield SheetPicture(max(COMPACT_ROWS, len(scores.regimes)) + 2, abreast)
        else:
            yield from (
                SheetPicture(len(scores.regimes) + 2, regimes),
                BLANK,
                SheetPicture(COMPACT_ROWS + 2, curve),
            )


def category_modal(name: str) -> Modal:
    buttons = [
        KeyBinding("c", "calibration", lambda scene: scene.actions.open(calibration_modal(name))),
        KeyBinding("r", "residuals", lambda scene: scene.actions.open(residuals_modal(name))),
        KeyBinding("t", "over time", lambda scene: scene.actions.open(over_time_modal())),
    ]
    page = whole(name, partial(CategorySheet, name))
    return Modal(f"Category {name}", {"": page}, buttons=buttons, topic=f"category:{name}")
