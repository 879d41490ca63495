"""COMMAND: the owner's controls."""

from app.panes.specs import Suite
from app.screens.command import steer

SUITE = Suite(screens=[steer.SCREEN], commands=steer.COMMANDS)
