"""Figures over a period, from the books. One that a Golem sends for that very period comes first."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Final

from golem.amounts import exact, exact_sum
from golem.books.queries import Books, By, Doubt, Line, Report
from golem.books.rolling import rolling, rolling_profit
from golem.hermes.intent import CALENDAR, Group, Intent, Period, Topic
from golem.state.kinds import Money
from golem.view import GolemKey
from service.hermes.answers.findings import distinct
from service.hermes.answers.measures import MEASURES, OWN, unit_of
from service.hermes.answers.tables import Cell, Place, Tables
from service.hermes.answers.wording import listed, named
from service.hermes.visible_golems import MAX_HISTORIES, VisibleGolem, VisibleGolems

OURS: Final = "by our books"
_NAMELESS: Final = {Group.TAG: "no tag", Group.REASON: "no reason given"}
_NOUGHT: Final = (
    *(Topic.REALISED, Topic.FEES, Topic.GAS, Topic.DEPOSITS, Topic.WITHDRAWALS),
    *(Topic.TRADE_COUNT, Topic.VOLUME, Topic.PNL),
)


def last_instant(period: Period | None) -> float | None:
    return math.nextafter(period.until, 0) if period and period.until else None


def label_of(key: str, by: Group) -> str:
    if by is Group.MONTH:
        return key[:7]
    return f"week of {key}" if by is Group.WEEK else key or _NAMELESS.get(by, "unnamed")


def doubts_of(report: Report, topic: Topic) -> list[str]:
    """Say what may be missing. A sum of trades needs no NAV, so only some doubts touch it."""
    needs_nav = topic in (Topic.PNL, Topic.NAV, Topic.DRAWDOWN)
    found = (doubt for book in report.books for doubt in book.total.doubts)
    doubts = list(
        dict.fromkeys(one.words for one in found if needs_nav or one in (Doubt.GAP, Doubt.NO_RESULT))
    )
    if needs_nav and any(book.total.begun for book in report.books):
        doubts.append("our record of a NAV begins within that time")
    return [f"The books are incomplete: {'; '.join(doubts)}."] if doubts else []


def add_noughts(tables: Tables, intent: Intent, golems: Sequence[VisibleGolem], owner: str) -> None:
    """Give a nought to each Golem that was heard and has no trades, where that is what it comes to."""
    if intent.topic not in _NOUGHT or intent.by not in (None, Group.GOLEM):
        return
    found = {
        cell.golem.key: place for place, table in tables.places.items() for cell in table.cells if cell.golem
    }
    counted = {golem.identity for golem in golems if golem.key in found}
    for golem in distinct(golems):
        if golem.identity not in counted and golem.state.heard_at is not None and not golem.dead:
            worth = golem.state.performance.worth
            unit = "" if MEASURES[intent.topic].show else worth.unit if worth else unit_of(golem.state)
            table = tables.at(Place(golem.money, golem.granted_by(owner), unit))
            table.cells.append(Cell(Decimal(0), golem, at=golem.state.heard_at))
            table.total = table.total or Decimal(0)


async def booked(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Tables:
    period, by, topic = intent.period, intent.by or Group.GOLEM, intent.topic
    if period and period.span and by is Group.GOLEM and (topic, period.span) in OWN:
        own = {golem.key: OWN[topic, period.span](golem.state) for golem in golems if golem.live}
        if any(value is not None for value, _ in own.values()):
            return await _own(visible, intent, golems, period.span)
    if by in (Group.ASSET, Group.REASON) and topic is Topic.PNL:
        topic = Topic.REALISED  # the books keep what is unrealised by Golem only
    keys = tuple(golem.key for golem in golems)
    since = period.since if period else None
    if period and period.span and (topic, period.span) in OWN:
        since = rolling(keys, period.span, visible.now).since  # as `status` and Portfolio take it
    report = await visible.books(
        Books(golems=keys, since=since, until=last_instant(period), zone=visible.zone, by=By(by))
    )
    measure, by_key = MEASURES[topic], {golem.key: golem for golem in golems}
    ours = period and period.span and (topic, period.span) in OWN
    tables = Tables(f"{measure.name} {OURS}" if ours else measure.name, notes=doubts_of(report, topic))
    for book in report.books if measure.booked else ():
        mixes = topic is Topic.TRADE_COUNT and by is Group.GOLEM
        place = Place(book.money, book.granted_by, "" if mixes else book.unit)
        for line in book.lines:
            if measure.booked and (value := measure.booked(line)) is not None:
                tables.at(place).cells.append(_cell(value, line, by, by_key))
        if measure.booked and place in tables.places and (total := measure.booked(book.total)) is not None:
            table = tables.at(place)
            table.total = exact_sum([exact(total), exact(table.total or 0)]) if mixes else total
    if topic is Topic.TRADE_COUNT:
        _join_units(tables)
        add_noughts(tables, intent, golems, visible.caller.name)
    if topic is Topic.PNL and any(
        one.profit is None and one.result for book in report.books for one in book.lines
    ):
        tables.notes.append("Where a Golem tells only its NAV, profit is the change in that, less payments.")
    if by is Group.TAG and any(len(golem.listing.tags) > 1 for golem in golems):
        tables.notes.append("A Golem with several tags is in the line of each, and once in the total.")
    return tables


def _cell(value: Decimal | float, line: Line, by: Group, golems: dict[GolemKey, VisibleGolem]) -> Cell:
    if by is not Group.GOLEM:
        return Cell(value, label=label_of(line.key, by), at=line.until if by not in CALENDAR else None)
    golem = golems[line.golems[0]]
    at = min(line.until, golem.state.heard_at or line.until)
    return Cell(value, golem, "an earlier life" if line.life else "", at)


def _join_units(tables: Tables) -> None:
    """Make one count of a Golem's trades in several units."""
    for table in tables.places.values():
        joined: dict[object, Cell] = {}
        for cell in table.cells:
            key = (cell.golem and cell.golem.key, "" if cell.golem else cell.label)
            earlier = joined.get(key)
            joined[key] = (
                earlier._replace(value=int(earlier.value) + int(cell.value), label="") if earlier else cell
            )
        table.cells = list(joined.values())


