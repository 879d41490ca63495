"""Answers from the state: how Golems stand, feel and are invested, and what waits for attention."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any, Final

from app import words
from app.spectre.words import feeling
from golem.alerts import Severity
from golem.amounts import USD, format_amount
from golem.extension.command import Control
from golem.extension.soma import Portfolio
from golem.hermes.intent import Intent, Topic
from golem.hermes.messages import FindingRow, FindingTone, QuotedText, Response
from golem.state.kinds import is_agent
from golem.values import Mode, Phase
from golem.view import Trading
from service.hermes.figures import MAX_ROWS, tone_of
from service.hermes.measures import MEASURES, reported
from service.hermes.selection import Chosen, apart, described, distinct, finding, named, standing
from service.hermes.visible_golems import VisibleGolem, VisibleGolems

HOME: Final = "hearth.overview"
_NOTABLE: Final = ("dying", "terminal", "halted", "halt sent", "stopped", "dreaming", "dead")
_VITALS: Final = (Topic.VITALITY, Topic.RUNWAY, Topic.BALANCE, Topic.NAV, Topic.PNL)


def row(golem: VisibleGolem, screen: str, text: str, at: float | None, **more: Any) -> FindingRow:
    more.setdefault("pointer", golem.on(screen))
    return FindingRow(golem=golem.name, text=text, at=at, stale=not golem.live, **more)


def report(
    golems: Sequence[VisibleGolem],
    tell: Callable[[list[VisibleGolem]], tuple[str, Sequence[FindingRow]]],
    **more: Any,
) -> Response:
    """Build a response. `tell` gives the headline and the rows, once for each kind of money."""
    findings = []
    for money, group in apart(golems):
        headline, rows = tell(group)
        shown = {row.golem for row in rows}
        findings.append(
            finding(
                money,
                headline,
                subjects=tuple(golem.key for golem in group if golem.name in shown or len(golems) == 1),
                rows=tuple(rows[:MAX_ROWS]),
                more=max(len(rows) - MAX_ROWS, 0),
            )
        )
    more.setdefault("pointers", tuple(r.pointer for one in findings for r in one.rows[:1] if r.pointer))
    return Response(findings=tuple(findings), **more)


def among(group: Sequence[VisibleGolem]) -> str:
    return group[0].name if len(group) == 1 else words.count(len(group), "Golem")


def _concern(golem: VisibleGolem) -> FindingTone:
    if golem.state.mode is Mode.DYING or golem.state.phase is Phase.TERMINAL:
        return FindingTone.BAD
    troubled = golem.state.phase is Phase.DECLINING or golem.view.trading is not Trading.ACTIVE
    return FindingTone.WARNING if troubled or not golem.live else FindingTone.PLAIN


def _vitals(golem: VisibleGolem) -> Iterable[FindingRow]:
    state, agent = golem.state, is_agent(golem.state)
    for topic in _VITALS:
        measure = MEASURES[topic]
        value, unit, at = reported(measure, state)
        if (value is None and agent and topic is not Topic.NAV) or (golem.dead and topic is Topic.RUNWAY):
            continue
        tone = tone_of(value) if measure.signed else FindingTone.PLAIN
        yield row(
            golem, measure.screen, measure.text(value, unit), at, label=measure.name, value=value, tone=tone
        )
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
            nav, unit, at = reported(MEASURES[Topic.NAV], golem.state)
            text = f"NAV {MEASURES[Topic.NAV].text(nav, unit)}"
        return row(
            golem, HOME, text, at, label=standing(golem), value=vitality.composite, tone=_concern(golem)
        )

    return report(golems, tell, **({"pointers": (golems[0].on(HOME),)} if len(golems) == 1 else {}))


def which(intent: Intent, chosen: Chosen) -> Response:
    what = described(intent) or "there"

    def tell(group: list[VisibleGolem]) -> tuple[str, list[FindingRow]]:
        fits = [golem for golem in group if chosen.verdicts[golem.key].holds]
        if len(group) == 1 and intent.golems:
            headline = f"Yes, {group[0].name} is {what}." if fits else f"No, {group[0].name} is not {what}."
            headline, fits = headline.replace("is not not", "is"), group
        elif fits:
            verb = "is" if len(fits) == 1 else "are"
            headline = f"{named(fits)} {verb} {what}: {len(fits)} of {len(group)}."
        else:
            headline = f"None of {words.count(len(group), 'Golem')} is {what}."
        verdicts = ((golem, chosen.verdicts[golem.key]) for golem in fits)
        return headline, [row(golem, HOME, verdict.why, verdict.at) for golem, verdict in verdicts]

    return report([*chosen.golems, *chosen.others], tell)


async def mood(_: VisibleGolems, __: Intent, golems: Sequence[VisibleGolem]) -> Response:
    def tell(group: list[VisibleGolem]) -> tuple[str, list[FindingRow]]:
        felt = [(golem, word) for golem in group if (word := feeling(golem.state))]
        rows = [row(golem, HOME, word, golem.state.mood.at) for golem, word in felt]
        if not felt:
            return f"I have no mood for {named(group)}.", rows
        if len(group) == 1:
            return f"{group[0].name}'s mood is {felt[0][1]}.", rows
        tally = Counter(word for _, word in felt)
        return f"Moods: {', '.join(f'{word} ({count})' for word, count in tally.most_common(6))}.", rows

    trigger = golems[0].state.mood.trigger if len(golems) == 1 else None
    return report(
        golems, tell, quotes=(QuotedText(f"What stirred {golems[0].name}", trigger),) if trigger else ()
    )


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


async def positions(visible: VisibleGolems, _: Intent, golems: Sequence[VisibleGolem]) -> Response:
    fuller = await visible.fetch(golems[0], Portfolio()) if len(golems) == 1 and golems[0].live else None

    def holding(
        golem: VisibleGolem,
        name: str,
        amounts: tuple[Decimal | float | None, ...],
        at: float | None,
        unit: str = USD,
    ) -> FindingRow:
        worth, pnl = amounts
        text = format_amount(worth, unit) + (
            "" if pnl is None else f" ({format_amount(pnl, unit, signed=True)})"
        )
        value = None if worth is None else float(worth)
        return row(golem, "soma.portfolio", text, at, label=name, value=value, tone=tone_of(pnl))

    def held(golem: VisibleGolem) -> list[FindingRow]:
        if fuller and fuller.value:
            return [
                holding(golem, f"{one.name} · {one.protocol}", (one.value_usd, one.pnl_usd), fuller.at)
                for one in fuller.value.positions
            ]
        at = golem.state.performance.time_of("positions")
        unit = worth.unit if (worth := golem.state.performance.worth) else ""
        return [
            holding(golem, f"{one.side or ''} {one.asset}".strip(), (one.value, one.pnl), at, unit)
            if one.asset and one.value_usdc is None
            else holding(
                golem, f"{one.protocol or '?'} {one.position_type or ''}", (one.value_usdc, one.pnl_usdc), at
            )
            for one in golem.state.performance.positions or ()
        ]

    def tell(group: list[VisibleGolem]) -> tuple[str, list[FindingRow]]:
        rows = sorted((one for golem in group for one in held(golem)), key=lambda one: -(one.value or 0))
        known = [golem for golem in group if golem.state.performance.positions is not None]
        if not (rows or known):
            return f"I have no positions for {named(group)}.", rows
        verb = "hold" if len(known) > 1 else "holds"
        return f"{among(known or group)} {verb} {words.count(len(rows), 'position')}.", rows

    return report(golems, tell)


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


async def alerts(visible: VisibleGolems, _: Intent, golems: Sequence[VisibleGolem]) -> Response:
    raised = visible.alerts().open

    def tell(group: list[VisibleGolem]) -> tuple[str, list[FindingRow]]:
        rows, alerted = [], set[int]()
        for alert in raised:
            if touched := [golem for golem in group if golem.key in alert.golems]:
                tone = FindingTone.BAD if alert.severity is Severity.CRITICAL else FindingTone.WARNING
                text = f"{alert.severity.label} {alert.id}"
                rows.append(row(touched[0], HOME, text, alert.opened_at, label=alert.title, tone=tone))
                alerted.update(alert.golems)
        count = words.count(len(rows), "open alert") if rows else "no open alert"
        ailing = [
            golem for golem in group if _concern(golem) is not FindingTone.PLAIN and golem.key not in alerted
        ]
        rows += [
            row(golem, HOME, standing(golem), golem.state.heard_at, tone=_concern(golem)) for golem in ailing
        ]
        return f"{among(group)}: {count}." + f" Keep an eye on {named(ailing)}." * bool(ailing), rows

    return report(golems, tell)
