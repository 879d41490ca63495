"""The Editor modal: a form, a preview of what it would do, and a confirmation."""

from collections.abc import Callable, Iterable, Sequence

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.panes.fields import Field, Fields, FormError
from app.panes.pane import KeyBinding, Modal, ModalKind, Pane, Scene
from app.panes.send_order import act, obeys
from app.panes.sheets import Block, Prose, Sheet
from golem.extension.base import Action

Preview = Callable[[Scene, Action], Iterable[Block]]


class FieldsPane(Pane):
    """Fields, a rule, and under it a sheet that says what Enter would do."""

    typing = True
    submit_label = "go on"
    rule_label = ""

    def __init__(self, fields: Sequence[Field]) -> None:
        self._fields = Fields(fields)

    def outlook(self, scene: Scene) -> Iterable[Block]:
        """The blocks of the sheet. A `FormError` that it raises is shown there."""
        raise NotImplementedError

    def submit(self, scene: Scene) -> None:
        """Does what Enter does. A `FormError` that it raises is toasted, and the form stays."""
        raise NotImplementedError

    def spaced_height(self) -> int:
        """The least height at which the fields are set a row apart."""
        return 4 + sum(entry.rows + 1 for entry in self._fields.entries)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        y = self._fields.draw(canvas, scene, gap=canvas.height >= self.spaced_height())
        canvas.rule(y)
        canvas.text(0, y, self.rule_label, inks.LABEL)
        Sheet(self._blocks).draw(canvas.part(0, y + 1), scene)

    def _blocks(self, scene: Scene) -> Iterable[Block]:
        try:
            yield from self.outlook(scene)
        except FormError as error:
            yield Prose(str(error), inks.WARNING)

    def _enter(self, scene: Scene) -> None:
        try:
            self.submit(scene)
        except FormError as error:
            scene.actions.toast(str(error), bad=True)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return [KeyBinding("enter", self.submit_label, self._enter), *self._fields.keys()]

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        return self._fields.press(key, character) or super().press(key, character, scene)

    def paste(self, text: str, scene: Scene) -> None:
        self._fields.paste(text, scene)


class Form(FieldsPane):
    """Composes an action for the Golem."""

    submit_label = "review and send"
    rule_label = "PREVIEW "

    def __init__(self, fields: Sequence[Field], build: Callable[[], Action], preview: Preview | None) -> None:
        super().__init__(fields)
        self._build, self._preview = build, preview

    def outlook(self, scene: Scene) -> Iterable[Block]:
        action = self._build()
        if not obeys(scene, action) and (text := action.as_steer()) is not None:
            yield Prose(f"{scene.golem.name} has no command for this, so it would be asked in words:")
            yield Prose(text, inks.GOLD)
        else:
            yield Prose(action.effect(scene.golem.name), inks.BRIGHT)
        if self._preview is not None:
            yield from self._preview(scene, action)

    def submit(self, scene: Scene) -> None:
        act(scene, self._build(), confirmed=lambda later: later.actions.close())


def form(
    title: str, fields: Sequence[Field], build: Callable[[], Action], preview: Preview | None = None
) -> Modal:
    """An Editor modal. `build` reads the fields' values, which raise `FormError` while they are wrong."""
    rows = sum(entry.rows + 1 for entry in fields) + (10 if preview is None else 16)
    return Modal.of(title, lambda: Form(fields, build, preview), ModalKind.EDITOR, rows=rows)
