"""The three ways into the journey, from the welcome or the palette."""

from app.panes.scene import NOBODY, Scene
from app.panes.specs import CommandError
from app.screens.onboarding.address import AddressPage
from app.screens.onboarding.sign_in_methods import SignInMethodPage
from app.screens.onboarding.trial import TrialPage
from app.screens.onboarding.wizard import Wizard
from golem.signin import TRIALS, AddressCheck


def add_own(scene: Scene, address: str = "") -> None:
    if why := scene.host.porter.provisions().no_adding:
        raise CommandError(why)
    journey = Wizard("Add a Golem", ("Address", "Sign in", "Arrive"), scene)
    journey.begin(AddressPage(journey, address))


def try_one(scene: Scene, life: str = "") -> None:
    if why := scene.host.porter.provisions().no_trial:
        raise CommandError(why)
    if life and life not in TRIALS:
        raise CommandError(f"There is no life called '{life}'. Choose from {', '.join(TRIALS)}.")
    journey = Wizard("Try a Golem", ("Choose", "Arrive"), scene)
    journey.begin(page := TrialPage(journey))
    if life:
        page.start(life, scene)


def sign_in_again(scene: Scene, _: str = "") -> None:
    golem = scene.golem
    if golem is NOBODY:
        raise CommandError("You have no Golem yet. :add adds one.")
    if (url := scene.host.porter.address_of(golem.key)) is None:
        raise CommandError(f"Only an owner of {golem.name} signs in to it, and not with a limited key.")
    journey = Wizard("Sign in", (), scene, again=True)
    journey.begin(SignInMethodPage(journey, golem.key, golem.name, AddressCheck(url=url, locked=True)))
