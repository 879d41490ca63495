"""What a dead Golem knew and achieved, from the copy that we took before its end."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Modal, ModalKind, Scene, Unavailable
from app.panes.sheets import BLANK, Block, Fact, Prose, sheet
from app.screens.fate.graveyard_graves import Grave
from app.widgets.bars import bar
from golem.extension.base import MAX_PAGED_ITEMS
from golem.extension.fate import Achievements
from golem.extension.grimoire import Grimoire
from golem.history import Learned
from golem.queries import Status
from golem.view import Listing


class ArchivedEntry(NamedTuple):
    id: str
    kind: str
    title: str
    text: str
    domain: str
    confidence: float | None


class Archive(ListPane[ArchivedEntry]):
    """A dead Golem's Grimoire, or if it served none the entries that its events told of."""

    noun = "entry"
    item_height = 2
    header_height = 2

    def __init__(self, golem: Listing) -> None:
        super().__init__()
        self._golem = golem
        self._source: object = None
        self._entries: Sequence[ArchivedEntry] = ()
        self._whole = False

    def items(self, scene: Scene) -> Sequence[ArchivedEntry]:
        copied = scene.read(Grimoire(limit=MAX_PAGED_ITEMS), self._golem.key)
        if page := copied.value:
            if page is not self._source:
                self._source, self._whole = page, True
                self._entries = [
                    ArchivedEntry(e.id, e.kind, e.title, e.text, e.domain, e.confidence) for e in page.items
                ]
        elif copied.status is Status.LOADING:
            raise Unavailable("Opening the archive…")
        elif (
            rows := scene.need(Learned(limit=self.limit), "what it knew", self._golem.key)
        ) is not self._source:
            self._source = rows
            self._entries = [
                ArchivedEntry(e.id, e.kind or "", e.summary or e.id, "", e.category or "", e.confidence)
                for e in rows.items
            ]
        return self._entries

    def draw_header(self, canvas: Canvas, scene: Scene) -> None:
        origin = "copied before its end" if self._whole else "that its events told of"
        count = Span(words.count(len(self._entries), "entry", "entries"), inks.BONE, BOLD)
        canvas.line(0, count, Span(f" {origin} · / searches", inks.LABEL))

    def draw_item(self, canvas: Canvas, item: ArchivedEntry, scene: Scene) -> None:
        left = canvas.part(width=canvas.width - 14)
        left.line(0, Span(item.title, inks.BRIGHT), Span(f"  {words.word(item.kind)}", inks.ROSE))
        canvas.text(0, 1, item.text or item.domain, inks.LABEL)
        bar(canvas.part(canvas.width - 13, 0, 8), item.confidence, inks.BONE_DIM)
        canvas.line(0, Span(words.number(item.confidence, 2), inks.TEXT), align="right")

    def name_of(self, item: ArchivedEntry) -> str:
        return item.title

    def is_from_dead(self, item: ArchivedEntry) -> bool:
        return True

    def item_keys(self, item: ArchivedEntry, scene: Scene) -> Sequence[KeyBinding]:
        return [
            KeyBinding("y", "copy", lambda later: later.actions.copy(item.text or item.title, "the entry"))
        ]

    def filters(self, scene: Scene) -> Mapping[str, Callable[[ArchivedEntry], object]]:
        def of_kind(kind: str) -> Callable[[ArchivedEntry], bool]:
            return lambda entry: entry.kind == kind

        return {words.word(kind): of_kind(kind) for kind in sorted({each.kind for each in self._entries})}

    def sorts(self) -> Mapping[str, Callable[[ArchivedEntry], Any]]:
        return {"confidence": lambda entry: -(entry.confidence or 0), "title": lambda entry: entry.title}

    def opens(self, item: ArchivedEntry, scene: Scene) -> Modal:
        blocks: list[Block] = [
            Prose(item.text or item.title, inks.BONE),
            BLANK,
            Fact("Kind", words.word(item.kind)),
            Fact("Domain", item.domain),
            Fact("Confidence", words.number(item.confidence, 2)),
            Fact("Known by", f"† {self._golem.name}"),
        ]
        return Modal.of(item.title, sheet(lambda _: blocks), ModalKind.EDITOR, rows=14)


def achievements(grave: Grave, scene: Scene) -> Iterator[Block]:
    page = scene.read(Achievements(limit=MAX_PAGED_ITEMS), grave.keeper.key).value if grave.own else None
    earned = (
        [(each.name, each.description) for each in page.items if each.state == "unlocked"] if page else []
    )
    earned = earned or [(name, "") for name in grave.life.achievements_this_life]
    if not earned:
        raise Unavailable(f"We know of no achievement of {grave.name}.")
    yield from (Prose(f"{words.count(len(earned), 'achievement')} in this life", inks.BONE, BOLD), BLANK)
    for name, description in earned:
        best = name == grave.life.best_achievement
        yield Fact(
            "✦ its best" if best else "✦", f"{name}. {description}", inks.GOLD if best else inks.BRIGHT
        )
