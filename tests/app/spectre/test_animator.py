import gc
from itertools import pairwise

import numpy as np
import pytest
from textual.geometry import Region

from app.canvas.cells import Glyphs
from app.preferences import Preferences
from app.spectre.anatomy import anatomy_of
from app.spectre.animation import UNSEEN_SECONDS
from app.spectre.animator import FORGET_SECONDS
from app.spectre.cloud import Cloud
from app.spectre.draw_options import DrawOptions
from app.spectre.figure import SpectreDrawing
from app.spectre.layout import layout_of
from app.spectre.portrait import moment_of
from app.spectre.pose import pose_of
from app.spectre.sprite import SpriteKind
from golem.state import Oracle
from tests.support.creatures import KEY, SpriteRun, text, view

PREDICTING = {"signals": {"aggregate_accuracy": 0.8, "active_count": 12}, "oracle": Oracle(coherence=0.8)}


def test_it_moves_in_most_frames_but_only_a_few_cells_in_each():
    pairs = list(pairwise(SpriteRun(view("joy", **PREDICTING)).run(10)))
    changes = np.array([(a != b).sum() for a, b in pairs])
    assert changes.mean() < 5 and (changes > 0).mean() > 0.7


def test_a_dot_moves_only_when_half_a_cell_past_its_edge():
    layout, moment = layout_of(22, 12, False), moment_of(None, None)
    cloud, centre = Cloud(anatomy_of(1), layout, Glyphs.BRAILLE), np.zeros(80, complex)
    cloud.set_pose(pose_of(moment), moment)
    column = 2 / (0.86 * layout.across)
    places = [centre[None] + columns * column for columns in (0, 0.95, 1.05, 0.05, -0.05)]
    moved = [bool(cloud.follow(cloud.strays(place).get(0, []))) for place in places]
    assert moved == [True, False, True, False, True]


def test_viewers_of_one_golem_share_its_cells():
    show = SpriteRun(view())
    show.run(0.5)
    assert show.animator.cells(show.sprite, DrawOptions.of(Preferences(), Glyphs.BRAILLE)) is show.shared
    assert len(show.animator) == 1


def test_in_reduced_motion_it_changes_only_with_the_golem():
    show = SpriteRun(
        view(**PREDICTING), options=DrawOptions.of(Preferences(reduced_motion=True), Glyphs.BRAILLE)
    )
    first = show.cells
    assert all(frame is first for frame in show.run(6, view(**PREDICTING), rate=20))
    assert "●" in text(show.run(0.3, view("fear"))[-1])


def test_the_speed_setting_paces_the_motion():
    def beat_cell(speed):
        return text(SpriteRun(view(), 8, 1, SpriteKind.PULSE, DrawOptions(speed=speed)).run(1.4)[-1]).index(
            "⠼"
        )

    assert [beat_cell(speed) for speed in (0.5, 1, 2)] == [1, 2, 5]


def test_more_golems_leave_a_creature_as_it_was_and_unwatched_ones_are_forgotten():
    show = SpriteRun(view(vitality=0.4))
    for key in range(2, 50):
        show.animator.watch(key, view(name=str(key)), show.now)
    show.run(0.1)
    assert show.channels.vitality_composite == pytest.approx(0.4) and len(show.animator) == 49
    show.frame(FORGET_SECONDS + 1)
    assert len(show.animator) == 1


def test_a_creature_lets_go_of_the_sizes_that_nobody_shows_and_keeps_the_one_in_view():
    def drawings():
        return {id(held) for held in gc.get_objects() if type(held) is SpectreDrawing}

    gc.collect()
    others = drawings()
    show = SpriteRun(view())
    in_view = drawings() - others
    for width in range(20, 25):
        show.animator.cells(show.sprite._replace(region=Region(0, 0, width, 12)), show.options)
    assert len(in_view) == 1 and len(drawings() - others) == 6
    show.run(2 * UNSEEN_SECONDS + 2, rate=2)
    assert drawings() - others == in_view


@pytest.mark.parametrize("jump", [-3600, 3600])
def test_it_lives_through_a_jump_of_the_wall_clock(jump):
    show = SpriteRun(view(), options=DrawOptions(gentle=True))
    show.frame(jump)
    frames = show.run(1, view("fear"))
    assert "●" in text(frames[-1]) and frames[-1] is not frames[-20]
    assert 0 <= show.animator.beat(KEY) < 1
