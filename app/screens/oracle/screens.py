"""MIND's Oracle tab, and the five tabs of FATE that open as the record grows."""

from functools import partial
from typing import Final

from app.panes.layout import Breakpoint, Columns, Rows
from app.panes.pane import KeyBinding, Slot, drawing
from app.panes.specs import ScreenSpec, Window
from app.screens.oracle import experiments, reviews
from app.screens.oracle.accuracy import AccuracyChooser, AccuracyList, AccuracyOverview
from app.screens.oracle.attention import ForagerPane, Heatmap
from app.screens.oracle.audits import Audits
from app.screens.oracle.category import CategorySheet
from app.screens.oracle.causes import causes_modal, draw_causes
from app.screens.oracle.deep_dive import CalibrationPane, ResidualsPane, calibration_modal
from app.screens.oracle.gates import Gates
from app.screens.oracle.learning_pulse import learning_pulse
from app.screens.oracle.levels import gated, has_reached
from app.screens.oracle.loops import LoopList
from app.screens.oracle.resolutions import RecentResolutions
from app.screens.oracle.retrospectives import Retrospectives
from app.screens.oracle.timelines import draw_over_time, over_time_modal
from app.screens.oracle.verdict import draw_verdict
from golem.oracle.grades import EXPERT_ACCURACY_OVER, EXPERT_FROM, INTERMEDIATE_FROM, Level

_KEYS: Final = [KeyBinding("B", "learning pulse", lambda scene: scene.actions.open(learning_pulse()))]
_NO_PREDICTIONS: Final = "Lights up with its first prediction"
_EXPERT_HINT: Final = f"Opens at {EXPERT_FROM} resolved, over {EXPERT_ACCURACY_OVER:.0%} right"
_GATE: Final = Slot("Action Gate", Gates, rows=5, help="A shut gate keeps it from acting on that category.")
_OVER_TIME: Final = drawing(draw_over_time, opens=over_time_modal)

_expert = partial(gated, level=Level.EXPERT)
_diving = partial(_expert, back_to="fate.categories")

ORACLE: Final = ScreenSpec(
    Window.MIND,
    8,
    "Oracle",
    Rows(
        Columns(
            Slot("Prediction Accuracy", AccuracyList, least=(34, 8)),
            Slot("Attention Forager", ForagerPane, least=(34, 7)),
            share=5,
        ),
        _GATE,
        Slot("Recent Resolutions", RecentResolutions, share=3, least=(34, 7)),
    ),
    help="How well it predicts, by our own count. Gold is what it says, where we disagree.",
    keys=_KEYS,
    has_data=lambda scene: scene.state.predictions or scene.state.oracle.at,
    hint=_NO_PREDICTIONS,
)

OVERVIEW: Final = ScreenSpec(
    Window.FATE,
    1,
    "Overview",
    Rows(
        Columns(
            Slot("Verdict", drawing(draw_verdict, opens=lambda _: calibration_modal()), least=(32, 7)),
            Slot("Daily Review", drawing(reviews.draw_daily), least=(40, 7)),
        ),
        Slot("Accuracy", AccuracyOverview, least=(34, 7)),
        _GATE,
    ),
    help="Whether it predicts well, and what you have unlocked. Enter on a category dives in.",
    focus="Accuracy",
    keys=_KEYS,
    has_data=ORACLE.has_data,
    hint=_NO_PREDICTIONS,
)

CATEGORIES: Final = ScreenSpec(
    Window.FATE,
    2,
    "Categories",
    Columns(
        Slot("Categories", gated(AccuracyChooser, Level.INTERMEDIATE), share=3, least=(32, 7)),
        Slot(
            "History",
            gated(CategorySheet, Level.INTERMEDIATE, "Each category by day and by regime."),
            share=5,
        ),
    ),
    help="Each category over time, in each market regime, and against what it claimed.",
    keys=_KEYS,
    has_data=partial(has_reached, level=Level.INTERMEDIATE),
    hint=f"Opens at {INTERMEDIATE_FROM} resolved predictions",
)

DEEP_DIVE: Final = ScreenSpec(
    Window.FATE,
    3,
    "Deep Dive",
    Columns(
        Slot("Calibration", _diving(CalibrationPane), least=(36, 16)),
        Rows(
            Slot("Residuals", _diving(ResidualsPane, promise="Which way it errs."), least=(36, 9)),
            Slot(
                "Over Time", _diving(_OVER_TIME, promise="How it weathers a change of regime."), least=(36, 7)
            ),
        ),
    ),
    help="Calibration and residuals. In a locked pane, digits choose the category. Esc leads to Categories.",
    keys=_KEYS,
    has_data=partial(has_reached, level=Level.EXPERT),
    hint=_EXPERT_HINT,
)

_LOOPS: Final = Slot("Loops", _expert(LoopList), least=(34, 9))
_SHADOW: Final = Slot(
    "Shadow Strategy",
    _expert(
        drawing(experiments.draw_shadow, opens=experiments.shadow_modal), promise="What it tries on paper."
    ),
    least=(34, 8),
)
_META: Final = Slot(
    "Meta-Learning",
    _expert(
        drawing(experiments.draw_meta, opens=experiments.meta_modal), promise="Whether it learns to learn."
    ),
    least=(36, 7),
)
_CAUSES: Final = Slot(
    "Causal Model",
    _expert(drawing(draw_causes, opens=causes_modal), promise="What drives what."),
    least=(34, 9),
)
_HEATMAP: Final = Slot("Attention Heatmap", _expert(Heatmap, promise="Where and when it errs."))

EVALUATION: Final = ScreenSpec(
    Window.FATE,
    4,
    "Evaluation",
    Rows(Columns(_LOOPS, _SHADOW, share=4), Columns(_META, _CAUSES, share=3), Rows(_HEATMAP, share=2)),
    layouts={
        Breakpoint.COMPACT: Rows(_LOOPS, _SHADOW, _META, _CAUSES, _HEATMAP),
        Breakpoint.ULTRA: Rows(Columns(_LOOPS, _SHADOW), Columns(_META, _CAUSES), _HEATMAP),
    },
    help="The loops that judge its predictions, its experiments, and its model of the world.",
    keys=_KEYS,
    has_data=DEEP_DIVE.has_data,
    hint=_EXPERT_HINT,
)

REVIEWS: Final = ScreenSpec(
    Window.FATE,
    5,
    "Reviews",
    Rows(
        Slot("Daily Review", _expert(drawing(reviews.draw_daily)), share=2, least=(42, 7)),
        Slot(
            "Weekly Review", _expert(drawing(reviews.draw_weekly), promise="The week in two lines."), rows=4
        ),
        Columns(
            Slot("Position Retrospectives", _expert(Retrospectives, promise="When it should have left.")),
            Slot("Heuristic Audit", _expert(Audits, promise="Which of its rules pay.")),
            share=3,
        ),
    ),
    help="The day and the week in hindsight. :promote, :demote, :retire and :investigate act on a heuristic.",
    keys=_KEYS,
    has_data=DEEP_DIVE.has_data,
    hint=_EXPERT_HINT,
)

SCREENS: Final = (ORACLE, OVERVIEW, CATEGORIES, DEEP_DIVE, EVALUATION, REVIEWS)
