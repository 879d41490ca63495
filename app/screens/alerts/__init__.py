"""The watchdog in the app: one modal for alerts, thresholds and channels."""

from app.panes.specs import Command, Modal, Suite, whole
from app.screens.alerts.channels import ChannelList
from app.screens.alerts.listing import OpenAlerts, RecentAlerts
from app.screens.alerts.thresholds import ThresholdList


def alerts_modal(tab: str = "") -> Modal:
    tabs = {
        "Open": whole("Open", OpenAlerts),
        "Recent": whole("Recent", RecentAlerts),
        "Thresholds": whole("Thresholds", ThresholdList),
        "Channels": whole("Channels", ChannelList),
    }
    return Modal("Alerts", tabs, tab=tab, ageless=True)


SUITE = Suite(
    commands=(
        Command("alerts", "Your alerts: acknowledge, snooze", lambda s, _: s.desk.open(alerts_modal())),
        Command("channels", "Where your alerts go", lambda s, _: s.desk.open(alerts_modal("Channels"))),
    ),
    links={"alerts": lambda _: alerts_modal()},
)
