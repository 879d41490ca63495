"""The data that a pane reads as it draws. Each read is noted, so the shell knows when to draw again."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Final, TypeVar, cast

from app import words
from app.host import Host
from app.preferences import Preferences
from app.widgets.context import Memory, WidgetContext
from golem.alerts import Alerts, Setup
from golem.flags import Flagged
from golem.left_out import LeftOut, under
from golem.oncall import OnCall
from golem.queries import Answer, Query
from golem.receipts import Message
from golem.roles import Role
from golem.state import GolemState
from golem.view import GolemKey, GolemView, Link, LinkStatus, Listing, Trading
from golem.wallet import WalletHoldings

T = TypeVar("T")

# They stand in while a user has no Golem, so that no pane has to ask.
NOBODY: Final = Listing(key=GolemKey(-1), name="no Golem", owner="", role=Role.VIEWER, simulated=False)
NOTHING: Final = GolemView(state=GolemState(), link=Link())

NO_PAST: Final = "no past of it is kept"  # the error of an answer that can't be had for a past moment
LOADING: Final = "the record is being read"  # the reason of a past view that has yet to come
ORDERS_OFF: Final = "Orders other than a halt are off while you are rewound. N or :now comes back."


@dataclass
class ViewerData:
    """The data that all of one viewer's panes share."""

    host: Host
    preferences: Preferences
    golem: Listing = NOBODY
    view: GolemView = NOTHING
    now: float = 0.0
    beat: float = 0.0
    stagger: float = 0.0
    spectral: bool = False  # `~`: mark whatever came from the dead
    kept: dict[str, tuple[GolemKey, Any]] = field(default_factory=dict)
    lasting: dict[str, Any] = field(default_factory=dict)
    rewound: bool = False  # the viewer looks at the past, so only a halt may be sent
    # Only in the data of that past, whose `now` stands still at its moment:
    stage: int = 0  # sets the keys of its sprites apart from the present's
    present: float = 0.0  # the real time

    def sprite_key(self, golem: GolemKey) -> GolemKey:
        return GolemKey(self.stage - golem) if self.stage else golem


class _TrackedState:
    """Stands in for the state, and notes which of its parts are read."""

    def __init__(self, state: GolemState, read: dict[str, object]) -> None:
        self._state, self._read = state, read

    def __getattr__(self, name: str) -> object:
        value = self._read[name] = getattr(self._state, name)
        return value


