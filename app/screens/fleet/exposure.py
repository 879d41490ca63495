"""Exposure: what all your Golems hold, long and short, and the positions behind each line."""

from collections.abc import Hashable, Mapping, Sequence
from decimal import Decimal
from typing import Final, NamedTuple

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.inks import Ink
from app.panes.pane import KeyBinding, Scene
from app.panes.tables import Column, Table
from app.screens.fleet.wording import amount, fleet_of, name_of
from app.screens.soma.agent.figures import side_word
from app.widgets.numbers import gain_ink
from golem.amounts import format_price
from golem.exposure import (
    DOUBLE,
    Exposure,
    ExposureLine,
    HeldPosition,
    exact_text,
    exposure,
    line_fields,
    position_fields,
    why_left_out,
)
from golem.fleet import Fleet

SUMS: Final = "Exposure"
BY: Final = ("asset", "venue", "asset and venue")
_MONEY_WIDTH: Final = 14
_UNKNOWN: Final = Span(words.UNKNOWN, inks.LABEL)


class SumRow(NamedTuple):
    group: tuple[str, str]
    name: str
    line: ExposureLine | None  # None for the positions that are in no sum
    positions: Sequence[HeldPosition]
    largest: Decimal = Decimal(0)  # of its group and unit, to which its bar is drawn
    heading: str = ""
    is_total: bool = False

    @property
    def id(self) -> Hashable:
        return self.group, self.name, self.is_total, self.line and self.line.unit


def _rows(group: Exposure, by: str, *, titled: bool) -> list[SumRow]:
    lines = group.by_asset if by == BY[0] else group.by_venue if by == BY[1] else group.by_both
    place, rows = (group.money, group.granted_by), []
    for total in group.totals:
        own = [line for line in lines if line.unit == total.unit]
        largest = max(max(line.long or 0, line.short or 0, line.unsided or 0) for line in own)
        if len(own) > 1:
            rows.append(SumRow(place, "all", total, total.positions, is_total=True))
        for line in own:
            name = " · ".join(filter(None, (line.asset, line.venue)))
            rows.append(SumRow(place, name, line, line.positions, Decimal(largest)))
    if rest := [held for held in group.positions if not held.is_summed and held.left_out != DOUBLE]:
        rows.append(SumRow(place, f"{len(rest):,} in no sum", None, rest))
    if rows and titled:
        rows[0] = rows[0]._replace(heading=group.title or "real money")
    return rows


def _money(value: Decimal | None, unit: str, ink: Ink, *, signed: bool = False) -> Span:
    return _UNKNOWN if value is None else Span(amount(value, unit, signed=signed, room=_MONEY_WIDTH), ink)


def _side(row: SumRow, side: str | None) -> Span:
    if row.line is None or all(held.side != side for held in row.positions):
        return Span("")
    sums = {"long": (row.line.long, inks.COOL), "short": (row.line.short, inks.WARNING)}
    value, ink = sums.get(side or "", (row.line.unsided, inks.TEXT))
    return _money(value, row.line.unit, ink)


def _net(row: SumRow, _: Scene) -> Span:
    if row.line is None or not any(held.side for held in row.positions):
        return Span("")
    return _money(row.line.net, row.line.unit, inks.BRIGHT, signed=True)._replace(marks=BOLD)


def _profit(row: SumRow, _: Scene) -> Span:
    line = row.line
    return Span("") if line is None else _money(line.pnl, line.unit, gain_ink(line.pnl), signed=True)


def _name(row: SumRow, _: Scene) -> Span:
    return Span(row.name, inks.ASH if row.line is None else inks.BONE if row.is_total else inks.BRIGHT, BOLD)


