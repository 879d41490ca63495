"""The two ways in which Hermes declines a sentence."""

from collections.abc import Sequence

from service.base.errors import BardoError


class Unsupported(BardoError):
    """Hermes won't answer this, whatever a model might make of it. It may offer readings to choose from."""

    def __init__(self, message: str, *readings: str) -> None:
        super().__init__(message)
        self.readings = readings


class Unfollowed(Unsupported):
    """Some words have no place in a query. A model may do better."""

    def __init__(self, words: Sequence[str] = ()) -> None:
        quoted = ", ".join(f"“{word[:24]}”" for word in list(dict.fromkeys(words))[:4])
        super().__init__(
            f"I can't answer that: I didn't follow {quoted}." if words else "I can't tell what you ask for."
        )


def ambiguous(*readings: str) -> Unsupported:
    return Unsupported("I can't be sure which you mean.", *readings)
