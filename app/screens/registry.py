"""The one list of screens. It feeds the tabs, the palette, search, help, `open` and the tests."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Final

from app.panes.specs import ScreenSpec, Window
from app.screens import (
    alerts,
    books,
    command,
    fate,
    fleet,
    hearth,
    hermes,
    mind,
    onboarding,
    oracle,
    palace,
    portal,
    soma,
    wallet,
    world,
)
from golem.view import Listing

PACKAGES: Final = (
    hearth.PACKAGE,
    mind.PACKAGE,
    soma.PACKAGE,
    world.PACKAGE,
    oracle.PACKAGE,
    fate.PACKAGE,
    command.PACKAGE,
    hermes.PACKAGE,
    palace.PACKAGE,
    portal.PACKAGE,
    onboarding.PACKAGE,
    wallet.PACKAGE,
    alerts.PACKAGE,
    fleet.PACKAGE,
    books.PACKAGE,
)

SCREENS: Final = {
    spec.name: spec
    for spec in sorted(
        (spec for package in PACKAGES for spec in package.screens),
        key=lambda spec: (list(Window).index(spec.window), spec.number),
    )
}
TABS: Final = {window: [spec for spec in SCREENS.values() if spec.window is window] for window in Window}
WINDOWS: Final[list[Window]] = [
    window for window in Window if window is not Window.FLEET
]  # those that Tab goes round
COMMANDS: Final = [entry for package in PACKAGES for entry in package.commands]
WATCHERS: Final = [watcher for package in PACKAGES for watcher in package.watchers]
LINKS: Final = {kind: make for package in PACKAGES for kind, make in package.links.items()}
HOME: Final = SCREENS["hearth.overview"]


def home_for(roster: Sequence[Listing]) -> ScreenSpec:
    """The first screen of someone who named neither a Golem nor a screen."""
    return fleet.GOLEMS if sum(not listing.simulated for listing in roster) > 1 else HOME


def first_tab(window: Window) -> ScreenSpec:
    return next((spec for spec in TABS[window] if spec.default), TABS[window][0])


def tab(window: Window, number: int) -> ScreenSpec | None:
    return next((spec for spec in TABS[window] if spec.number == number), None)


def shortcut(text: str) -> ScreenSpec | None:
    """The screen for a shortcut: `m` is MIND, and `m3` its third tab."""
    match = re.fullmatch(r"([a-z0])([1-9]?)", text)
    window = next((window for window in Window if match and window.letter == match[1]), None)
    if match is None or window is None:
        return None
    return tab(window, int(match[2])) if match[2] else first_tab(window)


def find_screen(name: str) -> ScreenSpec:
    """Finds a screen by its full name or its window's. The `LookupError` names the fix."""
    name = name.lower().replace("_", "-")
    if found := SCREENS.get(name) or (first_tab(Window(name)) if name in TABS else None):
        return found
    near = [full for full in SCREENS if full.endswith(f".{name}")] or get_close_matches(name, SCREENS, 1)
    hint = f"Did you mean {' or '.join(near)}?" if near else f"The screens are {', '.join(SCREENS)}."
    raise LookupError(f"There is no screen '{name}'. {hint}")