class GolemReader(WidgetContext):
    """Reads the selected Golem and the host for one pane, and tells when any of that has changed."""

    def __init__(self, viewer_state: ViewerData, memory: Memory | None) -> None:
        state, preferences = viewer_state.view.state, viewer_state.preferences
        super().__init__(
            now=viewer_state.now,
            phase=state.phase,
            pleasure=state.mood.pad.pleasure if state.mood.pad else 0.0,
            arousal=state.mood.pad.arousal if state.mood.pad else 0.0,
            dominance=state.mood.pad.dominance if state.mood.pad else 0.0,
            beat=viewer_state.beat,
            stagger=viewer_state.stagger,
            live=viewer_state.view.link.status is LinkStatus.LIVE,
            still=preferences.reduced_motion or bool(viewer_state.stage),
            gentle=preferences.photosensitive,
            speed=preferences.speed,
            zone=preferences.timezone,
            memory={} if memory is None else memory,
        )
        self.host, self.golem, self.preferences = viewer_state.host, viewer_state.golem, preferences
        self.spectral, self.rewound = viewer_state.spectral, viewer_state.rewound
        self.in_past = bool(viewer_state.stage)
        self.present = viewer_state.present if self.in_past else self.now
        self.oldest: float | None = None  # when the oldest figure drawn was true
        self._viewer_state, self._checked = viewer_state, state
        self._parts: dict[str, object] = {}
        self._watched: dict[Hashable, tuple[Callable[[], object], object]] = {}
        self.state = cast(GolemState, _TrackedState(state, self._parts))

    def watch(self, name: Hashable, get: Callable[[], T]) -> T:
        """Returns `get()`, and asks for a repaint whenever that returns another object."""
        value = get()
        self._watched[name] = (get, value)
        return value

    def kept(self, name: str, make: Callable[[], T]) -> T:
        """Something that outlives the pane, until this viewer asks for it of another Golem."""
        kept = self._viewer_state.kept
        if name not in kept or kept[name][0] != self.golem.key:
            kept[name] = (self.golem.key, make())
        return cast(T, kept[name][1])

    def lasting(self, name: str, make: Callable[[], T]) -> T:
        """Something that this viewer keeps for the whole visit, whichever Golem is selected."""
        if name not in self._viewer_state.lasting:
            self._viewer_state.lasting[name] = make()
        return cast(T, self._viewer_state.lasting[name])

    def is_outdated(self) -> bool:
        state = self._viewer_state.view.state
        if state is not self._checked:
            for name, old in self._parts.items():
                new = getattr(state, name)
                if new is not old and new != old:
                    return True
            self._checked = state
        return any(get() is not old for get, old in self._watched.values())

    def left_out(self) -> LeftOut:
        """What the Golem sent and is missing from the answers, and the parts of the state, read so far."""
        answers = [value for _, value in self._watched.values() if isinstance(value, Answer)]
        of_state = under(self.state.left_out, *self._parts)
        return (*(omission for answer in answers for omission in answer.left_out), *of_state)

    @property
    def link(self) -> Link:
        viewer_state = self._viewer_state
        return self.watch("link", lambda: viewer_state.view.link)

    @property
    def trading(self) -> Trading | None:
        viewer_state = self._viewer_state
        return self.watch("trading", lambda: viewer_state.view.trading)

    @property
    def conversation(self) -> tuple[Message, ...]:
        viewer_state = self._viewer_state
        return self.watch("conversation", lambda: viewer_state.view.conversation)

    @property
    def extended(self) -> bool | None:
        """Whether this Golem speaks the extension; None until we know."""
        viewer_state = self._viewer_state
        return self.watch("extended", lambda: viewer_state.view.link.extended)

    @property
    def roster(self) -> tuple[Listing, ...]:
        return self.watch("roster", self.host.roster)

    @property
    def alerts(self) -> Alerts:
        return self.watch("alerts", self.host.alerts)

    @property
    def alert_setup(self) -> Setup:
        return self.watch("alert setup", self.host.alert_setup)

    @property
    def on_call(self) -> OnCall:
        return self.watch("on call", self.host.on_call)

    @property
    def flags(self) -> Answer[tuple[Flagged, ...]]:
        return self.watch("own flags", partial(self.host.flags, self.golem.key))

    def wallet(self, golem: GolemKey | None = None) -> WalletHoldings | None:
        key = self.golem.key if golem is None else golem
        return self.watch((key, "wallet"), partial(self.host.wallet, key)).value

    def view_of(self, golem: GolemKey) -> GolemView:
        """The view of any granted Golem. It changes with each event, so the pane repaints each second."""
        self.every(1)
        return self.host.view(golem) or NOTHING

    def read(self, query: Query[T], golem: GolemKey | None = None) -> Answer[T]:
        key = self.golem.key if golem is None else golem
        return self.watch((key, query), partial(self.host.read, key, query))

    def get(self, query: Query[T], golem: GolemKey | None = None) -> T | None:
        """The answer if there is one, for a pane that can make do with the state."""
        answer = self.read(query, golem)
        if answer.value is not None:
            self.dated(answer.at)
        return answer.value

    def dated(self, *times: float | None) -> None:
        """Notes when the figures drawn were true. The frame shows the age of the oldest."""
        self.oldest = min((at for at in (self.oldest, *times) if at is not None), default=None)

    def time(self, at: float | None) -> str:
        """Formats a time in the user's zone. A time on another day has its date."""
        today = words.moment(at, self.zone, "%F") == words.moment(self.present, self.zone, "%F")
        return words.moment(at, self.zone, "%H:%M:%S" if today else "%b %d %H:%M")

    def date(self, at: float | None) -> str:
        return words.moment(at, self.zone, "%Y-%m-%d %H:%M:%S %Z")

    def ago(self, at: float | None) -> str:
        if at is not None:
            self.every(1 if self.now - at < words.HOUR else words.MINUTE)
        return words.ago(at, self.now)

    def until(self, at: float | None) -> str:
        if at is not None and at > self.now:
            self.every(1 if at - self.now < words.HOUR else words.MINUTE)
        return words.duration(None if at is None else at - self.now)
