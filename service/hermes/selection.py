"""Which Golems an intent is about. What we can't tell of a Golem is neither a yes nor a no."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Final

from app import words
from golem.alerts import LOW_CREDIT_HOURS
from golem.hermes.intent import Bound, Condition, Filter, Intent, Topic
from golem.hermes.messages import Finding
from golem.state.kinds import Money, is_agent
from golem.values import Mode, Phase
from golem.view import Trading
from service.hermes.measures import measure_of
from service.hermes.visible_golems import VisibleGolem

MAX_NAMED: Final = 8  # in one sentence


@dataclass(frozen=True)
class FilterResult:
    holds: bool | None
    why: str = ""
    at: float | None = None


@dataclass
class Chosen:
    golems: list[VisibleGolem] = field(default_factory=list)
    others: list[VisibleGolem] = field(default_factory=list)  # that fail a filter
    unknown: list[VisibleGolem] = field(default_factory=list)
    verdicts: dict[int, FilterResult] = field(default_factory=dict)


_BOUNDS: Final = {
    Condition.LOSING: Bound(Topic.PNL, False, 0),
    Condition.WINNING: Bound(Topic.PNL, True, 0),
    Condition.LOW_CREDIT: Bound(Topic.RUNWAY, False, LOW_CREDIT_HOURS),
}
_WORDS: Final = {
    Condition.LOSING: "losing money",
    Condition.WINNING: "in profit",
    Condition.LOW_CREDIT: "low on credit",
    Condition.SILENT: "out of touch",
    Condition.CONSERVATION: "in conservation",
}
_MODES: Final[dict[Condition, Callable[[VisibleGolem], bool]]] = {
    Condition.DREAMING: lambda golem: golem.state.mode is Mode.DREAMING,
    Condition.AWAKE: lambda golem: golem.state.mode is Mode.WAKING,
    Condition.DYING: lambda golem: golem.state.mode is Mode.DYING or golem.state.phase is Phase.TERMINAL,
    Condition.DEAD: lambda golem: golem.dead,
    Condition.ALIVE: lambda golem: not golem.dead,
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


def _within(bound: Bound, golem: VisibleGolem, span: float | None) -> FilterResult:
    measure = measure_of(bound.topic, span if bound.topic is Topic.PNL else None)
    value, at = measure.read(golem.state) if measure.read else (None, None)
    if value is None:
        return FilterResult(None)
    holds = value > bound.limit if bound.above else value < bound.limit
    return FilterResult(holds, f"{measure.name} {measure.show(value)}", at)


def _is(condition: Condition, golem: VisibleGolem, span: float | None) -> FilterResult:
    state, trading = golem.state, golem.view.trading
    holds: bool | None
    if condition in _BOUNDS:
        return _within(_BOUNDS[condition], golem, span)
    if condition in _MODES:
        holds = None if state.mode is None else _MODES[condition](golem)
    elif condition in (Condition.SIMULATED, Condition.REAL):
        holds = golem.money is (Money.SIMULATED if condition is Condition.SIMULATED else Money.REAL)
    elif condition in (Condition.LIVE, Condition.SILENT):
        holds = golem.live is (condition is Condition.LIVE)
    elif condition in (Condition.HALTED, Condition.TRADING):
        # Until there is evidence of a halt, it may still be trading.
        holds = None if trading is None else (trading is Trading.HALTED) is (condition is Condition.HALTED)
        holds = False if trading is Trading.STOPPED else holds
    else:
        holds = None if state.phase is None else state.phase.value == condition.value
    return FilterResult(holds, standing(golem), state.heard_at)


def _judge(test: Filter | Bound, golem: VisibleGolem, span: float | None) -> FilterResult:
    if isinstance(test, Bound):
        return _within(test, golem, span)
    verdict = _is(test.condition, golem, span)
    return FilterResult(
        None if verdict.holds is None else verdict.holds is test.holds, verdict.why, verdict.at
    )


def choose(intent: Intent, golems: Sequence[VisibleGolem]) -> Chosen:
    """Select an intent's Golems. The dead are left out unless they are named or asked for."""
    chosen = Chosen()
    with_dead = bool(intent.golems) or any(
        test in intent.only for test in (Filter(Condition.DEAD), Filter(Condition.ALIVE, False))
    )
    for golem in golems:
        named = golem.key in intent.golems or not intent.golems
        if not named or golem.key in intent.spared or (golem.dead and not with_dead):
            continue
        verdicts = [_judge(test, golem, intent.span) for test in intent.only]
        answers = {verdict.holds for verdict in verdicts}
        place = chosen.others if False in answers else chosen.unknown if None in answers else chosen.golems
        place.append(golem)
        why = ", ".join(dict.fromkeys(verdict.why for verdict in verdicts if verdict.why))
        oldest = min((verdict.at for verdict in verdicts if verdict.at), default=golem.state.heard_at)
        chosen.verdicts[golem.key] = FilterResult(place is chosen.golems, why or standing(golem), oldest)
    return chosen


def described(intent: Intent) -> str:
    """Describe an intent's filters, as in "losing money and not halted"."""

    def phrase(test: Filter | Bound) -> str:
        if isinstance(test, Filter):
            return "not " * (not test.holds) + _WORDS.get(test.condition, test.condition.value)
        measure = measure_of(test.topic, intent.span if test.topic is Topic.PNL else None)
        return f"{'over' if test.above else 'under'} {measure.show(test.limit)} of {measure.name}"

    return " and ".join(map(phrase, intent.only))


def listed(names: Sequence[str]) -> str:
    shown = [*names[:MAX_NAMED], f"{len(names) - MAX_NAMED} more"] if len(names) > MAX_NAMED else names
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def named(golems: Sequence[VisibleGolem]) -> str:
    return listed([golem.name for golem in golems])


def apart(golems: Sequence[VisibleGolem]) -> Iterator[tuple[Money, list[VisibleGolem]]]:
    """Group Golems as real, on paper and simulated: no sum or ranking holds two kinds."""
    for money in Money:
        if group := [golem for golem in golems if golem.money is money]:
            yield money, group


def finding(money: Money, headline: str, **fields: Any) -> Finding:
    """Make a finding. Paper money is labelled in its headline; whatever shows it labels simulated."""
    label = "On paper: " if money is Money.PAPER else ""
    return Finding(simulated=money is Money.SIMULATED, headline=label + headline, **fields)


def distinct(golems: Sequence[VisibleGolem]) -> list[VisibleGolem]:
    """Keep one entry for a Golem that is registered twice, preferring a link that hears it."""
    return list({golem.identity: golem for golem in sorted(golems, key=lambda one: one.live)}.values())
