"""One order on its way to many Golems, and how far each has got."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from typing import Final

from app.panes.desk import Desk
from app.panes.receipts import went_wrong
from app.panes.scene import Scene
from app.panes.specs import Modal
from app.screens.fleet.wording import name_of
from golem.orders import Halt, Order
from golem.receipts import Receipt
from golem.state import Urgency
from golem.view import GolemKey, Listing

EVIDENCE_SECONDS: Final = 8.0


class Progress(IntEnum):
    FAILED = 0
    WAITING = 1
    CONFIRMED = 2


@dataclass
class Errand:
    listing: Listing
    name: str
    sent_at: float
    receipt: Receipt | None = None
    answered_at: float | None = None  # when its receipt was first shown

    def progress(self, scene: Scene) -> Progress:
        """Evidence comes after the receipt, by way of the Golem's conversation."""
        if self.receipt is None:
            return Progress.WAITING
        if not self.receipt.confirmed:
            self.receipt = self._stored(self.receipt, scene)
        if self.receipt.confirmed:
            return Progress.CONFIRMED
        self.answered_at = self.answered_at or scene.now
        patient = not went_wrong(self.receipt) and scene.now - self.answered_at < EVIDENCE_SECONDS
        return Progress.WAITING if patient else Progress.FAILED

    def _stored(self, ours: Receipt, scene: Scene) -> Receipt:
        """One that the store was slow to take came without an id, and is known by its sender and time."""
        for message in reversed(scene.view_of(self.listing.key).conversation):
            if (stored := message.receipt) and not message.sending and stored.kind == ours.kind:
                is_late = not ours.id and message.author == scene.host.user and message.at >= self.sent_at
                if stored.id == ours.id or is_late:
                    return stored
        return ours


@dataclass
class Sweep:
    """A viewer's last order to many."""

    order: Order = field(default_factory=Halt)
    errands: dict[GolemKey, Errand] = field(default_factory=dict)
    modal: Modal | None = None

    @classmethod
    def of(cls, scene: Scene) -> "Sweep":
        return scene.lasting("sweep", cls)

    def send(self, targets: Sequence[Listing], scene: Scene) -> None:
        for listing in targets:
            errand = self.errands[listing.key] = Errand(listing, name_of(listing, scene), scene.now)
            scene.desk.send(listing, self.order, partial(self._answered, errand, scene.desk))

    def _answered(self, errand: Errand, desk: Desk, receipt: Receipt) -> None:
        errand.receipt = receipt
        if went_wrong(receipt) and not (self.modal and desk.is_open(self.modal)):
            desk.toast(
                f"A Golem did not take your {receipt.kind}. :receipts shows which.", Urgency.HIGH, bad=True
            )
