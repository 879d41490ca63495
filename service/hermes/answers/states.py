"""Answers from the state: how Golems stand and feel, and which of them meet a condition."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Final

from app import words
from app.spectre.words import feeling
from golem.extension.command import Control
from golem.hermes.intent import Intent, Topic
from golem.hermes.messages import FindingRow, FindingTone, QuotedText, Response
from golem.state.kinds import is_agent
from golem.values import Mode, Phase
from golem.view import Trading
from service.hermes.answers.findings import HOME, distinct, report, row, tone_of
from service.hermes.answers.measures import MEASURES, OWN, unit_of
from service.hermes.answers.selection import Chosen, standing
from service.hermes.answers.wording import among, described, during, named, part_of
from service.hermes.visible_golems import VisibleGolem, VisibleGolems

_TRADING: Final = {
    Trading.ACTIVE: "trading, not halted",
    Trading.HALT_SENT: "sent a halt, which it has not confirmed",
    Trading.HALTED: "halted",
    Trading.STOPPED: "stopped, so nothing guards its positions",
}
_NOTABLE: Final = ("dying", "terminal", "halted", "halt sent", "stopped", "dreaming", "dead")
_VITALS: Final = (Topic.VITALITY, Topic.RUNWAY, Topic.BALANCE, Topic.NAV, Topic.PNL)


def _concern(golem: VisibleGolem) -> FindingTone:
    if golem.state.mode is Mode.DYING or golem.state.phase is Phase.TERMINAL:
        return FindingTone.BAD
    troubled = golem.state.phase is Phase.DECLINING or golem.view.trading is not Trading.ACTIVE
    return FindingTone.WARNING if troubled or not golem.live else FindingTone.PLAIN


def _vitals(golem: VisibleGolem) -> Iterable[FindingRow]:
    state, agent = golem.state, is_agent(golem.state)
    for topic in _VITALS:
        measure = MEASURES[topic]
        value, at = (measure.read or OWN[topic, words.DAY])(state)
        unit, name = unit_of(state), "24-hour P&L" if topic is Topic.PNL else measure.name
        if (value is None and agent and topic is not Topic.NAV) or (golem.dead and topic is Topic.RUNWAY):
            continue
        tone = tone_of(value) if measure.signed else FindingTone.PLAIN
        number = None if value is None else float(value)
        yield row(golem, measure.screen, measure.text(value, unit), at, label=name, value=number, tone=tone)
    if agent and (held := state.performance.positions) is not None:
        at = state.performance.time_of("positions")
        yield row(golem, "soma.portfolio", f"{len(held):,}", at, label="open positions", value=len(held))


async def status(_: VisibleGolems, __: Intent, golems: Sequence[VisibleGolem]) -> Response:
    def tell(group: list[VisibleGolem]) -> tuple[str, list[FindingRow]]:
        if len(group) == 1:
            golem = group[0]
            if golem.state.heard_at is None:
                return f"Nothing has been heard from {golem.name} yet.", []
            mood = "" if golem.dead else feeling(golem.state)
            headline = f"{golem.name} is {standing(golem)}{f'; its mood is {mood}' if mood else ''}."
            return headline, list(_vitals(golem)) if len(golems) == 1 else [summary(golem)]
        tally = Counter(word for golem in group for word in standing(golem).split(", "))
        counts = "".join(f", {tally[word]} {word}" for word in _NOTABLE if word in tally)
        worst = sorted(group, key=lambda golem: (golem.live, golem.state.vitality.composite or 0))
        living = [golem for golem in distinct(group) if not golem.dead]
        headline = f"{sum(golem.live for golem in living)} of {len(living)} reporting{counts}."
        return headline, [summary(golem) for golem in worst]

    def summary(golem: VisibleGolem) -> FindingRow:
        vitality = golem.state.vitality
        text = f"vitality {words.percent(vitality.composite)}"
        at = vitality.time_of("composite")
        if is_agent(golem.state):
            worth = golem.state.performance.worth
            text = f"NAV {MEASURES[Topic.NAV].text(worth.amount if worth else None, unit_of(golem.state))}"
            at = worth.at if worth else None
        return row(
            golem, HOME, text, at, label=standing(golem), value=vitality.composite, tone=_concern(golem)
        )

    return report(golems, tell) if golems[1:] else report(golems, tell, pointers=(golems[0].on(HOME),))


def which(intent: Intent, chosen: Chosen) -> Response:
    what = described(intent) + part_of(intent) + during(intent.period)
    past = intent.period is not None and (intent.period.moment or intent.period.until is not None)

    def tell(group: list[VisibleGolem]) -> tuple[str, list[FindingRow]]:
        fits = [golem for golem in group if chosen.verdicts[golem.key].holds]
        verb = (("is", "are"), ("was", "were"))[past][len(fits) > 1]
        if not intent.only:
            headline = f"{words.count(len(fits), 'Golem')}: {named(fits)}."
        elif fits:
            headline = f"{named(fits)} {verb} {what}: {len(fits):,} of {len(group):,}."
        else:
            headline = f"None of {words.count(len(group), 'Golem')} {verb} {what}."
        verdicts = ((golem, chosen.verdicts[golem.key]) for golem in fits)
        return headline, [row(golem, HOME, one.why or standing(golem), one.at) for golem, one in verdicts]

    return report([*chosen.golems, *chosen.others], tell, counts=True)


def _word(topic: Topic, golem: VisibleGolem) -> tuple[str | None, float | None]:
    state, view = golem.state, golem.view
    if topic is Topic.MOOD:
        return feeling(state), state.mood.at
    if golem.dead:
        return "dead", state.heard_at
    if topic is Topic.LINK and golem.moment and not golem.moment.watched:
        return None, None
    if topic is Topic.LINK:
        return "up" if golem.live else f"down ({view.link.status})", state.heard_at
    if topic is Topic.TRADING:
        return view.trading and _TRADING[view.trading], state.heard_at
    return state.phase or ("alive" if state.heard_at and is_agent(state) else None), state.heard_at


async def in_words(_: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Response:
    """Answer for a figure that is a word: the phase, the mood, the link or the state of trading."""
    topic, when = intent.topic, during(intent.period)
    name = "trading state" if topic is Topic.TRADING else topic.value
    screen = "hearth.status" if topic is Topic.LINK else HOME

    def tell(group: list[VisibleGolem]) -> tuple[str, list[FindingRow]]:
        said = ((golem, *_word(topic, golem)) for golem in group)
        rows = [row(golem, screen, word, at) for golem, word, at in said if word]
        if not rows:
            return f"I have no {name} for {named(group)}{when}.", rows
        if len(group) > 1:
            tally = Counter(one.text for one in rows).most_common()
            counts = "; ".join(f"{count:,} {word}" for word, count in tally)
            return f"The {name} of {len(rows):,} of {among(group)}{when}: {counts}.", rows
        golem, verb = group[0], "was" if group[0].moment else "is"
        subject = f"{golem.name}'s mood" if topic is Topic.MOOD else golem.name
        if topic is Topic.LINK and not golem.live and not golem.dead and golem.view.link.reason:
            return f"{subject} {verb} {rows[0].text}{when}: {golem.view.link.reason.rstrip('.')}.", rows
        old = "" if golem.live or golem.dead or topic is Topic.LINK else ", when last heard"
        return f"{subject} {verb} {rows[0].text}{when}{old}.", rows

    trigger = golems[0].state.mood.trigger if len(golems) == 1 and topic is Topic.MOOD else None
    quotes = (QuotedText(f"What stirred {golems[0].name}", trigger),) if trigger else ()
    return report(golems, tell, quotes=quotes)


async def strategy(visible: VisibleGolems, _: Intent, golems: Sequence[VisibleGolem]) -> Response:
    def tell(group: list[VisibleGolem]) -> tuple[str, list[FindingRow]]:
        rows = [
            row(golem, "command.steer", words.word(family), golem.state.identity.time_of("strategy_family"))
            for golem in group
            if (family := golem.state.identity.strategy_family)
        ]
        return f"The strategy of {among(group)}." if rows else f"I have no strategy for {named(group)}.", rows

    helm = (await visible.fetch(golems[0], Control())).value if len(golems) == 1 and golems[0].live else None
    return report(golems, tell, quotes=(QuotedText("In its own words", helm.strategy),) if helm else ())


async def permits(_: VisibleGolems, __: Intent, golems: Sequence[VisibleGolem]) -> Response:
    def tell(group: list[VisibleGolem]) -> tuple[str, list[FindingRow]]:
        rows = [
            row(
                golem,
                "command.steer",
                permit.id,
                permit.at,
                label=" ".join(filter(None, (words.word(permit.action_kind), permit.value_limit))),
                pointer=golem.on("command.steer", "permit", permit.id),
            )
            for golem in group
            for permit in golem.state.open_permits
        ]
        return f"{among(group)}: {words.count(len(rows), 'open permit') if rows else 'no open permit'}.", rows

    return report(golems, tell)
