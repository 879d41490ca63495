"""One message as a block of cells: an order in its border with its receipt, or the Golem's words."""

from app.canvas import inks
from app.canvas.canvas import DASHED, ROUNDED, Canvas, Span, spans_width
from app.canvas.cells import BOLD, ITALIC
from app.canvas.inks import Ink
from app.canvas.text import width_of, wrap
from app.panes.pane import Scene
from app.panes.receipts import OUTCOME_INKS, detail_of, went_wrong
from golem.orders import FollowUp, Halt, Steer
from golem.receipts import Message, Outcome, noun_of


def mood_ink(pad: tuple[float, float, float] | None) -> Ink:
    """A reply's colour: pleasure warms it, displeasure sharpens it, and low arousal cools it."""
    if pad is None:
        return inks.ROSE
    pleasure, arousal, _ = pad
    toward = inks.BONE if pleasure >= 0 else inks.ALARM if arousal >= 0 else inks.DREAM_BRIGHT
    return inks.mix(inks.ROSE_BRIGHT, toward, min(abs(pleasure), 1.0) * 0.45)


def _outcome(message: Message, width: int) -> list[Span]:
    receipt = message.receipt
    if message.sending or receipt is None:
        return [Span("sending…", inks.LABEL, ITALIC)]
    word = receipt.outcome.value + " for its next decision" * (
        receipt.outcome is Outcome.QUEUED and width > 42
    )
    spans = [Span(word, OUTCOME_INKS[receipt.outcome], BOLD)]
    if receipt.lapse:
        spans = [Span(receipt.lapse, inks.ALARM, BOLD)]
    elif receipt.kind == Halt.kind and not went_wrong(receipt):
        spans = [Span("halted", inks.SUCCESS, BOLD) if receipt.confirmed else Span("halt sent", inks.WARNING)]
    elif receipt.confirmed:
        spans.append(Span(", confirmed", inks.SUCCESS))
    elif receipt.confirmed is False and receipt.outcome is Outcome.ACCEPTED:
        spans.append(Span(", unconfirmed", inks.WARNING))
    return [*spans, Span(f" {receipt.id}", inks.LABEL)] if receipt.id else spans


def order_bubble(message: Message, width: int, canvas: Canvas, scene: Scene) -> Canvas:
    receipt = message.receipt
    kind = receipt.kind if receipt else Steer.kind
    name = noun_of(kind)
    name = f"urgent {name}" if message.urgent and kind == Steer.kind else name
    head = [
        Span(f" {message.author} ", inks.BONE, BOLD),
        Span(f"{name} · {scene.time(message.at)} ", inks.LABEL),
    ]
    foot = [Span(" "), *_outcome(message, width), Span(" ")]
    queued = receipt is not None and receipt.outcome is Outcome.QUEUED
    lines = [Span(line, inks.LABEL if queued else inks.BONE) for line in wrap(message.text, width - 4)]
    if detail := receipt and detail_of(receipt):
        lines += [Span(line, inks.TEXT, ITALIC) for line in wrap(f"↳ {detail}", width - 4)]
    widest = max(spans_width(head), spans_width(foot), *(width_of(line.text) for line in lines))
    bubble = Canvas.blank(min(widest + 4, canvas.width), len(lines) + 2)
    bubble.clear(canvas.paper, 0)
    ink = inks.ROSE_DIM if kind == FollowUp.kind else inks.ALARM if message.urgent else inks.GOLD
    bubble.box(ink, DASHED if queued else ROUNDED, 0)
    bubble.inset(1).line(0, *head)
    bubble.inset(1).line(bubble.height - 1, *foot, align="right")
    for y, line in enumerate(lines, 1):
        bubble.spans(2, y, [line])
    return bubble


def reply_bubble(message: Message, width: int, canvas: Canvas, scene: Scene) -> Canvas:
    ink = mood_ink(message.pad)
    lines = wrap(message.text + " ▍" * (message.streaming and scene.live), width - 2)
    bubble = Canvas.blank(width, len(lines) + 1)
    bubble.clear(canvas.paper)
    bubble.line(0, Span(scene.golem.name, inks.ROSE, BOLD), Span(f"  {scene.time(message.at)}", inks.LABEL))
    for y, line in enumerate(lines, 1):
        bubble.line(y, Span("▎ ", inks.fade(ink, 0.4)), Span(line, ink))
    return bubble
