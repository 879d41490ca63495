"""One rule of the Playbook: where we read it from, its modal, and what an owner can do to it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Final, Literal

from app import words
from app.canvas import inks
from app.canvas.canvas import Span, label
from app.panes.comparison import comparison
from app.panes.fields import TextField
from app.panes.forms import form
from app.panes.lists import PAGE
from app.panes.pane import Element, KeyBinding, Modal, ModalKind, Scene, Unavailable, whole
from app.panes.send_order import act
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, SheetPicture, link, sheet
from app.screens.mind.common_drawing import figure_picture, happenings, readings_chart, references
from app.screens.mind.grimoire.edits import confidence_form
from app.screens.mind.grimoire.known import KnownEntry, look_up
from app.screens.mind.grimoire.screen import Entries
from app.widgets.memo import DerivedValue
from golem.extension import knowledge_edits as edits
from golem.extension.base import Action
from golem.extension.grimoire import Heuristic, Playbook, PlaybookText
from golem.history import Learned, LogPage
from golem.state import Knowledge

STANDING_INKS: Final = {
    "active": inks.SUCCESS,
    "demoted": inks.WARNING,
    "investigating": inks.COOL,
    "retired": inks.ROSE_BRIGHT,
}


@dataclass(frozen=True)
class PlaybookRule:
    id: str
    section: str
    text: str
    confidence: float | None
    state: str
    added_at: float | None
    whole: Heuristic | None = None


def _written(text: PlaybookText) -> Sequence[PlaybookRule]:
    return [
        PlaybookRule(h.id, h.section, h.text, h.confidence, h.state, h.added_at, h) for h in text.heuristics
    ]


def _from_events(rows: LogPage[Knowledge]) -> Sequence[PlaybookRule]:
    def rule(heard: Knowledge) -> PlaybookRule:
        state = "demoted" if heard.change == "demoted" else "active"
        section = heard.category or "As its events told them"
        return PlaybookRule(heard.id, section, heard.summary or heard.id, heard.confidence, state, heard.at)

    return sorted(map(rule, rows.items), key=lambda rule: rule.section)


def playbook_of(scene: Scene) -> PlaybookText | None:
    """Returns None for a Golem that does not serve it, whose events must do instead."""
    return scene.get_loaded(Playbook(), "its Playbook")


class PlaybookRules:
    def __init__(self) -> None:
        self._written, self._from_events = DerivedValue(_written), DerivedValue(_from_events)

    def read(self, scene: Scene) -> Sequence[PlaybookRule]:
        if text := playbook_of(scene):
            return self._written(text)
        return self._from_events(scene.need(Learned(category="heuristic", limit=PAGE), "its heuristics"))

    def find(self, rule_id: str, scene: Scene) -> PlaybookRule:
        if found := next((rule for rule in self.read(scene) if rule.id == rule_id), None):
            return found
        known, _ = look_up(scene, rule_id)
        return PlaybookRule(
            known.id, "Not in the Playbook now", known.title, known.confidence, "demoted", known.at
        )


class EvidencePicker(Entries):
    """The Grimoire's own list, in which Enter links an entry to a rule."""

    def __init__(self, rule: PlaybookRule) -> None:
        super().__init__()
        self._rule = rule

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        keys = super().keys(scene)
        if self.typing or (known := self.selected(scene)) is None:
            return keys
        order = edits.LinkHeuristic(heuristic_id=self._rule.id, entry_id=known.id)
        choose = KeyBinding(
            "enter", "link it", lambda s: act(s, order, confirmed=lambda later: later.actions.close())
        )
        return [choose, *(key for key in keys if key.names != "enter")]

    def item_keys(self, item: KnownEntry, scene: Scene) -> Sequence[KeyBinding]:
        return ()


def _edit(rule: PlaybookRule, scene: Scene) -> None:
    field = TextField("Wording", rule.text, lines=5)

    def order() -> Action:
        return edits.EditHeuristic(heuristic_id=rule.id, text=field.value)

    was = (Heading("It now reads"), Prose(rule.text))
    scene.actions.open(form("Edit heuristic", [field], order, lambda _scene, _action: was))


