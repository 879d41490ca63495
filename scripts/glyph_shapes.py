"""Lines, blocks and braille drawn by rule, as good terminals do, so that they meet across cells."""

import unicodedata

from PIL import Image, ImageDraw

_FINE = 4  # drawn this many times larger, then shrunk
_WEIGHTS = {"LIGHT": 1, "SINGLE": 1, "HEAVY": 2, "DOUBLE": 3}
_ARMS = {"UP": "u", "DOWN": "d", "LEFT": "l", "RIGHT": "r", "VERTICAL": "ud", "HORIZONTAL": "lr"}
_DASHES = {"DOUBLE DASH": 2, "TRIPLE DASH": 3, "QUADRUPLE DASH": 4}
_SHADES = {"░": 64, "▒": 128, "▓": 192}
_QUADRANTS = dict(zip("▖▗▘▙▚▛▜▝▞▟", (4, 8, 1, 13, 9, 7, 11, 2, 6, 14), strict=True))
_BRAILLE_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))


class _Sketch:
    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width * _FINE, height * _FINE
        self.image = Image.new("L", (self.width, self.height))
        self.pen = ImageDraw.Draw(self.image)
        self.stroke = max(width // 9, 1) * _FINE
        # The top left corner of the square where light lines cross.
        self.x, self.y = (width - 1) // 2 * _FINE, (height - 1) // 2 * _FINE

    def box(self, left: float, top: float, right: float, bottom: float, fill: int = 255) -> None:
        self.pen.rectangle((left, top, right - 1, bottom - 1), fill)

    def share(self, left: float, top: float, right: float, bottom: float, fill: int = 255) -> None:
        self.box(left * self.width, top * self.height, right * self.width, bottom * self.height, fill)

    def arm(self, way: str, spread: float, fill: int = 255) -> None:
        left, top = self.x - spread, self.y - spread
        right, bottom = self.x + self.stroke + spread, self.y + self.stroke + spread
        self.box(
            0 if way == "l" else left,
            0 if way == "u" else top,
            self.width if way == "r" else right,
            self.height if way == "d" else bottom,
            fill,
        )


def _braille(sketch: _Sketch, bits: int) -> None:
    for bit, (column, row) in enumerate(_BRAILLE_DOTS):
        if bits >> bit & 1:
            centre = (column + 0.5) * sketch.width / 2, (row + 0.5) * sketch.height / 4
            sketch.pen.circle(centre, sketch.width * 0.14, 255)


def _block(sketch: _Sketch, glyph: str) -> None:
    code = ord(glyph)
    if glyph in _SHADES:
        sketch.share(0, 0, 1, 1, _SHADES[glyph])
    elif glyph in _QUADRANTS:
        for bit in range(4):
            if _QUADRANTS[glyph] >> bit & 1:
                sketch.share(bit % 2 / 2, bit // 2 / 2, (bit % 2 + 1) / 2, (bit // 2 + 1) / 2)
    elif "▁" <= glyph <= "█":
        sketch.share(0, 1 - (code - 0x2580) / 8, 1, 1)
    elif "▉" <= glyph <= "▏":
        sketch.share(0, 0, (0x2590 - code) / 8, 1)
    else:
        edges = {"▀": (0, 0, 1, 0.5), "▐": (0.5, 0, 1, 1), "▔": (0, 0, 1, 0.125), "▕": (0.875, 0, 1, 1)}
        sketch.share(*edges[glyph])


def _arms(name: str) -> dict[str, int]:
    """The weight of each arm, from a Unicode name such as DOWN LIGHT AND RIGHT HEAVY."""
    arms, weight = {}, 1
    for part in name.split(" AND "):
        words = part.split()
        weight = next((_WEIGHTS[word] for word in words if word in _WEIGHTS), weight)
        arms.update({way: weight for word in words for way in _ARMS.get(word, "")})
    return arms


def _corner(sketch: _Sketch, arms: dict[str, int]) -> None:
    far = 4 * sketch.height
    left = sketch.x if "r" in arms else sketch.x + sketch.stroke - far
    top = sketch.y if "d" in arms else sketch.y + sketch.stroke - far
    outline = left, top, left + far - 1, top + far - 1
    sketch.pen.rounded_rectangle(outline, sketch.width // 2, outline=255, width=sketch.stroke)


def _line(sketch: _Sketch, glyph: str) -> None:
    name = unicodedata.name(glyph)
    if "DIAGONAL" in name:
        for slash, ends in (("╱", (sketch.width, 0, 0, sketch.height)), ("╲", (0, 0, *sketch.image.size))):
            if glyph in (slash, "╳"):
                sketch.pen.line(ends, 255, sketch.stroke + 1)
        return
    dash = next((dash for dash in _DASHES if dash in name), "")
    arms = _arms(name.replace(dash, ""))
    if "ARC" in name:
        _corner(sketch, arms)
        return
    for way, weight in arms.items():
        sketch.arm(way, (0, sketch.stroke / 2, sketch.stroke * 2)[weight - 1])
    for way in (way for way, weight in arms.items() if weight == 3):
        sketch.arm(way, sketch.stroke, 0)
    count = _DASHES.get(dash, 0)
    for gap in range(count):
        start, end = (gap + 0.6) / count, (gap + 1) / count
        if "l" in arms:
            sketch.share(start, 0, end, 1, fill=0)
        else:
            sketch.share(0, start, 1, end, fill=0)


def shape_of(glyph: str, width: int, height: int) -> Image.Image | None:
    """The glyph's coverage, or None if it is one for a font to draw."""
    sketch = _Sketch(width, height)
    if "\u2800" <= glyph <= "\u28ff":
        _braille(sketch, ord(glyph) - 0x2800)
    elif "\u2580" <= glyph <= "\u259f":
        _block(sketch, glyph)
    elif "\u2500" <= glyph <= "\u257f":
        _line(sketch, glyph)
    else:
        return None
    return sketch.image.reduce(_FINE)
