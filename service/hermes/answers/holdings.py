"""Positions, and their figures, from the same sums as the `positions` verb."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace as rebuilt
from decimal import Decimal
from typing import Final, NamedTuple

from msgspec.structs import replace

from app import words
from golem.amounts import exact, exact_sum, format_amount
from golem.exposure import HeldPosition, exposure
from golem.extension.soma import Portfolio
from golem.fleet import assess
from golem.hermes.intent import Group, Intent, Rank, Topic
from golem.hermes.messages import FindingRow, Response
from golem.state import Position
from golem.view import GolemKey
from service.hermes.answers.findings import report, row, tone_of
from service.hermes.answers.measures import MEASURES, Value
from service.hermes.answers.tables import Cell, Place, Tables
from service.hermes.answers.wording import among, during, listed, named, part_of
from service.hermes.names import base_of, is_asset
from service.hermes.visible_golems import MAX_HISTORIES, VisibleGolem, VisibleGolems

_FIELDS: Final = {
    Topic.UNREALISED: "pnl",
    Topic.STOP: "stop_price",
    Topic.LIQUIDATION_PRICE: "liquidation_price",
    Topic.LEVERAGE: "leverage",
    Topic.ENTRY_PRICE: "entry_price",
}
_IN_PORTFOLIO: Final = (Topic.LOAN_HEALTH, Topic.LIQUIDATION_PRICE)


class Holding(NamedTuple):
    golem: VisibleGolem
    held: HeldPosition
    health: float | None

    @property
    def label(self) -> str:
        venue = self.held.position.protocol
        return " ".join(filter(None, (self.held.side, self.held.instrument, venue and f"· {venue}")))

    def figure(self, topic: Topic) -> Value | None:
        if topic is Topic.EXPOSURE:
            return None if self.held.notional is None else self.held.notional.copy_abs()
        return self.health if topic is Topic.LOAN_HEALTH else getattr(self.held.position, _FIELDS[topic])


async def _detailed(
    visible: VisibleGolems, golem: VisibleGolem, healths: dict[tuple[GolemKey, str | None], float | None]
) -> VisibleGolem:
    """Put a Golem's portfolio in place of its snapshot's positions, which name no asset and no loan."""
    portfolio = (await visible.fetch(golem, Portfolio())).value if golem.live else None
    if portfolio is None:
        return golem
    positions = tuple(
        Position(
            protocol=one.protocol,
            position_type=one.kind,
            value_usdc=one.value_usd,
            pnl_usdc=one.pnl_usd,
            id=one.id,
            asset=one.name,
            liquidation_price=None if one.liquidation_price is None else exact(one.liquidation_price),
        )
        for one in portfolio.positions
        if one.kind != "cash"
    )
    healths |= {(golem.key, one.id): one.health for one in portfolio.positions}
    state = replace(golem.state, performance=replace(golem.state.performance, positions=positions))
    return rebuilt(golem, view=replace(golem.view, state=state))


async def with_cash(visible: VisibleGolems, golem: VisibleGolem) -> VisibleGolem:
    """Fill in the cash of a Golem that lists it only in its portfolio."""
    performance = golem.state.performance
    if performance.cash is not None or not golem.live or golem.moment:
        return golem
    portfolio = (await visible.fetch(golem, Portfolio())).value
    amounts = [one.value_usd for one in portfolio.positions if one.kind == "cash"] if portfolio else []
    if not amounts or None in amounts:
        return golem
    performance = replace(performance, cash=exact_sum(exact(amount or 0) for amount in amounts))
    return rebuilt(golem, view=replace(golem.view, state=replace(golem.state, performance=performance)))


def _nameless(golem: VisibleGolem) -> bool:
    return any(not one.asset for one in golem.state.performance.positions or ())


async def _holdings(
    visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]
) -> tuple[list[Holding], list[str]]:
    """Return the positions that an intent selects, and notes on what they leave out."""
    healths: dict[tuple[GolemKey, str | None], float | None] = {}
    by_key, notes = {golem.key: golem for golem in golems}, []
    by_asset = intent.asset or intent.by is Group.ASSET
    wanted = [one for one in golems if _nameless(one) and one.moment is None]
    if (by_asset or intent.topic in _IN_PORTFOLIO or len(golems) == 1) and len(wanted) <= MAX_HISTORIES:
        by_key |= {
            one.key: one
            for one in await asyncio.gather(*(_detailed(visible, one, healths) for one in wanted))
        }
    if intent.asset and (unnamed := [one for one in by_key.values() if _nameless(one)]):
        notes.append(f"I can't tell which assets {named(unnamed)} hold{'s' if len(unnamed) == 1 else ''}.")
    now = min(
        (one.moment.judged_at for one in golems if one.moment and one.moment.watched), default=visible.now
    )
    members = [assess(one.listing, one.view, None, 0, now, visible.caller.name) for one in by_key.values()]
    found = []
    for group in exposure(members, now):
        notes += [f"Of the Golems, {listed(group.caveats)}."] if group.caveats and len(golems) > 1 else []
        for held in group.positions:
            key = held.member.listing.key
            if (
                held.position.size != 0
                and (not intent.asset or is_asset(held.instrument, intent.asset))
                and intent.venue.lower() in ("", held.venue.lower())
                and intent.side in ("", held.side)
            ):
                found.append(Holding(by_key[key], held, healths.get((key, held.position.id))))
    if intent.side and any(
        not one.side for golem in golems for one in golem.state.performance.positions or ()
    ):
        notes.append("It counts only positions that state their side.")
    return found, notes


def _groups(holding: Holding, by: Group) -> Sequence[str]:
    if by is Group.TAG:
        return holding.golem.listing.tags or ["no tag"]
    asset = holding.held.asset if holding.held.position.size is not None else base_of(holding.held.asset)
    return [{Group.ASSET: asset, Group.VENUE: holding.held.venue}.get(by, holding.golem.name)]


async def held_figures(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Tables:
    holdings, notes = await _holdings(visible, intent, golems)
    topic, asker = intent.topic, visible.caller.name
    tables = Tables(MEASURES[topic].name, notes=notes)
    valued = [(one, value) for one in holdings if (value := one.figure(topic)) is not None]
    if topic is not Topic.LOAN_HEALTH and (lacking := len(holdings) - len(valued)):
        notes.append(
            f"No {tables.name} is stated for {lacking:,} of {words.count(len(holdings), 'position')}."
        )
    if topic not in (Topic.EXPOSURE, Topic.UNREALISED):
        for one, value in valued:
            tables.at(Place(one.golem.money, "", "")).cells.append(
                Cell(value, one.golem, one.label, one.held.at)
            )
        return tables
    by = intent.by or Group.GOLEM
    groups: defaultdict[Place, defaultdict[str, list[Holding]]] = defaultdict(lambda: defaultdict(list))
    summed: defaultdict[Place, list[Holding]] = defaultdict(list)
    for one, _ in valued:
        place = Place(one.golem.money, one.golem.granted_by(asker), one.held.unit)
        summed[place] += [one] if one.held.is_summed else []
        for name in _groups(one, by) if one.held.is_summed or by is Group.GOLEM else ():
            groups[place][name].append(one)

    def total(some: Sequence[Holding], side: str | None = None) -> Decimal:
        return exact_sum(exact(one.figure(topic) or 0) for one in some if side in (None, one.held.side))

    def sides(some: Sequence[Holding], unit: str) -> str:
        if topic is not Topic.EXPOSURE or intent.side or not (short := total(some, "short")):
            return ""
        long = total(some, "long")
        net = format_amount(long - short, unit, signed=True)
        return f"{format_amount(long, unit)} long, {format_amount(short, unit)} short, net {net}"

    for place, named_groups in groups.items():
        table = tables.at(place)
        table.total, table.remark = (
            total(summed[place]) if summed[place] else None,
            sides(summed[place], place.unit),
        )
        for name, some in named_groups.items():
            golem, at = some[0].golem if by is Group.GOLEM else None, min(one.held.at or 0 for one in some)
            table.cells.append(
                Cell(total(some), golem, "" if golem else name, at or None, some[0].held.is_summed)
            )
    holders = {one.golem.key for one in holdings}
    for golem in golems if by is Group.GOLEM else ():
        performance = golem.state.performance
        hidden = intent.asset and _nameless(golem) and any(golem.name in note for note in notes)
        if (
            golem.key not in holders
            and performance.positions is not None
            and performance.worth
            and not hidden
        ):
            table = tables.at(Place(golem.money, golem.granted_by(asker), performance.worth.unit))
            table.cells.append(
                Cell(Decimal(0), golem, at=performance.time_of("positions"), summed=golem.live)
            )
            table.total = table.total or (Decimal(0) if golem.live else table.total)
    return tables


async def positions(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Response:
    holdings, notes = await _holdings(visible, intent, golems)
    topic, sign = intent.measure or Topic.EXPOSURE, 1 if intent.order is Rank.LOWEST else -1
    holdings.sort(key=lambda one: (one.figure(topic) is None, one.held.unit, sign * (one.figure(topic) or 0)))

    def line(one: Holding) -> FindingRow:
        held, value = one.held, one.figure(topic)
        text = format_amount(held.position.value if held.notional is None else held.notional, held.unit)
        if topic is Topic.LEVERAGE and value:
            text += f" at {MEASURES[topic].text(value, '')}"
        if held.position.pnl is not None:
            text += f" ({format_amount(held.position.pnl, held.unit, signed=True)})"
        more = {"value": None if value is None else float(value), "tone": tone_of(held.position.pnl)}
        return row(one.golem, "soma.portfolio", text, held.at, label=one.label, **more)

    def tell(group: list[VisibleGolem]) -> tuple[str, list[FindingRow]]:
        keys = {golem.key for golem in group}
        own = [one for one in holdings if one.golem.key in keys and one.held.left_out != "double"]
        known = [golem for golem in group if golem.state.performance.positions is not None]
        if not (own or known):
            return f"I have no positions for {named(group)}{during(intent.period)}.", []
        holders = list({one.golem.key: one.golem for one in own}.values()) or known
        verb = "held" if intent.period and intent.period.moment else "hold" if len(holders) > 1 else "holds"
        who = named(holders) if own and len(holders) <= 3 else among(holders)
        count = words.count(len(own), "position") if own else "no position"
        first = f", the {intent.order} {MEASURES[topic].name} first" if intent.order and own[1:] else ""
        part = part_of(intent).replace(" for ", " in ")
        return f"{who} {verb} {count}{part}{during(intent.period)}{first}.", list(map(line, own))

    if intent.order and len({one.held.unit for one in holdings}) > 1:
        notes.append("Positions in different units are ranked apart, one unit after the other.")
        return report(golems, tell, counts=True, notes=tuple(notes))
    return report(golems, tell, intent.limit, counts=True, notes=tuple(notes))
