"""Each widget's thresholds, and how mood and phase bear on it."""

import pytest

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.screens.oracle.causes import columns_of, strokes
from app.screens.oracle.widgets.audit_card import HeuristicAuditCard, badge
from app.screens.oracle.widgets.calibration import AccuracyCalibrationCurve, tolerance
from app.screens.oracle.widgets.gate import ActionGateIndicator
from app.screens.oracle.widgets.pulse import PredictionResolutionPulse
from app.screens.oracle.widgets.residuals import ResidualDistribution
from app.screens.oracle.widgets.shadow import ShadowComparisonChart
from app.screens.oracle.widgets.style import liveliness
from app.screens.oracle.widgets.tiers import AttentionTierIndicator
from app.widgets.context import WidgetContext
from golem.extension.oracle import HeuristicAudit, ModelLink
from golem.extension.values import Point
from golem.oracle.calibration import Bin
from golem.values import Phase
from tests.support.creatures import inks_of, lines, text


def drawn(widget, size=(46, 21), **moment):
    canvas = Canvas.blank(*size)
    canvas.clear()
    widget.draw(canvas, WidgetContext(**moment))
    return canvas.cells


def test_motion_weakens_then_comes_and_goes_then_ceases():
    powers = [{liveliness(WidgetContext(phase=phase, now=now)) for now in (1, 5)} for phase in Phase]
    assert powers == [{1}, {1}, {0.6}, {0, 0.6}, {0}]


def test_a_pulse_flashes_glows_for_two_seconds_and_a_fall_for_three_when_unhappy():
    def ink(pulse, now, **mood):
        return PredictionResolutionPulse(pulse, 0).ink(WidgetContext(now=now, **mood))

    assert (ink(1, 0), ink(1, 0, arousal=0.5), ink(1, 0, phase=Phase.TERMINAL)) == (
        inks.BONE,
        inks.BRIGHT,
        inks.SUCCESS,
    )
    assert ink(1, 1.99) != ink(1, 2) == ink(1, 2, pleasure=-0.5) == inks.SUCCESS
    assert ink(-1, 2.99, pleasure=-0.5) != ink(-1, 3, pleasure=-0.5) == ink(-1, 2) == inks.ROSE_BRIGHT


@pytest.mark.parametrize(("dominance", "beyond"), [(0.0, 0.10), (0.5, 0.08), (-0.5, 0.12)])
def test_the_gap_is_filled_only_beyond_the_tolerance(dominance, beyond):
    def is_filled(gap):
        bins = [Bin(100, round(100 * (stated - gap)), 100 * stated) for stated in (0.55, 0.95)]
        return inks.fade(inks.WARNING, 0.3) in inks_of(
            drawn(AccuracyCalibrationCurve(bins), dominance=dominance)
        )

    assert tolerance(WidgetContext(dominance=dominance)) == beyond
    assert not is_filled(beyond - 0.01) and is_filled(beyond + 0.02)


def test_a_new_curve_fades_in_over_half_a_second():
    memory, new = {}, AccuracyCalibrationCurve([Bin(50, 10, 30), Bin(50, 20, 45)])
    drawn(AccuracyCalibrationCurve([Bin(50, 40, 30), Bin(50, 50, 45)]), memory=memory)
    pictures = [text(drawn(new, memory=memory, now=now)) for now in (1, 1.49, 1.5)]
    assert pictures[1] != pictures[2] == text(drawn(new))


def test_residuals_are_cool_to_the_left_and_taller_when_aroused():
    left = ResidualDistribution([0] * 9 + [5] + [0] * 10)
    assert {inks.parts(ink)[0] for ink in inks_of(drawn(left), "█")} == {inks.DREAM_BRIGHT}
    low, usual, high = (text(drawn(left, arousal=arousal)).count("█") for arousal in (-0.5, 0, 0.5))
    assert low < usual < high


