"""A user's settings: what they are, their limits, and how they are read from text."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from typing import Final
from zoneinfo import ZoneInfo, available_timezones

from msgspec import Struct
from msgspec.structs import replace

NOTE_PREFIX: Final = "setting."
_YES: Final = ("on", "yes", "true", "1")
_NO: Final = ("off", "no", "false", "0")

Value = bool | float | str


class Preferences(Struct, frozen=True, kw_only=True):
    scanlines: float = 100
    noise: float = 100
    fragments: float = 100
    glitch: float = 100
    speed: float = 1
    crt: bool = True
    whisper: float = 45
    phosphor: float = 400
    portals: bool = False
    drone: bool = False
    cinematics: bool = True
    reduced_motion: bool = False
    photosensitive: bool = False
    high_contrast: bool = False
    theme: str = "rosedust"
    colours: str = "auto"
    glyphs: str = "auto"
    mouse: bool = True
    zone: str = "UTC"

    @property
    def timezone(self) -> ZoneInfo:
        return ZoneInfo(self.zone)


class SettingError(ValueError):
    """Its message names the cause and the fix."""


@dataclass(frozen=True)
class Option:
    name: str
    help: str
    span: tuple[float, float, float] | None = None  # least, most, step
    unit: str = ""
    choices: tuple[str, ...] = ()

    @property
    def field(self) -> str:
        return self.name.replace("-", "_")

    def value(self, preferences: Preferences) -> Value:
        value: Value = getattr(preferences, self.field)
        return value

    def text(self, preferences: Preferences) -> str:
        """The value as `parse` reads it."""
        value = self.value(preferences)
        if isinstance(value, bool):
            return "on" if value else "off"
        return value if isinstance(value, str) else f"{value:g}"

    def parse(self, text: str) -> Value:
        text = text.strip().lower()
        if self.span:
            return self._number(text, *self.span[:2])
        if self.name == "zone":
            return _zone(text)
        if self.choices:
            if text not in self.choices:
                raise SettingError(f"{self.name} is one of {', '.join(self.choices)}, not '{text}'.")
            return text
        if text not in _YES + _NO:
            raise SettingError(f"{self.name} is on or off, not '{text}'.")
        return text in _YES

    def _number(self, text: str, least: float, most: float) -> float:
        try:
            number = float(text.removesuffix(self.unit.strip()).removesuffix("x"))
        except ValueError:
            number = math.nan
        if not least <= number <= most:
            raise SettingError(
                f"{self.name} is a number from {least:g} to {most:g}{self.unit}, not '{text}'."
            )
        return number


_PERCENT: Final = (0, 100, 10)
OPTIONS: Final = {
    option.name: option
    for option in (
        Option("reduced-motion", "Still dots; no scanlines, bloom, trails or shimmer"),
        Option("photosensitive", "No flashes: brightness changes by at most 10% a frame"),
        Option("high-contrast", "Brighter text and frames, and no decay"),
        Option("theme", "The family of colours", choices=("rosedust", "ember", "abyss", "ash")),
        Option("crt", "The tube as a whole: scanlines, phosphor and bloom"),
        Option("scanlines", "Darkness of every third row", _PERCENT, "%"),
        Option("noise", "Static in the empty cells", _PERCENT, "%"),
        Option("glitch", "Decay of labels and frames as a Golem fails", _PERCENT, "%"),
        Option("fragments", "Brightness of the words that surface in the void", _PERCENT, "%"),
        Option("whisper", "Time between those words", (30, 600, 15), " s"),
        Option("phosphor", "How long an afterimage stays", (0, 1000, 100), " ms"),
        Option("speed", "Pace of all motion", (0.5, 2, 0.25), "×"),
        Option("portals", "Enter the portal by itself when the Golem dreams or starts to die"),
        Option("drone", "A low tone in the Dream Chamber, in the browser only"),
        Option("cinematics", "Play a birth or a death by itself, once"),
        Option("colours", "Colour depth", choices=("auto", "truecolour", "256", "16", "none")),
        Option("glyphs", "How finely pictures are drawn", choices=("auto", "braille", "blocks", "ascii")),
        Option("mouse", "Click and scroll; off lets the terminal select text"),
        Option("zone", "The time zone of every time shown, such as Europe/Berlin"),
    )
}


@cache
def zones() -> Mapping[str, str]:
    """Each time zone by its lower-case name."""
    return {name.lower(): name for name in sorted(available_timezones())}


def _zone(text: str) -> str:
    text = text.replace(" ", "_")
    by_city = (name for key, name in zones().items() if key.endswith("/" + text))
    if found := zones().get(text) or next(by_city, None):
        return found
    near = get_close_matches(text, zones(), 1)
    hint = f"Did you mean {zones()[near[0]]}?" if near else "Use a name such as Europe/Berlin or UTC."
    raise SettingError(f"There is no time zone '{text}'. {hint}")


def option_named(name: str) -> Option:
    name = name.lower().replace("_", "-")
    if name not in OPTIONS:
        near = get_close_matches(name, OPTIONS, 1)
        hint = f"Did you mean {near[0]}?" if near else f"The settings are {', '.join(OPTIONS)}."
        raise SettingError(f"There is no setting '{name}'. {hint}")
    return OPTIONS[name]


def changed(preferences: Preferences, name: str, text: str) -> Preferences:
    option = option_named(name)
    return replace(preferences, **{option.field: option.parse(text)})


def load(notes: Mapping[str, str], given: Mapping[str, str]) -> tuple[Preferences, list[str]]:
    """The stored settings, then those given at this login; and what was wrong with any of them."""
    stored = {
        name.removeprefix(NOTE_PREFIX): text for name, text in notes.items() if name.startswith(NOTE_PREFIX)
    }
    preferences, problems = Preferences(), []
    for name, text in (*stored.items(), *given.items()):
        try:
            preferences = changed(preferences, name, text)
        except SettingError as error:
            problems.append(str(error))
    return preferences, problems
