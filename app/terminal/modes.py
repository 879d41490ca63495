"""The terminal modes that the app sets, and their undoing."""

import re
from base64 import b64encode

# Alternate screen, no cursor, no wrap (a glyph in the last cell must not scroll), pastes and focus reported.
ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h\x1b[?1004h"

# Buttons and the wheel, in the SGR form. Plain motion is left off: it would cost a packet per cell.
MOUSE_ON = "\x1b[?1000h\x1b[?1006h"
MOUSE_OFF = "\x1b[?1006l\x1b[?1000l"

# The screen is cleared before it is left, for terminals that have no alternate one.
LEAVE = MOUSE_OFF + "\x1b[?1004l\x1b[?2004l\x1b[0m\x1b[2J\x1b[H\x1b[?7h\x1b[?1049l\x1b[?25h"


def clipboard(text: str) -> str:
    """OSC 52: asks the viewer's own terminal to copy `text`."""
    return f"\x1b]52;c;{b64encode(text.encode(errors='replace')).decode()}\x07"


def to_select(text: str) -> str:
    """`text` on the terminal's own screen, where it wraps without a break and scrolls back."""
    lines = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text).replace("\n", "\r\n")
    advice = "This terminal does not say whether it copied that. Select it above.\r\nEnter returns to Bardo."
    return f"\r\n{lines}\r\n\r\n\x1b[1m{advice}\x1b[0m\r\n"
