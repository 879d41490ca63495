"""What the shell needs from the terminal session that it runs in."""

from collections.abc import Coroutine
from typing import Any, Protocol


class TerminalActions(Protocol):
    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Run work in the background."""

    def copy(self, text: str) -> bool:
        """Copy text. False where that may not have worked, and the text is shown to select instead."""

    def save(self, name: str, text: str) -> bool:
        """Hand the viewer a file. False where they cannot take one."""

    def track_mouse(self, on: bool) -> None: ...

    def quit(self) -> None: ...

    def report(self, error: Exception) -> None:
        """Log the failure of a pane, which was contained. The viewer stays."""
