"""The few figures of `status`, each with the time at which it was true."""

from typing import Self

from msgspec import Struct

from golem.fleet import OLD_NAV_SECONDS, Contribution, fingerprint, identity_of, is_old, nav_lifetime
from golem.left_out import describe, under
from golem.state.kinds import Money, is_agent
from golem.state.parts import Worth
from golem.values import Mode, Phase
from golem.view import GolemView, LinkStatus, Trading


class StatusSummary(Struct, frozen=True, kw_only=True, omit_defaults=True):
    link: LinkStatus = LinkStatus.CONNECTING
    reason: str | None = None
    extended: bool | None = None
    golem_id: str | None = None
    heard_at: float | None = None
    mode: Mode | None = None
    trading: Trading | None = None
    halt_note: str = ""
    phase: Phase | None = None
    vitality: float | None = None
    tick: int | None = None
    nav_usdc: float | None = None
    nav_at: float | None = None
    worth: Worth | None = None
    pnl_24h: float | None = None
    balance_usdc: float | None = None
    runway_hours: float | None = None
    paper: bool = False
    agent: bool = False
    fingerprint: str | None = None
    nav_lifetime: float = OLD_NAV_SECONDS
    positions: int | None = None
    prices_frozen: bool = False
    left_out: str = ""  # what of its money could not be read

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
            halt_note=view.halt.note,
            phase=state.phase,
            vitality=state.vitality.composite,
            tick=state.tick,
            nav_usdc=state.performance.nav_usdc,
            nav_at=state.performance.time_of("nav_usdc"),
            worth=state.performance.worth,
            pnl_24h=state.performance.pnl_24h,
            balance_usdc=state.economic.balance_usdc,
            runway_hours=state.runway_hours,
            paper=state.paper,
            agent=is_agent(state),
            fingerprint=fingerprint(state),
            nav_lifetime=nav_lifetime(state),
            positions=None if (held := state.performance.positions) is None else len(held),
            prices_frozen=state.performance.prices_frozen_since is not None,
            left_out=describe(under(state.left_out, "performance")),
        )

    def stake(self, simulated: bool, place: int | None, granted_by: str, now: float) -> Contribution:
        """What it brings to a total. `granted_by` is its owner, if that is not the asker."""
        return Contribution(
            Money.of(simulated, self.paper),
            granted_by,
            identity_of(self.fingerprint, self.golem_id, place),
            self.link is LinkStatus.LIVE,
            self.mode is Mode.DEAD,
            self.worth,
            is_old(self.worth, self.nav_lifetime, now),
            self.pnl_24h,
        )
