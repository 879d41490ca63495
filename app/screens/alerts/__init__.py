"""Alerts in the app: one modal for alerts, thresholds, channels and who is on call."""

from app.panes.pane import Modal, Scene, whole
from app.panes.specs import Command, ScreenPackage
from app.screens.alerts.channels import ChannelList
from app.screens.alerts.listing import OpenAlerts, RecentAlerts
from app.screens.alerts.oncall import OnCallList, name_escalation, plan_maintenance
from app.screens.alerts.thresholds import ThresholdList


def alerts_modal(tab: str = "") -> Modal:
    tabs = {
        "Open": whole("Open", OpenAlerts),
        "Recent": whole("Recent", RecentAlerts),
        "Thresholds": whole("Thresholds", ThresholdList),
        "Channels": whole("Channels", ChannelList),
        "On call": whole("On call", OnCallList),
    }
    return Modal("Alerts", tabs, tab=tab, ageless=True)


def open_alerts(scene: Scene, tab: str = "") -> None:
    """Opens the list of alerts, and takes down the notices that would cover it."""
    for listing in scene.roster:
        scene.actions.dismiss_toasts_of(listing.key)
    scene.actions.open(alerts_modal(tab))


PACKAGE = ScreenPackage(
    commands=(
        Command("alerts", "Your alerts: acknowledge, snooze", lambda s, _: open_alerts(s)),
        Command("channels", "Where your alerts go", lambda s, _: open_alerts(s, "Channels")),
        Command("maintenance", "Keep silence from paging for a while", lambda s, _: plan_maintenance(s)),
        Command("escalate", "Name who is paged when nobody answers", lambda s, _: name_escalation(s)),
    ),
    links={"alerts": lambda _: alerts_modal()},
)
