"""All that an effect may know: the viewer's settings, and the Golem as it is now."""

from typing import NamedTuple

from app.frames.capabilities import Colours
from app.frames.crisis import Crisis
from app.frames.picture import Picture
from app.preferences import Preferences
from app.spectre.channels import Channels
from golem.state import GolemState


class Effects(NamedTuple):
    """The settings once the accessibility modes and the terminal have had their say. Shares run 0 to 1."""

    theme: str
    high_contrast: bool
    speed: float
    moving: bool
    flashes: bool
    swings: bool
    mood: bool
    shaded: bool  # whether the terminal has tones close to the void
    scanlines: float
    noise: float
    glitch: float
    fragments: float
    whisper_seconds: float
    phosphor_seconds: float
    bloom: bool

    @classmethod
    def of(cls, preferences: Preferences, colours: Colours) -> "Effects":
        moving, clear = not preferences.reduced_motion, preferences.high_contrast
        flashes = moving and not preferences.photosensitive
        ambient = moving and not clear
        crt = preferences.crt and ambient and colours.blends
        fine = colours is Colours.TRUE
        return cls(
            theme=preferences.theme,
            high_contrast=clear,
            speed=preferences.speed,
            moving=moving,
            flashes=flashes,
            swings=flashes and fine and not clear,
            mood=ambient and fine,
            shaded=colours.blends,
            scanlines=preferences.scanlines / 100 * (crt and fine),
            noise=preferences.noise / 100 * ambient,
            glitch=preferences.glitch / 100 * (not clear),
            fragments=preferences.fragments / 100 * (ambient and colours.blends),
            whisper_seconds=preferences.whisper,
            phosphor_seconds=preferences.phosphor / 1000 * crt,
            bloom=crt and flashes,
        )


class EffectContext(NamedTuple):
    picture: Picture
    effects: Effects
    seconds: float  # of motion: they run at the viewer's speed, and stand still in reduced motion
    elapsed: float  # since the viewer came, whatever the settings
    channels: Channels
    beat: float
    state: GolemState | None
    live: bool
    crisis: Crisis
