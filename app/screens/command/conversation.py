"""The conversation with a Golem, and the box in which the next steer is typed."""

from collections.abc import Sequence
from enum import Enum
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import ROUNDED, Canvas, Span, spans_width
from app.canvas.cells import BOLD, ITALIC
from app.canvas.inks import Ink
from app.canvas.text import width_of, wrap
from app.panes.acting import obstacle
from app.panes.editor import Editor
from app.panes.pane import Key, Pane
from app.panes.receipts import OUTCOME_INKS, describe, went_wrong
from app.panes.scene import Scene
from golem.orders import MAX_TEXT_CHARS, FollowUp, Order, Steer
from golem.receipts import Message, Outcome, Receipt
from golem.state import Urgency

MAX_DRAFT_ROWS: Final = 4
BUBBLE_SHARE: Final = 0.8


class Manner(Enum):
    STEER = "steer"
    URGENT = "urgent steer"
    FOLLOW_UP = "follow-up"

    def order(self, text: str) -> Order:
        return FollowUp(text) if self is Manner.FOLLOW_UP else Steer(text, urgent=self is Manner.URGENT)


MANNER_INKS: Final = {Manner.STEER: inks.GOLD, Manner.URGENT: inks.ALARM, Manner.FOLLOW_UP: inks.LABEL}


def mood_ink(pad: tuple[float, float, float] | None) -> Ink:
    """Pleasure warms its words, displeasure sharpens them, and low arousal cools them."""
    if pad is None:
        return inks.ROSE
    pleasure, arousal, _ = pad
    toward = inks.BONE if pleasure >= 0 else inks.ALARM if arousal >= 0 else inks.DREAM_BRIGHT
    return inks.mix(inks.ROSE_BRIGHT, toward, min(abs(pleasure), 1.0) * 0.45)


def _outcome(message: Message) -> list[Span]:
    receipt = message.receipt
    if message.sending or receipt is None:
        return [Span("sending…", inks.LABEL, ITALIC)]
    word = {Outcome.QUEUED: "queued for its next decision"}.get(receipt.outcome, receipt.outcome.value)
    spans = [Span(word, OUTCOME_INKS[receipt.outcome], BOLD)]
    if receipt.confirmed is not None and not went_wrong(receipt):
        spans.append(
            Span(", confirmed", inks.SUCCESS) if receipt.confirmed else Span(", unconfirmed", inks.WARNING)
        )
    return [*spans, Span(f" {receipt.id}", inks.LABEL)]


def _order_bubble(message: Message, width: int, canvas: Canvas, scene: Scene) -> Canvas:
    receipt = message.receipt
    kind = receipt.kind if receipt else Steer.kind
    name = "follow-up" if kind == FollowUp.kind else f"urgent {kind}" if message.urgent else kind
    head = [
        Span(f" {message.author} ", inks.BONE, BOLD),
        Span(f"{name} · {scene.time(message.at)} ", inks.LABEL),
    ]
    foot = [Span(" "), *_outcome(message), Span(" ")]
    queued = receipt is not None and receipt.outcome is Outcome.QUEUED
    lines = [Span(line, inks.LABEL if queued else inks.BONE) for line in wrap(message.text, width - 4)]
    if detail := receipt and (receipt.reason or receipt.evidence):
        lines += [Span(line, inks.TEXT, ITALIC) for line in wrap(f"↳ {detail}", width - 4)]
    widest = max(spans_width(head), spans_width(foot), *(width_of(line.text) for line in lines))
    bubble = Canvas.blank(min(widest + 4, canvas.width), len(lines) + 2)
    bubble.clear(canvas.paper, 0)
    ink = inks.ROSE_DIM if kind == FollowUp.kind else inks.ALARM if message.urgent else inks.GOLD
    bubble.box(ink, ROUNDED, 0)
    bubble.inset(1).line(0, *head)
    bubble.inset(1).line(bubble.height - 1, *foot, align="right")
    for y, line in enumerate(lines, 1):
        bubble.line(y, Span("│ ", ink), line)
    return bubble


def _reply_bubble(message: Message, width: int, canvas: Canvas, scene: Scene) -> Canvas:
    ink = mood_ink(message.pad)
    lines = wrap(message.text + " ▍" * (message.streaming and scene.live), width - 2)
    bubble = Canvas.blank(width, len(lines) + 1)
    bubble.clear(canvas.paper)
    bubble.line(0, Span(scene.golem.name, inks.ROSE, BOLD), Span(f"  {scene.time(message.at)}", inks.LABEL))
    for y, line in enumerate(lines, 1):
        bubble.line(y, Span("▏ ", inks.ROSE_DIM), Span(line, ink))
    return bubble


