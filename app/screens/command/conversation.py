"""The conversation with a Golem, and the box in which the next steer is typed."""

import re
from collections.abc import Sequence
from enum import Enum
from typing import ClassVar, Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD, ITALIC
from app.panes.chat import ChatPane
from app.panes.editor import Editor
from app.panes.pane import KeyBinding, Scene
from app.panes.receipts import describe
from app.panes.send_order import obstacle
from app.screens.command import orders
from app.screens.command.bubbles import order_bubble, reply_bubble
from app.screens.oracle.audits import run_typed
from golem.orders import MAX_TEXT_CHARS, FollowUp, Order, Steer
from golem.receipts import Message, Outcome, Receipt
from golem.state import Urgency
from golem.values import Mode

BUBBLE_SHARE: Final = 0.8
MAX_BUBBLE_WIDTH: Final = 92
_MEANS_HALT: Final = re.compile(r"\W*(please\W+)?(halt|pause|freeze|stop(?![ -]loss))\b", re.IGNORECASE)
OPENINGS: Final = ("How are you doing?", "Walk me through your recent decisions", "How long do you have?")


class SendMode(Enum):
    STEER = "steer"
    URGENT = "urgent steer"
    FOLLOW_UP = "follow-up"

    def order(self, text: str) -> Order:
        return FollowUp(text) if self is SendMode.FOLLOW_UP else Steer(text, urgent=self is SendMode.URGENT)


SEND_MODE_INKS: Final = {
    SendMode.STEER: inks.GOLD,
    SendMode.URGENT: inks.ALARM,
    SendMode.FOLLOW_UP: inks.LABEL,
}


def _closed(scene: Scene, order: Order) -> str | None:
    if why_not := obstacle(scene, order):
        return why_not
    if scene.state.mode is Mode.DYING and not (isinstance(order, Steer) and order.asks_status):
        return f"{scene.golem.name} is dying, and answers only “status”."
    return None


