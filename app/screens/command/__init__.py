"""COMMAND: the owner's controls."""

from app.panes.specs import Suite
from app.screens.command import config, effects, steer

SUITE = Suite(screens=[steer.SCREEN, config.SCREEN, effects.SCREEN], commands=steer.COMMANDS)
