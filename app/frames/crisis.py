"""How near death a Golem is, by its own last figures."""

from enum import IntEnum
from typing import Final

from golem.state import GolemState
from golem.values import Mode

LOW_CLOCK: Final = 0.2
CRITICAL_VITALITY: Final = 0.1
TERMINAL_VITALITY: Final = 0.03


class Crisis(IntEnum):
    NONE = 0
    ROSE = 1
    CRITICAL = 2
    TERMINAL = 3


def crisis_of(state: GolemState) -> Crisis:
    if state.mode is Mode.DEAD:
        return Crisis.NONE
    vitality = state.vitality
    composite = 1.0 if vitality.composite is None else vitality.composite
    if composite < TERMINAL_VITALITY:
        return Crisis.TERMINAL
    clocks = (vitality.economic, vitality.epistemic, vitality.life_left)
    low = sum(clock is not None and clock < LOW_CLOCK for clock in clocks)
    if composite < CRITICAL_VITALITY or low > 1:
        return Crisis.CRITICAL
    return Crisis.ROSE if low else Crisis.NONE


def seconds_left(state: GolemState) -> float | None:
    """The shortest life that the Golem's figures gave it when it sent them."""
    ticks, interval = state.death.estimated_remaining_ticks, state.heartbeat.tick_interval_seconds
    spans = [
        hours * 3600
        for hours in (state.vitality.projected_life_hours, state.runway_hours)
        if hours is not None
    ]
    if state.mode is Mode.DYING and ticks is not None and interval is not None:
        spans.append(ticks * interval)
    return max(min(spans), 0) if spans else None
