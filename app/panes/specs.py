"""How screens and palette commands are declared."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import StrEnum

from app.panes.layout import Breakpoint
from app.panes.pane import KeyBinding, Layout, Modal, Scene
from app.panes.profile import Profile
from golem.state import GolemState


class Window(StrEnum):
    HEARTH = "hearth"
    MIND = "mind"
    SOMA = "soma"
    WORLD = "world"
    FATE = "fate"
    COMMAND = "command"
    FLEET = "fleet"

    @property
    def letter(self) -> str:
        """What stands for it in a shortcut such as `:m3`."""
        return "0" if self is Window.FLEET else self[0]


@dataclass(frozen=True, eq=False)
class ScreenSpec:
    window: Window
    number: int  # its digit key
    title: str
    layout: Layout
    _: KW_ONLY
    help: str
    layouts: Mapping[Breakpoint, Layout] = field(default_factory=dict)  # for just these breakpoints
    asleep: Layout | None = None  # in place of those while the Golem dreams
    # In place of them all for a Golem that feeds other panes; None keeps the usual. It is called often.
    fitted: Callable[[Profile, Breakpoint], Layout | None] | None = None
    fitted_focus: str = ""  # for such a layout, if it lacks the pane of `focus`
    slug: str = ""  # if not the title in lower case
    focus: str = ""  # the pane that has it at first, if not the first
    jump: str = ""  # the letter or function key that leads here
    default: bool = False  # the window opens on it
    locks: bool = False  # a jump here locks the focused pane, ready for typing
    all_golems: bool = False  # it keeps its place when the Golem changes
    needs_golem: bool = True
    liminal: bool = False
    keys: Sequence[KeyBinding] = ()  # they work whichever pane has focus
    # The tab is ghosted, with `hint`, until this is true. It must be cheap, and must not start a fetch.
    has_data: Callable[[Scene], object] | None = None
    hint: str = ""
    # A value that changes when there is news here; the window then gets its unread dot.
    news: Callable[[GolemState], object] | None = None

    @property
    def name(self) -> str:
        return f"{self.window}.{self.slug or self.title.lower().replace(' ', '-')}"

    def layout_at(self, breakpoint: Breakpoint) -> Layout:
        return self.layouts.get(breakpoint, self.layout)


class CommandError(ValueError):
    """A palette command can't be done as typed. Its message names the cause and the fix."""


@dataclass(frozen=True)
class Command:
    """An entry of the `:` palette. `run` gets the rest of the line."""

    name: str
    help: str
    run: Callable[[Scene, str], object]
    _: KW_ONLY
    argument: str = ""  # such as "TEXT"; in brackets if it may be left out
    complete: Callable[[Scene, str], Iterable[str]] | None = None
    key: str = ""  # a key that does the same, from anywhere
    grave: bool = False  # it spends, trades or ends something, so only the start of its name finds it


# Called about once a second for the selected Golem, with a memory of its own. It may open a modal.
Watcher = Callable[[Scene], object]


@dataclass(frozen=True, kw_only=True)
class ScreenPackage:
    """What one package of screens adds to the registry."""

    screens: Sequence[ScreenSpec] = ()
    commands: Sequence[Command] = ()
    watchers: Sequence[Watcher] = ()
    # By the kind of thing, such as "trade": the modal for one of them, from its id.
    links: Mapping[str, Callable[[str], Modal]] = field(default_factory=dict)
