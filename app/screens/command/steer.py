"""COMMAND Steer."""

from dataclasses import replace
from typing import Final

from app.panes.layout import Breakpoint, Columns, Rows
from app.panes.pane import KeyBinding, Scene, Slot, drawing
from app.panes.send_order import obstacle
from app.panes.specs import Command, CommandError, ScreenSpec, Window
from app.screens.command import conversation_modal, permits, trading_status
from app.screens.command.conversation import Conversation
from app.screens.command.orders import QUICK_ACTIONS
from app.screens.command.quick_actions import QuickActions
from golem.orders import FollowUp, Order, Steer

_CONVERSATION: Final = Slot(
    "Conversation", Conversation, share=70, least=(38, 10), help="What was said, by whom, with receipts."
)
_HELM: Final = Slot(
    "Standing",
    drawing(trading_status.draw, opens=trading_status.details),
    rows=7,
    least=(34, 5),
    follows=True,
    help="Whether it trades. “Halted” needs the Golem's own evidence; until then it reads “halt sent”.",
)
_SHORT_HELM: Final = replace(_HELM, rows=5)
_ACTIONS: Final = Slot(
    "Quick Actions", QuickActions, rows=10, help="Each asks first. Its key works from any pane."
)
_PERMITS: Final = Slot(
    "Permits",
    permits.PermitList,
    least=(34, 5),
    follows=True,
    help="A trade waits on a permit, and `c` cancels one.",
)

_FOR_AGENT: Final = Columns(
    _CONVERSATION, Rows(replace(_HELM, rows=None), replace(_ACTIONS, rows=6), share=30)
)

SCREEN: Final = ScreenSpec(
    Window.COMMAND,
    1,
    "Steer",
    Columns(_CONVERSATION, Rows(_HELM, _ACTIONS, _PERMITS, share=30)),
    layouts={Breakpoint.COMPACT: Columns(_CONVERSATION, Rows(_SHORT_HELM, _ACTIONS, _PERMITS, share=30))},
    fitted=lambda profile, _: _FOR_AGENT if profile.agent and "soma.custody" in profile.left_out else None,
    keys=[KeyBinding(each.key, each.name.lower(), each.run, "") for each in QUICK_ACTIONS],
    help="Talk to the Golem, and give it orders.",
    jump="s",
    locks=True,
    news=lambda state: state.replies[-1].id if state.replies else None,
)


def _say(scene: Scene, order: Order) -> None:
    if why_not := obstacle(scene, order):
        raise CommandError(why_not)
    scene.actions.send(scene.golem, order)


def _steer(scene: Scene, text: str) -> None:
    if text:
        _say(scene, Steer(text))
    scene.actions.go(SCREEN.name)


COMMANDS: Final = (
    Command("steer", "Tell the Golem something now", _steer, argument="[TEXT]"),
    Command(
        "followup",
        "Leave it a word for its next decision",
        lambda s, t: _say(s, FollowUp(t)),
        argument="TEXT",
    ),
    *(each.command() for each in QUICK_ACTIONS),
    Command(
        "cancel",
        "Cancel a permit before it commits",
        permits.cancel_named,
        argument="[PERMIT]",
        complete=lambda scene, _: [permit.id for permit in scene.state.open_permits],
    ),
    conversation_modal.COMMAND,
)
