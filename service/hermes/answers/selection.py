"""Which Golems an intent is about. What we can't tell of a Golem is neither a yes nor a no."""

import operator
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from app import words
from golem.alerts import LOW_CREDIT_HOURS
from golem.amounts import exact
from golem.hermes.intent import (
    EVENTS,
    FIGURES,
    OF_POSITIONS,
    OVER_TIME,
    Bound,
    Condition,
    Filter,
    Intent,
    Topic,
)
from golem.state.kinds import Money, is_agent
from golem.values import Mode, Phase
from golem.view import GolemKey, Trading
from service.hermes.answers.lookup import is_booked, tables_of
from service.hermes.answers.measures import MEASURES
from service.hermes.language.validity import OF_TRADES
from service.hermes.visible_golems import VisibleGolem, VisibleGolems


class Verdict(NamedTuple):
    holds: bool | None
    why: str = ""
    at: float | None = None


@dataclass
class Chosen:
    golems: list[VisibleGolem] = field(default_factory=list)
    others: list[VisibleGolem] = field(default_factory=list)  # that fail a condition
    unknown: list[VisibleGolem] = field(default_factory=list)
    verdicts: dict[GolemKey, Verdict] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


_COMPARE: Final = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">": operator.gt}
_MODES: Final[dict[Condition, Callable[[VisibleGolem], bool]]] = {
    Condition.DREAMING: lambda golem: golem.state.mode is Mode.DREAMING,
    Condition.AWAKE: lambda golem: golem.state.mode is Mode.WAKING,
    Condition.DYING: lambda golem: golem.state.mode is Mode.DYING or golem.state.phase is Phase.TERMINAL,
}
_MONEY: Final = {
    Condition.SIMULATED: Money.SIMULATED,
    Condition.PAPER: Money.PAPER,
    Condition.REAL: Money.REAL,
}


def standing(golem: VisibleGolem) -> str:
    """Describe a Golem's status, as in "declining, halted"."""
    state, trading = golem.state, golem.view.trading
    if golem.dead:
        return "dead"
    parts = [
        state.phase,
        state.mode in (Mode.DREAMING, Mode.DYING) and state.mode,
        trading in (Trading.HALTED, Trading.HALT_SENT, Trading.STOPPED) and words.word(trading),
        trading is Trading.ACTIVE and is_agent(state) and "trading",
        not golem.live and f"link {golem.view.link.status}",
    ]
    return ", ".join(part for part in parts if isinstance(part, str)) or "nothing heard yet"


def _is(condition: Condition, golem: VisibleGolem) -> bool | None:
    state, trading = golem.state, golem.view.trading
    if condition is Condition.DEAD:
        return None if state.heard_at is None else golem.dead
    if condition in _MODES:
        return None if state.heard_at is None else _MODES[condition](golem)
    if condition in _MONEY:
        return golem.money is _MONEY[condition]
    if condition is Condition.DOWN:
        return None if golem.moment and not golem.moment.watched else not golem.live
    if condition is Condition.LOW_CREDIT:
        return None if state.runway_hours is None else state.runway_hours < LOW_CREDIT_HOURS
    if trading is not None and condition is Condition.HALTED:
        return trading is Trading.HALTED
    if trading is not None and condition is Condition.ACTIVE:
        return trading in (Trading.ACTIVE, Trading.HALT_SENT)  # until there is evidence, it may be trading
    return (
        None
        if state.phase is None or condition in (Condition.HALTED, Condition.ACTIVE)
        else state.phase.value == condition.value
    )


async def _within(
    visible: VisibleGolems, bound: Bound, intent: Intent, golems: Sequence[VisibleGolem], notes: list[str]
) -> dict[GolemKey, Verdict]:
    """Judge each Golem by a limit. One with several such figures, as of positions, passes by any."""
    asked = Intent(topic=bound.topic, period=intent.period if bound.topic in OVER_TIME else None)
    if bound.topic in OF_TRADES | OF_POSITIONS and intent.topic not in FIGURES | {
        Topic.POSITIONS,
        Topic.TRADES,
    }:
        asked = Intent(
            topic=bound.topic, period=asked.period, asset=intent.asset, venue=intent.venue, side=intent.side
        )
    tables, measure = await tables_of(visible, asked, golems), MEASURES[bound.topic]
    notes += tables.notes
    found: defaultdict[GolemKey, list[Verdict]] = defaultdict(list)
    for place, table in tables.places.items():
        if bound.unit and bound.unit != place.unit and (bound.unit, place.unit) != ("USDC", "USD"):
            continue
        for cell in table.cells:
            if cell.golem and cell.label != "an earlier life" and cell.golem.money is place.money:
                holds = _COMPARE[bound.comparison](exact(cell.value), bound.limit)
                why = f"{tables.name} {measure.text(cell.value, place.unit)} {cell.label}".strip()
                found[cell.golem.key].append(Verdict(holds, why, cell.at))
    return {key: max(some, key=lambda verdict: bool(verdict.holds)) for key, some in found.items()}


def addressed(intent: Intent, golems: Sequence[VisibleGolem]) -> list[VisibleGolem]:
    """Select by name and tag. The dead count where they are named or asked for, and in the past."""
    past = intent.topic in EVENTS | {Topic.TRADES, Topic.WHY} or is_booked(intent)
    everybody = intent.topic is Topic.WHICH and not intent.only
    with_dead = past or everybody or Filter(Condition.DEAD) in intent.only
    keys, tags, spared = set(intent.golems), set(intent.tags), set(intent.spared)
    return [
        golem
        for golem in golems
        if golem.key not in spared
        and (
            golem.key in keys
            or (
                (with_dead or not golem.dead)
                and (not (keys or tags) or not tags.isdisjoint(golem.listing.tags))
            )
        )
    ]


async def choose(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Chosen:
    chosen, golems = Chosen(), addressed(intent, golems)
    bounds = [test for test in intent.only if isinstance(test, Bound)]
    judged = [await _within(visible, bound, intent, golems, chosen.notes) for bound in bounds]
    for golem in golems:
        verdicts = [some.get(golem.key, Verdict(None)) for some in judged]
        for test in intent.only:
            if isinstance(test, Filter):
                holds = _is(test.condition, golem)
                verdicts.append(
                    Verdict(
                        holds if holds is None else holds is test.holds, standing(golem), golem.state.heard_at
                    )
                )
        answers = {verdict.holds for verdict in verdicts}
        place = chosen.others if False in answers else chosen.unknown if None in answers else chosen.golems
        place.append(golem)
        why = ", ".join(dict.fromkeys(verdict.why for verdict in verdicts if verdict.why))
        oldest = min((verdict.at for verdict in verdicts if verdict.at), default=golem.state.heard_at)
        chosen.verdicts[golem.key] = Verdict(place is chosen.golems, why, oldest)
    return chosen
