"""The Entry modal, and the parts of it that the Preview shows too."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD, ITALIC
from app.panes.lists import PAGE
from app.panes.pane import KeyBinding, Modal, Scene, whole
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, SheetPicture, link, sheet
from app.panes.timelines import timeline_modal
from app.screens.mind.common_drawing import figure_picture, happenings, headline, known_facts, references
from app.screens.mind.grimoire.edits import entry_keys
from app.screens.mind.grimoire.graph import draw_neighbours, graph_modal, neighbours_of
from app.screens.mind.grimoire.known import EntryCache, KnownEntry, look_up
from app.widgets.chart import Chart, ChartLine
from app.widgets.memo import DerivedValue
from app.widgets.numbers import big_width
from golem.extension.grimoire import EntryDetail

Tab = Callable[[Scene, KnownEntry, EntryDetail | None], Iterable[Block]]


def _badges(known: KnownEntry) -> list[Span]:
    entry = known.entry
    marks = [
        ("† from the dead", inks.DREAM_BRIGHT, known.from_dead),
        ("in the Playbook", inks.GOLD, entry and entry.in_playbook),
        ("shared", inks.COOL, entry and entry.shared),
        ("flagged", inks.WARNING, entry and entry.flagged),
        ("ARCHIVED", inks.WARNING, known.archived),
    ]
    return [Span(f"  {text}", ink) for text, ink, holds in marks if holds]


def lead(known: KnownEntry) -> Iterator[Block]:
    """An entry's opening: what it is and what it says."""
    about = "".join(f" · {words.word(part)}" for part in (known.domain, known.origin) if part)
    kind = Span(f" {known.kind.upper()}", known.ink)
    yield SheetPicture(2, lambda canvas, _: canvas.line(0, known.glyph, kind, label(about), *_badges(known)))
    yield Prose(known.title, inks.BRIGHT, BOLD)
    if (entry := known.entry) and entry.text and entry.text != known.title:
        yield Prose(entry.text)
    if entry and entry.epitaph:
        yield BLANK
        yield Prose(f"“{entry.epitaph}” † {entry.author}", inks.DREAM_BRIGHT, ITALIC)
    yield BLANK


def trust(known: KnownEntry) -> SheetPicture:
    """An entry's confidence as one tall figure, with the evidence beside it."""
    entry, figure = known.entry, words.number(known.confidence, 2)
    confirmed = entry.validations if entry else known.heard and known.heard.validation_count
    counts = [
        (confirmed, "confirmed", inks.SUCCESS),
        (entry and entry.contradictions, "contradicted", inks.ROSE_BRIGHT),
        (entry and entry.uses, "recalled", inks.BRIGHT),
    ]
    tally = [
        span
        for count, name, ink in counts
        if count is not None
        for span in (Span(f"{count:,}", ink), label(f" {name}  "))
    ]

    def draw(canvas: Canvas, scene: Scene) -> None:
        tested = [label(f" · tested {scene.ago(entry.validated_at)}")] if entry and entry.validated_at else []
        headline(canvas, figure, [label("CONFIDENCE"), *tested], [], tally)
        known.bar(scene).draw(canvas.part(big_width(figure) + 2, 1), scene)

    return SheetPicture(3, draw)


def confidence_chart(detail: EntryDetail | None) -> Chart:
    history = detail.confidence_history if detail else ()
    return Chart([ChartLine.of_history(history, filled=True)], words.percent, y_span=(0, 1))


def particulars(scene: Scene, known: KnownEntry) -> Iterator[Block]:
    yield Fact("Learned", None if known.at is None else f"{scene.time(known.at)} · {scene.ago(known.at)}")
    if entry := known.entry:
        gut = (
            None
            if entry.somatic is None
            else f"{'good' if entry.somatic > 0 else 'bad'} {entry.somatic:+.2f}"
        )
        yield from known_facts(
            Fact("Last recalled", scene.ago(entry.accessed_at)),
            Fact("Author", entry.author, from_dead=known.from_dead),
            Fact("Felt then", words.word(entry.emotion)),
            Fact("Felt in dying", words.word(entry.dying_emotion), from_dead=True),
            Fact("Gut feeling", gut),
        )
    if heard := known.heard:
        yield from known_facts(
            Fact("Last change", f"{words.word(heard.change)} · {scene.ago(heard.touched_at)}"),
            Fact("Why", heard.reason),
            Fact("Tier", heard.tier),
            Fact("Cause", heard.from_variable),
            Fact("Effect", heard.to_variable),
            Fact("Lag", None if heard.lag_ticks is None else words.count(heard.lag_ticks, "tick")),
            Fact("From generation", words.number(heard.generation_origin), from_dead=True),
        )


