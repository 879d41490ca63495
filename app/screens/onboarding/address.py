"""Where the Golem is, and what to call it. The address is probed before anything is stored."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.editor import Editor
from app.panes.pane import KeyBinding, Pane, Scene
from app.screens.onboarding.page import FIELD_ROWS, draw_field, draw_note, draw_waiting, open_page
from app.screens.onboarding.sign_in_methods import SignInMethodPage
from app.screens.onboarding.wizard import Wizard
from golem.signin import AddressCheck, NewGolem

MAX_ADDRESS: Final = 500
MAX_NAME: Final = 32
ADDRESS, NAME, SIMULATED = FIELDS = range(3)


def name_from(address: str) -> str:
    """Suggests a name: the first word of the address's host, where that makes one."""
    found = re.match(r"(?:\w+://)?+([a-z][a-z0-9-]{0,31})(?:[.:/]|$)", address.strip().lower())
    return found[1] if found and found[1] != "localhost" else "golem"


class AddressPage(Pane):
    typing = True

    def __init__(self, wizard: Wizard, address: str) -> None:
        self._wizard, self._field, self._simulated = wizard, ADDRESS, False
        self._editors = {ADDRESS: Editor(MAX_ADDRESS), NAME: Editor(MAX_NAME)}
        self._editors[ADDRESS].insert(address)

    def _new_golem(self) -> NewGolem:
        url, name = (editor.text.strip() for editor in self._editors.values())
        return NewGolem(name=name or name_from(url), url=url, simulated=self._simulated)

    def _probe(self, scene: Scene) -> None:
        wizard, golem = self._wizard, self._new_golem()

        def found(check: AddressCheck) -> None:
            wizard.turn_to(SignInMethodPage(wizard, replace(golem, url=check.url), golem.name, check))

        if not golem.url:
            self._field = ADDRESS
        elif not wizard.busy:
            wizard.send(scene.host.onboarder.look(golem), found)

    def _move_to(self, field: int, _: Scene) -> None:
        self._field = field % len(FIELDS)

    def _toggle(self, _: Scene) -> None:
        self._wizard.give_up()
        self._field, self._simulated = SIMULATED, not self._simulated

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return [
            KeyBinding("enter", "probe", self._probe),
            KeyBinding("tab down", "next field", partial(self._move_to, self._field + 1)),
            KeyBinding("shift+tab up", "previous field", partial(self._move_to, self._field - 1), ""),
            *[KeyBinding("space", "tick", self._toggle)] * (self._field == SIMULATED),
        ]

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        if (editor := self._editors.get(self._field)) and editor.press(key, character):
            if self._wizard.busy:
                self._wizard.give_up()  # its answer would be about what is no longer written here
            return True
        return super().press(key, character, scene)

    def paste(self, text: str, scene: Scene) -> None:
        if editor := self._editors.get(self._field):
            self._wizard.give_up()
            editor.insert(text.strip())
        else:
            super().paste(text, scene)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        wizard, golem = self._wizard, self._new_golem()
        page = open_page(canvas, scene, wizard.steps, 0, "WHERE IS YOUR GOLEM?", busy=wizard.busy)
        fields = {ADDRESS: ("Base address", "https://golem.example"), NAME: ("Name", golem.name)}
        cramped = page.height < 12
        for field, (title, hint) in fields.items():
            if not cramped or field == min(self._field, NAME):
                line = draw_field(page, title, field == self._field)
                self._editors[field].draw(line, active=field == self._field, placeholder=hint)
                scene.hotspot(
                    page.part(height=FIELD_ROWS), partial(self._move_to, field), title, takes_text=True
                )
                page = page.part(0, FIELD_ROWS)
        active = self._field == SIMULATED
        tick = Span(f"{'▸' if active else ' '} [{'✓' if self._simulated else ' '}] ", inks.ROSE, BOLD)
        page.line(
            0, tick, Span("It is a simulator, with no real money", inks.BRIGHT if active else inks.LABEL)
        )
        scene.hotspot(page.part(height=1), self._toggle, "●" * self._simulated + "It is a simulator")
        rest = page.part(0, 2 - cramped)
        if wizard.busy:
            draw_waiting(rest, scene, f"Knocking at {golem.url}…")
        elif wizard.failure:
            draw_note(rest, wizard.failure)
        else:
            hint = "Bardo's server dials it, not your own machine. Nothing is stored until it lets us in."
            rest.prose(0, hint, inks.LABEL)
