"""HEARTH: the present moment."""

from app.panes.specs import Suite
from app.screens.hearth import overview

SUITE = Suite(screens=[overview.SCREEN])
