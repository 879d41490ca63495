"""What a person can ask of any Golem. The extension adds more in `golem.extension`."""

import re
from typing import ClassVar

from msgspec import Struct

from golem.roles import Role

MAX_TEXT_CHARS = 4000
_STATUS_QUERY = re.compile(r"\W*(status|how (are you|long))\b", re.IGNORECASE)


class Order(Struct, frozen=True):
    kind: ClassVar[str]
    role: ClassVar[Role]  # the least role that may give it

    def summary(self) -> str:
        """One line for the conversation, the receipt and the audit log."""
        return self.kind


class Steer(Order, frozen=True):
    kind = "steer"
    role = Role.STEERER

    text: str
    urgent: bool = False

    @property
    def asks_status(self) -> bool:
        """Whether this is the steer `status`, which is all that a dying Golem answers."""
        return _STATUS_QUERY.match(self.text) is not None

    def summary(self) -> str:
        return self.text


class FollowUp(Order, frozen=True):
    kind = "followup"
    role = Role.STEERER

    text: str

    def summary(self) -> str:
        return self.text


class Halt(Order, frozen=True):
    kind = "halt"
    role = Role.RESPONDER
    action: ClassVar[str] = "trading.halt"  # how it is sent to a Golem that offers this

    wake: bool = False  # wake a dreaming Golem first
    force: bool = False  # send it even though another Golem answers at the address
    note: str = ""  # for the others; the Golem is not sent it

    def summary(self) -> str:
        return _noted("halt, whichever Golem answers" if self.force else self.kind, self.note)


class Resume(Order, frozen=True):
    kind = "resume"
    role = Role.STEERER
    action: ClassVar[str] = "trading.resume"

    note: str = ""  # for the others; the Golem is not sent it

    def summary(self) -> str:
        return _noted(self.kind, self.note)


class Wake(Order, frozen=True):
    kind = "wake"
    role = Role.RESPONDER


class CancelPermit(Order, frozen=True):
    kind = "cancel"
    role = Role.RESPONDER

    permit_id: str

    def summary(self) -> str:
        return f"cancel permit {self.permit_id}"


class NameSuccessor(Order, frozen=True):
    """Registers a Golem that already runs as this one's heir. Nothing is sent to either."""

    kind = "successor"
    role = Role.OWNER

    name: str
    url: str

    def summary(self) -> str:
        # Without the address: viewers read this, and a mistyped one may hold a secret.
        return f"name {self.name} as its successor"


def _noted(summary: str, note: str) -> str:
    return f"{summary}: {note}" if note else summary
