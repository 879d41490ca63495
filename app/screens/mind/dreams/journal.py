"""The Journal of past dreams, and the modal for one of them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Modal, Scene, Unavailable, whole
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, SheetPicture, link, sheet
from app.screens.mind.common_drawing import known_facts
from app.screens.mind.dreams.frames import Imagination, ReplayStrip
from app.screens.mind.dreams.hypotheses import Hypotheses
from app.screens.mind.dreams.known_dreams import DreamCache, KnownDream, phase_look, recall
from app.screens.mind.dreams.pictures import draw_course, length_of, phase_pips

_VERDICTS: Final = {"playbook": "To the Playbook", "staged": "Staged", "discarded": "Let go"}


def replay_key(dream_id: str) -> KeyBinding:
    def enter(scene: Scene) -> None:
        if (modal := scene.actions.modal_for("replay", dream_id)) is None:
            raise Unavailable("This dream can't be replayed.")
        scene.actions.open(modal)

    return KeyBinding("r", "replay", enter)


def _summary(dream_id: str, scene: Scene) -> Iterator[Block]:
    night, dream = recall(scene, dream_id)
    yield from (Prose(night.title, inks.BONE, BOLD), BLANK)
    yield SheetPicture(5, lambda canvas, _: draw_course(canvas, dream, scene), grows=True)
    yield BLANK
    yield from known_facts(
        Fact("Began", scene.date(night.started_at)),
        Fact("Length", length_of(night.started_at, night.ended_at)),
        Fact("Reached", *phase_look(night.phase)),
        Fact("Brought on by", words.word(night.trigger)),
        Fact("Lucid, on", night.incubated, inks.GOLD),
        Fact("Quality", words.percent(night.quality)),
        Fact("Insights", words.number(night.insights)),
    )
    if dream.crystals:
        yield Heading("What crystallised")
    for crystal in dream.crystals:
        verdict = _VERDICTS.get(crystal.verdict, words.word(crystal.verdict))
        yield link(scene, verdict, "entry", crystal.entry and crystal.entry.id, crystal.text)
    if dream.flashes:
        yield Heading("As it fell asleep")
    yield from (Prose(f"◇ {flash.hypothesis}", inks.DREAM_BRIGHT) for flash in dream.flashes)


def dream_modal(dream_id: str) -> Modal:
    source = partial(recall, dream_id=dream_id)
    tabs = {
        "Summary": whole("Summary", sheet(partial(_summary, dream_id))),
        "Replay": whole("Replay", lambda: ReplayStrip(source)),
        "Imagination": whole("Imagination", lambda: Imagination(source)),
        "Hypotheses": whole("Hypotheses", lambda: Hypotheses(lambda scene: source(scene)[0])),
    }
    return Modal("Dream", tabs, buttons=[replay_key(dream_id)], topic=f"dream:{dream_id}")


class JournalPane(ListPane[KnownDream]):
    noun = "dream"
    empty = "It has not dreamed since we began to listen."
    item_height = 3
    shows_selection = True

    def __init__(self) -> None:
        super().__init__()
        self._diary = DreamCache()

    def items(self, scene: Scene) -> Sequence[KnownDream]:
        return self._diary.read(scene, self.limit)

    def draw_item(self, canvas: Canvas, item: KnownDream, scene: Scene) -> None:
        when = words.moment(item.started_at, scene.zone, "%b %d %H:%M")
        lucid = Span("Lucid · " * bool(item.incubated), inks.GOLD)
        canvas.part(width=canvas.width - 13).line(0, lucid, Span(item.title, inks.BRIGHT))
        canvas.line(0, Span(when, inks.LABEL), align="right")
        name, ink = phase_look(item.phase)
        length = Span(f" · {length_of(item.started_at, item.ended_at)}")
        end = canvas.line(1, *phase_pips(item.phase), Span(f" {name}", ink), length)
        wordy = canvas.width - end > 26
        harvest = (
            *(Span(words.number(item.insights), inks.GOLD), label(" insights  " if wordy else "◆ ")),
            *(Span(str(len(item.ideas)), inks.DREAM_BRIGHT), label(" hypotheses" if wordy else "◇")),
        )
        canvas.part(end + 1).line(1, *harvest, align="right")

    def name_of(self, item: KnownDream) -> str:
        return item.title

    def opens(self, item: KnownDream, scene: Scene) -> Modal:
        return dream_modal(item.id)

    def item_keys(self, item: KnownDream, scene: Scene) -> Sequence[KeyBinding]:
        return [replay_key(item.id)]

    def filters(self, scene: Scene) -> Mapping[str, Callable[[KnownDream], object]]:
        return {"with insights": lambda night: night.insights, "lucid": lambda night: night.incubated}

    def sorts(self) -> Mapping[str, Callable[[KnownDream], Any]]:
        return {
            "quality": lambda night: -(night.quality or 0),
            "length": lambda night: night.started_at - (night.ended_at or night.started_at),
        }
