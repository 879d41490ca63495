"""F2: the Golem's own latest words on what is in focus."""

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD, ITALIC
from app.panes.pane import Scene, Unavailable
from app.shell.workspace import Workspace
from golem.extension.command import Perspective
from golem.extension.events import Remark


def _from_events(scene: Scene) -> Remark | None:
    """The drawer's words for a plain Golem, from its reasons for deciding and its answers to steers."""
    state = scene.state
    said = [Remark(topic="its last answer", text=r.text, at=r.at) for r in state.replies[-1:]]
    said += [
        Remark(topic="its last decision", text=t.rationale, at=t.at) for t in state.ticks if t.rationale
    ][-1:]
    return max(said, key=lambda remark: remark.at or 0, default=None)


def drawer(workspace: Workspace, canvas: Canvas, scene: Scene) -> None:
    navigator, element = workspace.navigator, workspace.element()
    spec = navigator.screen.spec
    subjects: dict[str | None, str] = {
        **({element.topic: element.name} if element else {}),
        **{layer.modal.topic: layer.modal.title for layer in reversed(navigator.modals)},
        spec.name: spec.title,
        spec.window: spec.window.upper(),
    }
    remarks = scene.get(Perspective())
    remark = remarks.on(*filter(None, subjects)) if remarks else _from_events(scene)
    if remark is None:
        if remarks is None:
            raise scene.lacking(scene.read(Perspective()), "its own view of things")
        raise Unavailable(f"{scene.golem.name} has said nothing about {spec.title} yet.")
    y = canvas.prose(1, f"On {subjects.get(remark.topic) or remark.topic}", inks.ROSE, BOLD)
    y = canvas.prose(y + 1, f"“{remark.text}”", inks.BRIGHT, ITALIC)
    feeling = f", in {words.word(remark.emotion)}" if remark.emotion else ""
    canvas.line(y + 1, Span(f"— {scene.golem.name}{feeling}", inks.TEXT), align="right")
    canvas.line(y + 2, Span(scene.ago(remark.at), inks.LABEL), align="right")
