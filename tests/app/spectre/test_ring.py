import numpy as np
import pytest

from app.canvas import inks
from app.spectre import words
from app.spectre.anatomy import anatomy_of
from app.spectre.aura import draw_aura
from app.spectre.channels import Channels
from app.spectre.cues import Ages, Cue, cues_between
from app.spectre.draw_state import DrawState
from app.spectre.figure import ripple
from app.spectre.layout import layout_of
from app.spectre.life_signs import LifeSigns
from app.spectre.ring import SEGMENTS, Ring, ring_of
from golem.state import (
    Dream,
    Entry,
    GolemState,
    Heartbeat,
    Hypothesis,
    Oracle,
    Prediction,
    SomaticMarker,
    Tick,
)
from golem.values import Phase, Probe
from tests.support.creatures import START, SpriteRun, inks_of, text, view

LAYOUT = layout_of(56, 24, True)


def moment(ages=None, channels=None, clock=0.0, **signs):
    return DrawState(LifeSigns(**signs), channels or Channels(), Ages(ages or {}), clock=clock, flashes=True)


def ticking(number, tier=0, probes=None, **tick):
    return view(
        "sadness",
        heartbeat=Heartbeat(tick_number=number, tier=tier, probes=probes),
        ticks=(Tick(str(number), START, number, tier=tier, **tick),),
    )


@pytest.mark.parametrize(("tier", "ink"), [(1, inks.ROSE), (2, inks.ROSE_BRIGHT), (3, inks.BONE)])
def test_a_decision_lights_the_ring_by_its_tier(tier, ink):
    assert ring_of(moment({Cue.DECIDED: 0.5}, tier=tier)) == Ring(ink, solid=True)


@pytest.mark.parametrize(
    ("phase", "least"), [(Phase.STABLE, 1), (Phase.CONSERVATION, 2), (Phase.TERMINAL, 3)]
)
def test_a_failing_golem_shows_only_its_larger_decisions(phase, least):
    lit = [tier for tier in range(4) if ring_of(moment({Cue.DECIDED: 0}, tier=tier, phase=phase)).solid]
    assert lit == list(range(least, 4))


def test_the_ring_drops_out_in_decline_and_breaks_at_the_end():
    gaps = [len(ring_of(moment(phase=phase)).gaps) for phase in Phase]
    assert gaps[:3] == [0, 0, 0] and 0 < gaps[3] < gaps[4] < SEGMENTS


def test_an_action_laps_in_half_a_second_holds_for_two_and_glows_for_five():
    at = [ring_of(moment({Cue.ACTED: age}, tier=2)) for age in (0.25, 0.6, 2.4, 2.6, 7.4, 7.6)]
    assert at[0].arc[1] == SEGMENTS // 2
    assert at[1].arc == at[2].arc is not None
    assert at[3].arc is None and at[3].solid and at[4].solid
    assert at[5] == Ring()


def test_a_tick_that_arrives_in_one_burst_is_played_in_order():
    probes = (Probe("gas", "high"), *[Probe("other", "none")] * 15)
    frames = SpriteRun(ticking(1)).run(12, ticking(2, 3, probes, actions_taken=1, complete=True), rate=30)
    top = [inks_of(frame[:1]) for frame in frames]
    first = [
        next(n for n, row in enumerate(top) if ink in row)
        for ink in (inks.ROSE_BRIGHT, inks.BONE, inks.BRIGHT)
    ]
    assert first == sorted(set(first))
    assert top[-1] == {inks.DIM}


def test_a_resolution_flashes_the_ring_except_in_terminal():
    assert ring_of(moment({Cue.HIT: 0.1})).ink == inks.SUCCESS
    assert ring_of(moment({Cue.HIT: 0.9})).ink not in (inks.SUCCESS, Ring().ink)
    assert ring_of(moment({Cue.MISS: 0.05})).ink == inks.ROSE_DIM
    assert ring_of(moment({Cue.HIT: 1.21})) == ring_of(moment({Cue.MISS: 0.11})) == Ring()
    assert ring_of(moment({Cue.HIT: 0.1}, phase=Phase.TERMINAL)).ink == Ring().ink


