"""The Conversation modal: a chat about whatever is selected, with Hermes or in follow-ups to the Golem."""

import re
from collections.abc import Sequence
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.pane import Element, Modal, ModalKind, Scene, whole
from app.panes.specs import Command
from app.screens.command.conversation import Conversation, SendMode
from app.screens.hermes.conversation import HermesConversation
from golem.extension.command import Perspective
from golem.hermes.messages import Subject
from golem.orders import FollowUp, Order
from golem.receipts import Message
from golem.text import inert

MAX_SUBJECT_CHARS: Final = 80
LEAST_ROWS: Final = 20
_RAW: Final = re.compile(r"id|(.*_)?at")  # an id is in the first line, and a time is only a number here


class SubjectConversation(Conversation):
    """A conversation about one thing. It shows the line that it adds, which is partly the Golem's text."""

    send_modes = (SendMode.FOLLOW_UP,)

    def __init__(self, about: Element) -> None:
        super().__init__()
        self._about = about
        topic = f" [{inert(about.topic, MAX_SUBJECT_CHARS).replace(' ', '_')}]" if about.topic else ""
        self._lead = f"About {inert(about.name, MAX_SUBJECT_CHARS)}{topic}:"

    def draft_name(self, scene: Scene) -> str:
        return f"draft.{scene.golem.key}.ask"

    def order(self, text: str) -> Order:
        return FollowUp(f"{self._lead}\n{text}")

    def messages(self, scene: Scene) -> Sequence[Message]:
        thread: list[Message] = []
        asked: set[str | None] = set()
        ours = False  # whether the latest order belongs here
        for message in scene.conversation:
            if message.author:
                ours = message.text.startswith(self._lead)
                asked |= {message.id} if ours else set()
            if message.answers in asked or (ours and message.answers is None):
                thread.append(message)
        return thread

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        canvas.line(0, Span(self._lead, inks.BONE, BOLD))
        facts = [
            f"{name.replace('_', ' ')} {value}"
            for name, value in self._about.facts.items()
            if not _RAW.fullmatch(name)
        ]
        y = canvas.part(height=3).prose(1, " · ".join(fact for fact in facts if len(fact) < 40), inks.LABEL)
        canvas.rule(y)
        super().draw(canvas.part(0, y + 1), scene)

    def draw_silence(self, canvas: Canvas, scene: Scene) -> None:
        remarks = scene.read(Perspective()).value
        y = 1
        if remark := remarks and remarks.on(self._about.topic or ""):
            canvas.text(0, y, f"{scene.golem.name} has said", inks.ROSE, BOLD)
            y = canvas.prose(y + 1, remark.text, inks.ROSE_BRIGHT) + 1
        how = f"Your words go as a follow-up, after the first line above. {scene.golem.name} reads them at"
        canvas.prose(y, f"{how} its next decision.", inks.LABEL)


def conversation_about(element: Element, scene: Scene) -> Modal:
    subject = Subject(element.name, tuple(element.facts.items()), element.topic, scene.now)
    tabs = {
        "Hermes": whole("Hermes", lambda: HermesConversation(subject)),
        "Follow-up": whole("Follow-up", lambda: SubjectConversation(element)),
    }
    return Modal("Conversation", tabs, ModalKind.CONVERSATION, rows=LEAST_ROWS)


def _ask(scene: Scene, text: str) -> None:
    element, above = scene.actions.element(), scene.actions.topmost()
    if above and not (element and element.name):
        element = Element(above.title, element.facts if element else {}, above.topic)
    if element and not text:
        named = Element(element.name or "these figures", element.facts, element.topic)
        scene.actions.open(conversation_about(named, scene))
        return
    talk = HermesConversation()
    scene.actions.open(Modal.of("Hermes", lambda: talk, ModalKind.CONVERSATION, rows=LEAST_ROWS))
    if text:
        talk.ask(text, scene)


COMMAND: Final = Command(
    "ask", "Ask Hermes, or the Golem, about what is selected", _ask, argument="[QUESTION]", key="@"
)
