"""Figures of some trades only, such as the shorts on one venue, for which the books keep no sums."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Final

from golem.amounts import exact, exact_sum
from golem.books.queries import Line
from golem.hermes.intent import CALENDAR, Group, Intent, Topic
from golem.history import DAY, Trades
from golem.ledger.queries import Grouping, period_of
from golem.ledger.tally import TradeTally
from golem.state import Trade
from service.base.errors import BardoError
from service.hermes.answers.booked import add_noughts, label_of, last_instant
from service.hermes.answers.measures import MEASURES, Value
from service.hermes.answers.tables import Cell, Place, Tables
from service.hermes.answers.wording import named
from service.hermes.names import is_asset
from service.hermes.visible_golems import VisibleGolem, VisibleGolems

MAX_TRADES: Final = 200_000  # that one question reads singly
AROUND: Final = 300  # seconds to either side of a moment


@dataclass
class _Sums:
    tallies: list[TradeTally] = field(default_factory=list)
    values: list[Decimal] = field(default_factory=list)

    def add(self, trade: Trade, tally: TradeTally) -> None:
        self.tallies.append(tally)
        if (value := value_of(trade)) is not None:
            self.values.append(value)

    def figure(self, topic: Topic) -> Value | None:
        if booked := MEASURES[topic].booked:
            return booked(Line(tally=TradeTally.sum(self.tallies)))
        return exact_sum(self.values) if self.values or not self.tallies else None


def value_of(trade: Trade) -> Decimal | None:
    return None if trade.value is None else exact(trade.value).copy_abs()


def is_slice(intent: Intent) -> bool:
    narrowed = intent.asset or intent.venue or intent.side
    return bool(narrowed) or intent.by is Group.VENUE or intent.topic is Topic.VOLUME


def window_of(intent: Intent) -> tuple[float | None, float | None]:
    """The first and the last instant in which to look for trades or events."""
    period = intent.period
    if period and period.moment and period.since:
        return period.since - AROUND, period.since + AROUND
    return period.since if period else None, last_instant(period)


async def logs_of(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> list[Trades]:
    """The queries that select an intent's trades between them: one for each spelling in the ledger."""
    since, until = window_of(intent)
    assets: Sequence[str | None] = [None]
    venues: Sequence[str | None] = [None]
    if intent.asset or intent.venue:
        names = await visible.trade_names(golems)
        if intent.asset:
            assets = [name for name in names[Grouping.ASSET] if is_asset(name, intent.asset)]
        if intent.venue:
            venues = [name for name in names[Grouping.VENUE] if name.lower() == intent.venue.lower()]
    side = intent.side if intent.side in ("buy", "sell") else None
    search = f'"position_side":"{intent.side}"' if intent.side and not side else ""
    return [
        Trades(since=since, until=until, asset=asset, venue=venue, side=side, search=search, lives="all")
        for asset in assets
        for venue in venues
    ]


def _keys(trade: Trade, golem: VisibleGolem, by: Group, visible: VisibleGolems) -> Sequence[str]:
    if by in CALENDAR:
        return [period_of(trade.at, Grouping(by), visible.zone).isoformat()]
    if by is Group.REASON:
        return [] if trade.pnl is None else [trade.reason or ""]
    names = {Group.ASSET: trade.asset, Group.VENUE: trade.venue, Group.GOLEM: golem.name}
    return golem.listing.tags or [""] if by is Group.TAG else [names[by] or ""]


async def sliced(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Tables:
    topic = Topic.REALISED if intent.topic is Topic.PNL else intent.topic
    by, by_key = intent.by or Group.GOLEM, {golem.key: golem for golem in golems}
    lines: defaultdict[Place, defaultdict[str, _Sums]] = defaultdict(lambda: defaultdict(_Sums))
    totals: defaultdict[Place, _Sums] = defaultdict(_Sums)
    await visible.settle(golems)
    read = unvalued = 0
    async for key, money, unit, trade in visible.trades(golems, await logs_of(visible, intent, golems)):
        if (read := read + 1) > MAX_TRADES:
            raise BardoError(f"I read at most {MAX_TRADES:,} trades singly. Ask about a shorter period.")
        golem, tally = by_key[key], TradeTally.of(trade)
        place = Place(
            money, golem.granted_by(visible.caller.name), "" if topic is Topic.TRADE_COUNT else unit
        )
        for sums in (totals[place], *(lines[place][name] for name in _keys(trade, golem, by, visible))):
            sums.add(trade, tally)
        unvalued += trade.value is None
    tables, by_name = Tables(MEASURES[topic].name), {golem.name: golem for golem in golems}
    for place, groups in lines.items():
        if by in CALENDAR:
            _add_idle_periods(groups, intent, by, visible)
        table = tables.at(place)
        table.total = totals[place].figure(topic)
        for name, sums in sorted(groups.items()):
            if (value := sums.figure(topic)) is not None:
                one = by_name[name] if by is Group.GOLEM else None
                at = one.state.heard_at if one else None
                table.cells.append(Cell(value, one, "" if one else label_of(name, by), at))
    traded = {name for groups in lines.values() for name in groups}
    add_noughts(tables, intent, [one for one in golems if one.name not in traded], visible.caller.name)
    if topic is Topic.VOLUME and unvalued:
        tables.notes.append(f"Left out: {unvalued:,} of {read:,} trades, which state no value.")
    if intent.side or intent.venue:
        tables.notes.append(f"It counts only trades that state their {'side' if intent.side else 'venue'}.")
    if gapped := await visible.gapped(golems, *window_of(intent)):
        tables.notes.append(f"Our record of {named(gapped)} has a gap, so there may be more.")
    return tables


def _add_idle_periods(groups: dict[str, _Sums], intent: Intent, by: Group, visible: VisibleGolems) -> None:
    """Give a line to each day without trades, which a mean or a lowest must count."""
    since, until = window_of(intent)
    first = min(groups)
    for at in range(int(min(until or visible.now, visible.now)), int(since or 0) - 1, -int(DAY / 2)):
        key = period_of(at, Grouping(by), visible.zone).isoformat()
        if since is None and key < first:
            break
        groups.setdefault(key, _Sums())
