"""Finds a figure wherever it is kept: in the books, the ledger, the positions or a Golem's state."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from golem.amounts import exact, exact_sum
from golem.fleet import is_old, nav_lifetime
from golem.hermes.intent import CALENDAR, OF_POSITIONS, OVER_TIME, Group, Intent, Topic
from service.hermes.answers.booked import booked
from service.hermes.answers.findings import distinct
from service.hermes.answers.holdings import held_figures, with_cash
from service.hermes.answers.measures import MEASURES, unit_of
from service.hermes.answers.slices import is_slice, sliced
from service.hermes.answers.tables import Cell, Place, Tables
from service.hermes.language.validity import ADDS_UP, OF_TRADES
from service.hermes.visible_golems import MAX_HISTORIES, VisibleGolem, VisibleGolems


def is_booked(intent: Intent) -> bool:
    """Whether the books answer it. They also hold the NAV at the close of each day."""
    closed = intent.period is not None and intent.period.until is not None
    return intent.topic in OVER_TIME or (intent.topic is Topic.NAV and (closed or intent.by in CALENDAR))


async def tables_of(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Tables:
    if intent.topic in OF_TRADES and is_slice(intent):
        return await sliced(visible, intent, golems)
    if is_booked(intent):
        return await booked(visible, intent, golems)
    if intent.topic in OF_POSITIONS:
        return await held_figures(visible, intent, golems)
    if (
        intent.topic is Topic.CASH
        and sum(one.state.performance.cash is None for one in golems) <= MAX_HISTORIES
    ):
        lacking = [with_cash(visible, one) for one in golems if one.state.performance.cash is None]
        filled = {one.key: one for one in await asyncio.gather(*lacking)}
        golems = [filled.get(one.key, one) for one in golems]
    return _reported(visible, intent, golems)


def _reported(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Tables:
    """Read a figure off each state. As in `status`, a total holds no old figure and no double."""
    measure, adds_up = MEASURES[intent.topic], intent.topic in ADDS_UP
    tables, once = Tables(measure.name), {golem.key for golem in distinct(golems)}
    for golem in golems:
        state = golem.state
        value, at = measure.read(state) if measure.read else (None, None)
        if value is None:
            continue
        now = golem.moment.judged_at if golem.moment else visible.now
        old = intent.topic in (Topic.NAV, Topic.CASH) and is_old(
            state.performance.worth, nav_lifetime(state), now
        )
        owner = golem.granted_by(visible.caller.name) if adds_up and not intent.order else ""
        place = Place(golem.money, owner, "" if measure.show else unit_of(state))
        tables.at(place).cells.append(
            Cell(value, golem, "", at, golem.live and not old and golem.key in once)
        )
    for table in tables.places.values() if adds_up else ():
        summed = [cell for cell in table.cells if cell.summed]
        table.total = exact_sum(exact(cell.value) for cell in summed) if summed else None
        if intent.by is Group.TAG:
            tags: defaultdict[str, list[Cell]] = defaultdict(list)
            for cell in summed:
                for tag in (cell.golem and cell.golem.listing.tags) or ["no tag"]:
                    tags[tag].append(cell)
            if len(summed) < len(table.cells):
                tables.notes.append(f"Left out: {len(table.cells) - len(summed):,} not live, old or double.")
            table.cells = [
                Cell(
                    exact_sum(exact(one.value) for one in some),
                    label=tag,
                    at=min(one.at or 0 for one in some),
                )
                for tag, some in tags.items()
            ]
    return tables
