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


class Form(Pane):
    def __init__(self, fields: Sequence[Field], build: Callable[[], Action], preview: Preview | None) -> None:
        self._fields, self._build, self._preview = Fields(fields), build, preview

    @property
    def typing(self) -> bool:
        return True

    def _outlook(self, scene: Scene) -> Iterable[Block]:
        try:
            action = self._build()
        except FormError as error:
            yield Prose(str(error), inks.WARNING)
            return
        if not obeys(scene, action) and (text := action.as_steer()) is not None:
            yield Prose(f"{scene.golem.name} has no command for this, so it would be asked in words:")
            yield Prose(text, inks.GOLD)
        else:
            yield Prose(action.effect(scene.golem.name), inks.BRIGHT)
        if self._preview is not None:
            yield from self._preview(scene, action)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        roomy = canvas.height >= 4 + sum(entry.rows + 1 for entry in self._fields.entries)
        y = self._fields.draw(canvas, gap=roomy)
        canvas.rule(y)
        canvas.text(0, y, "PREVIEW ", inks.LABEL)
        Sheet(self._outlook).draw(canvas.part(0, y + 1), scene)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return [KeyBinding("enter", "review and send", self._submit), *self._fields.keys()]

    def _submit(self, scene: Scene) -> None:
        try:
            act(scene, self._build(), confirmed=lambda later: later.actions.close())
        except FormError as error:
            scene.actions.toast(str(error), bad=True)

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        return self._fields.press(key, character) or super().press(key, character, scene)

    def paste(self, text: str, scene: Scene) -> None:
        self._fields.paste(text, scene)


def form(
    title: str, fields: Sequence[Field], build: Callable[[], Action], preview: Preview | None = None
) -> Modal:
    """`build` reads the fields' values, which raise `FormError` while they are wrong."""
    rows = sum(entry.rows + 1 for entry in fields) + (10 if preview is None else 16)
    return Modal.of(title, lambda: Form(fields, build, preview), ModalKind.EDITOR, rows=rows)
