"""How many frames the Spectres are stepped through at once. Pure: times are arguments."""

import math
from typing import Final, NamedTuple

from app.frames.pace import FRAME_SECONDS

# Frames drawn in a row find their code and data in the processor's cache, and cost far less for it.
BATCH_FRAMES: Final = 6
BATCH_SECONDS: Final = BATCH_FRAMES * FRAME_SECONDS
# A batch that ran this long is followed by single frames, until their rounds have been quick for a while.
LATE_BATCH_SECONDS: Final = 0.15
QUICK_ROUND_SECONDS: Final = 0.035
RECOVERY_SECONDS: Final = 0.3


class Batch(NamedTuple):
    now: float = 0.0  # the wall time of its first frame
    tick: float = -math.inf  # and the monotonic time
    frames: int = 1
    late_at: float = -math.inf  # when the clock last fell behind

    def is_over(self, tick: float) -> bool:
        return tick - self.tick > (self.frames - 0.25) * FRAME_SECONDS

    def is_timely(self, tick: float) -> bool:
        """Whether frames may still be drawn for its own times, and not just for the present."""
        return self.frames > 1 and tick - self.tick < LATE_BATCH_SECONDS

    def following(self, now: float, tick: float) -> "Batch":
        """The next batch. Under overload it has one frame, since six and then a gap would stutter."""
        in_time = self.is_timely(tick) or tick - self.tick < QUICK_ROUND_SECONDS
        late_at = self.late_at if in_time else tick
        return Batch(now, tick, BATCH_FRAMES if tick - late_at > RECOVERY_SECONDS else 1, late_at)
