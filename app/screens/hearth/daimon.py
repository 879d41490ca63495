"""The Daimon modal: what it feels now, its slower mood, their history, and its somatic markers."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from statistics import fmean

from msgspec.structs import astuple

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.panes.pane import Modal, Scene, whole
from app.panes.sheets import BLANK, Block, Fact, Heading, SheetPicture, sheet
from app.panes.tables import Column, Table
from app.panes.timelines import timeline
from app.spectre.words import aura, feeling, mortal_feeling
from app.widgets.bars import Breakdown, Portion, signed_bar
from app.widgets.chart import Chart, ChartLine
from app.widgets.numbers import gain_ink
from app.widgets.pad import AXES, PadBars, PadDial, Triple
from golem.extension.hearth import Daimon, SomaticMarker


def _samples(scene: Scene) -> list[tuple[float, str, Triple]]:
    """The time, emotion and PAD of each recent tick."""
    affect = scene.get(Daimon())
    told = [(f.at, f.emotion, astuple(f.pad)) for f in affect.history if f.at and f.pad] if affect else []
    return told or [(t.at, t.emotion or "", astuple(t.pad)) for t in scene.state.ticks if t.pad]


def _draw_face(canvas: Canvas, scene: Scene) -> None:
    mood = scene.state.mood
    pad, baseline = (None if p is None else astuple(p) for p in (mood.pad, mood.personality_baseline))
    width = min(canvas.width // 2, 2 * canvas.height + 6)
    left = canvas.width // 2 - width
    scene.sprite(canvas.part(left, 0, width))
    PadDial(pad, baseline).draw(canvas.part(left + width, 0, width), scene)


def _current(scene: Scene) -> Iterator[Block]:
    state = scene.state
    mood = state.mood
    if mood.pad is None and mood.label is None:
        raise scene.unreported("its mood")
    scene.dated(mood.time_of("pad"))
    yield Fact("Feels", feeling(state), inks.BONE)
    yield Fact("Because", mood.trigger)
    for name, value in (("Beneath it", mortal_feeling(state)), ("Tone", mood.tone), ("Aura", aura(state))):
        if value:
            yield Fact(name, value)
    yield SheetPicture(7, _draw_face, grows=True)
    yield SheetPicture(3, PadBars(None if mood.pad is None else astuple(mood.pad)).draw)


def _mood(scene: Scene) -> Iterator[Block]:
    affect, samples = scene.get(Daimon()), _samples(scene)
    if not samples:
        raise scene.unreported("its mood over time")
    pleasure, arousal, dominance = (fmean(pad[axis] for _, _, pad in samples) for axis in range(3))
    slow = affect.mood if affect else None
    yield Fact("Mood", words.word(slow.emotion) if slow else f"the mean of {len(samples)} ticks", inks.BONE)
    yield BLANK
    yield SheetPicture(
        3, PadBars(astuple(slow.pad) if slow and slow.pad else (pleasure, arousal, dominance)).draw
    )
    if baseline := (affect and affect.baseline) or scene.state.mood.personality_baseline:
        yield Heading("The temperament that it returns to")
        yield SheetPicture(3, PadBars(astuple(baseline)).draw)
    counts = Counter(emotion for _, emotion, _ in samples if emotion).most_common()
    yield Heading(f"Its emotions over {words.count(len(samples), 'tick')}")
    yield SheetPicture(
        len(counts), Breakdown([Portion(words.word(name), n, str(n)) for name, n in counts]).draw
    )


def _history(scene: Scene) -> Chart:
    samples = _samples(scene)
    times = [at for at, _, _ in samples]
    lines = [
        ChartLine(times, [pad[axis] for _, _, pad in samples], ink, name.lower()).broken_at_silences()
        for axis, (name, ink) in enumerate(AXES)
    ]
    return Chart(
        lines, partial(words.number, decimals=2, signed=True), y_span=(-1, 1), levels=[(0, "neutral")]
    )


def _leaning(marker: SomaticMarker, scene: Scene) -> Span:
    valence = round(marker.valence, 2)
    word = "approach" if valence > 0 else "avoid" if valence < 0 else "neutral"
    return Span(f"{valence:+z.2f} {word}", gain_ink(valence))


class Markers(Table[SomaticMarker]):
    noun = "marker"
    empty = "No somatic marker has fired yet."
    columns = (
        Column("Situation", 24, lambda marker, _: marker.situation.replace("_", " "), grow=2),
        Column("", 9, draw=lambda c, m, _: signed_bar(c, m.valence, gain_ink(m.valence)), grow=1, spare=1),
        Column("Gut feeling", 14, _leaning),
        Column("Fired", 5, lambda marker, _: words.number(marker.fired), align="right", spare=2),
        Column("Last", 12, lambda marker, scene: scene.time(marker.last_fired_at), align="right", spare=3),
    )

    def items(self, scene: Scene) -> Sequence[SomaticMarker]:
        if affect := scene.get(Daimon()):
            return affect.markers
        heard = {
            marker.situation: SomaticMarker(
                situation=marker.situation, valence=marker.valence, last_fired_at=marker.at
            )
            for marker in scene.state.markers
            if marker.situation and marker.valence is not None
        }
        return list(heard.values())

    def id_of(self, item: SomaticMarker) -> Hashable:
        return item.situation

    def opens(self, item: SomaticMarker, scene: Scene) -> Modal | None:
        return scene.actions.modal_for(item.ref.kind, item.ref.id) if item.ref else None


def daimon_modal(scene: Scene) -> Modal:
    tabs = {
        "Current": sheet(_current),
        "Mood": sheet(_mood),
        "History": timeline(_history),
        "Somatic": Markers,
    }
    return Modal("Daimon", {title: whole(title, make) for title, make in tabs.items()}, topic="daimon")
