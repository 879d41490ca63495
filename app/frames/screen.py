"""One viewer's terminal: cells go in, and out come the bytes that make it show them."""

from app.canvas import inks
from app.canvas.cells import Cells
from app.frames.capabilities import Colours
from app.frames.colourizer import CellColourizer, ColourSettings
from app.frames.crossfade import CROSSFADE_SECONDS, Crossfade
from app.frames.encoder import Encoder
from app.frames.flash_limiter import FlashLimiter, carried_over
from app.frames.palette import palette_of
from app.frames.styled_cell import blank


class Screen:
    """Turns cells into output, for one size, one set of capabilities and one photosensitive mode."""

    def __init__(
        self, cells: Cells, width: int, settings: ColourSettings, gentle: bool, before: "Screen | None" = None
    ) -> None:
        """`cells` is the whole screen, flat. Its owner changes it in place."""
        self.width, height = width, len(cells) // width
        self.colourizer = CellColourizer(cells, width, settings)
        self._colours = settings.capabilities.colours
        self._indexed = self._colours is Colours.INDEXED
        self._encoder = Encoder(width, height, self._colours)
        self._crossfade: Crossfade | None = None
        self._limiter: FlashLimiter | None = None
        self._fresh = True
        if gentle and self._colours.blends:
            void = blank(palette_of(settings.tone, self._indexed).colours(inks.VOID, inks.VOID)[1])
            showing = [void] * (width * height)
            if before is not None and before._colours is self._colours:
                showing = carried_over(before._encoder.sent, before.width, width, height, void)
            self._limiter = FlashLimiter(showing, width, self._indexed)

    @property
    def fading(self) -> bool:
        """Whether it has more to send though no cell changes."""
        limiting = self._limiter is not None and not self._limiter.settled
        return limiting or self._crossfade is not None or self.colourizer.repainting

    def begin_crossfade(self) -> None:
        if self._colours.blends and not self._fresh:
            unfinished = self._crossfade.apply({}, CROSSFADE_SECONDS) if self._crossfade else {}
            self._crossfade = Crossfade(list(self._encoder.sent), self._indexed, unfinished)

    def show(self, changed: list[int], seconds: float, urgent: bool) -> bytes:
        """The output for the places that changed in the last `seconds`."""
        styled = self.colourizer.changes(changed)
        if self.colourizer.repainting:
            styled |= self.colourizer.repaint_rows(seconds)
        if self._crossfade is not None:
            styled = self._crossfade.apply(styled, CROSSFADE_SECONDS if urgent else seconds)
            if self._crossfade.done:
                self._crossfade = None
        if self._limiter is not None:
            styled = self._limiter.apply(styled)
            if self._fresh:
                styled = dict(enumerate(self._limiter.showing))
        self._fresh = False
        return self._encoder.encode(styled)
