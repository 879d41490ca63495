"""A Golem's few figures, as an alert's page shows them."""

from typing import NamedTuple

from app import words
from golem.amounts import format_amount
from golem.fleet import is_old
from golem.orders import Halt
from golem.state.kinds import Money
from golem.state.parts import USDC
from golem.values import Mode
from golem.view import GolemKey, LinkStatus, Listing, Trading
from service.history.status_summary import StatusSummary


class Figure(NamedTuple):
    name: str
    value: str
    remark: str = ""
    troubled: bool = False


class GolemFigures(NamedTuple):
    key: GolemKey
    name: str
    money: str  # its label, unless it is real
    figures: list[Figure]
    live: bool
    can_be_halted: bool
    dreaming: bool


def figures_of(listing: Listing, name: str, summary: StatusSummary, now: float) -> GolemFigures:
    worth, trading, live = summary.worth, summary.trading, summary.link is LinkStatus.LIVE
    nav = Figure("NAV", words.UNKNOWN, summary.left_out)
    if worth:
        remarks = (words.ago(worth.at, now), "prices frozen" * summary.prices_frozen, summary.left_out)
        old = is_old(worth, summary.nav_lifetime, now) or summary.prices_frozen
        nav = Figure("NAV", format_amount(worth.amount, worth.unit), ", ".join(filter(None, remarks)), old)
    gain = format_amount(summary.pnl_24h, worth.unit if worth else USDC, signed=True)
    heard = "never heard" if summary.heard_at is None else f"heard {words.ago(summary.heard_at, now)}"
    figures = [
        nav,
        Figure("24 hours", gain, troubled=(summary.pnl_24h or 0) < 0),
        Figure("Trading", words.word(trading), troubled=trading in (Trading.HALT_SENT, Trading.STOPPED)),
        Figure("Open positions", words.number(summary.positions)),
        Figure("Link", words.word(summary.link), heard, not live),
    ]
    if summary.mode is Mode.DEAD:
        figures.append(Figure("Life", "dead", troubled=True))
    elif summary.runway_hours is not None:
        figures.append(Figure("Runway", words.hours(summary.runway_hours), summary.phase or ""))
    return GolemFigures(
        key=listing.key,
        name=name,
        money=Money.of(listing.simulated, summary.paper).label,
        figures=figures,
        live=live,
        can_be_halted=listing.role >= Halt.role and not (live and trading is Trading.HALTED),
        dreaming=summary.mode is Mode.DREAMING,
    )
