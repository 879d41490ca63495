"""What a dream replays and imagines: the Replay Strip, the Imagination, and the detail of each."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Final

from app import words
from app.canvas import inks
from app.canvas.canvas import ROUNDED, Canvas, Span, label
from app.canvas.cells import BOLD, ITALIC
from app.panes.comparison import comparison
from app.panes.lists import ListPane
from app.panes.pane import Element, KeyBinding, Modal, ModalKind, Scene, Unavailable
from app.panes.record_fields import fields_of
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, sheet
from app.screens.mind.common_drawing import figure_picture, known_facts, references
from app.screens.mind.dreams.known_dreams import KnownDream
from app.screens.mind.dreams.pictures import draw_fragments, outline, strangeness, twig_of
from app.screens.mind.tree import draw_tree
from app.widgets.bars import bar
from app.widgets.memo import DerivedValue
from app.widgets.numbers import gain, gain_ink
from golem.extension.dreams import Branch, Dream, Vignette

Source = Callable[[Scene], tuple[KnownDream, Dream]]
Placed = tuple[int, Branch]  # with its depth
LESSON_ROWS: Final = 3


def _compare(first: Element, second: Element) -> KeyBinding:
    return KeyBinding("c", "compare", lambda scene: scene.actions.open(comparison(first, second)))


def frame_modal(frame: Vignette) -> Modal:
    def blocks(scene: Scene) -> Iterator[Block]:
        yield figure_picture(f"{frame.salience:.2f}", [label("SALIENCE")], [Span(frame.title, inks.BRIGHT)])
        yield from known_facts(
            Fact("Tick", words.number(frame.tick)),
            Fact("Felt then", words.word(frame.feeling.emotion if frame.feeling else None)),
            Fact("Result", words.money(frame.pnl_usd, signed=True), gain_ink(frame.pnl_usd)),
        )
        if frame.values:
            yield Heading("As it was → as it is dreamed")
        for value in frame.values:
            if value.mutated is None:
                yield Fact(value.name, value.original)
            else:
                yield Fact(value.name, f"{value.original} → {value.mutated}", inks.DREAM_BRIGHT)
        yield from references(scene, "The memory", [frame.ref])

    lived = Element("As it was", {value.name: value.original for value in frame.values})
    dreamed = Element("As dreamed", {value.name: value.mutated or value.original for value in frame.values})
    return Modal.of(
        "Frame", sheet(blocks), ModalKind.EDITOR, [_compare(lived, dreamed)] if frame.values else []
    )


class ReplayStrip(ListPane[Vignette]):
    noun = "frame"
    empty = "No memory replayed yet."
    item_width = 26
    item_height = 6

    def __init__(self, source: Source) -> None:
        super().__init__()
        self._source = source

    def items(self, scene: Scene) -> Sequence[Vignette]:
        return self._source(scene)[1].vignettes

    def draw_item(self, canvas: Canvas, item: Vignette, scene: Scene) -> None:
        canvas.box(inks.ramp((inks.DREAM_DIM, inks.DREAM_BRIGHT), item.salience), ROUNDED)
        frame = canvas.inset(2, 1)
        frame.line(0, Span("† " * item.from_dead, inks.DREAM_BRIGHT), Span(item.title, inks.BRIGHT))
        if changed := next((value for value in item.values if value.mutated), None):
            frame.line(
                1, Span(f"{changed.name} ", inks.LABEL), Span(changed.mutated or "", inks.ELECTRIC, ITALIC)
            )
        frame.line(2, Span(item.feeling.emotion if item.feeling else "", inks.ROSE))
        if item.pnl_usd is not None:
            frame.line(2, gain(item.pnl_usd), align="right")
        bar(frame.part(0, 3, frame.width - 5), item.salience, inks.DREAM_BRIGHT)
        frame.line(3, Span(f"{item.salience:.2f}", inks.LABEL), align="right")

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        whole_rows = max(canvas.height // self.item_height, 1) * self.item_height
        super().draw(canvas.part(height=whole_rows), scene)

    def name_of(self, item: Vignette) -> str:
        return item.title

    def is_from_dead(self, item: Vignette) -> bool:
        return item.from_dead

    def opens(self, item: Vignette, scene: Scene) -> Modal:
        return frame_modal(item)

    def sorts(self) -> Mapping[str, Callable[[Vignette], Any]]:
        return {"salience": lambda frame: -frame.salience, "result": lambda frame: frame.pnl_usd or 0}


def _as_element(branch: Branch) -> Element:
    facts = {"course": branch.text, "outcome": branch.outcome or words.UNKNOWN}
    facts["result"] = words.money(branch.pnl_usd, signed=True)
    return Element("What happened" if branch.real else "What it imagined", facts)


def branch_modal(branch: Branch, others: Sequence[Branch]) -> Modal:
    def blocks(scene: Scene) -> Iterator[Block]:
        kind, ink = strangeness(branch)
        yield from (Prose(branch.text, ink, BOLD), BLANK)
        distance = "" if branch.distance is None else f" · distance {branch.distance:.2f}"
        yield from known_facts(
            Fact("Strangeness", kind + distance, ink, from_dead=branch.from_dead),
            Fact("Outcome", branch.outcome),
            Fact("Result", words.money(branch.pnl_usd, signed=True), gain_ink(branch.pnl_usd)),
            Fact("Lesson", branch.lesson, inks.GOLD),
            Fact("Score", words.number(branch.score, 2)),
            *(Fact("Or it became", variant, inks.DREAM_BRIGHT) for variant in branch.variants),
        )
        yield from references(scene, "Made from", branch.sources)

    before = next((other for other in others if other.id == branch.parent), None)
    real = next((other for other in others if other.real and other.parent == branch.parent), before)
    buttons = (
        [_compare(_as_element(real), _as_element(branch))] if real and real.real and not branch.real else []
    )
    return Modal.of("Counterfactual", sheet(blocks), ModalKind.EDITOR, buttons)


class Imagination(ListPane[Placed]):
    """The counterfactual tree. Before one has grown, the fragments that the dream began from."""

    noun = "branch"

    def __init__(self, source: Source) -> None:
        super().__init__()
        self._source, self._outline = source, DerivedValue(outline)

    def items(self, scene: Scene) -> Sequence[Placed]:
        return self._outline(self._source(scene)[1].branches)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        dream, placed, chosen = self._source(scene)[1], self.shown(scene), self.selected(scene)
        canvas = canvas.inset(1)
        if not dream.branches and dream.fragments:
            draw_fragments(canvas, dream)
            return
        if chosen is None:
            raise Unavailable(
                "It has imagined nothing yet." if dream.line.ended_at is None else "No branches."
            )
        if scene.locked and canvas.height > 3 * LESSON_ROWS:
            canvas, foot = canvas.part(height=canvas.height - LESSON_ROWS), canvas.part(2, canvas.height - 2)
            foot.line(0, label("outcome "), Span(chosen[1].outcome or words.UNKNOWN))
            foot.line(1, label("lesson  "), Span(chosen[1].lesson or words.UNKNOWN, inks.GOLD))
        index = placed.index(chosen)
        first = max(min(index - canvas.height // 2, len(placed) - canvas.height), 0)
        rows = draw_tree(canvas.part(2), [twig_of(*each) for each in placed], first)
        if scene.locked:
            canvas.part(0, rows[index], None, 1).tint(inks.DREAM_DEEP)
        if scene.focused:
            canvas.put(0, rows[index], "▸", inks.ROSE_BRIGHT)

    def begin_search(self) -> bool:
        return False

    def id_of(self, item: Placed) -> str:
        return item[1].id

    def name_of(self, item: Placed) -> str:
        return item[1].text

    def record_of(self, item: Placed) -> Mapping[str, object]:
        return fields_of(item[1])

    def opens(self, item: Placed, scene: Scene) -> Modal:
        return branch_modal(item[1], self._source(scene)[1].branches)
