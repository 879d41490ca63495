"""A typed query in words, so that a misreading shows."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from typing import Final

from app import words
from golem.hermes.intent import Aggregate, Bound, Condition, Filter, Intent, Period, Topic
from service.hermes.answers.measures import MEASURES
from service.hermes.language.periods import MONTHS
from service.hermes.visible_golems import VisibleGolem

MAX_NAMED: Final = 8  # in one sentence
_NAMES: Final = {
    Topic.WHY: "reason for a trade",
    Topic.COMMANDS: "orders",
    Topic.ELEMENT: "what is selected",
    Topic.WHICH: "Golems",
    Topic.NEWS: "events",
    Topic.TRADING: "trading state",
    Topic.MAINTENANCE: "maintenance window",
}
_STATES: Final = {
    Condition.LOW_CREDIT: "low on credit",
    Condition.CONSERVATION: "in conservation",
    Condition.PAPER: "on paper",
    Condition.ACTIVE: "trading",
}
_SIGNS: Final = {"<": "under", "<=": "at most", "=": "at", ">=": "at least", ">": "over"}
_PLAIN: Final = {
    (Topic.PNL, "<"): "losing money",
    (Topic.PNL, ">"): "in profit",
    (Topic.TRADE_COUNT, "="): "without a trade",
    (Topic.EXPOSURE, "="): "without a position",
}


def listed(names: Sequence[str]) -> str:
    shown = [*names[:MAX_NAMED], f"{len(names) - MAX_NAMED:,} more"] if len(names) > MAX_NAMED else names
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def named(golems: Sequence[VisibleGolem]) -> str:
    return listed([golem.name for golem in golems])


def among(group: Sequence[VisibleGolem]) -> str:
    return group[0].name if len(group) == 1 else words.count(len(group), "Golem")


def name_of(topic: Topic) -> str:
    return MEASURES[topic].name if topic in MEASURES else _NAMES.get(topic, topic.value)


def during(period: Period | None) -> str:
    """A period as the end of a sentence, as in " in the last 3h"."""
    if period is None:
        return ""
    name = period.name
    if period.span:
        return f" in the last {name}"
    if name == "all":
        return " on record"
    if name.split()[0] in MONTHS and " to " not in name:
        return f" in {name.capitalize()}"
    lead = "from " if " to " in name else "in " if name.isdecimal() else "on " if name[4:5] == "-" else ""
    return f" {lead}{name}"


def part_of(intent: Intent) -> str:
    """Which trades or positions are meant, as in " for ETH shorts on Binance"."""
    what = " ".join(filter(None, (intent.asset, intent.side and f"{intent.side}s")))
    return (f" for {what}" if what else "") + (f" on {intent.venue}" if intent.venue else "")


def _test(test: Filter | Bound) -> str:
    if isinstance(test, Filter):
        return ("" if test.holds else "not ") + _STATES.get(test.condition, test.condition.value)
    if not test.limit and (plain := _PLAIN.get((test.topic, test.comparison))):
        return plain
    if test.topic is Topic.PNL and test.limit < 0 and test.comparison in ("<", "<="):
        return (
            f"down by {'over' if test.comparison == '<' else 'at least'} {-test.limit:,f} {test.unit}".strip()
        )
    measure = MEASURES[test.topic]
    limit = measure.text(test.limit, "") if measure.show else f"{test.limit:,f} {test.unit}".strip()
    if limit.endswith("%"):
        limit = f"{(test.limit * 100).normalize():f}%"  # as it was typed, unrounded
    return f"{_SIGNS[test.comparison]} {limit} in {measure.name}"


def described(intent: Intent) -> str:
    """Describe an intent's conditions, as in "losing money and not halted"."""
    return " and ".join(map(_test, intent.only))


def _stretch(period: Period, zone: tzinfo) -> str:
    said = during(period).strip().removeprefix("in the ").removeprefix("in ").removeprefix("on ")
    if period.span or period.since is None:
        return during(period).strip().removeprefix("in the ")
    start = datetime.fromtimestamp(period.since, zone)
    if period.name == "overnight":
        said += " (20:00 to 08:00)"
    elif period.moment or period.name.startswith("since"):
        said += f" ({start:%a} {start.day} {start:%b})"
    return f"{said}, {zone}"


def reading_of(intent: Intent, golems: Sequence[VisibleGolem], zone: tzinfo) -> str:
    what = name_of(intent.topic)
    if intent.topic in (Topic.HELP, Topic.MEANING):
        return f"{what} of {intent.text}" if intent.text else what
    if intent.measure:
        what += f" by {name_of(intent.measure)}"
    if intent.aggregate:
        lead = {Aggregate.SUM: "total", Aggregate.COUNT: "number of"}.get(intent.aggregate, intent.aggregate)
        what = f"{lead} {what}" if intent.topic is not Topic.BREAKER else f"{what} on their sum"
    names = [golem.name for golem in golems if golem.key in intent.golems]
    whom = listed([*names, *(f"#{tag}" for tag in intent.tags)]) or "all"
    if spared := named([golem for golem in golems if golem.key in intent.spared]):
        whom += f" but {spared}"
    parts = (
        what + part_of(intent),
        intent.line and _test(intent.line),
        whom,
        described(intent),
        intent.period and _stretch(intent.period, zone),
        intent.duration and words.duration(intent.duration),
        intent.by and f"by {intent.by}",
        " ".join(str(one) for one in (intent.order or (intent.limit and "latest"), intent.limit) if one),
    )
    return " · ".join(part for part in parts if isinstance(part, str) and part)
