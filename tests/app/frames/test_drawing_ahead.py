import random

import numpy as np
import pytest

from app.canvas.canvas import Canvas
from app.canvas.cells import STAGE
from app.frames.batches import BATCH_FRAMES, RECOVERY_SECONDS, Batch
from app.frames.capabilities import Capabilities
from app.frames.clock import FrameClock
from app.frames.compositor import Compositor
from app.frames.pace import CALM_SECONDS, MOTION_BACKLOG_BYTES, Pace
from app.frames.picture import Picture
from app.frames.sprite_layer import SpriteLayer
from app.frames.viewer_output import MAX_LATE_FRAMES, ViewerOutput
from app.preferences import Preferences
from app.spectre.animator import SpectreAnimator
from app.spectre.sprite import Sprite, SpriteKind
from golem.state.activity import Oracle
from scripts.emulator import Emulator
from scripts.frame_recorder import FixedPainter
from tests.support.creatures import KEY, START, USUAL, view
from tests.support.harness import simulated_harness
from tests.support.waiting import until

WIDTH, HEIGHT = 34, 16
PREDICTING = {"signals": {"aggregate_accuracy": 0.8}, "oracle": Oracle(coherence=0.5, coherence_delta=0.1)}


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr("app.frames.viewer_output.LONGEST_DRAW_SECONDS", 3600)


def stage(caption=""):
    canvas = Canvas.blank(WIDTH, HEIGHT)
    body = canvas.part(0, 0, WIDTH, HEIGHT - 1)
    body.clear(marks=STAGE)
    canvas.text(0, HEIGHT - 1, caption)
    return Picture(canvas.cells, (Sprite(SpriteKind.RINGED_SPECTRE, KEY, body.region),), KEY)


class Painter(FixedPainter):
    def __init__(self, **preferences):
        super().__init__(stage(), {KEY: view("joy", **PREDICTING)}, Preferences(**preferences))
        self.asked = []

    def paint(self, now, glyphs, beat, ahead):
        self.asked.append((now, ahead))
        return self.picture


class Link:
    def __init__(self):
        self.frames, self.behind = [], 0

    def write(self, data):
        self.frames.append(data)

    def backlog(self):
        return self.behind


class Viewer:
    """An output that is drawn for in made-up time."""

    def __init__(self, **preferences):
        self.painter, self.link, self.animator = Painter(**preferences), Link(), SpectreAnimator()
        self.output = ViewerOutput(self.painter, self.link, Capabilities(), pytest.fail)
        self.output._compositor = Compositor(self.painter, Capabilities(), seed=0)
        self.output.pace, self.screen, self.frame = Pace(0), Emulator(WIDTH, HEIGHT), 0
        self.single()

    def single(self):
        self.animator.step(START + self.frame / 60)
        self.screen.feed(data := self.output.draw(self.animator, START + self.frame / 60, self.frame / 60))
        self.frame += 1
        return data

    def queue_batch(self):
        batch = Batch(START + self.frame / 60, self.frame / 60, BATCH_FRAMES)
        self.animator.step(batch.now, batch.frames)
        self.frame += BATCH_FRAMES
        return any(self.output.draw_ahead(self.animator, batch) for _ in range(BATCH_FRAMES))

    def play(self, ticks=BATCH_FRAMES):
        frames = [self.output.next_frame() for _ in range(ticks)]
        self.screen.feed(b"".join(frames))
        return frames

    def batch(self):
        self.queue_batch()
        return self.play()


def test_frames_drawn_ahead_show_what_frames_drawn_one_by_one_would():
    ahead, singly = Viewer(noise=0), Viewer(noise=0)
    moved = 0
    for _ in range(40):
        ahead.queue_batch()
        for _ in range(BATCH_FRAMES):
            moved += bool(ahead.play(1)[0])
            singly.single()
            assert ahead.screen.text == singly.screen.text
    assert moved > 0.6 * 40 * BATCH_FRAMES


@pytest.mark.parametrize("seed", range(4))
def test_a_viewer_at_any_pace_ends_up_with_the_spectres_cells(seed):
    chance, animator, layer, now = random.Random(seed), SpectreAnimator(), SpriteLayer(WIDTH, HEIGHT), START
    picture = stage()
    layer.arrange(picture)
    for _ in range(40):
        for _ in range(chance.choice((1, 1, 1, 2, 3, 4, 20))):
            animator.watch(KEY, view(chance.choice(("fear", "joy", "sadness")), **PREDICTING), now)
            animator.step(now, frames := chance.choice((1, BATCH_FRAMES)))
            list(animator.draw_shown())
            cells, now = animator.cells(picture.sprites[0], USUAL).cells, now + frames / 60
        layer.draw_sprites(animator, USUAL, True, now - chance.randint(1, frames) / 60)
        if chance.random() < 0.5:
            layer.draw_sprites(animator, USUAL, False, now)
            assert np.array_equal(layer.frame[: cells.size], cells.ravel())


def test_only_the_first_frame_of_a_batch_looks_for_news():
    viewer = Viewer()
    viewer.batch()
    viewer.painter.asked.clear()
    viewer.batch()
    assert not viewer.painter.asked[0][1] and viewer.painter.asked[-1][1]


