"""The one question before a halt or a resume goes to many Golems."""

from collections.abc import Sequence
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.text import wrap
from app.panes.confirmation import Confirmation
from app.panes.money import money_of
from app.panes.notes import Send, note_keys
from app.panes.pane import KeyBinding, Modal, ModalKind, Run, Scene
from app.screens.fleet.wording import name_of
from golem.orders import Halt, Order
from golem.state.kinds import Money, is_agent
from golem.view import Listing

MAX_NAMED: Final = 24
_WIDTH: Final = 56  # a confirmation is at least so wide, wherever it has room


def named(listings: Sequence[Listing], scene: Scene) -> str:
    mixed = len({money_of(scene, one) for one in listings}) > 1
    names = [
        money_of(scene, one).after(name_of(one, scene)) if mixed else name_of(one, scene)
        for one in listings[:MAX_NAMED]
    ]
    more = f" and {len(listings) - MAX_NAMED:,} more" * (len(listings) > MAX_NAMED)
    return ", ".join(names) + more


def confirm(scene: Scene, targets: Sequence[Listing], order: Order, send: Send, note: str = "") -> None:
    """Asks about `targets` as they are now, however the list moves while the question is open."""
    they = "They" if len(targets) > 1 else "It"
    effect = f"{they} will trade again."
    if isinstance(order, Halt):
        effect = (
            f"{they} will open no new position until resumed. Open positions stay, and may still be closed."
        )
        if not all(is_agent(scene.view_of(one.key).state) for one in targets):
            effect += " One that dreams is woken first."
    paragraphs = [Span(named(targets, scene), inks.BONE, BOLD), Span(effect, inks.BRIGHT)]
    paragraphs += [Span(note, inks.WARNING)] * bool(note)
    money, *others = {money_of(scene, one) for one in targets} or {Money.REAL}
    kind = "Golem" if others else f"{money.label} Golem".strip()
    title = f"{order.kind.title()} {words.count(len(targets), kind)}"
    more = note_keys(title, f"{paragraphs[0].text}. {effect}", order, send)
    ask_first(scene, title, paragraphs, lambda later: send(later, order), more)


def ask_first(
    scene: Scene, title: str, paragraphs: Sequence[Span], run: Run, more: Sequence[KeyBinding] = ()
) -> None:
    """Opens a confirmation of a few paragraphs."""
    rows = 4 + sum(len(wrap(paragraph.text, _WIDTH)) + 1 for paragraph in paragraphs)

    def question(page: Canvas, scene: Scene) -> None:
        y, scene.dates_itself = 0, True
        for text, ink, marks in paragraphs:
            y = page.prose(y, text, ink, marks) + 1

    pane = partial(Confirmation, question, run, more=more)
    scene.actions.open(Modal.of(title, pane, ModalKind.CONFIRMATION, rows=rows))
