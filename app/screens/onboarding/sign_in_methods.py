"""How to sign in."""

from collections.abc import Sequence
from functools import partial
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.panes.pane import KeyBinding, Pane, Scene
from app.screens.onboarding.approval import ApprovalPage
from app.screens.onboarding.key import KeyPage
from app.screens.onboarding.page import Chooser, PageChoice, draw_note, draw_waiting, open_page
from app.screens.onboarding.wizard import Wizard
from golem.signin import AddressCheck, NewGolem, SignInMethod, SignInRequest
from golem.view import GolemKey, LinkStatus

_WAYS: Final = {
    SignInMethod.NONE: ("Without a token", "It answers anyone, though it may take no orders."),
    SignInMethod.BROWSER: ("In a browser", "Open a link, or scan it with your phone."),
    SignInMethod.DEVICE: ("With a device code", "Type a short code on any other device."),
    SignInMethod.KEY: ("With an API key", "Paste one. It is never shown again."),
}
_NO_SERVER: Final = "This needs an admin to set auth_server."


class SignInMethodPage(Pane):
    def __init__(self, wizard: Wizard, golem: NewGolem | GolemKey, name: str, check: AddressCheck) -> None:
        self._wizard, self._golem, self._name, self._finding = wizard, golem, name, check
        self._chooser = Chooser()

    def _choices(self, scene: Scene) -> list[PageChoice]:
        bar = None if scene.host.onboarder.sign_in_options().auth_server else _NO_SERVER
        return [
            PageChoice(
                *words,
                partial(self._take, way),
                bar if way in (SignInMethod.BROWSER, SignInMethod.DEVICE) else None,
            )
            for way, words in _WAYS.items()
            if way is not SignInMethod.NONE or not self._finding.locked
        ]

    def _take(self, way: SignInMethod, scene: Scene) -> None:
        wizard, request = self._wizard, SignInRequest(golem=self._golem, way=way)
        if wizard.busy:
            return
        if way is SignInMethod.NONE:
            wizard.send(scene.host.onboarder.enrol(request))
        elif way is SignInMethod.KEY:
            wizard.turn_to(KeyPage(wizard, request))
        else:
            wizard.turn_to(page := ApprovalPage(wizard, request))
            page.start(scene)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return self._chooser.keys(self._choices(scene))

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        wizard, check = self._wizard, self._finding
        page = open_page(canvas, scene, wizard.steps, 1, f"SIGN IN TO {self._name}", busy=wizard.busy)
        if page.height > 8:
            page = page.part(0, self._draw_situation(page.part(height=page.height // 3), scene) + 1)
        rest = self._chooser.draw(page, scene, self._choices(scene), spare=4)
        if wizard.busy:
            draw_waiting(rest, scene, f"Adding {self._name}…")
        elif wizard.failure:
            draw_note(rest, wizard.failure)
        elif check.caveat:
            draw_note(rest, check.caveat, "⚠", inks.WARNING)
        elif check.url.startswith("http://"):
            draw_note(rest, f"A token travels to {check.url} unencrypted.", "⚠", inks.WARNING)
        else:
            rest.prose(0, f"The token is sealed, and sent only to {check.url}.", inks.LABEL)

    def _draw_situation(self, canvas: Canvas, scene: Scene) -> int:
        if not self._wizard.again:
            # Any server can answer 401, so only an open one is known to be a Golem.
            what = "answers, and wants a token" if self._finding.locked else "is a Golem"
            return draw_note(canvas, f"{self._finding.url} {what}.", "✓", inks.SUCCESS)
        if scene.link.status is LinkStatus.REFUSED:
            return draw_note(canvas, f"Refused: {scene.link.reason or 'it gave no reason'}.")
        return canvas.prose(0, "The stored token stays until the Golem accepts a new one.")
