"""Whether the money on the screen is real."""

from app.panes.pane import Scene
from app.panes.reader import NOTHING
from golem.state.kinds import Money
from golem.view import Listing


def money_of(scene: Scene, golem: Listing | None = None) -> Money:
    """The kind of money of the selected Golem, or of another."""
    listing, host = golem or scene.golem, scene.host
    key = listing.key
    return Money.of(
        listing.simulated, scene.watch((key, "paper"), lambda: (host.view(key) or NOTHING).state.paper)
    )
