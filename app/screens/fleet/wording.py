"""A member of the fleet in few words."""

from decimal import Decimal
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Span
from app.canvas.cells import BOLD
from app.canvas.inks import Ink
from app.panes.condition import condition
from app.panes.pane import Scene
from golem.amounts import USD, format_amount
from golem.describe import cause_of_death
from golem.fleet import Concern, Fleet, FleetEntry
from golem.state import GolemState
from golem.state.kinds import is_agent
from golem.state.parts import USDC
from golem.view import LinkStatus, Listing, Trading

_LINKS: Final = {
    LinkStatus.CONNECTING: Span("connecting", inks.WARNING),
    LinkStatus.LIVE: Span("live", inks.SUCCESS),
    LinkStatus.STALE: Span("stale", inks.WARNING, BOLD),
    LinkStatus.RECONNECTING: Span("reconnecting", inks.ALARM, BOLD),
    LinkStatus.REFUSED: Span("refused", inks.ALARM, BOLD),
}
_HALTS: Final = {
    Trading.HALTED: Span("halted", inks.BONE, BOLD),
    Trading.HALT_SENT: Span("halting", inks.WARNING, BOLD),
    Trading.STOPPED: Span("stopped", inks.ALARM, BOLD),
}
_REASONS: Final = {
    Concern.UNGUARDED: "Stopped: nothing guards its positions",
    Concern.STOPPED: "Stopped: its loop is not running",
    Concern.FROZEN_PRICES: "Its prices are frozen",
    Concern.DYING: "It is dying",
    Concern.HALT_UNCONFIRMED: "A halt is sent, not confirmed",
    Concern.TERMINAL: "Its vitality is nearly gone",
    Concern.DECLINING: "Its vitality is declining",
    Concern.OLD_NAV: "Its NAV is old, and in no total",
    Concern.HALTED: "Halted: it opens nothing",
    Concern.CONSERVING: "It is conserving itself",
}


def fleet_of(scene: Scene) -> Fleet:
    scene.every(1)
    return scene.host.fleet().value or Fleet((), ())


def name_of(listing: Listing, scene: Scene) -> str:
    return listing.name if listing.owner == scene.host.user else f"{listing.owner}/{listing.name}"


def concern_ink(concern: Concern) -> Ink:
    if concern.wants_attention:
        return inks.ALARM if concern.is_grave else inks.WARNING
    return {Concern.DEAD: inks.LABEL, Concern.HALTED: inks.BONE, Concern.MAINTENANCE: inks.COOL}.get(
        concern, inks.SUCCESS
    )


def link_of(member: FleetEntry) -> Span:
    """The link's status in a word. A live Golem that is halted says that instead."""
    view = member.view
    if member.dead:
        return Span("ended", inks.LABEL)
    return (_HALTS.get(view.trading) if view.trading and member.reporting else None) or _LINKS[
        view.link.status
    ]


def open_count(state: GolemState) -> str:
    positions = state.performance.positions
    return "" if positions is None else f"{len(positions):,} open" if positions else "flat"


def phase_of(member: FleetEntry) -> Span:
    """The phase in a word. An agent has none, so it says how many positions it holds."""
    state = member.view.state
    word = condition(state)
    if is_agent(state) and not member.dead:
        word = Span(open_count(state), inks.TEXT)
    return Span(
        word.text.lower().replace("conservation", "conserve"), word.ink if member.reporting else inks.ASH
    )


def reason_of(member: FleetEntry) -> Span:
    """Why a Golem has its place in the ranking."""
    view, concern = member.view, member.concern
    if member.alert and concern in (Concern.CRITICAL_ALERT, Concern.ALERT):
        text = member.alert.title
    elif concern is Concern.UNHEARD:
        text = view.link.reason or "not connected yet"
    elif concern in (Concern.NO_CREDIT, Concern.LOW_CREDIT):
        text = f"Its credit lasts {words.hours(view.state.runway_hours)}"
    elif concern is Concern.DEAD:
        text = f"Died: {cause_of_death(view.state.death.cause)}" if view.state.death.cause else "Died"
    else:
        text = _REASONS.get(concern, "")
    if window := member.window:
        left = words.duration(member.window_left)
        said = f"Maintenance, {left} left" + (f": {window.note}" if window.note else f", by {window.by}")
        text = f"{text} (in maintenance)" if text else said
    if view.trading is Trading.HALTED and concern < Concern.HALTED:
        text = f"Halted. {text}"
    elif concern is Concern.HALTED and view.halt.note:
        text = f"Halted by {view.halt.note}"
    return Span(text, concern_ink(concern) if concern.wants_attention or window else inks.LABEL)


def amount(
    value: Decimal | float, unit: str = USDC, *, signed: bool = False, room: int = 99, beside: float = 0.0
) -> str:
    """Formats an amount. It gives up decimals, and then its last figures, to fit `room`.

    In a column, `beside` is the widest amount: if that must give up its decimals, so do the others.
    """
    whole = format_amount(value, USD if unit == USDC else unit, signed=signed)
    crowded = beside and len(format_amount(beside, USD if unit == USDC else unit, signed=signed)) > room
    sign, size = "-" if value < 0 else "+" * (signed and value > 0), abs(float(value))
    forms = [] if crowded and size >= 1 else [whole]
    rounded = size >= (1 if crowded else 100)
    for digits in (words.number(size), words.compact(size)) if rounded else (words.compact(size),):
        forms.append(f"{sign}${digits}" if unit == USDC else f"{sign}{digits} {unit}")
    return next((form for form in forms if len(form) <= room), forms[-1])
