"""What all of a user's Golems see, gathered in one place. Simulated and real worlds never mix."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Final, Generic, NamedTuple, TypeVar

from app.canvas import inks
from app.canvas.canvas import Span
from app.panes.lists import PAGE
from app.panes.pane import Scene
from app.panes.reader import NOTHING
from app.panes.sheets import Fact, link
from golem.extension.base import Paged
from golem.extension.values import Ref
from golem.queries import Query, Status
from golem.state import GolemState
from golem.view import LinkStatus, Listing

T = TypeVar("T")
Item = TypeVar("Item")

MAX_ASKED: Final = 24  # Golems that one screen fetches from, the selected one first


class Reported(NamedTuple, Generic[T]):
    """A thing, and the Golem that told us of it."""

    by: Listing
    it: T


@dataclass
class _Depth:
    wanted: int = PAGE
    held: int = PAGE


def paged(scene: Scene, kind: type[Paged[Item]], wanted: int = PAGE) -> Paged[Item]:
    """The query for as far as its list was scrolled. A shorter answer serves meanwhile."""
    depth = scene.kept(f"depth of {kind.route}", _Depth)
    depth.wanted = max(depth.wanted, wanted)
    if depth.held < depth.wanted and scene.read(kind(limit=depth.wanted)).value is not None:
        depth.held = depth.wanted
    return kind(limit=depth.held)


def watchers(scene: Scene) -> list[Listing]:
    return sorted(scene.roster, key=lambda listing: listing.key != scene.golem.key)[:MAX_ASKED]


def state_of(scene: Scene, listing: Listing) -> GolemState:
    return scene.view_of(listing.key).state


def gather(scene: Scene, query: Query[T], otherwise: Callable[[GolemState], T | None]) -> list[Reported[T]]:
    """Each Golem's answer, or what its state gives `otherwise`. The dead have no view of the world."""
    found = []
    for listing in watchers(scene):
        state = (scene.host.view(listing.key) or NOTHING).state
        if state.death.died_at is not None and listing.key != scene.golem.key:
            continue
        value = scene.get(query, listing.key)
        if value is None and scene.read(query, listing.key).status is not Status.LOADING:
            value = otherwise(state_of(scene, listing))
        if value is not None:
            found.append(Reported(listing, value))
    return found


def merged(
    seen: Iterable[Reported[Sequence[Item]]], id_of: Callable[[Item], Hashable]
) -> list[Reported[Item]]:
    """Lists once what several Golems of one world see, as the first of them sees it."""
    first: dict[Hashable, Reported[Item]] = {}
    for listing, items in seen:
        for item in items:
            first.setdefault((listing.simulated, id_of(item)), Reported(listing, item))
    return list(first.values())


def why_unreported(scene: Scene, by: Listing, what: str) -> str:
    """Why we lack `what`. A Golem that is out of reach may well report it."""
    link = scene.view_of(by.key).link
    if link.extended and link.status is not LinkStatus.LIVE:
        return f"We hold no record of {what}."
    return f"{by.name} doesn't report {what}."


def simulated_tag(listing: Listing) -> Span:
    return Span(" sim" * listing.simulated, inks.COOL)


def census(simulated: Sequence[bool], noun: str) -> tuple[Span, ...]:
    """Counts the real and the simulated, never their sum."""
    counts = (
        (simulated.count(False), noun, inks.LABEL),
        (simulated.count(True), f"simulated {noun}", inks.COOL),
    )
    return tuple(Span(f"{count:,} {name}", ink) for count, name, ink in counts if count)


def reference(scene: Scene, by: Listing, name: str, ref: Ref) -> Fact:
    """A link to a thing, or only its name if another Golem than the selected one holds it."""
    if by.key == scene.golem.key:
        return link(scene, name, ref.kind, ref.id, ref.label)
    return Fact(name, ref.label or ref.id)
