"""A Golem's row in the roll, and what stands after its name."""

from typing import Final, NamedTuple

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.inks import Ink
from app.panes.scene import Scene
from app.panes.tables import Column
from app.screens.alerts.listing import MARKS
from app.screens.fleet.wording import amount, brief, link_of, phase_of, reason_of
from app.widgets.bars import bar
from app.widgets.numbers import gain_ink
from golem.alerts import CRITICAL_CREDIT_HOURS, LOW_CREDIT_HOURS
from golem.fleet import OLD_NAV_SECONDS, Member
from golem.state.parts import USDC
from golem.view import GolemKey


class Row(NamedTuple):
    member: Member
    group: str = ""
    heading: str = ""  # on the first of its group

    @property
    def key(self) -> GolemKey:
        return self.member.listing.key


def _figure(row: Row, text: str | None, ink: Ink = inks.BRIGHT) -> Span:
    """What is not live is grey."""
    return (
        Span(words.UNKNOWN, inks.LABEL)
        if text is None
        else Span(text, ink if row.member.reporting else inks.ASH)
    )


def _nav(row: Row, _: Scene) -> Span:
    worth = row.member.worth
    return _figure(row, amount(worth.amount, worth.unit, room=10) if worth else None)


def _day(row: Row, _: Scene) -> Span:
    gain, worth = row.member.view.state.performance.pnl_24h, row.member.worth
    if gain is not None and worth and worth.unit != USDC:
        return _figure(row, words.number(gain, 4, signed=True), gain_ink(gain))
    return _figure(row, None if gain is None else amount(gain, signed=True, room=8), gain_ink(gain))


def _runway(row: Row, _: Scene) -> Span:
    hours = row.member.view.state.runway_hours
    if hours is None or row.member.dead:
        return _figure(row, None)
    ink = (
        inks.ALARM
        if hours < CRITICAL_CREDIT_HOURS
        else inks.WARNING
        if hours < LOW_CREDIT_HOURS
        else inks.TEXT
    )
    return _figure(row, brief(hours * words.HOUR), ink)


def _alerts(row: Row, scene: Scene) -> Span:
    if (alert := row.member.alert) is None:
        return Span("·", inks.DIM)
    glyph, ink = MARKS[alert.severity] if alert.is_pressing(scene.now) else ("◇", inks.LABEL)
    return Span(f"{glyph} {row.member.alerts}", ink, BOLD)


def _age(row: Row, scene: Scene) -> Span:
    at = row.member.oldest
    old = not row.member.dead and (at is None or scene.now - at > OLD_NAV_SECONDS)
    return Span(brief(None if at is None else scene.now - at), inks.WARNING if old else inks.LABEL)


def _draw_vitality(canvas: Canvas, row: Row, _: Scene) -> None:
    if not row.member.dead:
        bar(canvas, row.member.view.state.vitality.composite, phase_of(row.member).ink)


def _note(row: Row, _: Scene) -> Span:
    reason = reason_of(row.member)
    tags = " ".join(f"#{tag}" for tag in row.member.listing.tags)
    text = reason.text.removeprefix(f"{row.member.listing.name} ").removeprefix("(simulated) ")
    return reason._replace(text=text[:1].upper() + text[1:]) if text else Span(tags, inks.LABEL)


FIGURES: Final[tuple[Column[Row], ...]] = (
    Column("link", 7, lambda row, _: link_of(row.member)),
    Column("phase", 9, lambda row, _: phase_of(row.member), spare=2),
    Column("", 6, draw=_draw_vitality, spare=6),
    Column("nav", 10, _nav, align="right"),
    Column("24h", 8, _day, align="right", spare=4),
    Column("runway", 6, _runway, align="right", spare=3),
    Column("alert", 5, _alerts, align="right", spare=1),
    Column("age", 3, _age, align="right"),
    Column("note", 24, _note, grow=3, spare=7),
)