class Conversation(ChatPane):
    send_modes: ClassVar[Sequence[SendMode]] = tuple(SendMode)

    def __init__(self) -> None:
        self._editor: Editor | None = None
        self._send_mode = self.send_modes[0]
        self._last_sent = ""
        self._bubbles: dict[str, tuple[object, Canvas]] = {}

    def draft_name(self, scene: Scene) -> str:
        return f"draft.{scene.golem.key}"

    def messages(self, scene: Scene) -> Sequence[Message]:
        return scene.conversation

    def order(self, text: str) -> Order:
        return self._send_mode.order(text)

    def _draft(self, scene: Scene) -> Editor:
        if self._editor is None:
            self._editor = Editor(limit=MAX_TEXT_CHARS, lines=True, name="a steer")
            self._editor.set(scene.host.remembered().get(self.draft_name(scene), ""))
        return self._editor

    def _keep_draft(self, scene: Scene) -> None:
        scene.host.remember(self.draft_name(scene), self._draft(scene).text or None)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        draft = self._draft(scene)
        top = self.past_height(canvas, draft)
        self._draw_messages(canvas.part(height=top), scene)
        ink = SEND_MODE_INKS[self._send_mode]
        canvas.rule(top, inks.fade(ink, 0.5 if scene.locked else 0.8))
        end = canvas.text(0, top, f"{self._send_mode.value.upper()} ", ink, BOLD)
        if why_not := _closed(scene, self.order(draft.text)):
            canvas.text(end, top, f" {why_not} ", inks.WARNING)
        elif scene.state.mode is Mode.DREAMING:
            canvas.text(end, top, " Dreaming: words are held. Ctrl+O wakes it. ", inks.DREAM_BRIGHT)
        elif len(draft.text) > 0.9 * MAX_TEXT_CHARS:
            canvas.text(end, top, f" {len(draft.text):,} of {MAX_TEXT_CHARS:,} characters ", inks.WARNING)
        canvas.text(0, top + 1, "❯", ink)
        hint = f"Say something to {scene.golem.name}" if scene.locked else "Press Enter to write"
        draft.draw(canvas.part(2, top + 1), active=scene.locked, ink=inks.BONE, placeholder=hint)

    def _bubble(self, message: Message, canvas: Canvas, scene: Scene) -> Canvas:
        """A message's bubble, cached so that typing doesn't lay the whole conversation out again."""
        look = (message, canvas.width, scene.live, scene.zone, int(scene.now // words.HOUR))
        drawn_for, bubble = self._bubbles.get(message.id, (None, canvas))
        if drawn_for != look:
            width = (
                canvas.width if canvas.width < 50 else min(int(canvas.width * BUBBLE_SHARE), MAX_BUBBLE_WIDTH)
            )
            bubble = (order_bubble if message.author else reply_bubble)(message, width, canvas, scene)
        self._bubbles[message.id] = (look, bubble)
        return bubble

    def draw_silence(self, canvas: Canvas, scene: Scene) -> None:
        page, y = canvas.inset(max((canvas.width - 52) // 2, 0)), max(canvas.height // 2 - 5, 0)
        page.line(y, Span("╶──── ◇ ────╴", inks.fade(inks.GOLD, 0.4)), align="centre")
        y = page.prose(y + 2, "Nothing has been said yet.", inks.BONE, align="centre")
        about = "A steer changes what it is doing now. A follow-up waits for its next decision."
        y = page.prose(y + 1, about, inks.TEXT, align="centre")
        fitting = [opening for opening in OPENINGS if len(opening) + 2 <= page.width]
        for row, opening in enumerate(() if obstacle(scene, Steer) else fitting, y + 1):
            page.line(row, Span(f"“{opening}”", inks.LABEL, ITALIC), align="centre")

    def _draw_messages(self, canvas: Canvas, scene: Scene) -> None:
        messages, self._page = self.messages(scene), max(canvas.height - 2, 1)
        if not messages:
            self.draw_silence(canvas, scene)
            return
        placed, height = [], 0
        for message in reversed(messages):
            if height >= canvas.height + self._back:
                break
            bubble = self._bubble(message, canvas, scene)
            height += bubble.height + 1
            placed.append((message, bubble, height))
        self._bubbles = {message.id: self._bubbles[message.id] for message, _, _ in placed}
        self._back = min(self._back, max(height - canvas.height, 0))
        for message, bubble, above in placed:
            x = canvas.width - bubble.width if message.author else 0
            canvas.paste(x, canvas.height - above + self._back, bubble.cells)
        if self._back:
            scene.footnote = (Span("↓ newer below", inks.ROSE),)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        dreaming = scene.state.mode is Mode.DREAMING
        return (
            KeyBinding("enter", f"send {self._send_mode.value}", self._send),
            *[KeyBinding("ctrl+t", "steer / urgent / follow-up", self._next_send_mode)]
            * (len(self.send_modes) > 1),
            *[KeyBinding("ctrl+o", "wake", orders.wake)] * dreaming,
            KeyBinding("ctrl+x", "halt", orders.halt),
            *self.past_keys(self._recall),
        )

    def _next_send_mode(self, _: Scene) -> None:
        self._send_mode = self.send_modes[(self.send_modes.index(self._send_mode) + 1) % len(self.send_modes)]

    def _recall(self, scene: Scene) -> None:
        if not self._draft(scene).text:
            self._draft(scene).set(self._last_sent)
            self._keep_draft(scene)

    def _send(self, scene: Scene) -> None:
        draft = self._draft(scene)
        if not (text := draft.text.strip()):
            return
        if text.startswith(":") and run_typed(scene, text[1:], lambda: draft.set("")):
            self._keep_draft(scene)
            return
        order = self.order(text)
        if why_not := _closed(scene, order):
            scene.actions.toast(f"Not sent. {why_not}", Urgency.HIGH, bad=True)
            return
        if scene.state.mode is Mode.DREAMING and text.lower() != "wake":
            # A sleeper would not hear it, and this can't wait.
            if _MEANS_HALT.match(text):
                orders.halt(scene)
                return
            if self._send_mode is SendMode.URGENT:
                orders.wake(scene, "It is dreaming, so your words were not sent; they stay in the box. ")
                return

        def answered(receipt: Receipt) -> None:
            if receipt.outcome in (Outcome.REFUSED, Outcome.UNKNOWN):
                scene.actions.toast(describe(receipt), Urgency.HIGH, bad=True)
            # It surely did not happen, so the words go back where they can be sent again. They are
            # selected, or a next message that is already on its way would be added to them.
            if receipt.outcome is Outcome.REFUSED and not draft.text:
                draft.set(text, selected=True)
                self._keep_draft(scene)

        draft.set("")
        self._keep_draft(scene)
        self._send_mode, self._back, self._last_sent = self.send_modes[0], 0, text
        scene.actions.send(scene.golem, order, answered)

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        if not self._draft(scene).press(key, character):
            return super().press(key, character, scene)
        self._keep_draft(scene)
        return True

    def paste(self, text: str, scene: Scene) -> None:
        try:
            self._draft(scene).insert(text)
        finally:
            self._keep_draft(scene)
