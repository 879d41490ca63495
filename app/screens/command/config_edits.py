"""From a new value for a setting, through its preview, to the order."""

from collections.abc import Iterator

from app.canvas import inks
from app.panes.fields import ChoiceField, FormError, NumberField
from app.panes.forms import form
from app.panes.pane import Scene
from app.panes.send_order import obstacle
from app.panes.sheets import BLANK, Block, Prose
from app.panes.specs import CommandError
from app.screens.command.config_values import choices, shown
from golem.extension.base import Action
from golem.extension.command import ConfigPreview, SetConfig, Setting


def forecast(scene: Scene, setting: Setting, value: float) -> Iterator[Block]:
    """The Golem's own account of what the value would do."""
    answer = scene.read(ConfigPreview(key=setting.key, value=value))
    if (outlook := answer.value) is None:
        yield Prose(scene.lacking(answer, "a preview").headline, inks.LABEL)
        return
    for text, ink in ((outlook.obstacle, inks.ALARM), (outlook.warning, inks.WARNING)):
        if text:
            yield Prose(text, ink)
    yield from (Prose(f"{one.name}: {one.before} → {one.after}", inks.GOLD) for one in outlook.consequences)
    yield Prose(outlook.effect)


def _check(setting: Setting, scene: Scene) -> None:
    if why_not := setting.locked or obstacle(scene, SetConfig):
        raise CommandError(why_not)


def edit(setting: Setting, start: float, scene: Scene) -> None:
    _check(setting, scene)
    entry: ChoiceField | NumberField
    if names := choices(setting):
        entry = ChoiceField("New value", names, min(max(int(start), 0), len(names) - 1))
    else:
        entry = NumberField(
            "New value", start, setting.minimum, setting.maximum, setting.step or 1, setting.unit
        )

    def build() -> SetConfig:
        value = float(entry.index) if isinstance(entry, ChoiceField) else entry.value
        if value == setting.value:
            raise FormError(f"It is {shown(setting, value)} now. Type another value, or use Left and Right.")
        return SetConfig(key=setting.key, value=value, expected=setting.value)

    def preview(later: Scene, _: Action) -> Iterator[Block]:
        yield BLANK
        yield from forecast(later, setting, build().value)

    scene.actions.open(form(setting.label, [entry], build, preview))


def request(setting: Setting, scene: Scene) -> None:
    """Opens a form that ends in a steer, for a Golem that lists no settings."""
    _check(setting, scene)
    entry = NumberField("New value", None, 0, unit=setting.unit)
    name = f"{setting.key} (in {setting.unit})" if setting.unit else setting.key
    scene.actions.open(form(setting.label, [entry], lambda: SetConfig(key=name, value=entry.value)))
