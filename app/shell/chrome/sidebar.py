"""The sidebar: one Golem in full, a stack of a few, or the selected one over a picker of many."""

from functools import partial
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.text import fit
from app.panes.condition import condition
from app.panes.layout import Breakpoint
from app.panes.money import money_of
from app.panes.pane import Scene
from app.screens.fleet.wording import open_count
from app.shell.chrome.vitals import CLOCK_ROWS, draw_vitals
from app.shell.workspace import Workspace
from app.widgets.bars import bar
from golem.state.kinds import Money, is_agent
from golem.values import Mode
from golem.view import GolemKey, GolemView, LinkStatus, Listing, Trading

WIDTHS: Final = dict(zip(Breakpoint, (0, 6, 10, 12, 14), strict=True))
MAX_STACKED: Final = 4
MINI_ROWS: Final = 4
LABELLED_WIDTH: Final = 14
_AGENT_WORDS: Final[dict[Trading | None, Span]] = {
    Trading.ACTIVE: Span("trading", inks.SUCCESS),
    Trading.HALT_SENT: Span("halting", inks.WARNING),
}


def sidebar_width(breakpoint: Breakpoint, golems: int, toggled: bool, wanted: bool = True) -> int:
    width = WIDTHS[breakpoint] if wanted else 0
    if toggled:
        width = 0 if width else WIDTHS[max(breakpoint, Breakpoint.COMPACT)]
    return width + 2 * (golems > 1) if width and golems else 0


def _state_word(view: GolemView, room: int) -> Span:
    """One word for whatever is most wrong with the Golem."""
    if view.link.status is not LinkStatus.LIVE and view.state.mode is not Mode.DEAD:
        return Span(view.link.status.value, inks.WARNING)
    if view.state.mode is not Mode.DEAD:
        if view.trading in (Trading.HALTED, Trading.STOPPED):
            return Span(view.trading, inks.ALARM)
        if view.state.performance.prices_frozen_since is not None:
            return Span("frozen", inks.WARNING)
        if is_agent(view.state):
            return _AGENT_WORDS.get(view.trading, Span("running", inks.TEXT))
    word = condition(view.state)
    text = word.text.lower().replace("conservation", "conserve")
    return Span(text if len(text) <= room else text.replace("declining", "decline"), word.ink)


def _select(golem: GolemKey, scene: Scene) -> None:
    scene.actions.select(golem)


def _name(canvas: Canvas, listing: Listing, dotted: bool, scene: Scene) -> None:
    selected = listing.key == scene.golem.key
    if selected:
        canvas.clear(inks.ROSE_DEEP, 0)
    canvas.put(0, 0, "▸" if selected else "•" if dotted else " ", inks.ROSE_BRIGHT)
    canvas.text(1, 0, listing.name, inks.BRIGHT if selected else inks.TEXT, BOLD * selected)


def _portrait(canvas: Canvas, scene: Scene, rows: int) -> Canvas:
    """Draw the Spectre, and return the room below it."""
    scene.sprite(canvas.part(height=rows))
    return canvas.part(0, rows + 1)


def _entry(canvas: Canvas, listing: Listing, dotted: bool, scene: Scene) -> None:
    _name(canvas.part(height=1), listing, dotted, scene)
    view = scene.view_of(listing.key)
    word = _state_word(view, canvas.width)
    money = Money.of(listing.simulated, view.state.paper)
    tag = Span(f" {money.short}".rstrip(), inks.COOL)
    below = canvas.part(1, 2, canvas.width - 2)
    if len(word.text + tag.text) > canvas.width:
        # The label of money that is not real never gives way: it takes the bar's row, or the word's end.
        if canvas.height > 2:
            below = below.part(below.line(0, tag._replace(text=money.short)) + 1)
            tag = Span("")
        else:
            word = word._replace(text=fit(word.text, canvas.width - len(tag.text)))
    canvas.spans(int(len(word.text + tag.text) < canvas.width), 1, (word, tag))
    if view.state.mode is Mode.DEAD:
        return
    if not is_agent(view.state):
        live = view.link.status is LinkStatus.LIVE
        bar(below, view.state.vitality.composite, word.ink if live else inks.ASH)
    elif len(held := open_count(view.state)) <= below.width:
        below.line(0, Span(held, inks.LABEL))


def _entry_rows(width: int, scene: Scene) -> int:
    """The rows that an entry needs: one more where a label of unreal money may not fit by the state."""
    return 2 + (width < LABELLED_WIDTH and any(money_of(scene, listing).label for listing in scene.roster))


def sidebar(workspace: Workspace, canvas: Canvas, scene: Scene) -> None:
    roster, dotted = scene.roster, scene.watch("dotted", lambda: workspace.notifications.dotted)
    tall = min(canvas.width * 2 // 3, 8) if canvas.width > 8 else 3
    if len(roster) == 1:
        draw_vitals(_portrait(canvas, scene, tall), scene)
    elif len(roster) <= MAX_STACKED:
        step = min(canvas.height // len(roster), MINI_ROWS + 4)
        for index, listing in enumerate(roster):
            place = canvas.part(0, index * step, None, step)
            rows = min(max(step - _entry_rows(canvas.width, scene), 0), MINI_ROWS)
            scene.sprite(place.part(height=rows), golem=listing.key)
            _entry(place.part(0, rows), listing, listing.key in dotted, scene)
            scene.hotspot(place, partial(_select, listing.key))
        if canvas.height - step * len(roster) > CLOCK_ROWS and not is_agent(scene.state):
            canvas.text(1, step * len(roster), scene.golem.name, inks.BRIGHT, BOLD)
            draw_vitals(canvas.part(0, step * len(roster) + 1), scene)
    else:
        below = _portrait(canvas, scene, tall)
        spare = 0 if is_agent(scene.state) else below.height - 3 * len(roster)
        if spare > CLOCK_ROWS:
            draw_vitals(below.part(0, 0, None, spare - 1), scene)
        _picker(below.part(0, spare if spare > CLOCK_ROWS else 0), dotted, scene)


def _picker(canvas: Canvas, dotted: frozenset[GolemKey], scene: Scene) -> None:
    roster = scene.roster
    step = 3 if len(roster) * 3 <= canvas.height else _entry_rows(canvas.width, scene)
    fits = len(roster) if len(roster) * step <= canvas.height else max((canvas.height - 1) // step, 1)
    index = next((i for i, listing in enumerate(roster) if listing.key == scene.golem.key), 0)
    first = min(max(index - fits // 2, 0), len(roster) - fits)
    for row, listing in enumerate(roster[first : first + fits]):
        place = canvas.part(0, row * step, None, step)
        _entry(place, listing, listing.key in dotted, scene)
        scene.hotspot(place, partial(_select, listing.key))
    if fits < len(roster):
        canvas.line(canvas.height - 1, Span(f"{index + 1}/{len(roster)}", inks.LABEL), align="centre")
