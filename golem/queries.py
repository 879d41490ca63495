"""Questions whose answers are not in the live state: a Golem's routes, and our own history."""

from enum import StrEnum
from typing import Generic, TypeVar

from msgspec import Struct

from golem.left_out import LeftOut

T = TypeVar("T")


class Query(Struct, Generic[T], frozen=True):
    """A question about a Golem. It is hashable, so that equal ones from many viewers share one fetch."""


class Status(StrEnum):
    LOADING = "loading"
    READY = "ready"
    UNSUPPORTED = "unsupported"  # this Golem doesn't report it
    FAILED = "failed"


class Answer(Struct, Generic[T], frozen=True):
    """A query's result. A failed refresh keeps the last good `value`, with the time `at` which it held."""

    status: Status
    value: T | None = None
    at: float | None = None
    error: str | None = None
    left_out: LeftOut = ()  # what the Golem sent that is not in `value`
