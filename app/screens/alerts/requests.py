"""Requests that change alerts, thresholds and channels, and the small form that composes one."""

from collections.abc import Callable, Iterable, Sequence

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.host import RequestResult
from app.panes.fields import Field, Fields, FormError
from app.panes.pane import KeyBinding, Modal, ModalKind, Pane, Scene
from app.panes.sheets import Block, Prose, Sheet
from golem.alerts import AlertRequest
from golem.state import Urgency


def change_alerts(scene: Scene, request: AlertRequest, then: Callable[[], object] | None = None) -> None:
    """Sends the request, and toasts the answer. `then` runs if it was done."""

    def answered(result: RequestResult) -> None:
        if result.text:
            scene.actions.toast(
                result.text, Urgency.HIGH if result.refused else Urgency.NORMAL, bad=result.refused
            )
        if then and not result.refused:
            then()

    scene.actions.spawn(scene.host.change_alerts(scene.golem.key, request), answered)


class _Form(Pane):
    def __init__(
        self,
        fields: Sequence[Field],
        submit: Callable[[Scene], None],
        notes: Callable[[Scene], Iterable[Block]],
    ) -> None:
        self._fields, self._submit, self._notes = Fields(fields), submit, notes

    @property
    def typing(self) -> bool:
        return True

    def _blocks(self, scene: Scene) -> Iterable[Block]:
        try:
            yield from self._notes(scene)
        except FormError as error:
            yield Prose(str(error), inks.WARNING)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        y = self._fields.draw(canvas, gap=canvas.height >= 5 + 2 * len(self._fields.entries))
        canvas.rule(y)
        Sheet(self._blocks).draw(canvas.part(0, y + 1), scene)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return [KeyBinding("enter", "save", self._submit), *self._fields.keys()]

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        return self._fields.press(key, character) or super().press(key, character, scene)

    def paste(self, text: str, scene: Scene) -> None:
        self._fields.paste(text, scene)


def request_form(
    title: str,
    fields: Sequence[Field],
    build: Callable[[], AlertRequest],
    notes: Callable[[Scene], Iterable[Block]],
) -> Modal:
    """A form that stays open, with all that was typed, until the service has taken its request."""

    def submit(scene: Scene) -> None:
        try:
            change_alerts(
                scene, build(), lambda: scene.actions.close(modal) if scene.actions.is_open(modal) else None
            )
        except FormError as error:
            scene.actions.toast(str(error), bad=True)

    modal = Modal.of(title, lambda: _Form(fields, submit, notes), ModalKind.EDITOR, rows=2 * len(fields) + 10)
    return modal
