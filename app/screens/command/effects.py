"""COMMAND Effects: how Bardo looks to this user."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.layout import Breakpoint, Columns, Rows
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Modal, ModalKind, Scene, Slot, Unavailable, drawing
from app.panes.specs import ScreenSpec, Window
from app.preferences import OPTIONS, Option, Preferences
from app.screens.command.effects_preview import draw_preview
from app.screens.command.effects_zones import ZonePicker
from app.widgets.slider import Slider

# Each group by the option that it begins with, in the order of `OPTIONS`.
GROUPS: Final = {
    "reduced-motion": "Comfort",
    "theme": "The tube",
    "fragments": "Atmosphere",
    "colours": "Your terminal",
}
DEFAULTS: Final = Preferences()
NAME_WIDTH: Final = 16
VALUE_WIDTH: Final = 7


def _choices(option: Option) -> Sequence[str]:
    return ("off", "on") if isinstance(option.value(DEFAULTS), bool) else option.choices


def _step(option: Option, direction: int, scene: Scene) -> None:
    text = option.text(scene.preferences)
    if option.span:
        least, most, step = option.span
        scene.actions.set(option.name, f"{min(max(float(text) + direction * step, least), most):g}")
    elif names := _choices(option):
        scene.actions.set(option.name, names[(names.index(text) + direction) % len(names)])
    else:
        scene.actions.open(Modal.of("Time zone", ZonePicker, ModalKind.PALETTE))


def _choose(option: Option, text: str, scene: Scene) -> None:
    scene.actions.set(option.name, text)


def _draw_choices(canvas: Canvas, option: Option, scene: Scene) -> None:
    names, text, x = _choices(option), option.text(scene.preferences), 0
    if sum(len(name) + 2 for name in names) > canvas.width:
        canvas.line(0, Span("◂ ", inks.ROSE), Span(text, inks.BONE, BOLD), Span(" ▸", inks.ROSE))
        return
    for name in names:
        end = canvas.text(
            x, 0, f"●{name}" if name == text else f" {name}", inks.BONE if name == text else inks.LABEL
        )
        scene.hotspot(canvas.part(x, 0, end - x, 1), partial(_choose, option, name))
        x = end + 1


class Options(ListPane[Option]):
    noun = "setting"
    shows_selection = True
    _headed = False

    def items(self, scene: Scene) -> Sequence[Option]:
        return list(OPTIONS.values())

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self._headed = not self.search.text
        super().draw(canvas, scene)

    def heading_of(self, item: Option) -> str:
        return GROUPS.get(item.name, "") if self._headed else ""

    def draw_item(self, canvas: Canvas, item: Option, scene: Scene) -> None:
        text = item.text(scene.preferences)
        canvas.line(
            0, Span(item.name.replace("-", " "), inks.TEXT if text == item.text(DEFAULTS) else inks.GOLD)
        )
        place = canvas.part(NAME_WIDTH)
        if item.span:
            least, most, _ = item.span
            Slider((float(text) - least) / (most - least)).draw(
                place.part(0, 0, place.width - VALUE_WIDTH - 2)
            )
            place.inset(1).line(0, Span(text + item.unit, inks.BONE), align="right")
        elif _choices(item):
            _draw_choices(place, item, scene)
        else:
            offset = words.moment(scene.now, scene.zone, "  UTC%z")
            place.line(0, Span(text, inks.BONE), Span(offset * (text != "UTC"), inks.LABEL))

    def id_of(self, item: Option) -> Hashable:
        return item.name

    def name_of(self, item: Option) -> str:
        return item.name

    def item_keys(self, item: Option, scene: Scene) -> Sequence[KeyBinding]:
        return [
            KeyBinding("left h", "change", partial(_step, item, -1), "←→"),
            KeyBinding("right l enter space", "next value", partial(_step, item, 1), ""),
            KeyBinding("r", "default", partial(_choose, item, item.text(DEFAULTS))),
        ]


def _about(canvas: Canvas, scene: Scene) -> None:
    if (option := scene.pane("Settings", Options).selected(scene)) is None:
        raise Unavailable("Choose a setting.")
    text = option.text(scene.preferences)
    y = canvas.prose(0, f"{option.help}.", inks.BRIGHT)
    y = canvas.prose(
        y, f"Default {option.text(DEFAULTS)}{option.unit}. A change is kept for you at once.", inks.LABEL
    )
    if canvas.height - y >= 3:
        canvas.line(y + 1, Span("For one login only:", inks.LABEL))
        canvas.prose(y + 2, f"ssh -t {scene.host.ssh_host} open --set {option.name}={text}", inks.COOL)


_SETTINGS: Final = Slot("Settings", Options, share=55, least=(42, 10), help="Gold differs from the default.")
_PREVIEW: Final = Slot(
    "Preview",
    drawing(draw_preview),
    share=45,
    least=(30, 8),
    follows=True,
    help="A sample, in your settings.",
)
_ABOUT: Final = Slot(
    "About", drawing(_about), rows=8, least=(30, 5), follows=True, help="What the setting does."
)

SCREEN: Final = ScreenSpec(
    Window.COMMAND,
    3,
    "Effects",
    Columns(Rows(_SETTINGS, _ABOUT, share=55), _PREVIEW),
    layouts={Breakpoint.COMPACT: Columns(_SETTINGS, Rows(_PREVIEW, _ABOUT, share=45))},
    help="How Bardo looks and moves for you, on every Golem. Changes apply at once, and are stored.",
    all_golems=True,
    needs_golem=False,
)
