"""The palette commands that belong to no window."""

from collections.abc import Iterator
from functools import partial

from app.panes.pane import Scene
from app.panes.specs import Command, CommandError
from app.preferences import OPTIONS, option_named, zones
from app.shell.compare import compare
from app.shell.export import FORMATS, export
from app.shell.workspace import Workspace
from golem.state import Urgency


def _set(name: str, scene: Scene, text: str) -> None:
    option = option_named(name)
    current = option.value(scene.preferences)
    if not text and not isinstance(current, bool):
        raise CommandError(f"{option.name} is {option.text(scene.preferences)}. Type a new value after it.")
    text = text or ("off" if current else "on")
    scene.actions.set(name, text)
    scene.actions.toast(f"{option.name} is now {text}", Urgency.LOW)


def _set_named(scene: Scene, line: str) -> None:
    name, _, text = line.replace("=", " ", 1).partition(" ")
    _set(name, scene, text.strip())


def _settings(_: Scene, line: str) -> Iterator[str]:
    name, space, _rest = line.partition(" ")
    if name not in OPTIONS:
        yield from OPTIONS
    elif name == "zone":
        yield from (f"zone {zone}" for zone in zones().values() if space)
    elif not OPTIONS[name].span:
        yield from (f"{name} {choice}" for choice in OPTIONS[name].choices or ("on", "off"))


def _refresh(scene: Scene, _: str) -> None:
    scene.host.refresh(scene.golem.key)
    scene.actions.toast(f"Asking {scene.golem.name} for everything anew", Urgency.LOW)


def _switch(scene: Scene, name: str) -> None:
    found = [golem for golem in scene.roster if name in (golem.name, f"{golem.owner}/{golem.name}")]
    if len(found) != 1:
        raise CommandError(
            f"{'Several' if found else 'None'} of your Golems is called '{name}'. Tab completes."
        )
    scene.actions.select(found[0].key)


def commands_of(workspace: Workspace) -> list[Command]:
    viewer_state = workspace.viewer_state

    def toggle_drawer(*_: object) -> None:
        workspace.drawer_open = not workspace.drawer_open

    def toggle_sidebar(*_: object) -> None:
        workspace.sidebar_toggled = not workspace.sidebar_toggled

    def toggle_spectral(*_: object) -> None:
        viewer_state.spectral = not viewer_state.spectral
        workspace.toast(
            "† marks what came from the dead" if viewer_state.spectral else "The dead are unmarked",
            Urgency.LOW,
        )

    return [
        Command(
            "golem",
            "Switch to a Golem",
            _switch,
            argument="NAME",
            complete=lambda s, _: [g.name for g in s.roster],
        ),
        Command("perspective", "The Golem's own words on what is in focus", toggle_drawer, key="f2"),
        Command(
            "compare", "Mark the selected item, then compare another", lambda *_: compare(workspace), key="f3"
        ),
        Command("refresh", "Fetch this Golem's figures anew", _refresh, key="f5"),
        Command("spectral", "Mark everything that came from the dead", toggle_spectral, key="~"),
        Command(
            "collapse", "Fold or unfold the pane", lambda *_: workspace.navigator.top.toggle_fold(), key="-"
        ),
        Command("sidebar", "Show or hide the sidebar", toggle_sidebar, key="\\"),
        Command(
            "export",
            "Copy the focused pane; in a browser, download it",
            lambda _, form: export(workspace, form),
            argument="[FORMAT]",
            complete=lambda *_: FORMATS,
        ),
        Command(
            "theme",
            OPTIONS["theme"].help,
            partial(_set, "theme"),
            argument="NAME",
            complete=lambda *_: OPTIONS["theme"].choices,
        ),
        Command("speed", OPTIONS["speed"].help, partial(_set, "speed"), argument="0.5-2"),
        Command("set", "Change a setting", _set_named, argument="NAME VALUE", complete=_settings),
        Command("quit", "Leave; your Golems go on", lambda *_: workspace.terminal.quit()),
    ]
