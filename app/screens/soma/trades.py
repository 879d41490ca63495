"""SOMA Trades."""

from dataclasses import replace
from typing import Final

from app.panes.layout import Breakpoint, Columns, Rows
from app.panes.pane import Slot, drawing
from app.panes.specs import ScreenSpec, Window
from app.panes.timelines import timeline
from app.screens.soma.trade_log import TradeLog
from app.screens.soma.trade_results import ResultGroups, ResultPeriods, draw_tally, realised_profit
from golem.state.kinds import is_agent

_TALLY_HELP: Final = (
    "The sums of every trade that the log selects, listed or not. Expectancy is the mean result, and the "
    "profit factor is gains over losses. A result is after fees, and before gas."
)
_LOG: Final = Slot("Log", TradeLog, share=44, least=(60, 8), help="Every trade, the newest first.")
_RESULTS: Final = Columns(
    Slot(
        "Periods", ResultPeriods, least=(38, 6), help="Profit by calendar day, week or month, in your zone."
    ),
    Slot("Groups", ResultGroups, least=(38, 6), help="Profit by pair, tag, exit reason or venue."),
    share=26,
)
# On a short screen the log has the room, and the others unfold when they are reached.
_NARROW: Final = Rows(
    Slot("Tally", drawing(draw_tally), rows=5, help=_TALLY_HELP), replace(_LOG, least=(60, 12)), _RESULTS
)

SCREEN: Final = ScreenSpec(
    Window.SOMA,
    2,
    "Trades",
    Rows(
        Columns(
            Slot(
                "Realised Profit",
                timeline(realised_profit),
                share=62,
                help="Of the trades that the log selects.",
            ),
            Slot("Tally", drawing(draw_tally), share=38, least=(36, 9), help=_TALLY_HELP),
            share=30,
        ),
        _LOG,
        _RESULTS,
    ),
    layouts={Breakpoint.MINIMAL: _NARROW, Breakpoint.COMPACT: _NARROW},
    help="What it has traded, and what that made. A trade leads to its permit, its tick and its reasons.",
    focus="Log",
    # An agent's past is in the ledger, not in the state.
    has_data=lambda scene: (
        scene.state.trades or scene.state.performance.trade_count_24h or is_agent(scene.state)
    ),
    hint="Lights up with its first trade.",
    news=lambda state: state.trades[-1].id if state.trades else None,
)
