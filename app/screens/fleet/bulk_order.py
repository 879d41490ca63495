"""One order on its way to many Golems, and how far each has got."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from typing import Final

from app.panes.pane import Modal, Scene, ShellActions
from app.panes.receipts import went_wrong
from app.screens.fleet.wording import name_of
from golem.orders import Halt, Order
from golem.receipts import Receipt
from golem.state import Urgency
from golem.values import Mode
from golem.view import GolemKey, GolemView, Listing

EVIDENCE_SECONDS: Final = 8.0


class TargetProgress(IntEnum):
    FAILED = 0
    WAITING = 1
    CONFIRMED = 2
    DEAD = 3  # it was tried, and nothing was there


@dataclass
class BulkOrderTarget:
    listing: Listing
    name: str
    was_dead: bool
    receipt: Receipt | None = None
    answered_at: float | None = None  # when its receipt was first shown

    def progress(self, scene: Scene) -> TargetProgress:
        """How far the order has got. Evidence comes after the receipt, in the Golem's conversation."""
        if self.receipt is None:
            return TargetProgress.WAITING
        view = scene.view_of(self.listing.key)
        self.receipt = _latest(self.receipt, view)
        if self.receipt.confirmed:
            return TargetProgress.CONFIRMED
        if self.was_dead and went_wrong(self.receipt):
            return TargetProgress.DEAD
        self.answered_at = self.answered_at or scene.now
        patient = not went_wrong(self.receipt) and scene.now - self.answered_at < EVIDENCE_SECONDS
        return TargetProgress.WAITING if patient else TargetProgress.FAILED


def _latest(ours: Receipt, view: GolemView) -> Receipt:
    settled = (message.receipt for message in reversed(view.conversation) if not message.sending)
    return next((one for one in settled if one and ours.wire_id and one.wire_id == ours.wire_id), ours)


@dataclass
class BulkOrder:
    """A viewer's last order to many."""

    order: Order = field(default_factory=Halt)
    by_golem: dict[GolemKey, BulkOrderTarget] = field(default_factory=dict)
    modal: Modal | None = None

    @classmethod
    def of(cls, scene: Scene) -> "BulkOrder":
        return scene.lasting("bulk_order", cls)

    def send(self, targets: Sequence[Listing], scene: Scene) -> None:
        for listing in targets:
            dead = scene.view_of(listing.key).state.mode is Mode.DEAD
            target = self.by_golem[listing.key] = BulkOrderTarget(listing, name_of(listing, scene), dead)
            scene.actions.send(listing, self.order, partial(self._answered, target, scene.actions))

    def _answered(self, target: BulkOrderTarget, actions: ShellActions, receipt: Receipt) -> None:
        target.receipt = receipt
        if went_wrong(receipt) and not target.was_dead and not (self.modal and actions.is_open(self.modal)):
            actions.toast(
                f"A Golem did not take your {receipt.kind}. :receipts shows which.", Urgency.HIGH, bad=True
            )