async def _own(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem], span: float) -> Tables:
    """Take each Golem's own figure, and ours where it sends none. Say both where they differ."""
    measure, read = MEASURES[intent.topic], OWN[intent.topic, span]
    own = {golem.key: found for golem in golems if golem.live and (found := read(golem.state))[0] is not None}
    asked = [golem for golem in golems if golem.key not in own or len(golems) <= MAX_HISTORIES]
    question = rolling(tuple(golem.key for golem in asked), span, visible.now, visible.zone)
    report = await visible.books(question)
    lines: dict[int, tuple[Money, str, Line]] = {}
    for book in reversed(report.books):
        lines |= {line.golems[0]: (book.money, book.unit, line) for line in book.lines if not line.life}
    tables, once, apart = Tables(measure.name), {golem.key for golem in distinct(golems)}, []
    ours = [golem for golem in golems if golem.key not in own and golem.key in lines]
    for golem in golems:
        money, unit, line = lines.get(golem.key) or (golem.money, "", None)
        worth = golem.state.performance.worth
        if golem.key in own:
            value, at = own[golem.key]
            money, unit = golem.money, worth.unit if worth else unit_of(golem.state)
            profit = line and rolling_profit(question, report, golem.key, worth, paper=golem.state.paper)
            if intent.topic is Topic.PNL and profit and profit.differs_from(float(value or 0)):
                apart.append(f"{golem.name} {measure.text(profit.amount, unit)}")
        else:
            value, at = (measure.booked(line) if line and measure.booked else None), golem.state.heard_at
        if value is not None:
            place = Place(money, golem.granted_by(visible.caller.name), "" if measure.show else unit)
            label = "" if golem.key in own else OURS
            tables.at(place).cells.append(Cell(value, golem, label, at, golem.key in once))
    if intent.topic is Topic.PNL:
        for table in tables.places.values():
            table.total = exact_sum(exact(cell.value) for cell in table.cells if cell.summed)
    if apart:
        tables.notes.append(f"Those are the Golems' own figures. Our books have {listed(apart)}.")
    if doubted := [golem for golem in ours if lines[golem.key][2].begun or not lines[golem.key][2].complete]:
        tables.notes.append(f"Our books of {named(doubted)} are incomplete for that time.")
    return tables
