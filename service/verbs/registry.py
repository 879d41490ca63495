"""Every verb. A module is imported only when its verb runs, which keeps `bardo` quick to start.

A verb is `async def name(call: Call, positional, /, *, flag=default) -> int | None`. Its docstring is its
help, with a numpydoc Parameters section. A last positional called `text` takes the raw rest of the line.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Verb:
    name: str
    target: str  # MODULE:FUNCTION under service.verbs
    summary: str
    example: str  # what follows the name
    # None keeps the verb local. Otherwise it is served over SSH too, with these flags and --json only.
    remote: tuple[str, ...] | None = None
    # Opens no database and has no caller: it takes a `Console`, and may be a plain `def` with its own loop.
    standalone: bool = False

    def load(self) -> Any:
        module, _, function = self.target.partition(":")
        return getattr(import_module(f"service.verbs.{module}"), function)


# fmt: off
VERBS = (
    # Watching

    # Acting

    # Accounts

    # The server
)
# fmt: on
