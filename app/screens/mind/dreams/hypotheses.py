"""A dream's hypotheses, and what an owner can do with one."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import ITALIC, STRIKE
from app.canvas.text import wrap
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Modal, ModalKind, Scene
from app.panes.send_order import act
from app.panes.sheets import Block, Heading, Prose, sheet
from app.screens.mind.common_drawing import figure_picture, references
from app.screens.mind.dreams.known_dreams import KnownDream, KnownHypothesis, recall
from app.screens.mind.grimoire.edits import note_form
from app.widgets.bars import bar
from golem.extension.base import Action
from golem.extension.dreams import AnnotateHypothesis, FlagHypothesis, PromoteHypothesis
from golem.values import MAX_ID_CHARS

STATE_INKS: Final = {
    "promoted": inks.GOLD,
    "validated": inks.GOLD,
    "flagged": inks.COOL,
    "discarded": inks.LABEL,
}
MAX_ROWS: Final = 4


def _state(idea: KnownHypothesis) -> Span:
    return Span(words.word(idea.state), STATE_INKS.get(idea.state, inks.DREAM_BRIGHT))


def idea_keys(idea: KnownHypothesis) -> list[KeyBinding]:
    # Without an id, its own words name it in the steer that is offered instead.
    name = idea.id or f"“{idea.text[: MAX_ID_CHARS - 2]}”"

    def annotate(text: str) -> Action:
        return AnnotateHypothesis(hypothesis_id=name, note=text)

    return [
        KeyBinding("p", "promote", lambda scene: act(scene, PromoteHypothesis(hypothesis_id=name))),
        KeyBinding("v", "flag to validate", lambda scene: act(scene, FlagHypothesis(hypothesis_id=name))),
        KeyBinding("n", "note", lambda scene: scene.actions.open(note_form(idea.text, annotate))),
    ]


def _blocks(opened: KnownHypothesis, dream_id: str, scene: Scene) -> Iterator[Block]:
    ideas = recall(scene, dream_id)[0].ideas
    idea = next((idea for idea in ideas if opened.id and idea.id == opened.id), opened)
    if idea.confidence is None:
        yield Heading(idea.state)
    else:
        yield figure_picture(f"{idea.confidence:.2f}", [label("CONFIDENCE")], [_state(idea)])
    yield Prose(idea.text, inks.BRIGHT)
    if idea.notes:
        yield Heading("Notes")
        yield from (Prose(text, inks.GOLD) for text in idea.notes)
    yield from references(scene, "It became", [idea.entry])


class Hypotheses(ListPane[KnownHypothesis]):
    noun = "hypothesis"
    empty = "No hypothesis from this dream so far."

    def __init__(self, night: Callable[[Scene], KnownDream]) -> None:
        super().__init__()
        self._night, self._width = night, 1

    def items(self, scene: Scene) -> Sequence[KnownHypothesis]:
        return self._night(scene).ideas

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self._width = max(canvas.width - 2, 1)
        super().draw(canvas, scene)

    def _rows(self, idea: KnownHypothesis) -> int:
        return min(len(wrap(idea.text, self._width)), MAX_ROWS)

    def height_of(self, item: KnownHypothesis, scene: Scene) -> int:
        return self._rows(item) + 2 + bool(item.notes)

    def draw_item(self, canvas: Canvas, item: KnownHypothesis, scene: Scene) -> None:
        state = _state(item)
        canvas.line(0, Span("◇ ", state.ink), state)
        bar(canvas.part(13, 0, canvas.width - 18), item.confidence, state.ink)
        canvas.line(0, Span(words.percent(item.confidence), inks.BRIGHT), align="right")
        page = canvas.part(0, 1, None, self._rows(item))
        y = 1 + page.prose(0, item.text, inks.TEXT, STRIKE * (item.state == "discarded"))
        if item.notes:
            canvas.text(0, y, f"╰ {item.notes[-1]}", inks.GOLD, ITALIC)

    def id_of(self, item: KnownHypothesis) -> str:
        return item.id or item.text

    def name_of(self, item: KnownHypothesis) -> str:
        return item.id or "hypothesis"

    def opens(self, item: KnownHypothesis, scene: Scene) -> Modal:
        blocks = partial(_blocks, item, self._night(scene).id)
        return Modal.of("Hypothesis", sheet(blocks), ModalKind.EDITOR, idea_keys(item))

    def item_keys(self, item: KnownHypothesis, scene: Scene) -> Sequence[KeyBinding]:
        return idea_keys(item)
