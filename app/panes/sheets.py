"""A sheet: a scrolling page of headings, facts, prose, pictures and links. Most modal tabs are one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Final, TypeVar

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD, UNDERLINE
from app.canvas.inks import Ink
from app.canvas.text import width_of, wrap
from app.panes.pane import Draw, Element, KeyBinding, Modal, Pane, Scene, Slot, whole
from golem.extension.values import Ref

T = TypeVar("T")

GUTTER: Final = 2
MAX_NAME_WIDTH: Final = 24


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Fact:
    """A name and its value, which wraps and is never cut. With `opens` or `copy` it can be selected."""

    name: str
    value: str | None
    ink: Ink = inks.BRIGHT
    opens: Callable[[Scene], Modal] | None = None
    copy: bool = False  # a hash or address
    from_dead: bool = False

    @property
    def selectable(self) -> bool:
        return bool(self.value) and (self.opens is not None or self.copy)


@dataclass(frozen=True)
class Prose:
    text: str
    ink: Ink = inks.TEXT
    marks: int = 0
    is_link: bool = False  # the text is an address to open


@dataclass(frozen=True)
class SheetPicture:
    """A picture among the words. With `grows`, it also takes a share of the rows that are left over."""

    rows: int
    draw: Draw
    grows: bool = False


Block = Heading | Fact | Prose | SheetPicture
BLANK: Final = Prose("")
Blocks = Callable[[Scene], Iterable[Block]]


class Sheet(Pane):
    def __init__(self, blocks: Blocks, keys: Sequence[KeyBinding] = ()) -> None:
        self._blocks, self._keys = blocks, keys
        self._top = self._link = 0
        self._page = self._overflow = 0
        self._link_rows: list[int] = []

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        blocks = list(self._blocks(scene))
        choices = [block for block in blocks if isinstance(block, Fact) and block.selectable]
        self._link = min(self._link, max(len(choices) - 1, 0))
        page = canvas.part(GUTTER if choices else 0)
        names = max((width_of(block.name) for block in blocks if isinstance(block, Fact)), default=0)
        indent = min(names, MAX_NAME_WIDTH, page.width * 2 // 5) + 2 if names else 0
        heights = [_height(block, index, page.width, indent) for index, block in enumerate(blocks)]
        growing = [
            index for index, block in enumerate(blocks) if isinstance(block, SheetPicture) and block.grows
        ]
        spare = max(canvas.height - sum(heights), 0)
        for index in growing:
            heights[index] += spare // len(growing)
        self._page, self._overflow = canvas.height, max(sum(heights) - canvas.height, 0)
        self._top = min(self._top, self._overflow)
        self._link_rows, y = [], -self._top
        for block, height in zip(blocks, heights, strict=True):
            if isinstance(block, Fact) and block.selectable:
                self._draw_link(canvas.part(0, y, None, height), block, y, indent, scene)
            elif y + height > 0 and y < canvas.height:
                _draw_block(page, block, y, height, indent, scene)
            y += height
        if self._overflow:
            arrows = "↑" * (self._top > 0) + "↓" * (self._top < self._overflow)
            scene.footnote = (*scene.footnote, Span(f"{arrows} more", inks.ROSE))

    def _draw_link(self, canvas: Canvas, fact: Fact, y: int, indent: int, scene: Scene) -> None:
        number = len(self._link_rows)
        self._link_rows.append(y + self._top)
        if number == self._link and scene.locked:
            canvas.clear(inks.ROSE_DEEP, 0)
            canvas.put(0, 0, "▸", inks.ROSE_BRIGHT)
        _draw_fact(canvas.part(GUTTER), fact, min(y, 0), indent, scene)
        scene.hotspot(canvas, lambda clicked: self._click(number, fact, clicked))

    def _click(self, number: int, fact: Fact, scene: Scene) -> None:
        self._link = number
        _follow(fact, scene)

    def _step(self, direction: int) -> None:
        """Moves to the next link if it is in sight, and otherwise scrolls one row."""
        target = self._link + direction
        if 0 <= target < len(self._link_rows):
            place = self._link_rows[target] - self._top
            if (place < self._page) if direction > 0 else (place >= 0):
                self._link = target
                return
        self._scroll(direction)

    def scroll_by(self, rows: int, scene: Scene) -> None:
        if self._overflow:
            self._scroll(rows)
        else:
            super().scroll_by(rows, scene)

    def _scroll(self, rows: int) -> None:
        self._top = min(max(self._top + rows, 0), self._overflow)

    def _selected(self, scene: Scene) -> Fact | None:
        choices = [block for block in self._blocks(scene) if isinstance(block, Fact) and block.selectable]
        return choices[min(self._link, len(choices) - 1)] if choices else None

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        keys = list(self._keys)
        if fact := self._selected(scene):
            keys.append(KeyBinding("enter g", "open" if fact.opens else "copy", lambda s: _follow(fact, s)))
            if fact.copy:
                shown = None if fact.opens else ""
                keys.append(
                    KeyBinding("y", "copy", lambda s: s.actions.copy(fact.value or "", fact.name), shown)
                )
        moves = self._overflow or len(self._link_rows) > 1
        return [
            KeyBinding("up k", "move", lambda _: self._step(-1), "↑↓" if moves else ""),
            *keys,
            KeyBinding("down j", "down", lambda _: self._step(1), ""),
            KeyBinding("pageup ctrl+b", "page up", lambda _: self._scroll(-self._page), ""),
            KeyBinding("pagedown ctrl+f space", "page down", lambda _: self._scroll(self._page), ""),
            KeyBinding("home", "top", lambda _: self._scroll(-self._overflow), ""),
            KeyBinding("end G", "bottom", lambda _: self._scroll(self._overflow), ""),
        ]

    def element(self, scene: Scene) -> Element | None:
        facts = {
            b.name: b.value or words.UNKNOWN for b in self._blocks(scene) if isinstance(b, Fact) and b.name
        }
        return Element("", facts) if facts else None


def sheet(blocks: Blocks, keys: Sequence[KeyBinding] = ()) -> Callable[[], Pane]:
    """A pane from a function that yields blocks, for a `Slot`."""
    return lambda: Sheet(blocks, keys)


def sheet_tabs(
    find: Callable[[Scene], T], parts: Mapping[str, Callable[[T, Scene], Iterable[Block]]]
) -> dict[str, Slot]:
    """A modal's tabs, each a sheet about one thing, which is found anew for every frame."""

    def blocks(title: str, scene: Scene) -> Iterable[Block]:
        return parts[title](find(scene), scene)

    return {title: whole(title, sheet(partial(blocks, title))) for title in parts}


