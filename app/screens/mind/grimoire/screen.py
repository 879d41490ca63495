"""The Grimoire screen: the list, and the preview that follows it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import STRIKE
from app.panes.layout import Columns, Rows
from app.panes.lists import MAX_ITEMS, ListPane
from app.panes.pane import Element, KeyBinding, Modal, Scene, Slot, Unavailable, drawing
from app.panes.record_fields import fields_of
from app.panes.sheets import BLANK, Block, Heading, Sheet, SheetPicture, link
from app.panes.specs import ScreenSpec, Window
from app.screens.mind.common_drawing import age, happenings, note
from app.screens.mind.grimoire.curator import curator_modal, draw_curator
from app.screens.mind.grimoire.edits import entry_keys
from app.screens.mind.grimoire.entry import confidence_chart, entry_modal, lead, particulars, trust
from app.screens.mind.grimoire.graph import draw_neighbours, graph_modal, neighbours_of
from app.screens.mind.grimoire.known import KINDS, EntryCache, KnownEntry
from app.widgets.memo import DerivedValue
from golem.extension.grimoire import EntryById

BAR_WIDTH: Final = 8
OTHERS_SHOWN: Final = 6


class Entries(ListPane[KnownEntry]):
    noun = "entry"
    empty = "It has told of nothing learned since we began to listen."
    item_height = 2
    shows_selection = True

    def __init__(self) -> None:
        super().__init__()
        self._shelf = EntryCache()
        self.web = DerivedValue(neighbours_of)

    def items(self, scene: Scene) -> Sequence[KnownEntry]:
        entries = self._shelf.read(scene, self.limit)
        if (self.filter or self.sort or self.search.text) and (self._shelf.total or 0) > self.limit:
            self.limit = MAX_ITEMS  # an answer about the first page alone would mislead
        return entries

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        super().draw(canvas, scene)
        if not scene.footnote and (total := self._shelf.total):
            note(
                scene,
                f"{total:,} heard of" if self._shelf.overheard else words.count(total, "entry", "entries"),
            )

    def draw_item(self, canvas: Canvas, item: KnownEntry, scene: Scene) -> None:
        ink = inks.LABEL if item.archived else inks.BRIGHT
        canvas.line(0, item.glyph, Span(" "), Span(item.title, ink, STRIKE * item.archived))
        item.bar(scene, thin=True).draw(canvas.part(2, 1, BAR_WIDTH), scene)
        about = canvas.part(BAR_WIDTH + 3, 1, canvas.width - BAR_WIDTH - 7)
        about.line(0, Span(f"{words.percent(item.confidence):>4} ", item.ink), Span(item.domain, inks.LABEL))
        canvas.line(1, Span(age(scene, item.at), inks.LABEL), align="right")

    def name_of(self, item: KnownEntry) -> str:
        return item.title

    def record_of(self, item: KnownEntry) -> Mapping[str, object]:
        return fields_of(item.entry or item.heard)

    def copy_of(self, item: KnownEntry) -> str:
        return item.id

    def is_from_dead(self, item: KnownEntry) -> bool:
        return item.from_dead

    def opens(self, item: KnownEntry, scene: Scene) -> Modal:
        return entry_modal(item.id)

    def item_keys(self, item: KnownEntry, scene: Scene) -> Sequence[KeyBinding]:
        return entry_keys(lambda _: item, "restore" if item.archived else "archive")

    def filters(self, scene: Scene) -> Mapping[str, Callable[[KnownEntry], object]]:
        def of_kind(kind: str) -> Callable[[KnownEntry], object]:
            return lambda known: known.kind == kind

        return {
            **{kind: of_kind(kind) for kind in KINDS},
            "from the dead": lambda known: known.from_dead,
            "archived": lambda known: known.archived,
        }

    def sorts(self) -> Mapping[str, Callable[[KnownEntry], Any]]:
        return {
            "confidence": lambda known: -(known.confidence or 0),
            "use": lambda known: -((known.entry.uses or 0) if known.entry else 0),
            "domain": lambda known: known.domain,
            "name": lambda known: known.title.casefold(),
        }


def _chosen(scene: Scene) -> KnownEntry:
    if (known := scene.pane("Entries", Entries).selected(scene)) is None:
        raise Unavailable("No entry to show.")
    return known


def _preview(scene: Scene) -> Iterator[Block]:
    known, entries = _chosen(scene), scene.pane("Entries", Entries)
    detail = scene.get(EntryById(id=known.id)) if known.entry else None
    yield from lead(known)
    yield trust(known)
    if detail and len(detail.confidence_history) > 1:
        yield BLANK
        yield SheetPicture(5, confidence_chart(detail).draw, grows=True)
    web = entries.web(entries.items(scene))
    if near := web.get(known.id):
        yield Heading("Links")
        yield SheetPicture(2 * min(len(near), 6) + 4, lambda canvas, _: draw_neighbours(canvas, known, web))
    yield from happenings(scene, "Your notes", detail.notes[:2] if detail else ())
    yield Heading("Particulars")
    yield from particulars(scene, known)
    alike = (other for other in entries.items(scene) if other.kind == known.kind and other.id != known.id)
    if others := list(islice(alike, OTHERS_SHOWN)):
        yield Heading("Others of its kind")
        yield from (link(scene, words.percent(o.confidence), "entry", o.id, o.title) for o in others)


class Preview(Sheet):
    def __init__(self) -> None:
        opens = KeyBinding(
            "o", "open entry", lambda scene: scene.actions.open(entry_modal(_chosen(scene).id))
        )
        super().__init__(_preview, [opens, *entry_keys(_chosen), KeyBinding("g", "graph", _open_graph, "")])

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        keys = super().keys(scene)
        has_link = any(key.matches("enter", None) for key in keys)
        return [replace(key, names="enter o") if key.names == "o" and not has_link else key for key in keys]

    def element(self, scene: Scene) -> Element | None:
        return scene.pane("Entries", Entries).element(scene)


def _open_graph(scene: Scene) -> None:
    scene.actions.open(graph_modal(_chosen(scene).id, entry_modal, scene.pane("Entries", Entries).limit))


SCREEN: Final = ScreenSpec(
    Window.MIND,
    2,
    "Grimoire",
    Rows(
        Columns(
            Slot("Entries", Entries, share=35, least=(33, 8), help="Newest first. † came from the dead."),
            Slot(
                "Preview",
                Preview,
                share=65,
                least=(40, 8),
                follows=True,
                help="The selected entry and its links.",
            ),
        ),
        Slot(
            "Curator",
            drawing(draw_curator, opens=curator_modal),
            rows=4,
            minor=True,
            help="It prunes and distils the Grimoire on a cycle.",
        ),
    ),
    help="What the Golem knows, how far it trusts each piece, and where that came from.",
    keys=[KeyBinding("g", "graph", _open_graph)],
    has_data=lambda scene: scene.extended or scene.state.knowledge or scene.state.memory.at,
    hint="It lights up when the Golem has learned something.",
    news=lambda state: state.knowledge[-1].id if state.knowledge else None,
)
