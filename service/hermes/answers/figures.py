"""A figure in words: shown, summed, averaged or ranked."""

from collections.abc import Sequence
from statistics import mean
from typing import Final

from app import words
from golem.amounts import exact
from golem.hermes.intent import CALENDAR, OF_POSITIONS, OVER_TIME, Aggregate, Group, Intent, Rank, Topic
from golem.hermes.messages import Finding, FindingRow, FindingTone, Response
from golem.state.kinds import Money
from service.hermes.answers.booked import OURS
from service.hermes.answers.findings import MAX_ROWS, distinct, finding, response_of, tone_of
from service.hermes.answers.lookup import is_booked, tables_of
from service.hermes.answers.measures import MEASURES, Measure, Value
from service.hermes.answers.tables import Cell, Place, Table
from service.hermes.answers.wording import during, listed, named, part_of
from service.hermes.language.validity import ADDS_UP
from service.hermes.visible_golems import VisibleGolem, VisibleGolems

MAX_PERIODS: Final = 31  # rows of an answer by day, week or month
_RATIOS: Final = (Topic.WIN_RATE, Topic.PROFIT_FACTOR, Topic.EXPECTANCY, Topic.DRAWDOWN)


async def figure(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Response:
    tables = await tables_of(visible, intent, golems)
    when = during(intent.period)
    if intent.topic not in OVER_TIME and intent.period and intent.period.until and intent.by not in CALENDAR:
        when = f" at the close of {when.strip().removeprefix('in ').removeprefix('on ')}"
    name = f"{tables.name}{part_of(intent)}{when}"
    places = sorted(
        (one for one in tables.places.items() if one[1].cells),
        key=lambda one: (list(Money).index(one[0].money), *one[0][1:]),
    )
    known = {cell.golem.identity for _, table in places for cell in table.cells if cell.golem}
    unknown = [
        golem for golem in golems if golem.identity not in known and not (golem.dead and not intent.golems)
    ]
    each = intent.by in (None, Group.GOLEM) and (intent.topic not in OF_POSITIONS - ADDS_UP or intent.golems)
    lack = f"I have no {name} for {named(unknown or golems)}." if (unknown and each) or not places else ""
    findings = []
    for place, table in places:
        fellows = [
            golem
            for golem in unknown
            if golem.money is place.money and golem.granted_by(visible.caller.name) == place.owner
        ]
        owned = f"{name} ({place.owner}'s)" if place.owner and len(table.cells) > 1 else name
        findings.append(_finding(intent, owned, place, table, len(distinct(fellows))))
    notes = (*tables.notes, *([lack] if lack and findings else ()))
    return response_of(findings, text="" if findings else lack, notes=notes)


def _called(cell: Cell) -> str:
    if cell.golem is None:
        return cell.label
    return f"{cell.golem.name} ({cell.label})" if cell.label else cell.golem.name


def _caution(cell: Cell, intent: Intent) -> str:
    golem = cell.golem
    if cell.label == OURS:
        return f", {OURS}"
    if golem is None or golem.live or is_booked(intent) or intent.topic is Topic.LAST_SEEN:
        return ""
    return ", as it was at its death" if golem.dead else ", when last heard"


def _finding(intent: Intent, name: str, place: Place, table: Table, lacking: int) -> Finding:
    measure, cells = MEASURES[intent.topic], table.cells
    calendar = intent.by in CALENDAR and not intent.order
    if not calendar:
        cells = sorted(cells, key=lambda cell: cell.value, reverse=intent.order is not Rank.LOWEST)
    headline, value, subjects = _headline(
        intent, name, place.unit, Table(cells, table.total, table.remark), lacking
    )
    shown = (
        cells[-MAX_PERIODS:] if calendar else cells[: intent.limit if (intent.limit or 0) > 1 else MAX_ROWS]
    )
    whole = 1 if measure.show is words.percent else max(abs(float(cell.value)) for cell in shown) or 1
    barred = len(shown) > 1 and not any(cell.golem and cell.label for cell in shown)
    return finding(
        place.money,
        headline,
        subjects=tuple(dict.fromkeys(cell.golem.key for cell in subjects if cell.golem)),
        value=None if value is None else float(value),
        rows=tuple(_row(cell, measure, place.unit, whole if barred else None) for cell in shown),
        more=len(cells) - len(shown),
    )


def _headline(
    intent: Intent, name: str, unit: str, table: Table, lacking: int
) -> tuple[str, Value | None, Sequence[Cell]]:
    """Return the sentence, its figure, and the lines that it is about."""
    measure, cells, first = MEASURES[intent.topic], table.cells, table.cells[0]
    verb = "was" if intent.period and (intent.period.until or intent.period.moment) else "is"
    remark = f" ({table.remark})" if table.remark else ""

    def show(value: Value | None) -> str:
        return measure.text(value, unit)

    if intent.aggregate is Aggregate.AVERAGE and (counted := [cell for cell in cells if cell.summed]):
        value = mean(exact(cell.value) for cell in counted)
        noun = intent.by or ("position" if intent.topic is Topic.LEVERAGE else "Golem")
        text = (
            words.number(float(value), decimals=1)
            if intent.topic is Topic.TRADE_COUNT
            else show(round(value, 8))
        )
        return (
            f"Average {name} {verb} {text} a {noun}, over {words.count(len(counted), noun)}.",
            value,
            counted,
        )
    if len(cells) == 1 and first.golem:
        if intent.topic is Topic.LAST_SEEN:
            return f"We last heard {first.golem.name} {show(first.value)} ago.", first.value, cells
        which = f" on {first.label}" if first.label not in ("", OURS) else ""
        said = (
            f"{first.golem.name}'s {name}{which} {verb} {show(first.value)}{remark}{_caution(first, intent)}."
        )
        return said, first.value, cells
    if intent.order:
        best = [cell for cell in cells if cell.value == first.value]
        phrase = measure.least if intent.order is Rank.LOWEST else measure.most
        phrase = (
            f"tie for the {intent.order} {name}:" if best[1:] else phrase or f"has the {intent.order} {name}:"
        )
        said = f"{listed([_called(cell) for cell in best])} {phrase} {show(first.value)}"
        subjects = best if intent.limit == 1 else cells[: intent.limit]
        return f"{said}{'' if first.label else _caution(first, intent)}.", first.value, subjects
    if intent.topic is Topic.NAV and intent.by in CALENDAR:
        return f"Closing {name}, by {intent.by}; the last is {show(cells[-1].value)}.", cells[-1].value, cells
    golems = [cell.golem for cell in cells if cell.golem]
    asked = words.count(len(distinct(golems)) + lacking, "Golem")
    if table.total is not None:
        lead = f"Total {name}" if intent.topic not in _RATIOS else f"Together, {name}"
        counted_golems = {cell.golem.key for cell in cells if cell.golem and cell.summed}
        across = f"across {len(counted_golems):,} of {asked}" if golems else f"here by {intent.by}"
        return f"{lead} {verb} {show(table.total)}{remark}, {across}.", table.total, cells
    if intent.topic in ADDS_UP - OVER_TIME and golems:
        return f"None of {asked} is live, so there is no total {name}. These are the last heard.", None, cells
    if intent.topic in OF_POSITIONS - {Topic.LEVERAGE, Topic.LOAN_HEALTH}:
        return f"The {name} of {words.count(len(cells), 'position')}.", None, cells
    low, high = min(cells, key=lambda cell: cell.value), max(cells, key=lambda cell: cell.value)
    ends = f"from {show(low.value)} ({_called(low)}) to {show(high.value)} ({_called(high)})"
    return f"{name[0].upper()}{name[1:]} runs {ends}.", None, cells


def _row(cell: Cell, measure: Measure, unit: str, whole: float | None) -> FindingRow:
    golem = cell.golem
    return FindingRow(
        golem=golem.name if golem else "",
        label=cell.label,
        text=measure.text(cell.value, unit),
        value=float(cell.value),
        share=whole and abs(float(cell.value)) / whole,
        tone=tone_of(cell.value) if measure.signed else FindingTone.PLAIN,
        at=cell.at,
        stale=golem is not None and not golem.live,
        pointer=golem.on(measure.screen) if golem else None,
    )
