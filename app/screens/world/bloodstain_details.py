"""A warning from the dead: where we learn of it, its mark, and its detail."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD, ITALIC
from app.canvas.dots import Dots
from app.panes.lists import PAGE
from app.panes.pane import Modal, Scene, Unavailable
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, SheetPicture, sheet_tabs
from app.panes.timeline_blocks import timeline_blocks
from app.screens.fate.lives import cause_ink
from app.screens.world.gathering import paged, reference
from app.widgets.bars import bar
from app.widgets.still_spectre import StillSpectre, chance_of
from golem.extension.world import Bloodstain, Bloodstains
from golem.queries import Status
from golem.state import records

SEVERITIES: Final = ("low", "medium", "high", "critical")
SEVERITY_INKS: Final = dict(
    zip(SEVERITIES, (inks.ROSE, inks.WARNING, inks.ROSE_BRIGHT, inks.ALARM), strict=True)
)


def _of_event(heard: records.Bloodstain) -> Bloodstain:
    count = "Warnings" if heard.warnings_count is None else words.count(heard.warnings_count, "warning")
    return Bloodstain(
        id=heard.id,
        warning=heard.warning or f"{count} came with this death. The Golem doesn't report the words.",
        at=heard.at,
        source=heard.source_golem_id or "",
        generation=heard.source_generation,
        cause=(heard.death_cause or "").lower(),
    )


def stains_of(scene: Scene, limit: int = PAGE) -> Sequence[Bloodstain]:
    asked = paged(scene, Bloodstains, limit)
    if (page := scene.get(asked)) is not None:
        return page.items
    answer = scene.read(asked)
    if answer.status is Status.UNSUPPORTED or (answer.status is Status.FAILED and scene.state.bloodstains):
        return [_of_event(heard) for heard in reversed(scene.state.bloodstains)]
    raise scene.lacking(answer, "its bloodstains")


def gravity(stain: Bloodstain) -> int:
    return SEVERITIES.index(stain.severity) if stain.severity in SEVERITIES else 0


def severity_of(stain: Bloodstain) -> Span:
    return Span(stain.severity.upper(), SEVERITY_INKS.get(stain.severity, inks.TEXT), BOLD)


def draw_blot(canvas: Canvas, stain: Bloodstain) -> None:
    """Draws a bloodstain. No two are alike, and the graver are larger."""
    dots, grain = Dots(canvas), chance_of(stain.id)
    ys, xs = np.mgrid[: dots.height, : dots.width]
    dx, dy = xs - dots.width / 2, ys - dots.height * 0.42
    angle, size = np.arctan2(dy, dx), min(dots.width, dots.height) * (0.17 + 0.04 * gravity(stain))
    edge = size * (1 + sum(0.12 * np.sin(lobes * angle + grain.uniform(0, 6)) for lobes in (2, 3, 5, 7)))
    out = np.hypot(dx, dy) / np.maximum(edge, 0.1)
    wet = (out < 1) | (grain.random(out.shape) < 0.3 / (out + 0.1) ** 4)
    for x in grain.normal(dots.width / 2, size / 2, 1 + gravity(stain)):
        wet |= (xs == round(x)) & (dy > 0) & (dy < size * grain.uniform(1.2, 2.2))
    ink = inks.ALARM if gravity(stain) > 1 else inks.ROSE
    dots.plot(xs[wet], ys[wet], np.where(out[wet] < 0.9, inks.fade(ink, 0.3), inks.fade(ink, 0.55)))
    dots.flush()


def _draw_scene(stain: Bloodstain, canvas: Canvas, scene: Scene) -> None:
    tall = min(canvas.height - 1, 13, canvas.width // 4)
    place = canvas.part((canvas.width - 4 * tall) // 2, (canvas.height - 1 - tall) // 2, 4 * tall, tall)
    StillSpectre(stain.source, dead=True).draw_entombed(place.part(width=2 * tall - 1), scene)
    draw_blot(place.part(2 * tall), stain)


def _draw_reasons(stain: Bloodstain, canvas: Canvas, scene: Scene) -> None:
    names = min(canvas.width // 2, 24)
    for y, reason in enumerate(stain.reasons):
        canvas.part(width=names - 1).text(0, y, reason.name, inks.TEXT)
        bar(canvas.part(names, y, canvas.width - names - 5), reason.value, inks.ROSE)
        canvas.line(y, Span(words.percent(reason.value), inks.BRIGHT), align="right")


def warning(stain: Bloodstain, scene: Scene) -> Iterator[Block]:
    yield SheetPicture(6, partial(_draw_scene, stain), grows=True)
    yield Prose(stain.warning, inks.BRIGHT)
    yield BLANK
    yield Fact("From", f"† {stain.source or words.UNKNOWN}", from_dead=True)
    yield Fact("Severity", stain.severity, SEVERITY_INKS.get(stain.severity, inks.BRIGHT))
    yield Fact("Domain", stain.domain)
    yield Fact("Received", scene.time(stain.at))


def source(stain: Bloodstain, scene: Scene) -> Iterator[Block]:
    yield Heading("Its death")
    yield Fact("Name", stain.source, from_dead=True)
    yield Fact("Generation", words.number(stain.generation))
    yield Fact("Ticks lived", words.number(stain.ticks_lived))
    yield Fact("Cause", stain.cause, cause_ink(stain.cause))
    if stain.story:
        yield Fact("How", stain.story, inks.TEXT, from_dead=True)
    if stain.last_words:
        yield Heading("Last words")
        yield Prose(f"“{stain.last_words}”", inks.BONE, ITALIC)


def relevance(stain: Bloodstain, scene: Scene) -> Iterator[Block]:
    if stain.relevance is None:
        raise scene.unreported("how relevant a warning is")
    yield Heading(f"{words.percent(stain.relevance)} relevant")
    yield SheetPicture(len(stain.reasons), partial(_draw_reasons, stain))


def impact(stain: Bloodstain, scene: Scene) -> Iterator[Block]:
    if stain.entry:
        yield replace(reference(scene, scene.golem, "Kept as", stain.entry), from_dead=True)
    yield Heading("What it changed")
    yield from timeline_blocks(scene, stain.impact, f"{scene.golem.name} reports no use of it yet.")


def stain_modal(stain_id: str) -> Modal:
    def find(scene: Scene) -> Bloodstain:
        if (stain := next((each for each in stains_of(scene) if each.id == stain_id), None)) is None:
            raise Unavailable(f"{scene.golem.name} holds no bloodstain {stain_id}.")
        return stain

    parts = {"Warning": warning, "Source": source, "Relevance": relevance, "Impact": impact}
    return Modal("Bloodstain", sheet_tabs(find, parts), topic=f"bloodstain:{stain_id}")
