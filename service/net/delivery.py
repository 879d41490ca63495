"""What became of a request, whichever transport carried it."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Failure:
    """A request that got no whole answer. The texts are for people; code reads the other fields."""

    reason: str
    cause: str = field(default="", compare=False)  # the reason without its advice, if it has any
    status: int | None = field(default=None, compare=False)  # of a relay's refusal, or an oversized answer
    timed_out: bool = field(default=False, compare=False)
    too_large: bool = field(default=False, compare=False)


class NotSent(Failure):
    """Not one byte of the request left this machine."""


class NoAnswer(Failure):
    """The request may have arrived, and no whole answer came back."""


@dataclass(frozen=True)
class Answered:
    status: int
    body: bytes
    headers: Mapping[str, str]

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300


Delivery = NotSent | NoAnswer | Answered