def _set_confidence(rule: PlaybookRule, scene: Scene) -> None:
    def order(value: float) -> Action:
        return edits.SetHeuristicConfidence(heuristic_id=rule.id, confidence=value)

    scene.actions.open(confidence_form(rule.text, rule.confidence, order))


def _link(rule: PlaybookRule, scene: Scene) -> None:
    scene.actions.open(Modal.of("Choose the evidence", lambda: EvidencePicker(rule), ModalKind.GRAPH))


def _judge(verdict: Literal["promote", "retire"], rule: PlaybookRule, scene: Scene) -> None:
    act(scene, edits.JudgeHeuristic(heuristic_id=rule.id, verdict=verdict))


def rule_keys(find: Callable[[Scene], PlaybookRule]) -> list[KeyBinding]:
    def run(edit: Callable[[PlaybookRule, Scene], None], scene: Scene) -> None:
        edit(find(scene), scene)

    return [
        KeyBinding("e", "edit", partial(run, _edit)),
        KeyBinding("c", "confidence", partial(run, _set_confidence)),
        KeyBinding("L", "link", partial(run, _link)),
        KeyBinding("p", "promote", partial(run, partial(_judge, "promote"))),
        KeyBinding("x", "retire", partial(run, partial(_judge, "retire"))),
    ]


def heuristic_modal(rule_id: str) -> Modal:
    find = partial(PlaybookRules().find, rule_id)

    def whole_of(scene: Scene, what: str) -> Heuristic:
        rule = find(scene)
        if rule.whole is None:
            raise Unavailable(f"{rule.section}.") if playbook_of(scene) else scene.unreported(what)
        return rule.whole

    def section(scene: Scene) -> Iterator[Block]:
        rule = find(scene)
        standing = Span(rule.state, STANDING_INKS.get(rule.state, inks.LABEL))
        yield from (Heading(rule.section), Prose(rule.text, inks.BRIGHT), BLANK)
        since = label(f"since {scene.time(rule.added_at)}")
        yield figure_picture(words.number(rule.confidence, 2), [label("CONFIDENCE")], [standing], [since])
        if rule.whole and rule.whole.confidences:
            yield SheetPicture(5, readings_chart(rule.whole.confidences, span=(0, 1)).draw, grows=True)
        yield link(scene, "In the Grimoire", "entry", rule.id)
        if scene.actions.modal_for("audit", rule.id):
            yield link(scene, "Audit", "audit", rule.id, "how it has paid")
        yield from references(scene, "Evidence", rule.whole.evidence if rule.whole else ())

    def validations(scene: Scene) -> Iterator[Block]:
        tests = whole_of(scene, "how a rule was tested").validations
        return happenings(scene, "Validations", tests, "It has not been tested yet.")

    def versions(scene: Scene) -> Iterator[Block]:
        rule = whole_of(scene, "a rule's earlier wordings")
        now = Element("Now", {"wording": rule.text})
        yield from (Heading("Now"), Prose(rule.text, inks.BRIGHT), Heading("Before"))
        for old in rule.versions:
            both = comparison(Element(f"Until {scene.time(old.at)}", {"wording": old.text}), now)
            yield Fact(scene.time(old.at), old.text, inks.DREAM_BRIGHT, partial(_always, both))
        if not rule.versions:
            yield Prose("It has never been reworded.", inks.LABEL)

    tabs = {"Section": section, "Validations": validations, "Versions": versions}
    return Modal(
        "Heuristic",
        {name: whole(name, sheet(blocks)) for name, blocks in tabs.items()},
        buttons=rule_keys(find),
        topic=f"heuristic:{rule_id}",
        name=lambda scene: find(scene).text.partition(". ")[0],
    )


def _always(modal: Modal, _: Scene) -> Modal:
    return modal
