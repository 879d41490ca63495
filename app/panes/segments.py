"""A bar is made of segments. When it is short of room, those that matter least shrink or go."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from app.canvas.canvas import Canvas, Span, spans_width
from app.panes.pane import Draw, Run, Scene


class Segment(NamedTuple):
    spans: Sequence[Span]
    spare: int = 0  # the highest gives way first; 0 never does
    short: Sequence[Span] = ()  # what is left of it then
    right: bool = False
    click: Run | None = None
    draw: Draw | None = None  # draws over the room that `spans` take


class Spacer(NamedTuple):
    """Space to keep between the two ends. It shrinks to `least` in its turn, as a segment does."""

    wanted: int
    spare: int
    least: int


def draw_segments(
    canvas: Canvas, scene: Scene, segments: Sequence[Segment], gap: int = 2, keep: Spacer | None = None
) -> Canvas:
    """Draws a bar, and returns the room that is left between its two ends."""
    keep = keep or Spacer(0, 0, 0)
    fitted = [*segments, Segment([Span(" " * keep.wanted)], keep.spare, [Span(" " * keep.least)])]
    widths = [spans_width(segment.spans) for segment in fitted]
    for index in sorted(range(len(fitted)), key=lambda index: (-fitted[index].spare, -index)):
        if sum(width + gap for width in widths if width) - gap <= canvas.width or not fitted[index].spare:
            break
        fitted[index] = fitted[index]._replace(spans=fitted[index].short, draw=None)
        widths[index] = spans_width(fitted[index].spans)
    left = 0
    right = edge = (
        canvas.width + gap - sum(w + gap for s, w in zip(fitted, widths, strict=True) if s.right and w)
    )
    for segment, width in zip(fitted[:-1], widths[:-1], strict=True):
        if not width:
            continue
        if segment.right:
            place, right = canvas.part(right, 0, width), right + width + gap
        else:
            place, left = canvas.part(left, 0, min(width, edge - gap - left)), left + width + gap
        if segment.draw is not None:
            segment.draw(place, scene)
        else:
            place.spans(0, 0, segment.spans)
        if segment.click is not None:
            scene.hotspot(place, segment.click)
    return canvas.part(left, 0, edge - gap - left)


def flowed(items: Iterable[Sequence[Span]], width: int, gap: int = 3) -> list[list[Span]]:
    """Sets items side by side, in as many rows as it takes to cut none in two."""
    rows: list[list[Span]] = []
    for item in items:
        if rows and spans_width(rows[-1]) + gap + spans_width(item) <= width:
            rows[-1] += [Span(" " * gap), *item]
        else:
            rows.append([*item])
    return rows
