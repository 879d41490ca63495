"""An entry as we can know it: whole from the extension, or as far as events have told of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Span
from app.canvas.inks import Ink
from app.panes.pane import Scene, Unavailable
from app.screens.palace.rooms import SHAPE_INKS, RoomShape
from app.widgets.gauges import ConfidenceBar
from app.widgets.memo import DerivedValue
from golem.extension.base import Page
from golem.extension.grimoire import Entry, EntryById, EntryDetail, Grimoire
from golem.history import MAX_PAGE_ROWS, Learned, LogPage, One
from golem.queries import Status
from golem.state import Knowledge

KINDS: Final = {
    shape.name.lower(): (shape.value, ink) for shape, ink in SHAPE_INKS.items() if shape is not RoomShape.DEAD
}
RELATION_INKS: Final = {
    "causes": inks.COOL,
    "supports": inks.ROSE,
    "contradicts": inks.ALARM,
    "derived_from": inks.DREAM_BRIGHT,
}


@dataclass(frozen=True)
class KnownEntry:
    id: str
    kind: str
    title: str
    confidence: float | None
    domain: str
    origin: str
    at: float | None
    from_dead: bool
    entry: Entry | None = None
    heard: Knowledge | None = None

    @classmethod
    def of_entry(cls, entry: Entry) -> "KnownEntry":
        about = (entry.domain, entry.origin, entry.created_at, entry.from_dead)
        return cls(entry.id, entry.kind, entry.title, entry.confidence, *about, entry=entry)

    @classmethod
    def of_events(cls, heard: Knowledge) -> "KnownEntry":
        kind = (heard.kind or "entry").removesuffix("_link")
        dead = bool(heard.is_bloodstain) or heard.change == "equipped"
        about = (heard.category or "", heard.provenance or heard.source or "", heard.at, dead)
        return cls(heard.id, kind, heard.summary or heard.id, heard.confidence, *about, heard=heard)

    @property
    def ink(self) -> Ink:
        return KINDS.get(self.kind, ("", inks.LABEL))[1]

    @property
    def glyph(self) -> Span:
        return Span(*KINDS.get(self.kind, ("·", inks.LABEL)))

    @property
    def archived(self) -> bool:
        return self.entry is not None and self.entry.archived

    def bar(self, scene: Scene, *, thin: bool = False) -> ConfidenceBar:
        entry = self.entry
        tested = None if entry is None else entry.validated_tick or entry.created_tick
        idle = 0 if tested is None else (scene.state.tick or tested) - tested
        return ConfidenceBar(self.confidence, idle, self.from_dead, thin)


def _of_page(page: Page[Entry]) -> Sequence[KnownEntry]:
    return [KnownEntry.of_entry(entry) for entry in page.items]


def _of_rows(rows: LogPage[Knowledge]) -> Sequence[KnownEntry]:
    return [KnownEntry.of_events(heard) for heard in rows.items]


class EntryCache:
    """The entries, newest first: the same sequence for as long as nothing changes."""

    def __init__(self) -> None:
        self.total: int | None = None
        self.overheard = False  # only what events told
        self._whole, self._heard = DerivedValue(_of_page), DerivedValue(_of_rows)
        self._last: Sequence[KnownEntry] = ()

    def read(self, scene: Scene, limit: int) -> Sequence[KnownEntry]:
        asked = Grimoire(limit=limit)
        if (page := scene.get(asked)) is not None:
            self.total, self.overheard, self._last = page.total, False, self._whole(page)
        elif scene.read(asked).status is not Status.LOADING:
            rows = scene.need(Learned(limit=min(limit, MAX_PAGE_ROWS)), "what it has learned")
            self.total, self.overheard, self._last = rows.total, True, self._heard(rows)
        elif not self._last:
            raise scene.lacking(scene.read(asked), "its Grimoire")
        return self._last


def look_up(scene: Scene, entry_id: str) -> tuple[KnownEntry, EntryDetail | None]:
    """The fullest account of one entry that we have."""
    asked = EntryById(id=entry_id)
    if detail := scene.get(asked):
        return KnownEntry.of_entry(detail.entry), detail
    answer = scene.read(asked)
    if answer.status is not Status.LOADING:
        page = scene.get(Grimoire())
        if entry := next((entry for entry in page.items if entry.id == entry_id), None) if page else None:
            return KnownEntry.of_entry(entry), None
        if heard := scene.get(One(Learned(id=entry_id))):
            return KnownEntry.of_events(heard), None
    if answer.status is Status.UNSUPPORTED:
        raise Unavailable(
            f"We hold nothing of entry {entry_id}.", "It may be pruned, or older than our record."
        )
    raise scene.lacking(answer, "this entry")