def link(scene: Scene, name: str, kind: str, item_id: object, text: str = "") -> Fact:
    """A fact that opens a tick, trade, entry and so on, or a plain one where there is no such view."""
    modal = None if item_id is None else scene.actions.modal_for(kind, str(item_id))
    value = text or (None if item_id is None else str(item_id))
    return Fact(name, value) if modal is None else Fact(name, value, opens=lambda _: modal)


def links(scene: Scene, refs: Iterable[Ref]) -> list[Fact]:
    return [link(scene, words.word(ref.kind), ref.kind, ref.id, ref.label) for ref in refs]


def _follow(fact: Fact, scene: Scene) -> None:
    if fact.opens is not None:
        scene.actions.open(fact.opens(scene))
    else:
        scene.actions.copy(fact.value or "", fact.name)


def _height(block: Block, index: int, width: int, indent: int) -> int:
    match block:
        case Heading():
            return 2 if index else 1
        case Fact():
            return max(len(wrap(block.value or "", width - indent)), len(wrap(block.name, indent - 2)), 1)
        case Prose():
            return len(wrap(block.text, width))
        case SheetPicture():
            return block.rows


def _draw_block(canvas: Canvas, block: Block, y: int, height: int, indent: int, scene: Scene) -> None:
    match block:
        case Heading():
            row = y + height - 1
            end = canvas.text(0, row, block.text.upper(), inks.ROSE, BOLD)
            canvas.part(end + 1).rule(row)
        case Fact():
            _draw_fact(canvas, block, y, indent, scene)
        case Prose():
            for offset, line in enumerate(wrap(block.text, canvas.width)):
                canvas.text(0, y + offset, line, block.ink, block.marks)
            if block.is_link:
                scene.hyperlink(canvas.part(0, y, None, height), block.text)
        case SheetPicture() if y >= 0 and y + height <= canvas.height:
            block.draw(canvas.part(0, y, None, height), scene)
        case SheetPicture():
            # Partly out of sight: draw it whole elsewhere, so that it is cut off and not squeezed.
            aside = Canvas.blank(canvas.width, height, canvas.glyphs)
            aside.clear(canvas.paper)
            sprites, hotspots = len(scene.sprites), len(scene.hotspots)
            block.draw(aside, scene)
            del scene.sprites[sprites:], scene.hotspots[hotspots:]
            canvas.paste(0, y, aside.cells)


def _draw_fact(canvas: Canvas, fact: Fact, y: int, indent: int, scene: Scene) -> None:
    for offset, line in enumerate(wrap(fact.name, indent - 2)):
        canvas.line(y + offset, label(line))
    ink = inks.ROSE_BRIGHT if fact.opens and fact.value and fact.ink == inks.BRIGHT else fact.ink
    marks = UNDERLINE if fact.opens and fact.value else 0
    for offset, line in enumerate(wrap(fact.value or words.UNKNOWN, canvas.width - indent)):
        end = canvas.text(indent, y + offset, line, ink, marks)
        if fact.from_dead and scene.spectral:
            canvas.part(0, y + offset, end, 1).tint(inks.DREAM_DEEP)