class Conversation(Pane):
    def __init__(self) -> None:
        self._editor: Editor | None = None
        self._manner = Manner.STEER
        self._back = 0  # rows scrolled up from the newest
        self._page = 1
        self._bubbles: dict[str, tuple[object, Canvas]] = {}

    @property
    def typing(self) -> bool:
        return True

    @staticmethod
    def _note(scene: Scene) -> str:
        return f"draft.{scene.golem.key}"

    def _draft(self, scene: Scene) -> Editor:
        if self._editor is None:
            self._editor = Editor(limit=MAX_TEXT_CHARS, lines=True)
            self._editor.set(scene.host.remembered().get(self._note(scene), ""))
        return self._editor

    def _keep_draft(self, scene: Scene) -> None:
        scene.host.remember(self._note(scene), self._draft(scene).text or None)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        draft = self._draft(scene)
        rows = min(len(draft.rows(max(canvas.width - 2, 1))), MAX_DRAFT_ROWS, max(canvas.height - 2, 1))
        top = canvas.height - rows - 1
        self._draw_messages(canvas.part(height=top), scene)
        ink = MANNER_INKS[self._manner]
        canvas.rule(top, inks.fade(ink, 0.5 if scene.locked else 0.8))
        end = canvas.text(0, top, f"{self._manner.value.upper()} ", ink, BOLD)
        if why_not := obstacle(scene, Steer):
            canvas.text(end, top, f" {why_not} ", inks.WARNING)
        elif len(draft.text) > 0.9 * MAX_TEXT_CHARS:
            canvas.text(end, top, f" {len(draft.text):,} of {MAX_TEXT_CHARS:,} characters ", inks.WARNING)
        canvas.text(0, top + 1, "❯", ink)
        hint = f"Say something to {scene.golem.name}" if scene.locked else "Press Enter to write"
        draft.draw(canvas.part(2, top + 1), active=scene.locked, ink=inks.BONE, placeholder=hint)

    def _bubble(self, message: Message, canvas: Canvas, scene: Scene) -> Canvas:
        """Kept between keystrokes, so that typing doesn't lay the whole conversation out again."""
        look = (message, canvas.width, scene.live, scene.zone, int(scene.now // words.HOUR))
        drawn_for, bubble = self._bubbles.get(message.id, (None, canvas))
        if drawn_for != look:
            width = canvas.width if canvas.width < 50 else int(canvas.width * BUBBLE_SHARE)
            bubble = (_order_bubble if message.author else _reply_bubble)(message, width, canvas, scene)
        self._bubbles[message.id] = (look, bubble)
        return bubble

    def _draw_messages(self, canvas: Canvas, scene: Scene) -> None:
        messages, self._page = scene.conversation, max(canvas.height - 2, 1)
        if not messages:
            page = canvas.inset(max((canvas.width - 56) // 2, 0))
            y = page.prose(max(canvas.height // 2 - 2, 0), "Nothing has been said yet.", align="centre")
            about = "A steer changes what it is doing now. A follow-up waits for its next decision."
            page.prose(y + 1, about, inks.LABEL, align="centre")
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

    def keys(self, scene: Scene) -> Sequence[Key]:
        return (
            Key("enter", f"send {self._manner.value}", self._send),
            Key("ctrl+t", "steer / urgent / follow-up", self._next_manner),
            Key("up", "scroll", lambda _: self._scroll(1), "↑↓"),
            Key("down", "scroll down", lambda _: self._scroll(-1), ""),
            Key("pageup", "page up", lambda _: self._scroll(self._page), ""),
            Key("pagedown", "page down", lambda _: self._scroll(-self._page), ""),
        )

    def _scroll(self, rows: int) -> None:
        self._back = max(self._back + rows, 0)

    def _next_manner(self, _: Scene) -> None:
        manners = list(Manner)
        self._manner = manners[(manners.index(self._manner) + 1) % len(manners)]

    def _send(self, scene: Scene) -> None:
        draft = self._draft(scene)
        if not (text := draft.text.strip()):
            return
        order = self._manner.order(text)
        if why_not := obstacle(scene, order):
            scene.desk.toast(f"Not sent. {why_not}", Urgency.HIGH, bad=True)
            return

        def answered(receipt: Receipt) -> None:
            if went_wrong(receipt):
                scene.desk.toast(describe(receipt), Urgency.HIGH, bad=True)
            # It surely did not happen, so the words go back where they can be sent again.
            if receipt.outcome is Outcome.REFUSED and not draft.text:
                draft.set(text)
                self._keep_draft(scene)

        draft.set("")
        self._keep_draft(scene)
        self._manner, self._back = Manner.STEER, 0
        scene.desk.send(scene.golem, order, answered)

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        if not self._draft(scene).press(key, character):
            return super().press(key, character, scene)
        self._keep_draft(scene)
        return True

    def paste(self, text: str, scene: Scene) -> None:
        if self._draft(scene).insert(text):
            self._keep_draft(scene)
        else:
            scene.desk.toast(
                f"Not pasted: a steer holds {MAX_TEXT_CHARS:,} characters. Shorten it.", bad=True
            )
