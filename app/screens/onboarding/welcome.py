"""What a user with no Golem sees in place of a screen."""

from functools import partial
from typing import Final

from app.canvas import inks
from app.canvas.canvas import DOUBLE, ROUNDED, Canvas, Span
from app.canvas.cells import BOLD
from app.panes.pane import KeyBinding, Pane, Scene
from app.screens.onboarding.entry_points import add_own, try_one
from app.screens.onboarding.page import Chooser, PageChoice
from app.screens.onboarding.seal import draw_name

CARD_WIDTH: Final = 37
CARD_ROWS: Final = 5
WORDS_ROWS: Final = 11
MOST_SEAL_ROWS: Final = 19


class Welcome(Pane):
    def __init__(self) -> None:
        self._chooser = Chooser()
        self._choices = [
            PageChoice(
                "Try a simulated Golem", "It lives a whole life here, and trades no real money.", try_one
            ),
            PageChoice("Add your own", "Give its address and sign in. Its token stays sealed here.", add_own),
        ]

    def shortcuts(self) -> list[KeyBinding]:
        return self._chooser.keys(self._choices)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        seal = max(min(canvas.height - WORDS_ROWS - 2 * (canvas.height > 24), MOST_SEAL_ROWS), 0)
        airy = int(canvas.height - seal - WORDS_ROWS >= 4)
        page = canvas.part(0, (canvas.height - seal - WORDS_ROWS - 2 * airy) // 2)
        draw_name(page.part(height=seal), scene)
        page, user = page.part(0, seal + airy).inset(1), scene.host.user
        page.line(0, Span("⌈ NO GOLEM YET ⌋", inks.ROSE_BRIGHT, BOLD), align="centre")
        greeting = f"Welcome, {user}. A Golem trades, dreams and dies; here you watch and steer it."
        y = page.prose(1, greeting, align="centre") + 1 if page.height > 8 else 1
        if page.width >= 2 * CARD_WIDTH + 2 and page.height - y >= CARD_ROWS:
            self._draw_cards(page.part((page.width - 2 * CARD_WIDTH - 2) // 2, y), scene)
            rest = page.part(0, y + CARD_ROWS + airy)
        else:
            rest = self._chooser.draw(page.part(0, y), scene, self._choices, spare=2)
        y = rest.prose(
            0, "Or ask an owner to share one. It appears here by itself:", inks.LABEL, align="centre"
        )
        rest.prose(
            y, f"ssh {scene.host.ssh_host} grant add GOLEM {user} viewer", inks.BONE_DIM, align="centre"
        )

    def _draw_cards(self, canvas: Canvas, scene: Scene) -> None:
        for index, choice in enumerate(self._choices):
            chosen = index == self._chooser.index(self._choices)
            card = canvas.part(index * (CARD_WIDTH + 2), 0, CARD_WIDTH, CARD_ROWS)
            card.clear(inks.RAISED if chosen else None, 0)
            card.box(inks.ROSE if chosen else inks.DIM, DOUBLE if chosen else ROUNDED)
            card.text(
                2, 1, f"{'▸' if chosen else ' '} {choice.title}", inks.BONE if chosen else inks.TEXT, BOLD
            )
            card.part(4, 2, CARD_WIDTH - 7, 2).prose(0, choice.detail, inks.TEXT if chosen else inks.LABEL)
            scene.hotspot(card, partial(self._chooser.choose, self._choices, index))
