"""What many Golems hold between them, long and short, by asset and venue."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any, Final, NamedTuple

from golem.amounts import EXACT, exact_sum, plain_digits, unit_name
from golem.fleet import FleetEntry, doubles, nav_lifetime
from golem.holdings import open_positions_of
from golem.left_out import under
from golem.state import Position
from golem.state.kinds import Money
from golem.state.parts import USDC

# Why a Golem's positions are in no sum.
DOUBLE: Final = "double"
DEAD: Final = "dead"
UNHEARD: Final = "not reporting"
OLD: Final = "old"

_AMOUNTS = ("size", "entry_price", "price", "value", "pnl", "leverage", "stop_price", "liquidation_price")
POSITION_FIELDS = (
    *(
        "golem",
        "owner",
        "simulated",
        "paper",
        "id",
        "asset",
        "instrument",
        "venue",
        "side",
        "unit",
        "notional",
    ),
    *(*_AMOUNTS, "tag", "opened_at", "as_of", "left_out"),
)


class HeldPosition(NamedTuple):
    member: FleetEntry
    position: Position
    asset: str  # of a pair, what it buys: ETH for both ETH/USDT and ETH/USDT:USDT
    venue: str
    notional: Decimal | None  # what a move in its price acts on, so with leverage more than its value
    unit: str
    at: float | None  # when it was true
    left_out: str  # why it is in no sum, if it is not

    @property
    def is_summed(self) -> bool:
        return not self.left_out and self.position.size != 0

    @property
    def side(self) -> str | None:
        return self.position.side if self.position.side in ("long", "short") else None

    @property
    def instrument(self) -> str:
        """The asset as its Golem names it."""
        return self.asset if self.position.size is None else self.position.asset or self.asset


class ExposureLine(NamedTuple):
    """The sums of some positions in one unit. An amount is None if no position has it, or one lacks it."""

    asset: str  # empty in a line for a whole venue
    venue: str  # empty in a line for a whole asset
    unit: str
    positions: tuple[HeldPosition, ...]
    long: Decimal | None
    short: Decimal | None  # not negative
    unsided: Decimal | None  # such as a pool or a loan, which states no side and is in no net
    net: Decimal | None
    net_size: Decimal | None  # in the asset
    pnl: Decimal | None
    unvalued: int  # positions with neither a price nor a value

    @property
    def golems(self) -> int:
        return len({held.member.listing.key for held in self.positions})

    @property
    def gross(self) -> Decimal:
        """All the notional that is known, whichever its side."""
        return exact_sum(held.notional.copy_abs() for held in self.positions if held.notional)


class Exposure(NamedTuple):
    """The positions of the Golems with one kind of money and one owner."""

    money: Money
    granted_by: str
    positions: Sequence[HeldPosition]  # also those that are in no sum
    golems: int  # whose positions are in the sums
    caveats: Sequence[str]  # what the sums leave out

    @property
    def title(self) -> str:
        return ", ".join(filter(None, (self.granted_by and f"{self.granted_by}'s", self.money.label)))

    @property
    def summary(self) -> str:
        """One line, such as `7 positions across 3 Golems; 1 not reporting, left out`."""
        count = sum(held.is_summed for held in self.positions)
        across = f"across {self.golems:,} Golem{'' if self.golems == 1 else 's'}"
        return "; ".join((f"{count:,} position{'' if count == 1 else 's'} {across}", *self.caveats))

    @property
    def by_asset(self) -> list[ExposureLine]:
        return self._lines(lambda held: (held.asset, ""))

    @property
    def by_venue(self) -> list[ExposureLine]:
        return self._lines(lambda held: ("", held.venue))

    @property
    def by_both(self) -> list[ExposureLine]:
        return self._lines(lambda held: (held.asset, held.venue))

    @property
    def totals(self) -> list[ExposureLine]:
        return self._lines(lambda _: ("", ""))

    def _lines(self, place: Callable[[HeldPosition], tuple[str, str]]) -> list[ExposureLine]:
        """A line for each place and unit, the largest of each unit first."""
        groups: defaultdict[tuple[str, str, str], list[HeldPosition]] = defaultdict(list)
        for held in self.positions:
            if held.is_summed:
                groups[*place(held), held.unit].append(held)
        lines = (_line(*names, positions) for names, positions in groups.items())
        return sorted(lines, key=lambda line: (line.unit, -line.gross, line.asset, line.venue))


def exposure(members: Iterable[FleetEntry], now: float) -> list[Exposure]:
    """Gather positions, apart by kind of money and by owner, as the fleet's totals are."""
    groups: defaultdict[tuple[int, str], list[FleetEntry]] = defaultdict(list)
    for member in members:
        groups[member.stake.group].append(member)
    return [_of_group(groups[group], now) for group in sorted(groups)]


