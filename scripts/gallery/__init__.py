"""The pictures in docs/, drawn by the real app from simulated Golems."""

from pathlib import Path

from PIL import Image

COLOURS = 192


def keep(image: Image.Image, path: Path) -> None:
    """Save a picture with a palette, which is a third of the size and looks the same."""
    image.convert("RGB").quantize(COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        path, optimize=True
    )
