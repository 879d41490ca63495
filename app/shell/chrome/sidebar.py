"""The sidebar: one Golem in full, a stack of a few, or the selected one over a picker of many."""

from functools import partial
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.condition import condition
from app.panes.layout import Breakpoint
from app.panes.scene import Scene
from app.shell.chrome.vitals import CLOCK_ROWS, draw_vitals
from app.shell.workspace import Workspace
from app.widgets.bars import bar
from golem.values import Mode
from golem.view import GolemKey, GolemView, LinkStatus, Listing, Trading

WIDTHS: Final = dict(zip(Breakpoint, (0, 6, 10, 12, 14), strict=True))
MAX_STACKED: Final = 4
MINI_ROWS: Final = 4


def sidebar_width(breakpoint: Breakpoint, golems: int, toggled: bool) -> int:
    width = WIDTHS[breakpoint]
    if toggled:
        width = 0 if width else WIDTHS[Breakpoint.COMPACT]
    return width + 2 * (golems > 1) if width and golems else 0


def _state_word(view: GolemView) -> Span:
    """Whatever is most wrong with it."""
    if view.link.status is not LinkStatus.LIVE and view.state.mode is not Mode.DEAD:
        offline = view.link.status is LinkStatus.RECONNECTING
        return Span("offline" if offline else view.link.status.value, inks.WARNING)
    if view.trading is Trading.HALTED and view.state.mode is not Mode.DEAD:
        return Span("halted", inks.ALARM)
    word = condition(view.state)
    return Span(word.text.lower().replace("conservation", "conserve"), word.ink)


def _select(golem: GolemKey, scene: Scene) -> None:
    scene.desk.select(golem)


def _name(canvas: Canvas, listing: Listing, dotted: bool, scene: Scene) -> None:
    selected = listing.key == scene.golem.key
    if selected:
        canvas.clear(inks.ROSE_DEEP, 0)
    canvas.put(0, 0, "▸" if selected else "•" if dotted else " ", inks.ROSE_BRIGHT)
    canvas.text(1, 0, listing.name, inks.BRIGHT if selected else inks.TEXT, BOLD * selected)


def _portrait(canvas: Canvas, scene: Scene, rows: int) -> Canvas:
    """Returns the room below it."""
    scene.sprite(canvas.part(height=rows))
    return canvas.part(0, rows + 1)


def _entry(canvas: Canvas, listing: Listing, dotted: bool, scene: Scene) -> None:
    _name(canvas.part(height=1), listing, dotted, scene)
    view = scene.view_of(listing.key)
    word = _state_word(view)
    tag = Span(" sim", inks.COOL) if listing.simulated and len(word.text) + 5 <= canvas.width else Span("")
    canvas.spans(1 if len(word.text) < canvas.width else 0, 1, (word, tag))
    if canvas.height > 2 and view.state.mode is not Mode.DEAD:
        live = view.link.status is LinkStatus.LIVE
        bar(
            canvas.part(1, 2, canvas.width - 2), view.state.vitality.composite, word.ink if live else inks.ASH
        )


def sidebar(workspace: Workspace, canvas: Canvas, scene: Scene) -> None:
    roster, dotted = scene.roster, scene.watch("dotted", lambda: workspace.attention.dotted)
    tall = min(canvas.width * 2 // 3, 8) if canvas.width > 8 else 3
    if len(roster) == 1:
        draw_vitals(_portrait(canvas, scene, tall), scene)
    elif len(roster) <= MAX_STACKED:
        step = min(canvas.height // len(roster), MINI_ROWS + 4)
        for index, listing in enumerate(roster):
            place = canvas.part(0, index * step, None, step)
            rows = min(max(step - 2, 0), MINI_ROWS)
            scene.sprite(place.part(height=rows), golem=listing.key)
            _entry(place.part(0, rows), listing, listing.key in dotted, scene)
            scene.hotspot(place, partial(_select, listing.key))
        if canvas.height - step * len(roster) > CLOCK_ROWS:
            canvas.text(1, step * len(roster), scene.golem.name, inks.BRIGHT, BOLD)
            draw_vitals(canvas.part(0, step * len(roster) + 1), scene)
    else:
        below = _portrait(canvas, scene, tall)
        spare = below.height - 3 * len(roster)
        if spare > CLOCK_ROWS:
            draw_vitals(below.part(0, 0, None, spare - 1), scene)
        _picker(below.part(0, spare if spare > CLOCK_ROWS else 0), dotted, scene)


def _picker(canvas: Canvas, dotted: frozenset[GolemKey], scene: Scene) -> None:
    roster = scene.roster
    step = 3 if len(roster) * 3 <= canvas.height else 2
    fits = len(roster) if len(roster) * step <= canvas.height else max((canvas.height - 1) // step, 1)
    index = next((i for i, listing in enumerate(roster) if listing.key == scene.golem.key), 0)
    first = min(max(index - fits // 2, 0), len(roster) - fits)
    for row, listing in enumerate(roster[first : first + fits]):
        place = canvas.part(0, row * step, None, step)
        _entry(place, listing, listing.key in dotted, scene)
        scene.hotspot(place, partial(_select, listing.key))
    if fits < len(roster):
        canvas.line(canvas.height - 1, Span(f"{index + 1}/{len(roster)}", inks.LABEL), align="centre")
