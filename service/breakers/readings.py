"""A Golem's money at one moment, and how much of a change in it was paid in or out. Pure.

No Golem announces a withdrawal, so it is told from its marks: the money outside positions moved, the NAV
moved with it, and no fill explains that. Whatever is in doubt counts as profit or loss.
"""

from collections.abc import Sequence
from decimal import Decimal
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from app import words
from golem import left_out
from golem.amounts import exact, exact_sum
from golem.fleet import nav_lifetime
from golem.holdings import open_positions_of
from golem.state import GolemState, Trade
from golem.view import GolemView, LinkStatus

ZERO: Final = Decimal(0)
LEAST_TRANSFER: Final = Decimal("0.001")  # of the NAV; a smaller move is fees, gas or funding


class Reading(Struct, frozen=True, kw_only=True):
    nav: Decimal
    unit: str
    at: float
    good_until: float
    paper: bool = False
    life: str = ""  # whose money it is; a figure can't be compared with that of another life
    cash: Decimal | None = None
    unrealised: Decimal | None = None
    pnl_24h: Decimal | None = None
    sizes: dict[str, Decimal | None] | None = None  # of its positions, by id
    last_fill: str | None = None
    transfer: Decimal = ZERO  # paid in since the reading before; negative if paid out
    last_transfer: Decimal = ZERO  # the latest that was not zero
    settled_at: float = 0.0  # transfers that were announced until then are in its NAV


def read(view: GolemView, now: float) -> Reading | str:
    """Return a Golem's present figures, or the reason why they can't be trusted."""
    state, performance = view.state, view.state.performance
    if view.link.status is not LinkStatus.LIVE:
        return "it is not reporting"
    if view.stranger:
        return "another Golem answers at its address"
    if left_out.under(state.left_out, "performance.nav_usdc", "performance.nav_amount"):
        return "its NAV can't be read"
    if (worth := performance.worth) is None or worth.at is None:
        return "it reports no NAV"
    if performance.prices_frozen_since is not None:
        return "its prices are frozen"
    if now > (good_until := worth.at + nav_lifetime(state)):
        return f"its NAV is over {words.duration(nav_lifetime(state))} old"

    def came_with_nav(name: str) -> bool:
        return getattr(performance, name) is not None and performance.time_of(name) == worth.at

    listed = came_with_nav("positions") and not left_out.under(state.left_out, "performance.positions")
    book = open_positions_of(performance, whole=listed)
    return Reading(
        nav=exact(worth.amount),
        unit=worth.unit,
        at=worth.at,
        good_until=good_until,
        paper=state.paper,
        life=f"{state.identity.golem_id} {worth.unit} {state.paper}",
        cash=performance.cash if came_with_nav("cash") else None,
        unrealised=book.unrealised,
        pnl_24h=exact(performance.pnl_24h or 0) if came_with_nav("pnl_24h") else None,
        sizes={one.id or "": one.size for one in book.positions if one.size != 0} if listed else None,
        last_fill=state.trades[-1].id if state.trades else None,
    )


def shows_transfers(reading: Reading) -> bool:
    """Whether its Golem says enough for a withdrawal to be told from a loss."""
    return reading.cash is not None or None not in (reading.unrealised, reading.pnl_24h)


def following(old: Reading, new: Reading, state: GolemState) -> Reading:
    """Return `new` with the money that was paid in or out since `old`."""
    if old.life != new.life:
        return replace(new, transfer=new.nav - old.nav)
    ids = [trade.id for trade in state.trades]
    if old.last_fill is not None and old.last_fill not in ids:
        return new  # there were more fills than the state keeps
    fills = state.trades[ids.index(old.last_fill) + 1 :] if old.last_fill else state.trades
    transfer = _by_profit(old, new, fills)
    if transfer is None:
        transfer = _by_cash(old, new, fills)
    return replace(new, transfer=transfer) if abs(transfer) > abs(old.nav) * LEAST_TRANSFER else new


def _by_profit(old: Reading, new: Reading, fills: Sequence[Trade]) -> Decimal | None:
    """The change in NAV that is neither realised nor unrealised profit. None if those are not all known."""
    reducing = [fill for fill in fills if fill.effect != "opens"]
    if old.unrealised is None or new.unrealised is None or any(fill.pnl is None for fill in reducing):
        return None
    if not (shows_transfers(old) and shows_transfers(new)):
        return None
    before, after = old.sizes or {}, new.sizes or {}
    shrunk = sum(name not in after or (after[name] or 0) < (size or 0) for name, size in before.items())
    if shrunk > len(reducing):
        return ZERO  # a fill has yet to come
    moved = (new.nav - new.unrealised) - (old.nav - old.unrealised)
    transfer = moved - exact_sum(fill.pnl or ZERO for fill in reducing)
    if fills and abs(transfer + old.transfer) < abs(old.transfer) / 2:
        return -old.transfer  # these fills came late, and explain what was taken for a transfer
    if transfer * moved <= 0 or not most_of(transfer, new.nav - old.nav):
        return ZERO  # a fill came before the figures that show it, or after them
    if old.cash is not None and new.cash is not None:
        return transfer if fills or most_of(transfer, new.cash - old.cash) else ZERO
    if old.pnl_24h is None or new.pnl_24h is None:
        return ZERO
    return transfer if most_of(transfer, new.nav - old.nav - (new.pnl_24h - old.pnl_24h)) else ZERO


def _by_cash(old: Reading, new: Reading, fills: Sequence[Trade]) -> Decimal:
    """The change in cash that no fill paid for, if the NAV moved with it."""
    if old.cash is None or new.cash is None or (not fills and old.sizes != new.sizes):
        return ZERO
    transfer = new.cash - old.cash
    for fill in fills:
        if fill.value is None or fill.side not in ("buy", "sell") or (fill.leverage or 1) != 1:
            return ZERO
        transfer += (fill.value if fill.side == "buy" else -fill.value) + (fill.fee or ZERO)
    moved_too = most_of(transfer, new.nav - old.nav) and most_of(transfer, new.cash - old.cash)
    return transfer if moved_too else ZERO


def most_of(amount: Decimal, change: Decimal) -> bool:
    """Whether a change goes the way of `amount`, and at least half as far."""
    return amount * change > 0 and abs(change) >= abs(amount) / 2
