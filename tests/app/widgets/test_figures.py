import math

from app.canvas import inks
from app.canvas.cells import Glyphs
from app.widgets.numbers import FlashNumber, VitalityNumber
from golem.values import Phase
from tests.support.widgets import Grid


def changed_number(value, age, **moment):
    memory = {}
    Grid(FlashNumber("nav", 5, "5"), 4, memory=memory, **moment)
    number = FlashNumber("nav", value, str(value))
    Grid(number, 4, memory=memory, now=1, **moment)
    return Grid(number, 4, memory=memory, now=1 + age, **moment)


def test_a_number_flashes_by_direction_then_leaves_a_residue_then_rests():
    flash, residue, rest = (changed_number(6, age) for age in (0.1, 2, 4))

    assert flash.lines == residue.lines == rest.lines == ["6"]
    assert inks.parts(flash.paper(0))[1] == inks.SUCCESS
    assert inks.parts(changed_number(4, 0.1).paper(0))[1] == inks.ROSE_BRIGHT
    assert inks.parts(flash.paper(0))[2] > inks.parts(residue.paper(0))[2] > 0
    assert rest.paper(0) == inks.VOID


def test_a_flash_weakens_in_conservation_and_is_gone_in_terminal_and_for_sensitive_viewers():
    assert changed_number(6, 0.1, phase=Phase.CONSERVATION).paper(0) < changed_number(6, 0.1).paper(0)
    for moment in ({"phase": Phase.TERMINAL}, {"gentle": True}, {"still": True}):
        assert changed_number(6, 0.1, **moment).paper(0) == inks.VOID


def test_an_unchanged_number_dims_sooner_as_the_golem_declines():
    for phase, seconds in ((Phase.STABLE, 60), (Phase.CONSERVATION, 45), (Phase.TERMINAL, 15)):
        assert changed_number(6, seconds - 1, phase=phase).ink(0) == inks.BRIGHT
        assert changed_number(6, seconds + 1, phase=phase).ink(0) != inks.BRIGHT


def test_vitality_is_tall_where_there_is_room_and_plain_where_not():
    assert Grid(VitalityNumber(0.62), 13, 3).lines == [
        "╭─╮ ╭─╴╶─╮╭─╮",
        "│ │ ├─╮┌─┘│ │",
        "╰─╯.╰─╯╰─╴╰─╯",
    ]
    assert Grid(VitalityNumber(0.62), 5).lines == ["0.620"]
    assert Grid(VitalityNumber(0.62), 13, 3, Glyphs.ASCII).lines == ["", "    0.620", ""]
    assert Grid(VitalityNumber(None), 1).lines == ["—"]


def test_vitality_counts_to_a_new_value_within_three_seconds_and_then_asks_for_no_repaint():
    memory, now, shown = {}, 1.0, []
    Grid(VitalityNumber(0.9), 5, memory=memory)
    while now < math.inf:
        grid = Grid(VitalityNumber(0.4), 5, memory=memory, now=now)
        shown.append(float(grid.text))
        last, now = now, grid.moment.due

    assert shown == sorted(shown, reverse=True)
    assert (shown[0], shown[-1]) == (0.9, 0.4)
    assert len(set(shown)) > 3
    assert last <= 4


def test_vitality_keeps_up_with_a_value_that_never_rests():
    memory = {}
    for step in range(100):
        grid = Grid(VitalityNumber(1 - step / 200), 5, memory=memory, now=step / 10)
        true_three_seconds_ago = 1 - max(step - 30, 0) / 200
        assert 1 - step / 200 - 1e-9 <= float(grid.text) <= true_three_seconds_ago + 1e-9


def test_near_death_the_digits_gutter_from_the_right_but_stay_true():
    grid = Grid(VitalityNumber(0.03), 5, still=True)

    assert grid.lines == ["0.030"]
    assert [grid.ink(x) for x in range(5)] == [inks.BONE] * 3 + [inks.BONE_DIM] * 2
