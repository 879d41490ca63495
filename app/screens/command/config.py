"""COMMAND Config: the Golem's own settings."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.layout import Columns, Rows
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Scene, Slot, Unavailable
from app.panes.send_order import obstacle
from app.panes.sheets import Block, Prose, sheet
from app.panes.specs import CommandError, ScreenSpec, Window
from app.screens.command.config_edits import edit, forecast, request
from app.screens.command.config_values import groups, is_known, is_tuned, place, settings, shown, stepped
from app.widgets.slider import Slider
from golem.extension.command import SetConfig, Setting

NAME: Final = "command.config"


class SettingGroups(ListPane[str]):
    noun = "group"
    shows_selection = True
    _rows = 1
    _followed: str | None = None

    def _keep_in_step(self, scene: Scene) -> None:
        """A group chosen here brings the editor to it; otherwise this follows the editor."""
        editor, chosen = scene.pane("Editor", SettingsEditor), self.selected(scene)
        if chosen != self._followed:
            editor.select(next((s.key for s in settings(scene) if s.group == chosen), None), to_top=True)
        elif setting := editor.selected(scene):
            chosen = setting.group
        self.select(chosen)
        self._followed = chosen

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        taken = super().press(key, character, scene)
        self._keep_in_step(scene)
        return taken

    def items(self, scene: Scene) -> Sequence[str]:
        return groups(scene)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self._keep_in_step(scene)
        spare = canvas.height + 1 - len(settings(scene)) - 2 * len(self.items(scene))
        self._rows = 0 if spare >= 0 else max(min(canvas.height // max(len(self.items(scene)), 1), 2), 1)
        super().draw(canvas, scene)

    def height_of(self, item: str, scene: Scene) -> int:
        """A group's rows: with room, one for each of its settings too."""
        return self._rows or 2 + sum(setting.group == item for setting in settings(scene))

    def draw_item(self, canvas: Canvas, item: str, scene: Scene) -> None:
        members = [setting for setting in settings(scene) if setting.group == item]
        canvas.line(0, Span(words.word(item).upper(), inks.ROSE, BOLD))
        if tuned := sum(map(is_tuned, members)):
            canvas.line(0, Span(f"{tuned} tuned", inks.GOLD), align="right")
        for y, setting in enumerate(members if not self._rows else (), 1):
            value = shown(setting, setting.value)
            canvas.part(0, y, canvas.width - len(value) - 1).line(0, Span(setting.label, inks.LABEL))
            canvas.line(y, Span(value, inks.GOLD if is_tuned(setting) else inks.TEXT), align="right")

    def name_of(self, item: str) -> str:
        return words.word(item)

    def item_keys(self, item: str, scene: Scene) -> Sequence[KeyBinding]:
        return [KeyBinding("enter right l", "edit", lambda s: s.actions.go(NAME, "Editor"))]


