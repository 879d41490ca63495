"""Requests that change alerts, thresholds and channels, and the small form that composes one."""

from collections.abc import Callable, Iterable, Sequence
from weakref import ref

from app.host import RequestResult
from app.panes.fields import Field
from app.panes.forms import FieldsPane
from app.panes.pane import Modal, ModalKind, Run, Scene
from app.panes.sheets import Block, Blocks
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


class _RequestForm(FieldsPane):
    submit_label = "save"

    def __init__(self, fields: Sequence[Field], submit: Run, notes: Blocks) -> None:
        super().__init__(fields)
        self._submit, self._notes = submit, notes

    def outlook(self, scene: Scene) -> Iterable[Block]:
        return self._notes(scene)

    def submit(self, scene: Scene) -> None:
        self._submit(scene)

    def spaced_height(self) -> int:
        return 3 + 2 * len(self._fields.entries)


def request_form(
    title: str, fields: Sequence[Field], build: Callable[[], AlertRequest], notes: Blocks
) -> Modal:
    """A form that stays open, with all that was typed, until the service has taken its request."""

    def submit(scene: Scene) -> None:
        change_alerts(scene, build(), lambda: scene.actions.close(form) if (form := opened()) else None)

    modal = Modal.of(
        title, lambda: _RequestForm(fields, submit, notes), ModalKind.EDITOR, rows=2 * len(fields) + 10
    )
    opened = ref(modal)  # weakly, since the modal holds `submit`
    return modal
