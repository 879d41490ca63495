"""`open`: the app. A login on a terminal runs it when no other verb is named."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Protocol, runtime_checkable

from app import preferences
from app.panes.specs import Window
from app.screens.registry import find_screen
from app.terminal.terminal import Terminal
from service.base.errors import UsageError
from service.base.ssh_address import ssh_host
from service.doors.viewer.session import run_app
from service.verbs.call import Call


@runtime_checkable
class HasTerminal(Protocol):
    """The streams of a door that can show the app."""

    def take_terminal(self) -> AbstractContextManager[Terminal]: ...


async def open_app(
    call: Call, golem: str | None = None, screen: str | None = None, /, *, set: list[str] | None = None
) -> None:
    """Open the app, at a Golem and a screen if you name them. It needs a terminal: ssh -t HOST open.

    Parameters
    ----------
    golem
        The Golem to start at, or fleet for all of them (fleet.since for what you missed).
    screen
        As in hearth.overview or command.steer.
    set
        NAME=VALUE: a setting for this login only, as in reduced-motion=on. May be repeated.
    """
    runtime = call.runtime
    if runtime is None or not isinstance(call.streams, HasTerminal):
        raise UsageError(
            f"The app opens through a running server: ssh -t {ssh_host(call.core.settings)} open."
        )
    caller, given = call.caller, read_settings(set or ())
    if golem and screen is None and golem.partition(".")[0] == Window.FLEET:
        golem, screen = None, golem
    key = None if golem is None else call.core.access.resolve(caller, golem).key
    place = screen_named(screen)

    with call.streams.take_terminal() as terminal:
        settings = settings_in(terminal.environment) | given
        await run_app(runtime, caller, terminal, key, place, settings)


def screen_named(words: str | None) -> str | None:
    try:
        return words and find_screen(words[:100]).name
    except LookupError as error:
        raise UsageError(str(error)) from None


def read_settings(words: Sequence[str]) -> dict[str, str]:
    """Parses the settings for this login. A name alone turns that setting on."""
    settings = {name: value or "on" for name, _, value in (word[:200].partition("=") for word in words)}
    _, problems = preferences.load({}, settings)
    if problems:
        raise UsageError(problems[0])
    return settings


def settings_in(environment: Mapping[str, str]) -> dict[str, str]:
    """The settings in a client's environment, as sent by `SetEnv BARDO_REDUCED_MOTION=on`."""
    variables = {f"BARDO_{option.field.upper()}": name for name, option in preferences.OPTIONS.items()}
    return {
        name: environment[variable][:200] for variable, name in variables.items() if variable in environment
    }