class SettingsEditor(ListPane[Setting]):
    noun = "setting"
    shows_selection = True
    item_height = 3

    def __init__(self) -> None:
        super().__init__()
        self._firsts: set[str] = set()
        self._drafts: dict[str, tuple[float, float]] = {}  # the value it was made from, and the new one

    def items(self, scene: Scene) -> Sequence[Setting]:
        order = groups(scene)
        return sorted(settings(scene), key=lambda setting: order.index(setting.group))

    def heading_of(self, item: Setting) -> str:
        return words.word(item.group) if item.key in self._firsts else ""

    def draft(self, setting: Setting) -> float:
        """The value being tried. It lapses once the Golem's value changes, whoever changed it."""
        base, value = self._drafts.get(setting.key, (None, 0.0))
        if base != setting.value:
            self._drafts.pop(setting.key, None)
            return setting.value
        return value

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self.item_height = 5 if canvas.height >= 20 else 3
        self._firsts = set({setting.group: setting.key for setting in reversed(self.shown(scene))}.values())
        super().draw(canvas, scene)

    def draw_item(self, canvas: Canvas, item: Setting, scene: Scene) -> None:
        canvas = canvas.part(0, 0, canvas.width - 1)
        canvas.line(
            0, Span(item.label, inks.BRIGHT, BOLD), Span("  locked" * bool(item.locked), inks.WARNING)
        )
        if not is_known(item):
            canvas.line(0, label("not reported"), align="right")
            canvas.part(0, 1, None, 2).prose(0, item.description, inks.LABEL)
            return
        draft, value = self.draft(item), shown(item, item.value)
        if draft == item.value:
            canvas.line(0, Span(value, inks.BONE, BOLD), align="right")
        else:
            change = Span(f"{value} → ", inks.LABEL), Span(shown(item, draft), inks.GOLD, BOLD)
            canvas.line(0, *change, Span(" not sent", inks.GOLD), align="right")
        y = 1
        if self.item_height > 3:
            canvas.text(0, y, item.description, inks.LABEL)
            y += 1
        ends = (
            [shown(item, end) for end in (item.minimum, item.maximum)] if item.kind == "number" else ["", ""]
        )
        canvas.line(y, Span(f"{ends[0]:>9}", inks.LABEL))
        canvas.text(canvas.width - 10, y, ends[1], inks.LABEL)
        marks = [
            (place(item, item.default), "╎", inks.TEXT),
            (place(item, item.inherited), "†", inks.DREAM_BRIGHT),
        ]
        ink = inks.ROSE if draft == item.value else inks.GOLD
        Slider(place(item, draft), ink, marks).draw(canvas.part(10, y, canvas.width - 21))
        end = canvas.spans(10, y + 1, (Span("╎ "), label("default "), Span(shown(item, item.default))))
        if item.inherited is not None:
            inherited = Span(shown(item, item.inherited), inks.DREAM_BRIGHT)
            canvas.spans(end + 2, y + 1, (Span("† ", inks.DREAM_BRIGHT), label("inherited "), inherited))

    def id_of(self, item: Setting) -> Hashable:
        return item.key

    def name_of(self, item: Setting) -> str:
        return item.label

    def is_from_dead(self, item: Setting) -> bool:
        return item.value == item.inherited

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Setting], object]]:
        return {"tuned": is_tuned}

    def _propose(self, item: Setting, value: float | None, name: str, scene: Scene) -> None:
        if why_not := item.locked or obstacle(scene, SetConfig):
            raise CommandError(why_not)
        if value is None:
            raise CommandError(f"{item.label} has no {name} value.")
        self._drafts[item.key] = (item.value, value)

    def item_keys(self, item: Setting, scene: Scene) -> Sequence[KeyBinding]:
        if not is_known(item):
            return [KeyBinding("enter", "ask in words", partial(request, item))]
        draft, propose = self.draft(item), partial(self._propose, item)
        return [
            KeyBinding("left h", "adjust", partial(propose, stepped(item, draft, -1), "lower"), "←→"),
            KeyBinding("right l", "raise", partial(propose, stepped(item, draft, 1), "higher"), ""),
            KeyBinding("enter", "preview and send", partial(edit, item, draft)),
            KeyBinding("r", "default", partial(propose, item.default, "default")),
            KeyBinding("i", "inherited", partial(propose, item.inherited, "inherited")),
        ]

    def escape(self, scene: Scene) -> bool:
        self._drafts.clear()
        return super().escape(scene)


def _effect(scene: Scene) -> Iterator[Block]:
    editor = scene.pane("Editor", SettingsEditor)
    if (setting := editor.selected(scene)) is None:
        raise Unavailable("Choose a setting.")
    if not is_known(setting):
        yield Prose(
            f"{scene.golem.name} doesn't report its settings, and has no command to change one.", inks.BRIGHT
        )
        yield Prose("Enter asks it in words, which you see first. It may not obey.")
    elif (draft := editor.draft(setting)) != setting.value:
        yield from forecast(scene, setting, draft)
    else:
        yield Prose(setting.description, inks.BRIGHT)
        if setting.changed_at is not None:
            yield Prose(f"Changed {scene.ago(setting.changed_at)}.", inks.GOLD)
        hint = "Left and Right try a value; nothing is sent until you confirm."
        yield Prose(setting.locked or obstacle(scene, SetConfig) or hint, inks.LABEL)


SCREEN: Final = ScreenSpec(
    Window.COMMAND,
    2,
    "Config",
    Columns(
        Slot(
            "Groups", SettingGroups, share=32, least=(22, 8), help="Gold marks what differs from its default."
        ),
        Rows(
            Slot(
                "Editor",
                SettingsEditor,
                share=78,
                least=(50, 8),
                follows=True,
                help="Gold is a value that you have not sent.",
            ),
            Slot(
                "Effect",
                sheet(_effect),
                share=22,
                least=(50, 5),
                follows=True,
                help="What the Golem says a value would do.",
            ),
            share=68,
        ),
    ),
    help="The Golem's settings, with their ranges, defaults, and the values that it inherited.",
)
