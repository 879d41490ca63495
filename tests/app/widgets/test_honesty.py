"""What holds for every widget, in every phase, size and glyph tier."""

import re
from itertools import product

import pytest

from app.canvas import inks
from app.canvas.cells import DECAYS, Glyphs
from app.frames.glyph_fallback import fallback
from app.widgets.bars import Breakdown, Portion
from app.widgets.chart import Chart, ChartLine
from app.widgets.density import DensityField
from app.widgets.gauges import ConfidenceBar, MortalityGauge, ProbeGauge
from app.widgets.magi import MagiPanel
from app.widgets.numbers import FlashNumber, VitalityNumber
from app.widgets.pad import PadBars, PadDial
from app.widgets.ribbon import Stretch, TimelineRibbon
from app.widgets.traces import Horizon, Sparkline, WaveformTrace
from app.words import money
from golem.extension.events import Vote
from golem.values import Phase
from tests.support.widgets import Grid, PhosphorLine, PhosphorLog

VOTES = [Vote(voter="caspar", stance=stance, confidence=0.4) for stance in ("approve", "reject", "abstain")]
PRINTING = [
    FlashNumber("nav", 1204.5, "$1,204.50"),
    MortalityGauge("stochastic", 0.07, "3h"),
    MagiPanel(VOTES, approved=True, at=0.0),
    PadBars((0.25, -0.5, 1.0)),
    PhosphorLog([PhosphorLine(0.0, "sold 12.5 ETH")]),
    Breakdown([Portion("gas", 3, "$3.00")]),
    Chart([ChartLine([0, 60], [1, 9])], money),
]
SERIES = ([], [None], [2.0], [2.0, 2.0], [1.0, None, -3.0, 1e300])
PICTURES = [
    VitalityNumber(0.013),
    ProbeGauge(3, 0),
    ConfidenceBar(0.5, 9000),
    PadDial((1, -1, 0), (0, 0, 0)),
    DensityField(1.0),
    TimelineRibbon([Stretch(5, 5, "stable", inks.ROSE)], cursor=9),
    *(kind(values) for kind, values in product((Sparkline, Horizon, WaveformTrace), SERIES)),
    *(Chart([ChartLine(list(range(len(values))), values, filled=True)], money) for values in SERIES),
]
MEANING = re.compile(r"[-+$]*\d[\d,.:]*%?|APPROVE|REJECT|ABSTAIN")


def name(widget):
    return type(widget).__name__


@pytest.mark.parametrize("widget", PRINTING, ids=name)
def test_decline_changes_no_printed_figure_or_vote_and_none_is_open_to_decay(widget):
    healthy = MEANING.findall(Grid(widget, 45, 4, phase=Phase.THRIVING).text)
    assert healthy

    for phase, now in product(Phase, (0.1, 0.8, 2.2, 100.0)):
        grid = Grid(widget, 45, 4, phase=phase, now=now, arousal=0.9, beat=0.1)

        assert MEANING.findall(grid.text) == healthy
        for y, line in enumerate(grid.lines):
            for match in MEANING.finditer(line):
                assert not (grid.cells[y, match.start() : match.end()] & DECAYS).any()


def test_decline_changes_no_digit_of_vitality():
    for phase, value, now in product(Phase, (0.5, 0.19, 0.04, 0.001), (0.0, 0.6, 1.1)):
        assert Grid(VitalityNumber(value), 5, phase=phase, now=now).lines == [f"{value:.3f}"]


@pytest.mark.parametrize("widget", PRINTING + PICTURES, ids=name)
def test_a_widget_fits_any_room_and_has_a_form_in_every_glyph_tier(widget):
    for (width, height), glyphs in product(((0, 0), (1, 1), (3, 9), (40, 1), (44, 8)), Glyphs):
        text = Grid(widget, width, height, glyphs).text

        if glyphs is not Glyphs.BRAILLE:
            assert not re.search("[⠀-⣿]", text)
        if glyphs is Glyphs.ASCII:
            assert "?" not in {fallback(glyph, glyphs) for glyph in text}


@pytest.mark.parametrize("widget", PRINTING + PICTURES[:6], ids=name)
def test_nothing_moves_in_reduced_motion(widget):
    frames = [
        Grid(widget, 45, 6, phase=Phase.DECLINING, still=True, now=at, beat=at % 1) for at in (0.1, 0.9, 7.2)
    ]

    assert len({grid.cells.tobytes() for grid in frames}) == 1
