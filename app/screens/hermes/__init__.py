"""COMMAND Hermes: one conversation about all Golems."""

from typing import Final

from app.panes.layout import Columns
from app.panes.pane import Slot
from app.panes.specs import ScreenPackage, ScreenSpec, Window
from app.screens.hermes.conversation import HermesConversation
from app.screens.hermes.golem_list import GolemList

SCREEN: Final = ScreenSpec(
    Window.COMMAND,
    4,
    "Hermes",
    Columns(
        Slot(
            "Conversation",
            HermesConversation,
            share=70,
            least=(44, 10),
            help="Ask in English. Each figure has its age, and an order waits until you confirm it.",
        ),
        Slot("Fleet", GolemList, share=30, least=(24, 6), follows=True, help="Enter opens a Golem's HEARTH."),
    ),
    help="Ask about all your Golems, and give them orders, in English.",
    locks=True,
    all_golems=True,
)

PACKAGE = ScreenPackage(screens=[SCREEN])
