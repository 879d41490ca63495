"""The counterfactual trees of a dream, and a walk through them whose way back may have changed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import IntEnum
from typing import Final

from app.screens.chamber.soft_focus import chance
from golem.extension.dreams import Branch

MAX_BRANCHES: Final = 200
MODERATE_FROM: Final = 0.5
WILD_FROM: Final = 0.7
ASTRAY_CHANCE: Final = 0.3


class Band(IntEnum):
    SLIGHT = 0
    MODERATE = 1
    WILD = 2

    @classmethod
    def of(cls, distance: float | None) -> "Band":
        """The band for a distance from reality. An unknown one is the mildest."""
        return cls(0 if distance is None else (distance >= MODERATE_FROM) + (distance >= WILD_FROM))


class Forest:
    """A dream's branches as trees. A node whose parent came later is a root, so there is no circle."""

    def __init__(self, branches: Sequence[Branch]) -> None:
        self.nodes: dict[str, Branch] = {}
        self.parents: dict[str, str | None] = {}
        self.imagined: dict[str | None, list[str]] = defaultdict(list)  # under None, the roots
        self.paths: dict[str, list[Branch]] = {}  # what really happened, from each root
        self.roots: dict[str, str] = {}
        for branch in branches[:MAX_BRANCHES]:
            if branch.id not in self.nodes:
                self._add(branch)

    def _add(self, branch: Branch) -> None:
        parent = self.nodes.get(branch.parent or "")
        root = self.roots[branch.id] = self.roots[parent.id] if parent else branch.id
        self.nodes[branch.id] = branch
        if parent is None or branch.real:
            self.paths.setdefault(root, []).append(branch)
        if parent is None or not branch.real:
            # What is imagined of a later real step also branches from the decision.
            above = None if parent is None else root if parent.real else parent.id
            self.parents[branch.id] = above
            self.imagined[above].append(branch.id)

    def lineage(self, node: str) -> list[str]:
        """The ids from a node's root to the node."""
        line = [node]
        while (parent := self.parents[line[-1]]) is not None:
            line.append(parent)
        return line[::-1]

    def places(self, root: str) -> dict[str, tuple[int, float]]:
        """Each node's depth and row. Leaves take whole rows, and a parent stands midway by its children."""
        places: dict[str, tuple[int, float]] = {}
        leaves = 0

        def place(node: str, depth: int) -> float:
            nonlocal leaves
            rows = [place(child, depth + 1) for child in self.imagined[node]]
            row = (rows[0] + rows[-1]) / 2 if rows else leaves
            leaves += not rows
            places[node] = depth, row
            return row

        place(root, 0)
        return places


class TreeWalk:
    def __init__(self) -> None:
        self.changed = ""  # the node that the last step back found altered
        self._at = ""
        self._turns: Counter[str] = Counter()
        self._returns = 0

    def at(self, forest: Forest) -> str:
        """The chosen node: until the viewer moves, the first of the newest branch."""
        if self._at in forest.parents:
            return self._at
        return forest.lineage(next(reversed(forest.parents)))[:2][-1]

    def text(self, branch: Branch) -> str:
        """The node's text, or one of its variants: only ever what the Golem sent."""
        texts = (branch.text, *(() if branch.real else branch.variants))
        return texts[self._turns[branch.id] % len(texts)]

    def sideways(self, forest: Forest, step: int) -> None:
        here = self.at(forest)
        row = forest.imagined[forest.parents[here]]
        self._at, self.changed = row[(row.index(here) + step) % len(row)], ""

    def deeper(self, forest: Forest) -> None:
        here = self.at(forest)
        self._at, self.changed = next(iter(forest.imagined[here]), here), ""

    def back(self, forest: Forest) -> None:
        here = self.at(forest)
        parent = forest.parents[here]
        if parent is None:
            return
        self._returns += 1
        self._turns.update((here, parent))
        self._at = parent
        self.changed = parent if self.text(forest.nodes[parent]) != forest.nodes[parent].text else ""
        if forest.parents[parent] is not None and chance(here, self._returns) < ASTRAY_CHANCE:
            self.sideways(forest, 1)
            self.changed = self._at if self._at != parent else ""
