"""Builds the browser's fonts into service/doors/web/static. Run it when the app draws a new glyph.

python -m scripts.web_fonts

It needs Debian's fonts-dejavu-core and fonts-noto-core. Every glyph gets the width of one cell, and the
braille is drawn here, evenly spaced, so that dots in neighbouring cells form one grid.
"""

import math
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.boundsPen import BoundsPen
from fontTools.pens.recordingPen import DecomposingRecordingPen
from fontTools.pens.transformPen import TransformPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont

ROOT = Path(__file__).parents[1]
STATIC = ROOT / "service" / "doors" / "web" / "static"
EM, WIDTH, ASCENT, DESCENT = 2048, 1233, 1901, 483  # DejaVu Sans Mono's
DOT_RADIUS = 190
BRAILLE = range(0x2800, 0x2900)
# Latin, Greek, Cyrillic, punctuation, arrows, boxes, blocks and shapes: what names and messages may hold.
RANGES = ((0x20, 0x17F), (0x370, 0x45F), (0x2010, 0x2027), (0x2190, 0x21FF), (0x2500, 0x25FF))
DOT_PLACES = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))


def drawn_by_the_app() -> set[int]:
    files = [*(ROOT / "app").rglob("*.py"), *(ROOT / "service" / "doors" / "web" / "templates").iterdir()]
    letters = {letter for file in files for letter in file.read_text(encoding="utf-8")}
    narrow = (c for c in letters if unicodedata.east_asian_width(c) not in "WF")
    return {ord(c) for c in narrow if unicodedata.category(c)[0] in "LNPS"}


def _braille(code: int) -> Any:
    pen = TTGlyphPen(None)
    for bit, (column, row) in enumerate(DOT_PLACES):
        if code >> bit & 1:
            x, y = WIDTH * (column + 0.5) / 2, ASCENT - (ASCENT + DESCENT) * (row + 0.5) / 4
            turns = (-step * math.pi / 4 for step in range(8))
            pen.qCurveTo(
                *((round(x + DOT_RADIUS * math.cos(t)), round(y + DOT_RADIUS * math.sin(t))) for t in turns),
                None,
            )
            pen.closePath()
    return pen.glyph()


def _borrowed(font: Any, code: int) -> Any:
    """A glyph from another font, shrunk and centred, if its own font gave it more than a cell."""
    shapes, pen = font.getGlyphSet(), TTGlyphPen(None)
    shape, outline, bounds = (
        shapes[font.getBestCmap()[code]],
        DecomposingRecordingPen(shapes),
        BoundsPen(shapes),
    )
    shape.draw(outline)
    outline.replay(bounds)
    transform = (1.0, 0.0, 0.0, 1.0, 0.0, 0.0)
    if shape.width != WIDTH and bounds.bounds:
        left, low, right, high = bounds.bounds
        natural = EM / font["head"].unitsPerEm
        scale = min(natural, WIDTH / max(right - left, 1))
        transform = (
            scale,
            0,
            0,
            scale,
            (WIDTH - scale * (left + right)) / 2,
            (natural - scale) * (low + high) / 2,
        )
    outline.replay(TransformPen(pen, transform))
    return pen.glyph()


def build(
    file: str, family: str, sources: Iterable[str], wanted: set[int], *, braille: bool = True
) -> set[int]:
    """Build one font, and return the characters that none of the sources has."""
    glyphs = {code: _braille(code) for code in BRAILLE if braille}
    for source in sources:
        font = TTFont(next(Path("/usr/share/fonts").rglob(source)))
        glyphs |= {code: _borrowed(font, code) for code in wanted & font.getBestCmap().keys() - glyphs.keys()}
    names = {code: f"u{code:04X}" for code in sorted(glyphs)}
    named = {".notdef": TTGlyphPen(None).glyph()} | {name: glyphs[code] for code, name in names.items()}
    builder = FontBuilder(EM)
    builder.setupGlyphOrder(list(named))
    builder.setupCharacterMap(names)
    builder.setupGlyf(named)
    builder.setupHorizontalMetrics(
        {name: (WIDTH, getattr(glyph, "xMin", 0)) for name, glyph in named.items()}
    )
    builder.setupHorizontalHeader(ascent=ASCENT, descent=-DESCENT)
    builder.setupNameTable(
        {"familyName": family, "styleName": "Regular", "licenseDescription": "See font-licences.txt"}
    )
    builder.setupOS2(
        sTypoAscender=ASCENT, sTypoDescender=-DESCENT, usWinAscent=ASCENT, usWinDescent=DESCENT, fsType=0
    )
    builder.setupPost(keepGlyphNames=False, isFixedPitch=1)
    builder.font.flavor = "woff2"
    builder.save(STATIC / file)
    return wanted - glyphs.keys()


def main() -> None:
    drawn = drawn_by_the_app()
    wanted = drawn | {code for first, last in RANGES for code in range(first, last + 1)}
    dejavu = ["DejaVuSansMono.ttf", "DejaVuSans.ttf"]
    build("mono-bold.woff2", "Bardo Mono Bold", ["DejaVuSansMono-Bold.ttf", *dejavu], wanted)
    missing = build("mono.woff2", "Bardo Mono", dejavu, wanted) & drawn
    # A file apart, since Noto's licence is another.
    noto = ["NotoSansSymbols2-Regular.ttf", "NotoSansSymbols-Regular.ttf", "NotoSansMath-Regular.ttf"]
    if missing := build("symbols.woff2", "Bardo Symbols", noto, missing | {ord(" ")}, braille=False):
        print("Left to the browser's own fonts:", *map(chr, sorted(missing)))


if __name__ == "__main__":
    main()
