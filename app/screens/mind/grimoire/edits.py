"""What an owner can do to an entry."""

from collections.abc import Callable, Iterator
from functools import partial

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas
from app.panes.fields import NumberField, TextField
from app.panes.forms import form
from app.panes.pane import KeyBinding, Modal, Scene
from app.panes.send_order import act
from app.panes.sheets import BLANK, Block, Prose, SheetPicture
from app.screens.mind.common_drawing import meter
from app.screens.mind.grimoire.known import KnownEntry
from golem.extension import knowledge_edits as edits
from golem.extension.base import Action


def confidence_form(about: str, now: float | None, order: Callable[[float], Action]) -> Modal:
    field = NumberField("Confidence", round(0.5 if now is None else now, 2), 0, 1, 0.05)

    def bars(canvas: Canvas, _: Scene) -> None:
        meter(canvas, "Now", now, inks.ROSE_DIM, words.number(now, 2))
        meter(canvas.part(0, 1), "After", field.value, inks.GOLD, words.number(field.value, 2))

    def preview(_scene: Scene, _action: Action) -> Iterator[Block]:
        yield from (BLANK, SheetPicture(2, bars), BLANK, Prose(about))

    return form("Set confidence", [field], lambda: order(field.value), preview)


def note_form(about: str, order: Callable[[str], Action]) -> Modal:
    field = TextField("Note", lines=3)
    return form("Annotate", [field], lambda: order(field.value), lambda _s, _a: (BLANK, Prose(about)))


def _set_confidence(known: KnownEntry, scene: Scene) -> None:
    def order(value: float) -> Action:
        return edits.SetEntryConfidence(entry_id=known.id, confidence=value)

    scene.actions.open(confidence_form(known.title, known.confidence, order))


def _annotate(known: KnownEntry, scene: Scene) -> None:
    scene.actions.open(note_form(known.title, lambda text: edits.AnnotateEntry(entry_id=known.id, note=text)))


def _archive(known: KnownEntry, scene: Scene) -> None:
    act(scene, edits.ArchiveEntry(entry_id=known.id, archived=not known.archived))


def entry_keys(find: Callable[[Scene], KnownEntry], archive: str = "archive") -> list[KeyBinding]:
    def run(edit: Callable[[KnownEntry, Scene], object], scene: Scene) -> None:
        edit(find(scene), scene)

    bindings: list[tuple[str, str, Callable[[KnownEntry, Scene], object]]] = [
        ("c", "confidence", _set_confidence),
        ("n", "note", _annotate),
        ("a", archive, _archive),
        ("S", "share", lambda known, scene: act(scene, edits.ShareEntry(entry_id=known.id))),
        ("p", "promote", lambda known, scene: act(scene, edits.PromoteEntry(entry_id=known.id))),
    ]
    return [KeyBinding(name, text, partial(run, edit)) for name, text, edit in bindings]
