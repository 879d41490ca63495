"""COMMAND: the owner's controls."""

from app.panes.specs import ScreenPackage
from app.screens.command import config, effects, steer

PACKAGE = ScreenPackage(screens=[steer.SCREEN, config.SCREEN, effects.SCREEN], commands=steer.COMMANDS)
