"""Golems as they stood at a past moment, and how closely the record meets that moment."""

from collections.abc import Mapping
from typing import Final, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from golem.alerts import Alert, Alerts
from golem.fleet import FleetEntry, assess
from golem.history import DAY
from golem.oncall import Window
from golem.state import GolemState
from golem.state.parts import Identity
from golem.times import format_duration
from golem.values import Mode
from golem.view import GolemKey, GolemView, Link, LinkStatus, Listing

FINE_SECONDS: Final = 7 * DAY  # for this long, every snapshot is kept
KEPT_SECONDS: Final = 366 * DAY  # and for this long, one in each `THIN_SECONDS`
THIN_SECONDS: Final = 1800
SILENCE_SECONDS: Final = 120.0  # a server that watches a Golem records it more often than this

UNRECORDED: Final = "no record of it is that old"
UNREADABLE: Final = "its record of that time can't be read"
UNWATCHED: Final = "no server was watching it then, so these are its last figures before"


class Moment(Struct, frozen=True, kw_only=True):
    """A Golem at the time `at`, from the last record before it. The state's logs are empty."""

    at: float
    view: GolemView
    recorded_at: float | None = None  # None if there is no record, and then the view is empty
    thinned: bool = False  # the records between this one and `at` are no longer kept
    watched: bool = False  # a server was recording it at `at`

    @property
    def age(self) -> float | None:
        """By how many seconds the record is older than the moment."""
        return None if self.recorded_at is None else max(self.at - self.recorded_at, 0.0)

    @property
    def judged_at(self) -> float:
        """The time by which a figure counts as old. Our thinning must not make a fresh NAV an old one."""
        return self.recorded_at if self.thinned and self.watched and self.recorded_at else self.at

    def entry(
        self,
        listing: Listing,
        asker: str,
        alert: Alert | None = None,
        alerts: int = 0,
        window: Window | None = None,
    ) -> FleetEntry:
        """Its row in the fleet of that moment."""
        entry = assess(listing, self.view, alert, alerts, self.judged_at, asker, window)
        left = window.ends_at - self.at if window else 0.0
        return entry._replace(thinned_by=self.at - self.judged_at, window_left=left)

    @property
    def note(self) -> str:
        """How old the record is, or why there is none."""
        if self.age is None:
            return self.view.link.reason or UNRECORDED
        return f"the nearest record is {format_duration(self.age)} older"


class Past(NamedTuple):
    """All of one user's Golems at a moment."""

    at: float
    moments: Mapping[GolemKey, Moment]
    alerts: Alerts  # those that were open
    windows: Mapping[GolemKey, Window]  # of maintenance, that were running


def missing(at: float, reason: str = UNRECORDED, *, paper: bool = False) -> Moment:
    link = Link(status=LinkStatus.STALE, reason=reason)
    state = GolemState(identity=Identity(paper=paper or None))
    return Moment(at=at, view=GolemView(state=state, link=link))


def moment_of(view: GolemView, recorded_at: float, at: float, now: float) -> Moment:
    """What a record says of the later time `at`. Past its reach, it no longer reads as live."""
    thinned = now - at > FINE_SECONDS
    watched = view.link.reason != UNWATCHED and at - recorded_at <= SILENCE_SECONDS + THIN_SECONDS * thinned
    if not watched:
        view = unwatched(view)
    return Moment(at=at, view=view, recorded_at=recorded_at, thinned=thinned, watched=watched)


def unwatched(view: GolemView) -> GolemView:
    """The view once no server watches its Golem. The dead stay as they are."""
    if view.state.mode is Mode.DEAD:
        return view
    return replace(view, link=replace(view.link, status=LinkStatus.STALE, reason=UNWATCHED, retry_at=None))
