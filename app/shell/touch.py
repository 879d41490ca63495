"""What a finger can use. A cell is too small for one, so a page draws the choices as buttons of its own."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from typing import Final, NamedTuple

from textual.geometry import Region

from app.canvas.text import fit, lines_of
from app.panes.pane import Hotspot, KeyBinding, Run, Scene
from app.shell.composition import Placed
from app.shell.input_guard import Interruption
from app.shell.keymap import Keymap
from app.shell.layer import Layer, ModalLayer, WelcomeLayer
from app.shell.workspace import Workspace

MAX_LABEL_WIDTH: Final = 32
MAX_REMEMBERED: Final = 1000
GONE: Final = "Nothing was done: that choice is no longer there."
NO_OFFER: Final[dict[str, object]] = {"edition": 0, "choices": [], "typing": False, "areas": []}
# A drag or the page's own arrow keys do these.
_MOVES: Final = frozenset(
    ["up", "down", "left", "right", "pageup", "pagedown", "home", "end", "tab", "shift+tab"]
)
_MARKS: Final = "▸●◉○· "  # of selection, which make it no other choice


class Choice(NamedTuple):
    label: str
    run: Run
    kind: str  # key, item, field, tab or close
    pane: str = ""  # the one to lock first
    key: str = ""  # that does the same
    selected: bool = False


class TouchTargets:
    """Numbers the top layer's choices. A number lapses with its dialog, so a late tap does nothing."""

    def __init__(self, workspace: Workspace, keymap: Keymap) -> None:
        self._workspace, self._keymap = workspace, keymap
        self._numbers = count(1)
        self._situation: object = None
        self._edition = 0
        self._offered: dict[tuple[str, str, int], tuple[int, Choice]] = {}

    def offer(self, placed: Sequence[Placed]) -> dict[str, object]:
        """The choices, and where a tap should raise the keyboard, for the page."""
        layer, choices = self._workspace.navigator.top, self._number(placed)
        return {
            "edition": self._edition,
            "choices": [
                {"id": number, "label": one.label, "kind": one.kind, "selected": one.selected}
                for number, one in choices
            ],
            "typing": layer.typing and not isinstance(layer.focused.pane, Interruption),
            "areas": [(*region, takes_text) for region, takes_text in _text_areas(layer, placed)],
        }

    def find(self, number: int, placed: Sequence[Placed]) -> Choice | None:
        self._number(placed)
        return next((choice for offered, choice in self._offered.values() if offered == number), None)

    def _number(self, placed: Sequence[Placed]) -> list[tuple[int, Choice]]:
        layer, viewer_state = self._workspace.navigator.top, self._workspace.viewer_state
        scene = layer.scene(viewer_state)
        keys = [key for key in (*self._keymap.of_pane(scene), *layer.keys) if key.offered(scene)]
        situation = (layer, layer.tab, viewer_state.golem.key, [(key.names, key.label) for key in keys])
        if situation != self._situation or len(self._offered) > MAX_REMEMBERED:
            self._situation, self._edition, self._offered = situation, self._edition + 1, {}
        numbered, seen = [], Counter[tuple[str, str]]()
        for choice in self._choices(layer, keys, placed):
            name = (choice.kind, choice.label)
            seen[name] += 1
            earlier = self._offered.get((*name, seen[name]))
            numbered.append((earlier[0] if earlier else next(self._numbers), choice))
            self._offered[*name, seen[name]] = numbered[-1]
        return numbered

    def _choices(self, layer: Layer, keys: list[KeyBinding], placed: Sequence[Placed]) -> Iterator[Choice]:
        navigator = self._workspace.navigator
        keys = [key for key in keys if key.names.split()[0] not in _MOVES]
        pressed = [Choice(key.label, key.run, "key", key=key.names.split()[0]) for key in keys]
        yield from (choice for choice, key in zip(pressed, keys, strict=True) if key.shown != "")
        if isinstance(layer, ModalLayer | WelcomeLayer):
            yield from _items(layer, placed, [key.run for key in keys])
        if not isinstance(layer, ModalLayer):
            for spec in navigator.tabs if len(navigator.tabs) > 1 else ():
                show = partial(_ignoring_scene, partial(navigator.show, spec))
                yield Choice(spec.title, show, "tab", selected=spec is navigator.screen.spec)
            return
        for index, title in enumerate(layer.modal.tabs if len(layer.modal.tabs) > 1 else ()):
            show = partial(_ignoring_scene, partial(layer.show_tab, index))
            yield Choice(title, show, "tab", selected=title == layer.tab)
        yield from (choice for choice, key in zip(pressed, keys, strict=True) if key.shown == "")
        if not any(key.names in ("escape", "n N") for key in keys):
            yield Choice("close", partial(_close, layer), "close")


def _ignoring_scene(action: partial[None], _: Scene) -> None:
    action()


def _close(layer: ModalLayer, scene: Scene) -> None:
    if not layer.focused.pane.escape(scene):
        scene.actions.close(layer.modal)


def _hotspots(layer: Layer, placed: Sequence[Placed]) -> Iterator[tuple[Placed, list[Hotspot]]]:
    for place in placed:
        if place.layer is layer and place.tile.scene:
            yield place, [spot for spot in place.tile.scene.hotspots if spot.region.area]


def _items(layer: Layer, placed: Sequence[Placed], taken: Sequence[Run]) -> Iterator[Choice]:
    for place, spots in _hotspots(layer, placed):
        for spot in spots:
            text = _written_in(place, spot.region) if spot.label is None else spot.label
            if (label := fit(text.lstrip(_MARKS), MAX_LABEL_WIDTH)) and spot.run not in taken:
                kind = "field" if spot.takes_text else "item"
                yield Choice(label, spot.run, kind, place.tile.slot.title, selected=text[0] in "▸●◉")


def _written_in(place: Placed, region: Region) -> str:
    """The first line of words in a region."""
    canvas = place.tile.canvas
    part = canvas.part(region.x - canvas.left, region.y - canvas.top, region.width, region.height)
    line = next((line for line in lines_of(part.cells) if any(map(str.isalnum, line))), "")
    return re.sub(" {2,}", " · ", line.strip("│║ "))


def _text_areas(layer: Layer, placed: Sequence[Placed]) -> Iterator[tuple[Region, bool]]:
    """Regions, and whether a tap there is on a field. Of two that overlap, the later counts."""
    for place, spots in _hotspots(layer, placed):
        if any(spot.takes_text for spot in spots):
            yield from ((spot.region, spot.takes_text) for spot in spots)
        elif place.tile.pane.typing and not isinstance(place.tile.pane, Interruption):
            yield place.region, True
            yield from ((spot.region, False) for spot in spots)


def links(layer: Layer, placed: Sequence[Placed]) -> list[dict[str, object]]:
    """The addresses that a layer's panes offer to open. No other text on the screen is a link."""
    drawn = (place.tile.scene for place in placed if place.layer is layer and place.tile.scene)
    return [
        {"area": tuple(region), "url": url} for scene in drawn for region, url in scene.links if region.area
    ]
