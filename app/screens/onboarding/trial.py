"""Which life a simulated Golem is to live."""

from collections.abc import Sequence
from functools import partial
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.panes.pane import KeyBinding, Pane, Scene
from app.screens.onboarding.page import Chooser, PageChoice, draw_note, draw_waiting, open_page
from app.screens.onboarding.wizard import Wizard
from golem.signin import TRIALS

LIVES: Final = {
    "thriving": "In its prime, with a long past to look through.",
    "newborn": "It knows nothing yet. Watch its screens light up.",
    "crash": "The market turns on it. Practise a halt.",
    "dreaming": "It is asleep. Follow it into the Dream Chamber.",
    "dying": "Its clocks are running out. Stay to the end.",
}


class TrialPage(Pane):
    def __init__(self, wizard: Wizard) -> None:
        self._wizard, self._chooser, self._life = wizard, Chooser(), ""
        self._choices = [
            PageChoice(f"{name:<8}{life}", LIVES[life], partial(self.start, life))
            for life, name in TRIALS.items()
        ]

    def start(self, life: str, scene: Scene) -> None:
        if not self._wizard.busy:
            self._life = life
            self._wizard.send(scene.host.onboarder.try_out(life))

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return () if self._wizard.busy else self._chooser.keys(self._choices)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        wizard = self._wizard
        page = open_page(canvas, scene, wizard.steps, 0, "CHOOSE A LIFE", busy=wizard.busy)
        rest = self._chooser.draw(page, scene, self._choices, spare=3)
        if wizard.busy:
            draw_waiting(rest, scene, f"{TRIALS[self._life]} is living its past. This takes a few seconds…")
        elif wizard.failure:
            draw_note(rest, wizard.failure)
        else:
            rest.prose(0, "It is marked SIMULATED, and never summed with real Golems.", inks.COOL)
