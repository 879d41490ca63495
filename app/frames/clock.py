"""The one frame clock of a process. It runs only while somebody watches."""

import asyncio
import contextlib
import contextvars
import time
from collections.abc import Callable, Iterator
from typing import Final

from app.frames.batches import BATCH_SECONDS, Batch
from app.frames.pace import FRAME_SECONDS
from app.frames.viewer_output import ViewerOutput
from app.spectre.animator import SpectreAnimator

# The longest that motion holds the loop before links and keys get a turn.
SLICE_SECONDS: Final = 0.001
TICK_BUDGET_SECONDS: Final = 0.008  # past this, those who can wait are drawn ahead in a later tick
# Rest for each second of drawing: a third of the loop's time is left to everything else.
REST_SHARE: Final = 0.5
SHORTEST_REST_SECONDS: Final = 0.04  # shorter rests, taken more often, cost everyone frames
# An order's audit row takes dozens of turns of the loop, and each would wait for a slice of motion.
GIVE_WAY_SECONDS: Final = 0.2
GIVE_WAY_SPACING: Final = 0.25  # so that nobody's orders can freeze the others' screens
# Once a round of frames takes this long, motion only gets the time that nothing else wants.
OVERLOADED_SECONDS: Final = 0.1
BURST_SECONDS: Final = 0.02  # of drawing, between two looks for other work
LOOK_SECONDS: Final = 0.002  # the process has other work if it uses a third of such a rest
OTHERS_SHARE: Final = 4.0  # the most that they get for each second of drawing, so that no screen stops


