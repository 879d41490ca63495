"""The lines that a life drew: by the Golem's own account, or else as far as we recorded them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from app import words
from app.canvas import inks
from app.canvas.inks import Ink
from app.panes.pane import Scene
from app.screens.fate.graveyard_graves import Grave
from golem.history import Figure, Series


class Arc(NamedTuple):
    name: str
    values: Sequence[float]
    ink: Ink
    ends: str  # its first and last value, in words


def arcs(grave: Grave, scene: Scene) -> list[Arc]:
    biography = grave.biography(scene)
    kinds: tuple[tuple[str, Figure, Ink, Callable[[float], str]], ...] = (
        ("vitality", Figure.VITALITY, inks.ROSE_BRIGHT, lambda value: f"{value:.2f}"),
        ("pleasure", Figure.PLEASURE, inks.DREAM_BRIGHT, lambda value: f"{value:+.2f}"),
        ("NAV", Figure.NAV, inks.BONE, words.money),
    )
    found = []
    for name, figure, ink, write in kinds:
        values: Sequence[float | None] = getattr(biography, figure.value) if biography else ()
        if not values and grave.own and (curve := scene.read(Series(figure), grave.keeper.key).value):
            name, values = f"{name}, as recorded", curve.values
        if len(known := [value for value in values if value is not None]) > 1:
            found.append(Arc(name, known, ink, f"{write(known[0])} → {write(known[-1])}"))
    return found
