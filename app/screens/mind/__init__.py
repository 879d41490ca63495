"""MIND: knowledge and thought."""

from app.panes.specs import ScreenPackage
from app.screens.mind import playbook
from app.screens.mind.chain import screen as chain
from app.screens.mind.dreams import screen as dreams
from app.screens.mind.dreams.journal import dream_modal
from app.screens.mind.grimoire import screen as grimoire
from app.screens.mind.grimoire.entry import entry_modal
from app.screens.mind.heuristics import heuristic_modal
from app.screens.mind.inference import screen as inference
from app.screens.mind.pipeline import screen as pipeline
from app.screens.mind.technical import screen as technical
from app.screens.mind.technical.patterns import pattern_modal

PACKAGE = ScreenPackage(
    screens=[tab.SCREEN for tab in (pipeline, grimoire, playbook, dreams, inference, chain, technical)],
    commands=[chain.COMMAND, technical.COMMAND],
    links={
        "entry": entry_modal,
        "heuristic": heuristic_modal,
        "dream": dream_modal,
        "pattern": pattern_modal,
    },
)
