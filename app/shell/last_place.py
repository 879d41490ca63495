"""Where a viewer was before their connection broke, and how they are brought back to it."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.screens.portal.portal import reopened
from app.shell.shell import Shell
from golem.view import GolemKey, Listing


@dataclass(frozen=True)
class LastPlace:
    golem: GolemKey
    name: str
    owner: str
    locked: bool  # a pane had the keys
    portal: str | None = None  # if one was open: the dream that it replayed, or ""

    def golem_in(self, roster: Sequence[Listing]) -> GolemKey | None:
        """Find the same Golem, or else one that was added anew under its name."""
        same = (one for one in roster if one.key == self.golem)
        namesakes = (one for one in roster if (one.owner, one.name) == (self.owner, self.name))
        found = next(same, None) or next(namesakes, None)
        return found.key if found else None

    def restore(self, shell: Shell) -> None:
        """Finish a shell that opened on `golem_in`. Any change of Golem is said."""
        workspace, golem = shell.workspace, shell.workspace.viewer_state.golem
        if not self.locked:
            workspace.navigator.screen.unlock()
        if self.portal is not None and golem.key == self.golem:
            workspace.open(reopened(self.portal))
        if self.golem_in([golem]) is None:
            shell.lose_golem(self.name or "The Golem that you were on")
        elif golem.key != self.golem:
            shell.announce(f"{golem.name} was removed and added anew while you were away.")
        elif self.name and golem.name != self.name:
            shell.announce(f"{self.name} is now called {golem.name}.")
