"""A pane, the scene that it draws, and the slots and modals that hold it.

These types share a module because each names the next: a pane draws a scene, whose actions open a modal,
whose slots make panes. Frames, focus and ages are the shell's job.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum
from typing import Any, Final, NamedTuple, Protocol, TypeVar

from textual.geometry import Region

from app.canvas.canvas import Canvas, Span
from app.canvas.cells import EMPTY, STAGE
from app.panes.editor import NO_INPUT, InputRefused
from app.panes.reader import LOADING, GolemReader, ViewerData
from app.spectre.sprite import Sprite, SpriteKind
from app.widgets.context import Memory
from golem.hermes.messages import Question, Response
from golem.orders import Order
from golem.queries import Answer, Query, Status
from golem.receipts import Receipt
from golem.state import Urgency
from golem.values import Mode
from golem.view import GolemKey, Listing

T = TypeVar("T")
P = TypeVar("P", bound="Pane")
Draw = Callable[[Canvas, "Scene"], object]
Run = Callable[["Scene"], object]

DIRECTIONS: Final = {"up k": (0, -1), "down j": (0, 1), "left h": (-1, 0), "right l": (1, 0)}


@dataclass(frozen=True)
class KeyBinding:
    """A key and what it does. One entry feeds the key itself, the command bar and the help."""

    names: str  # as Textual names them, or the character itself; several are set apart by spaces
    label: str
    run: Run
    shown: str | None = None  # how the bar writes it; "" leaves it to the help
    # Whether the bar and the buttons invite it. It is taken either way, so that it can say why not.
    offered: Callable[[Scene], bool] = lambda _: True

    def matches(self, key: str, character: str | None) -> bool:
        names = self.names.split()
        return key in names or character in names


@dataclass(frozen=True)
class Element:
    """The one thing that is selected, for the breadcrumb, F2 and F3."""

    name: str
    facts: Mapping[str, str] = field(default_factory=dict)
    topic: str | None = None  # `kind:id`, as the Golem's remarks name it
    golem: GolemKey | None = None  # if it is one


class Hotspot(NamedTuple):
    """A region that takes a click. In a dialog, a phone also gets a button for it."""

    region: Region
    run: Run
    label: str | None = None  # of that button: None takes the words drawn there, and "" makes none
    takes_text: bool = False


class Unavailable(Exception):
    """There is nothing true to draw. The pane says why instead."""

    def __init__(self, headline: str, detail: str = "") -> None:
        super().__init__(headline)
        self.headline, self.detail = headline, detail


class Pane:
    """A part of a screen. Each viewer has an instance for each Golem, so it may keep its own state."""

    @property
    def typing(self) -> bool:
        """Whether keys are text now, and so must not reach any shortcut."""
        return False

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        """May raise `Unavailable`, which is shown in place of the picture."""
        raise NotImplementedError

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return ()

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        """Handles a key. Returns False to leave it to the shell."""
        for entry in self.keys(scene):
            if entry.matches(key, character):
                entry.run(scene)
                return True
        return False

    def scroll_by(self, rows: int, scene: Scene) -> None:
        """Follows the wheel or a drag. Negative is up."""
        for _ in range(abs(rows)):
            self.press("down" if rows > 0 else "up", None, scene)

    def paste(self, text: str, scene: Scene) -> None:
        """Takes pasted text, never as keys. Raises `InputRefused` unless all of it is taken."""
        raise InputRefused(NO_INPUT)

    def escape(self, scene: Scene) -> bool:
        """Returns True if Esc had a meaning of its own here. The next Esc must then return False."""
        return False

    def begin_search(self) -> bool:
        """Starts a search. Returns False if there is nothing to search in this pane."""
        return False

    def element(self, scene: Scene) -> Element | None:
        return None

    def records(self, scene: Scene) -> Sequence[Mapping[str, object]] | None:
        """What `:export` gives. Without records, it gives the text on the screen."""
        return None


class DrawingPane(Pane):
    """A picture that is one element: Enter opens what is behind it."""

    def __init__(
        self, draw: Draw, opens: Callable[[Scene], Modal] | None, keys: Sequence[KeyBinding]
    ) -> None:
        self._draw = draw
        self._keys = tuple(keys)
        if opens is not None:
            self._keys = (KeyBinding("enter", "open", lambda scene: scene.actions.open(opens(scene))), *keys)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self._draw(canvas, scene)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return self._keys


def drawing(
    draw: Draw, *, opens: Callable[[Scene], Modal] | None = None, keys: Sequence[KeyBinding] = ()
) -> Callable[[], Pane]:
    """A pane from a function, for a `Slot`."""
    return lambda: DrawingPane(draw, opens, keys)


class Scene(GolemReader):
    """All that a pane is given: the data to read, the shell's actions, and room to describe itself."""

    def __init__(
        self,
        viewer_state: ViewerState,
        memory: Memory | None = None,
        panes: Callable[[str], Pane] | None = None,
        *,
        focused: bool = False,
        locked: bool = False,
    ) -> None:
        super().__init__(viewer_state, memory)
        self.actions, self._panes, self.focused, self.locked = viewer_state.actions, panes, focused, locked

        # What the pane says about itself as it draws.
        self.sprites: list[Sprite] = []
        self.hotspots: list[Hotspot] = []
        self.links: list[tuple[Region, str]] = []
        self.footnote: tuple[Span, ...] = ()  # written into the foot of its frame
        self.dates_itself = False  # it is about many Golems, so the selected one's link says nothing of it
        self.affected = False  # it shows a clock that is failing

    def retire(self) -> None:
        """Drop the callbacks of a scene that is no longer shown, since they may hold it in a cycle."""
        self._watched.clear()
        self.hotspots.clear()

    def need(self, query: Query[T], what: str, golem: GolemKey | None = None) -> T:
        """The answer, or else the pane says why it has no `what` (such as "its Playbook")."""
        value = self.get(query, golem)
        if value is None:
            raise self.lacking(self.read(query, golem), what)
        return value

    def get_loaded(self, query: Query[T], what: str) -> T | None:
        """Like `get`, but raises `Unavailable` while the first answer is on its way."""
        if (answer := self.read(query)).status is Status.LOADING and answer.value is None:
            raise self.lacking(answer, what)
        return self.get(query)

    def lacking(self, answer: Answer[Any], what: str) -> Unavailable:
        if answer.status is Status.UNSUPPORTED:
            return self.unreported(what)
        if answer.status is Status.READY:
            return Unavailable(f"Nothing is stored of {what}.")
        if self.state.mode is Mode.DEAD:
            return Unavailable(f"{self.golem.name} is dead.", f"We hold no record of {what}.")
        if answer.status is Status.FAILED:
            return Unavailable(f"Could not fetch {what}.", answer.error or "")
        return Unavailable(f"Asking for {what}…")

    def unreported(self, what: str) -> Unavailable:
        """Says why we lack `what`, which the state or the extension would hold if this Golem sent it."""
        if self.in_past and self.link.reason == LOADING:
            return Unavailable("Reading the record…")
        if self.state.stream.snapshot_at is None and self.in_past:
            return Unavailable(f"Nothing is known of {self.golem.name} then.", self.link.reason or "")
        if self.in_past:
            return Unavailable(f"No past is kept of {what}.")
        if self.state.stream.snapshot_at is None:
            return Unavailable(f"Nothing heard from {self.golem.name} yet.", self.link.reason or "")
        if self.link.extended and not self.live and self.state.mode is not Mode.DEAD:
            return Unavailable(f"We hold no record of {what}.", f"{self.golem.name} is out of reach.")
        return Unavailable(f"{self.golem.name} doesn't report {what}.")

    def sprite(
        self, canvas: Canvas, figure: SpriteKind = SpriteKind.SPECTRE, golem: GolemKey | None = None
    ) -> None:
        """Give the canvas to the frame clock. What is written on it afterwards stays in front."""
        if canvas.width and canvas.height:
            canvas.clear(marks=EMPTY | STAGE)
            key = self._viewer_state.sprite_key(self.golem.key if golem is None else golem)
            self.sprites.append(Sprite(figure, key, canvas.region))

    def hotspot(
        self, canvas: Canvas, run: Run, label: str | None = None, *, takes_text: bool = False
    ) -> None:
        """A click on the canvas runs `run`."""
        self.hotspots.append(Hotspot(canvas.region, run, label, takes_text))

    def hyperlink(self, canvas: Canvas, url: str) -> None:
        """In a browser, a click on the canvas opens `url`."""
        self.links.append((canvas.region, url))

    def pane(self, title: str, kind: type[P]) -> P:
        """Another pane of this screen or modal, such as the list that a preview follows."""
        pane = self._panes(title) if self._panes else None
        if not isinstance(pane, kind):
            raise LookupError(f"there is no {kind.__name__} called {title!r} beside this pane")
        return pane


