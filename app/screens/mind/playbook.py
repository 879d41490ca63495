"""MIND Playbook: the rules that a Golem trades by, and how they have changed."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD, ITALIC, STRIKE
from app.canvas.inks import Ink
from app.canvas.text import wrap
from app.panes.layout import Columns
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Modal, Scene, Slot
from app.panes.specs import ScreenSpec, Window
from app.screens.mind.common_drawing import TURN_INKS, age, note
from app.screens.mind.heuristics import (
    STANDING_INKS,
    PlaybookRule,
    PlaybookRules,
    heuristic_modal,
    playbook_of,
    rule_keys,
)
from app.widgets.memo import DerivedValue
from app.widgets.traces import Sparkline
from golem.extension.grimoire import Playbook
from golem.extension.values import Moment, Ref
from golem.state import Entry

NEW_SECONDS: Final = 30
STRUCK_OUT_TICKS: Final = 500
TRACE_WIDTH: Final = 10
MAX_RULE_ROWS: Final = 6
MAX_VERSIONS: Final = 3
CHANGE_GLYPHS: Final = {"promoted": "▲", "demoted": "▼", "retired": "×", "edited": "~"}


def _ink_of(rule: PlaybookRule, scene: Scene) -> Ink:
    """A rule's colour. A new one pulses gold."""
    if rule.state == "retired":
        return inks.LABEL
    left = NEW_SECONDS - (scene.now - (rule.added_at or 0))
    if left <= 0:
        return inks.BRIGHT
    scene.again_in(left)
    pulses = scene.live and not (scene.still or scene.gentle)
    return inks.mix(inks.GOLD, inks.BRIGHT, abs(scene.every(0.5) % 4 - 2) / 3 if pulses else 0)


class Document(ListPane[PlaybookRule]):
    noun = "heuristic"
    empty = "Its Playbook has no heuristics that we know of."

    def __init__(self) -> None:
        super().__init__()
        self.archaeology = False
        self._book = PlaybookRules()
        self._width = 1
        self._openers: set[str] = set()  # the rules that begin a section

    def items(self, scene: Scene) -> Sequence[PlaybookRule]:
        return self._book.read(scene)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        rules, text = self.shown(scene), playbook_of(scene)
        self._width = max(canvas.width - TRACE_WIDTH - 10, 8)
        pairs = zip((None, *rules), rules, strict=False)
        openers = (rule.id for last, rule in pairs if last is None or last.section != rule.section)
        self._openers = set() if self.sort else set(openers)
        top = 0
        if text and canvas.height > 12:
            canvas.line(0, Span(text.title or "PLAYBOOK.md", inks.BONE, BOLD))
            top = 1 + canvas.part(height=3).prose(1, text.preamble * (canvas.height > 24), inks.LABEL, ITALIC)
        revision = text.revision if text else scene.state.cognition.playbook_revisions
        note(scene, f"revision {words.number(revision)}")
        if self.archaeology:
            note(scene, "with old versions", inks.DREAM_BRIGHT)
        super().draw(canvas.part(0, top), scene)

    def _old(self, rule: PlaybookRule) -> Sequence[Moment]:
        return rule.whole.versions[:MAX_VERSIONS] if self.archaeology and rule.whole else ()

    def _lines(self, rule: PlaybookRule) -> int:
        return min(max(len(wrap(rule.text, self._width)), 1 + (rule.state != "active")), MAX_RULE_ROWS)

    def height_of(self, item: PlaybookRule, scene: Scene) -> int:
        return 2 * (item.id in self._openers) + self._lines(item) + len(self._old(item)) + 1

    def draw_item(self, canvas: Canvas, item: PlaybookRule, scene: Scene) -> None:
        if item.id in self._openers:
            canvas.part(canvas.text(0, 0, item.section.upper(), inks.ROSE, BOLD) + 1).rule(0)
            canvas = canvas.part(0, 2)
        ink, rows = _ink_of(item, scene), self._lines(item)
        struck = STRIKE * (item.state == "retired")
        page = canvas.part(0, 0, self._width, rows)
        page.prose(0, item.text, inks.TEXT if ink == inks.BRIGHT else ink, struck)
        # Its first sentence is the rule; the rest is the reason.
        if (gist := item.text.partition(". ")[0]) != item.text and len(wrap(gist, self._width)) < rows:
            page.prose(0, f"{gist}.", ink, struck)
        side = canvas.part(canvas.width - TRACE_WIDTH - 5)
        if item.whole:
            Sparkline(item.whole.confidences).draw(side.part(0, 0, TRACE_WIDTH, 1), scene)
        side.line(0, Span(words.percent(item.confidence), inks.BONE_DIM), align="right")
        if item.state != "active":
            side.line(1, Span(item.state, STANDING_INKS.get(item.state, inks.LABEL)), align="right")
        for y, version in enumerate(self._old(item), rows):
            when = label(f"╰ until {scene.time(version.at)}  ")
            canvas.line(y, when, Span(version.text, inks.DREAM_BRIGHT, ITALIC))

    def name_of(self, item: PlaybookRule) -> str:
        return item.text.partition(". ")[0]

    def record_of(self, item: PlaybookRule) -> Mapping[str, object]:
        return {name: getattr(item, name) for name in ("id", "section", "text", "confidence", "state")}

    def copy_of(self, item: PlaybookRule) -> str:
        return item.id

    def opens(self, item: PlaybookRule, scene: Scene) -> Modal:
        return heuristic_modal(item.id)

    def item_keys(self, item: PlaybookRule, scene: Scene) -> Sequence[KeyBinding]:
        return rule_keys(lambda _: item)

    def filters(self, scene: Scene) -> Mapping[str, Callable[[PlaybookRule], object]]:
        return {
            "in force": lambda rule: rule.state != "retired",
            "in doubt": lambda rule: rule.state in ("demoted", "investigating"),
            "retired": lambda rule: rule.state == "retired",
        }

    def sorts(self) -> Mapping[str, Callable[[PlaybookRule], Any]]:
        return {"confidence": lambda rule: -(rule.confidence or 0), "age": lambda rule: -(rule.added_at or 0)}


