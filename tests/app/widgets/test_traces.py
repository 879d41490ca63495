import math
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from app.canvas import inks
from app.canvas.cells import Glyphs
from app.widgets.chart import Chart, ChartLine
from app.widgets.density import DensityField, cognitive_load
from app.widgets.graph import CLUSTER_OVER, ForceGraph, GraphEdge, Node, clustered
from app.widgets.ribbon import Stretch, TimelineRibbon
from app.widgets.traces import Sparkline, WaveformTrace, thinned
from app.words import money
from golem.history import Curve
from golem.state import Gap
from golem.values import Phase
from tests.support.widgets import Grid, PhosphorLine, PhosphorLog


def test_a_sparkline_draws_in_each_glyph_tier():
    line = Sparkline([0, 0, 1, 1, 2, 2, 3, 3])

    assert Grid(line, 4).lines == ["⣀⠤⠒⠉"]
    assert Grid(line, 4, glyphs=Glyphs.BLOCKS).lines == ["▄▄▀▀"]
    assert Grid(line, 4, glyphs=Glyphs.ASCII).lines == ["----"]


def test_a_sparkline_marks_its_peak_and_trough_and_leaves_a_gap_open():
    grid = Grid(Sparkline([1, 1, 5, 5, None, None, 0, 0]), 4)

    assert grid.text[2] == " "
    assert (grid.ink(1), grid.ink(3)) == (inks.BONE, inks.ROSE_BRIGHT)


def test_a_sparkline_glints_ever_more_slowly_and_then_freezes():
    phases = (Phase.STABLE, Phase.CONSERVATION, Phase.DECLINING, Phase.TERMINAL)

    waits = [Grid(Sparkline([1, 2], glinting=True), 4, phase=phase).moment.due for phase in phases]

    assert waits == [1, 2, 4, math.inf]


def test_thinning_keeps_a_spike_and_the_newest_value():
    values = np.zeros(1000)
    values[[333, -1]] = 9, 1

    kept = thinned(values, 10)

    assert (len(kept), kept.max(), kept[-1]) == (10, 9, 1)


def test_a_waveform_has_a_cell_for_each_tick_and_only_a_mood_flattens():
    values = [1, 2, None, 4, 8]

    assert Grid(WaveformTrace(values), 6, phase=Phase.TERMINAL).lines == [" ▁▂·▄█"]
    assert Grid(WaveformTrace(values, flattens=True), 6, phase=Phase.TERMINAL).lines == [" ▁▁·▁▃"]


def test_a_log_line_cools_at_five_moments_and_stays_readable():
    log, now, steps = PhosphorLog([PhosphorLine(0.0, "tick")]), 0.0, {}
    while now < math.inf:
        grid = Grid(log, 6, now=now)
        steps[round(now, 2)] = grid.ink(0)
        now = grid.moment.due + 1e-9

    assert list(steps) == [0, 0.17, 1, 3, 6, 10]
    assert len(set(steps.values())) == 6
    assert all(inks.nearest_token(ink) in inks.READABLE for ink in steps.values())


def test_in_terminal_only_the_last_lines_are_lit():
    grid = Grid(PhosphorLog([PhosphorLine(0.0, str(n)) for n in range(9)]), 2, 6, phase=Phase.TERMINAL)

    assert grid.lines == list("345678")
    assert [grid.ink(0, y) == inks.LABEL for y in range(6)] == [True] * 2 + [False] * 4


def test_a_ribbon_is_proportional_and_its_cursor_reads_it():
    stretches = [Stretch(0, 7200, "stable", inks.ROSE), Stretch(7200, 9600, "dying", inks.ALARM, True)]

    grid = Grid(TimelineRibbon(stretches, cursor=3600, reading="0.6"), 32, 3, now=7200)

    assert grid.lines == [
        "▆" * 12 + "◆" + "▆" * 11 + "┃" + "╌" * 7,
        "stable                  dying",
        " Jan 01 01:00 UTC  stable  0.6",
    ]


def test_both_axes_of_a_chart_have_units_and_round_values():
    grid = Grid(Chart([ChartLine([0, 3600], [3, 97])], money), 40, 12)

    assert [line.split("┤")[0].strip() for line in grid.lines if "┤" in line] == [
        "$100.00",
        "$50.00",
        "$0.00",
    ]
    assert "00:00" in grid.lines[-1]
    assert grid.lines[-1].endswith("01:00 UTC")


def test_a_line_breaks_where_we_did_not_hear_and_not_between_slow_readings():
    values = (1.0, None, 2.0, None, 3.0)
    gap = Gap("g", 30, until=40)
    curve = Curve(start=0, end=50, values=values, lows=values, highs=values, words=(), gaps=(gap,))

    assert list(ChartLine.of_curve(curve).ys) == [1.0, 2.0, None, 3.0]


def test_the_density_field_follows_load_and_empties_in_decline():
    def dots(load, phase=Phase.STABLE):
        text = Grid(DensityField(load), 20, 10, phase=phase).text
        return sum((ord(glyph) - 0x2800).bit_count() for glyph in text if glyph >= "⠀")

    assert cognitive_load(pleasure=-1, arousal=1, context=1) == 1
    assert dots(0.9) > dots(0.6) == dots(0.9, Phase.CONSERVATION) > dots(0.9, Phase.DECLINING)
    assert dots(0.9, Phase.DECLINING) > dots(0.9, Phase.TERMINAL)


def test_a_force_graph_draws_linked_nodes_together_and_rests_in_reduced_motion():
    graph = ForceGraph()
    graph.show([Node(name, name) for name in "abcdef"], [GraphEdge("a", "b", 1.0)])

    moving, still = Grid(graph, 80, 40), Grid(graph, 80, 40, still=True)

    distances = {name: math.dist(graph.places["a"], graph.places[name]) for name in "bcdef"}
    assert distances["b"] < sum(distances.values()) / len(distances)
    assert moving.text.count("●") == 6
    assert moving.moment.due < still.moment.due == math.inf


@pytest.mark.parametrize("count", [30, 120, 400])
def test_ringed_and_chosen_nodes_are_named_in_any_crowd(count):
    for seed in range(8):
        graph = ForceGraph()
        nodes = [Node(f"{seed}/{n}", f"peer{n}") for n in range(count)]
        graph.show([*nodes, Node(f"own{seed}", "quill sim", ringed=True)], [])
        chosen = SimpleNamespace(draw=partial(graph.draw, cursor=f"{seed}/7"))

        assert "quill sim" in Grid(graph, 60, 16).text
        text = Grid(chosen, 60, 16).text
        assert "quill sim" in text and "peer7" in text and "[●]" in text


def test_a_crowd_is_clustered_and_no_node_goes_uncounted():
    nodes, _ = clustered([Node(str(n), group="scouts") for n in range(900)], [])

    assert len(nodes) <= CLUSTER_OVER
    assert nodes[-1].label == f"{900 - len(nodes) + 1} more scouts"
