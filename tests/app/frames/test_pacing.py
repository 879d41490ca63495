import asyncio
from unittest.mock import AsyncMock

import pytest

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import Glyphs
from app.frames.capabilities import Capabilities
from app.frames.clock import FrameClock
from app.frames.compositor import Compositor
from app.frames.pace import INPUT_BACKLOG_BYTES, Pace, QualityTier
from app.frames.picture import Picture
from app.frames.viewer_output import ViewerOutput
from app.preferences import Preferences
from app.spectre.animator import SpectreAnimator
from scripts.emulator import Emulator
from scripts.frame_recorder import FixedPainter
from tests.support.pictures import GOLEM, START, dashboard, golem
from tests.support.waiting import until


def frames_in_a_second(pace, start, typing=False):
    frames = 0
    for millisecond in range(1000):
        now = start + millisecond / 1000
        if typing:
            pace.touch(now)
        ticks = millisecond * 60 // 1000 != (millisecond - 1) * 60 // 1000
        if (ticks and pace.is_due(now)) or (typing and not pace.wait_for_input(now)):
            pace.drawn(now)
            frames += 1
    return frames


def test_idle_and_unfocused_viewers_get_fewer_frames_and_a_key_brings_them_back():
    pace = Pace(0)
    assert [frames_in_a_second(pace, start) for start in (0, 200, 1000)] == [60, 20, 10]
    pace.touch(1001)
    assert frames_in_a_second(pace, 1001) == 60
    pace.focused = False
    assert frames_in_a_second(pace, 1005) == 10
    pace.hidden = True
    assert frames_in_a_second(pace, 1010) == 1


def test_a_flood_of_input_does_not_raise_the_rate():
    pace = Pace(0)
    assert sum(frames_in_a_second(pace, start, typing=True) for start in range(10)) <= 602


def test_the_glyph_tier_steps_down_under_lasting_load_and_returns_ever_more_slowly():
    tier, now, changes = QualityTier(), 0.0, []
    while now < 100:
        now += 1 / 60
        if tier.note(0.001 if tier.steps_down else 0.012, now):
            changes.append(now)
    rests = [up - down for down, up in zip(changes[::2], changes[1::2], strict=False)]
    assert [round(rest, -1) for rest in rests] == [10, 20, 40]


def test_bursts_of_slow_frames_leave_the_tier_alone():
    tier = QualityTier()
    assert not any(tier.note(0.02 if frame % 120 < 40 else 0.001, frame / 60) for frame in range(3000))


def test_a_lower_tier_changes_pictures_but_not_text_nor_a_tier_the_user_chose():
    class Recorder(FixedPainter):
        def paint(self, now, glyphs, beat, ahead):
            self.asked = glyphs
            return self.picture

    painter = Recorder(dashboard(), {GOLEM: golem()})
    compositor = Compositor(painter, Capabilities())
    compositor.step_down(2)
    assert "蝶".encode() in compositor.frame(START, SpectreAnimator())
    assert painter.asked is Glyphs.ASCII
    painter.preferences = Preferences(glyphs="braille")
    compositor.frame(START, SpectreAnimator())
    assert painter.asked is Glyphs.BRAILLE


class Wire:
    """A sink that holds bytes until they are let through."""

    def __init__(self, width=60, height=20):
        self.queued = b""
        self.writes = 0
        self.screen = Emulator(width, height)

    def write(self, data):
        self.queued += data
        self.writes += bool(data)

    def backlog(self):
        return len(self.queued)

    def deliver(self, count=None):
        passed = self.queued[:count]
        self.queued = self.queued[len(passed) :]
        self.screen.feed(passed)


def storm(frame, draft=""):
    """Far more motion than a slow link can carry."""
    canvas = Canvas.blank(60, 20)
    for row in range(19):
        canvas.text(
            0, row, chr(0x2801 + (frame + row) % 200) * 60, inks.fade(inks.ROSE, (frame + row) % 9 / 16)
        )
    canvas.text(0, 19, draft)
    return Picture(canvas.cells)


