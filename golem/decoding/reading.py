"""One run of the decoder: its settings going in, and what it had to leave out coming back."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from golem.left_out import LeftOut, Omission


class Unreadable(ValueError):
    """A value can't be read. The message completes a sentence that starts with the value's name."""


class Hints(Struct):
    """What is no fault, but may not be what the Golem's author meant. Only `bardo probe` collects it."""

    # By an object's path: the keys that we don't know, and its fields that were not sent.
    ignored: dict[str, tuple[set[str], set[str]]] = {}
    odd_words: dict[str, tuple[str, tuple[str, ...]]] = {}  # by path: a name, and those that we know there
    zoneless: str | None = None  # a time that was sent without a zone

    def take(self, other: "Hints | None", name: str) -> None:
        """Adds the hints about another body, with its `name` before their paths."""
        if other:
            self.ignored |= {f"{name} {path}".strip(): keys for path, keys in other.ignored.items()}
            self.odd_words |= {f"{name} {path}": words for path, words in other.odd_words.items()}
            self.zoneless = self.zoneless or other.zoneless


class DecodeRun(Struct):
    clock_offset: float = 0.0  # our clock minus the Golem's, in seconds
    list_bytes: int | None = None  # the most that a list without a limit of its own may weigh
    hints: Hints | None = None
    zoneless: bool = False  # a time named no zone
    omissions: dict[str, Omission] = {}  # by path; paths come from our types, so there are few
    lengths: dict[str, int] = {}  # by path: items sent, over all the lists and pages there

    @property
    def left_out(self) -> LeftOut:
        return tuple(
            Omission(
                path, one.unreadable, one.cut, None if one.sent is None else self.lengths[path], one.reason
            )
            for path, one in self.omissions.items()
        )

    @property
    def notes(self) -> list[str]:
        return [str(omission) for omission in self.left_out]

    def lose_field(self, path: str, reason: object) -> None:
        old = self.omissions.get(path)
        if old is None:
            self.omissions[path] = Omission(path, 1, reason=str(reason))
        elif old.sent is None:
            self.omissions[path] = Omission(path, old.unreadable + 1, reason=old.reason)

    def lose_items(self, path: str, *, unreadable: int = 0, cut: int = 0, reason: str = "") -> None:
        """Record the lost items of a list whose length has been added to `lengths`."""
        old = self.omissions.get(path) or Omission(path)
        self.omissions[path] = Omission(
            path, old.unreadable + unreadable, old.cut + cut, self.lengths[path], old.reason or reason
        )


# Returns a good value, or None for one that says "none"; raises `Unreadable`.
Reader = Callable[[Any, DecodeRun], Any]
