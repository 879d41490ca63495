"""FATE Graveyard: the dead of all a user's Golems."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD, ITALIC
from app.panes.layout import Breakpoint, Columns
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Modal, Scene, Slot, Unavailable, drawing
from app.panes.record_fields import fields_of
from app.panes.sheets import BLANK, Block, Prose, Sheet, SheetPicture
from app.panes.specs import ScreenSpec, Window
from app.screens.fate import graveyard_recap as recap
from app.screens.fate.graveyard_graves import Grave, dead_golems, graves
from app.screens.fate.graveyard_stone import HEIGHT, WIDTH, draw_stone
from app.screens.wallet.signing import sweep
from golem.roles import Role

STATIC_SECONDS: Final = 1.0


def _scale_for(count: int, canvas: Canvas) -> float:
    """How much to enlarge the stones: a few on a large screen stand taller."""

    def room(scale: float) -> int:
        return (canvas.width // (round(WIDTH * scale) + 2)) * (canvas.height // (round(HEIGHT * scale) + 1))

    return next((scale for scale in (1.7, 1.4, 1.15) if room(scale) >= count), 1.0)


class Tombstones(ListPane[Grave]):
    noun = "grave"
    empty = "Nobody lies here. We know of no death."
    _scale = 1.0
    item_width, item_height = WIDTH + 2, HEIGHT + 1
    shows_selection = True

    def __init__(self) -> None:
        super().__init__()
        self._graves: Sequence[Grave] = ()
        self._chosen: Hashable = None

    def items(self, scene: Scene) -> Sequence[Grave]:
        if (found := graves(scene)) != self._graves:
            self._graves = found
        return self._graves

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        chosen = self.selected(scene)
        self._chosen = chosen and chosen.id
        self._scale = _scale_for(len(self.shown(scene)), canvas)
        self.item_width = round(WIDTH * self._scale) + 2
        self.item_height = round(HEIGHT * self._scale) + 1
        super().draw(canvas, scene)

    def _draw_one(self, canvas: Canvas, item: Grave, selected: bool, scene: Scene) -> None:
        # The chosen stone is lit, in place of a block of colour behind it.
        super()._draw_one(canvas, item, False, scene)
        scene.hotspot(canvas, partial(self._click, item, selected and scene.locked))

    def draw_item(self, canvas: Canvas, item: Grave, scene: Scene) -> None:
        if canvas.height < HEIGHT // 2:
            return
        width, height = round(WIDTH * self._scale), round(HEIGHT * self._scale)
        place = canvas.part(max((canvas.width - width - 1) // 2, 0), 0, width, height)
        lit = item.id == self._chosen
        draw_stone(place, item, 0 if scene.still else scene.every(STATIC_SECONDS), lit=lit)
        if lit:
            canvas.part(place.left - canvas.left, height, width).line(0, Span("▴", inks.BONE), align="centre")

    def name_of(self, item: Grave) -> str:
        return item.name

    def topic_of(self, item: Grave) -> str:
        return f"life:{item.life.golem_id}"

    def record_of(self, item: Grave) -> Mapping[str, object]:
        return fields_of(item.life) | {"simulated": item.keeper.simulated}

    def copy_of(self, item: Grave) -> str | None:
        return item.life.wallet_address

    def opens(self, item: Grave, scene: Scene) -> Modal:
        return recap.modal(item)

    def item_keys(self, item: Grave, scene: Scene) -> Sequence[KeyBinding]:
        testament = KeyBinding(
            "t", "testament", lambda later: later.actions.open(recap.modal(item, "Testament"))
        )
        return [testament, *recap.buttons(item)]

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Grave], object]]:
        return {"registered here": lambda grave: grave.own, "remembered": lambda grave: not grave.own}

    def sorts(self) -> Mapping[str, Callable[[Grave], Any]]:
        return {
            "date": lambda grave: -(grave.life.died_at or 0),
            "lifespan": lambda grave: -(grave.seconds_lived or 0),
            "Sharpe": lambda grave: (grave.life.sharpe is None, -(grave.life.sharpe or 0)),
            "knowledge": lambda grave: -(grave.life.knowledge_entries or 0),
        }


def _chosen(scene: Scene) -> Grave | None:
    return scene.pane("Tombstones", Tombstones).selected(scene)


def _sweep(scene: Scene) -> None:
    if (grave := _chosen(scene)) and grave.own:
        sweep(grave.keeper, scene)


def _draw_button(canvas: Canvas, scene: Scene) -> None:
    canvas.line(0, Span("[w] ", inks.BONE, BOLD), Span("Sweep Funds", inks.ROSE_BRIGHT))
    scene.hotspot(canvas, _sweep)


def _epitaph(scene: Scene) -> Iterator[Block]:
    if (grave := _chosen(scene)) is None:
        raise Unavailable("When a Golem dies, its machine goes.", "What it left is kept here.")
    life = grave.life
    yield Prose(grave.name, inks.BONE, BOLD)
    dates = (words.moment(at, scene.zone, "%d %b %Y") for at in (life.born_at, life.died_at))
    if life.born_at is not None or life.died_at is not None:
        yield Prose(" – ".join(dates), inks.LABEL)
    yield Prose(recap.provenance(grave, scene), inks.LABEL)
    if life.death_testament_excerpt:
        yield from (BLANK, Prose(f"“{life.death_testament_excerpt}”", inks.ROSE_BRIGHT, ITALIC))
    yield BLANK
    if funds := recap.funds(grave, scene, addresses=False):
        yield from (*funds, *[SheetPicture(1, _draw_button)] * (grave.keeper.role is Role.OWNER), BLANK)
    yield from recap.figures(grave)
    yield BLANK
    yield SheetPicture(6, lambda canvas, later: recap.draw_arcs(canvas, later, grave), grows=True)


def _draw_epitaph(canvas: Canvas, scene: Scene) -> None:
    Sheet(_epitaph).draw(canvas, scene)
    scene.footnote = ()


def _anyone_died(scene: Scene) -> bool:
    generations = (scene.view_of(golem.key).state.identity.generation_number for golem in scene.roster)
    return bool(dead_golems(scene)) or any(generations)


_STONES: Final = Slot(
    "Tombstones",
    Tombstones,
    share=68,
    least=(30, HEIGHT + 3),
    help="Your dead Golems from what Bardo stored, then the ancestors that your Golems remember.",
)
_EPITAPH: Final = Slot("Epitaph", drawing(_draw_epitaph), share=32, help="The chosen life, in brief.")

SCREEN: Final = ScreenSpec(
    Window.FATE,
    9,
    "Graveyard",
    Columns(_STONES, _EPITAPH),
    layouts={Breakpoint.MINIMAL: _STONES},
    help="What remains of the dead: a recap, a testament, an archive, and a way to a successor.",
    all_golems=True,
    keys=(KeyBinding("w", "Sweep Funds", _sweep, ""),),
    has_data=_anyone_died,
    hint="None of your Golems has died.",
)