def test_a_correction_ripple_rises_for_200_ms_and_dies_away_over_500():
    lights = [ripple(moment({Cue.CORRECTED: age}))[1] for age in (0.1, 0.2, 0.69)]
    assert lights == pytest.approx([0.5, 1, 0.14], abs=0.01)
    assert ripple(moment({Cue.CORRECTED: 0.2}, phase=Phase.CONSERVATION))[1] == pytest.approx(0.6)
    assert (
        ripple(moment({Cue.CORRECTED: 0.7}))
        is ripple(moment({Cue.CORRECTED: 0.2}, phase=Phase.TERMINAL))
        is None
    )


def test_a_proven_dream_turns_the_ring_from_dream_to_rose():
    shades = [ring_of(moment({Cue.INTEGRATED: age})).ink for age in (0.19, 0.79)]
    assert shades == [inks.DREAM_BRIGHT, inks.ROSE]


def test_an_action_in_a_suppressed_tick_throws_sparks():
    frames = SpriteRun(ticking(1)).run(1, ticking(2, actions_taken=1, suppressed="gate"))
    assert 3 <= max(text(frame).count("✦") for frame in frames) <= 5
    assert "✦" not in text(frames[-1])


@pytest.mark.parametrize(
    ("news", "cues"),
    [
        ({"predictions": (Prediction("p", 0, within_interval=True, closed_at=START),)}, [Cue.HIT]),
        ({"predictions": (Prediction("p", 0, within_interval=False, closed_at=START),)}, [Cue.MISS]),
        ({"predictions": (Prediction("p", 0, within_interval=True, closed_at=START - 60),)}, []),
        ({"corrections": (Entry("c", START, fields={"visible": True}),)}, [Cue.CORRECTED]),
        ({"corrections": (Entry("c", START, fields={"visible": False}),)}, []),
        ({"markers": (SomaticMarker("m", START - 60),)}, []),
        ({"dream": Dream(active_hypotheses=(Hypothesis("h", validated=True),))}, [Cue.INTEGRATED]),
    ],
)
def test_only_fresh_news_is_a_cue(news, cues):
    before = GolemState(dream=Dream(active_hypotheses=()))
    assert list(cues_between(before, GolemState(**news), START)) == cues


def aura(**given):
    return draw_aura(anatomy_of(1), LAYOUT, moment(**given))


def spread(cells):
    rows, columns = np.nonzero(cells)
    return np.hypot(columns * 2 - LAYOUT.x, rows * 4 + 1.5 - LAYOUT.middle).std()


def test_there_is_no_aura_before_the_first_prediction():
    assert aura() is None


def test_a_coherent_aura_keeps_to_its_orbits_and_a_turbulent_one_does_not():
    assert (aura(coherence=0.7) == aura(coherence=1)).all()
    assert (aura(coherence=0.4) == aura(coherence=0)).all()
    assert spread(aura(coherence=0.2)) > 1.5 * spread(aura(coherence=0.9))


def test_a_learning_aura_snaps_a_particle_or_two_at_a_time():
    def flashing(delta, clock):
        cells = aura(coherence=0.35, coherence_delta=delta, clock=clock)
        return sum(inks_of(cell) == {inks.BRIGHT} for cell in cells[cells != 0])

    assert 1 <= max(flashing(0.02, clock / 3) for clock in range(12)) <= 4
    assert not any(flashing(0.01, clock / 3) for clock in range(12))


@pytest.mark.parametrize("motes", [1, 6, 12])
def test_attention_is_up_to_twelve_motes(motes):
    assert np.count_nonzero(aura(channels=Channels(attention_breadth=motes / 12))) == motes


def test_the_aura_has_a_plain_word():
    oracles = (
        Oracle(),
        Oracle(coherence=0.9),
        Oracle(coherence=0.3),
        Oracle(coherence=0.3, coherence_delta=0.02),
    )
    assert [words.aura(GolemState(oracle=each)) for each in oracles] == [
        None,
        "coherent",
        "turbulent",
        "learning",
    ]


def test_momentum_gilds_the_top_of_the_ring_and_pulses_on_passing_eight_tenths():
    def compounding(momentum):
        return view(signals={"aggregate_accuracy": 0.8, "compounding_momentum": momentum})

    tops = [inks_of(frame[:1]) for frame in SpriteRun(compounding(0.75)).run(4, compounding(1), rate=20)]
    assert tops[0] == tops[-1] == {inks.BONE_DIM}
    assert 3 <= tops.count({inks.BONE}) <= 8
    assert inks_of(SpriteRun(compounding(0)).cells[:1]) == {inks.DIM}
