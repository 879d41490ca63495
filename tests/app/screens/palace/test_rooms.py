import pytest

from app.canvas import inks
from app.canvas.text import lines_of
from app.screens.palace import geometry, rooms
from app.screens.palace.rooms import Corridor, Integrity, RoomShape, Temperature
from app.screens.palace.walls import OUTLINES, Look, room_cells
from golem.extension.grimoire import Edge, Entry


def entry(**fields):
    return Entry(**{"id": "e", "kind": "insight", "title": "Gas trails shocks", "confidence": 0.8, **fields})


def picture(**changes):
    look = Look(
        "Gas trails", RoomShape.EPISODE, 1.0, Integrity.BRIGHT, inks.ROSE, None, Temperature.MILD, 0.0
    )
    cells = room_cells(look._replace(**changes)).copy()
    cells[cells == 0] = ord(" ")
    return lines_of(cells)


@pytest.mark.parametrize(
    ("ticks", "fog"),
    [(0, 0), (49, 0), (50, 0.175), (199, 0.6965), (200, 0.7), (1100, 0.85), (2000, 1), (10**9, 1)],
)
def test_fog_thickens_with_neglect_and_stops_at_one(ticks, fog):
    assert rooms.fog_after(ticks) == pytest.approx(fog)


def test_a_room_is_fogged_past_200_ticks_and_never_by_a_tick_from_the_future():
    assert [rooms.is_fogged(entry(accessed_tick=0), tick) for tick in (200, 201)] == [False, True]
    assert rooms.fog_of(entry(accessed_tick=900), 100) == 0


def test_integrity_has_a_step_for_each_fifth_of_confidence():
    steps = [rooms.integrity_of(entry(confidence=fifth / 5)) for fifth in range(6)]
    assert steps == list(Integrity)


def test_temperature_falls_at_50_500_and_2000_ticks():
    ages = (49, 50, 500, 501, 2000, 2001)
    assert [rooms.temperature_of(entry(created_tick=0), age) for age in ages] == [0, 1, 1, 2, 2, 3]


def test_the_four_feelings_have_their_tints():
    tints = [rooms.tint_of(feeling) for feeling in ("curiosity", "alarm", "confidence", "sadness")]
    assert tints == [inks.COOL, inks.ROSE_BRIGHT, inks.GOLD, inks.ASH]


def test_a_corridor_is_styled_by_its_evidence_unless_it_contradicts_or_comes_from_the_dead():
    styles = [rooms.corridor_of(Edge(to="x", evidence=count), entry()) for count in (1, 2, 5, 6)]
    assert styles == [Corridor.WEAK, Corridor.MEDIUM, Corridor.MEDIUM, Corridor.STRONG]
    assert rooms.corridor_of(Edge(to="x", relation="contradicts"), entry()) is Corridor.CONTRADICTS
    assert rooms.corridor_of(Edge(to="x", evidence=9), entry(from_dead=True)) is Corridor.DEAD


def test_under_a_fifth_of_the_epistemic_clock_only_the_surest_rooms_stand():
    assert rooms.ruin_of(0.21) < rooms.ruin_of(0.2) == rooms.ruin_of(0.0) == 1
    assert rooms.ruin_of(0.9) == rooms.ruin_of(None) == 0
    assert rooms.integrity_of(entry(confidence=0.8), 1) is Integrity.PARTIAL
    assert rooms.integrity_of(entry(confidence=0.95), 1) is Integrity.BRIGHT


def test_seven_shapes_differ_and_each_is_nine_by_five():
    assert len(set(OUTLINES.values())) == len(RoomShape) == 7
    assert {(len(row), len(rows)) for rows in OUTLINES.values() for row in rows} == {(9, 5)}
    assert (geometry.ROOM_WIDTH, geometry.ROOM_HEIGHT) == (9, 5)


def test_a_sound_room_shows_its_glyph_a_bar_of_three_and_its_name():
    assert picture(confidence=0.7) == ["┌───────┐", "│ ◆ ▰▰▱ │", "│  Gas  │", "│trails │", "└───────┘"]


def test_a_room_thins_then_crumbles_then_is_a_dot():
    assert "┊" in picture(integrity=Integrity.THIN)[1]
    assert 0 < "".join(picture(integrity=Integrity.PARTIAL)).count("─") < 14
    assert "░" in "".join(picture(integrity=Integrity.FRAGMENTS))
    assert "".join(picture(integrity=Integrity.GHOST)).split() == ["·"]


def test_the_room_where_one_stands_is_legible_however_ruined():
    assert "trails" in picture(integrity=Integrity.FRAGMENTS, here=True)[3]
