"""One viewer on the clock: draws frames that are due while the link has room, and writes them."""

import math
import time
from collections import deque
from collections.abc import Callable
from typing import Final, Protocol

from app.frames.batches import Batch
from app.frames.capabilities import Capabilities
from app.frames.compositor import Compositor
from app.frames.pace import (
    EASY_FRAME_SECONDS,
    FRAME_SECONDS,
    INPUT_BACKLOG_BYTES,
    MOTION_BACKLOG_BYTES,
    Pace,
    QualityTier,
)
from app.frames.picture import Painter
from app.spectre.animator import SpectreAnimator

LONGEST_DRAW_SECONDS: Final = 0.002  # past this, the rest of a batch waits for the next tick
MAX_LATE_FRAMES: Final = 2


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
        self.drawn_until = -math.inf  # the tick of the last frame that was drawn, or was not due
        self._queue = deque[bytes]()  # a frame for each coming tick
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

    def is_calm(self, tick: float) -> bool:
        """Whether frames may be drawn ahead. Input would send those that wait all at once."""
        return self.pace.is_calm(tick) and not self._compositor.limits_flashes

    def draw(self, animator: SpectreAnimator, now: float, tick: float) -> bytes:
        """Draw a frame at wall time `now` and monotonic `tick`, if the link has room. It must be sent."""
        if not self._has_room():
            return b""
        started = self._timer()
        self._queue_frame(animator, now, tick, ahead=False)
        self._note_cost(self._timer() - started, tick, 1)
        self.drawn_until = max(self.drawn_until, tick)
        frames = b"".join(self._queue)
        self._queue.clear()
        return frames

    def draw_ahead(self, animator: SpectreAnimator, batch: Batch) -> bool:
        """Queue what is left of a batch for `next_frame`. Return whether room and time allowed all."""
        queue, started, frames, took = self._queue, self._timer(), 0, 0.0
        first = round(max(self.drawn_until - batch.tick, -FRAME_SECONDS) / FRAME_SECONDS) + 1
        late = self._merge_late_frames() if first == 0 else 0
        for step in range(first, batch.frames):
            later = step * FRAME_SECONDS
            if not self.pace.is_due(batch.tick + later):
                queue.append(b"")
            elif took < LONGEST_DRAW_SECONDS and self._has_room():
                self._queue_frame(animator, batch.now + later, batch.tick + later, ahead=frames > 0)
                frames, took = frames + 1, self._timer() - started
            else:
                break
            self.drawn_until = batch.tick + later
            if late and not queue[-1]:
                queue.pop()
                late -= 1
        if frames:
            self._note_cost(took, batch.tick, frames)
        return self.drawn_until > batch.tick + (batch.frames - 1.5) * FRAME_SECONDS

    def next_frame(self) -> bytes:
        """Take the frame that was drawn ahead for this tick, if any was. It must be sent."""
        return self._queue.popleft() if self._queue else b""

    def send(self, frame: bytes) -> None:
        self._sink.write(frame)

    def _merge_late_frames(self) -> int:
        """Join the last batch's unsent frames, which make all that follow late. Return how many are left."""
        while len(self._queue) > MAX_LATE_FRAMES:
            self._queue.appendleft(self._queue.popleft() + self._queue.popleft())
        return len(self._queue)

    def _has_room(self) -> bool:
        room = INPUT_BACKLOG_BYTES if self.pace.urgent else MOTION_BACKLOG_BYTES
        # Asking costs a system call, so it waits until enough was written to matter.
        if self._most_owed > room:
            self._most_owed = self._sink.backlog() + sum(map(len, self._queue))
        return self._most_owed <= room

    def _queue_frame(self, animator: SpectreAnimator, now: float, tick: float, ahead: bool) -> None:
        self.pace.drawn(tick)
        frame = self._compositor.frame(now, animator, ahead)
        self._most_owed += len(frame)
        self._queue.append(frame)

    def _note_cost(self, seconds: float, tick: float, frames: int) -> None:
        # Reading the processor's time costs a system call, and what was quick by the wall was quick.
        self._timer = time.perf_counter if seconds < frames * EASY_FRAME_SECONDS else time.thread_time
        if self._tier.note(seconds, tick, frames):
            self._compositor.step_down(self._tier.steps_down)
