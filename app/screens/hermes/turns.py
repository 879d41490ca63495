"""One question with its answer, and what the user can do with it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.cells import BOLD
from app.canvas.text import wrap
from app.host import RequestResult
from app.panes.pane import KeyBinding, Modal, ModalKind, Scene
from app.panes.receipts import describe, went_wrong
from app.panes.sheets import Block, Fact, Heading, Prose, sheet
from app.panes.specs import CommandError
from app.screens.fleet.breaker_form import review_breaker
from golem.breakers import AddBreaker
from golem.hermes.messages import PROPOSAL_SECONDS, Exchange, Pointer, Proposal, Response
from golem.orders import FollowUp, Steer
from golem.receipts import Receipt
from golem.state import Urgency

_ROOMY_WIDTH: Final = 46


@dataclass(eq=False)
class Turn:
    text: str
    response: Response = field(default_factory=lambda: Response(busy="looking"))
    answered_at: float = 0.0
    stopped: bool = False
    dropped: bool = False  # its proposal was passed over
    receipts: dict[int, Receipt | None] | None = None  # by step, once confirmed; None while one is on its way
    result: RequestResult | None = None  # of a proposal that is one request

    @property
    def exchange(self) -> Exchange:
        return Exchange(self.text, self.response.intent, self.response.subjects, self.response.reading)

    def is_open(self, now: float) -> bool:
        """Whether it has a proposal that may still be confirmed."""
        waiting = self.response.proposal is not None and self.receipts is None and not self.dropped
        return waiting and now - self.answered_at < PROPOSAL_SECONDS


def words_of(proposal: Proposal) -> str:
    order = proposal.steps[0].order
    return order.text if isinstance(order, Steer | FollowUp) else ""


def follow(pointer: Pointer, scene: Scene) -> None:
    actions = scene.actions
    if scene.host.view(pointer.golem) is None:
        raise CommandError(f"{pointer.name} is no longer yours to see.")
    actions.select(pointer.golem)
    if modal := actions.modal_for(pointer.kind, pointer.item):
        actions.open(modal)
    else:
        actions.go(pointer.screen)


def _settle(turn: Turn, result: RequestResult) -> None:
    turn.receipts, turn.result = {}, result


def review(turn: Turn, scene: Scene) -> None:
    """Opens a proposal for confirmation, its only way to be sent: on a key, never on an answer."""
    proposal = turn.response.proposal
    if proposal is None:
        return
    if isinstance(proposal.request, AddBreaker):
        review_breaker(scene, proposal.request, partial(_settle, turn, RequestResult("The breaker is set.")))
        return

    def blocks(scene: Scene) -> Iterator[Block]:
        yield Prose(proposal.title, inks.BONE, BOLD)
        yield Prose(proposal.effect, inks.BRIGHT)
        if text := words_of(proposal):
            yield Prose(f"“{text}”", inks.GOLD)
        for simulated in (False, True):
            if steps := [step for step in proposal.steps if step.golem.simulated is simulated]:
                yield Heading(f"{len(steps)} {'simulated' if simulated else 'real'}")
                yield from (Fact(step.name, f"{step.why}, {scene.ago(step.at)}") for step in steps)

    def answered(index: int, receipt: Receipt) -> None:
        turn.receipts = {**(turn.receipts or {}), index: receipt}
        if went_wrong(receipt):
            scene.actions.toast(describe(receipt), Urgency.HIGH, bad=True)

    def send(later: Scene) -> None:
        later.actions.close()
        if not turn.is_open(later.now):
            age = words.duration(PROPOSAL_SECONDS)
            raise CommandError(f"Nothing was sent: a proposal holds for {age}, and once. Ask again.")
        orders = {index: (step, step.order) for index, step in enumerate(proposal.steps) if step.order}
        turn.receipts = dict.fromkeys(orders)
        for index, (step, order) in orders.items():
            later.actions.send(step.golem, order, partial(answered, index))
        if proposal.request:
            later.actions.spawn(
                later.host.change_alerts(proposal.steps[0].golem.key, proposal.request),
                partial(_settle, turn),
            )

    def leave(later: Scene) -> None:
        turn.dropped = True
        later.actions.close()

    prose = sum(
        len(wrap(text, _ROOMY_WIDTH)) for text in (proposal.title, proposal.effect, words_of(proposal))
    )
    buttons = [KeyBinding("y Y", "do it", send, "y"), KeyBinding("n N", "leave it", leave, "n")]
    rows = 10 + prose + len(proposal.steps)
    scene.actions.open(Modal.of("Confirm", sheet(blocks), ModalKind.CONFIRMATION, buttons, rows))
