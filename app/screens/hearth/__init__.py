"""HEARTH: the present moment."""

from app.panes.specs import Suite
from app.screens.hearth import overview
from app.screens.hearth.tick_modal import tick_link

SUITE = Suite(screens=[overview.SCREEN], links={"tick": tick_link})
