"""The service's alerts as notices, less those that a Golem's own state has already brought."""

from functools import partial
from typing import Final

from app.panes.pane import ViewerState
from app.shell.toasts import Toasts
from golem.alerts import Alert, Alerts, Severity, Topic
from golem.state import Urgency

# The kinds of a Golem's notices that are also alert topics.
TOPICS: Final = {
    "phase": Topic.PHASE,
    "clade": Topic.CLADE,
    "achievement": Topic.ACHIEVEMENT,
    "liquidation": Topic.LIQUIDATION,
    **dict.fromkeys(("death_imminent", "dying", "death"), Topic.DEATH),
}
_TOLD_BY_STATE: Final = {*TOPICS.values(), Topic.LOW_CREDIT, Topic.CRITICAL_CREDIT}


class AlertNotices:
    def __init__(self, toasts: Toasts) -> None:
        self._toasts = toasts
        self._known: Alerts | None = None

    def is_muted(self, topic: Topic | None, *, grave: bool = False) -> bool:
        """Whether the viewer has muted this alert. Declining and Terminal are told whatever was chosen."""
        return bool(self._known and topic in self._known.muted) and not (grave and topic is Topic.PHASE)

    def look(self, viewer_state: ViewerState) -> None:
        """What was open before this viewer came is left to the status bar."""
        known, alerts = self._known, viewer_state.host.alerts()
        self._known = alerts
        if known is None or alerts is known:
            return
        earlier = {alert.id: alert for alert in known.open + known.recent}
        for alert in reversed(alerts.open + alerts.recent):
            if not self.is_muted(alert.topic, grave=alert.severity > Severity.INFO):
                self._tell(alert, earlier.get(alert.id), viewer_state)

    def _tell(self, alert: Alert, old: Alert | None, viewer_state: ViewerState) -> None:
        toast = partial(self._toasts.add, now=viewer_state.now, about=next(iter(alert.golems), None))
        if old and alert.closed_at is not None:
            told = alert.topic is Topic.PHASE and viewer_state.golem.key in alert.golems
            snoozed = (alert.snoozed_until or 0) > viewer_state.now
            if old.closed_at is None and alert.ending and not (told or snoozed):
                toast(f"✓ {alert.ending}", Urgency.NORMAL)
        elif old and alert.told_at == old.told_at:
            if alert.acknowledged_by not in (None, old.acknowledged_by, viewer_state.host.user):
                note = f". “{alert.note}”" if alert.note else ""
                toast(f"{alert.acknowledged_by} acknowledged: {alert.title}{note}", Urgency.NORMAL)
            elif alert.escalated_to == viewer_state.host.user != old.escalated_to:
                toast(f"Escalated to you: {alert.title}. See :alerts", Urgency.HIGH, bad=True)
        elif old and alert.title == old.title:
            if alert.may_answer:
                toast(f"Still open: {alert.title}. See :alerts", Urgency.HIGH, bad=True)
        elif alert.topic not in _TOLD_BY_STATE or self._went_unseen(alert, viewer_state):
            # It need not stay, since the status bar keeps it.
            text = f"{alert.title}: {alert.detail}" if alert.detail else alert.title
            urgency = Urgency.HIGH if alert.severity else Urgency.NORMAL
            toast(text, urgency, bad=alert.severity is Severity.CRITICAL)

    def _went_unseen(self, alert: Alert, viewer_state: ViewerState) -> bool:
        """Whether no notice told of it: for an unselected Golem, the state brings only what is critical."""
        return alert.severity is Severity.WARNING and viewer_state.golem.key not in alert.golems
