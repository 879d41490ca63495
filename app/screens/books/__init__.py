"""Books: one screen, as a FLEET tab for all Golems and as a SOMA tab for the selected one."""

from dataclasses import replace
from functools import partial

from app.panes.layout import Breakpoint, Columns, Rows
from app.panes.pane import Slot
from app.panes.specs import ScreenPackage, ScreenSpec, Window
from app.screens.books.calendar import DayCalendar
from app.screens.books.choice import Scope
from app.screens.books.equity import EquityCurve
from app.screens.books.figures import Figures, Reconciliation
from app.screens.books.lines import Lines


def _screen(window: Window, number: int, scope: Scope, help: str) -> ScreenSpec:
    profit = Slot(
        "Profit",
        partial(Reconciliation, scope),
        share=38,
        least=(35, 14),
        help="Realised and unrealised profit, then all that leads from the opening NAV to the closing one.",
    )
    equity = Slot(
        "Equity",
        partial(EquityCurve, scope),
        share=62,
        least=(36, 8),
        help="What was gained since the period began, payments apart, and how far below its peak it was.",
    )
    lines = Slot(
        "Lines", partial(Lines, scope), share=30, least=(50, 6), help="A * marks one that is incomplete."
    )
    figures = Slot(
        "Figures",
        partial(Figures, scope),
        share=38,
        least=(35, 8),
        help="Expectancy is the mean result, and the profit factor is gains over losses. Running costs are "
        "those of ticks; they and gas are paid from credit, not from NAV.",
    )
    days = Slot(
        "Calendar", partial(DayCalendar, scope), share=62, least=(36, 9), help="Each day's profit or loss."
    )
    low = Rows(
        Columns(replace(profit, least=(35, 11)), equity, share=50), lines, Columns(figures, days, share=30)
    )
    return ScreenSpec(
        window,
        number,
        "Books",
        Rows(
            Columns(profit, equity, share=40),
            Columns(figures, replace(days, least=(36, 13)), share=30),
            lines,
        ),
        layouts={Breakpoint.MINIMAL: low, Breakpoint.COMPACT: low},
        help=f"{help} Enter on a figure, a day or a line lists the trades behind it.",
        keys=scope.keys(),
        all_golems=scope.of_fleet,
    )


PACKAGE = ScreenPackage(
    screens=(
        _screen(
            Window.SOMA,
            6,
            Scope(of_fleet=False),
            "What it made in any period, and how that explains its NAV.",
        ),
        _screen(Window.FLEET, 3, Scope(of_fleet=True), "What your Golems made in any period, the dead too."),
    )
)
