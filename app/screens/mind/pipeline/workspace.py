"""The Workspace pane and the Context Item modal."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Final, Literal

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD, STRIKE
from app.panes.pane import KeyBinding, Modal, ModalKind, Scene, Unavailable
from app.panes.send_order import act
from app.panes.sheets import BLANK, Block, Fact, Prose, sheet
from app.panes.tables import Column, Table
from app.screens.mind.common_drawing import figure_picture, note, references
from app.screens.mind.pipeline.convergence import Convergence, item_glyph
from app.screens.mind.pipeline.known_modules import SECTION, known_modules, module_ink, sections, workspace_of
from app.widgets.bars import bar
from app.widgets.density import cognitive_load
from app.widgets.memo import DerivedValue
from golem.extension.mind import ContextItem, Pipeline, SetContextItem

PICTURE_SHARE: Final = 0.64
LEAST_PICTURE_ROWS: Final = 8


def _latest(scene: Scene, item: ContextItem) -> ContextItem | None:
    workspace = scene.get(Pipeline())
    return next((now for now in workspace.items if now.id == item.id), None) if workspace else item


def _toggle(item: ContextItem, state: Literal["pinned", "suppressed"], scene: Scene) -> None:
    if item.source == SECTION:
        raise Unavailable(f"This can't be done: {scene.golem.name} doesn't name the items in its context.")
    held = (_latest(scene, item) or item).state == state
    act(scene, SetContextItem(item_id=item.id, state="normal" if held else state))


def _item_keys(item: ContextItem, pin: str, suppress: str) -> list[KeyBinding]:
    return [
        KeyBinding("p", pin, partial(_toggle, item, "pinned")),
        KeyBinding("x", suppress, partial(_toggle, item, "suppressed")),
    ]


def item_modal(opened: ContextItem) -> Modal:
    def blocks(scene: Scene) -> Iterator[Block]:
        latest = _latest(scene, opened)
        item = latest or opened
        source = Span(f"from {item.source.upper()}", module_ink(item.source))
        yield figure_picture(f"{item.weight:.2f}", [label("WEIGHT")], [source])
        yield Prose(item.label, inks.BRIGHT, BOLD)
        yield from (Prose(item.text), BLANK)
        yield Fact("State", item.state if latest else "it has left the workspace", inks.GOLD)
        yield Fact("Age", None if item.age_ticks is None else words.count(item.age_ticks, "tick"))
        yield Fact("Tokens", words.number(item.tokens))
        yield from references(scene, "It stands for", [item.ref])

    buttons = _item_keys(opened, "pin or release", "suppress or release")
    return Modal.of("Context item", sheet(blocks), ModalKind.EDITOR, buttons)


def _name(item: ContextItem, _: Scene) -> list[Span]:
    struck = STRIKE * (item.state == "suppressed")
    ink = inks.GOLD if item.state == "pinned" else inks.BRIGHT if item.weight >= 0.5 else inks.TEXT
    held = Span(f" {item.state}" * (item.state != "normal") + " ", inks.GOLD)
    return [item_glyph(item), held, Span(item.label, ink, struck)]


def _age(item: ContextItem, _: Scene) -> Span:
    return Span(words.UNKNOWN if item.age_ticks is None else f"{words.compact(item.age_ticks)}t", inks.LABEL)


class WorkspacePane(Table[ContextItem]):
    noun = "context item"
    empty = "Its context is empty."
    columns = (
        Column("In context", 16, _name, grow=4),
        Column("Source", 11, lambda item, _: Span(item.source, module_ink(item.source)), spare=1),
        Column("Weight", 8, draw=lambda c, item, _: bar(c, item.weight, module_ink(item.source)), grow=1),
        Column("", 4, lambda item, _: f"{item.weight:.2f}"),
        Column("Age", 6, _age, align="right"),
    )

    def __init__(self) -> None:
        super().__init__()
        self._sections = DerivedValue(sections)

    def items(self, scene: Scene) -> Sequence[ContextItem]:
        if workspace := workspace_of(scene):
            return workspace.items
        if not scene.state.context.category_sizes:
            raise scene.unreported("what is in its context")
        scene.dated(scene.state.context.at)
        return self._sections(scene.state.context)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        items, workspace, pad = self.items(scene), workspace_of(scene), scene.state.mood.pad
        used = workspace.tokens_used if workspace else scene.state.context.total_tokens
        budget = workspace.token_budget if workspace else None
        if used is not None:
            note(scene, f"{used:,}{f' of {budget:,}' if budget else ''} tokens")
        fill = min(used / budget, 1) if used and budget else 0.0
        load = cognitive_load(pad.pleasure, pad.arousal, fill) if pad else None
        rows = int(canvas.height * PICTURE_SHARE)
        rows = rows if rows >= LEAST_PICTURE_ROWS else 0
        super().draw(canvas.part(0, rows + (rows > 12)), scene)
        chosen = self.selected(scene) if scene.locked else None
        Convergence(known_modules(scene), items, load, chosen).draw(canvas.part(height=rows), scene)

    def name_of(self, item: ContextItem) -> str:
        return item.label

    def topic_of(self, item: ContextItem) -> str | None:
        return f"{item.ref.kind}:{item.ref.id}" if item.ref else None

    def opens(self, item: ContextItem, scene: Scene) -> Modal:
        return item_modal(item)

    def item_keys(self, item: ContextItem, scene: Scene) -> Sequence[KeyBinding]:
        pinned, suppressed = item.state == "pinned", item.state == "suppressed"
        return _item_keys(item, "unpin" if pinned else "pin", "release" if suppressed else "suppress")

    def filters(self, scene: Scene) -> Mapping[str, Callable[[ContextItem], object]]:
        def of(source: str) -> Callable[[ContextItem], object]:
            return lambda item: item.source == source

        sources = {item.source: of(item.source) for item in sorted(self.items(scene), key=lambda i: i.source)}
        return {**sources, "pinned or suppressed": lambda item: item.state != "normal"}

    def sorts(self) -> Mapping[str, Callable[[ContextItem], Any]]:
        return {
            "age": lambda item: item.age_ticks or 0,
            "source": lambda item: item.source,
            "tokens": lambda item: -(item.tokens or 0),
        }
