"""The frame round a pane or modal: its title, the age of its figures, and its footnote."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, spans_width
from app.canvas.cells import AFFECTED, BOLD, DECAYS, FRAME, Cells, blank_cells
from app.canvas.inks import Ink
from app.canvas.text import fit, width_of
from app.panes.pane import Scene, Unavailable, ViewerState
from app.panes.reader import NOBODY
from golem.values import Mode
from golem.view import LinkStatus

OLD_SECONDS: Final = 180
SPACE: Final = Span(" ")


def age_tag(scene: Scene, viewer_state: ViewerState) -> Span | None:
    """The tag with a pane's age. While the link is down every pane has one, dated figures or not."""
    view, now, oldest = viewer_state.view, int(viewer_state.now - viewer_state.stagger), scene.oldest
    if view.link.status is LinkStatus.LIVE or viewer_state.golem is NOBODY or scene.dates_itself:
        if oldest is None:
            return None
        age = f"{words.duration(now - oldest)} before" if scene.in_past else words.ago(oldest, now)
        return Span(age, inks.WARNING if now - oldest > OLD_SECONDS else inks.LABEL)
    # What was read from our own store a moment ago is still no newer than the last that we heard.
    at = min((each for each in (oldest, view.state.heard_at) if each is not None), default=None)
    if at is None:
        return None
    if view.state.mode is Mode.DEAD:
        return Span(f"† {words.ago(at, now)}", inks.LABEL)
    return Span(f"stale {words.duration(now - at)}", inks.WARNING, BOLD)


def draw_frame(
    canvas: Canvas,
    title: Span,
    ink: Ink,
    strokes: str,
    tag: Span | None,
    footnote: Sequence[Span] = (),
    affected: bool = False,
    *,
    top_only: bool = False,
) -> None:
    """Draw a pane's frame. One row high, it is a folded pane's title line."""
    marks = DECAYS | FRAME | (AFFECTED if affected else 0)
    if not top_only:
        canvas.box(ink, strokes, marks)
    if canvas.height > 0 and canvas.width > 0:
        folded = canvas.height == 1
        canvas.cells[0] = _top_row(canvas.width, canvas.paper, title, ink, strokes, tag, marks, folded)
    if footnote and canvas.height > 1 and not top_only:
        notes = [part for note in footnote for part in (Span(" · ", inks.DIM), note)][1:]
        foot = canvas.part(2, canvas.height - 1, canvas.width - 4)
        foot.spans(max(foot.width - spans_width(notes) - 2, 0), 0, (SPACE, *notes, SPACE))


@lru_cache(maxsize=512)
def _top_row(
    width: int, paper: Ink, title: Span, ink: Ink, strokes: str, tag: Span | None, marks: int, folded: bool
) -> Cells:
    canvas = Canvas(blank_cells(width, 2), paper=paper)
    if folded:
        canvas.fill(strokes[4], ink, marks)
        title = title._replace(text=f"+ {title.text}")
    else:
        canvas.box(ink, strokes, marks)
    room = width - 6
    if tag is not None and width_of(title.text + tag.text) + 3 > room:
        tag = tag._replace(text=tag.text.removesuffix(" ago").removesuffix(" before"))
    if tag is not None and room > width_of(tag.text):
        canvas.spans(width - width_of(tag.text) - 4, 0, (SPACE, tag, SPACE))
        room -= width_of(tag.text) + 3
    if room > 0:
        canvas.spans(2, 0, (SPACE, title._replace(text=fit(title.text, room)), SPACE))
    top: Cells = canvas.cells[0].copy()
    return top


def draw_unavailable(canvas: Canvas, why: Unavailable) -> None:
    page = canvas.inset(max((canvas.width - 64) // 2, 0))
    y = max((canvas.height - 2 - bool(why.detail) * 2) // 2, 0)
    if y > 0:
        page.line(y - 1, Span("·  ◌  ·", inks.DIM, DECAYS), align="centre")
        y += canvas.height > 7
    y = page.prose(y, why.headline, inks.TEXT, align="centre")
    page.prose(y, why.detail, inks.LABEL, align="centre")
