"""Where a modal lies, and its frame: title, tabs and buttons."""

from functools import partial
from typing import Final

from textual.geometry import Region

from app.canvas import inks
from app.canvas.canvas import DOUBLE, Canvas, Span, spans_width
from app.canvas.cells import BOLD
from app.canvas.text import fit
from app.panes.layout import Breakpoint
from app.panes.pane import Modal, ModalKind, Scene, Unavailable, ViewerState
from app.panes.segments import Segment, draw_segments
from app.shell.frame import age_tag, draw_frame
from app.shell.help import key_name
from app.shell.layer import ModalLayer

WIDTH_CAPS: Final = dict(zip(Breakpoint, (1.0, 0.9, 0.7, 0.6, 0.5), strict=True))
LEAST_ROWS: Final = 18
LEAST_COLUMNS: Final = 72
ROOMY_ROWS: Final = 26
LEAST_MARGIN: Final = 4  # with fewer columns to spare, the frames beneath would double its own


def modal_region(modal: Modal, depth: int, body: Region, screen: Region) -> Region:
    """A modal's region, centred beside the sidebar. Nested ones are staggered, so the one below shows."""
    if modal.kind is ModalKind.FULL:
        return body
    pane = modal.within
    if pane and pane.width >= LEAST_COLUMNS and pane.height >= ROOMY_ROWS and body.contains_region(pane):
        return pane
    across, down = modal.kind.value
    cap = WIDTH_CAPS[Breakpoint.of(screen.width)]
    width = min(max(int(screen.width * across), LEAST_COLUMNS), int(screen.width * cap), body.width)
    width = body.width if body.width - width < LEAST_MARGIN else width
    height = min(modal.rows or max(int(screen.height * down), LEAST_ROWS), body.height)
    shift = (0, 1, -1)[depth % 3]
    x, y = (body.width - width) // 2 + 3 * shift, (body.height - height) // 2 + shift
    return Region(body.x + x, body.y + y, width, height).translate_inside(body)


def content_region(layer: ModalLayer, region: Region) -> Region:
    modal = layer.modal
    if modal.kind is ModalKind.FULL:
        return region
    top = 3 if len(modal.tabs) > 1 else 2 if layer.is_single and region.height > 8 else 1
    side = 3 if layer.is_single and region.width > 50 else 2 if layer.is_single else 1
    return region.shrink((top, side, 3 if modal.buttons else 1, side))


def caption(layer: ModalLayer, viewer_state: ViewerState) -> tuple[Span | None, tuple[Span, ...]]:
    """The age and footnote on a modal's frame, lent by a pane that has no frame of its own."""
    tile = layer.focused
    if tile.slot.framed or tile.scene is None:
        return None, ()
    undated = layer.modal.kind in (ModalKind.PALETTE, ModalKind.EDITOR) and tile.scene.oldest is None
    ageless = undated or layer.modal.ageless
    return None if ageless else age_tag(tile.scene, viewer_state), tile.scene.footnote


def _title(modal: Modal, scene: Scene) -> str:
    try:
        return f"{modal.title} · {modal.name(scene)}" if modal.name else modal.title
    except Unavailable:
        return modal.title


def draw_modal_frame(layer: ModalLayer, viewer_state: ViewerState, canvas: Canvas, scene: Scene) -> None:
    modal = layer.modal
    if modal.kind is ModalKind.FULL:
        return
    canvas.clear(layer.paper, 0)
    tag, footnote = caption(layer, viewer_state)
    title = fit(_title(modal, scene), canvas.width - 13 - spans_width([tag] if tag else []))
    draw_frame(canvas, Span(f"⌈ {title} ⌋", inks.ROSE_BRIGHT, BOLD), inks.ROSE, DOUBLE, tag, footnote)
    if len(modal.tabs) > 1:
        tabs = [_tab(layer, index, title) for index, title in enumerate(modal.tabs)]
        draw_segments(canvas.part(3, 1, canvas.width - 6, 1), scene, tabs, 3 if canvas.width > 80 else 2)
        canvas.inset(2).rule(2)
    if modal.buttons:
        canvas.inset(2).rule(canvas.height - 3)
        buttons = []
        for key in (key for key in modal.buttons if key.offered(scene)):
            name = Span(key.shown or key_name(key.names.split()[0]), inks.BONE, BOLD)
            spans = [Span("[", inks.ROSE_DIM), name, Span("] ", inks.ROSE_DIM), Span(key.label)]
            buttons.append(Segment(spans, 1, [name], click=key.run))
        row = canvas.part(3, canvas.height - 2, canvas.width - 5, 1)
        roomy = sum(spans_width(button.spans) + 2 for button in buttons) - 2 <= row.width
        draw_segments(row, scene, buttons, 2 if roomy else 1)


def _tab(layer: ModalLayer, index: int, title: str) -> Segment:
    def show(index: int, _: Scene) -> None:
        layer.show_tab(index)

    number = Span(f"{index + 1}", inks.ROSE)
    if title == layer.tab:
        return Segment([number, Span(f" ▸{title}", inks.ROSE_BRIGHT, BOLD)])
    return Segment([number, Span(f" {title}", inks.LABEL)], 1, [number], click=partial(show, index))
