"""What became of an order, and the conversation that orders and replies make."""

from enum import StrEnum
from typing import Final

from msgspec import Struct


class Outcome(StrEnum):
    ACCEPTED = "accepted"
    QUEUED = "queued"  # taken, for the Golem's next decision
    HELD = "held"  # it is dreaming: not carried out, and won't be
    REFUSED = "refused"  # it said no, or nothing was sent
    UNKNOWN = "unknown"  # bytes were written and no answer came


TAKEN = (Outcome.ACCEPTED, Outcome.QUEUED)

# What a person calls each kind of order whose name on the wire is not a word.
_NOUNS: Final = {
    "followup": "follow-up",
    "bazaar.buy": "purchase",
    "config.set": "setting",
    "context.set": "context change",
    "dream.force": "order to dream",
    "dream.incubate": "dream topic",
    "entry.annotate": "note",
    "entry.archive": "archiving",
    "entry.confidence": "confidence change",
    "entry.flag": "flag",
    "entry.promote": "promotion",
    "entry.share": "sharing",
    "heuristic.confidence": "confidence change",
    "heuristic.edit": "edit",
    "heuristic.judge": "verdict",
    "heuristic.link": "link",
    "hypothesis.annotate": "note",
    "hypothesis.flag": "flag",
    "hypothesis.promote": "promotion",
    "lethe.drink": "drink",
    "lethe.judge": "verdict",
    "life.dissolve": "dissolution",
    "life.kill": "kill",
    "life.spawn": "successor",
    "position.adjust": "position change",
    "position.exit": "exit",
    "probe.set": "probe change",
    "sanctum.execute": "trade",
    "strategy.adjust": "amendment",
}


def noun_of(kind: str) -> str:
    return _NOUNS.get(kind, kind.replace(".", " "))


def join_notes(*notes: str | None) -> str:
    """A command's reason and its evidence, each said once: a Golem often gives the same words for both."""
    said = [note for note in dict.fromkeys(notes) if note]
    return "; ".join(
        note for note in said if not any(other.startswith(note) for other in said if other != note)
    )


class Receipt(Struct, frozen=True, kw_only=True):
    id: str
    golem: str  # the name that the sender knows it by
    kind: str  # `Order.kind`
    outcome: Outcome
    reason: str | None = None
    # True once the Golem's own events show the effect; None where there is nothing to confirm.
    confirmed: bool | None = None
    evidence: str | None = None
    lapsed: bool = False  # a halt that held and no longer does, or an order that a restart lost
    wire_id: str = ""  # what the Golem knows it by; it has one even before the store gives it an `id`

    @property
    def lapse(self) -> str | None:
        """The word that takes the place of its outcome, once it has lapsed."""
        return None if not self.lapsed else "lapsed" if self.kind == "halt" else "lost"


class Message(Struct, frozen=True, kw_only=True):
    """One turn of the conversation: an order with its receipt, or the Golem's words."""

    id: str
    at: float
    text: str
    author: str | None = None  # None is the Golem
    receipt: Receipt | None = None
    urgent: bool = False
    sending: bool = False  # the order is on its way, so its receipt is not final
    streaming: bool = False  # more of the reply is coming
    pad: tuple[float, float, float] | None = None  # the Golem's mood as it spoke
    answers: str | None = None  # the id of the order that a reply is to, where we know it
