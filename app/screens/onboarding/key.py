"""An API key, which is never drawn."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas
from app.panes.editor import Editor
from app.panes.pane import KeyBinding, Pane, Scene
from app.screens.onboarding.page import FIELD_ROWS, draw_field, draw_note, draw_waiting, open_page
from app.screens.onboarding.wizard import Wizard
from golem.signin import SignInRequest

MAX_KEY: Final = 8192


class KeyPage(Pane):
    typing = True

    def __init__(self, wizard: Wizard, request: SignInRequest) -> None:
        self._wizard, self._request = wizard, request
        self._editor = Editor(MAX_KEY, lines=True, name="a key")

    def _submit(self, scene: Scene) -> None:
        if self._editor.text and not self._wizard.busy:
            self._wizard.send(scene.host.onboarder.enrol(replace(self._request, key=self._editor.text)))
            self._editor.set("")  # nobody can mend what they can't read

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return [
            KeyBinding("enter", "sign in", self._submit),
            KeyBinding("ctrl+u", "clear", lambda _: self._editor.set("")),
        ]

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        return super().press(key, character, scene) or self._editor.press(key, character)

    def paste(self, text: str, scene: Scene) -> None:
        self._editor.insert(text.strip())

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        wizard, length = self._wizard, len(self._editor.text)
        page = open_page(canvas, scene, wizard.steps, 1, "PASTE AN API KEY", busy=wizard.busy)
        line = draw_field(page, f"Key · {words.count(length, 'character')}" if length else "Key", True)
        Editor(text="•" * length, cursor=self._editor.cursor).draw(line, placeholder="bardo_write_…")
        rest = page.part(0, FIELD_ROWS + (page.height > 8))
        if wizard.busy:
            rest = rest.part(0, draw_waiting(rest, scene, "Trying it on the Golem…") + 1)
        elif wizard.failure:
            rest = rest.part(0, draw_note(rest, wizard.failure) + 1)
        y = rest.prose(0, "It is tried on the Golem, then sealed. A bardo_read_ key can't steer or halt.")
        if server := scene.host.onboarder.sign_in_options().auth_server:
            y = rest.prose(y + 1, "Make one at", inks.LABEL)
            url = f"{server}/settings/api-keys"
            scene.hyperlink(rest.part(0, y, None, rest.prose(y, url, inks.COOL) - y), url)
