"""Overview and Portfolio for an agent: the panes that it can feed, at each width."""

from dataclasses import replace
from functools import cache
from typing import Final

from app.panes.layout import Breakpoint, Columns, Rows
from app.panes.pane import Layout, Scene, Slot, Unavailable, drawing
from app.panes.profile import Profile
from app.screens.soma.agent.fills import LatestTrades
from app.screens.soma.agent.log import AgentLog, LockList
from app.screens.soma.agent.nav import AgentNav, draw_allocation
from app.screens.soma.agent.positions import AgentPositions, PortfolioPositions
from app.screens.soma.agent.price_chart import ChartSubject, PriceChart
from app.screens.soma.agent.spectre import draw_glance, draw_spectre
from golem.extension.agent import Candles, Locks, Logs
from golem.history import Trades

_SPECTRE: Final = Slot(
    "Spectre",
    drawing(draw_spectre),
    least=(22, 9),
    framed=False,
    help="It beats once for each tick, and greys when its loop stops or we don't hear it.",
)
_GLANCE: Final = Slot("Glance", drawing(draw_glance), rows=9, help="The agent in brief.")
_NAV: Final = Slot("NAV", AgentNav, least=(40, 7), help="What it is worth, and our record of that.")
_POSITIONS: Final = Slot(
    "Positions", AgentPositions, least=(40, 5), help="Enter opens one on candles, and e forces its exit."
)
_TRADES: Final = Slot("Latest Trades", LatestTrades, least=(40, 5), help="Trades has them all, with totals.")
LOG: Final = Slot(
    "Log", AgentLog, least=(40, 5), minor=True, help="Its own log, newest first. f keeps the trouble."
)
_LOCKS: Final = Slot("Locks", LockList, least=(28, 4), minor=True, help="Assets that it won't enter for now.")
_ALLOCATION: Final = Slot(
    "Allocation", drawing(draw_allocation), least=(28, 5), minor=True, help="Its NAV by asset, and its cash."
)
_HELD: Final = replace(_POSITIONS, make=PortfolioPositions, least=(40, 8))


def _selected(scene: Scene) -> ChartSubject:
    """The selected position, or while it holds none the asset that it last traded."""
    try:
        held = scene.pane(_HELD.title, AgentPositions).selected(scene)
    except Unavailable:
        held = None
    if held is not None:
        return ChartSubject(held.asset or "", held, held.opened_at)
    latest = scene.read(Trades(limit=1)).value
    if not latest or not latest.items or not latest.items[0].asset:
        raise Unavailable("Candles come with its first trade.")
    return ChartSubject(latest.items[0].asset, since=latest.items[0].opened_at)


_CHART: Final = Slot(
    "Candles",
    lambda: PriceChart(_selected),
    least=(40, 9),
    follows=True,
    help="Of the selected position, with its entries, exits and stop.",
)


def overview(profile: Profile, width: Breakpoint) -> Layout | None:
    return _overview(width, profile.nav, profile.positions, profile.serves(Logs)) if profile.agent else None


@cache
def _overview(width: Breakpoint, nav: bool, positions: bool, logs: bool) -> Layout:
    held = [replace(_POSITIONS, share=24)] if positions else []
    trades: Layout = replace(_TRADES, share=30)
    if logs and width >= Breakpoint.WIDE:
        trades = Columns(replace(_TRADES, share=55), replace(LOG, share=45), share=30)
    top: Layout = Columns(replace(_SPECTRE, share=36), replace(_NAV, share=64), share=46)
    if not nav:
        top = replace(_SPECTRE, share=46)
    elif width is Breakpoint.MINIMAL:
        top = _GLANCE
    return Rows(top, *held, trades)


def portfolio(profile: Profile, width: Breakpoint) -> Layout | None:
    if not profile.tabulated:
        return None
    return _portfolio(width, profile.positions, profile.serves(Candles), profile.serves(Locks))


@cache
def _portfolio(width: Breakpoint, positions: bool, candles: bool, locks: bool) -> Layout:
    aside = [replace(_ALLOCATION, share=3), *([replace(_LOCKS, share=2)] if locks else [])]
    if not positions:
        return Columns(replace(_NAV, share=62), Rows(*aside, share=38))
    if width is Breakpoint.MINIMAL:
        return Rows(replace(_NAV, rows=9), replace(_HELD, share=6), *aside)
    top = Columns(replace(_NAV, share=62), Rows(*aside, share=38), share=34)
    if candles and width >= Breakpoint.STANDARD:
        return Rows(top, replace(_HELD, share=28), replace(_CHART, share=38))
    return Rows(top, replace(_HELD, share=34))
