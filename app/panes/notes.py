"""A note for the others, as it goes with a halt, a resume, an acknowledgement or a window."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from app.canvas import inks
from app.panes.fields import FormError, TextField
from app.panes.forms import FieldsPane
from app.panes.pane import KeyBinding, Modal, ModalKind, Scene
from app.panes.sheets import BLANK, Block, Prose
from golem.oncall import note_fault
from golem.orders import Halt, Order, Resume

Send = Callable[[Scene, Order], object]


class NoteField(TextField):
    def __init__(self, *, required: bool = False) -> None:
        super().__init__("Note", required=required)

    @property
    def value(self) -> str:
        if fault := note_fault(note := super().value):
            raise FormError(f"{fault[:1].upper()}{fault[1:]}.")
        return note


class _NotedOrder(FieldsPane):
    def __init__(self, order: Halt | Resume, effect: str, send: Send) -> None:
        self._note, self._order, self._effect, self._send = NoteField(required=True), order, effect, send
        self.submit_label = order.kind
        super().__init__([self._note])

    def outlook(self, scene: Scene) -> Iterable[Block]:
        scene.dates_itself = True
        yield from (Prose(self._effect, inks.BRIGHT), BLANK, Prose("Whoever sees it will see your note."))

    def submit(self, scene: Scene) -> None:
        order = replace(self._order, note=self._note.value)
        scene.actions.close()
        self._send(scene, order)


def note_keys(title: str, effect: str, order: Order, send: Send) -> list[KeyBinding]:
    """The key that takes a confirmation on to a note, if its order can carry one."""
    if not isinstance(order, Halt | Resume):
        return []

    def ask(scene: Scene) -> None:
        scene.actions.close()
        scene.actions.open(
            Modal.of(title, lambda: _NotedOrder(order, effect, send), ModalKind.EDITOR, rows=14)
        )

    return [KeyBinding("t", "type a note", ask)]
