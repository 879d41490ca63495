"""Inks: colours by name. Cells hold inks, and the palette of the moment turns them into light.

An ink is 16 bits: a token, a second token, and how far (in sixteenths) it is mixed toward the second.
"""

from typing import Final

Ink = int

TOKEN_BITS: Final = 6
TOKEN_MASK: Final = (1 << TOKEN_BITS) - 1
MIX_STEPS: Final = 16

# The ROSEDUST colour of each token, as 0xRRGGBB, at the token's index.
BASE_COLOURS: Final[list[int]] = []


def _token(colour: int) -> Ink:
    BASE_COLOURS.append(colour)
    return len(BASE_COLOURS) - 1


VOID: Final = _token(0x060608)
RAISED: Final = _token(0x0C0A0E)
MID: Final = _token(0x080810)
WARM: Final = _token(0x0A0808)
HALFTONE: Final = _token(0x0E0A10)
SCANLINE: Final = _token(0x050507)
BORDER: Final = _token(0x181420)
BORDER_ACTIVE: Final = _token(0x32222A)
BORDER_DREAM: Final = _token(0x1C1C26)
BLEED: Final = _token(0x151014)
PHOSPHOR: Final = _token(0x1A1018)
NOISE_WARM: Final = _token(0x2A1820)
NOISE_COOL: Final = _token(0x201828)

ROSE: Final = _token(0xAA7088)
ROSE_BRIGHT: Final = _token(0xCC90A8)
ROSE_DIM: Final = _token(0x7A5060)
ROSE_DEEP: Final = _token(0x3A2030)
ROSE_EMBER: Final = _token(0x482838)
BONE: Final = _token(0xC8B890)
BONE_DIM: Final = _token(0x8A7A5A)
WARNING: Final = _token(0xAA8855)
SUCCESS: Final = _token(0x70887A)
DREAM: Final = _token(0x585878)
DREAM_DIM: Final = _token(0x383858)
DREAM_DEEP: Final = _token(0x282848)

TEXT: Final = _token(0x988090)
DIM: Final = _token(0x584858)
GHOST: Final = _token(0x302830)
PHANTOM: Final = _token(0x201820)

# Beyond ROSEDUST. Its label and dream tones are too dark to read, so words get these instead.
LABEL: Final = _token(0x867484)
BRIGHT: Final = _token(0xC4B2BE)
DREAM_BRIGHT: Final = _token(0x8C8CBC)
GOLD: Final = _token(0xC8A050)  # steers, and what is newly learned
ALARM: Final = _token(0xE0607C)  # errors and crises
COOL: Final = _token(0x6C94A8)  # opportunities, bear markets
MAGENTA: Final = _token(0xC858B8)  # the wildest dreams
ELECTRIC: Final = _token(0x5888F0)
ASH: Final = _token(0x88888C)  # the dead, and what is not live

# What a user must read is written in these. No mood or phase may take them under 4.5:1 on the void.
READABLE: Final = frozenset(
    {
        *(ROSE, ROSE_BRIGHT, BONE, BONE_DIM, WARNING, SUCCESS, TEXT, LABEL, BRIGHT),
        *(DREAM_BRIGHT, GOLD, ALARM, COOL, MAGENTA, ELECTRIC),
    }
)


def parts(ink: Ink) -> tuple[Ink, Ink, int]:
    """The first token, the second, and the sixteenths of the way from one to the other."""
    return ink & TOKEN_MASK, ink >> TOKEN_BITS & TOKEN_MASK, ink >> 2 * TOKEN_BITS


def nearest_token(ink: Ink) -> Ink:
    first, second, step = parts(ink)
    return second if step * 2 > MIX_STEPS else first


def mix(start: Ink, end: Ink, amount: float) -> Ink:
    """The ink `amount` (0 to 1) of the way from one to the other. Mixed inks count as their nearest token."""
    step = round(amount * MIX_STEPS)
    if step <= 0 or start == end:
        return start
    if step >= MIX_STEPS:
        return end
    return nearest_token(start) | nearest_token(end) << TOKEN_BITS | step << 2 * TOKEN_BITS


def fade(ink: Ink, amount: float) -> Ink:
    return mix(ink, VOID, amount)


def ramp(stops: tuple[Ink, ...], position: float) -> Ink:
    """The ink at `position` (0 to 1) along evenly spaced stops."""
    scaled = min(max(position, 0.0), 1.0) * (len(stops) - 1)
    index = min(int(scaled), len(stops) - 2)
    return mix(stops[index], stops[index + 1], scaled - index)
