"""Choosing a time zone by typing part of its name."""

from collections.abc import Mapping, Sequence
from functools import cache
from zoneinfo import ZoneInfo

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.panes.lists import ListPane
from app.panes.pane import Scene
from app.preferences import zones


@cache
def _names() -> Sequence[str]:
    return tuple(zones().values())


class ZonePicker(ListPane[str]):
    noun = "time zone"

    def __init__(self) -> None:
        super().__init__()
        self.begin_search()

    def items(self, scene: Scene) -> Sequence[str]:
        return _names()

    def record_of(self, item: str) -> Mapping[str, object]:
        return {"zone": item.replace("_", " ")}

    def draw_item(self, canvas: Canvas, item: str, scene: Scene) -> None:
        scene.every(words.MINUTE)
        canvas.line(0, Span(item, inks.BONE if item == scene.preferences.zone else inks.TEXT))
        canvas.line(
            0, Span(words.moment(scene.now, ZoneInfo(item), "%a %H:%M  UTC%z "), inks.LABEL), align="right"
        )

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        if key == "enter":
            if (zone := self.selected(scene)) is not None:
                scene.actions.set("zone", zone)
                scene.actions.close()
            return True
        if key == "backspace" and not self.search.text:
            return False
        if key not in ("up", "down", "pageup", "pagedown"):
            self.select(None)
        taken = super().press(key, character, scene)
        self.begin_search()
        return taken
