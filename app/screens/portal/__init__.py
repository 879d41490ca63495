"""F4: the way into a Golem's mind."""

from app.panes.specs import Command, ScreenPackage
from app.screens.portal.portal import enter, enter_unasked, replay

PACKAGE = ScreenPackage(
    commands=[Command("portal", "Enter the Golem's mind: its Palace, or its dream", enter, key="f4")],
    watchers=[enter_unasked],
    links={"replay": replay},
)
