"""A picture of a terminal's screen.

tmux capture-pane -e -p | python -m scripts.terminal_image screen.png
"""

import argparse
import contextlib
import sys
from functools import cache
from pathlib import Path

import pyte
from PIL import Image, ImageDraw, ImageFont
from wcwidth import wcwidth

from scripts.emulator import Emulator
from scripts.glyph_shapes import shape_of

CELL_WIDTH = 10

_FACES = {
    (False, False): "DejaVuSansMono.ttf",
    (True, False): "DejaVuSansMono-Bold.ttf",
    (False, True): "DejaVuSansMono-Oblique.ttf",
    (True, True): "DejaVuSansMono-BoldOblique.ttf",
}
_FALLBACK_FACES = (
    "DejaVuSansMono.ttf",
    "DejaVuSans.ttf",
    "NotoSansSymbols2-Regular.ttf",
    "NotoSansSymbols-Regular.ttf",
    "NotoSansMath-Regular.ttf",
    "DejaVuMathTeXGyre.ttf",
    "NotoSansCJK-Regular.ttc",
    "NotoSans-Regular.ttf",
)
_ADVANCE = 0.602  # of DejaVu Sans Mono, in ems
_BASELINE = 0.76
_NAMES = ("black", "red", "green", "brown", "blue", "magenta", "cyan", "white")
_NORMAL = ("000000", "cd3131", "0dbc79", "c4a000", "2472c8", "a3479f", "11a8cd", "c0c0c0")
_BRIGHT = ("5c5c5c", "f14c4c", "23d18b", "f5e663", "6b9eea", "d670d6", "29b8db", "ffffff")
_ANSI = {
    **dict(zip(_NAMES, _NORMAL, strict=True)),
    **{"bright" + name: colour for name, colour in zip(_NAMES, _BRIGHT, strict=True)},
    "bfightmagenta": _BRIGHT[5],  # as pyte spells the background
}


@cache
def _font(face: str, size: float) -> ImageFont.FreeTypeFont | None:
    with contextlib.suppress(OSError):
        return ImageFont.truetype(face, size, layout_engine=ImageFont.Layout.BASIC)
    return None


def _has(font: ImageFont.FreeTypeFont, glyph: str) -> bool:
    return bytes(font.getmask(glyph)) != bytes(font.getmask("\U0010fffd"))


@cache
def _coverage(text: str, bold: bool, italic: bool, cell_width: int) -> Image.Image:
    width, height = cell_width * max(wcwidth(text[0]), 1), 2 * cell_width
    if (shape := shape_of(text[0], width, height)) is not None:
        return shape
    faces = (_font(face, cell_width / _ADVANCE) for face in (_FACES[bold, italic], *_FALLBACK_FACES))
    fonts = [font for font in faces if font is not None]
    if not fonts:
        raise SystemExit("DejaVu Sans Mono was not found. Install it (Debian: fonts-dejavu) and try again.")
    font = next((font for font in fonts if _has(font, text[0])), fonts[0])
    if (advance := font.getlength(text[0])) > width * 1.15:
        font = font.font_variant(size=font.size * width * 1.15 / advance)
    image = Image.new("L", (width, height))
    ImageDraw.Draw(image).text((width / 2, round(height * _BASELINE)), text, 255, font, anchor="ms")
    return image


def _colour(name: str, default: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(default if name == "default" else _ANSI.get(name, name)))


def _colours(cell: pyte.screens.Char) -> tuple[tuple[int, ...], tuple[int, ...]]:
    fg, bg = _colour(cell.fg, "c0c0c0"), _colour(cell.bg, "000000")
    if cell.blink:
        fg = tuple((front + back) // 2 for front, back in zip(fg, bg, strict=True))
    return (bg, fg) if cell.reverse else (fg, bg)


def render(screen: pyte.Screen, cell_width: int = CELL_WIDTH) -> Image.Image:
    """A cell is twice as tall as it is wide."""
    width, height = cell_width, 2 * cell_width
    image = Image.new("RGB", (screen.columns * width, screen.lines * height))
    for y in range(screen.lines):
        row, top = screen.buffer[y], y * height
        for x in range(screen.columns):
            image.paste(_colours(row[x])[1], (x * width, top, (x + 1) * width, top + height))
        for x in range(screen.columns):
            cell, left = row[x], x * width
            fg = _colours(cell)[0]
            if cell.data.strip():
                image.paste(fg, (left, top), _coverage(cell.data, cell.bold, cell.italics, width))
            for ruled, share in ((cell.underscore, 0.88), (cell.strikethrough, 0.52)):
                if ruled:
                    line = top + round(height * share)
                    image.paste(fg, (left, line, left + width, line + 1))
    return image


def main() -> None:
    parser = argparse.ArgumentParser(description="Draw the terminal output on standard input as a PNG.")
    parser.add_argument("png", type=Path)
    parser.add_argument("--columns", type=int, default=120)
    parser.add_argument("--rows", type=int, default=40)
    arguments = parser.parse_args()
    screen = Emulator(arguments.columns, arguments.rows)
    screen.feed(sys.stdin.buffer.read().removesuffix(b"\n").replace(b"\n", b"\r\n"))
    render(screen).save(arguments.png)


if __name__ == "__main__":
    main()
