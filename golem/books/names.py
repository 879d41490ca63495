"""The sums of trades by one of their names, such as the asset, kept as columns like a sheet's."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from golem.books.sheets import AMOUNTS, Heading, Sheet, SheetWriter, amount_of
from golem.ledger.tally import TradeTally


class NameSheet(Struct, array_like=True, gc=False):
    """A sheet with a place for each name, where another has one for each span of time."""

    names: list[str]
    sheet: Sheet

    @classmethod
    def of(cls, heading: Heading, tallies: Mapping[str, Iterable[TradeTally]]) -> "NameSheet":
        writer = SheetWriter(heading, range(len(tallies) + 1))
        for place, some in enumerate(tallies.values()):
            for tally in some:
                writer.add_trades(place, tally)
        return cls(list(tallies), writer.sheet())


def by_name(sheets: Sequence[NameSheet], token: str = "") -> dict[str, TradeTally]:
    """The sums of each name that holds `token`, over all the sheets."""
    places, part = max((one.sheet.places for one in sheets), default=0), token.casefold()
    rows: defaultdict[str, list[tuple[int, ...]]] = defaultdict(list)
    for one in sheets:
        columns, zeros = one.sheet.in_places(places), [0] * len(one.names)
        cells = zip(*[columns.get(field, zeros) for field in TradeTally._fields], strict=True)
        for name, row in zip(one.names, cells, strict=True):
            rows[name].append(row)
    return {
        name: TradeTally._make(
            amount_of(sum(column), places) if field in AMOUNTS else sum(column)
            for field, column in zip(TradeTally._fields, zip(*some, strict=True), strict=True)
        )
        for name, some in rows.items()
        if part in name.casefold()
    }


def merged(sheets: Iterable[NameSheet]) -> list[NameSheet]:
    """One sheet for each heading."""
    groups: defaultdict[Heading, list[NameSheet]] = defaultdict(list)
    for one in sheets:
        groups[one.sheet.heading].append(one)
    return [
        NameSheet.of(heading, {name: [tally] for name, tally in by_name(some).items()})
        for heading, some in groups.items()
    ]
