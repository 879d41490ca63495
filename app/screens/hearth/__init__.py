"""HEARTH: the present moment."""

from app.panes.specs import ScreenPackage
from app.screens.hearth import operations, overview, signals, status
from app.screens.hearth.probes import probe_modal
from app.screens.hearth.tick_modal import tick_link
from app.screens.hearth.vitals import clock_modal

PACKAGE = ScreenPackage(
    screens=[overview.SCREEN, signals.SCREEN, operations.SCREEN, status.SCREEN],
    links={"tick": tick_link, "probe": probe_modal, "clock": clock_modal},
)
