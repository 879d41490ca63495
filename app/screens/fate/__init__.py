"""FATE: lifespan and legacy."""

from app.panes.specs import ScreenPackage
from app.screens.fate import dying, graveyard
from app.screens.fate.achievement_medals import achievement_modal
from app.screens.fate.achievements import ACHIEVEMENTS
from app.screens.fate.life import life_modal
from app.screens.fate.lineage import LINEAGE
from app.screens.fate.mortality import MORTALITY

PACKAGE = ScreenPackage(
    screens=[MORTALITY, LINEAGE, ACHIEVEMENTS, graveyard.SCREEN],
    commands=dying.COMMANDS,
    watchers=[dying.watch],
    links={"life": life_modal, "achievement": achievement_modal},
)
