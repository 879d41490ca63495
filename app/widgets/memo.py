"""The last thing made, kept for as long as what it was made from stays the same."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

S = TypeVar("S")
T = TypeVar("T")


class Memo:
    def __init__(self) -> None:
        self._kept: tuple[object, Any] | None = None

    def get(self, key: object, make: Callable[[], T]) -> T:
        if self._kept is None or (self._kept[0] is not key and self._kept[0] != key):
            self._kept = (key, make())
        return cast(T, self._kept[1])


class DerivedValue(Generic[S, T]):
    """`make(source)`, worked out again only when the source is another object."""

    def __init__(self, make: Callable[[S], T]) -> None:
        self._make = make
        self._last: tuple[S, T] | None = None

    def __call__(self, source: S) -> T:
        if self._last is None or self._last[0] is not source:
            self._last = (source, self._make(source))
        return self._last[1]