def _draw_sides(canvas: Canvas, row: SumRow, *, shorts: bool) -> None:
    """Draws shorts to the left of an axis; longs, and then what has no side, to its right."""
    if row.line is None or not row.largest:
        return
    axis = canvas.width // 2 if shorts else 0
    room = canvas.width - axis - 1

    def length(value: Decimal | None) -> int:
        return max(round(value / row.largest * room), 1) if value and value > 0 else 0

    short, long = length(row.line.short), length(row.line.long)
    canvas.fill("─", inks.PHANTOM, 0)
    canvas.part(axis - short, 0, short).fill("━", inks.WARNING, 0)
    canvas.part(axis + 1, 0, long).fill("━", inks.COOL, 0)
    canvas.part(axis + 1 + long, 0, length(row.line.unsided)).fill("━", inks.ROSE, 0)
    canvas.put(axis, 0, "┼" if shorts else "├", inks.DIM)


def _columns(by: str, sides: frozenset[str | None]) -> tuple[Column[SumRow], ...]:
    """The columns, without those that no position fills."""
    sided, shorts, wide = bool(sides - {None}), "short" in sides, _MONEY_WIDTH
    columns: tuple[tuple[bool, Column[SumRow]], ...] = (
        (True, Column(by, 20 if by == BY[2] else 12, _name, grow=1)),
        (True, Column("golems", 6, _golems, align="right", spare=4)),
        (shorts, Column("short", wide, lambda row, _: _side(row, "short"), align="right")),
        (True, Column("", 9, draw=lambda at, row, _: _draw_sides(at, row, shorts=shorts), grow=4, spare=2)),
        ("long" in sides, Column("long", wide, lambda row, _: _side(row, "long"), align="right")),
        (
            None in sides,
            Column("no side" if sided else "value", wide, lambda row, _: _side(row, None), align="right"),
        ),
        (shorts, Column("net", wide, _net, align="right", spare=1)),
        (True, Column("open P&L", wide, _profit, align="right", spare=3)),
    )
    return tuple(column for wanted, column in columns if wanted)


def _golems(row: SumRow, _: Scene) -> Span:
    return Span(f"{len({held.member.listing.key for held in row.positions}):,}", inks.LABEL)


def _facts(fleet: Fleet, now: float) -> list[object]:
    """All that the sums rest on, so that they are worked out again only when some of it changes."""
    return [
        (one.listing, one.view.state.performance, one.stake.identity, why_left_out(one, now))
        for one in fleet.members
    ]


