"""HEARTH: the clocks with their projections, and the mood with its history."""

from collections import defaultdict
from statistics import fmean

from simulator.extension.part import Part, facts, history, ms, ref
from simulator.extension.ticks import feeling
from simulator.model import mortality
from simulator.model.golem import Golem
from simulator.model.mood import OCTANTS, clamp, pad_json
from simulator.model.records import Json, Tick
from simulator.model.vitals import composite_of, phase_of

PROJECTION_STEPS = 48
REMEDIES = {
    "economic": (
        "Keep more of each profit as credit",
        "Lower the daily cost cap",
        "Raise the probe thresholds",
    ),
    "epistemic": ("Let it dream", "Prepare a successor"),
    "stochastic": ("Nothing slows this clock; prepare a successor",),
}


def _causes(golem: Golem, clock: str) -> dict[str, float]:
    if clock == "economic":
        causes = golem.budget.burn_by_category(golem.now)
    elif clock == "epistemic":
        missed = 0.2 * (1 - clamp(golem.oracle.accuracy / 0.8))
        stale = 1 - golem.vitals.epistemic
        causes = {
            "stale knowledge": stale,
            "missed predictions": missed,
            "lost sleep": 0.04 * golem.dream_urgency,
        }
    else:
        causes = {"age": 1.0}
    total = sum(causes.values()) or 1.0
    return {name: part / total for name, part in causes.items() if part}


def _vitality(golem: Golem) -> Json:
    vitals, hours = golem.vitals, golem.hours_left()
    ahead = [golem.life_hours * step / PROJECTION_STEPS for step in range(PROJECTION_STEPS + 1)]
    times = [golem.now + 3600 * later for later in ahead]
    paths = {
        name: [value * clamp(1 - later / max(hours[name], 1e-9)) for later in ahead]
        for name, value in vitals.clocks.items()
    }
    composite = list(zip(times, map(composite_of, *paths.values()), strict=True))
    turn = next(((at, phase) for at, value in composite if (phase := phase_of(value)) != vitals.phase), None)
    return {
        "composite": vitals.composite,
        "phase": vitals.phase,
        "clocks": [
            {
                "name": name,
                "value": value,
                # The weakest clock makes half of the composite, and all three share the rest.
                "weight": 1 / 6 + (name == vitals.weakest) / 2,
                "rate_per_hour": -value / hours[name] if hours[name] else None,
                "hours_left": hours[name],
                "causes": facts(_causes(golem, name)),
                "history": history((tick.at, tick.clocks[place]) for tick in golem.ticks),
                "projection": history(zip(times, paths[name], strict=True)),
                "remedies": REMEDIES[name],
            }
            for place, (name, value) in enumerate(vitals.clocks.items())
        ],
        "history": history((tick.at, tick.vitality) for tick in golem.ticks),
        "projection": history(composite),
        "next_phase": turn[1] if turn else "",
        "next_phase_at": ms(turn[0]) if turn else None,
    }


def _markers(golem: Golem) -> list[Json]:
    """How it has felt each time a probe fired."""
    fired: defaultdict[str, list[Tick]] = defaultdict(list)
    for tick in golem.ticks:
        for reading in tick.fired:
            fired[reading.probe].append(tick)
    return [
        {
            "situation": f"{probe.replace('_', ' ')} fires",
            "valence": clamp(8 * fmean(tick.pad[0] - tick.pad_before[0] for tick in ticks), -1, 1),
            "fired": len(ticks),
            "last_fired_at": ms(ticks[-1].at),
            "ref": ref("probe", probe),
        }
        for probe, ticks in sorted(fired.items(), key=lambda item: -len(item[1]))
    ]


def _daimon(golem: Golem) -> Json:
    mood, recent = golem.mood, list(golem.ticks)[-120:]
    p, a, d = (fmean(tick.pad[axis] for tick in recent) for axis in range(3))
    return {
        "current": feeling(mood.emotion, mood.pad, golem.now, mood.trigger),
        "mood": feeling(OCTANTS[p >= 0, a >= 0, d >= 0][0], (p, a, d), golem.now),
        "baseline": pad_json(mood.temperament),
        "mortality_emotion": mortality.mortality_emotion(golem) or "",
        "history": [feeling(tick.emotion, tick.pad, tick.at, tick.rationale) for tick in recent],
        "markers": _markers(golem),
    }


def build(golem: Golem) -> Part:
    return Part(resources={"vitality": lambda _: _vitality(golem), "daimon": lambda _: _daimon(golem)})
