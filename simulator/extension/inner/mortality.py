"""How long it has: the phases behind and ahead, the defenses that are left, and the odds."""

from copy import copy
from itertools import groupby

from simulator.extension.part import ms, spark
from simulator.model.golem import TYPICAL_TICK_SECONDS, Golem
from simulator.model.mood import clamp
from simulator.model.records import Json
from simulator.model.scenarios import HOUR
from simulator.model.vitals import HAYFLICK_TICKS, PHASES, phase_of

PACES = {"low": 1.7, "median": 1.0, "high": 0.65}  # how fast the clocks drain, against today
FAN_POINTS = 48
LAYER_DEPTH = 0.25  # the fall in vitality that takes a layer from whole to breached
# Outermost first: the vitality at which each gives way, and what wears it down.
LAYERS = (
    ("ECONOMIC BUFFER", 0.55, "{credit:,.2f} USDC of credit, burning {burn:.2f} an hour"),
    ("CAPITAL RESERVE", 0.45, "NAV has been as much as {drawdown:.1%} under its peak"),
    ("MARKET FIT", 0.35, "{accuracy:.0%} of its predictions hold"),
    ("KNOWLEDGE BASE", 0.27, "{entries} entries in use, fading between recalls"),
    ("CLADE SUPPORT", 0.18, "{online} of {peers} siblings are in reach"),
    ("COMPOSURE", 0.1, "{strength} {emotion}, from {trigger}"),
    ("CORE VITALITY", 0.0, "its {weakest} clock is the lowest"),
)


def _vitality_after(golem: Golem, hours: float) -> float:
    """With each clock falling in a straight line to its end."""
    future = copy(golem.vitals)
    for clock, left in golem.hours_left().items():
        setattr(future, clock, getattr(future, clock) * clamp(1 - hours / max(left, 1e-9)))
    return future.composite


def _early_turns(golem: Golem) -> list[tuple[float, str]]:
    """Before its recorded past, it declined evenly from birth."""
    born, (recorded, _, phase) = golem.identity.born_at, golem.vitals.transitions[0]
    names = [name for _, name in PHASES]
    passed = names[: names.index(phase) + 1]
    return [(born + (recorded - born) * n / (len(passed) - 0.3), name) for n, name in enumerate(passed)]


def _phases(golem: Golem, ahead: list[tuple[float, float]]) -> list[Json]:
    turns = []
    lived = [*_early_turns(golem), *((at, phase) for at, _, phase in golem.vitals.transitions)]
    for phase, spans in groupby(lived, key=lambda turn: turn[1]):
        turns.append((next(spans)[0], phase, False))
    for phase, points in groupby(ahead, key=lambda point: phase_of(point[1])):
        if phase != turns[-1][1]:
            turns.append((next(points)[0], phase, True))
    ends = [*(at for at, _, _ in turns[1:]), ahead[-1][0]]
    return [
        {"phase": phase, "started_at": ms(at), "ended_at": ms(end), "projected": projected}
        for (at, phase, projected), end in zip(turns, ends, strict=True)
    ]


def _layers(golem: Golem, ahead: list[tuple[float, float]]) -> list[Json]:
    figures = {
        "credit": max(0.0, golem.budget.balance),
        "burn": golem.budget.burn_per_hour(golem.now),
        "drawdown": golem.portfolio.max_drawdown,
        "accuracy": golem.oracle.accuracy,
        "entries": len(golem.grimoire.live()),
        "online": sum(peer.status == "online" for peer in golem.peers),
        "peers": len(golem.peers),
        "strength": golem.mood.strength,
        "emotion": golem.mood.emotion.lower(),
        "trigger": golem.mood.trigger,
        "weakest": golem.vitals.weakest,
    }
    past = [(tick.at, tick.vitality) for tick in golem.ticks]
    layers = []
    for name, floor, cause in LAYERS:
        integrity = clamp((golem.vitals.composite - floor) / LAYER_DEPTH)
        # A breach from before its records has no date.
        course = [*past, *ahead] if past[0][1] > floor or integrity else []
        layers.append(
            {
                "name": name,
                "integrity": round(integrity, 3),
                "state": "holding" if integrity > 0.5 else "strained" if integrity else "breached",
                "cause": cause.format(**figures),
                "history": spark(clamp((value - floor) / LAYER_DEPTH) for _, value in past[-240::4]),
                "breach_at": next(
                    (ms(at) for at, value in (ahead if integrity else course) if value <= floor + 1e-4), None
                ),
            }
        )
    return layers


def mortality(golem: Golem) -> Json:
    hours = golem.life_hours
    steps = [hours * n / 200 for n in range(201)] if hours else [0.0]
    ahead = [(golem.now + step * HOUR, _vitality_after(golem, step)) for step in steps]
    horizon = hours / PACES["high"]
    ticks_an_hour = HOUR / golem.real(TYPICAL_TICK_SECONDS)
    survival = []
    for step in (horizon * n / (FAN_POINTS - 1) for n in range(FAN_POINTS if hours else 0)):
        fan = {name: round(_vitality_after(golem, step * pace), 4) for name, pace in PACES.items()}
        lasting = 1 / (1 + (step / hours) ** 6)
        luck = (1 - golem.vitals.hazard) ** (step * ticks_an_hour)
        survival.append({"at": ms(golem.now + step * HOUR), "alive": round(lasting * luck, 4), **fan})
    return {
        "phases": _phases(golem, ahead),
        "layers": _layers(golem, ahead),
        "survival": survival,
        **{f"hours_left_{name}": round(hours / pace, 2) for name, pace in PACES.items()},
        "ticks_lived": golem.tick,
        "tick_limit": HAYFLICK_TICKS,
    }
