"""The last thing made, kept for as long as what it was made from stays equal."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

T = TypeVar("T")


class Memo:
    def __init__(self) -> None:
        self._kept: tuple[object, Any] | None = None

    def get(self, key: object, make: Callable[[], T]) -> T:
        if self._kept is None or (self._kept[0] is not key and self._kept[0] != key):
            self._kept = (key, make())
        return cast(T, self._kept[1])
