"""FLEET: every Golem at once. It stands beside the six windows, which are each about one."""

from app.panes.layout import Breakpoint, Columns, Rows
from app.panes.pane import Slot, drawing
from app.panes.specs import Command, ScreenPackage, ScreenSpec, Window
from app.screens.fleet.card import draw_card
from app.screens.fleet.golem_table import GolemTable
from app.screens.fleet.halting import halt_all
from app.screens.fleet.receipts import show_receipts
from app.screens.fleet.since import Happenings, Latest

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
    Slot("Since you left", Happenings),
    slug="since",
    help="Trades, phase changes, rejected permits, other people's orders, deaths and periods without data.",
    locks=True,
    all_golems=True,
)

PACKAGE = ScreenPackage(
    screens=(GOLEMS, SINCE),
    commands=(
        Command("fleet", "All your Golems, the worst first", lambda s, _: s.actions.go(GOLEMS.name), key="0"),
        Command("halt-all", "Halt every living Golem that you may", lambda s, _: halt_all(s)),
        Command("receipts", "The receipts of your last order to many Golems", lambda s, _: show_receipts(s)),
    ),
)
