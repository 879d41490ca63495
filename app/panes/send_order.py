"""The one way from a key to an order: check that it can be done, show what it will do, ask, send."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.text import wrap
from app.panes.confirmation import Confirmation
from app.panes.money import money_of
from app.panes.pane import KeyBinding, Modal, ModalKind, Run, Scene
from app.panes.reader import NOBODY, ORDERS_OFF
from golem.extension.base import Action, Discovery
from golem.order_rules import Obstacle, obstacle_to
from golem.orders import Halt, Order, Steer
from golem.receipts import Receipt
from golem.roles import Role
from golem.state import Urgency
from golem.view import LinkStatus

Then = Callable[[Receipt], object] | None
_ROOMY_WIDTH: Final = 50
FINAL: Final = "This can't be undone."


def obstacle(scene: Scene, order: Order | type[Order]) -> str | None:
    """Says why the order can't be sent now. The sender checks again; this spares a vain attempt."""
    golem, status = scene.golem, scene.link.status
    if golem is NOBODY:
        return "You have no Golem yet."
    if scene.rewound and not (order is Halt or isinstance(order, Halt)):
        return ORDERS_OFF
    if golem.role < order.role:
        return f"You are {golem.name}'s {golem.role.label}, not its {order.role.label}. Ask {golem.owner}."
    match obstacle_to(order, scene.state.mode, link_down=status not in (LinkStatus.LIVE, LinkStatus.STALE)):
        case Obstacle.DEAD:
            return f"{golem.name} is dead."
        case Obstacle.LINK_DOWN:
            return f"Read-only while the link to {golem.name} is down. Only a halt is still tried."
    return None


def may(order: type[Order]) -> Callable[[Scene], bool]:
    """The `offered` of a key that gives this order: nobody is invited to what their role forbids."""
    return lambda scene: scene.golem.role >= order.role


def confirm(
    scene: Scene,
    title: str,
    effect: str,
    run: Run,
    *,
    words: str = "",
    type_name: bool = False,
    more: Sequence[KeyBinding] = (),
) -> None:
    """Asks before `run` does something to the selected Golem. `words` will be sent, and is shown as it is."""
    golem = scene.golem

    def question(page: Canvas, scene: Scene) -> None:
        money = Span(f"  {money_of(scene, golem).label}", inks.COOL)
        page.line(0, Span(f"{golem.owner}/", inks.LABEL), Span(golem.name, inks.BONE, BOLD), money)
        y = page.prose(2 if page.height > 5 else 1, effect, inks.BRIGHT)
        if words:
            quote = page.part(2, y + 1)
            page.part(0, y + 1, 1, quote.prose(0, words, inks.TEXT)).fill("┃", inks.GOLD, 0)

    rows = 7 + len(wrap(effect, _ROOMY_WIDTH)) + (len(wrap(words, _ROOMY_WIDTH)) + 1 if words else 0)
    pane = partial(Confirmation, question, run, golem.name if type_name else None, more)
    scene.actions.open(Modal.of(title, pane, ModalKind.CONFIRMATION, rows=rows))


def obeys(scene: Scene, action: Action) -> bool:
    offer = scene.read(Discovery()).value
    return offer.obeys(action) if offer is not None else bool(scene.extended)


def act(
    scene: Scene, action: Action, then: Then = None, *, confirmed: Run | None = None, about: str = ""
) -> None:
    """Ask, then send an extension action. A Golem that lacks it is offered the same as a steer.

    `confirmed` runs when the user says yes, to close the form that they came from, say. `about` names
    what it is done to, and opens each confirmation.
    """
    golem, title = scene.golem, action.summary()
    title, lead = title[:1].upper() + title[1:], f"{about}. " if about else ""

    def sender(order: Order) -> Run:
        def send(later: Scene) -> None:
            later.actions.send(golem, order, then)
            if confirmed is not None:
                confirmed(later)

        return send

    def twice(run: Run) -> Run:
        if action.confirmations < 2:
            return run
        last_word = f"{FINAL} {lead}{action.effect(golem.name).removesuffix(FINAL).rstrip()}"
        return lambda later: confirm(later, title, last_word, run, type_name=True)

    if why_not := obstacle(scene, action) or action.problem():
        scene.actions.toast(why_not, Urgency.HIGH, bad=True)
    elif obeys(scene, action):
        confirm(scene, title, lead + action.effect(golem.name), twice(sender(action)))
    elif (text := action.as_steer()) is not None and golem.role >= Role.STEERER:
        effect = f"{lead}{golem.name} has no command for this. Ask it in words instead? It may not obey."
        confirm(scene, title, effect, twice(sender(Steer(text))), words=text)
    else:
        why_not = f"This can't be done: {golem.name} has no command to {action.summary()}."
        scene.actions.toast(why_not, Urgency.HIGH, bad=True)
