"""Answers that are one figure for each Golem: shown, ranked or summed."""

from collections.abc import Sequence
from typing import Final, NamedTuple

from app import words
from golem.hermes.intent import Intent, Pick
from golem.hermes.talk import Finding, Response, Row, Tone
from golem.history import Series
from service.hermes.choosing import apart, named
from service.hermes.measures import Measure, covers, measure_of
from service.hermes.sight import Seen, Sight

MAX_ROWS: Final = 12
BUCKETS: Final = 240  # a span starts on a bucket's edge, so this is how exact it is


class Reading(NamedTuple):
    golem: Seen
    value: float
    at: float | None


async def figure(sight: Sight, intent: Intent, golems: Sequence[Seen]) -> Response:
    measure = measure_of(intent.topic, intent.span)
    name, notes = measure.name, []
    if measure.read:
        found = [measure.read(golem.state) for golem in golems]
        if intent.span and not covers(intent.topic, intent.span):
            notes.append(f"I have no figure for just the last {words.duration(intent.span)}. This is {name}.")
    else:
        span = intent.span or words.DAY
        name = f"{name} over {words.duration(span)}"
        curves = await sight.history(golems, Series(str(measure.flow), span, BUCKETS))
        sums = [[value for value in curve.values if value is not None] for curve in curves]
        found = [(sum(one) if one else None, g.state.heard_at) for one, g in zip(sums, golems, strict=True)]
        partial = [g for g, c in zip(golems, curves, strict=True) if c.gaps or None in c.values[:2]]
        if partial:
            notes.append(f"Our record of {named(partial)} covers only part of that time.")
    readings = {
        golem.key: Reading(golem, value, at)
        for golem, (value, at) in zip(golems, found, strict=True)
        if value is not None
    }
    findings = tuple(
        _finding(simulated, measure, name, intent.pick, known, len(group))
        for simulated, group in apart(golems)
        if (known := [readings[golem.key] for golem in group if golem.key in readings])
    )
    unknown = [golem for golem in golems if golem.key not in readings]
    lack = f"I have no {name} for {named(unknown)}." if unknown else ""
    if intent.pick is Pick.TOTAL and not measure.adds_up and len(readings) > 1:
        notes.append(f"A total of {name} would mean nothing, so here is each.")
    return Response(
        text="" if findings else lack,
        findings=findings,
        notes=(*notes, *[lack] * bool(lack and findings)),
        pointers=tuple(row.pointer for finding in findings for row in finding.rows[:1] if row.pointer),
    )


def _finding(
    simulated: bool, measure: Measure, name: str, pick: Pick, readings: list[Reading], asked: int
) -> Finding:
    if pick in (Pick.BEST, Pick.WORST):
        pick = Pick.MOST if measure.high_is_good is (pick is Pick.BEST) else Pick.LEAST
    readings = sorted(readings, key=lambda one: one.value, reverse=pick is not Pick.LEAST)
    first, last = readings[0], readings[-1]
    subjects = [one.golem for one in readings]
    value: float | None = first.value
    if len(readings) == 1:
        headline = f"{first.golem.name}'s {name} is {measure.show(value)}{_caution(first)}."
    elif pick in (Pick.LEAST, Pick.MOST):
        subjects = [one.golem for one in readings if one.value == value]
        end, phrase = ("lowest", measure.least) if pick is Pick.LEAST else ("highest", measure.most)
        phrase = f"tie for the {end} {name}:" if len(subjects) > 1 else phrase or f"has the {end} {name}:"
        headline = f"{named(subjects)} {phrase} {measure.show(value)}{_caution(first)}."
    elif measure.adds_up:
        # As in `status`, an old figure is shown but not summed.
        live = [one.value for one in readings if one.golem.live]
        value = sum(live) if live else None
        count = words.count(asked, "Golem")
        headline = f"Total {name} is {measure.show(value)}, across {len(live)} of {count}."
        if not live:
            headline = f"None of {count} is live, so there is no total {name}. These are the last heard."
    else:
        value = None
        headline = (
            f"{name[0].upper()}{name[1:]} runs from {measure.show(last.value)} ({last.golem.name}) "
            f"to {measure.show(first.value)} ({first.golem.name})."
        )
    largest = max(abs(one.value) for one in readings)
    whole = 1 if measure.show is words.percent else largest or 1
    rows = tuple(
        Row(
            golem=one.golem.name,
            text=measure.show(one.value),
            value=one.value,
            share=abs(one.value) / whole if len(readings) > 1 else None,
            tone=tone_of(one.value) if measure.signed else Tone.PLAIN,
            at=one.at,
            stale=not one.golem.live,
            pointer=one.golem.on(measure.screen),
        )
        for one in readings[:MAX_ROWS]
    )
    return Finding(
        simulated=simulated,
        headline=headline,
        subjects=tuple(golem.key for golem in subjects),
        value=value,
        rows=rows,
        more=len(readings) - len(rows),
    )


def _caution(reading: Reading) -> str:
    golem = reading.golem
    return "" if golem.live else ", as it was at its death" if golem.dead else ", when last heard"


def tone_of(gain: float | None) -> Tone:
    return Tone.PLAIN if not gain else Tone.GOOD if gain > 0 else Tone.BAD