@dataclass(frozen=True, eq=False)
class Slot:
    """A place for a pane. Sizes count its frame. The title names it, so it is unique on its screen."""

    title: str
    make: Callable[[], Pane]
    _: KW_ONLY
    share: int = 1  # of the room that is left in its row or column
    rows: int | None = None  # a fixed height, where it is stacked
    least: tuple[int, int] = (34, 6)  # the width and height that it needs
    minor: bool = False  # dimmed in a crisis
    follows: bool = False  # it shows what the locked pane selects, and so is not dimmed beside it
    framed: bool = True
    help: str = ""


class Group:
    def __init__(self, *children: Layout, share: int = 1, rows: int | None = None) -> None:
        self.children = children
        self.slots: tuple[Slot, ...] = tuple(slot for child in children for slot in slots_of(child))
        self.share = share
        self.rows = rows


Layout = Slot | Group


def slots_of(layout: Layout) -> tuple[Slot, ...]:
    return (layout,) if isinstance(layout, Slot) else layout.slots


class ModalKind(Enum):
    """A kind of modal, valued by the shares of the screen's width and height that it would like."""

    DETAIL = (0.75, 0.85)
    COMPARISON = (0.8, 0.65)
    TIMELINE = (0.9, 0.4)
    GRAPH = (0.7, 0.7)
    EDITOR = (0.5, 0.6)
    CONVERSATION = (0.6, 0.7)
    PALETTE = (0.55, 0.55)
    CONFIRMATION = (0.5, 0.3)
    FULL = (1.0, 1.0)  # the whole body, without a frame: portals and cinematics


