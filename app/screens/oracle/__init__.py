"""The Oracle: is this Golem predicting well?"""

from app.panes.specs import ScreenPackage
from app.screens.oracle.audits import COMMANDS, audit_modal
from app.screens.oracle.category import category_modal
from app.screens.oracle.learning_pulse import learning_pulse
from app.screens.oracle.screens import SCREENS

PACKAGE = ScreenPackage(
    screens=SCREENS,
    commands=COMMANDS,
    links={"audit": audit_modal, "category": category_modal, "learning_pulse": learning_pulse},
)
