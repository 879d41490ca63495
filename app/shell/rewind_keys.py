"""The commands that lead into the past and back, and the keys that move through it."""

from functools import partial
from typing import Final

from app.panes.pane import KeyBinding, Scene
from app.panes.specs import Command, CommandError
from app.shell.workspace import Workspace
from golem.times import TimeError, parse_moment

MINUTE: Final = 60.0
EXAMPLES: Final = ("5m", "1h", "8h", "03:12", "yesterday 18:00")


def rewind_commands(workspace: Workspace) -> list[Command]:
    def at(scene: Scene, text: str) -> None:
        now = workspace.viewer_state.now
        try:
            moment = parse_moment(text, now, scene.zone)
        except TimeError as error:
            raise CommandError(str(error)) from None
        if moment > now:
            raise CommandError(f"{scene.date(moment)} has not come yet. Give a time that has passed.")
        if moment == now:
            workspace.return_to_now()
        else:
            workspace.rewind_here(moment)

    return [
        Command(
            "at",
            "Rewind: show everything as it stood then",
            at,
            argument="TIME",
            complete=lambda *_: EXAMPLES,
        ),
        Command("now", "Come back from the past", lambda *_: workspace.return_to_now()),
    ]


def rewind_keys(workspace: Workspace) -> list[KeyBinding]:
    """The foot of the frame shows these keys, so the command bar does not."""
    rewind = workspace.rewinder

    def by_event(back: bool, scene: Scene) -> None:
        golems = scene.roster if workspace.navigator.in_fleet else (scene.golem,)
        rewind.step_to_event([golem.key for golem in golems], back=back)

    return [
        KeyBinding(",", "a minute back", lambda _: rewind.step(-MINUTE), ""),
        KeyBinding(".", "a minute on", lambda _: rewind.step(MINUTE), ""),
        KeyBinding("<", "the event before", partial(by_event, True), ""),
        KeyBinding(">", "the next event", partial(by_event, False), ""),
        KeyBinding("P", "play or pause", lambda _: rewind.toggle_play(), ""),
        KeyBinding("+", "speed of play", lambda _: rewind.next_speed(), ""),
        KeyBinding("N", "back to now", lambda _: workspace.return_to_now(), ""),
    ]
