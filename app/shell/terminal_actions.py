"""What the shell needs from the terminal session that it runs in."""

from collections.abc import Coroutine
from typing import Any, Protocol


class TerminalActions(Protocol):
    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Run it in the background."""

    def copy(self, text: str) -> None: ...

    def save(self, name: str, text: str) -> bool:
        """Hand the viewer a file. False where they cannot take one."""

    def track_mouse(self, on: bool) -> None: ...

    def quit(self) -> None: ...

    def report(self, error: Exception) -> None:
        """A pane failed and was contained. Log it; the viewer stays."""
