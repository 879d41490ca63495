"""The full calibration curve and the residuals, for one category or for all."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.pane import KeyBinding, Modal, Pane, Scene, Unavailable
from app.panes.segments import Segment, draw_segments
from app.screens.oracle.causes import causes_modal
from app.screens.oracle.record import FollowedCategory, disputed, followed, following, report_of
from app.screens.oracle.verdict import judgement
from app.screens.oracle.widgets.calibration import FULL_ROWS, AccuracyCalibrationCurve, tolerance
from app.screens.oracle.widgets.residuals import ResidualDistribution
from app.screens.oracle.widgets.style import between, ece_ink, samples
from app.widgets.bars import SERIES_INKS
from golem.oracle.calibration import wilson
from golem.oracle.grades import bias_of
from golem.oracle.moments import Moments
from golem.oracle.report import ALL, Scores

TABLE_WIDTH: Final = 30
BIASES: Final = {
    "cool": (Span("cool", inks.DREAM_BRIGHT, BOLD), ": it predicts too high"),
    "warm": (Span("warm", inks.ROSE, BOLD), ": it predicts too low"),
    "neutral": (Span("neutral", inks.SUCCESS, BOLD), ": no bias beyond chance"),
}


class OfCategory(Pane):
    """A pane about one category, chosen by digit. A screen's panes share the choice; a modal's don't."""

    def __init__(self, category: str | None = None) -> None:
        self._own = None if category is None else FollowedCategory(category)

    def scores(self, scene: Scene) -> Scores:
        return report_of(scene).of(self._own.category if self._own else followed(scene))

    def _names(self, scene: Scene) -> list[str]:
        return [ALL, *sorted(scores.name for scores in report_of(scene).categories)[:9]]

    def _choose(self, name: str, scene: Scene) -> None:
        (self._own or following(scene)).category = name

    def draw_chooser(self, canvas: Canvas, scene: Scene) -> None:
        chosen, segments = self.scores(scene).name, []
        for digit, name in enumerate(self._names(scene)):
            number = Span(f"{digit} ", inks.ROSE)
            if name == chosen:
                segments.append(Segment([number, Span(f"▸{name or 'all'}", inks.ROSE_BRIGHT, BOLD)]))
            else:
                spans = [number, Span(name or "all", inks.LABEL)]
                segments.append(
                    Segment(spans, 1, [Span(str(digit), inks.ROSE)], click=partial(self._choose, name))
                )
        draw_segments(canvas.part(height=1), scene, segments)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        names = self._names(scene)
        return [
            KeyBinding(
                str(digit), "category", partial(self._choose, name), "" if digit else f"0-{len(names) - 1}"
            )
            for digit, name in enumerate(names)
        ]


