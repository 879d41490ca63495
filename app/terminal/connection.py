"""What a door must offer so that an app can run behind it."""

from typing import Protocol, runtime_checkable


class TerminalConnection(Protocol):
    """The output to one viewer's terminal."""

    def write(self, data: bytes) -> None:
        """Send without waiting. Once the viewer is gone, this does nothing."""

    def backlog(self) -> int:
        """Bytes written that have not reached the viewer yet."""


@runtime_checkable
class TakesFiles(Protocol):
    """A connection that can deliver a file, as a browser's can."""

    def save(self, name: str, text: str) -> None: ...
