import math

from app.canvas import inks
from app.widgets.bars import Breakdown, Portion
from app.widgets.gauges import ConfidenceBar, MortalityGauge, ProbeGauge
from app.widgets.magi import MagiPanel
from app.widgets.pad import PadBars, PadDial
from golem.extension.events import Vote
from golem.values import Phase
from tests.support.widgets import Grid

VOTES = [
    Vote(voter="melchior", stance="approve", confidence=0.8),
    Vote(voter="balthasar", stance="reject", confidence=0.6),
    Vote(voter="caspar", stance="approve", confidence=0.7),
]


def test_a_gauge_shows_what_is_left_and_is_brightest_at_its_edge():
    grid = Grid(MortalityGauge("economic", 0.25), 16, 2)

    assert grid.lines == ["ECONOMIC     25%", "████░░░░░░░░░░░░"]
    assert grid.ink(3, 1) == inks.WARNING != grid.ink(0, 1)


def test_an_unknown_clock_does_not_pass_for_an_empty_one():
    assert Grid(MortalityGauge("economic", None), 14, 2).lines == ["ECONOMIC     —", "··············"]


def test_a_low_clock_says_so_and_is_dashed_in_terminal():
    grid = Grid(MortalityGauge("epistemic", 0.05), 20, 2, phase=Phase.TERMINAL)

    assert grid.lines == ["EPISTEMIC   LOW   5%", "█" + "╌" * 19]


def test_the_edge_wobbles_on_the_beat_only_while_the_golem_is_heard():
    gauge = MortalityGauge("economic", 0.25)

    assert Grid(gauge, 16, 2, beat=0.1).lines[1] == "████▒░░░░░░░░░░░"
    assert Grid(gauge, 16, 2, beat=0.1, arousal=0.8).lines[1] == "████▒▒░░░░░░░░░░"
    for quiet in (Grid(gauge, 16, 2, beat=0.1, live=False), Grid(gauge, 16, 2, beat=0.1, still=True)):
        assert (quiet.lines[1], quiet.moment.due) == ("████░░░░░░░░░░░░", math.inf)


def test_lost_cells_decay_a_step_each_half_second():
    memory = {}
    Grid(MortalityGauge("economic", 0.5), 16, 2, memory=memory)

    rows = [
        Grid(MortalityGauge("economic", 0.25), 16, 2, memory=memory, now=at).lines[1] for at in (1, 1.5, 3)
    ]

    assert rows == ["████▓▓▓▓░░░░░░░░", "████▒▒▒▒░░░░░░░░", "████░░░░░░░░░░░░"]


def test_a_probe_gauge_marks_its_threshold():
    assert Grid(ProbeGauge(0.5, 1.0), 10).lines == ["━━━───╂───"]
    assert Grid(ProbeGauge(9.0, 1.0, "high"), 10).ink(9) == inks.ALARM


def test_confidence_crumbles_with_idle_ticks_by_phase_and_inheritance():
    assert Grid(ConfidenceBar(0.6), 10).lines == ["██████░░░░"]
    assert Grid(ConfidenceBar(0.6, 100), 10).lines == ["████▓▒░░░░"]
    assert Grid(ConfidenceBar(0.6, 100), 10, phase=Phase.CONSERVATION).lines == ["██▓▓▒▒░░░░"]
    assert Grid(ConfidenceBar(0.6, 100), 10, phase=Phase.TERMINAL).lines == ["██████░░░░"]
    assert Grid(ConfidenceBar(0.6, 100, inherited=True), 11).lines == ["†╍╍╍╍╍╍╌╌╌╌"]


def test_the_magi_have_a_box_each_and_the_dissenter_stands_out():
    grid = Grid(MagiPanel(VOTES, approved=True), 42, 3)

    assert grid.lines == [
        "┌─ MELCHIOR ─┐┌ BALTHASAR ─┐┌── CASPAR ──┐",
        "│ ● APPROVE  ││  ✕ REJECT  ││ ● APPROVE  │",
        "└─── 80% ────┘└─── 60% ────┘└─── 70% ────┘",
    ]
    assert (grid.ink_of("REJECT"), grid.ink_of("APPROVE")) == (inks.ROSE_BRIGHT, inks.SUCCESS)


def test_the_magi_light_cycles_for_a_fresh_vote_and_rests_after_five_seconds():
    panel = MagiPanel(VOTES, approved=True, at=0.0)

    lit = [Grid(panel, 42, 3, now=at) for at in (0.1, 0.5, 0.9)]

    assert len({grid.cells.tobytes() for grid in lit}) == 3
    assert Grid(panel, 42, 3, now=6).moment.due == math.inf


def test_narrow_magi_take_a_row_each_and_caspar_dims_in_conservation():
    grid = Grid(MagiPanel(VOTES, approved=True), 25, 3, phase=Phase.CONSERVATION)

    assert grid.lines == [
        "MELCHIOR   ● APPROVE  80%",
        "BALTHASAR  ✕ REJECT   60%",
        "CASPAR     ● APPROVE  70%",
    ]
    assert grid.ink(13, 2) != grid.ink(13, 0)


def test_the_dial_has_three_axes_and_gives_way_to_bars():
    pad = (0.5, -1.0, 0.0)
    bars = ["P ────┼━━── +0.50", "A ━━━━┼──── -1.00", "D ────┼──── +0.00"]

    assert Grid(PadBars(pad), 17, 3).lines == Grid(PadDial(pad), 17, 3).lines == bars
    assert {"P", "A", "D"} < set(Grid(PadDial(pad), 18, 9).text)


def test_a_breakdown_counts_what_it_has_no_room_for():
    portions = [Portion("gas", 3, "$3"), Portion("llm", 1, "$1"), Portion("x", 0, "$0")]

    assert Grid(Breakdown(portions), 18, 2).lines == ["gas ━━━━━━ $3  75%", "and 2 more"]
