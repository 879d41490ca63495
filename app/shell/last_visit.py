"""When this user was last here, and a word on what they missed."""

import math
from typing import Final

from app import words
from app.host import Host
from app.panes.pane import ViewerState
from app.screens.fleet.happenings import tally
from app.screens.fleet.since import absence_since
from golem.queries import Status
from golem.state import Urgency
from golem.state.kinds import Money

NOTE: Final = "here-at"
LEAST_VISIT_SECONDS: Final = 30  # a shorter look, or a dropped line, must not wipe the night's news
LEAST_ABSENCE_SECONDS: Final = 15 * words.MINUTE


class LastVisit:
    def __init__(self, host: Host) -> None:
        try:
            left_at = float(host.remembered().get(NOTE, ""))
        except ValueError:
            left_at = math.nan
        self.left_at = left_at if math.isfinite(left_at) else None
        self._minute: int | None = None
        self._told = False

    def look(self, viewer_state: ViewerState, *, in_fleet: bool) -> None:
        """Note the visit on the wall clock's minute, so that all viewers' notes are written together."""
        came_at, minute = viewer_state.actions.opened_at(), int(viewer_state.now // words.MINUTE)
        if viewer_state.now - came_at >= LEAST_VISIT_SECONDS and minute != self._minute:
            self._minute = minute
            viewer_state.host.remember(NOTE, f"{viewer_state.now:.0f}")
        if self._told or self.left_at is None:
            return
        if in_fleet or came_at - self.left_at < LEAST_ABSENCE_SECONDS:
            self._told = True
            return
        answer = viewer_state.host.timeline(absence_since(self.left_at))
        self._told = answer.status is not Status.LOADING
        if answer.value and answer.value.counts:
            news = "".join(span.text for span in tally(answer.value))
            lead = (answer.value.money or Money.REAL).after("Since you left")
            viewer_state.actions.toast(f"{lead}: {news}. 0, then 2, lists them.", Urgency.HIGH)
