"""A Golem's row in the table, and what stands after its name."""

from collections.abc import Sequence
from functools import partial
from typing import Final, NamedTuple

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.inks import Ink
from app.panes.pane import Scene
from app.panes.tables import Column
from app.screens.alerts.listing import MARKS
from app.screens.fleet.wording import amount, link_of, phase_of, reason_of
from app.widgets.bars import bar
from app.widgets.numbers import gain_ink
from golem.alerts import CRITICAL_CREDIT_HOURS, LOW_CREDIT_HOURS
from golem.amounts import format_amount
from golem.fleet import FleetEntry, nav_lifetime
from golem.holdings import open_positions_of
from golem.left_out import under
from golem.state.kinds import is_agent
from golem.state.parts import USDC
from golem.view import GolemKey

DOLLARS_WIDTH: Final = 10
NARROW_DAY_WIDTH: Final = 8
NAV_WIDTH: Final = 13  # with a unit
WHOLE_LINK_FROM: Final = 84  # the width from which "reconnecting" is not cut short to keep a figure


class FleetRow(NamedTuple):
    member: FleetEntry
    group: str = ""
    heading: str = ""  # on the first of its group

    @property
    def key(self) -> GolemKey:
        return self.member.listing.key


def _figure(row: FleetRow, text: str | None, ink: Ink = inks.BRIGHT) -> Span:
    """A figure for a cell, grey if it is in no total."""
    if text is None:
        return Span(words.UNKNOWN, inks.LABEL)
    return Span(text, ink if row.member.reporting and not row.member.stake.old else inks.ASH)


def _nav(widest: float, row: FleetRow, _: Scene) -> Span:
    worth = row.member.worth
    if worth is None:
        return _figure(row, None)
    room, beside = (DOLLARS_WIDTH, widest) if worth.unit == USDC else (NAV_WIDTH, 0.0)
    return _figure(row, amount(worth.amount, worth.unit, room=room, beside=beside))


def _day(room: int, widest: float, row: FleetRow, _: Scene) -> Span:
    gain, worth = row.member.view.state.performance.pnl_24h, row.member.worth
    if gain is None and is_agent(row.member.view.state):
        return Span("")
    if gain is not None and worth and worth.unit != USDC:
        return _figure(row, format_amount(gain, None, signed=True), gain_ink(gain))
    text = None if gain is None else amount(gain, signed=True, room=room, beside=widest)
    return _figure(row, text, gain_ink(gain))


def _open_profit(row: FleetRow, _: Scene) -> Span:
    state, worth = row.member.view.state, row.member.worth
    book = open_positions_of(state.performance, whole=not under(state.left_out, "performance.positions"))
    if not book.positions or worth is None:
        return Span("")
    if book.unrealised is None:
        return _figure(row, None)
    text = format_amount(book.unrealised, worth.unit, signed=True).removesuffix(f" {worth.unit}")
    return _figure(row, text, gain_ink(float(book.unrealised)))


def _runway(row: FleetRow, _: Scene) -> Span:
    hours = row.member.view.state.runway_hours
    if is_agent(row.member.view.state):
        return Span("")
    if hours is None or row.member.dead:
        return _figure(row, None)
    ink = (
        inks.ALARM
        if hours < CRITICAL_CREDIT_HOURS
        else inks.WARNING
        if hours < LOW_CREDIT_HOURS
        else inks.TEXT
    )
    return _figure(row, words.duration(hours * words.HOUR, parts=1), ink)


def _alerts(row: FleetRow, scene: Scene) -> Span:
    if (alert := row.member.alert) is None:
        return Span("maint", inks.COOL) if row.member.window else Span("·", inks.DIM)
    glyph, ink = MARKS[alert.severity] if alert.is_pressing(scene.now) else ("◇", inks.LABEL)
    return Span(f"{glyph} {row.member.alerts}", ink, BOLD)


def _age(row: FleetRow, scene: Scene) -> Span:
    at = row.member.oldest
    old = not row.member.dead and (at is None or scene.now - at > nav_lifetime(row.member.view.state))
    age = words.duration(None if at is None else scene.now - at, parts=1)
    return Span(age, inks.WARNING if old else inks.LABEL)


def _draw_vitality(canvas: Canvas, row: FleetRow, _: Scene) -> None:
    if not row.member.dead and not is_agent(row.member.view.state):
        bar(canvas, row.member.view.state.vitality.composite, phase_of(row.member).ink)


def _note(row: FleetRow, _: Scene) -> Span:
    reason = reason_of(row.member)
    tags = " ".join(f"#{tag}" for tag in row.member.listing.tags)
    text = reason.text.removeprefix(f"{row.member.listing.name} ").removeprefix(f"({row.member.money}) ")
    return reason._replace(text=text[:1].upper() + text[1:]) if text else Span(tags, inks.LABEL)


def figures(
    members: Sequence[FleetEntry], width: int, breaker: Column[FleetRow] | None = None
) -> tuple[Column[FleetRow], ...]:
    """The columns after the name, without those that none of these Golems can fill."""
    states = [member.view.state for member in members]
    mortal = not all(map(is_agent, states))
    daily = mortal or any(state.performance.pnl_24h is not None for state in states)
    dollars = all(member.worth is None or member.worth.unit == USDC for member in members)
    counted = [(one.worth, one.view.state) for one in members if one.worth and one.worth.unit == USDC]
    richest = max((float(worth.amount) for worth, _ in counted), key=abs, default=0.0)
    wildest = max((state.performance.pnl_24h or 0.0 for _, state in counted), key=abs, default=0.0)
    day_width = DOLLARS_WIDTH if width >= WHOLE_LINK_FROM else NARROW_DAY_WIDTH
    link_width = max([7, *(len(link_of(one).text) for one in members if width >= WHOLE_LINK_FROM)])
    columns: tuple[tuple[bool, Column[FleetRow]], ...] = (
        (True, Column("link", link_width, lambda row, _: link_of(row.member))),
        (True, Column("phase" if mortal else "holds", 9, lambda row, _: phase_of(row.member), spare=2)),
        (mortal, Column("", 6, draw=_draw_vitality, spare=6)),
        (True, Column("nav", DOLLARS_WIDTH if dollars else NAV_WIDTH, partial(_nav, richest), align="right")),
        (not mortal, Column("open P&L", 11, _open_profit, align="right", spare=3)),
        (daily, Column("24h", day_width, partial(_day, day_width, wildest), align="right", spare=4)),
        (mortal, Column("runway", 6, _runway, align="right", spare=3)),
        *([(True, breaker)] if breaker else []),
        (True, Column("alert", 5, _alerts, align="right", spare=1)),
        (True, Column("age", 3, _age, align="right")),
        (True, Column("note", 24, _note, grow=3, spare=7)),
    )
    return tuple(column for wanted, column in columns if wanted)