class Sums(Table[SumRow]):
    noun = "line"
    empty = "No position is open."
    shows_selection = True

    def __init__(self) -> None:
        super().__init__()
        self._by = BY[0]
        self._made_from: object = None
        self._groups: Sequence[Exposure] = ()
        self._rows: Sequence[SumRow] = ()

    def items(self, scene: Scene) -> Sequence[SumRow]:
        fleet, scene.dates_itself = fleet_of(scene), True
        if (facts := (self._by, _facts(fleet, scene.now))) != self._made_from:
            self._made_from, self._groups = facts, exposure(fleet.members, scene.now)
            titled = len(self._groups) > 1
            self._rows = [row for group in self._groups for row in _rows(group, self._by, titled=titled)]
            sides = frozenset(held.side for row in self._rows if row.line for held in row.positions)
            self.columns, self._fitted = _columns(self._by, sides), (-1, ())
        return self._rows

    def heading_of(self, item: SumRow) -> str:
        return item.heading

    def name_of(self, item: SumRow) -> str:
        return item.name

    def topic_of(self, item: SumRow) -> None:
        return None

    def record_of(self, item: SumRow) -> Mapping[str, object]:
        fields = {"money": item.group[0], "granted_by": item.group[1], "name": item.name}
        return fields | (line_fields(item.line) if item.line else {})

    def records(self, scene: Scene) -> Sequence[Mapping[str, object]]:
        return [self.record_of(row) for row in self.shown(scene) if row.line and not row.is_total]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        rows = self.items(scene)
        scene.dated(*(held.at for row in rows if row.line for held in row.positions))
        y = 0
        for group in self._groups[: max(canvas.height // 3, 1)]:
            title = Span(f"{group.title}  " if group.title else "", inks.COOL)
            ink = inks.WARNING if group.caveats else inks.TEXT
            y = canvas.part(canvas.spans(2, y, [title])).prose(y, group.summary, ink)
        if rows or not self._groups:
            super().draw(canvas.part(0, y + (canvas.height > 9)), scene)
        elif not any(group.caveats for group in self._groups):
            canvas.line((canvas.height + y) // 2, Span(self.empty, inks.LABEL), align="centre")

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        following = BY[(BY.index(self._by) + 1) % len(BY)]
        turn = KeyBinding("b", f"by {following}", lambda _: setattr(self, "_by", following))
        return super().keys(scene) if self.typing else [*super().keys(scene), turn]


def _ink(held: HeldPosition, ink: Ink) -> Ink:
    return inks.ASH if held.left_out else ink


def _figure(held: HeldPosition, value: Decimal | None) -> Span:
    return Span("" if value is None else format_price(value), _ink(held, inks.TEXT))


def _state(held: HeldPosition, scene: Scene) -> Span:
    if held.left_out or held.position.size == 0:
        return Span(held.left_out or "unfilled", inks.WARNING)
    leverage = held.position.leverage or 1
    return Span("" if leverage == 1 else f"{format_price(leverage)}x", inks.LABEL)


def _open_profit(held: HeldPosition, _: Scene) -> Span:
    return _money(held.position.pnl, held.unit, _ink(held, gain_ink(held.position.pnl)), signed=True)


class Positions(Table[HeldPosition]):
    """The positions behind the selected line."""

    noun = "position"
    empty = "No position is open."
    _EVERY: Final[tuple[Column[HeldPosition], ...]] = (
        Column("golem", 10, lambda held, s: Span(name_of(held.member.listing, s), inks.BRIGHT, BOLD), grow=1),
        Column("asset", 13, lambda held, _: held.instrument, grow=1),
        Column("venue", 10, lambda held, _: Span(held.venue, inks.LABEL), grow=1, spare=2),
        Column("side", 5, lambda held, _: side_word(held.side)),
        Column("size", 10, lambda held, _: _figure(held, held.position.size), align="right", spare=4),
        Column("price", 10, lambda held, _: _figure(held, held.position.price), align="right", spare=5),
        Column(
            "notional",
            _MONEY_WIDTH,
            lambda held, _: _money(held.notional, held.unit, _ink(held, inks.BRIGHT)),
            align="right",
        ),
        Column("open P&L", _MONEY_WIDTH, _open_profit, align="right", spare=1),
        Column("", 13, _state, spare=3),
    )

    def items(self, scene: Scene) -> Sequence[HeldPosition]:
        row = scene.pane(SUMS, Sums).selected(scene)
        traded = row is not None and any(held.side or held.position.size for held in row.positions)
        columns = [one for one in self._EVERY if traded or one.title not in ("side", "size", "price")]
        if len(columns) != len(self.columns):
            self.columns, self._fitted = columns, (-1, ())
        if row:
            scene.dated(*(held.at for held in row.positions))
            scene.footnote = (Span(row.name, inks.ROSE),)
        return row.positions if row else ()

    def id_of(self, item: HeldPosition) -> Hashable:
        return item.member.listing.key, item.position.id

    def name_of(self, item: HeldPosition) -> str:
        return f"{item.member.listing.name}'s {item.instrument}"

    def record_of(self, item: HeldPosition) -> Mapping[str, object]:
        return exact_text(position_fields(item))

    def item_keys(self, item: HeldPosition, scene: Scene) -> Sequence[KeyBinding]:
        return [KeyBinding("enter", "its portfolio", lambda later: self._open(item, later))]

    def _open(self, item: HeldPosition, scene: Scene) -> None:
        scene.actions.select(item.member.listing.key)
        scene.actions.go("soma.portfolio")