@dataclass(frozen=True, eq=False)
class Modal:
    """A window over the screen, with tabs of panes. A tab with one pane is locked from the start."""

    title: str
    tabs: Mapping[str, Layout]
    kind: ModalKind = ModalKind.DETAIL
    _: KW_ONLY
    buttons: Sequence[KeyBinding] = ()  # shown along its foot, on every tab
    topic: str | None = None  # for F2
    name: Callable[[Scene], str] | None = None  # of the thing shown; it follows the title once it is known
    tab: str = ""  # the one that is open at first
    rows: int = 0  # the height that it needs, whatever its kind
    ageless: bool = False  # it is not about the selected Golem, and so not stale when that is
    within: Region | None = None  # the pane that it opens in, if that is large enough
    shows_dream: bool = False  # it shows the dream under way, so notices of that would only cover it

    @classmethod
    def of(
        cls,
        title: str,
        make: Callable[[], Pane],
        kind: ModalKind = ModalKind.DETAIL,
        buttons: Sequence[KeyBinding] = (),
        rows: int = 0,
    ) -> Modal:
        """A modal of one pane."""
        return cls(title, {"": whole(title, make)}, kind, buttons=buttons, rows=rows)


def whole(title: str, make: Callable[[], Pane]) -> Slot:
    """A pane that fills its tab, and so needs no frame of its own."""
    return Slot(title, make, framed=False)


class ShellActions(Protocol):
    """What a pane can ask of the shell around it."""

    def open(self, modal: Modal, *, past: bool = False) -> None:
        """Open a modal. A pane of the past need not say `past`: its scene does."""

    def close(self, modal: Modal | None = None) -> None:
        """Close this modal, or else the topmost."""

    def topmost(self) -> Modal | None: ...

    def is_busy(self) -> bool:
        """Whether a modal is open or a pane is locked, so that nothing should open unasked."""

    def outline(self, canvas: Canvas) -> None:
        """Draw the frames and labels of the screen under a full modal, but none of its ageing figures."""

    def opened_at(self) -> float:
        """When this viewer came."""

    def left_at(self) -> float | None:
        """When this user was last here before that; None on a first visit."""

    def dismiss_toasts_of(self, golem: GolemKey) -> None:
        """Take down the toasts about a Golem, for something that tells more."""

    def element(self) -> Element | None:
        """What is selected in the topmost layer."""

    def is_open(self, modal: Modal) -> bool: ...

    def modal_for(self, kind: str, item_id: str) -> Modal | None:
        """The view of a tick, trade, entry and so on, whichever window owns it."""

    def go(self, screen: str, pane: str = "") -> None:
        """Show a screen, such as `mind.grimoire`, and lock one of its panes. Backspace comes back."""

    def select(self, golem: GolemKey) -> None: ...

    def visit(self, golem: GolemKey) -> None:
        """Select a Golem, and show its overview."""

    def rewind(self, at: float, golem: GolemKey | None = None) -> None:
        """Show a Golem's overview as it stood then, or without one the fleet. Backspace comes back."""

    def rewind_here(self, at: float) -> None:
        """Show this screen as it stood then; or, if it has no past, the overview or the fleet."""

    def toast(self, text: str, urgency: Urgency = Urgency.NORMAL, *, bad: bool = False) -> None: ...

    def copy(self, text: str, what: str) -> None:
        """Put text on the viewer's clipboard."""

    def send(self, golem: Listing, order: Order, then: Callable[[Receipt], object] | None = None) -> None:
        """Send at once, and toast the receipt unless `then` takes it. See `send_order.act` to ask first."""

    def spawn(self, work: Awaitable[T], then: Callable[[T], object]) -> None:
        """Await a call to the host in the background, pass its result to `then`, and repaint."""

    def toast_receipt(self, receipt: Receipt) -> None: ...

    def ask(self, question: Question, heard: Callable[[Response, float], object]) -> Callable[[], None]:
        """Asks Hermes. `heard` gets each response, and the time. Returns the way to stop them."""

    def set(self, name: str, text: str) -> None:
        """Change and store a preference. Raises `SettingError`."""


@dataclass
class ViewerState(ViewerData):
    """One viewer's data, with the shell that acts for them."""

    actions: ShellActions = field(kw_only=True)
    past: ViewerState | None = None  # what a rewound viewer's screens are drawn from