def _missing(scene: Scene, what: str) -> Prose:
    text = f"We could not fetch {what}." if scene.extended else f"{scene.golem.name} doesn't report {what}."
    return Prose(text, inks.LABEL)


def _content(scene: Scene, known: KnownEntry, detail: EntryDetail | None) -> Iterator[Block]:
    yield from lead(known)
    yield trust(known)
    yield from happenings(scene, "Your notes", detail.notes if detail else ())
    yield Heading("Particulars")
    yield from particulars(scene, known)
    yield Fact("Id", known.id, copy=True)
    yield from references(scene, "See also", detail.links[:5] if detail else ())


def _confidence(scene: Scene, known: KnownEntry, detail: EntryDetail | None) -> Iterator[Block]:
    yield from (trust(known), BLANK)
    if detail is None:
        yield _missing(scene, "how its confidence has moved")
        return
    yield SheetPicture(7, confidence_chart(detail).draw, grows=True)
    yield from happenings(scene, "Tests", detail.validations, "It has not been tested yet.")


def _provenance(scene: Scene, known: KnownEntry, detail: EntryDetail | None) -> Iterator[Block]:
    yield from lead(known)
    yield Fact("Origin", words.word(known.origin), from_dead=known.from_dead)
    tick = known.entry.created_tick if known.entry else known.heard and known.heard.tick
    yield link(scene, "At tick", "tick", tick)
    yield from particulars(scene, known)
    yield from happenings(scene, "Its path", detail.provenance if detail else ())


def _usage(scene: Scene, known: KnownEntry, detail: EntryDetail | None) -> Iterator[Block]:
    if detail is None:
        yield _missing(scene, "which decisions used an entry")
        return
    last = label(f"last {scene.ago(detail.entry.accessed_at)}")
    yield figure_picture(
        words.number(detail.entry.uses), [label("TIMES RECALLED")], [Span(known.title)], [last]
    )
    yield from happenings(scene, "Decisions that used it", detail.usage, "None lately.")


def _links() -> Tab:
    shelf, woven = EntryCache(), DerivedValue(neighbours_of)

    def blocks(scene: Scene, known: KnownEntry, detail: EntryDetail | None) -> Iterator[Block]:
        if known.entry is None:
            yield _missing(scene, "the links between entries")
            return
        web = woven(shelf.read(scene, PAGE))
        near = web.get(known.id, [])
        if near:
            yield SheetPicture(6, lambda canvas, _: draw_neighbours(canvas, known, web), grows=True)
            yield Heading("Linked entries")
        for other, relation, evidence, inward in near:
            name = f"{'←' if inward else '→'} {words.word(relation)} ×{evidence}"
            yield replace(link(scene, name, "entry", other.id, other.title), from_dead=other.from_dead)
        drawn = {neighbour.known.id for neighbour in near}
        rest = [ref for ref in (detail.links if detail else ()) if ref.id not in drawn]
        yield from references(scene, "Other links", rest)
        if not near and not rest:
            yield Prose("Nothing is linked to it yet.", inks.LABEL)

    return blocks


def entry_modal(entry_id: str) -> Modal:
    def blocks(tab: Tab, scene: Scene) -> Iterable[Block]:
        return tab(scene, *look_up(scene, entry_id))

    def history(scene: Scene) -> Chart:
        return confidence_chart(look_up(scene, entry_id)[1])

    graph = KeyBinding("g", "graph", lambda scene: scene.actions.open(graph_modal(entry_id, entry_modal)))
    timeline = KeyBinding(
        "t", "timeline", lambda scene: scene.actions.open(timeline_modal("Confidence", history))
    )
    # A sheet takes `g` for its selected link, but throughout the Grimoire it is the graph.
    own = [replace(graph, shown="")]
    tabs = {
        "Content": _content,
        "Confidence": _confidence,
        "Provenance": _provenance,
        "Links": _links(),
        "Usage": _usage,
    }
    return Modal(
        "Entry",
        {
            name: whole(name, sheet(partial(blocks, tab), [*own, *[timeline] * (tab is _confidence)]))
            for name, tab in tabs.items()
        },
        buttons=[*entry_keys(lambda scene: look_up(scene, entry_id)[0]), graph],
        topic=f"entry:{entry_id}",
        name=lambda scene: look_up(scene, entry_id)[0].title,
    )