def test_on_a_slow_link_motion_thins_out_and_typing_echoes_within_a_second():
    painter, wire, animator = FixedPainter(storm(0)), Wire(), SpectreAnimator()
    output = ViewerOutput(painter, wire, Capabilities(), pytest.fail)
    typed_at, echoed_at = 120, None
    for frame in range(240):
        painter.picture = storm(frame, "halt" if frame >= typed_at else "")
        if frame == typed_at:
            output.touch()
        output.send(output.draw(animator, START + frame / 60, frame / 60))
        wire.deliver(256_000 // 8 // 60)
        if echoed_at is None and wire.screen.buffer[19][3].data == "t":
            echoed_at = frame
    assert (echoed_at - typed_at) / 60 + 0.3 < 1
    assert 10 < wire.writes < 60


def test_a_stalled_viewer_queues_a_bounded_amount_and_resumes_on_the_present_frame():
    painter, wire, animator = FixedPainter(storm(0)), Wire(), SpectreAnimator()
    output = ViewerOutput(painter, wire, Capabilities(), pytest.fail)
    for frame in range(300):
        painter.picture = storm(frame, f"frame {frame}")
        output.touch()
        output.send(output.draw(animator, START + frame, frame))
    assert len(wire.queued) < INPUT_BACKLOG_BYTES + 8192
    wire.deliver()
    output.send(output.draw(animator, START + 300, 300))
    wire.deliver()
    assert "frame 299" in wire.screen.text


async def test_one_viewers_exception_stops_only_that_viewer():
    class Broken(FixedPainter):
        def paint(self, now, glyphs, beat, ahead):
            raise ZeroDivisionError

    clock, errors, wire = FrameClock(), [], Wire()
    wire.backlog = lambda: 0
    clock.add(ViewerOutput(Broken(dashboard()), Wire(), Capabilities(), errors.append))
    clock.add(ViewerOutput(FixedPainter(dashboard(), {GOLEM: golem()}), wire, Capabilities(), errors.append))
    await until(lambda: wire.writes > 5)
    assert [type(error) for error in errors] == [ZeroDivisionError]
    assert clock.viewers == 1
    await clock.stop()


async def test_the_clock_runs_only_while_somebody_watches():
    clock, wire, before = FrameClock(), Wire(), asyncio.all_tasks()
    for _ in range(2):
        output = ViewerOutput(FixedPainter(dashboard()), wire, Capabilities(), pytest.fail)
        ticks = clock.ticks
        clock.add(output)
        await until(lambda ticks=ticks: clock.ticks > ticks + 2)
        clock.remove(output)
        await until(lambda: asyncio.all_tasks() == before)


async def test_input_is_drawn_without_waiting_for_the_clock(monkeypatch):
    monkeypatch.setattr("app.frames.clock.FRAME_SECONDS", 3600)
    clock, painter, wire = FrameClock(), FixedPainter(storm(0)), Wire()
    output = ViewerOutput(painter, wire, Capabilities(), pytest.fail)
    clock.add(output)
    await until(lambda: wire.writes)
    painter.picture = storm(0, "halt")
    output.touch()
    await until(lambda: b"halt" in wire.queued)
    assert clock.ticks == 1
    await clock.stop()


async def test_motion_pauses_while_the_clock_is_told_to_wait():
    asked, waiting = [], [True]
    clock = FrameClock(must_wait=lambda: asked.append(1) or bool(waiting))
    clock.add(ViewerOutput(FixedPainter(dashboard()), Wire(), Capabilities(), pytest.fail))
    await until(lambda: len(asked) > 5)
    assert clock.ticks == 1
    waiting.clear()
    await until(lambda: clock.ticks > 1)
    await clock.stop()


@pytest.mark.parametrize(("overloaded_from", "gives_way"), [(0, True), (3600, False)])
async def test_motion_lets_other_work_finish_only_when_overloaded(monkeypatch, overloaded_from, gives_way):
    for name, seconds in {"SLICE": 0, "BURST": 0, "OVERLOADED": overloaded_from}.items():
        monkeypatch.setattr(f"app.frames.clock.{name}_SECONDS", seconds)
    monkeypatch.setattr("app.frames.clock._let_others_finish", rests := AsyncMock())
    clock = FrameClock()
    clock.add(ViewerOutput(FixedPainter(dashboard()), Wire(), Capabilities(), pytest.fail))
    await until(lambda: clock.ticks > 2)
    await clock.stop()
    assert rests.called is gives_way