def _from_events(events: Sequence[Entry]) -> Sequence[Moment]:
    def change(event: Entry) -> Moment:
        kind = next((kind for kind in CHANGE_GLYPHS if kind in event.type), "edited")
        about = event.fields.get("entry_id")
        ref = Ref(kind="heuristic", id=str(about)) if about else None
        return Moment(at=event.at, text=event.text, tick=event.tick, kind=kind, ref=ref)

    return [change(event) for event in reversed(events) if "curator" not in event.type]


class Diff(ListPane[Moment]):
    noun = "change"
    empty = "No change to its Playbook yet."

    def __init__(self) -> None:
        super().__init__()
        self._heard, self._width = DerivedValue(_from_events), 1

    def items(self, scene: Scene) -> Sequence[Moment]:
        text = playbook_of(scene)
        return text.changes if text else self._heard(scene.state.playbook)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self._width = max(canvas.width - 4, 1)
        super().draw(canvas, scene)

    def height_of(self, item: Moment, scene: Scene) -> int:
        return min(len(wrap(item.text, self._width)), 3) + 2

    def draw_item(self, canvas: Canvas, item: Moment, scene: Scene) -> None:
        ink = TURN_INKS.get(item.kind, inks.DREAM_BRIGHT)
        canvas.line(0, Span(f"{CHANGE_GLYPHS.get(item.kind, '·')} {item.kind or 'changed'}", ink))
        canvas.line(0, Span(age(scene, item.at), inks.LABEL), align="right")
        canvas.part(0, 1, 1).fill("│", inks.GHOST)
        canvas.part(2, 1, None, self.height_of(item, scene) - 2).prose(0, item.text)

    def name_of(self, item: Moment) -> str:
        return item.kind or "change"

    def topic_of(self, item: Moment) -> str | None:
        return f"heuristic:{item.ref.id}" if item.ref else None

    def opens(self, item: Moment, scene: Scene) -> Modal | None:
        if item.ref:
            return heuristic_modal(item.ref.id)
        return None if item.tick is None else scene.actions.modal_for("tick", str(item.tick))

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Moment], object]]:
        def of(kind: str) -> Callable[[Moment], object]:
            return lambda change: change.kind == kind

        return {kind: of(kind) for kind in CHANGE_GLYPHS}


def _toggle_archaeology(scene: Scene) -> None:
    document, text = scene.pane("Document", Document), scene.get(Playbook())
    document.archaeology = not document.archaeology
    if document.archaeology and not (text and any(rule.versions for rule in text.heuristics)):
        scene.actions.toast(f"{scene.golem.name} reports no earlier wording of any rule.")


def _open_pulse(scene: Scene) -> None:
    if modal := scene.actions.modal_for("learning_pulse", ""):
        scene.actions.open(modal)


SCREEN: Final = ScreenSpec(
    Window.MIND,
    3,
    "Playbook",
    Columns(
        Slot(
            "Document",
            Document,
            share=70,
            least=(50, 10),
            help=f"A new rule pulses gold. A retired one stays struck out for {STRUCK_OUT_TICKS} ticks.",
        ),
        Slot("Diff", Diff, share=30, least=(26, 6), help="Promotions, demotions and edits, newest first."),
    ),
    help="The rules that the Golem trades by, each with its confidence over time.",
    keys=[
        KeyBinding("a", "old versions", _toggle_archaeology),
        KeyBinding("B", "Learning Pulse", _open_pulse),
    ],
    has_data=lambda scene: scene.extended or scene.state.playbook or scene.state.cognition.heuristics,
    hint="It lights up with the Golem's first heuristic.",
    news=lambda state: state.cognition.playbook_revisions,
)
