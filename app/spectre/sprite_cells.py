"""A sprite's cells, with a log of what changed in each frame, so that each viewer redraws only that."""

from collections.abc import Mapping
from typing import Final

from app.canvas.cells import Cells

LOGGED_FRAMES: Final = 12  # two batches
_NO_CHANGES: Final[Mapping[int, int]] = {}


class SpriteCells:
    """Cells that one drawing writes and many viewers read, each at its own pace.

    A cell of 0 is transparent. Any other has no marks, and a paper only where the body glows.
    """

    def __init__(self, cells: Cells) -> None:
        self.cells = cells  # in the latest frame
        self.flat = cells.reshape(-1).data  # quicker than NumPy, one cell at a time
        self._log = [(-1, _NO_CHANGES)] * LOGGED_FRAMES

    def note(self, frame: int, changes: Mapping[int, int]) -> None:
        """Log the cells of `flat` that were written for a frame."""
        self._log[frame % LOGGED_FRAMES] = frame, changes

    def changes_in(self, frame: int) -> Mapping[int, int]:
        """The new cells, by flat place, in one of the last `LOGGED_FRAMES` frames."""
        logged, changes = self._log[frame % LOGGED_FRAMES]
        return changes if logged == frame else _NO_CHANGES