def _of_group(members: Sequence[FleetEntry], now: float) -> Exposure:
    extra = doubles({member.listing.key: member.stake for member in members})
    positions: list[HeldPosition] = []
    lacking: Counter[str] = Counter()
    counted = 0
    for member in sorted(members, key=lambda one: one.listing.name):
        state = member.view.state
        left_out = DOUBLE if member.listing.key in extra else why_left_out(member, now)
        held = open_positions_of(state.performance).positions
        positions += [_held(member, position, left_out) for position in held]
        if left_out == DOUBLE:
            lacking["double counted once|doubles counted once"] += 1
        elif left_out == DEAD:
            lacking["dead with positions, left out"] += bool(held)
        elif left_out:
            lacking[f"{'with old figures' if left_out == OLD else left_out}, left out"] += 1
        elif state.performance.positions is None:
            lacking["tells of no positions|tell of no positions"] += 1
        else:
            counted += 1
            lacking["listed only in part"] += bool(under(state.left_out, "performance.positions"))
    caveats = [f"{count:,} {text.split('|')[-(count > 1)]}" for text, count in lacking.items() if count]
    return Exposure(members[0].money, members[0].stake.granted_by, positions, counted, caveats)


def why_left_out(member: FleetEntry, now: float) -> str:
    if not member.reporting:
        return DEAD if member.dead else UNHEARD
    at = _true_at(member)
    return OLD if at is not None and now - at - member.thinned_by > nav_lifetime(member.view.state) else ""


def _true_at(member: FleetEntry) -> float | None:
    performance = member.view.state.performance
    at, frozen = performance.time_of("positions"), performance.prices_frozen_since
    return at if at is None or frozen is None else min(at, frozen)


def _held(member: FleetEntry, position: Position, left_out: str) -> HeldPosition:
    in_dollars = position.value_usdc is not None
    unit = USDC if in_dollars else member.worth.unit if member.worth else ""
    asset, quote = position.asset or "", ""
    if position.size is not None:
        base, _, quote = asset.partition(":")[0].partition("/")
        asset = base or asset
    elif position.position_type and asset == f"{position.protocol} {position.position_type}":
        asset = position.position_type
    notional = None
    if position.size is not None and position.price is not None and unit_name(quote) in ("", unit):
        notional = EXACT.multiply(position.size, position.price)
    elif (position.leverage or 1) == 1 and position.side != "short":
        notional = position.value  # otherwise that is only its margin and its profit
    venue = position.protocol or "unnamed"
    return HeldPosition(member, position, asset, venue, notional, unit, _true_at(member), left_out)


def _whole_sum(amounts: Sequence[Decimal | None]) -> Decimal | None:
    known = [amount for amount in amounts if amount is not None]
    return exact_sum(known) if known and len(known) == len(amounts) else None


def _line(asset: str, venue: str, unit: str, positions: Sequence[HeldPosition]) -> ExposureLine:
    def signed(amount: Decimal | None, held: HeldPosition) -> Decimal | None:
        return amount.copy_negate() if amount and held.side == "short" else amount

    long, short, unsided = (
        _whole_sum([held.notional for held in positions if held.side == side])
        for side in ("long", "short", None)
    )
    sided = [held for held in positions if held.side]
    return ExposureLine(
        asset,
        venue,
        unit,
        tuple(positions),
        long,
        short,
        unsided,
        net=_whole_sum([signed(held.notional, held) for held in sided]),
        net_size=_whole_sum([signed(held.position.size, held) for held in sided]) if asset else None,
        pnl=_whole_sum([held.position.pnl for held in positions]),
        unvalued=sum(held.notional is None for held in positions),
    )


def position_fields(held: HeldPosition) -> dict[str, Any]:
    listing, position = held.member.listing, held.position
    values = (
        *(listing.name, listing.owner, listing.simulated, held.member.view.state.paper, position.id),
        *(held.asset, position.asset, position.protocol, held.side, held.unit or None, held.notional),
        *(getattr(position, name) for name in _AMOUNTS),
        *(position.tag, position.opened_at, held.at, held.left_out or None),
    )
    return dict(zip(POSITION_FIELDS, values, strict=True))


def exact_text(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields, with each amount as all its digits."""
    return {name: plain_digits(one) if isinstance(one, Decimal) else one for name, one in fields.items()}


def line_fields(line: ExposureLine) -> dict[str, Any]:
    sums = ("long", "short", "unsided", "net", "net_size", "pnl", "unvalued", "golems")
    names = {name: getattr(line, name) or None for name in ("asset", "venue", "unit")}
    return (
        names | exact_text({name: getattr(line, name) for name in sums}) | {"positions": len(line.positions)}
    )
