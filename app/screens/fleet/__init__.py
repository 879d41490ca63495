"""FLEET: every Golem at once. It stands beside the six windows, which are each about one."""

from app.panes.layout import Breakpoint, Columns, Rows
from app.panes.pane import Slot, drawing
from app.panes.specs import Command, ScreenPackage, ScreenSpec, Window
from app.screens.fleet import exposure, timeline
from app.screens.fleet.breakers import BreakerTable
from app.screens.fleet.card import draw_card
from app.screens.fleet.golem_table import GolemTable
from app.screens.fleet.halting import halt_all
from app.screens.fleet.receipts import show_receipts
from app.screens.fleet.since import GolemLines, Happenings, Latest

_ROLL = Slot(
    "Golems",
    GolemTable,
    share=3,
    least=(40, 20),
    help="Worst first. Figures in grey are old, or from a Golem that is not reporting, and in no total.",
)
_BELOW = Columns(
    Slot("Selected", drawing(draw_card), follows=True, help="The Golem that Enter opens and H halts."),
    Slot("Since you left", Latest, follows=True, help="The gravest of what tab 2 lists."),
    rows=10,
)

GOLEMS = ScreenSpec(
    Window.FLEET,
    1,
    "Golems",
    Rows(_ROLL, _BELOW),
    layouts={Breakpoint.MINIMAL: _ROLL, Breakpoint.COMPACT: _ROLL},
    help="All your Golems, the worst first. Mark some, and halt them or all with a receipt for each.",
    default=True,
    locks=True,
    all_golems=True,
)
SINCE = ScreenSpec(
    Window.FLEET,
    2,
    "Since you left",
    Rows(
        Slot(
            "Since you left",
            GolemLines,
            follows=True,
            help="A NAV's change includes money paid in or out. A star marks a line with a caveat.",
        ),
        Slot("Meanwhile", Happenings, follows=True, help="Enter unfolds a Golem's trades."),
    ),
    focus="Meanwhile",
    slug="since",
    help="A line for each Golem; then alerts, other people's orders, gaps and the like, and its trades.",
    locks=True,
    all_golems=True,
)
EXPOSURE = ScreenSpec(
    Window.FLEET,
    4,
    "Exposure",
    Rows(
        Slot(
            exposure.SUMS,
            exposure.Sums,
            follows=True,
            help="Size times price, so with leverage more than is staked. Units are never added together.",
        ),
        Slot("Positions", exposure.Positions, follows=True, help="Those behind the selected line."),
    ),
    help="What all your Golems hold, long and short, by asset and by venue.",
    locks=True,
    all_golems=True,
)
TIMELINE = ScreenSpec(
    Window.FLEET,
    5,
    "Timeline",
    Rows(
        Slot(
            timeline.AXIS,
            timeline.Lanes,
            follows=True,
            help="Each Golem's NAV on a scale of its own, over the gravest thing of each moment. "
            "A star marks a figure that does not reach an end of the period.",
        ),
        Slot(
            timeline.LIST, timeline.TimelineRows, follows=True, help="Enter shows the Golem as it stood then."
        ),
    ),
    help="Alerts, orders and who gave them, halts, restarts, gaps, trades and NAV, on one time axis.",
    focus=timeline.LIST,
    locks=True,
    all_golems=True,
)

BREAKERS = ScreenSpec(
    Window.FLEET,
    6,
    "Breakers",
    Slot("Breakers", BreakerTable),
    help="Standing orders to halt, and how much each Golem may yet lose before one trips.",
    locks=True,
    all_golems=True,
)

PACKAGE = ScreenPackage(
    screens=(GOLEMS, SINCE, EXPOSURE, TIMELINE, BREAKERS),
    commands=(
        Command("fleet", "All your Golems, the worst first", lambda s, _: s.actions.go(GOLEMS.name), key="0"),
        Command("halt-all", "Halt every living Golem that you may", lambda s, _: halt_all(s)),
        Command("breakers", "Standing orders to halt", lambda s, _: s.actions.go(BREAKERS.name)),
        Command("receipts", "The receipts of your last order to many Golems", lambda s, _: show_receipts(s)),
    ),
)
