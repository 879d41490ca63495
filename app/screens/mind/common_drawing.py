"""The glyphs, inks and small pictures that MIND's screens have in common."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.inks import Ink
from app.panes.pane import Scene
from app.panes.sheets import Block, Fact, Heading, Prose, SheetPicture, link, links
from app.widgets.bars import bar
from app.widgets.chart import Chart, ChartLine
from app.widgets.numbers import BIG_ROWS, big_number, big_width
from golem.extension.values import Moment, Ref

TURN_INKS: Final = {
    "confirmed": inks.SUCCESS,
    "promoted": inks.SUCCESS,
    "contradicted": inks.ROSE_BRIGHT,
    "demoted": inks.WARNING,
    "retired": inks.ROSE_BRIGHT,
    "owner": inks.GOLD,
    "note": inks.GOLD,
}
NAME_WIDTH: Final = 11


def note(scene: Scene, text: str, ink: Ink = inks.LABEL) -> None:
    scene.footnote = (*scene.footnote, Span(text, ink))


def age(scene: Scene, at: float | None) -> str:
    """Its largest unit alone, for a narrow column."""
    scene.every(words.MINUTE)
    if at is None:
        return words.UNKNOWN
    return "now" if scene.now - at < words.MINUTE else words.duration(scene.now - at, parts=1)


def meter(canvas: Canvas, name: str, share: float | None, ink: Ink = inks.ROSE, text: str = "") -> None:
    """One row: a name, a bar and its figure."""
    text = f"{text or words.percent(share):>4}"
    canvas.part(0, 0, NAME_WIDTH - 1).line(0, label(name))
    bar(canvas.part(NAME_WIDTH, 0, canvas.width - NAME_WIDTH - len(text) - 1), share, ink)
    canvas.line(0, Span(text, inks.BRIGHT), align="right")


def headline(canvas: Canvas, figure: str, *captions: Sequence[Span], ink: Ink = inks.BONE) -> int:
    """A tall figure with up to three lines beside it. Returns the next free row."""
    width = big_width(figure)
    big_number(canvas.part(0, 0, width, BIG_ROWS), figure, lambda _: ink, "left")
    for y, spans in enumerate(captions):
        canvas.part(width + 2).line(y, *spans)
    return BIG_ROWS


def figure_picture(figure: str, *captions: Sequence[Span], ink: Ink = inks.BONE) -> SheetPicture:
    return SheetPicture(BIG_ROWS + 1, lambda canvas, _: headline(canvas, figure, *captions, ink=ink))


def happenings(scene: Scene, title: str, moments: Sequence[Moment], none: str = "") -> Iterator[Block]:
    """A timeline under its heading. A line that names a tick or a thing opens it."""
    if moments or none:
        yield Heading(title)
    if none and not moments:
        yield Prose(none, inks.LABEL)
    for moment in moments:
        kind, target = (moment.ref.kind, moment.ref.id) if moment.ref else ("tick", moment.tick)
        fact = link(scene, scene.time(moment.at), kind, target, moment.text)
        yield replace(fact, ink=TURN_INKS.get(moment.kind, inks.TEXT))


def references(scene: Scene, title: str, refs: Iterable[Ref | None]) -> Iterator[Block]:
    if found := links(scene, (ref for ref in refs if ref is not None)):
        yield Heading(title)
        yield from found


def known_facts(*facts: Fact) -> Iterator[Fact]:
    """Yields only the facts that have a value, where a dash for each would bury the rest."""
    return (fact for fact in facts if fact.value and fact.value != words.UNKNOWN)


def readings_chart(
    values: Sequence[float],
    ink: Ink = inks.ROSE,
    *,
    span: tuple[float, float] | None = None,
    levels: Sequence[tuple[float, str]] = (),
) -> Chart:
    """Evenly spaced readings that end now. They come without times, so the axis counts back."""
    line = ChartLine(range(1 - len(values), 1), values, ink, filled=True)
    if span is None and values and levels:
        reach = [*values, *(level for level, _ in levels)]
        margin = (max(reach) - min(reach)) / 12
        span = (min(reach) - margin, max(reach) + margin)
    return Chart([line], _hundredths if span == (0, 1) else words.compact, _steps_back, span, levels=levels)


def _hundredths(value: float) -> str:
    return f"{value:.2f}"


def _steps_back(step: float) -> str:
    return f"{-step:.0f} back" if round(step) else "now"
