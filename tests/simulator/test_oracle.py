from dataclasses import replace
from statistics import fmean

from simulator.model.life import born
from simulator.model.scenarios import SCENARIOS

NOON = 1_800_000_000.0


def test_the_corrector_suffers_when_the_market_turns_rough_and_recovers():
    calm = replace(SCENARIOS["stable"], regimes=("calm_bull",), past_ticks=90)
    before, just_after, later = [], [], []
    for seed in "1234":
        golem = born("quill", calm, seed, 1, NOON)
        price = golem.oracle.domains[0]
        turned = price.resolved
        golem.market.turn_to(("crash",))
        while price.resolved < turned + 60:
            golem.hurry()
        hits = [hit for _, hit in price.outcomes]
        before += hits[turned - 30 : turned]
        just_after += hits[turned + 1 : turned + 7]
        later += hits[turned + 30 :]
    assert fmean(just_after) < min(fmean(before), fmean(later)) - 0.2


def test_about_one_correction_in_fifty_is_visible():
    events = []
    for seed in "123":
        born(
            "quill",
            SCENARIOS["calibrated"],
            seed,
            1,
            NOON,
            lambda golem: golem.listeners.append(events.append),
        )
    assert 0.01 < fmean(event["visible"] for event in events if event["type"] == "oracle.correction") < 0.035
