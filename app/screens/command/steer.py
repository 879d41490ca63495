"""COMMAND Steer."""

from typing import Final

from app.panes.acting import obstacle
from app.panes.layout import Slot
from app.panes.scene import Scene
from app.panes.specs import Command, CommandError, ScreenSpec, Window
from app.screens.command.conversation import Conversation
from golem.orders import FollowUp, Order, Steer

SCREEN: Final = ScreenSpec(
    Window.COMMAND,
    1,
    "Steer",
    Slot(
        "Conversation", Conversation, share=70, least=(44, 10), help="What was said, by whom, with receipts."
    ),
    help="Talk to the Golem, and give it orders.",
    jump="s",
    locks=True,
    news=lambda state: state.replies[-1].id if state.replies else None,
)


def _say(scene: Scene, order: Order) -> None:
    if why_not := obstacle(scene, order):
        raise CommandError(why_not)
    scene.desk.send(scene.golem, order)


def _steer(scene: Scene, text: str) -> None:
    if text:
        _say(scene, Steer(text))
    scene.desk.go(SCREEN.name)


COMMANDS: Final = (
    Command("steer", "Tell the Golem something now", _steer, argument="[TEXT]"),
    Command(
        "followup",
        "Leave it a word for its next decision",
        lambda s, t: _say(s, FollowUp(t)),
        argument="TEXT",
    ),
)
