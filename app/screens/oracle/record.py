"""What every Oracle pane starts from: our own report, and the category that the viewer is following."""

from dataclasses import dataclass, replace
from typing import TypeVar

from textual.geometry import Region

from app import words
from app.canvas.canvas import Canvas
from app.panes.lists import ListPane
from app.panes.pane import Modal, Scene, Unavailable
from golem.oracle.queries import OracleCheck
from golem.oracle.report import ALL, Report, Scores

T = TypeVar("T")


def report_of(scene: Scene) -> Report:
    answer = scene.read(OracleCheck())
    if answer.value is None:
        raise scene.lacking(answer, "its predictions")
    if not answer.value.categories:
        if scene.state.stream.snapshot_at is None:
            raise scene.unreported("its predictions")
        raise Unavailable("No prediction has been resolved yet.", "Each is recorded and checked as it comes.")
    scene.dated(answer.value.last_at)
    return answer.value


def disputed(scene: Scene, scores: Scores) -> tuple[float | None, float | None]:
    """The accuracy and ECE that the Golem claims, where our record says otherwise."""
    return scores.disputed((scene.state.oracle.domains or {}).get(scores.name))


def span_of(report: Report) -> str:
    return words.duration(report.end - report.start)


@dataclass
class FollowedCategory:
    category: str = ALL


def following(scene: Scene) -> FollowedCategory:
    return scene.kept("oracle.category", FollowedCategory)


def followed(scene: Scene) -> str:
    """The followed category, for drawing: the pane is repainted when another is chosen."""
    choice = following(scene)
    return scene.watch("oracle.category", lambda: choice.category)


class DrillDownList(ListPane[T]):
    """A list whose details open within its own frame, where that is large enough."""

    _place: Region | None = None

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self._place = canvas.region.grow((1, 2, 1, 2))
        super().draw(canvas, scene)

    def inside(self, modal: Modal) -> Modal:
        return replace(modal, within=self._place)
