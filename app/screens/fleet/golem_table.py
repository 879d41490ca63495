"""The list of all Golems. Its selection is the viewer's Golem, so `:halt` and Tab mean the marked row."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Final

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.text import fit
from app.panes.lists import GUTTER
from app.panes.pane import Element, KeyBinding, Scene, Unavailable
from app.panes.tables import COLUMN_GAP, Column, Table
from app.screens.alerts import alerts_modal
from app.screens.alerts.oncall import plan_maintenance
from app.screens.fleet import halting, heading
from app.screens.fleet.breaker_form import add_breaker
from app.screens.fleet.breakers import nearest_of, room_cell
from app.screens.fleet.columns import FleetRow, figures
from app.screens.fleet.receipts import show_receipts
from app.screens.fleet.since import summary
from app.screens.fleet.wording import fleet_of, link_of, name_of, phase_of, reason_of
from golem.breakers import Breaker, Distance
from golem.fleet import FleetEntry, totals
from golem.orders import Halt, Order, Resume
from golem.state.kinds import Money
from golem.state.parts import USDC
from golem.view import GolemKey, Trading

UNTAGGED: Final = "no tag"
ROWS_FOR_TOTALS: Final = 10
ROWS_FOR_FACES: Final = 24
BREAKER_WIDTH: Final = 9
NOTED_FROM: Final = 108  # the width at which each row has its reason


def _least_first(value: float | None) -> tuple[bool, float]:
    return value is None, value or 0.0


def _tag_heading(tag: str, members: Sequence[FleetEntry]) -> str:
    counts = (f"{total.title} {total.headcount}".strip() for total in totals(one.stake for one in members))
    return " · ".join((tag, *counts))


def _grouped(rows: Sequence[FleetRow]) -> list[FleetRow]:
    """Lists each Golem under each of its tags. The group with the worst Golem comes first."""
    groups: dict[str, list[FleetEntry]] = {}
    for row in rows:
        for tag in row.member.listing.tags or (UNTAGGED,):
            groups.setdefault(tag, []).append(row.member)
    return [
        FleetRow(member, tag, "" if place else _tag_heading(tag, members))
        for tag, members in groups.items()
        for place, member in enumerate(members)
    ]


class GolemTable(Table[FleetRow]):
    noun = "Golem"
    shows_selection = True

    def __init__(self) -> None:
        super().__init__()
        self._marked: set[GolemKey] = set()
        self._grouping = self._mixed = False
        self._nearest: Mapping[GolemKey, tuple[Breaker, Distance]] = {}
        self._rows: tuple[object, object, Sequence[FleetRow]] = (None, None, ())

    def _choose_columns(self, members: Sequence[FleetEntry], width: int) -> None:
        tagged = self._mixed and any(member.money is Money.PAPER for member in members)
        breaker = Column("breaker", BREAKER_WIDTH, self._breaker, align="right", spare=1)
        rest = figures(members, width, breaker if self._nearest else None)
        needed = sum(column.width + COLUMN_GAP for column in rest if not column.spare)
        name = max(min(16 if tagged else 12, width - needed), 6)
        columns = (Column("  golem", name, draw=self._draw_name, grow=1), *rest)
        self.columns, self._fitted = columns, (-1, ())

    def _breaker(self, row: FleetRow, _: Scene) -> Span:
        nearest = self._nearest.get(row.key)
        return Span("") if row.member.dead else room_cell(nearest[1] if nearest else None, BREAKER_WIDTH)

    def _draw_name(self, canvas: Canvas, row: FleetRow, scene: Scene) -> None:
        listing, marked = row.member.listing, row.key in self._marked
        tag = f" {row.member.money.short}".rstrip() if self._mixed else ""
        room = canvas.width - 2 - len(tag)
        name = name_of(listing, scene)
        name = fit(name if len(name) <= room else listing.name, room)
        ink = inks.GOLD if marked else inks.LABEL if row.member.dead else inks.BRIGHT
        canvas.line(0, Span("■ " if marked else "  ", inks.GOLD), Span(name, ink, BOLD), Span(tag, inks.COOL))

    def items(self, scene: Scene) -> Sequence[FleetRow]:
        return self._narrow(scene)

    def shown(self, scene: Scene) -> Sequence[FleetRow]:
        rows = self._narrow(scene)
        if self._selected_key != scene.golem.key:
            self._selected = next(
                (self.id_of(row) for row in rows if row.key == scene.golem.key), self._selected
            )
        return rows

    @property
    def _selected_key(self) -> GolemKey | None:
        return self._selected[1] if isinstance(self._selected, tuple) else None

    def _narrow(self, scene: Scene) -> Sequence[FleetRow]:
        fleet, choice = fleet_of(scene), (self.filter, self.sort, self.search.text, self._grouping)
        before, chosen, rows = self._rows
        if fleet is before and choice == chosen:
            return rows
        # The selected row stays when it ceases to match, or the next key would act on its neighbour.
        held = (
            self._selected_key
            if choice == chosen and any(r.key == self._selected_key for r in rows)
            else None
        )
        keep, terms = self.filters(scene).get(self.filter), self.search.text.casefold().split()
        rows = [FleetRow(member) for member in fleet.members]
        if keep or terms:
            rows = [r for r in rows if r.key == held or ((not keep or keep(r)) and _matches(r.member, terms))]
        if self.sort:
            rows = sorted(rows, key=self.sorts()[self.sort])
        self._rows = (fleet, choice, _grouped(rows) if self._grouping else rows)
        return self._rows[2]

    def id_of(self, item: FleetRow) -> Hashable:
        return item.group, item.key

    def heading_of(self, item: FleetRow) -> str:
        return item.heading

    def name_of(self, item: FleetRow) -> str:
        return item.member.listing.name

    def topic_of(self, item: FleetRow) -> None:
        return None

    def element(self, scene: Scene) -> Element | None:
        element, row = super().element(scene), self.selected(scene)
        return element and row and Element(element.name, element.facts, golem=row.key)

    def record_of(self, item: FleetRow) -> Mapping[str, object]:
        listing, view, worth = item.member.listing, item.member.view, item.member.worth
        return {
            "name": listing.name,
            "owner": listing.owner,
            "simulated": listing.simulated,
            "paper": view.state.paper,
            "link": view.link.status,
            "mode": view.state.mode,
            "trading": view.trading,
            "phase": view.state.phase,
            "nav": worth and worth.amount,
            "nav_unit": worth and worth.unit,
            "as_of": item.member.oldest,
            "pnl_24h": view.state.performance.pnl_24h,
            "runway_hours": None if item.member.dead else view.state.runway_hours,
            "alerts": item.member.alerts,
            "tags": " ".join(listing.tags),
        }

    def filters(self, scene: Scene) -> Mapping[str, Callable[[FleetRow], object]]:
        return {
            "needing you": lambda row: row.member.concern.wants_attention,
            "not reporting": lambda row: not row.member.reporting,
            "halted": lambda row: row.member.view.trading in (Trading.HALTED, Trading.HALT_SENT),
            "marked": lambda row: row.key in self._marked,
        }

    def sorts(self) -> Mapping[str, Callable[[FleetRow], Any]]:
        return {
            "name": lambda row: row.member.listing.name,
            "NAV": lambda row: (
                (0, worth.unit != USDC, worth.unit, -worth.amount) if (worth := row.member.worth) else (1,)
            ),
            "24h": lambda row: _least_first(row.member.view.state.performance.pnl_24h),
            "runway": lambda row: _least_first(row.member.view.state.runway_hours),
        }

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        fleet, scene.dates_itself = fleet_of(scene), True
        if not fleet.members:
            raise Unavailable("You have no Golem.")
        self._mixed = len({total.money for total in fleet.totals}) > 1
        self._nearest = nearest_of(scene)
        self._choose_columns(fleet.members, canvas.width - GUTTER)
        self._marked &= {member.listing.key for member in fleet.members} if self._marked else set()
        top = 0
        if canvas.height >= ROWS_FOR_TOTALS:
            top = heading.totals_height(fleet)
            heading.draw_totals(canvas.part(2, 0, None, top), fleet)
            if canvas.height >= ROWS_FOR_FACES:
                heading.draw_faces(canvas.part(0, top + 1, None, heading.FACE_ROWS), fleet.members, scene)
                top += heading.FACE_ROWS + 1
            canvas.rule(top)
            top += 1
        foot = int(canvas.width < NOTED_FROM and canvas.height >= ROWS_FOR_TOTALS)
        scene.footnote = (Span(f"{len(self._marked):,} marked", inks.GOLD, BOLD),) * bool(self._marked)
        super().draw(canvas.part(0, top, None, canvas.height - top - foot), scene)
        if foot:
            self._draw_foot(canvas.part(2, canvas.height - 1), scene)

    def _draw_foot(self, canvas: Canvas, scene: Scene) -> None:
        """Draws what a narrow screen has no column or pane for."""
        row = self.selected(scene)
        if row is not None and (reason := reason_of(row.member)).text:
            name = name_of(row.member.listing, scene)
            canvas.line(0, *[Span(f"{name}: ", inks.BRIGHT)] * (not reason.text.startswith(name)), reason)
        else:
            canvas.line(0, *summary(scene))

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        usual = [key for key in super().keys(scene) if key.run != self._toggle_pause]
        if self.typing:
            return usual
        shown = [key for key in usual if key.shown != ""]
        *acting, narrowing, sorting = shown
        return [
            *acting,
            KeyBinding("A", "halt all", halting.halt_all),
            narrowing,
            KeyBinding("g", "ungroup" if self._grouping else "group", self._toggle_grouping),
            sorting,
            KeyBinding("a", "mark all shown", self._mark_shown),
            KeyBinding("B", "set a breaker", lambda later: add_breaker(later, sorted(self._marked)), ""),
            KeyBinding("r", "receipts", show_receipts),
            KeyBinding("!", "alerts", lambda later: later.actions.open(alerts_modal())),
            KeyBinding("ctrl+down ]", "next Golem", lambda later: self._move(later, 1), ""),
            KeyBinding("ctrl+up [", "previous Golem", lambda later: self._move(later, -1), ""),
            *(key for key in usual if key.shown == ""),
        ]

    def item_keys(self, item: FleetRow, scene: Scene) -> Sequence[KeyBinding]:
        many = f" {len(self._marked):,}" * bool(self._marked)
        return [
            KeyBinding("enter", "open", lambda later: self._open(item, later)),
            KeyBinding("space", "mark", lambda later: self._mark(item, later)),
            KeyBinding("H", f"halt{many}", lambda later: self._order(item, Halt(wake=True), later)),
            KeyBinding("R", f"resume{many}", lambda later: self._order(item, Resume(), later), ""),
            KeyBinding(
                "M",
                f"maintenance{many}",
                lambda later: plan_maintenance(later, self._marked or {item.key}),
                "",
            ),
        ]

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        screen_stays = key != "enter" or self.typing
        before = (self._selected, self.filter, self.search.text)
        handled = super().press(key, character, scene)
        if (
            screen_stays
            and (self._selected, self.filter, self.search.text) != before
            and (rows := self._narrow(scene))
        ):
            row = rows[self._find(rows)]
            self._selected = self.id_of(row)
            scene.actions.select(row.key)
        return handled

    def _click(self, item: FleetRow, again: bool, scene: Scene) -> None:
        scene.actions.select(item.key)
        super()._click(item, again, scene)

    def _open(self, item: FleetRow, scene: Scene) -> None:
        scene.actions.visit(item.key)

    def _mark(self, item: FleetRow, scene: Scene) -> None:
        self._marked ^= {item.key}
        self._move(scene, 1)

    def _mark_shown(self, scene: Scene) -> None:
        shown = {row.key for row in self.shown(scene)}
        self._marked = set() if shown <= self._marked else self._marked | shown

    def _toggle_grouping(self, scene: Scene) -> None:
        self._grouping, self._selected = not self._grouping, None
        self.shown(scene)

    def _order(self, item: FleetRow, order: Order, scene: Scene) -> None:
        keys = self._marked or {item.key}
        halting.ask(
            scene,
            [one for one in fleet_of(scene).members if one.listing.key in keys],
            order,
            self._marked.clear,
        )


def _matches(member: FleetEntry, terms: Sequence[str]) -> bool:
    """Whether a Golem matches: `#prod` is that tag; other words are in its name, tags, link or phase."""
    if not terms:
        return True
    listing = member.listing
    text = " ".join(
        (f"{listing.owner}/{listing.name}", *listing.tags, link_of(member).text, phase_of(member).text)
    )
    return all(
        term[1:] in listing.tags if term.startswith("#") and term[1:] else term.lstrip("#") in text
        for term in terms
    )
