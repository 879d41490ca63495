"""Which parts of a query go together. A rule's query and a model's pass the same check."""

from typing import Final

from golem.hermes.intent import (
    CALENDAR,
    EVENTS,
    FIGURES,
    IN_WORDS,
    OF_POSITIONS,
    ORDERS,
    OVER_TIME,
    Aggregate,
    Bound,
    Group,
    Intent,
    Topic,
)
from service.hermes.language.refusals import Unsupported

# Figures that are sums over trades, and so can be had of any part of the trades.
OF_TRADES: Final = OVER_TIME - {Topic.COST, Topic.DEPOSITS, Topic.WITHDRAWALS, Topic.DRAWDOWN}
ADDS_UP: Final = OVER_TIME | {
    Topic.EXPOSURE,
    Topic.UNREALISED,
    Topic.NAV,
    Topic.CASH,
    Topic.BALANCE,
    Topic.BURN,
}
_OF_ASSETS: Final = OF_TRADES | OF_POSITIONS | {Topic.POSITIONS, Topic.TRADES, Topic.WHY}
_LOGS: Final = EVENTS | {Topic.TRADES, Topic.WHY, Topic.ALERTS, Topic.LESSONS, Topic.DREAMS, Topic.COMMANDS}
_NO_PAST: Final = (Topic.LOAN_HEALTH, Topic.SHARPE, Topic.LAST_SEEN, Topic.AGE)
_COUNTED: Final = EVENTS | {Topic.WHICH, Topic.POSITIONS, Topic.ALERTS, Topic.BREAKERS, Topic.PERMITS}
_RANKED_BY: Final = {
    Topic.TRADES: (Topic.PNL, Topic.VOLUME),
    Topic.WHY: (Topic.PNL, Topic.VOLUME),
    Topic.POSITIONS: (Topic.EXPOSURE, Topic.UNREALISED, Topic.LEVERAGE),
}


def groups_of(topic: Topic) -> set[Group]:
    if topic in OF_TRADES:
        return set(Group)
    if topic in OVER_TIME or topic is Topic.NAV:
        return {Group.GOLEM, Group.TAG, *CALENDAR}
    if topic in (Topic.EXPOSURE, Topic.UNREALISED):
        return {Group.GOLEM, Group.TAG, Group.ASSET, Group.VENUE}
    return {Group.GOLEM, Group.TAG} if topic in ADDS_UP else {Group.GOLEM} if topic in FIGURES else set()


def _period_fits(intent: Intent, bounded: set[Topic]) -> bool:
    period, topic = intent.period, intent.topic
    if period is None or topic in _LOGS:
        return True
    if topic in OVER_TIME or bounded & OVER_TIME or intent.by in CALENDAR:
        return not period.moment
    if topic in _NO_PAST or topic in ORDERS:
        return False
    if topic in FIGURES:  # as it stood at a moment, or at the close of a period
        return period.moment or period.until is not None or period.name == "today"
    return topic in (Topic.POSITIONS, Topic.WHICH, Topic.STATUS) and (period.moment or period.name == "today")


def checked(intent: Intent) -> Intent:
    """Return the query, or refuse one with a part that its answer would pass over."""
    topic, name = intent.topic, intent.topic.replace("_", " ")
    bounded = {one.topic for one in intent.only if isinstance(one, Bound)}
    about = {topic} if topic is not Topic.WHICH and topic not in ORDERS else bounded
    name = name if about == {topic} else "that"
    if (part := intent.asset or intent.venue or intent.side) and not about & _OF_ASSETS:
        raise Unsupported(f"I can't give {name} for {part} alone.")
    if intent.side in ("buy", "sell") and about & (OF_POSITIONS | {Topic.POSITIONS}):
        raise Unsupported("I can't answer that: a position is long or short, and a trade a buy or a sale.")
    if intent.by and intent.by not in groups_of(topic):
        raise Unsupported(f"I can't give {name} by {intent.by}.")
    if not _period_fits(intent, bounded):
        raise Unsupported(f"I can't give {name} for that time.")
    if intent.order and (
        topic in IN_WORDS or (not intent.by and intent.measure not in _RANKED_BY.get(topic, ()))
    ):
        raise Unsupported(f"I can't rank {name} that way.")
    if intent.limit and not intent.order and topic not in _LOGS:
        raise Unsupported(f"I can't tell which {name} are the latest.")
    if intent.aggregate is Aggregate.COUNT and topic not in _COUNTED:
        raise Unsupported(f"I can't count {name}.")
    if intent.aggregate is Aggregate.AVERAGE and (
        topic not in FIGURES - IN_WORDS or topic in OF_POSITIONS - ADDS_UP - {Topic.LEVERAGE}
    ):
        raise Unsupported(f"I can't answer that: an average of {name} would mean nothing.")
    if intent.aggregate is Aggregate.SUM and topic not in ADDS_UP | {Topic.BREAKER}:
        raise Unsupported(f"I can't answer that: a total of {name} would mean nothing.")
    return intent