def test_tier_rings_fill_dim_flicker_and_beat():
    def shades(fill, tier="watched", **mood):
        rings = AttentionTierIndicator(fill, fill, fill)
        return {rings.ink(tier, WidgetContext(now=now, beat=now / 3, **mood)) for now in (0, 1, 2)}

    assert lines(drawn(AttentionTierIndicator(1, 0.5, 0), (11, 5)))[1:3] == ["╎ ┏━━━━━┓ ╎", "╎ ╎ ■■■ ┃ ╎"]
    assert (shades(0.19), shades(0.2), shades(0.9)) == ({inks.DIM}, {inks.ROSE}, {inks.ROSE})
    assert len(shades(0.91)) == len(shades(0.5, "active", arousal=0.5)) == 2


def test_a_gate_turns_in_200_ms_and_a_shut_one_wavers_when_powerless():
    memory = {}
    turns = ((False, 0), (True, 1), (True, 1.15), (True, 1.21))
    seen = [
        ActionGateIndicator("a", state).span(WidgetContext(now=now, memory=memory)).text
        for state, now in turns
    ]
    assert seen == ["▯▯", "▏▕", "▌▐", "▮▮"]
    for dominance, count in ((0, 1), (-0.5, 2)):
        spans = {
            ActionGateIndicator("a", False).span(WidgetContext(now=now, dominance=dominance))
            for now in (0, 1)
        }
        assert len(spans) == count


@pytest.mark.parametrize(
    ("verdict", "moving", "settling"),
    [("keep", inks.BONE, inks.SUCCESS), ("demote", inks.ROSE, inks.ROSE_DIM)],
)
def test_a_judged_heuristic_moves_for_a_second_and_settles_for_two(verdict, moving, settling):
    def card(recommendation, now):
        audit = HeuristicAudit(id="H-7", text="Z" * 30, recommendation=recommendation)
        return drawn(HeuristicAuditCard(audit), (60, 4), now=now, memory=memory)

    memory = {}
    card("investigate", 0)
    assert inks_of(card(verdict, 10), "Z") == {moving}
    early, late = (lines(card(verdict, now))[0].count("Z") for now in (10.05, 10.95))
    assert (early, late) == ((0, 30) if verdict == "keep" else (30, 0))
    assert [inks_of(card(verdict, now), "Z") for now in (11, 12.99, 13)] == [
        {settling},
        {settling},
        {inks.ROSE},
    ]


def test_pleasure_bears_on_the_badges():
    assert (
        badge("keep", WidgetContext(pleasure=0.5)).ink != badge("keep", WidgetContext()).ink == inks.SUCCESS
    )
    assert (
        badge("demote", WidgetContext(pleasure=-0.5)).ink
        != badge("demote", WidgetContext()).ink
        == inks.ROSE_BRIGHT
    )


def test_the_shadow_flashes_as_it_overtakes_dims_goes_and_freezes():
    def chart(end):
        return ShadowComparisonChart((Point(0, 0), Point(9, 4)), (Point(0, 0), Point(4, -5), Point(9, end)))

    assert inks.DREAM_BRIGHT in inks_of(drawn(chart(9)))
    assert inks.DREAM in inks_of(drawn(chart(9), phase=Phase.CONSERVATION))
    assert not {inks.DREAM, inks.DREAM_BRIGHT} & inks_of(drawn(chart(9), phase=Phase.DECLINING))
    memory = {}
    assert ["✦" in text(drawn(chart(end), memory=memory)) for end in (1, 9)] == [False, True]
    assert len({text(drawn(chart(end), memory=memory, phase=Phase.TERMINAL)) for end in (1, 9)}) == 1


@pytest.mark.limit("Oracle", "Links")
def test_a_circle_of_causes_loses_its_weakest_link():
    links = [
        ModelLink(cause=a, effect=b, weight=w)
        for a, b, w in (("a", "b", 0.9), ("c", "a", 0.1), ("b", "c", -0.5))
    ]
    assert columns_of(links) == ([["a"], ["b"], ["c"]], [links[0], links[2]])
    assert [strokes(weight)[0] for weight in (-0.6, 0.59, 0.3, 0.29)] == list("━──╌")
