"""What a viewer's terminal can show, judged from what its client sent and never from our own environment."""

from collections.abc import Mapping
from enum import Enum
from typing import Final, NamedTuple

from app.canvas.cells import Glyphs
from app.preferences import Preferences


class Colours(Enum):
    TRUE = "truecolour"
    INDEXED = "256"
    BASIC = "16"
    NONE = "none"

    @property
    def blends(self) -> bool:
        """Whether there are shades enough to fade between."""
        return self in (Colours.TRUE, Colours.INDEXED)


class Capabilities(NamedTuple):
    colours: Colours = Colours.TRUE
    glyphs: Glyphs = Glyphs.BRAILLE

    def under(self, preferences: Preferences) -> "Capabilities":
        """These capabilities under the user's settings, which win over our guess."""
        return Capabilities(
            self.colours if preferences.colours == "auto" else Colours(preferences.colours),
            self.glyphs if preferences.glyphs == "auto" else Glyphs[preferences.glyphs.upper()],
        )


_BASIC_ASCII: Final = ("ansi", "pcansi", "cons25", "cygwin", "sun-color")
_BASIC_BLOCKS: Final = ("linux", "teken")
_PLAIN: Final = ("dumb", "unknown", "sun", "wy", "vt1", "vt2", "vt3", "vt4", "vt5")


def detect(term: str | None, env: Mapping[str, str]) -> Capabilities:
    """Guess what a terminal can show. `env` holds the variables that the client sent."""
    name = (term or "dumb").lower()
    return Capabilities(_colours(name, env), _glyphs(name, env))


def is_vague(term: str, env: Mapping[str, str]) -> bool:
    """Whether the client sent only a name that terminals with and without truecolour share."""
    return term.lower() in ("xterm", "xterm-256color") and not _claims_truecolour(env)


def _claims_truecolour(env: Mapping[str, str]) -> bool:
    return env.get("COLORTERM", "").lower() in ("truecolor", "24bit")


def _colours(term: str, env: Mapping[str, str]) -> Colours:
    if env.get("NO_COLOR"):
        return Colours.NONE
    if _claims_truecolour(env) or term.endswith(("direct", "truecolor")):
        return Colours.TRUE
    if term.startswith(_BASIC_ASCII + _BASIC_BLOCKS) or term.endswith(("-color", "-16color", "-88color")):
        return Colours.BASIC
    if term.startswith(_PLAIN) or term.endswith(("-m", "-mono")):
        return Colours.NONE
    if term in ("screen", "rxvt"):
        return Colours.BASIC
    if term.startswith(("screen", "rxvt", "nsterm")) or env.get("TERM_PROGRAM") == "Apple_Terminal":
        return Colours.INDEXED
    # OpenSSH does not pass COLORTERM on. Most have truecolour, and this stands only until they answer.
    return Colours.TRUE


def _glyphs(term: str, env: Mapping[str, str]) -> Glyphs:
    locale = (env.get("LC_ALL") or env.get("LC_CTYPE") or env.get("LANG") or "").lower()
    other_encoding = locale in ("c", "posix") or ("." in locale and "utf" not in locale)
    if other_encoding or term.startswith(_PLAIN + _BASIC_ASCII):
        return Glyphs.ASCII
    return Glyphs.BLOCKS if term.startswith(_BASIC_BLOCKS) else Glyphs.BRAILLE
