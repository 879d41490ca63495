"""The Curator's strip, and its modal."""

from collections.abc import Iterator

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, label
from app.canvas.text import width_of
from app.panes.pane import Modal, Scene
from app.panes.sheets import Block, Fact, Heading, SheetPicture, sheet
from app.screens.mind.common_drawing import happenings, references
from app.widgets.bars import Breakdown, Portion, bar
from golem.extension.grimoire import Curation, Curator
from golem.queries import Status


def _reported(scene: Scene, curation: Curation) -> list[tuple[str, str]]:
    squeeze = None if curation.compression is None else f"{curation.compression:g} to 1"
    due = words.UNKNOWN if curation.next_cycle_at is None else f"in {scene.until(curation.next_cycle_at)}"
    return [
        ("Next cycle", due),
        ("Archive queue", words.count(len(curation.archive_queue), "entry", "entries")),
        ("Compression", squeeze or words.UNKNOWN),
        ("Capacity", f"{curation.entries:,} of {words.number(curation.capacity)}"),
    ]


def _from_events(scene: Scene) -> list[tuple[str, str]]:
    answer, memory = scene.read(Curator()), scene.state.memory
    if answer.status is Status.LOADING or memory.at is None:
        raise scene.lacking(answer, "its Curator")
    scene.dated(memory.at)
    return [
        ("Last cycle", f"tick {words.number(memory.last_curator_tick)}"),
        ("Pruned", words.number(memory.entries_pruned)),
        ("Episodes", words.number(memory.episode_count)),
        ("Insights", words.number(memory.insight_count)),
        ("Heuristics", words.number(memory.heuristic_count)),
        ("Warnings", words.number(memory.warning_count)),
    ]


def draw_curator(canvas: Canvas, scene: Scene) -> None:
    curation = scene.get(Curator())
    figures = _reported(scene, curation) if curation else _from_events(scene)
    widths = [max(map(width_of, figure)) for figure in figures]
    gap, x = max((canvas.width - sum(widths)) // (len(figures) + 2 * bool(curation)), 2), 0
    for (name, text), width in zip(figures, widths, strict=True):
        if x + width <= canvas.width:
            canvas.spans(x, 0, [label(name)])
            canvas.text(x, 1, text, inks.BRIGHT)
        x += width + gap
    if curation and curation.capacity and canvas.width - x >= len("100% full"):
        full, cell = curation.entries / curation.capacity, canvas.part(x)
        cell.line(0, label(f"{words.percent(full)} full"), align="right")
        bar(cell.part(0, 1), full, inks.WARNING if full > 0.9 else inks.ROSE, thin=False)


def _blocks(scene: Scene) -> Iterator[Block]:
    curation = scene.get(Curator())
    yield from (Fact(*pair) for pair in (_reported(scene, curation) if curation else _from_events(scene)))
    if curation:
        portions = [Portion(share.name, share.value, f"{share.value:g}") for share in curation.domains]
        yield Heading("Entries by domain")
        yield SheetPicture(len(portions), Breakdown(portions).draw)
        yield from references(scene, "Next to be archived", curation.archive_queue)
        yield from happenings(scene, "Cycles", curation.cycles)


def curator_modal(_: Scene) -> Modal:
    return Modal.of("Curator", sheet(_blocks))
