"""Lists and grids of things: they filter, sort, pause and search, and hold their selection by id."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, Final, Generic, TypeVar

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.panes.editor import Editor
from app.panes.pane import Element, KeyBinding, Modal, Pane, Scene, Unavailable
from app.panes.record_fields import fact_of, fields_of

T = TypeVar("T")

PAGE: Final = 200
MAX_ITEMS: Final = 20_000
GUTTER: Final = 2


def _next_after(current: str, names: Sequence[str]) -> str:
    """Cycles through the names and then through none."""
    order = ["", *names]
    return order[(order.index(current) + 1) % len(order)] if current in order else ""


class ListPane(Pane, Generic[T]):
    """A list or grid. A subclass gives `items` and `draw_item`, and whatever else applies."""

    noun: ClassVar[str] = "item"
    empty: ClassVar[str] = "Nothing yet."
    item_height = 1
    item_gap: ClassVar[int] = 0  # blank rows that end an item's height; its mark leaves them out
    item_width: int = 0  # the least width of a grid's cell; 0 makes a list
    header_height: ClassVar[int] = 0
    follows_end: ClassVar[bool] = False  # a log: oldest first, resting at the bottom
    shows_selection: ClassVar[bool] = False  # even when not locked, because a preview follows it

    def __init__(self) -> None:
        self.limit = PAGE  # how many to ask a paged source for; it grows as the user nears the end
        self.filter = self.sort = ""
        self.search = Editor(name="a search")
        self._searching = False
        self._paused: Sequence[T] | None = None
        self._selected: Hashable = None
        self._index = self._top = 0
        self._dragged = 0  # rows that don't yet make an item
        self._across = self._page = 1
        self._shown: tuple[object, object, Sequence[T]] = (None, None, ())

    def items(self, scene: Scene) -> Sequence[T]:
        """All the items. Return the same sequence while nothing changes, so that it is sorted once."""
        raise NotImplementedError

    def draw_item(self, canvas: Canvas, item: T, scene: Scene) -> None:
        raise NotImplementedError

    def draw_header(self, canvas: Canvas, scene: Scene) -> None:
        """Fills `header_height` rows above the items."""

    def across_in(self, width: int) -> int:
        """How many items stand side by side."""
        return max(width // self.item_width, 1) if self.item_width else 1

    def height_of(self, item: T, scene: Scene) -> int:
        """An item's rows. In a list, items may differ."""
        return self.item_height

    def heading_of(self, item: T) -> str:
        """In a list, the name of the group that this item begins."""
        return ""

    def id_of(self, item: T) -> Hashable:
        return getattr(item, "id", item)

    def name_of(self, item: T) -> str:
        return f"{self.noun} {self.id_of(item)}"

    def topic_of(self, item: T) -> str | None:
        return f"{self.noun}:{self.id_of(item)}"

    def record_of(self, item: T) -> Mapping[str, object]:
        """An item's fields, for search, comparison and export."""
        return fields_of(item)

    def copy_of(self, item: T) -> str | None:
        """The full hash or address that `y` copies."""
        return None

    def is_from_dead(self, item: T) -> bool:
        return False

    def opens(self, item: T, scene: Scene) -> Modal | None:
        return None

    def item_keys(self, item: T, scene: Scene) -> Sequence[KeyBinding]:
        return ()

    def filters(self, scene: Scene) -> Mapping[str, Callable[[T], object]]:
        return {}

    def sorts(self) -> Mapping[str, Callable[[T], Any]]:
        """The sort keys, by name. The least value comes first."""
        return {}

    @property
    def typing(self) -> bool:
        return self._searching

    def shown(self, scene: Scene) -> Sequence[T]:
        source = self.items(scene) if self._paused is None else self._paused
        choice = (self.filter, self.sort, self.search.text)
        if source is not self._shown[0] or choice != self._shown[1]:
            self._shown = (source, choice, self._narrowed(source, scene))
        return self._shown[2]

    def _narrowed(self, items: Sequence[T], scene: Scene) -> Sequence[T]:
        if self.filter and (keep := self.filters(scene).get(self.filter)):
            items = [item for item in items if keep(item)]
        if terms := self.search.text.casefold().split():
            texts = (" ".join(map(str, self.record_of(item).values())).casefold() for item in items)
            items = [item for item, text in zip(items, texts, strict=True) if all(t in text for t in terms)]
        return sorted(items, key=self.sorts()[self.sort]) if self.sort else items

    def selected(self, scene: Scene) -> T | None:
        items = self.shown(scene)
        return items[self._find(items)] if items else None

    def select(self, item_id: Hashable, *, to_top: bool = False) -> None:
        self._selected = item_id
        if to_top:
            self._top = MAX_ITEMS

    def _find(self, items: Sequence[T]) -> int:
        last = len(items) - 1
        if self._selected is None:
            self._index = last if self._rests_at_end else 0
        elif self._index > last or self.id_of(items[self._index]) != self._selected:
            found = (index for index, item in enumerate(items) if self.id_of(item) == self._selected)
            self._index = next(found, min(self._index, last))
        return self._index

    @property
    def _rests_at_end(self) -> bool:
        return self.follows_end and not self.sort

    def _move(self, scene: Scene, step: int) -> None:
        if not (items := self.shown(scene)):
            return
        self._index = min(max(self._find(items) + step, 0), len(items) - 1)
        self._selected = self.id_of(items[self._index])
        to_oldest = self._index if self.follows_end else len(items) - 1 - self._index
        if to_oldest < self._page and len(self.items(scene)) >= self.limit:
            self.limit = min(self.limit * 2, MAX_ITEMS)

    def scroll_by(self, rows: int, scene: Scene) -> None:
        """Moves the view at once, and the selection with it."""
        self._dragged += rows
        steps = int(self._dragged / self.item_height)
        self._dragged -= steps * self.item_height
        self._top = max(self._top + steps, 0)
        self._move(scene, steps * self._across)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        items = self.shown(scene)
        if self._searching or self.search.text:
            canvas.text(0, canvas.height - 1, "/", inks.ROSE)
            self.search.draw(canvas.part(2, canvas.height - 1), active=self._searching and scene.locked)
            canvas = canvas.part(height=canvas.height - 1)
        if not items and not (self.filter or self.search.text or self._searching):
            raise Unavailable(self.empty)
        if not items:
            canvas.line(canvas.height // 2, Span(f"No {self.noun} matches.", inks.LABEL), align="centre")
        else:
            if not scene.locked and not self.shows_selection:
                self._selected = None
            self._find(items)
            # What is drawn as selected is what a key acts on, however the list changes meanwhile.
            if scene.locked:
                self._selected = self.id_of(items[self._index])
            self.draw_header(canvas.part(GUTTER, 0, None, self.header_height), scene)
            self._draw_items(canvas.part(0, self.header_height), items, scene)
        scene.footnote = (*scene.footnote, *self._footnote(len(items), scene))

    def _draw_items(self, canvas: Canvas, items: Sequence[T], scene: Scene) -> None:
        across = self._across = self.across_in(canvas.width)
        width = canvas.width // across
        row_count = -(-len(items) // across)

        def headroom(row: int) -> int:
            return min(row + 1, 2) if self.heading_of(items[row * across]) else 0

        def height(row: int) -> int:
            return self.height_of(items[row * across], scene) + headroom(row)

        def first_row_showing(row: int) -> int:
            used = height(row)
            while row > 0 and (used := used + height(row - 1)) <= canvas.height:
                row -= 1
            return row

        row = self._index // across
        self._top = min(max(self._top, first_row_showing(row)), row, first_row_showing(row_count - 1))
        y, row = 0, self._top
        while row < row_count and y < canvas.height:
            if above := headroom(row):
                end = canvas.text(0, y + above - 1, self.heading_of(items[row * across]).upper(), inks.ROSE)
                canvas.part(end + 1).rule(y + above - 1)
            for index in range(row * across, min((row + 1) * across, len(items))):
                place = canvas.part(
                    index % across * width, y + above, width, height(row) - above - self.item_gap
                )
                self._draw_one(place, items[index], index == self._index, scene)
            y, row = y + height(row), row + 1
        self._page = max(row - self._top - 1, 1) * across

    def _draw_one(self, canvas: Canvas, item: T, selected: bool, scene: Scene) -> None:
        marked = selected and (scene.locked or self.shows_selection)
        spectral = scene.spectral and self.is_from_dead(item)
        if marked or spectral:
            canvas.clear(
                inks.DREAM_DEEP if not marked else inks.ROSE_DEEP if scene.locked else inks.PHOSPHOR, 0
            )
            canvas.put(0, 0, "▸" if marked else "†", inks.ROSE_BRIGHT if marked else inks.DREAM_BRIGHT)
        self.draw_item(canvas.part(GUTTER), item, scene)
        scene.hotspot(canvas, partial(self._click, item, marked and scene.locked))

    def _click(self, item: T, again: bool, scene: Scene) -> None:
        self._selected = self.id_of(item)
        if again:
            self._open(item, scene)

    def _footnote(self, total: int, scene: Scene) -> list[Span]:
        notes = [Span("PAUSED", inks.WARNING)] if self._paused is not None else []
        notes += [Span(f"only {self.filter}", inks.ROSE)] if self.filter else []
        notes += [Span(f"by {self.sort}", inks.ROSE)] if self.sort else []
        if scene.locked and total:
            notes.append(Span(f"{self._index + 1:,}/{total:,}", inks.LABEL))
        return notes

    def _open(self, item: T, scene: Scene) -> None:
        if modal := self.opens(item, scene):
            scene.actions.open(modal)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        if self._searching:
            return [KeyBinding("enter", "keep these", lambda _: setattr(self, "_searching", False))]
        keys = [KeyBinding("up k", "move", lambda s: self._move(s, -self._across), "↑↓")]
        if (item := self.selected(scene)) is not None:
            if type(self).opens is not ListPane.opens:
                keys.append(KeyBinding("enter", "open", lambda s: self._open(item, s)))
            keys += self.item_keys(item, scene)
            if text := self.copy_of(item):
                keys.append(
                    KeyBinding("y", "copy", lambda s: s.actions.copy(text, words.short_hash(text, 8)))
                )
        if self.filters(scene):
            keys.append(KeyBinding("f", "filter", self._next_filter))
        if self.sorts():
            keys.append(KeyBinding("s", "sort", self._next_sort))
        keys += [
            KeyBinding("space", "pause" if self._paused is None else "resume", self._toggle_pause),
            KeyBinding("down j", "down", lambda s: self._move(s, self._across), ""),
            KeyBinding("pageup ctrl+b", "page up", lambda s: self._move(s, -self._page), ""),
            KeyBinding("pagedown ctrl+f", "page down", lambda s: self._move(s, self._page), ""),
            KeyBinding("home", "first", lambda s: self._move(s, -MAX_ITEMS), ""),
            KeyBinding("end G", "last", lambda s: self._move(s, MAX_ITEMS), ""),
        ]
        if self._across > 1:
            keys.append(KeyBinding("left h", "left", lambda s: self._move(s, -1), ""))
            keys.append(KeyBinding("right l", "right", lambda s: self._move(s, 1), ""))
        return keys

    def _next_filter(self, scene: Scene) -> None:
        self.filter = _next_after(self.filter, list(self.filters(scene)))

    def _next_sort(self, scene: Scene) -> None:
        self.sort = _next_after(self.sort, list(self.sorts()))

    def _toggle_pause(self, scene: Scene) -> None:
        self._paused = self.items(scene) if self._paused is None else None

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        if not self._searching:
            return super().press(key, character, scene)
        if not self.search.press(key, character):
            self._searching = False
            return key in ("enter", "backspace") or super().press(key, character, scene)
        return True

    def paste(self, text: str, scene: Scene) -> None:
        if self._searching:
            self.search.insert(text)
        else:
            super().paste(text, scene)

    def begin_search(self) -> bool:
        self._searching = True
        return True

    def escape(self, scene: Scene) -> bool:
        self._searching = False
        self.search.set("")
        return False

    def element(self, scene: Scene) -> Element | None:
        if (item := self.selected(scene)) is None:
            return None
        known = ((name, value) for name, value in self.record_of(item).items() if value not in (None, ""))
        facts = {name: fact_of(name, value, scene.date) for name, value in known}
        return Element(self.name_of(item), facts, self.topic_of(item))

    def records(self, scene: Scene) -> Sequence[Mapping[str, object]]:
        return [self.record_of(item) for item in self.shown(scene)]
