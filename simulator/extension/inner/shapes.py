"""Persistent homology of a small cloud of points: its clusters, loops and voids."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

Cloud = Sequence[Sequence[float]]


class Bar(NamedTuple):
    dimension: int
    birth: float
    death: float

    @property
    def life(self) -> float:
        return self.death - self.birth


def bars(cloud: Cloud, top: int = 1) -> list[Bar]:
    """The Vietoris-Rips features that close, up to dimension `top`, longest first.

    It visits every subset of `top + 2` points, so it suits a dozen or two.
    """
    count = len(cloud)
    sizes: dict[tuple[int, ...], float] = {(point,): 0.0 for point in range(count)}
    faces = list(sizes)
    found = []
    for dimension in range(top + 1):
        bit = {face: 1 << place for place, face in enumerate(faces)}
        columns = []
        for simplex in combinations(range(count), dimension + 2):
            sides = list(combinations(simplex, dimension + 1))
            size = (
                max(map(sizes.__getitem__, sides)) if dimension else math.dist(*(cloud[p] for p in simplex))
            )
            sizes[simplex] = size
            columns.append((size, simplex, sum(map(bit.__getitem__, sides))))
        columns.sort()
        reduced: dict[int, int] = {}
        for size, _, column in columns:
            while column and (youngest := column.bit_length()) in reduced:
                column ^= reduced[youngest]
            if column:
                reduced[youngest] = column
                if size > (birth := sizes[faces[youngest - 1]]):
                    found.append(Bar(dimension, birth, size))
        faces = [simplex for _, simplex, _ in columns]
    return sorted(found, key=lambda bar: -bar.life)


def distance(before: Sequence[Bar], after: Sequence[Bar]) -> float:
    """How far two diagrams differ, matching features by the rank of their lives."""
    shorter, longer = sorted(([bar.life for bar in before], [bar.life for bar in after]), key=len)
    shorter += [0.0] * (len(longer) - len(shorter))
    return math.dist(shorter, longer)
