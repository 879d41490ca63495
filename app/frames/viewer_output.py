"""One viewer on the clock: draws a frame when it is due and the link has room, and writes it."""

import time
from collections.abc import Callable
from typing import Protocol

from app.frames.capabilities import Capabilities
from app.frames.compositor import Compositor
from app.frames.pace import EASY_FRAME_SECONDS, INPUT_BACKLOG_BYTES, MOTION_BACKLOG_BYTES, Pace, QualityTier
from app.frames.picture import Painter
from app.spectre.animator import SpectreAnimator


class Sink(Protocol):
    def write(self, data: bytes) -> None:
        """Send without waiting."""

    def backlog(self) -> int:
        """Bytes written that have not reached the viewer yet."""


class ViewerOutput:
    def __init__(
        self, painter: Painter, sink: Sink, capabilities: Capabilities, on_error: Callable[[Exception], None]
    ) -> None:
        self.pace = Pace(time.monotonic())
        self.on_error = on_error
        self.on_input: Callable[[ViewerOutput], None] | None = None  # set by the clock
        self._compositor = Compositor(painter, capabilities)
        self._sink = sink
        self._tier = QualityTier()
        self._timer: Callable[[], float] = time.thread_time
        self._most_owed = 0

    def touch(self) -> None:
        """Note that input changed the picture, which is then drawn ahead of everyone's motion."""
        self.pace.touch(time.monotonic())
        if self.on_input is not None:
            self.on_input(self)

    def focus(self, focused: bool) -> None:
        self.pace.focused = focused
        if focused:
            self.touch()

    def redraw(self) -> None:
        """Send everything again, since the terminal may no longer show what we sent."""
        self._compositor.redraw()
        self.touch()

    def adapt(self, capabilities: Capabilities) -> None:
        self._compositor.adapt(capabilities)

    def draw(self, animator: SpectreAnimator, now: float, tick: float) -> bytes:
        """Draw a frame at wall time `now` and monotonic `tick`, if the link has room. It must be sent."""
        room = INPUT_BACKLOG_BYTES if self.pace.urgent else MOTION_BACKLOG_BYTES
        # Asking costs a system call, so it waits until enough was written to matter.
        if self._most_owed > room:
            self._most_owed = self._sink.backlog()
            if self._most_owed > room:
                return b""
        self.pace.drawn(tick)
        started = self._timer()
        frame = self._compositor.frame(now, animator)
        took = self._timer() - started
        # Reading the processor's time costs a system call, and a frame that was quick by the wall was quick.
        self._timer = time.perf_counter if took < EASY_FRAME_SECONDS else time.thread_time
        if self._tier.note(took, tick):
            self._compositor.step_down(self._tier.steps_down)
        return frame

    def send(self, frame: bytes) -> None:
        self._most_owed += len(frame)
        self._sink.write(frame)
