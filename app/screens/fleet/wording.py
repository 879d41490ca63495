"""A member of the fleet in few words."""

from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Span
from app.canvas.cells import BOLD
from app.canvas.inks import Ink
from app.panes.condition import condition
from app.panes.scene import Scene
from golem.fleet import Concern, Fleet, Member, MyFleet
from golem.state.parts import USDC
from golem.view import LinkStatus, Listing, Trading

_LINKS: Final = {
    LinkStatus.CONNECTING: Span("dialing", inks.WARNING),
    LinkStatus.LIVE: Span("live", inks.SUCCESS),
    LinkStatus.STALE: Span("stale", inks.WARNING, BOLD),
    LinkStatus.RECONNECTING: Span("offline", inks.ALARM, BOLD),
    LinkStatus.REFUSED: Span("refused", inks.ALARM, BOLD),
}
_HALTS: Final = {
    Trading.HALTED: Span("halted", inks.BONE, BOLD),
    Trading.HALT_SENT: Span("halting", inks.WARNING, BOLD),
}
_REASONS: Final = {
    Concern.DYING: "It is dying",
    Concern.HALT_UNCONFIRMED: "A halt is sent, not confirmed",
    Concern.TERMINAL: "Its vitality is nearly gone",
    Concern.DECLINING: "Its vitality is declining",
    Concern.OLD_NAV: "Its NAV is no longer fresh",
    Concern.HALTED: "Halted: it does not trade",
    Concern.CONSERVING: "It is conserving itself",
}


def fleet_of(scene: Scene) -> Fleet:
    scene.every(1)
    return scene.host.read(scene.golem.key, MyFleet()).value or Fleet((), ())


def name_of(listing: Listing, scene: Scene) -> str:
    return listing.name if listing.owner == scene.host.user else f"{listing.owner}/{listing.name}"


def concern_ink(concern: Concern) -> Ink:
    if concern.wants_attention:
        return inks.ALARM if concern.is_grave else inks.WARNING
    return {Concern.DEAD: inks.LABEL, Concern.HALTED: inks.BONE}.get(concern, inks.SUCCESS)


def link_of(member: Member) -> Span:
    """A live Golem that is halted says that instead."""
    view = member.view
    if member.dead:
        return Span("ended", inks.LABEL)
    return (_HALTS.get(view.trading) if view.trading and member.reporting else None) or _LINKS[
        view.link.status
    ]


def phase_of(member: Member) -> Span:
    word = condition(member.view.state)
    return Span(
        word.text.lower().replace("conservation", "conserve"), word.ink if member.reporting else inks.ASH
    )


def reason_of(member: Member) -> Span:
    """Why it stands where it does."""
    view, concern = member.view, member.concern
    if member.alert and concern in (Concern.CRITICAL_ALERT, Concern.ALERT):
        text = member.alert.title
    elif concern is Concern.UNHEARD:
        text = view.link.reason or "not connected yet"
    elif concern in (Concern.NO_CREDIT, Concern.LOW_CREDIT):
        text = f"Its credit lasts {words.hours(view.state.runway_hours)}"
    elif concern is Concern.DEAD:
        text = f"Died: {words.word(view.state.death.cause)}" if view.state.death.cause else "Died"
    else:
        text = _REASONS.get(concern, "")
    if view.trading is Trading.HALTED and concern < Concern.HALTED:
        text = f"Halted. {text}"
    return Span(text, concern_ink(concern) if concern.wants_attention else inks.LABEL)


def amount(value: float, unit: str = USDC, *, signed: bool = False, room: int = 99) -> str:
    """It gives up its decimals, and then its last figures, before it overflows `room`."""
    if unit != USDC:
        forms = [f"{form} {unit}" for form in (words.number(value, 4), words.compact(value))]
    else:
        sign = "-" if value < 0 else "+" * (signed and value > 0)
        size = abs(value)
        forms = [
            f"{sign}${form}" for form in (words.number(size, 2), words.number(size), words.compact(size))
        ]
    return next((form for form in forms if len(form) <= room), forms[-1])


def brief(seconds: float | None) -> str:
    """Its largest unit alone."""
    return words.duration(seconds).partition(" ")[0]
