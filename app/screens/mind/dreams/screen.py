"""The Dreams screen, which has one layout for waking and one for sleep."""

from typing import Final

from app.canvas.canvas import Canvas
from app.panes.layout import Columns, Rows
from app.panes.pane import KeyBinding, Modal, Scene, Slot, Unavailable, drawing
from app.panes.send_order import may
from app.panes.specs import ScreenSpec, Window
from app.screens.mind.dreams.cycle import draw_next_cycle, draw_progress, incubate, sleep_or_wake
from app.screens.mind.dreams.frames import Imagination, ReplayStrip
from app.screens.mind.dreams.hypotheses import Hypotheses
from app.screens.mind.dreams.journal import JournalPane, dream_modal
from app.screens.mind.dreams.known_dreams import KnownDream, recall, tonight
from app.screens.mind.dreams.pictures import draw_course, draw_fragments, outline, twig_of
from app.screens.mind.tree import draw_tree
from golem.extension.dreams import Incubate
from golem.orders import Wake
from golem.values import Mode

COURSE_ROWS: Final = 5


def _chosen(scene: Scene) -> KnownDream:
    if (night := scene.pane("Journal", JournalPane).selected(scene)) is None:
        raise Unavailable("No dream to show.")
    return night


def _draw_dream(canvas: Canvas, scene: Scene) -> None:
    _, dream = recall(scene, _chosen(scene).id)
    draw_course(canvas.part(height=COURSE_ROWS), dream, scene)
    below = canvas.part(0, COURSE_ROWS + 1)
    if dream.branches:
        draw_tree(below, [twig_of(*placed) for placed in outline(dream.branches)])
    else:
        draw_fragments(below, dream)


def _open_chosen(scene: Scene) -> Modal:
    return dream_modal(_chosen(scene).id)


def _open_journal(scene: Scene) -> None:
    scene.actions.open(Modal.of("Journal", JournalPane))


_AWAKE: Final = Columns(
    Rows(
        Slot("Journal", JournalPane, share=3, least=(44, 8), help="Its dreams, newest first."),
        Slot(
            "The Dream",
            drawing(_draw_dream, opens=_open_chosen),
            share=6,
            least=(44, 7),
            follows=True,
            help="The selected dream's phases, and what it imagined.",
        ),
        share=3,
    ),
    Rows(
        Slot("Next Cycle", drawing(draw_next_cycle), share=4, least=(30, 8), help="When, and about what."),
        Slot(
            "Hypotheses",
            lambda: Hypotheses(_chosen),
            share=6,
            least=(30, 7),
            follows=True,
            help="Those of the selected dream.",
        ),
        share=2,
    ),
)
_ASLEEP: Final = Rows(
    Slot("Replay Strip", lambda: ReplayStrip(tonight), rows=8, help="The memories that it replays."),
    Columns(
        Slot(
            "Imagination",
            lambda: Imagination(tonight),
            share=2,
            least=(42, 6),
            framed=False,
            help="What might have been. The stranger a branch, the hotter its colour.",
        ),
        Slot(
            "Tonight's Journal",
            lambda: Hypotheses(lambda scene: tonight(scene)[0]),
            least=(30, 6),
            help="The hypotheses of this dream.",
        ),
        share=5,
    ),
    Slot(
        "Progress",
        drawing(draw_progress, opens=lambda scene: dream_modal(tonight(scene)[0].id)),
        least=(40, 5),
        share=2,
        help="The phases so far, and the time that is left.",
    ),
)

SCREEN: Final = ScreenSpec(
    Window.MIND,
    4,
    "Dreams",
    _AWAKE,
    asleep=_ASLEEP,
    help="Awake, the journal of its dreams. Asleep, the dream itself: F4 enters it, and J opens the journal.",
    jump="d",
    keys=[
        KeyBinding("J", "journal", _open_journal, offered=lambda scene: scene.state.mode is Mode.DREAMING),
        KeyBinding("w", "sleep or wake", sleep_or_wake, offered=may(Wake)),
        KeyBinding("i", "incubate", incubate, offered=may(Incubate)),
    ],
    has_data=lambda scene: (
        scene.extended
        or scene.state.dreams
        or scene.state.dream.lifetime_cycles
        or scene.state.mode is Mode.DREAMING
    ),
    hint="It lights up with the Golem's first dream.",
    news=lambda state: state.dreams[-1].id if state.dreams else None,
)