class CalibrationPane(OfCategory):
    _overlaid = False

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        report, scores = report_of(scene), self.scores(scene)
        if not scores.calibration.bins:
            raise Unavailable("We heard no confidence for these predictions.", "Only outcomes were reported.")
        self.draw_chooser(canvas, scene)
        gap = int(canvas.height > 16)
        page = canvas.part(0, 1 + gap)
        each = list(zip(sorted(report.categories, key=lambda one: one.name), SERIES_INKS, strict=False))
        overlays = [(one.calibration.bins, ink) for one, ink in each] if self._overlaid else []
        bins = (report.whole if overlays else scores).calibration.bins
        plot = page.part(height=page.height - 2 - gap)
        rows = max(plot.height - len(bins) - 4, FULL_ROWS)
        width = AccuracyCalibrationCurve(bins, rows, overlays).draw(plot, scene)
        y = (width - 5) // 2 + 1 + gap
        self._draw_figures(page.part(0, y), report.whole if overlays else scores, scene)
        beside = page.width - width - 3 >= TABLE_WIDTH - 8
        rest = page.part(width + 3, 0, None, y) if beside else page.part(0, y + 3)
        if not overlays:
            self._draw_table(rest, scores, tolerance(scene))
        for row, (one, ink) in enumerate(each if overlays else ()):
            ece = Span(f" {words.number(one.calibration.ece, 3)}", ece_ink(one.calibration.ece))
            rest.line(row, Span(f"━ {one.name:<10}", ink), ece)

    @staticmethod
    def _draw_figures(canvas: Canvas, scores: Scores, scene: Scene) -> None:
        found, worst = scores.calibration, scores.calibration.worst
        spans = [label("ECE "), Span(words.number(found.ece, 3), inks.BONE, BOLD)]
        spans += [label("  ACE "), Span(words.number(found.ace, 3), inks.BRIGHT)]
        wide = canvas.width >= 41
        if worst is not None:
            spans += [label("  Max CE " if wide else "  Max "), Span(f"{worst.error:.2f}", inks.BRIGHT)]
            spans += [Span(f" at {worst.stated:.0%}" * wide, inks.LABEL)]
        canvas.line(0, *spans)
        claimed = disputed(scene, scores)[1]
        dispute = Span("" if claimed is None else f"  it says ECE {claimed:.3f}", inks.GOLD)
        canvas.line(1, judgement(scores), label(", of "), Span(samples(found.size)), dispute)

    @staticmethod
    def _draw_table(canvas: Canvas, scores: Scores, beyond: float) -> None:
        wide = canvas.width >= TABLE_WIDTH
        if canvas.height > len(scores.calibration.bins):
            canvas.line(0, label(f"STATED  TRUE{'   LIKELY' * wide}       N"))
            for y, one in enumerate(scores.calibration.bins, 1):
                observed = Span(f"{one.observed:>6.0%}", inks.WARNING if one.error > beyond else inks.BRIGHT)
                likely = f"{between(wilson(one.hits, one.size)):>9}" * wide
                rest = Span(f"{likely}{samples(one.size):>8}", inks.LABEL)
                canvas.line(y, Span(f"{one.stated:>6.0%}"), observed, rest)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        keys = [KeyBinding("r", "each category", lambda _: setattr(self, "_overlaid", not self._overlaid))]
        if self._own is None:
            keys.append(
                KeyBinding("enter", "open", lambda s: s.actions.open(calibration_modal(self.scores(s).name)))
            )
        return [*keys, *super().keys(scene)]

    def records(self, scene: Scene) -> Sequence[Mapping[str, object]]:
        bins = self.scores(scene).calibration.bins
        return [{"stated": one.stated, "observed": one.observed, "count": one.size} for one in bins]


def _moments(moments: Moments) -> list[Span]:
    figures = {"mean": moments.mean, "std": moments.std, "skew": moments.skew, "kurtosis": moments.kurtosis}
    return [
        span
        for name, value in figures.items()
        for span in (
            label(f"{name} "),
            Span(words.number(value, 2) + "  " * (name != "kurtosis"), inks.BRIGHT),
        )
    ]


class ResidualsPane(OfCategory):
    def draw(self, canvas: Canvas, scene: Scene) -> None:
        scores = self.scores(scene)
        if (bias := bias_of(scores.scaled)) is None:
            raise Unavailable("We heard no interval to measure these residuals by.")
        if self._own or scene.locked:
            self.draw_chooser(canvas, scene)
            canvas = canvas.part(0, 1)
        raw, narrow = scores.name != ALL and canvas.height > 12, canvas.width < 48
        rows = canvas.height - 2 - raw - narrow - (canvas.height > 10)
        ResidualDistribution(scores.shape).draw(canvas.part(height=rows), scene)
        foot, figures = canvas.part(0, canvas.height - 2 - raw), _moments(scores.scaled)
        if narrow:
            canvas.line(canvas.height - 3 - raw, *figures[:4])
        foot.line(0, *figures[4 * narrow :])
        size = [] if narrow else [label(", of "), Span(samples(scores.scaled.count))]
        foot.line(1, BIASES[bias][0], Span(BIASES[bias][1]), *size)
        mean, spread = (words.compact(value) for value in (scores.residuals.mean, scores.residuals.std))
        foot.line(2, label("in its own unit: mean "), Span(mean), label("  std "), Span(spread))
        scene.footnote = (label("actual − predicted" + ", in interval widths" * (not narrow)),)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        if self._own is None:
            drill = KeyBinding(
                "enter", "open", lambda s: s.actions.open(residuals_modal(self.scores(s).name))
            )
        else:
            drill = KeyBinding("enter", "causal model", lambda s: s.actions.open(causes_modal()))
        return [drill, *super().keys(scene)]


def calibration_modal(category: str = ALL) -> Modal:
    return Modal.of("Calibration", partial(CalibrationPane, category), rows=29)


def residuals_modal(category: str = ALL) -> Modal:
    return Modal.of("Residuals", partial(ResidualsPane, category), rows=22)
