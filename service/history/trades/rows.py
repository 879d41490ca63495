"""How a trade becomes a row, which sums it is part of, and how far its Golem's list has been copied."""

from collections.abc import Iterable, Iterator
from typing import Any, Final, NamedTuple

import msgspec

from golem.ledger.queries import Grouping, names_of
from golem.ledger.tally import TradeTally
from golem.state import Gap, Trade

# Any period is whole days, then whole hours, then a few single trades at its ends.
GRAINS: Final = {"day": 86_400, "hour": 3600}
WEEK: Final = 7 * 86_400  # the grain of sums by name
MAX_NAME_CHARS: Final = 200  # of a group; PostgreSQL indexes no more than 2,700 bytes

decode_trade = msgspec.json.Decoder(Trade).decode
decode_tally = msgspec.json.Decoder(TradeTally).decode


class TallyPlace(NamedTuple):
    facet: str
    start: int
    name: str
    unit: str
    life: str


class ListCopy(msgspec.Struct, frozen=True, omit_defaults=True):
    """What we hold of the list of trades that a Golem serves."""

    life: str = ""
    newest: str | None = None  # the id at its head when it was last read through; "" if it was empty
    whole_since: float = 0.0  # it showed every trade between these times
    whole_until: float = 0.0
    problem: str = ""  # why it may hold trades that we don't
    unread: bool = False  # part of it was lost, so `problem` stands until it is next read from end to end

    def covers(self, gap: Gap) -> bool:
        whole = not self.problem and gap.until is not None
        return whole and self.whole_since <= gap.at and (gap.until or 0) <= self.whole_until


def group_names(trade: Trade) -> dict[Grouping, str]:
    return {by: name[:MAX_NAME_CHARS] for by, name in names_of(trade).items()}


def trade_row(golem_id: int, trade: Trade) -> dict[str, Any]:
    names, cost = group_names(trade), trade.gas if trade.fee is None else trade.fee
    copied = (
        "life",
        "id",
        "at",
        "tick",
        "epoch",
        "report_id",
        "tx_hash",
        "permit_id",
        "position_id",
        "side",
        "unit",
    )
    rounded = {"pnl": trade.pnl, "value": trade.value, "cost": cost}
    return {
        "golem_id": golem_id,
        **{name: getattr(trade, name) for name in copied},
        **{name: names.get(Grouping(name)) for name in ("kind", "asset", "tag", "reason", "venue")},
        **{name: None if amount is None else float(amount) for name, amount in rounded.items()},
        "body": msgspec.json.encode(trade).decode(),
    }


def weekly(by: Grouping) -> str:
    """The facet of the sums by this name for each `WEEK`."""
    return f"{by}/week"


def tally_places(trade: Trade) -> Iterator[TallyPlace]:
    for by, name in group_names(trade).items():
        yield TallyPlace(by.value, 0, name, trade.unit, trade.life)
        yield TallyPlace(weekly(by), int(trade.at // WEEK * WEEK), name, trade.unit, trade.life)
    for grain, seconds in GRAINS.items():
        yield TallyPlace(grain, int(trade.at // seconds * seconds), "", trade.unit, trade.life)


def joined_spans(spans: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """The same time in as few spans as can be, oldest first."""
    joined: list[tuple[float, float]] = []
    for since, until in sorted(spans):
        if joined and since <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(until, joined[-1][1]))
        else:
            joined.append((since, until))
    return joined
