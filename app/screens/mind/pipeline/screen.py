"""The Pipeline screen, with the nine steps of a tick along its top."""

from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.layout import Columns, Rows
from app.panes.pane import Scene, Slot, drawing
from app.panes.specs import ScreenSpec, Window
from app.screens.mind.common_drawing import note
from app.screens.mind.pipeline.modules import Modules
from app.screens.mind.pipeline.phi import draw_phi, phi_modal
from app.screens.mind.pipeline.workspace import WorkspacePane

STEPS: Final = (
    *("observe", "retrieve", "analyze", "gate", "simulate"),
    *("validate", "execute", "verify", "reflect"),
)
# A Golem may name only the state of its heartbeat, which covers several steps.
_STEPS_OF: Final = {
    "sensing": STEPS[:1],
    "deciding": STEPS[1:4],
    "acting": STEPS[4:8],
    "reflecting": STEPS[8:],
}


def _draw_steps(canvas: Canvas, scene: Scene) -> None:
    beat = scene.state.heartbeat
    if beat.at is None:
        raise scene.unreported("its heartbeat")
    scene.dated(beat.at)
    current = _STEPS_OF.get(beat.phase or "", (beat.phase,)) if scene.live else ()
    reached = next((place for place, step in enumerate(STEPS) if step in current), -1)
    spare = canvas.width - sum(map(len, STEPS))
    width = spare // (len(STEPS) - 1)
    joint = f" {'─' * (width - 3)}▸ " if width > 2 else "›"
    spans = []
    for place, step in enumerate(STEPS):
        ink = inks.BONE if step in current else inks.ROSE if place < reached else inks.LABEL
        name = step if width > 0 or step in current else step[:3]
        spans += [label(joint, inks.ROSE_DIM if place <= reached else inks.DIM)] * (place > 0)
        spans.append(Span(name.upper(), ink, BOLD) if step in current else Span(name, ink))
    canvas.line(0, *spans, align="centre")
    note(scene, f"tick {words.number(beat.tick_number)}")
    note(scene, words.word(beat.phase), inks.ROSE)


SCREEN: Final = ScreenSpec(
    Window.MIND,
    1,
    "Pipeline",
    Rows(
        Slot("Steps", drawing(_draw_steps), rows=3, minor=True, help="The nine steps of a tick."),
        Columns(
            Slot(
                "Workspace",
                WorkspacePane,
                share=64,
                least=(44, 12),
                help="The heavier an item, the nearer the middle. The cloud is its cognitive load.",
            ),
            Rows(
                Slot("Modules", Modules, share=2, least=(29, 11), help="Each one's load and latest output."),
                Slot(
                    "Φ Gauge",
                    drawing(draw_phi, opens=phi_modal),
                    least=(29, 4),
                    help="How far the modules act as one. It turns bone over 0.9.",
                ),
                share=36,
            ),
        ),
    ),
    help="What the Golem has in mind right now, and which of its nine modules put it there.",
    focus="Workspace",
    has_data=lambda scene: scene.extended or scene.state.heartbeat.at,
    hint="It lights up with the Golem's first tick.",
)
