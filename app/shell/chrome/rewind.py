"""The two rows that frame the past: which moment it is, and the keys that move through it."""

from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.pane import Scene
from app.panes.segments import Segment, draw_segments
from app.shell.rewind import LOADING
from app.shell.rewind_keys import rewind_keys
from app.shell.workspace import Workspace
from golem.past import SILENCE_SECONDS

PAPER: Final = inks.mix(inks.VOID, inks.GOLD, 3 / 16)
BADGE_WIDTH: Final = 12


def _badge(playing: bool, canvas: Canvas, _: Scene) -> None:
    canvas.clear(inks.GOLD, 0)
    canvas.line(0, Span("▶ REWOUND" if playing else "◀◀ REWOUND", inks.VOID, BOLD), align="centre")


def _record(workspace: Workspace, scene: Scene) -> Segment:
    """How much older than the moment its record is; for a fleet, the oldest of those that were watched."""
    golems = scene.roster if workspace.navigator.in_fleet else (scene.golem,)
    moments = [moment for golem in golems if (moment := workspace.rewinder.moment(golem.key))]
    recorded = [one for one in moments if one.watched] or [one for one in moments if one.age is not None]
    if not recorded:
        text = "reading…" if moments and moments[0].note == LOADING else "no record"
        return Segment([Span(text, inks.BRIGHT, BOLD)], right=True)
    age = max(moment.age or 0 for moment in recorded)
    marks, span = BOLD if age > SILENCE_SECONDS else 0, words.duration(age)
    lead = "records up to" if len(recorded) > 1 else "nearest record"
    whole, short = Span(f"{lead} {span} older", inks.BONE, marks), Span(f"−{span}", inks.BONE, marks)
    return Segment([whole], 1, [short], right=True)


def rewind_head(workspace: Workspace, canvas: Canvas, scene: Scene) -> None:
    """Drawn with the present's scene, since the moment grows older as one looks."""
    if (past := workspace.viewer_state.past) is None:
        return
    scene.every(1)
    canvas.clear(PAPER, 0)
    playing, at = workspace.rewinder.playing, past.now
    form = "%a %d %b %H:%M:%S" if scene.now - at < 180 * words.DAY else "%d %b %Y %H:%M:%S"
    when, short = (
        Span(words.moment(at, scene.zone, one), inks.BRIGHT, BOLD) for one in (form, "%d %b %H:%M")
    )
    segments = [
        Segment([Span(" " * BADGE_WIDTH)], draw=lambda part, later: _badge(playing, part, later)),
        Segment([when], 1, [short]),
        Segment([Span(words.ago(at, scene.now), inks.BONE)], 2),
        Segment([Span("orders are off, except a halt", inks.BONE)], 3, right=True),
        _record(workspace, scene),
    ]
    draw_segments(canvas.part(width=canvas.width - 1), scene, segments, 3 if canvas.width >= 100 else 2)


def rewind_foot(workspace: Workspace, canvas: Canvas, scene: Scene) -> None:
    rewind, runs = workspace.rewinder, {key.names: key.run for key in rewind_keys(workspace)}

    def hint(keys: str, meaning: str, spare: int, right: bool = False) -> Segment:
        spans = [Span(keys, inks.GOLD, BOLD), Span(f" {meaning}", inks.BONE)]
        return Segment(spans, spare, right=right, click=runs[keys[0]])

    canvas.clear(PAPER, 0)
    segments = [
        hint(", .", "minute", 1),
        hint("< >", "event", 2),
        hint("P", "pause" if rewind.playing else "play", 3),
        hint("+", f"{rewind.speed:,}×", 4),
        hint("N", "back to now", 0, right=True),
    ]
    rest = draw_segments(canvas.inset(1), scene, segments, 3 if canvas.width >= 100 else 2)
    rest.fill("╌", inks.BONE_DIM, 0)
