"""A user's flags on Grimoire entries: kept for them, and sent to the Golem."""

from msgspec import Struct

from golem.extension.knowledge_edits import FlagEntry
from golem.orders import Order, Steer
from golem.receipts import TAKEN, Receipt


class Flag(Struct, frozen=True):
    """A request to flag an entry, or to undo that."""

    entry_id: str
    title: str = ""
    flagged: bool = True
    in_words: bool = False  # as a steer, to a Golem without the extension

    @property
    def action(self) -> FlagEntry:
        return FlagEntry(entry_id=self.entry_id, flagged=self.flagged)

    @property
    def sent_as(self) -> Order:
        return Steer(self.action.as_steer()) if self.in_words else self.action


class Flagged(Struct, frozen=True, kw_only=True):
    """A user's flag on an item. An undone flag is listed only until the Golem has taken the undoing."""

    entry_id: str
    title: str
    at: float
    flagged: bool
    sending: bool
    receipt: Receipt | None  # None if it never left

    @property
    def arrived(self) -> bool:
        return self.receipt is not None and self.receipt.outcome in TAKEN
