"""A step redraws only what it changes, and shows what a fresh drawing would."""

from unittest.mock import Mock

import numpy as np
import pytest
from textual.geometry import Region

from app.canvas.canvas import Canvas
from app.screens.palace import floors, index
from app.screens.palace.graph_view import MAX_NODES, Springs
from app.screens.palace.plan import FloorPlan
from app.screens.palace.plan_updater import PalaceCondition
from golem.extension.grimoire import Entry

ENTRIES = [
    Entry(id=f"e{n}", kind="insight", title=f"Room {n}", confidence=n % 9 / 9, created_tick=n * 4)
    for n in range(120)
]
FOGGY = PalaceCondition(1, tick=600, ruin=0.5, dark_below=0.0, dead=False, spectral=False, flags={})


def counting(monkeypatch, module, name):
    counted = Mock(wraps=getattr(module, name))
    monkeypatch.setattr(module, name, counted)
    return counted


def test_a_step_on_the_map_redraws_only_the_rooms_beside_it(monkeypatch):
    plan, area = FloorPlan(), Region(-30, -10, 160, 50)
    list(plan.update(ENTRIES, 0.0))
    layer, looks = floors.RoomLayer(plan, FOGGY, area), counting(monkeypatch, floors, "look_of")
    layer.draw(Canvas.blank(*area.size), plan.places["e0"])
    assert looks.call_count == len(layer.rooms) > 40

    for place, _, _ in layer.rooms:
        walked, fresh = Canvas.blank(*area.size), Canvas.blank(*area.size)
        looks.reset_mock()
        layer.draw(walked, place)
        assert looks.call_count <= 10
        floors.RoomLayer(plan, FOGGY, area).draw(fresh, place)
        assert np.array_equal(walked.cells, fresh.cells)


def test_a_step_in_the_list_redraws_two_rows(monkeypatch):
    def drawn(listing, here):
        canvas = Canvas.blank(80, 30)
        listing.draw(canvas, Mock(), ENTRIES, FOGGY, here, Mock())
        return canvas.cells

    listing = index.Index()
    drawn(listing, "e0")
    fresh, rows = drawn(index.Index(), "e1"), counting(monkeypatch, index, "_draw_row")
    assert np.array_equal(drawn(listing, "e1"), fresh)
    assert rows.call_count == 2


@pytest.mark.parametrize("count", [2, 126, MAX_NODES])
def test_two_crowds_push_each_other_away_alike_whatever_their_number(count):
    points = np.resize([-0.05 + 0j, 0.05 + 0j], count)
    push = Springs(points, 0 * points, np.zeros((2, 0), np.intp), np.zeros(0))._crowding()
    assert push == pytest.approx(np.resize([-0.016182, 0.016182], count), abs=1e-6)
