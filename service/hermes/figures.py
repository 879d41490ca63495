"""Answers that are one figure for each Golem: shown, ranked or summed."""

import time
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial
from typing import Final, NamedTuple

from app import words
from golem.amounts import exact, exact_sum
from golem.fleet import is_old, nav_lifetime
from golem.hermes.intent import Intent, Pick, Topic
from golem.hermes.messages import Finding, FindingRow, FindingTone, Response
from golem.history import Series, Trades
from golem.ledger.queries import Sums
from golem.ledger.tally import TradeTally
from golem.state.kinds import Money, is_agent
from service.hermes.measures import FROM_LEDGER, MEASURES, Measure, covers, measure_of, reported
from service.hermes.selection import apart, distinct, finding, named
from service.hermes.visible_golems import MAX_HISTORIES, VisibleGolem, VisibleGolems

MAX_ROWS: Final = 12
BUCKETS: Final = 240  # a span starts on a bucket's edge, so this is how exact it is


class FigureReading(NamedTuple):
    golem: VisibleGolem
    value: Decimal | float
    unit: str  # empty for the measure's own
    at: float | None


class FigureReadings(NamedTuple):
    name: str
    found: list[FigureReading]
    notes: list[str]


async def figure(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Response:
    measure = measure_of(intent.topic, intent.span)
    if measure.read:
        own = _reported(measure, intent, golems)
    elif measure.tallied:
        own = await _tallied(visible, measure, intent.span or words.DAY, golems)
    else:
        own = await _flowed(visible, measure, intent.span or words.DAY, golems)
    findings, notes = list(_findings(measure, own, intent.pick, golems)), own.notes
    unknown = _without(golems, own.found)
    agents = [golem for golem in unknown if is_agent(golem.state)]
    if measure.read and intent.topic in FROM_LEDGER and 0 < len(agents) <= MAX_HISTORIES:
        ours = await _tallied(visible, FROM_LEDGER[intent.topic], intent.span, agents)
        findings += _findings(FROM_LEDGER[intent.topic], ours, intent.pick, agents)
        notes = [*(notes if own.found or not ours.found else ()), *(ours.notes if ours.found else ())]
        unknown = _without(unknown, ours.found)
    lack = f"I have no {own.name} for {named(unknown)}." if unknown else ""
    if intent.pick is Pick.TOTAL and not measure.adds_up and len(own.found) > 1:
        notes.append(f"A total of {own.name} would mean nothing, so here is each.")
    return Response(
        text="" if findings else lack,
        findings=tuple(findings),
        notes=(*notes, lack) if lack and findings else tuple(notes),
        pointers=tuple(row.pointer for one in findings for row in one.rows[:1] if row.pointer),
    )


def ledger_notes(golems: Sequence[VisibleGolem], sums: Sequence[Sums]) -> list[str]:
    """Say what the Golems' sums may lack."""
    pairs, notes = list(zip(golems, sums, strict=True)), []
    if gapped := [golem for golem, one in pairs if one.gaps]:
        notes.append(f"Our record of {named(gapped)} has a gap, so there may be more.")
    if reborn := [golem for golem, one in pairs if one.other_lives]:
        notes.append(f"Trades of an earlier life of {named(reborn)} are left out.")
    return notes


def _without(golems: Sequence[VisibleGolem], readings: Sequence[FigureReading]) -> list[VisibleGolem]:
    known = {reading.golem.key for reading in readings}
    return [golem for golem in golems if golem.key not in known]


def _reported(measure: Measure, intent: Intent, golems: Sequence[VisibleGolem]) -> FigureReadings:
    figures = ((golem, *reported(measure, golem.state)) for golem in golems)
    found = [FigureReading(golem, value, unit, at) for golem, value, unit, at in figures if value is not None]
    if intent.span and not covers(intent.topic, intent.span):
        note = f"I have no figure for just the last {words.duration(intent.span)}. This is {measure.name}."
        return FigureReadings(measure.name, found, [note])
    return FigureReadings(measure.name, found, [])


async def _tallied(
    visible: VisibleGolems, measure: Measure, span: float | None, golems: Sequence[VisibleGolem]
) -> FigureReadings:
    sums = await visible.sums(golems, Trades(since=time.time() - span if span else None))
    found = []
    for golem, one in zip(golems, sums, strict=True):
        tallies = {line.unit: line.tally for line in one.totals}
        if not measure.in_its_unit and golem.state.heard_at is not None:
            tallies = {"": TradeTally.sum(tallies.values())}  # only its counts are read
        for unit, tally in tallies.items():
            if measure.tallied and (value := measure.tallied(tally)) is not None:
                found.append(
                    FigureReading(golem, value, unit if measure.in_its_unit else "", golem.state.heard_at)
                )
    period = f"over {words.duration(span)}" if span else "on record"
    return FigureReadings(f"{measure.name} {period}", found, ledger_notes(golems, sums))


async def _flowed(
    visible: VisibleGolems, measure: Measure, span: float, golems: Sequence[VisibleGolem]
) -> FigureReadings:
    curves = await visible.history(golems, Series(str(measure.flow), span, BUCKETS))
    found, partly = [], []
    for golem, curve in zip(golems, curves, strict=True):
        if values := [value for value in curve.values if value is not None]:
            found.append(FigureReading(golem, sum(values), "", golem.state.heard_at))
        if curve.gaps or None in curve.values[:2]:
            partly.append(golem)
    notes = [f"Our record of {named(partly)} covers only part of that time."] if partly else []
    return FigureReadings(f"{measure.name} over {words.duration(span)}", found, notes)


def _findings(
    measure: Measure, readings: FigureReadings, pick: Pick, golems: Sequence[VisibleGolem]
) -> Iterator[Finding]:
    """Make a finding for each kind of money and unit. A total is also of one owner, as in `status`."""
    summed = measure.adds_up and pick in (Pick.EACH, Pick.TOTAL)
    for money, group in apart(golems):
        parts: dict[tuple[str, str], list[FigureReading]] = {}
        for one in readings.found:
            if one.golem.money is money:
                parts.setdefault((one.golem.listing.owner if summed else "", one.unit), []).append(one)
        owners = {owner for owner, _ in parts}
        for (owner, unit), part in parts.items():
            elsewhere = {one.golem.key for one in readings.found if one.unit != unit}
            elsewhere -= {one.golem.key for one in part}
            asked = [one for one in group if owner in ("", one.listing.owner) and one.key not in elsewhere]
            name = f"{readings.name} ({owner}'s)" if len(owners) > 1 and len(part) > 1 else readings.name
            yield _finding(money, measure, name, pick, part, len(distinct(asked)))


def _counts_in_total(measure: Measure, golem: VisibleGolem) -> bool:
    """Whether a figure is summed. As in `status`, an old one is not; past trades don't grow old."""
    state = golem.state
    old = measure is MEASURES[Topic.NAV] and is_old(state.performance.worth, nav_lifetime(state), time.time())
    return measure.tallied is not None or (golem.live and not old)


def _finding(
    money: Money, measure: Measure, name: str, pick: Pick, readings: list[FigureReading], asked: int
) -> Finding:
    if pick in (Pick.BEST, Pick.WORST):
        pick = Pick.MOST if measure.high_is_good is (pick is Pick.BEST) else Pick.LEAST
    readings = sorted(readings, key=lambda one: one.value, reverse=pick is not Pick.LEAST)
    first, last = readings[0], readings[-1]
    show = partial(measure.text, unit=first.unit)
    subjects = [one.golem for one in readings]
    value: Decimal | float | None = first.value
    if len(readings) == 1:
        headline = f"{first.golem.name}'s {name} is {show(value)}{_caution(first)}."
    elif pick in (Pick.LEAST, Pick.MOST):
        subjects = [one.golem for one in readings if one.value == value]
        end, phrase = ("lowest", measure.least) if pick is Pick.LEAST else ("highest", measure.most)
        phrase = f"tie for the {end} {name}:" if len(subjects) > 1 else phrase or f"has the {end} {name}:"
        headline = f"{named(subjects)} {phrase} {show(value)}{_caution(first)}."
    elif measure.adds_up:
        counted = {golem.key for golem in distinct(subjects) if _counts_in_total(measure, golem)}
        live = [exact(one.value) for one in readings if one.golem.key in counted]
        value = exact_sum(live) if live else None
        count = words.count(asked, "Golem")
        headline = f"Total {name} is {show(value)}, across {len(live)} of {count}."
        if not live:
            headline = f"None of {count} is live, so there is no total {name}. These are the last heard."
    else:
        value = None
        headline = (
            f"{name[0].upper()}{name[1:]} runs from {show(last.value)} ({last.golem.name}) "
            f"to {show(first.value)} ({first.golem.name})."
        )
    largest = max(abs(float(one.value)) for one in readings)
    whole = 1 if measure.show is words.percent else largest or 1
    rows = tuple(
        FindingRow(
            golem=one.golem.name,
            text=show(one.value),
            value=float(one.value),
            share=abs(float(one.value)) / whole if len(readings) > 1 else None,
            tone=tone_of(one.value) if measure.signed else FindingTone.PLAIN,
            at=one.at,
            stale=not one.golem.live,
            pointer=one.golem.on(measure.screen),
        )
        for one in readings[:MAX_ROWS]
    )
    return finding(
        money,
        headline,
        subjects=tuple(golem.key for golem in subjects),
        value=None if value is None else float(value),
        rows=rows,
        more=len(readings) - len(rows),
    )


def _caution(reading: FigureReading) -> str:
    golem = reading.golem
    return "" if golem.live else ", as it was at its death" if golem.dead else ", when last heard"


def tone_of(gain: Decimal | float | None) -> FindingTone:
    return FindingTone.PLAIN if not gain else FindingTone.GOOD if gain > 0 else FindingTone.BAD
