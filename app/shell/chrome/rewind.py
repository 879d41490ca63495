"""The gold frame round the past: which moment it is, and the keys that move through it."""

from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.pane import Scene
from app.panes.reader import LOADING
from app.panes.segments import Segment, draw_segments
from app.shell.rewind_keys import rewind_keys
from app.shell.workspace import Workspace
from golem.past import SILENCE_SECONDS

PAPER: Final = inks.mix(inks.VOID, inks.GOLD, 3 / 16)
BADGE_WIDTH: Final = 12


def rewind_badge(workspace: Workspace, canvas: Canvas, _: Scene) -> None:
    playing = workspace.rewinder.playing
    canvas.clear(inks.GOLD, 0)
    canvas.line(0, Span("▶ REWOUND" if playing else "◀◀ REWOUND", inks.VOID, BOLD), align="centre")


def _record(workspace: Workspace, scene: Scene, name: str) -> Segment:
    """How much older than the moment its record is; for a fleet, the oldest of those that were watched."""
    golems = scene.roster if workspace.navigator.in_fleet else (scene.golem,)
    moments = [moment for golem in golems if (moment := workspace.rewinder.moment(golem.key))]
    recorded = [one for one in moments if one.watched] or [one for one in moments if one.age is not None]
    if not recorded:
        text = "reading…" if moments and moments[0].note == LOADING else "no record"
        return Segment([Span(text, inks.BRIGHT, BOLD)])
    age = max(moment.age or 0 for moment in recorded)
    marks, span = BOLD if age > SILENCE_SECONDS else 0, words.duration(age)
    lead = f"{name}s ≤" if len(recorded) > 1 else name
    whole, short = Span(f"{lead} {span} older", inks.BONE, marks), Span(f"−{span}", inks.BONE, marks)
    return Segment([whole], 1, [short])


def rewind_head(workspace: Workspace, canvas: Canvas, scene: Scene) -> None:
    """Drawn with the present's scene, since the moment grows older as one looks."""
    scene.every(1)
    canvas.clear(PAPER, 0)
    at = workspace.shown.now
    when = words.moment(at, scene.zone, "%a %d %b %Y, %H:%M:%S")
    short = words.moment(at, scene.zone, "%d %b %H:%M")
    segments = [
        Segment([Span(" " * BADGE_WIDTH)], draw=partial(rewind_badge, workspace)),
        Segment([Span(when, inks.BRIGHT, BOLD)], 1, [Span(short, inks.BRIGHT, BOLD)]),
        Segment([Span(words.ago(at, scene.now), inks.BONE)], 2),
        Segment([Span("orders are off, except a halt", inks.BONE)], 3, right=True),
        _record(workspace, scene, "nearest record")._replace(right=True),
    ]
    draw_segments(canvas.part(width=canvas.width - 1), scene, segments, 3 if canvas.width >= 100 else 2)


def rewind_foot(workspace: Workspace, alone: bool, canvas: Canvas, scene: Scene) -> None:
    """The keys. `alone`, it has no head above it, and so also gives the day and the record's age."""
    rewinder, runs = workspace.rewinder, {key.names: key.run for key in rewind_keys(workspace)}

    def hint(keys: str, meaning: str, spare: int, right: bool = alone) -> Segment:
        spans = [Span(keys, inks.GOLD, BOLD), Span(f" {meaning}", inks.BONE)]
        return Segment(spans, spare, right=right, click=runs.get(keys[0]))

    canvas.clear(PAPER, 0)
    day = Span(words.moment(workspace.shown.now, scene.zone, "%a %d %b"), inks.BRIGHT, BOLD)
    segments = [
        *([Segment([day]), _record(workspace, scene, "record")] if alone else []),
        hint(", .", "minute", 2),
        hint("< >", "event", 3),
        hint("P", "pause" if rewinder.playing else "play", 4),
        hint("+", f"{rewinder.speed:,}×", 5),
        *([hint("?", "keys", 6)] if alone else []),
        hint("N", "now" if alone else "back to now", 0, right=True),
    ]
    rest = draw_segments(canvas.inset(1), scene, segments, 3 if canvas.width >= 100 else 2)
    rest.fill("╌", inks.BONE_DIM, 0)
