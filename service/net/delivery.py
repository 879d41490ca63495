"""What became of a request, whichever transport carried it."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class NotSent:
    """Not one byte of the request left this machine."""

    reason: str
    cause: str = field(default="", compare=False)  # the reason without its advice, if it has any
    status: int | None = None  # with which a relay refused the socket that was to carry it


@dataclass(frozen=True)
class NoAnswer:
    """The request may have arrived, and no whole answer came back."""

    reason: str
    cause: str = field(default="", compare=False)  # the reason without its advice, if it has any


@dataclass(frozen=True)
class Answered:
    status: int
    body: bytes
    headers: Mapping[str, str]

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300


Delivery = NotSent | NoAnswer | Answered
