"""The categories, the most accurate first, by our own count."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.panes.pane import KeyBinding, Modal, Scene
from app.screens.oracle.category import category_modal
from app.screens.oracle.levels import has_reached
from app.screens.oracle.record import DrillDownList, disputed, following, report_of
from app.screens.oracle.verdict import HEADLINE_ROWS, brief_verdict, draw_headline
from app.screens.oracle.widgets.style import THIN_NOTE, accuracy_ink, between, ece_dot, liveliness, samples
from app.widgets.bars import bar
from app.widgets.numbers import FlashNumber
from app.widgets.traces import Horizon
from golem.oracle.grades import Level, is_thin
from golem.oracle.report import Scores

NAME_WIDTH: Final = 11
SORT_SECONDS: Final = 0.3
TALLEST: Final = 7


class AccuracyList(DrillDownList[Scores]):
    noun = "category"
    headline = True

    def items(self, scene: Scene) -> Sequence[Scores]:
        return report_of(scene).categories

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        report = report_of(scene)
        count = len(report.categories)
        if self.headline and canvas.height >= HEADLINE_ROWS + 1 + count:
            draw_headline(canvas.part(2), report.whole)
            self._above = HEADLINE_ROWS + 1
        elif self.headline:
            canvas.part(2).line(0, *brief_verdict(report.whole))
            self._above = 1
        else:
            self._above = 0
        self._disputes = any(disputed(scene, scores)[0] is not None for scores in report.categories)
        room = (canvas.height - self._above) // count
        room = (canvas.height - self._above + 1) // count if room > 1 else room  # the last needs no gap
        self._rows, self._field = min(max(room, 1), TALLEST), canvas
        super().draw(canvas.part(0, self._above), scene)
        self._place = canvas.region.grow((1, 2, 1, 2))
        if any(is_thin(scores.size) for scores in report.categories):
            scene.footnote = (THIN_NOTE, *scene.footnote)

    def height_of(self, item: Scores, scene: Scene) -> int:
        return self._rows - (self._rows > 2 and item is self.shown(scene)[-1])

    def draw_item(self, canvas: Canvas, item: Scores, scene: Scene) -> None:
        rank = self.shown(scene).index(item)
        if liveliness(scene) and (drift := scene.eased(("rank", item.name), rank, SORT_SECONDS) - rank):
            y = canvas.top - self._field.top + round(drift * self._rows)
            canvas = self._field.part(canvas.left - self._field.left, y, canvas.width, canvas.height)
        ink, (claimed, claimed_ece) = accuracy_ink(item.accuracy), disputed(scene, item)
        canvas.part(0, 0, NAME_WIDTH - 1).text(0, 0, item.name, inks.TEXT)
        aside = self._disputes and self._rows == 1  # every row leaves the room, so that bars share a scale
        track = canvas.part(NAME_WIDTH, 0, canvas.width - NAME_WIDTH - 8 - 9 * aside)
        bar(track, item.accuracy, ink, thin=self._rows < 3)
        figure = f"{words.percent(item.accuracy):>4}{'*' if is_thin(item.size) else ' '}"
        number = FlashNumber(item.name, round(item.accuracy or 0, 2), figure, ink)
        end = number.draw(canvas.part(NAME_WIDTH + track.width + 1, 0, 5), scene)
        canvas.spans(NAME_WIDTH + track.width + 2 + end, 0, [ece_dot(item.calibration.ece)])
        if aside and claimed is not None:
            canvas.line(0, Span(f"says {words.percent(claimed)}", inks.GOLD), align="right")
        notes = [
            label("n "),
            Span(samples(item.size), inks.LABEL),
            Span(f"  {between(item.interval)}", inks.LABEL),
        ]
        if claimed is not None:
            notes.append(Span(f"  it says {words.percent(claimed)}", inks.GOLD))
        elif claimed_ece is not None:
            notes.append(Span(f"  it says ECE {claimed_ece:.2f}", inks.GOLD))
        else:
            notes.append(Span(f"  ECE {words.number(item.calibration.ece, 2)}", inks.LABEL))
        indent = NAME_WIDTH if canvas.width > 41 else 0
        canvas.part(indent).line(1, *notes)
        if self._rows > 3:
            line = Horizon([one.accuracy for one in item.timeline], inks.fade(ink, 0.3))
            line.draw(canvas.part(indent, 2, track.width if indent else None, self._rows - 3), scene)

    def id_of(self, item: Scores) -> str:
        return item.name

    def record_of(self, item: Scores) -> Mapping[str, object]:
        errors = {"ece": item.calibration.ece, "ace": item.calibration.ace}
        return {"category": item.name, "resolved": item.size, "accuracy": item.accuracy, **errors}

    def sorts(self) -> Mapping[str, Callable[[Scores], Any]]:
        return {"calibration": lambda one: -(one.calibration.ece or 0), "samples": lambda one: -one.size}

    def opens(self, item: Scores, scene: Scene) -> Modal | None:
        return self.inside(category_modal(item.name))


class AccuracyOverview(AccuracyList):
    """Accuracy by category. Enter leads on to the category's Deep Dive, once that is unlocked."""

    headline = False

    def opens(self, item: Scores, scene: Scene) -> Modal | None:
        if not has_reached(scene, Level.EXPERT):
            return super().opens(item, scene)
        _dive(item, scene)
        return None


class AccuracyChooser(AccuracyList):
    """Accuracy by category, where the pane beside it shows the one that is selected."""

    headline = False
    shows_selection = True

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        if not scene.locked and (category := following(scene).category):
            self.select(category)
        super().draw(canvas, scene)
        self._follow(scene)

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        taken = super().press(key, character, scene)
        self._follow(scene)
        return taken

    def _follow(self, scene: Scene) -> None:
        if scene.locked and (chosen := self.selected(scene)):
            following(scene).category = chosen.name

    def item_keys(self, item: Scores, scene: Scene) -> Sequence[KeyBinding]:
        return [KeyBinding("d", "deep dive", lambda later: _dive(item, later))]


def _dive(scores: Scores, scene: Scene) -> None:
    following(scene).category = scores.name
    scene.actions.go("fate.deep-dive")
