"""FATE Lineage: the tree of lives, and each one against its parent."""

from collections.abc import Callable, Mapping, Sequence
from typing import Final, NamedTuple

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD, ITALIC
from app.panes.layout import Columns
from app.panes.pane import Modal, Scene, Slot, Unavailable, drawing
from app.panes.picture_list import PictureList
from app.panes.specs import ScreenSpec, Window
from app.screens.fate.life import life_modal
from app.screens.fate.lives import Lives, cause_ink, draw_life, is_dead, is_itself, lifespan, name_of
from app.widgets.bars import bar
from app.widgets.numbers import gain
from app.widgets.traces import Sparkline
from golem.extension.fate import Life, LifeById

LEAST_ROWS: Final = 5  # of a life and the edge below it
MOST_ROWS: Final = 11
BRANCH_INDENT: Final = 4
STONE_WIDTH: Final = 13


class LineageMeasure(NamedTuple):
    name: str
    of: Callable[[Life], float | None]
    write: Callable[[float | None], str]


def _efficiency(life: Life) -> float | None:
    return life.total_pnl / life.total_cost if life.total_pnl is not None and life.total_cost else None


MEASURES: Final = (
    LineageMeasure("PnL", lambda life: life.total_pnl, lambda value: words.money(value, signed=True)),
    LineageMeasure("Sharpe", lambda life: life.sharpe, lambda value: words.number(value, 2)),
    LineageMeasure("Lifespan, ticks", lambda life: life.ticks_lived, words.number),
    LineageMeasure("Knowledge", lambda life: life.knowledge_entries, words.number),
    LineageMeasure("PnL over cost", _efficiency, lambda value: words.number(value, 2, signed=True)),
)


def _title(life: Life, scene: Scene) -> list[Span]:
    ink = inks.BONE if is_itself(life, scene) else inks.BRIGHT
    return [Span("† " * is_dead(life), inks.LABEL), Span(name_of(life), ink, BOLD)]


def _ending(life: Life) -> Span:
    dead = is_dead(life)
    return Span(life.cause, cause_ink(life.cause)) if dead else Span("alive" * life.alive, inks.SUCCESS)


class _OpenableLives(Lives):
    def opens(self, item: Life, scene: Scene) -> Modal:
        for key, life in self.registered_only.items():
            if life.golem_id == item.golem_id:
                scene.actions.select(key)  # only that Golem can tell its life
        return life_modal(item.golem_id, name_of(item))


