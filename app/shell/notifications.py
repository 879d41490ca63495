"""What deserves a viewer's eye: notices from any of their Golems, unread windows, and tabs that light up."""

from typing import Final

from app import words
from app.panes.money import money_of
from app.panes.pane import Scene, ViewerState
from app.panes.reader import NOTHING
from app.panes.specs import ScreenSpec, Window
from app.screens import registry
from app.shell.alerts import TOPICS, AlertNotices
from app.shell.toasts import Toasts
from golem.alerts import CRITICAL_CREDIT_HOURS, GRAVE_PHASES, LOW_CREDIT_HOURS, RECOVERED_SHARE, Topic
from golem.roles import Role
from golem.state import GolemState, Notice, Urgency
from golem.values import Mode
from golem.view import GolemKey, Listing

DREAM_NOTICES: Final = ("dream", "insight")  # the Chamber shows these itself


def credit_level(state: GolemState, slack: float = 1.0) -> int:
    """How short of credit a Golem is: 0 is enough or unknown, 1 low and 2 critical."""
    runway = state.runway_hours
    if runway is None or state.mode in (Mode.DYING, Mode.DEAD):
        return 0
    return (runway < LOW_CREDIT_HOURS * slack) + (runway < CRITICAL_CREDIT_HOURS * slack)


def _watches_dream(viewer_state: ViewerState) -> bool:
    top = viewer_state.actions.topmost()
    view = viewer_state.host.view(viewer_state.golem.key) or NOTHING
    return top is not None and top.shows_dream and view.state.mode is Mode.DREAMING


class Notifications:
    def __init__(self, toasts: Toasts) -> None:
        self.unread: frozenset[Window] = frozenset()
        self.dotted: frozenset[GolemKey] = frozenset()  # Golems with a notice that was not shown
        self._toasts = toasts
        self._alert_notices = AlertNotices(toasts)
        self.since: float | None = None
        self._notices: dict[GolemKey, tuple[Notice, ...]] = {}
        self._credit: dict[GolemKey, int] = {}
        self._news: dict[tuple[GolemKey, str], object] = {}
        self.lit: dict[tuple[GolemKey, str], float] = {}  # replaced, not changed, so that it can be watched

    def lit_at(self, golem: GolemKey, spec: ScreenSpec) -> float | None:
        """When the tab's first data came; None while it is ghosted."""
        return 0.0 if spec.has_data is None else self.lit.get((golem, spec.name))

    def check_all_golems(self, viewer_state: ViewerState, here: ScreenSpec) -> None:
        self.since = self.since or viewer_state.now
        self._alert_notices.look(viewer_state)
        for listing in viewer_state.host.roster():
            state = (viewer_state.host.view(listing.key) or NOTHING).state
            self._take_notices(listing, state, viewer_state)
            self._check_credit(listing, state, viewer_state)
        if viewer_state.golem.key in self.dotted:
            self.dotted -= {viewer_state.golem.key}
        self.look_at_tabs(viewer_state, here)

    def _take_notices(self, listing: Listing, state: GolemState, viewer_state: ViewerState) -> None:
        known = self._notices.get(listing.key, state.notices)
        self._notices[listing.key] = state.notices
        if state.notices is known:
            return
        seen = {notice.id for notice in known}
        for notice in state.notices:
            # A replay can bring old notices, and those are history, not news.
            muted = self._alert_notices.is_muted(TOPICS.get(notice.kind), grave=state.phase in GRAVE_PHASES)
            if notice.id not in seen and notice.at >= (self.since or 0) and not muted:
                sweeps = notice.kind == "death" and listing.role is Role.OWNER
                text = notice.text + ". :f9 has its testament, and w there sweeps its funds" * sweeps
                self._tell(listing, text, notice.urgency, viewer_state, notice.kind)

    def _check_credit(self, listing: Listing, state: GolemState, viewer_state: ViewerState) -> None:
        if state.runway_hours is None:
            return
        level = credit_level(state)
        told = min(self._credit.get(listing.key, level), credit_level(state, RECOVERED_SHARE))
        self._credit[listing.key] = max(level, told)
        topic = Topic.CRITICAL_CREDIT if level > 1 else Topic.LOW_CREDIT
        if level > told and not self._alert_notices.is_muted(topic):
            text = f"credit runs out in {words.hours(state.runway_hours)}"
            self._tell(listing, text, Urgency.CRITICAL if level > 1 else Urgency.HIGH, viewer_state)

    def _tell(
        self, listing: Listing, text: str, urgency: Urgency, viewer_state: ViewerState, kind: str = ""
    ) -> None:
        selected = listing.key == viewer_state.golem.key
        if selected and kind in DREAM_NOTICES and _watches_dream(viewer_state):
            return
        if urgency is Urgency.CRITICAL or (selected and urgency is not Urgency.LOW):
            name = money_of(Scene(viewer_state), listing).after(listing.name)
            if kind == "achievement":
                calm = viewer_state.preferences.reduced_motion or viewer_state.preferences.photosensitive
                self._toasts.celebrate(f"{name}: {text}", viewer_state.now, sparks=not calm)
            else:
                self._toasts.add(f"{name}: {text}", urgency, viewer_state.now, about=listing.key)
        if not selected and listing.key not in self.dotted:
            self.dotted |= {listing.key}

    def look_at_tabs(self, viewer_state: ViewerState, here: ScreenSpec) -> None:
        golem, state, scene = viewer_state.golem.key, viewer_state.view.state, Scene(viewer_state)
        first_look = (golem, "") not in self._news
        self._news[golem, ""] = None
        unread = set()
        for name, spec in registry.SCREENS.items():
            if spec.has_data and (golem, name) not in self.lit and spec.has_data(scene):
                self.lit = self.lit | {(golem, name): 0.0 if first_look else viewer_state.now}
            if spec.news and state.heard_at is not None:
                news = spec.news(state)
                if spec.window is here.window:
                    self._news[golem, name] = news
                elif self._news.setdefault((golem, name), news) != news:
                    unread.add(spec.window)
        if unread != self.unread:
            self.unread = frozenset(unread)
