"""The plaque beside the map: all that the room's look stands for, in words that never decay."""

from collections.abc import Iterator
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD, ITALIC
from app.canvas.text import wrap
from app.panes.pane import Scene
from app.panes.segments import flowed
from app.screens.palace import rooms
from app.screens.palace.flagging import arrival
from app.screens.palace.floors import MAX_DOORS, STROKES
from app.screens.palace.plan_updater import PalaceCondition, PlanUpdater, testament_share
from app.widgets.bars import bar
from golem.extension.grimoire import Entry

NAME_WIDTH: Final = 8


def _kind(entry: Entry) -> list[Span]:
    shape = rooms.shape_of(entry)
    return [
        Span(f"{shape.value} {entry.kind.upper()}", rooms.SHAPE_INKS[shape], BOLD),
        Span(f"  {entry.domain}", inks.LABEL),
    ]


def _sureness(entry: Entry, updater: PlanUpdater) -> float | None:
    return None if entry.id in updater.unrated else entry.confidence


def _fog(entry: Entry, updater: PlanUpdater, condition: PalaceCondition) -> Span:
    unused = rooms.unused_for(entry, condition.tick)
    if unused is None:
        return Span("last use unknown", inks.LABEL)
    since = "in no event for" if updater.from_events else "unused"
    ink = inks.DREAM_BRIGHT if rooms.is_fogged(entry, condition.tick) else inks.TEXT
    return Span(f"{words.percent(rooms.fog_after(unused))}, {since} {words.count(unused, 'tick')}", ink)


def _facts(entry: Entry, updater: PlanUpdater, condition: PalaceCondition) -> Iterator[tuple[str, Span]]:
    yield "Fog", _fog(entry, updater, condition)
    if entry.emotion:
        yield "Felt", Span(entry.emotion, rooms.tint_of(entry.emotion))
    if entry.somatic is not None and abs(entry.somatic) >= rooms.STRONG_MARKER:
        echo = (
            ("warmth in the chest", inks.WARNING) if entry.somatic > 0 else ("a knot in the gut", inks.ALARM)
        )
        yield "Echo", Span(*echo)
    if entry.author:
        yield "From", Span(entry.author + " †" * entry.from_dead, inks.TEXT)
    if flag := condition.flags.get(entry.id):
        yield "⚑", arrival(flag)
    elif rooms.is_fogged(entry, condition.tick) and condition.may_flag and not condition.dead:
        yield "", Span("m flags it for recall", inks.GOLD)
    if entry.archived or entry.id in updater.plan.gone:
        yield "", Span("The Curator removed it.", inks.WARNING)


def draw_plaque(canvas: Canvas, entry: Entry, updater: PlanUpdater, condition: PalaceCondition) -> None:
    canvas.line(0, *_kind(entry))
    y = canvas.part(height=5).prose(2, entry.title, inks.BONE, BOLD)
    sure = _sureness(entry, updater)
    bar(canvas.part(0, y, canvas.width - 10), sure, rooms.tint_of(entry.emotion))
    canvas.line(y, Span(words.percent(sure), inks.BRIGHT), label(" sure"), align="right")
    y += 2
    doors = updater.plan.doors.get(entry.id, [])
    if entry.text and entry.text != entry.title:
        y = canvas.part(height=y + max(canvas.height // 5, 2)).prose(y, entry.text) + 1
    if entry.epitaph:
        y = canvas.part(height=y + 3).prose(y, f"“{entry.epitaph}”", inks.DREAM_BRIGHT, ITALIC) + 1
    for name, value in _facts(entry, updater, condition):
        canvas.line(y, label(name))
        y = canvas.part(NAME_WIDTH - 2).prose(y, value.text, value.ink)
    shown = doors[: min(MAX_DOORS, max(canvas.height - y - 1, 0))]
    for number, (other, edge, source) in enumerate(shown, 1):
        strokes, ink = STROKES[rooms.corridor_of(edge, source)]
        title = updater.plan.entries[other].title
        canvas.line(
            y + number, Span(f"{number} ", inks.ROSE, BOLD), Span(f"{strokes[0] * 2} ", ink), Span(title)
        )


def draw_caption(canvas: Canvas, entry: Entry, updater: PlanUpdater, condition: PalaceCondition) -> None:
    """The plaque, for a screen with no room beside the map."""
    sure = Span(f" {words.percent(_sureness(entry, updater))} sure", inks.BRIGHT)
    canvas.line(0, sure, align="right")
    canvas.part(width=canvas.width - len(sure.text)).line(
        0, _kind(entry)[0]._replace(text=rooms.shape_of(entry).value), Span(f" {entry.title}", inks.BONE)
    )
    facts = sorted(_facts(entry, updater, condition), key=lambda fact: fact[0] not in ("⚑", "Fog"))
    named = ([label(f"{name} "), value] if name else [value] for name, value in facts)
    canvas.line(1, *flowed(named, canvas.width)[0])
    if entry.epitaph:
        canvas.text(0, 2, f"“{entry.epitaph}”", inks.DREAM_BRIGHT, ITALIC)
    elif entry.text:
        canvas.text(0, 2, entry.text)


def draw_testament(canvas: Canvas, scene: Scene) -> int:
    """Draws the testament while the Golem dies. Returns the rows that it took."""
    death = scene.state.death
    written = (
        f"  testament {death.sections_complete or 0}/{death.sections_total}" if death.sections_total else ""
    )
    canvas.line(
        0,
        Span(f"THE LIGHTS ARE GOING OUT  {words.word(death.phase)}", inks.ALARM, BOLD),
        Span(written, inks.BONE),
    )
    lines = wrap(death.detail or "", canvas.width)[:2]
    for y, line in enumerate(lines, 1):
        canvas.text(0, y, line, inks.BONE, ITALIC)
    bar(canvas.part(0, 1 + len(lines)), testament_share(scene.state), inks.ALARM)
    return 2 + len(lines)
