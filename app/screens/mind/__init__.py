"""MIND: knowledge and thought."""

from app.panes.specs import Suite
from app.screens.mind.grimoire import screen as grimoire
from app.screens.mind.grimoire.entry import entry_modal

SUITE = Suite(screens=[grimoire.SCREEN], links={"entry": entry_modal})
