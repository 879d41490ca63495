"""The physics of a force graph, in a square from -1 to 1."""

from collections.abc import Hashable, Sequence
from typing import Final
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float32]

EXACT_NODES: Final = 100  # above this, distant nodes repel as one
GRID: Final = 8
DAMPING: Final = 0.6
MAX_STEP: Final = 0.08
JITTER: Final = 0.0012


def _start(node: Hashable) -> tuple[float, float]:
    """A node's first place, decided by its id, so that a graph looks the same each time."""
    seed = crc32(str(node).encode())
    angle, radius = (seed & 0xFFFF) / 0xFFFF * 2 * np.pi, 0.15 + 0.75 * ((seed >> 16) / 0xFFFF) ** 0.5
    return radius * np.cos(angle), radius * np.sin(angle)


class Forces:
    def __init__(self) -> None:
        self.ids: tuple[Hashable, ...] = ()
        self.points: Points = np.zeros((0, 2), np.float32)
        self._speeds: Points = np.zeros((0, 2), np.float32)
        self._ends = np.zeros((2, 0), np.intp)
        self._pulls: Points = np.zeros((0, 1), np.float32)
        self._sinks: Points = np.zeros(0, np.float32)
        self._chance = np.random.default_rng(0)

    def set(
        self, ids: Sequence[Hashable], edges: Sequence[tuple[int, int, float]], sinks: Sequence[bool]
    ) -> None:
        """Set the graph. Known nodes stay where they are. An edge is two indexes and a strength."""
        known = dict(zip(self.ids, self.points.tolist(), strict=True))
        self.ids = tuple(ids)
        self.points = np.array([known.get(node) or _start(node) for node in ids], np.float32).reshape(-1, 2)
        self._speeds = np.zeros_like(self.points)
        table = np.array(edges, np.float32).reshape(-1, 3)
        self._ends, self._pulls = table[:, :2].T.astype(np.intp), 0.4 + 0.6 * table[:, 2:]
        self._sinks = np.array(sinks, np.float32)

    def spread(self) -> Points:
        """The points, stretched to fill the square. A handful stay nearer its middle."""
        if not len(self.points):
            return self.points
        low, high = self.points.min(0), self.points.max(0)
        room = min(0.45 + 0.07 * len(self.points), 0.97)
        stretched: Points = (self.points - (low + high) / 2) * room / np.maximum((high - low) / 2, 0.25)
        return stretched

    def _repulsion(self) -> Points:
        points, count = self.points, len(self.points)
        sources, weights, softness = points, np.ones(count, np.float32), 0.002
        if count > EXACT_NODES:
            column, row = np.clip((points.T + 1) * GRID / 2, 0, GRID - 1).astype(np.intp)
            cell = row * GRID + column
            weights = np.bincount(cell).astype(np.float32)
            sums = np.stack([np.bincount(cell, points[:, axis]) for axis in (0, 1)], 1)
            sources, softness = (sums / np.maximum(weights, 1)[:, None]).astype(np.float32), 0.02
        dx, dy = points[:, :1] - sources[:, 0], points[:, 1:] - sources[:, 1]
        push = weights / (dx * dx + dy * dy + softness)
        pushed: Points = (points * push.sum(1, keepdims=True) - push @ sources) * (0.045 / count)
        return pushed

    def step(self, well: int | None = None, jitter: bool = True) -> None:
        """Advance the layout. `well` is the node under the cursor, which draws the others toward it."""
        points = self.points
        if not len(points):
            return
        force = self._repulsion() - 0.055 * points
        force[:, 1] += 0.06 * self._sinks
        first, second = self._ends
        between = points[second] - points[first]
        rest = 1.2 / np.sqrt(len(points))
        pull = 0.08 * self._pulls * between * (1 - rest / (np.hypot(*between.T)[:, None] + 0.01))
        np.add.at(force, first, pull)
        np.subtract.at(force, second, pull)
        if well is not None:
            force += 0.006 * (points[well] - points)
        if jitter:
            force += self._chance.normal(0, JITTER, points.shape).astype(np.float32)
        self._speeds = np.clip((self._speeds + force) * DAMPING, -MAX_STEP, MAX_STEP)
        self.points = np.clip(points + self._speeds, -1, 1)
