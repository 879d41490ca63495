"""FATE Mortality: how long this Golem has, and what stands between it and the end."""

from app.panes.layout import Breakpoint, Columns, Rows
from app.panes.pane import Layout, Slot
from app.panes.specs import ScreenSpec, Window
from app.screens.fate.clocks import Clocks
from app.screens.fate.defenses import Defenses
from app.screens.fate.lineage import LineageRow
from app.screens.fate.phases import PhaseTimeline
from app.screens.fate.survival import Survival


def _layout(timeline_rows: int) -> Layout:
    return Rows(
        Slot(
            "Phase Timeline", PhaseTimeline, rows=timeline_rows, help="Solid is lived; dashed is projected."
        ),
        Columns(
            Slot("Three Clocks", Clocks, share=9, least=(34, 8), help="The first to run out ends its life."),
            Slot("Defense Layers", Defenses, share=11, least=(32, 9), help="They fail from the outside in."),
            share=11,
        ),
        Columns(
            Slot("Survival", Survival, share=9, least=(34, 7), help="Projected vitality, with its spread."),
            Slot("Lineage", LineageRow, share=11, least=(32, 7), minor=True, help="Those who came before."),
            share=8,
        ),
    )


MORTALITY = ScreenSpec(
    Window.FATE,
    6,
    "Mortality",
    _layout(5),
    layouts={Breakpoint.COMPACT: _layout(4)},
    help="The phases of its life, the three clocks, its defenses, its odds and its forebears.",
    focus="Three Clocks",
    jump="x",
    default=True,
    has_data=lambda scene: scene.state.phase,
    hint="It lights up with the first report of vitality.",
    news=lambda state: state.phase,
)
