"""The few figures of `status`, each with the time at which it was true."""

from typing import Self

from msgspec import Struct

from golem.state.parts import Worth
from golem.values import Mode, Phase
from golem.view import GolemView, LinkStatus, Trading


class Standing(Struct, frozen=True, kw_only=True, omit_defaults=True):
    link: LinkStatus = LinkStatus.CONNECTING
    reason: str | None = None
    extended: bool | None = None
    golem_id: str | None = None
    heard_at: float | None = None
    mode: Mode | None = None
    trading: Trading | None = None
    phase: Phase | None = None
    vitality: float | None = None
    tick: int | None = None
    nav_usdc: float | None = None
    nav_at: float | None = None
    worth: Worth | None = None
    pnl_24h: float | None = None
    balance_usdc: float | None = None
    runway_hours: float | None = None

    @classmethod
    def of(cls, view: GolemView) -> Self:
        state = view.state
        return cls(
            link=view.link.status,
            reason=view.link.reason,
            extended=view.link.extended,
            golem_id=state.identity.golem_id,
            heard_at=state.heard_at,
            mode=state.mode,
            trading=view.trading,
            phase=state.phase,
            vitality=state.vitality.composite,
            tick=state.tick,
            nav_usdc=state.performance.nav_usdc,
            nav_at=state.performance.time_of("nav_usdc"),
            worth=state.performance.worth,
            pnl_24h=state.performance.pnl_24h,
            balance_usdc=state.economic.balance_usdc,
            runway_hours=state.runway_hours,
        )
