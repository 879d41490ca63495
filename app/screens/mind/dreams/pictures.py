"""A dream in pictures: its course through the phases, and the tree of what might have been."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD, ITALIC
from app.canvas.dots import Dots
from app.canvas.inks import Ink
from app.canvas.text import fit, width_of
from app.panes.pane import Scene
from app.screens.mind.dreams.known_dreams import PHASES, phase_look
from app.screens.mind.tree import TreeRow
from app.widgets.numbers import gain
from golem.extension.dreams import Branch, Dream

# The sleeper's trace in each phase: its height, and its waves in a hundred dots.
_WAVES: Final = {
    "hypnagogic_onset": (0.35, 9.0),
    "nrem": (1.0, 4.5),
    "rem": (0.6, 17.0),
    "integration": (0.45, 7.0),
    "hypnopompic_return": (0.2, 12.0),
}
MODERATE: Final = 0.5  # cosine distances at which a dream turns strange, and wild
WILD: Final = 0.7
MAX_DEPTH: Final = 6


def phase_pips(phase: str) -> list[Span]:
    reached = list(PHASES).index(phase) if phase in PHASES else -1
    return [
        Span("●", ink) if place <= reached else Span("○", inks.DIM)
        for place, (_, ink) in enumerate(PHASES.values())
    ]


def draw_course(canvas: Canvas, dream: Dream, scene: Scene) -> None:
    """Each phase for as long as it lasted, drawn as a wave of its own kind. What is to come is dotted."""
    line, spans = dream.line, dream.spans
    if not spans:
        canvas.line(canvas.height // 2, label("It has named no phase of this dream."), align="centre")
        return
    lasting = line.ended_at is None and scene.live
    if lasting:
        scene.every(1)
    reached = line.ended_at or (scene.now if lasting else scene.state.heard_at or spans[-1].started_at)
    start = spans[0].started_at
    length = max(line.ended_at or max(dream.ends_at or 0, reached), start + 1) - start
    dots = Dots(canvas.part(height=max(canvas.height - 1, 1)))
    middle, free = (dots.height - 1) / 2, 0
    ends = [*(span.started_at for span in spans[1:]), reached]
    for span, end in zip(spans, ends, strict=True):
        left, right = (
            min(max((at - start) / length, 0), 1) * (dots.width - 1) for at in (span.started_at, end)
        )
        (name, ink), (height, waves) = phase_look(span.phase), _WAVES.get(span.phase, (0.3, 8.0))
        xs = np.arange(left, right, 0.5)
        swell = np.sin(np.pi * (xs - left) / max(right - left, 1)) ** 0.4
        dots.path(xs, middle + middle * height * swell * np.sin((xs - left) * waves * np.pi / 50), ink)
        x = max(min(int(left) // 2, canvas.width - len(name)), 0)
        if x >= free and canvas.height > 1:
            free = canvas.text(x, canvas.height - 1, name, ink) + 1
    if (now := (reached - start) / length * dots.width) < dots.width - 2:
        dots.segments(now + 2, middle, dots.width - 1, middle, inks.DREAM, every=3)
    dots.flush()


def strangeness(branch: Branch) -> tuple[str, Ink]:
    if branch.real:
        return "real", inks.BONE_DIM
    if branch.distance is None:
        return "imagined", inks.DREAM_BRIGHT
    if branch.distance >= WILD:
        return "wild", inks.MAGENTA
    return ("moderate", inks.ELECTRIC) if branch.distance >= MODERATE else ("slight", inks.DREAM_BRIGHT)


def outline(branches: Sequence[Branch]) -> list[tuple[int, Branch]]:
    """Each branch under its parent, with its depth."""
    depths: dict[str, int] = {}
    children: dict[str | None, list[tuple[int, Branch]]] = defaultdict(list)
    for branch in branches:
        if branch.id not in depths:
            parent = branch.parent if branch.parent in depths else None
            depths[branch.id] = 0 if parent is None else min(depths[parent] + 1, MAX_DEPTH)
            children[parent].append((depths[branch.id], branch))
    ordered, waiting = [], children[None][::-1]
    while waiting:
        ordered.append(waiting.pop())
        waiting += children[ordered[-1][1].id][::-1]
    return ordered


def twig_of(depth: int, branch: Branch) -> TreeRow:
    _, ink = strangeness(branch)
    glyph = "†" if branch.from_dead else "●" if branch.real else "◇"
    text = Span(branch.text, inks.BRIGHT) if branch.real else Span(branch.text, ink, ITALIC)
    aside = [] if branch.pnl_usd is None else [gain(branch.pnl_usd)]
    return TreeRow(depth, Span(glyph, ink), text, inks.fade(ink, 0.35), aside, dotted=not branch.real)


def draw_fragments(canvas: Canvas, dream: Dream) -> None:
    """Words adrift, brighter the more it dwelt on them, with a thread between two that connected."""
    fragments = dream.fragments[: canvas.height]
    places, dots = {}, Dots(canvas)
    for number, fragment in enumerate(fragments):
        text = fit(fragment.text, canvas.width * 2 // 3)
        x = round((number * 0.618 + 0.2) % 1 * (canvas.width - width_of(text)))
        places[fragment.id] = (x, (2 * number + 1) * canvas.height // (2 * len(fragments)), text)
    for flash in dream.flashes:
        if flash.first in places and flash.second in places:
            (x0, y0, a), (x1, y1, b) = places[flash.first], places[flash.second]
            dots.segments(2 * x0 + len(a), 4 * y0 + 2, 2 * x1 + len(b), 4 * y1 + 2, inks.BONE_DIM, every=3)
    dots.flush()
    for fragment in fragments:
        x, y, text = places[fragment.id]
        strong = fragment.weight > 0.6
        canvas.text(x, y, text, inks.DREAM_BRIGHT if strong else inks.LABEL, ITALIC | BOLD * strong)


def length_of(started_at: float, ended_at: float | None) -> str:
    return "under way" if ended_at is None else words.duration(ended_at - started_at)
