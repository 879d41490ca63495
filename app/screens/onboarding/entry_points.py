"""The ways into the wizard: from the welcome, the palette, or a login."""

from app.panes.pane import Scene
from app.panes.reader import NOBODY
from app.panes.specs import CommandError
from app.screens.onboarding.address import AddressPage
from app.screens.onboarding.approval import ApprovalPage
from app.screens.onboarding.sign_in_methods import SignInMethodPage
from app.screens.onboarding.trial import TrialPage
from app.screens.onboarding.wizard import Wizard
from golem.signin import TRIALS, AddressCheck, NewGolem


def _adding(scene: Scene) -> Wizard:
    return Wizard("Add a Golem", ("Address", "Sign in", "Arrive"), scene)


def _signing_in_again(scene: Scene) -> Wizard:
    return Wizard("Sign in", (), scene, again=True)


def add_own(scene: Scene, address: str = "") -> None:
    if why := scene.host.onboarder.sign_in_options().no_adding:
        raise CommandError(why)
    wizard = _adding(scene)
    wizard.begin(AddressPage(wizard, address))


def resume_sign_in(scene: Scene) -> None:
    """Show again the code or link of a sign-in that still waits, or say how it was lost."""
    if waiting := scene.host.onboarder.waiting():
        request, job = waiting
        wizard = _adding(scene) if isinstance(request.golem, NewGolem) else _signing_in_again(scene)
        wizard.begin(ApprovalPage(wizard, request))
        wizard.send(job)


def try_one(scene: Scene, life: str = "") -> None:
    if why := scene.host.onboarder.sign_in_options().no_trial:
        raise CommandError(why)
    if life and life not in TRIALS:
        raise CommandError(f"There is no life called '{life}'. Choose from {', '.join(TRIALS)}.")
    wizard = Wizard("Try a Golem", ("Choose", "Arrive"), scene)
    wizard.begin(page := TrialPage(wizard))
    if life:
        page.start(life, scene)


def sign_in_again(scene: Scene, _: str = "") -> None:
    golem = scene.golem
    if golem is NOBODY:
        raise CommandError("You have no Golem yet. :add adds one.")
    if (url := scene.host.onboarder.address_of(golem.key)) is None:
        raise CommandError(f"Only an owner of {golem.name} signs in to it, and not with a limited key.")
    wizard = _signing_in_again(scene)
    wizard.begin(SignInMethodPage(wizard, golem.key, golem.name, AddressCheck(url=url, locked=True)))