class Tree(_OpenableLives, PictureList[Life]):
    shows_selection = True

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Life], object]]:
        return {"the dead": is_dead, "the profitable": lambda life: (life.total_pnl or 0) > 0}

    def draw_all(self, canvas: Canvas, items: Sequence[Life], chosen: int, scene: Scene) -> None:
        rows = min(max((canvas.height + 1) // len(items), LEAST_ROWS), MOST_ROWS)
        fitting = max((canvas.height + 1) // rows, 1)
        first = max(min(chosen - fitting // 2, len(items) - fitting), 0)
        edge = 1 if rows < 8 else 2
        shown = items[first : first + fitting]
        top = max((canvas.height - len(shown) * rows + edge) // 2, 0)
        for index, life in enumerate(shown, first):
            x, y = self.depths.get(life.golem_id, 0) * BRANCH_INDENT, top + (index - first) * rows
            card = canvas.part(x, y, None, rows - edge)
            if index == chosen and scene.locked:
                card.clear(inks.PHOSPHOR, 0)
            elif scene.spectral and is_dead(life):
                card.clear(inks.DREAM_DEEP, 0)
            card.text(0, card.height // 2, "▸" * (index == chosen), inks.ROSE_BRIGHT)
            self._draw_card(card.part(2), life, scene)
            self.clickable(card, life, scene)
            if index + 1 < first + len(shown):
                self._draw_edge(
                    canvas.part(2 + card.height, y + card.height, None, edge), life, items[index + 1]
                )
        if hidden := len(items) - len(shown):
            scene.footnote = (Span(f"{'↑' * (first > 0)}{'↓' * (first < hidden)} {hidden} more", inks.ROSE),)

    def _draw_edge(self, canvas: Canvas, above: Life, heir: Life) -> None:
        if (parent := self.parent_of(heir)) is None:
            return
        canvas = canvas.part(self.depths.get(parent.golem_id, 0) * BRANCH_INDENT)
        canvas.part(width=1).fill("┃" if parent is above else "┊", inks.DREAM, 0)
        count = parent.genome_entries if heir.inherited_entries is None else heir.inherited_entries
        spans = [Span("┣╸" if parent is above else "├╴", inks.DREAM)]
        if count is not None:
            spans.append(Span(f"{words.count(count, 'entry', 'entries')} inherited", inks.DREAM_BRIGHT))
        if heir.inherited_confidence is not None:
            spans.append(Span(f" at {heir.inherited_confidence:.0%} confidence", inks.LABEL))
        if parent is not above:
            spans.append(Span(f" from {name_of(parent)}", inks.LABEL))
        if len(spans) > 1:
            canvas.line((canvas.height - 1) // 2, *spans)

    def _draw_card(self, canvas: Canvas, life: Life, scene: Scene) -> None:
        width = 2 * canvas.height + 1
        draw_life(canvas.part(width=width), life, scene)
        page = canvas.part(width + 2, int(canvas.height > 5))
        story = scene.read(LifeById(id=life.golem_id)).value if page.width >= 48 else None
        if story is not None and story.vitality:
            curve = page.part(page.width * 2 // 3 + 2, 0, None, page.height - (page.height > 4))
            curve.line(
                0,
                label("vitality" if is_dead(life) or curve.width < 16 else "vitality of late"),
                align="right",
            )
            ink = cause_ink(life.cause) if is_dead(life) else inks.SUCCESS
            Sparkline(story.vitality, ink, (0, 1)).draw(curve.part(0, 1), scene)
            page = page.part(width=page.width * 2 // 3)
        page.line(0, *_title(life, scene), Span(f"  gen {words.number(life.generation)}", inks.LABEL))
        page.line(1, Span(f"{lifespan(life, scene.now)}  "), gain(life.total_pnl), Span("  "), _ending(life))
        quote = (
            f"“{life.death_testament_excerpt}”"
            if life.death_testament_excerpt
            else life.archetype.replace("_", " ")
        )
        page.prose(2 + (page.height > 5), quote, inks.LABEL, ITALIC)


class LineageRow(_OpenableLives, PictureList[Life]):
    """The lineage in one row, for Mortality."""

    def draw_all(self, canvas: Canvas, items: Sequence[Life], chosen: int, scene: Scene) -> None:
        fitting = min(max(canvas.width // STONE_WIDTH, 1), len(items))
        first = max(min(chosen - fitting // 2, len(items) - fitting), 0)
        width = min(canvas.width // fitting, 2 * STONE_WIDTH)
        lines = 3 if canvas.height > 7 else 2 if canvas.height > 4 else 1
        tall = min(canvas.height - lines, width // 2 + 1)
        left, top = (canvas.width - fitting * width) // 2, (canvas.height - tall - lines) // 2
        for index, life in enumerate(items[first : first + fitting], first):
            plot = canvas.part(left + (index - first) * width, top, width, tall + lines)
            if index == chosen and scene.locked:
                plot.clear(inks.ROSE_DEEP, 0)
            elif scene.spectral and is_dead(life):
                plot.clear(inks.DREAM_DEEP, 0)
            draw_life(plot.part(height=tall).inset(max((width - 2 * tall - 1) // 2, 1)), life, scene)
            plot.line(tall, *_title(life, scene), align="centre")
            plot.line(tall + 1, Span(lifespan(life, scene.now), inks.LABEL), align="centre")
            plot.line(tall + 2, _ending(life), align="centre")
            self.clickable(plot, life, scene)
        if first:
            scene.footnote = (Span(f"← {first} older", inks.ROSE),)


def _draw_measure(canvas: Canvas, measure: LineageMeasure, life: Life, parent: Life) -> None:
    mine, theirs = measure.of(life), measure.of(parent)
    canvas.line(0, label(measure.name.upper()))
    if mine is not None and theirs is not None and mine != theirs:
        verdict = Span("▲ ahead", inks.SUCCESS) if mine > theirs else Span("▼ behind", inks.WARNING)
        canvas.line(0, verdict, align="right")
    scale = max(abs(mine or 0), abs(theirs or 0)) or 1
    for y, (value, ink) in enumerate(((mine, inks.ROSE_BRIGHT), (theirs, inks.DREAM_BRIGHT)), 1):
        # A loss is drawn faint, so that a long bar can't pass for a good one.
        shade = inks.fade(ink, 0.55) if (value or 0) < 0 else ink
        bar(canvas.part(0, y, canvas.width - 12), None if value is None else abs(value) / scale, shade)
        canvas.line(y, Span(measure.write(value), ink), align="right")


def draw_comparison(canvas: Canvas, scene: Scene) -> None:
    tree = scene.pane("Tree", Tree)
    life = tree.selected(scene)
    if life is None:
        raise Unavailable("No life is selected.")
    if (parent := tree.parent_of(life)) is None:
        raise Unavailable(
            f"{name_of(life)} is the first of its line.", "There is no parent to compare it with."
        )
    top = 8 if canvas.height >= 30 else 0
    for x, (each, ink) in enumerate(((life, inks.ROSE_BRIGHT), (parent, inks.DREAM_BRIGHT))):
        half = canvas.part(x * canvas.width // 2, 0, canvas.width // 2)
        if top:
            draw_life(half.part(height=top - 1).inset(max((half.width - 15) // 2, 1)), each, scene)
        half.line(top, Span("† " * is_dead(each) + name_of(each), ink, BOLD), align="centre")
    if scene.spectral and is_dead(parent):
        canvas.part(canvas.width // 2, top, None, 1).tint(inks.DREAM_DEEP)
    page = canvas.part(0, top + 1 + (canvas.height > 17))
    rows = min(max(page.height // len(MEASURES), 3), 6)
    for index, measure in enumerate(MEASURES):
        _draw_measure(page.part(0, index * rows, None, 3), measure, life, parent)


LINEAGE = ScreenSpec(
    Window.FATE,
    7,
    "Lineage",
    Columns(
        Slot("Tree", Tree, share=70, least=(44, 8), help="Generation 0 on top. Enter opens a life."),
        Slot(
            "Comparison",
            drawing(draw_comparison),
            share=30,
            least=(28, 18),
            help="The selected life against its parent.",
        ),
    ),
    help="Whom this Golem came from, what each life passed on, and whether the line is getting better.",
    has_data=lambda scene: scene.state.identity.golem_id,
    hint="It lights up once the Golem has said who it is.",
    news=lambda state: state.death.successor_id,
)
