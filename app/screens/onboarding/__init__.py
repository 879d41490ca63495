"""A first Golem, another one, signing in again, and removing one."""

from app.panes.specs import Command, ScreenPackage
from app.screens.onboarding.entry_points import add_own, sign_in_again, try_one
from app.screens.onboarding.removal import FORCE, remove
from golem.signin import TRIALS

PACKAGE = ScreenPackage(
    commands=[
        Command("add", "Add a Golem of your own", add_own, argument="[ADDRESS]"),
        Command("try", "Try a simulated Golem", try_one, argument="[LIFE]", complete=lambda *_: TRIALS),
        Command("signin", "Sign in to this Golem again", sign_in_again),
        Command("remove", "Remove this Golem from the server", remove, argument=f"[{FORCE}]", grave=True),
    ]
)
