"""Achievements as we know them, the medal that stands for one, and its detail."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.dots import Dots
from app.canvas.inks import Ink
from app.panes.pane import Modal, Scene, Unavailable
from app.panes.sheets import Block, Fact, Heading, Prose, SheetPicture, sheet
from app.widgets.bars import bar, unit
from golem.extension.fate import Achievement, Achievements, Creature

SIGILS: Final = {
    "lifecycle": "♥",
    "trading": "$",
    "knowledge": "§",
    "social": "∞",
    "strategic": "◆",
    "creative": "✶",
    "mortality": "†",
    "generational": "‡",
    "legendary": "★",
    "hidden": "◉",
}
RARITY_INKS: Final = {
    "common": inks.ROSE_BRIGHT,
    "uncommon": inks.SUCCESS,
    "rare": inks.COOL,
    "epic": inks.MAGENTA,
    "legendary": inks.GOLD,
}


def achievements_of(scene: Scene) -> list[Achievement]:
    """The Golem's own list of achievements, and any that we heard it unlock since."""
    page = scene.get(Achievements())
    listed = {feat.id: feat for feat in page.items} if page else {}
    for heard in scene.state.achievements:
        if heard.id not in listed:
            listed[heard.id] = Achievement(
                id=heard.id,
                name=heard.name or "",
                category=heard.category or "",
                state="unlocked",
                description=heard.description or "",
                rarity=heard.rarity or "",
                unlocked_at=heard.at,
            )
    if page is None and not listed:
        raise scene.lacking(scene.read(Achievements()), "its achievements")
    return list(listed.values())


def is_unlocked(feat: Achievement) -> bool:
    return feat.state == "unlocked" or (not feat.state and feat.unlocked_at is not None)


def title_of(feat: Achievement) -> str:
    return feat.name or ("Hidden" if feat.state == "hidden" else feat.id)


def share_of(feat: Achievement) -> float | None:
    if is_unlocked(feat):
        return 1.0
    return unit(feat.progress / feat.target) if feat.progress is not None and feat.target else None


def ink_of(feat: Achievement) -> Ink:
    if is_unlocked(feat):
        return RARITY_INKS.get(feat.rarity, inks.ROSE_BRIGHT)
    return inks.BONE_DIM if feat.state == "in_progress" else inks.DIM


def glyph_of(feat: Achievement) -> str:
    if is_unlocked(feat):
        return SIGILS.get(feat.category, "✦")
    return {"in_progress": "◔", "hidden": "?"}.get(feat.state, "·")


def draw_medals(canvas: Canvas, medals: Sequence[tuple[Achievement, int, int]], radius: float) -> None:
    """Draws a ring round each medal's cell, which closes as the achievement is earned."""
    if medals and radius:
        dots = Dots(canvas)
        along = np.linspace(0, 1, int(radius * 8), endpoint=False)
        table = [(2 * x + 0.5, 4 * y + 1.5, share_of(feat) or 0, ink_of(feat)) for feat, x, y in medals]
        x, y, share, ink = np.array(table).T[:, :, None]
        xs, ys = x + radius * np.sin(along * 2 * np.pi), y - radius * np.cos(along * 2 * np.pi)
        dots.plot(xs[:, ::3], ys[:, ::3], inks.GHOST)
        dots.plot(np.where(along < share, xs, np.nan), ys, ink.astype(int))
        dots.flush()
    for feat, column, row in medals:
        canvas.put(column, row, glyph_of(feat), ink_of(feat), BOLD * is_unlocked(feat))


def _draw_head(feat: Achievement, canvas: Canvas, scene: Scene) -> None:
    draw_medals(canvas, [(feat, 3, 1)], 5)
    page, ink = canvas.part(9), ink_of(feat) if is_unlocked(feat) else inks.LABEL
    page.line(0, Span(title_of(feat), inks.BONE, BOLD))
    page.line(1, Span(" ".join(filter(None, (feat.rarity, feat.category))), ink))
    bar(page.part(0, 2, page.width - 5), share_of(feat), ink)
    page.line(2, Span(words.percent(share_of(feat)), inks.BRIGHT), align="right")


def described(feat: Achievement, scene: Scene) -> Iterator[Block]:
    yield SheetPicture(4, partial(_draw_head, feat))
    if feat.state == "hidden":
        yield Prose("What earns this one stays a secret until it is earned.", inks.LABEL)
        return
    yield Fact("Criteria", feat.description)
    if is_unlocked(feat):
        yield Fact("Unlocked", scene.time(feat.unlocked_at), inks.SUCCESS)
    else:
        yield Fact("Progress", f"{words.compact(feat.progress)} of {words.compact(feat.target)}")
        yield Fact(
            "Time left", "can't be told" if feat.expected_at is None else scene.until(feat.expected_at)
        )
    yield Fact("Reward", feat.reward, inks.GOLD)


def _detail(feat_id: str, scene: Scene) -> Iterator[Block]:
    if (feat := next((each for each in achievements_of(scene) if each.id == feat_id), None)) is None:
        raise Unavailable(f"{scene.golem.name} lists no achievement {feat_id}.")
    yield from described(feat, scene)
    yield Heading("Its Spectre")
    if form := scene.get(Creature()):
        yield Fact("Form", words.word(form.form))
        yield Fact("It wears", ", ".join(form.adornments) or None)
        yield Fact("Born with", ", ".join(form.mutations) or None, from_dead=True)
    yield SheetPicture(0, lambda canvas, later: later.sprite(canvas), grows=True)


def achievement_modal(feat_id: str) -> Modal:
    return Modal.of("Achievement", sheet(partial(_detail, feat_id)))
