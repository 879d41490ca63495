"""Runs a typed query. Every figure that Hermes gives comes from here."""

import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Final

from msgspec.structs import replace

from app import words
from golem.extension.command import Perspective
from golem.glossary import TERMS
from golem.hermes.intent import ORDERS, Intent, Pick, Topic
from golem.hermes.messages import FindingRow, QuotedText, Response, Subject
from golem.state.kinds import is_agent
from service.hermes import history_answers, state_answers
from service.hermes.figures import figure
from service.hermes.measures import FROM_LEDGER, MEASURES, measure_of, reported
from service.hermes.proposals import propose
from service.hermes.selection import choose, described, named
from service.hermes.visible_golems import VisibleGolem, VisibleGolems

Run = Callable[[VisibleGolems, Intent, Sequence[VisibleGolem]], Awaitable[Response]]

_QUERIES: Final[dict[Topic, Run]] = {
    **dict.fromkeys(MEASURES, figure),
    Topic.STATUS: state_answers.status,
    Topic.MOOD: state_answers.mood,
    Topic.STRATEGY: state_answers.strategy,
    Topic.POSITIONS: state_answers.positions,
    Topic.PERMITS: state_answers.permits,
    Topic.ALERTS: state_answers.alerts,
    Topic.TRADES: history_answers.trades,
    Topic.WHY: history_answers.why,
    Topic.NEWS: history_answers.news,
    Topic.LESSONS: history_answers.lessons,
    Topic.DREAMS: history_answers.dreams,
    Topic.COMMANDS: history_answers.commands,
}
_PICKS: Final = {Pick.LEAST: "lowest", Pick.MOST: "highest", Pick.EACH: ""}
_NAMES: Final = {Topic.WHY: "reason for a trade", Topic.COMMANDS: "orders", Topic.ELEMENT: "what is selected"}
_RAW: Final = re.compile(r"(.*_)?at")  # a time, which is only a number here
HELP: Final = (
    "I answer from what your Golems report and from our record: credit, NAV, P&L, costs, vitality, mood, "
    "positions, trades and their reasons, permits, alerts, news, lessons and dreams. I can propose to halt, "
    "resume, wake, cancel a permit or pass on your words. You confirm each."
)


def examples(golems: Sequence[VisibleGolem]) -> tuple[str, ...]:
    name = next((golem.name for golem in golems if not golem.dead), "it")
    return ("Who runs out of credit first?", f"Why did {name} sell?", "Halt everything that is losing money")


def reading_of(intent: Intent, golems: Sequence[VisibleGolem]) -> str:
    what = _NAMES.get(intent.topic, intent.topic.value)
    if intent.topic in MEASURES:
        measure = measure_of(intent.topic, intent.span)
        asked = [golem.state for golem in golems if golem.key in intent.golems or not intent.golems]
        if all(is_agent(state) and reported(measure, state)[0] is None for state in asked) and asked:
            measure = FROM_LEDGER.get(intent.topic, measure)
        what = f"{_PICKS.get(intent.pick, intent.pick)} {measure.name}".strip()
    if intent.topic in (Topic.HELP, Topic.MEANING):
        return what
    whom = named([golem for golem in golems if golem.key in intent.golems]) or "all"
    if spared := named([golem for golem in golems if golem.key in intent.spared]):
        whom += f" but {spared}"
    period = intent.span and intent.topic is not Topic.PNL and f"last {words.duration(intent.span)}"
    return " · ".join(
        part for part in (what, whom, described(intent), period) if isinstance(part, str) and part
    )


async def run(visible: VisibleGolems, intent: Intent, about: Subject | None = None) -> Response:
    """Answer an intent from a fresh view: a model may have taken its time and a grant may have ended."""
    golems = visible.golems()
    chosen = choose(intent, golems)
    if intent.topic is Topic.HELP:
        response = Response(text=HELP, suggestions=examples(golems))
    elif intent.topic is Topic.MEANING:
        term = TERMS[intent.text]
        pointers = tuple(one.on(term.screen) for one in golems[:1] if term.screen)
        response = Response(text=term.meaning, pointers=pointers)
    elif intent.topic in ORDERS:
        response = propose(intent, chosen)
    elif intent.topic is Topic.WHICH and (chosen.golems or chosen.others):
        response = state_answers.which(intent, chosen)
    elif not chosen.golems:
        response = Response(text=f"I know of no Golem of yours that is {described(intent) or 'alive'}.")
    elif intent.topic is Topic.ELEMENT and about:
        response = await _element(visible, about, chosen.golems[0])
    else:
        response = await _QUERIES.get(intent.topic, state_answers.status)(visible, intent, chosen.golems)
    unknown = [f"I can't tell that of {named(chosen.unknown)}."] * bool(chosen.unknown)
    return replace(
        response, intent=intent, reading=reading_of(intent, golems), notes=(*response.notes, *unknown)
    )


async def _element(visible: VisibleGolems, about: Subject, golem: VisibleGolem) -> Response:
    kind, _, item = (about.topic or "").partition(":")
    if kind == "trade":
        reasons = await history_answers.why(
            visible, Intent(topic=Topic.WHY, text=history_answers.BY_ID + item), [golem]
        )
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
    return state_answers.report(
        [golem],
        lambda _: (f"What {golem.name}'s screen held when you opened this.", rows),
        text=term.meaning if term else "",
        quotes=(*quotes, *prose[:2]),
    )
