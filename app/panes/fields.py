"""Fields that take a text, a number or a choice, and a column of them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.text import width_of
from app.panes.editor import NO_INPUT, Editor, InputRefused, is_text
from app.panes.pane import KeyBinding, Scene
from golem.orders import MAX_TEXT_CHARS

MAX_NAME_WIDTH: Final = 22

Button = tuple[Canvas, str, Callable[[], object]]  # its place, its label and what it does


class FormError(ValueError):
    """A field holds a wrong value. The message names the field and the fix."""


@dataclass
class Field:
    name: str

    @property
    def rows(self) -> int:
        return 1

    def draw(self, canvas: Canvas, active: bool) -> None:
        raise NotImplementedError

    def press(self, key: str, character: str | None) -> bool:
        raise NotImplementedError

    def buttons(self, canvas: Canvas) -> Iterator[Button]:
        """The parts of what `draw` drew that take a click."""
        yield from ()


@dataclass
class TextField(Field):
    start: str = ""
    lines: int = 1
    required: bool = True
    editor: Editor = field(init=False)

    def __post_init__(self) -> None:
        self.editor = Editor(limit=MAX_TEXT_CHARS, lines=self.lines > 1, name=self.name)
        self.editor.set(self.start)

    @property
    def rows(self) -> int:
        return self.lines

    @property
    def value(self) -> str:
        if self.required and not self.editor.text.strip():
            raise FormError(f"Type the {self.name.lower()}.")
        return self.editor.text.strip()

    def draw(self, canvas: Canvas, active: bool) -> None:
        canvas.clear(inks.PHOSPHOR, 0)
        self.editor.draw(canvas, active=active)

    def press(self, key: str, character: str | None) -> bool:
        return self.editor.press(key, character)


@dataclass
class NumberField(Field):
    """A field for a number. Left and Right step it; digits replace it."""

    start: float | None  # None starts empty
    least: float | None = None
    most: float | None = None
    step: float = 1
    unit: str = ""
    shows_range: bool = True
    editor: Editor = field(init=False)
    _typed: bool = False

    def __post_init__(self) -> None:
        self.editor = Editor(limit=24, name=self.name)
        self.editor.set("" if self.start is None else f"{self.start:.10g}")

    @property
    def _bounds(self) -> tuple[float, float]:
        return -math.inf if self.least is None else self.least, math.inf if self.most is None else self.most

    @property
    def _range(self) -> str:
        ends = (("from", self.least), ("to", self.most))
        return " ".join(f"{word} {end:.10g}" for word, end in ends if end is not None)

    @property
    def value(self) -> float:
        if not self.editor.text:
            raise FormError(f"Type the {self.name.lower()}.")
        try:
            number = float(self.editor.text)
        except ValueError:
            number = math.nan
        if not (math.isfinite(number) and self._bounds[0] <= number <= self._bounds[1]):
            raise FormError(f"{self.name} is a number {self._range}".strip() + ", with a point for decimals.")
        return number

    def draw(self, canvas: Canvas, active: bool) -> None:
        width = self._box_width(canvas)
        box = canvas.part(2, 0, width)
        box.clear(inks.PHOSPHOR, 0)
        self.editor.draw(box, active=active, ink=inks.BONE)
        canvas.put(0, 0, "◂", inks.ROSE)
        note = f"{self.unit} {self._range * self.shows_range}".strip()
        canvas.spans(width + 3, 0, (Span("▸ ", inks.ROSE), Span(note, inks.LABEL)))

    @staticmethod
    def _box_width(canvas: Canvas) -> int:
        return min(max(canvas.width - 10, 8), 14)

    def buttons(self, canvas: Canvas) -> Iterator[Button]:
        yield canvas.part(width=2), f"{self.name} −", partial(self.press, "left", None)
        more = canvas.part(self._box_width(canvas) + 2, 0, 3)
        yield more, f"{self.name} +", partial(self.press, "right", None)

    def press(self, key: str, character: str | None) -> bool:
        if key in ("left", "right"):
            try:
                number = self.value + (self.step if key == "right" else -self.step)
            except FormError:
                number = self.start or 0
            self.editor.set(f"{round(min(max(number, self._bounds[0]), self._bounds[1]), 10):.10g}")
            self._typed = False
            return True
        if is_text(key, character):
            self.begin_typing()
        edited = self.editor.press(key, character)
        self._typed |= edited
        return edited

    def begin_typing(self) -> None:
        if not self._typed:
            self.editor.set("")
        self._typed = True


@dataclass
class ChoiceField(Field):
    choices: Sequence[str]
    index: int = 0

    @property
    def value(self) -> str:
        return self.choices[self.index]

    def _fits(self, canvas: Canvas) -> bool:
        return sum(width_of(choice) + 3 for choice in self.choices) - 1 <= canvas.width

    def buttons(self, canvas: Canvas) -> Iterator[Button]:
        if not self._fits(canvas):
            yield canvas.part(width=2), f"{self.name} ◂", partial(self.press, "left", None)
            yield canvas.part(2), f"{self.name} ▸", partial(self.press, "right", None)
            return
        for index, choice in enumerate(self.choices):
            name = "●" * (index == self.index) + f"{self.name}: {choice}"
            yield canvas.part(width=width_of(choice) + 3), name, partial(setattr, self, "index", index)
            canvas = canvas.part(width_of(choice) + 3)

    def draw(self, canvas: Canvas, active: bool) -> None:
        if self._fits(canvas):
            x = 0
            for index, choice in enumerate(self.choices):
                chosen = Span(f"● {choice}", inks.BONE, BOLD * active)
                x = (
                    canvas.spans(x, 0, [chosen if index == self.index else Span(f"○ {choice}", inks.LABEL)])
                    + 1
                )
            return
        place = Span(f"  {self.index + 1} of {len(self.choices)}", inks.LABEL)
        canvas.line(0, Span("◂ ", inks.ROSE), Span(self.value, inks.BONE), Span(" ▸", inks.ROSE), place)

    def press(self, key: str, character: str | None) -> bool:
        step = {"left": -1, "right": 1, "space": 1}.get(key, 0)
        self.index = (self.index + step) % len(self.choices)
        return bool(step)


class Fields:
    """Named fields, one above the other, and which of them takes the keys."""

    def __init__(self, entries: Sequence[Field] = (), index: int = 0) -> None:
        self.entries = entries
        self._index = index

    @property
    def active(self) -> Field | None:
        return self.entries[min(self._index, len(self.entries) - 1)] if self.entries else None

    def draw(self, canvas: Canvas, scene: Scene, *, active: bool = True, gap: int = 0) -> int:
        """Returns the next free row."""
        y = 0
        names = min(max((width_of(entry.name) + 3 for entry in self.entries), default=0), MAX_NAME_WIDTH)
        for index, entry in enumerate(self.entries):
            here = active and entry is self.active
            name = (
                Span(f"▸ {entry.name}", inks.ROSE_BRIGHT, BOLD)
                if here
                else Span(f"  {entry.name}", inks.LABEL)
            )
            canvas.part(0, y, names).line(0, name)
            entry.draw(place := canvas.part(names + 1, y, None, entry.rows), here)
            row, typed = canvas.part(0, y, None, entry.rows + gap), not isinstance(entry, ChoiceField)
            scene.hotspot(
                row, partial(self._click, index, None), entry.name if typed else "", takes_text=typed
            )
            for part, text, action in entry.buttons(place):
                scene.hotspot(part, partial(self._click, index, action), text)
            y += entry.rows + gap
        return y

    def _click(self, index: int, action: Callable[[], object] | None, _: Scene) -> None:
        self._index = index
        if action:
            action()

    def keys(self, *, tabs: bool = True) -> list[KeyBinding]:
        return [
            KeyBinding(
                "down" + " tab" * tabs, "field", lambda _: self._move(1), "↑↓" * (len(self.entries) > 1)
            ),
            KeyBinding("up" + " shift+tab" * tabs, "previous field", lambda _: self._move(-1), ""),
        ]

    def _move(self, step: int) -> None:
        if self.entries:
            self._index = (min(self._index, len(self.entries) - 1) + step) % len(self.entries)

    def press(self, key: str, character: str | None) -> bool:
        return self.active is not None and self.active.press(key, character)

    def paste(self, text: str, scene: Scene) -> None:
        entry = self.active
        if isinstance(entry, NumberField):
            entry.begin_typing()
        if not isinstance(entry, TextField | NumberField):
            raise InputRefused(NO_INPUT)
        entry.editor.insert(text)
