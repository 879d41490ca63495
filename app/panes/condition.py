"""A Golem's condition in a word. Status is always a word as well as a colour."""

from typing import Final

from app.canvas import inks
from app.canvas.canvas import Span
from app.canvas.cells import BOLD
from golem.state import GolemState
from golem.state.kinds import is_agent
from golem.values import Mode, Phase
from golem.view import Link, LinkStatus, Trading

PHASE_INKS: Final = {
    Phase.THRIVING: inks.SUCCESS,
    Phase.STABLE: inks.ROSE,
    Phase.CONSERVATION: inks.WARNING,
    Phase.DECLINING: inks.ROSE_BRIGHT,
    Phase.TERMINAL: inks.ALARM,
}
_MODE_INKS: Final = {Mode.DREAMING: inks.DREAM_BRIGHT, Mode.DYING: inks.ALARM, Mode.DEAD: inks.LABEL}
_LINK_WORDS: Final = {
    LinkStatus.CONNECTING: Span("[CONNECTING...]", inks.WARNING),
    LinkStatus.LIVE: Span("live", inks.SUCCESS),
    LinkStatus.STALE: Span("[STALE]", inks.WARNING, BOLD),
    LinkStatus.RECONNECTING: Span("[RECONNECTING...]", inks.WARNING, BOLD),
    LinkStatus.REFUSED: Span("[REFUSED]", inks.ALARM, BOLD),
}


def phase_word(phase: Phase | None) -> Span:
    return Span("UNKNOWN", inks.LABEL) if phase is None else Span(phase.upper(), PHASE_INKS[phase], BOLD)


def condition(state: GolemState) -> Span:
    """The Golem's phase, unless it is dreaming, dying or dead. A trading agent has none."""
    mode = state.mode
    if mode is not None and mode in _MODE_INKS:
        return Span(mode.upper(), _MODE_INKS[mode], BOLD)
    return Span("AGENT", inks.TEXT, BOLD) if is_agent(state) else phase_word(state.phase)


def link_word(link: Link) -> Span:
    return _LINK_WORDS[link.status]


def trading_word(trading: Trading | None) -> Span | None:
    """The trading status in a word, or nothing while the Golem trades as usual."""
    if trading is Trading.HALTED or trading is Trading.STOPPED:
        return Span(trading.upper(), inks.ALARM, BOLD)
    return Span("halt sent", inks.WARNING, BOLD) if trading is Trading.HALT_SENT else None
