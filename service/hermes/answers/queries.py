"""Runs a typed query. Every figure that Hermes gives comes from here."""

import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Final

from msgspec.structs import replace

from app import words
from golem.extension.command import Perspective
from golem.glossary import TERMS
from golem.hermes.intent import (
    CALENDAR,
    EVENTS,
    IN_WORDS,
    ORDERS,
    OVER_TIME,
    Aggregate,
    Bound,
    Group,
    Intent,
    Topic,
)
from golem.hermes.messages import FindingRow, QuotedText, Response, Subject
from service.hermes.answers import events, holdings, records, states, trades
from service.hermes.answers.figures import figure
from service.hermes.answers.findings import report
from service.hermes.answers.lookup import is_booked
from service.hermes.answers.measures import MEASURES
from service.hermes.answers.proposals import propose
from service.hermes.answers.selection import addressed, choose
from service.hermes.answers.slices import is_slice
from service.hermes.answers.wording import described, named, reading_of
from service.hermes.language.periods import ALL_TIME, rolling
from service.hermes.visible_golems import VisibleGolem, VisibleGolems

Run = Callable[[VisibleGolems, Intent, Sequence[VisibleGolem]], Awaitable[Response]]

_QUERIES: Final[dict[Topic, Run]] = {
    **dict.fromkeys(MEASURES, figure),
    **dict.fromkeys(IN_WORDS, states.in_words),
    **dict.fromkeys(EVENTS, events.events),
    Topic.STATUS: states.status,
    Topic.STRATEGY: states.strategy,
    Topic.PERMITS: states.permits,
    Topic.POSITIONS: holdings.positions,
    Topic.ALERTS: events.alerts,
    Topic.BREAKERS: events.breakers,
    Topic.TRADES: trades.trades,
    Topic.WHY: trades.why,
    Topic.LESSONS: records.lessons,
    Topic.DREAMS: records.dreams,
    Topic.COMMANDS: records.commands,
}
_LOGS: Final = EVENTS | {Topic.TRADES, Topic.WHY, Topic.ALERTS, Topic.LESSONS, Topic.DREAMS, Topic.COMMANDS}
_RAW: Final = re.compile(r"(.*_)?at")  # a time, which is only a number here
HELP: Final = (
    "I answer from what your Golems report and from our record: profit, fees and the rest of the books, for "
    "any period, asset or venue; NAV, cash, credit and vitality; positions, trades and their reasons; alerts "
    "and what happened. I can propose a halt, a resume, a breaker or a maintenance window, or pass on your "
    "words. You confirm each. I answer only when I follow every word."
)


def examples(golems: Sequence[VisibleGolem]) -> tuple[str, ...]:
    name = next((golem.name for golem in golems if not golem.dead), "it")
    return ("Who made the most last week?", f"Why did {name} sell?", "Halt everything that is losing money")


def with_period(intent: Intent, now: float) -> Intent:
    """Give a period to a question that needs one and names none. The answer then names it."""
    topics = [intent.topic, *(test.topic for test in intent.only if isinstance(test, Bound))]
    topic = next((one for one in topics if one in OVER_TIME), intent.topic)
    if intent.period:
        return intent
    plain = not is_slice(intent) and intent.by in (None, Group.GOLEM, Group.TAG)
    if (topic is Topic.PNL and plain and intent.aggregate is not Aggregate.SUM) or (
        topic is Topic.NEWS and not intent.limit
    ):
        return replace(intent, period=rolling(words.DAY, now))
    if (topic in (Topic.DRAWDOWN, Topic.WIN_RATE) and plain) or (intent.by is Group.DAY and not intent.order):
        return replace(intent, period=rolling(30 * words.DAY, now))
    dated = topic in OVER_TIME | EVENTS | {Topic.TRADES} or intent.by in CALENDAR
    return replace(intent, period=ALL_TIME) if dated or (topic is Topic.ALERTS and intent.limit) else intent


def _moment(intent: Intent) -> float | None:
    """The past moment at which the Golems are to be seen, if the question is about one."""
    measured = any(isinstance(test, Bound) and test.topic in OVER_TIME for test in intent.only)
    if not intent.period or intent.topic in _LOGS or is_booked(intent) or measured:
        return None
    return intent.period.since if intent.period.moment else intent.period.until


async def run(visible: VisibleGolems, intent: Intent, about: Subject | None = None) -> Response:
    """Answer an intent from a fresh view: a model may have taken its time and a grant may have ended."""
    golems, asked = visible.golems(), intent
    intent, notes = with_period(intent, visible.now), list[str]()
    if intent.topic is Topic.HELP:
        response = Response(text=HELP, suggestions=examples(golems))
    elif intent.topic is Topic.MEANING:
        term = TERMS[intent.text]
        pointers = tuple(one.on(term.screen) for one in golems[:1] if term.screen)
        response = Response(text=term.meaning, pointers=pointers)
    else:
        seen = golems
        if (at := _moment(intent)) is not None:
            seen = await visible.as_they_were(addressed(replace(intent, topic=Topic.NEWS), golems), at)
            moments = [golem.moment for golem in seen if golem.moment]
            if oldest := max(moments, key=lambda moment: moment.age or 0, default=None):
                notes.append(f"From our record: {oldest.note}.")
        response = await _answer(visible, intent, seen, about, notes)
    reading = reading_of(intent, golems, visible.zone)
    return replace(
        response, intent=asked, reading=reading, notes=tuple(dict.fromkeys((*response.notes, *notes)))
    )


async def _answer(
    visible: VisibleGolems,
    intent: Intent,
    golems: Sequence[VisibleGolem],
    about: Subject | None,
    notes: list[str],
) -> Response:
    chosen = await choose(visible, intent, golems)
    notes += chosen.notes
    if chosen.unknown:
        notes.append(f"I can't tell that of {named(chosen.unknown)}.")
    if intent.topic in ORDERS:
        return propose(intent, chosen, str(visible.zone))
    if intent.topic is Topic.WHICH and (chosen.golems or chosen.others):
        return states.which(intent, chosen)
    if not chosen.golems:
        return Response(text=f"I know of no Golem of yours that is {described(intent) or 'alive'}.")
    if intent.topic is Topic.ELEMENT and about:
        return await _element(visible, about, chosen.golems[0])
    return await _QUERIES.get(intent.topic, states.status)(visible, intent, chosen.golems)


async def _element(visible: VisibleGolems, about: Subject, golem: VisibleGolem) -> Response:
    kind, _, item = (about.topic or "").partition(":")
    if kind == "trade":
        reasons = await trades.why(visible, Intent(topic=Topic.WHY, text=item), [golem])
        if reasons.findings:
            return reasons
    remarks = (await visible.fetch(golem, Perspective())).value
    remark = remarks and remarks.on(about.topic or "")
    rows = [
        FindingRow(golem=golem.name, label=words.word(name), text=value, at=about.at, stale=not golem.live)
        for name, value in about.facts
        if not _RAW.fullmatch(name) and len(value) < 40
    ]
    prose = [
        QuotedText(words.word(name), value)
        for name, value in about.facts
        if len(value) >= 40 and " " in value
    ]
    quotes = [QuotedText(f"{golem.name} has said", remark.text)] if remark else []
    term = TERMS.get(kind) or TERMS.get(about.name.lower())
    return report(
        [golem],
        lambda _: (f"What {golem.name}'s screen held when you opened this.", rows),
        text=term.meaning if term else "",
        quotes=(*quotes, *prose[:2]),
    )