async def test_the_shell_asks_its_host_for_nothing_in_a_frame_drawn_ahead(monkeypatch):
    async with simulated_harness() as (harness, _):
        visit = await harness.visit()
        shell, now, polls = visit.shell, visit.now + 1, []
        shell.paint(now)
        monkeypatch.setattr(shell.workspace, "follow_host", lambda: polls.append(True))
        shell.paint(now + 1, ahead=True)
        assert not polls
        shell.paint(now + 1)
        assert polls


def test_input_is_drawn_at_once_after_the_frames_that_wait_and_time_does_not_run_back():
    viewer = Viewer(noise=0)
    viewer.queue_batch()
    tick = (viewer.frame - BATCH_FRAMES) / 60
    viewer.output.pace.touch(tick)
    assert viewer.output.pace.wait_for_input(tick) == 0 and not viewer.output.is_calm(tick + 1)
    viewer.painter.picture = stage("halt")
    viewer.screen.feed(viewer.output.draw(viewer.animator, START + tick, tick))
    assert "halt" in viewer.screen.text and not any(viewer.play())
    times = [now for now, _ in viewer.painter.asked]
    assert times == sorted(times)
    shown = viewer.screen.text
    viewer.output.redraw()
    viewer.screen.feed(viewer.output.draw(viewer.animator, START + tick, tick))
    assert viewer.screen.text == shown


def test_slow_frames_are_drawn_one_a_tick(monkeypatch):
    monkeypatch.setattr("app.frames.viewer_output.LONGEST_DRAW_SECONDS", 1e-12)
    viewer, batch = Viewer(), Batch(START + 1, 1, BATCH_FRAMES)
    viewer.animator.step(batch.now, batch.frames)
    done = [viewer.output.draw_ahead(viewer.animator, batch) for _ in range(BATCH_FRAMES)]
    assert done == [False] * (BATCH_FRAMES - 1) + [True]


def test_frames_that_missed_their_ticks_do_not_pile_up():
    viewer = Viewer()
    for _ in range(20):
        viewer.queue_batch()
        viewer.play(2)
    viewer.play(BATCH_FRAMES + MAX_LATE_FRAMES - 2)
    assert not any(viewer.play(200))


def test_nothing_is_drawn_ahead_for_a_link_that_is_behind():
    viewer = Viewer()
    viewer.link.behind = MOTION_BACKLOG_BYTES + 1
    sent = sum(len(frame) for _ in range(100) for frame in viewer.batch())
    assert sent < MOTION_BACKLOG_BYTES + 1024 and not viewer.queue_batch()
    viewer.link.behind = 0
    assert any(viewer.batch())


@pytest.mark.parametrize(("idle_seconds", "each_batch"), [(0, 6), (200, 2), (1000, 1)])
def test_an_idle_viewer_gets_fewer_frames_of_each_batch(idle_seconds, each_batch):
    viewer = Viewer()
    viewer.frame += 60 * idle_seconds
    viewer.batch()
    viewer.painter.asked.clear()
    for _ in range(10):
        viewer.batch()
    assert len(viewer.painter.asked) == 10 * each_batch


@pytest.mark.parametrize("photosensitive", [False, True])
def test_a_photosensitive_viewer_is_never_drawn_ahead(photosensitive):
    assert Viewer(photosensitive=photosensitive).output.is_calm(CALM_SECONDS) is not photosensitive


@pytest.mark.parametrize(("limit", "ahead"), [(3600, True), (0, False)])
async def test_the_clock_draws_ahead_unless_it_falls_behind(monkeypatch, limit, ahead):
    monkeypatch.setattr("app.frames.pace.CALM_SECONDS", 0)
    for name in ("LATE_BATCH_SECONDS", "QUICK_ROUND_SECONDS"):
        monkeypatch.setattr(f"app.frames.batches.{name}", limit)
    monkeypatch.setattr("app.frames.batches.RECOVERY_SECONDS", 0)
    clock, painter, link = FrameClock(), Painter(), Link()
    clock.add(ViewerOutput(painter, link, Capabilities(), pytest.fail))
    await until(lambda: len(link.frames) > 20)
    await clock.stop()
    assert any(was_ahead for _, was_ahead in painter.asked) is ahead


def sizes_of_batches(rounds):
    """The frames of each batch, where a round of single frames takes each of these times."""
    batch, tick, sizes = Batch(), 0.0, []
    for seconds in rounds:
        batch = batch.following(START + tick, tick)
        sizes.append(batch.frames)
        tick += seconds * batch.frames
    return sizes


def test_one_quick_round_under_overload_does_not_bring_batches_back():
    assert set(sizes_of_batches([0.06, 0.06, 1 / 60] * 100)) == {1}


def test_batches_come_back_soon_after_a_stall():
    sizes = sizes_of_batches([1 / 60] * 50 + [0.5] + [1 / 60] * 50)
    assert sizes[50:52] == [BATCH_FRAMES, 1] and sizes[-1] == BATCH_FRAMES
    assert sizes[51:].count(1) <= RECOVERY_SECONDS * 60 + 2
