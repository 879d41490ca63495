"""When a viewer is due a frame, and how finely it can be drawn. Pure: times are arguments."""

from typing import Final

FRAME_SECONDS: Final = 1 / 60
CALM_SECONDS: Final = 2.0  # without input, before a viewer's frames are drawn ahead
UNFOCUSED_FRAME_SECONDS: Final = 1 / 10
HIDDEN_FRAME_SECONDS: Final = 1.0  # not never: notices are raised while a frame is painted
# Seconds without input, and the time between frames from then on; longest first.
IDLE_FRAME_SECONDS: Final = ((900.0, 1 / 10), (180.0, 1 / 20))

# At 256 kbit/s the first drains in a fifth of a second, which is all that an echo waits behind motion.
MOTION_BACKLOG_BYTES: Final = 6 * 1024
INPUT_BACKLOG_BYTES: Final = 24 * 1024

# A frame that alone takes this much processor time is late, however busy the machine is.
LATE_FRAME_SECONDS: Final = 0.008
EASY_FRAME_SECONDS: Final = 0.003
TIER_WINDOW_FRAMES: Final = 90
FIRST_RECOVERY_SECONDS: Final = 10.0
LONGEST_RECOVERY_SECONDS: Final = 600.0
MAX_STEPS_DOWN: Final = 2


class Pace:
    def __init__(self, now: float) -> None:
        self.focused = True
        self.hidden = False
        self.urgent = True  # input is waiting to be seen
        self._input_at = now
        self._earliest = now  # for motion; input may borrow the frame after it
        self._drawn_at = -1e9

    def touch(self, now: float) -> None:
        self.urgent, self._input_at = True, now
        if self._drawn_at > now + FRAME_SECONDS / 2:  # input waits for no frame that was drawn ahead
            self._earliest = self._drawn_at = now

    def is_calm(self, now: float) -> bool:
        return not self.urgent and now - self._input_at >= CALM_SECONDS

    def wait_for_input(self, now: float) -> float:
        """Seconds until input may be drawn without passing 60 frames a second."""
        return max(self._earliest - FRAME_SECONDS - now, 0.0)

    def is_due(self, now: float) -> bool:
        # The clock's ticks jitter, and a frame missed by a hair would halve the rate.
        soon = now + FRAME_SECONDS / 2
        return soon >= self._earliest and (self.urgent or soon >= self._drawn_at + self._interval(now))

    def drawn(self, now: float) -> None:
        self.urgent, self._drawn_at = False, now
        self._earliest = max(self._earliest, now - FRAME_SECONDS) + FRAME_SECONDS

    def _interval(self, now: float) -> float:
        if self.hidden:
            return HIDDEN_FRAME_SECONDS
        quiet = now - self._input_at
        # A terminal that is being typed in has the focus, whatever it last reported.
        if not self.focused and quiet > 1:
            return UNFOCUSED_FRAME_SECONDS
        for after, interval in IDLE_FRAME_SECONDS:
            if quiet >= after:
                return interval
        return 0.0


class QualityTier:
    """The drawing quality. It steps down when most frames run late, and back up ever more warily."""

    def __init__(self) -> None:
        self.steps_down = 0
        self._frames = self._late = self._easy = 0
        self._changed_at = 0.0
        self._recovery = FIRST_RECOVERY_SECONDS / 2

    def note(self, cpu_seconds: float, now: float, frames: int = 1) -> bool:
        """Count frames that took this long together, and say whether `steps_down` changed."""
        self._frames += frames
        self._late += frames * (cpu_seconds > frames * LATE_FRAME_SECONDS)
        self._easy += frames * (cpu_seconds < frames * EASY_FRAME_SECONDS)
        if self._frames < TIER_WINDOW_FRAMES:
            return False
        late, easy = self._late / self._frames, self._easy / self._frames
        self._frames = self._late = self._easy = 0
        if late > 0.75 and self.steps_down < MAX_STEPS_DOWN:
            self.steps_down += 1
            self._recovery = min(self._recovery * 2, LONGEST_RECOVERY_SECONDS)
        elif easy > 0.75 and self.steps_down and now - self._changed_at >= self._recovery:
            self.steps_down -= 1
        else:
            return False
        self._changed_at = now
        return True