class FrameClock:
    def __init__(self, must_wait: Callable[[], bool] = lambda: False) -> None:
        """Motion pauses for as long as `must_wait` says so."""
        self.ticks = 0
        self._must_wait = must_wait
        self._animator = SpectreAnimator()
        self._batch = Batch()
        self._outputs: dict[ViewerOutput, None] = {}
        self._drawn_ahead: set[ViewerOutput] = set()  # to the end of the batch
        self._hurried: set[ViewerOutput] = set()
        self._unsent: list[tuple[ViewerOutput, bytes]] = []  # empty whenever the loop has a turn
        self._task: asyncio.Task[None] | None = None
        self._busy = 0.0
        self._still_until = -GIVE_WAY_SPACING

    @property
    def viewers(self) -> int:
        return len(self._outputs)

    def add(self, output: ViewerOutput) -> None:
        self._outputs[output] = None
        output.on_input = self._hurry
        if self._task is None or self._task.done():
            # An empty context, or the clock would keep the first viewer's app alive.
            self._task = asyncio.create_task(self._run(), name="frame clock", context=contextvars.Context())
        self._hurry(output)

    def remove(self, output: ViewerOutput) -> None:
        self._outputs.pop(output, None)
        self._drawn_ahead.discard(output)
        output.on_input = None

    @contextlib.contextmanager
    def giving_way(self) -> Iterator[None]:
        """Pause motion while an order leaves, but never for long. Keys are still echoed."""
        if pausing := (now := time.monotonic()) >= self._still_until + GIVE_WAY_SPACING:
            self._still_until = now + GIVE_WAY_SECONDS
        try:
            yield
        finally:
            if pausing:
                self._still_until = min(self._still_until, time.monotonic())

    async def _rest(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        while time.monotonic() < self._still_until or self._must_wait():
            await asyncio.sleep(FRAME_SECONDS)

    async def stop(self) -> None:
        for output in list(self._outputs):
            self.remove(output)
        if self._task is not None:
            self._task.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await self._task

    async def _run(self) -> None:
        due = time.monotonic()
        while self._outputs:
            started, self._busy = time.monotonic(), 0.0
            due = max(due, started - FRAME_SECONDS / 2)
            await self._tick(started, due)
            due = max(due + FRAME_SECONDS, started + self._busy * (1 + REST_SHARE))
            await self._rest(due - time.monotonic())
        self._animator = SpectreAnimator()

    async def _tick(self, tick: float, due: float) -> None:
        self.ticks += 1
        since, burst = tick, 0.0
        for _ in self._work(tick, due):
            if time.monotonic() - since >= SLICE_SECONDS:
                self._send()
                held = time.monotonic() - since
                self._busy, burst = self._busy + held, burst + held
                if burst >= BURST_SECONDS and time.monotonic() - tick >= OVERLOADED_SECONDS:
                    await _let_others_finish(burst * OTHERS_SHARE)
                    burst = 0.0
                # Rest within a long tick too, or a login would wait for a slice at each of its turns.
                owed = tick + self._busy * (1 + REST_SHARE) - time.monotonic()
                await self._rest(owed if owed >= SHORTEST_REST_SECONDS else 0)
                since = time.monotonic()
        self._send()
        self._busy += time.monotonic() - since

    def _work(self, tick: float, due: float) -> Iterator[None]:
        """Do one tick's sending and drawing, and yield wherever the loop may have a turn."""
        self._unsent += [(output, frame) for output in self._outputs if (frame := output.next_frame())]
        self._send()
        if self._batch.is_over(due):
            yield from self._begin_batch(due)
        batch = self._batch
        for output in [output for output in self._outputs if output not in self._drawn_ahead]:
            timely = batch.is_timely(time.monotonic())
            if timely and output.is_calm(tick):
                if not self._can_wait(output, tick):
                    self._draw_ahead(output)
            elif output.pace.is_due(tick):
                self._draw(output, batch.now + due - batch.tick if timely else time.time(), tick)
            yield

    def _can_wait(self, output: ViewerOutput, tick: float) -> bool:
        """Whether this tick has had its share of drawing, and the batch has a later one for this viewer."""
        in_time = tick - output.drawn_until < BATCH_SECONDS - FRAME_SECONDS / 2
        return in_time and time.monotonic() - tick > TICK_BUDGET_SECONDS

    def _begin_batch(self, tick: float) -> Iterator[None]:
        batch = self._batch = self._batch.following(time.time() - time.monotonic() + tick, tick)
        self._drawn_ahead.clear()
        try:
            self._animator.step(batch.now, batch.frames)
            yield from self._animator.draw_shown() if batch.frames > 1 else ()
        except Exception as error:
            # Everyone shares the animator: a fresh one starts from present values, and no screen stops.
            self._animator = SpectreAnimator()
            _report("The Spectres could not be stepped", error)

    def _hurry(self, output: ViewerOutput) -> None:
        """Schedule an early frame for input. Keys that arrive together are drawn together."""
        self._drawn_ahead.discard(output)
        if output not in self._hurried:
            self._hurried.add(output)
            wait = output.pace.wait_for_input(time.monotonic())
            asyncio.get_running_loop().call_later(wait, self._serve, output, context=contextvars.Context())

    def _serve(self, output: ViewerOutput) -> None:
        self._hurried.discard(output)
        if output.pace.urgent:
            self._draw(output, time.time(), time.monotonic())
            self._send()

    def _draw(self, output: ViewerOutput, now: float, tick: float) -> None:
        if output not in self._outputs:
            return
        try:
            if frame := output.draw(self._animator, now, tick):
                self._unsent.append((output, frame))
        except Exception as error:
            self._drop(output, error)

    def _draw_ahead(self, output: ViewerOutput) -> None:
        try:
            if output in self._outputs and output.draw_ahead(self._animator, self._batch):
                self._drawn_ahead.add(output)
        except Exception as error:
            self._drop(output, error)

    def _send(self) -> None:
        """Write the frames that were drawn. In a row, writes find their code in the processor's cache."""
        for output, frame in self._unsent:
            try:
                output.send(frame)
            except Exception as error:
                self._drop(output, error)
        self._unsent.clear()

    def _drop(self, output: ViewerOutput, error: Exception) -> None:
        self.remove(output)
        try:
            output.on_error(error)
        except Exception as second:
            _report("A viewer's error callback failed", second)


async def _let_others_finish(seconds: float) -> None:
    """Rest until the process, with its threads, has nothing else to do, or for `seconds`.

    A login or a verb takes dozens of turns of the loop, and the database's thread needs the interpreter for
    each row. Between slices of motion, each of those would wait.
    """
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        used = time.process_time()
        await asyncio.sleep(LOOK_SECONDS)
        if time.process_time() - used < LOOK_SECONDS / 3:
            return


def _report(message: str, error: Exception) -> None:
    asyncio.get_running_loop().call_exception_handler({"message": message, "exception": error})
