"""Tabs open as the record grows. One that is still locked shows what is left to reach it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.pane import Element, KeyBinding, Pane, Scene, Unavailable
from app.widgets.bars import bar
from app.widgets.gauges import ProbeGauge
from golem.oracle.grades import EXPERT_ACCURACY_OVER, EXPERT_FROM, INTERMEDIATE_FROM, Level
from golem.oracle.queries import Complexity, OracleCheck
from golem.oracle.report import Report, Scores

LADDER_WIDTH: Final = 36
NEEDED: Final = {Level.INTERMEDIATE: INTERMEDIATE_FROM, Level.EXPERT: EXPERT_FROM}


def level_of(scene: Scene) -> Level | None:
    return scene.read(Complexity(scene.host.user)).value


def has_reached(scene: Scene, level: Level) -> bool:
    return (level_of(scene) or Level.NOVICE) >= level


def what_is_left(scores: Scores, level: Level) -> str:
    left = []
    if (missing := NEEDED[level] - scores.size) > 0:
        left.append(f"{missing:,} more resolved")
    if level is Level.EXPERT and (scores.accuracy or 0) <= EXPERT_ACCURACY_OVER:
        left.append(f"accuracy over {EXPERT_ACCURACY_OVER:.0%}")
    return " and ".join(left) or "one more resolution"


def ladder(level: Level | None, width: int) -> list[Span]:
    """The levels in a row. Where it is narrow, only the user's own is named."""
    spans = []
    for rung in Level:
        reached = level is not None and rung <= level
        ink = inks.ROSE_BRIGHT if rung is level else inks.LABEL
        spans += [Span(" ━ " if reached else " ╌ ", inks.ROSE_DIM)] * bool(rung)
        name = f" {rung.name}" if rung is level or width >= LADDER_WIDTH else ""
        spans += [Span(("◆" if reached else "◇") + name, ink, BOLD * (rung is level))]
    return spans


def draw_lock(canvas: Canvas, scene: Scene, level: Level) -> None:
    scores = (scene.read(OracleCheck()).value or Report()).whole
    width = min(canvas.width, 58)
    page = canvas.part((canvas.width - width) // 2, max((canvas.height - 11) // 2, 0), width)
    gap = int(page.height >= 10)
    page.line(0, Span(f"Opens at {level.name}", inks.BONE, BOLD), align="centre")
    y = page.prose(1, f"Still to come: {what_is_left(scores, level)}.", align="centre") + gap
    page.line(y, label("Resolved"))
    page.line(y, Span(f"{scores.size:,} of {NEEDED[level]}", inks.BRIGHT), align="right")
    bar(page.part(0, y + 1), scores.size / NEEDED[level])
    y += 2
    if level is Level.EXPERT:
        page.line(y, label("Accuracy"))
        figure = f"{words.percent(scores.accuracy, 1)}, needs over {EXPERT_ACCURACY_OVER:.0%}"
        page.line(y, Span(figure, inks.BRIGHT), align="right")
        ProbeGauge(scores.accuracy, EXPERT_ACCURACY_OVER, scale=1, ink=inks.ROSE).draw(
            page.part(0, y + 1), scene
        )
        y += 2
    page.line(y + gap, *ladder(level_of(scene), page.width), align="centre")


class Gated(Pane):
    """Stands before a pane until the user has reached its level. The tab's first pane shows the way."""

    def __init__(self, pane: Pane, level: Level, promise: str, back_to: str) -> None:
        self._pane, self._level, self._promise, self._back_to = pane, level, promise, back_to

    @property
    def typing(self) -> bool:
        return self._pane.typing

    def _open(self, scene: Scene) -> Pane:
        return self._pane if has_reached(scene, self._level) else Pane()

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        if level_of(scene) is None:
            raise scene.lacking(scene.read(Complexity(scene.host.user)), "its predictions")
        if has_reached(scene, self._level):
            self._pane.draw(canvas, scene)
        elif self._promise and not scene.focused:
            raise Unavailable(f"◇ {self._level.name}", self._promise)
        else:
            draw_lock(canvas, scene, self._level)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return self._open(scene).keys(scene)

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        return self._open(scene).press(key, character, scene)

    def paste(self, text: str, scene: Scene) -> None:
        self._open(scene).paste(text, scene)

    def escape(self, scene: Scene) -> bool:
        if self._back_to:
            scene.actions.go(self._back_to)
        return bool(self._back_to) or self._pane.escape(scene)

    def begin_search(self) -> bool:
        return self._pane.begin_search()

    def element(self, scene: Scene) -> Element | None:
        return self._open(scene).element(scene)

    def records(self, scene: Scene) -> Sequence[Mapping[str, object]] | None:
        return self._open(scene).records(scene)


def gated(make: Callable[[], Pane], level: Level, promise: str = "", back_to: str = "") -> Callable[[], Pane]:
    """Puts a pane behind a level. `back_to` is the screen that Esc leads to."""
    return lambda: Gated(make(), level, promise, back_to)
