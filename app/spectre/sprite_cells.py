"""A sprite's cells, with a log of which changed, so that each viewer redraws only those."""

from collections.abc import Sequence

from app.canvas.cells import Cells


class SpriteCells:
    """Cells that one drawing writes and many viewers read, each at its own pace.

    A cell of 0 is transparent. Any other has no marks, and a paper only where the body glows.
    """

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self.flat = cells.reshape(-1).data  # quicker than NumPy, one cell at a time
        self.edition = 0  # how many changes there have been
        self._log: list[int] = []

    def note(self, places: list[int]) -> None:
        """Log that these cells of `flat` were written."""
        if len(self._log) > len(self.flat):
            self._log.clear()
        self._log += places
        self.edition += len(places)

    def since(self, edition: int) -> Sequence[int]:
        """The places changed since that edition, or all of them if the log is too short to say."""
        first = len(self._log) - (self.edition - edition)
        return self._log[first:] if first >= 0 else range(len(self.flat))
