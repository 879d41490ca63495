"""Do its heuristics pay? The audits, and the four commands that act on one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Final, Literal

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import ROUNDED, Canvas, Span, label
from app.canvas.cells import BOLD
from app.canvas.dots import Dots
from app.canvas.text import wrap
from app.panes.pane import KeyBinding, Modal, Scene, Unavailable, whole
from app.panes.send_order import act, obstacle
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, Sheet, SheetPicture, link
from app.panes.specs import Command, CommandError
from app.screens.oracle.record import DrillDownList
from app.screens.oracle.widgets import audit_card
from golem.extension.grimoire import Playbook
from golem.extension.knowledge_edits import JudgeHeuristic
from golem.extension.oracle import HeuristicAudit, Reviews
from golem.state import Entry

Verdict = Literal["promote", "demote", "retire", "investigate"]

WHAT: Final = "its audits of heuristics"
VERDICT_KEYS: Final[dict[Verdict, str]] = {"promote": "p", "demote": "d", "retire": "x", "investigate": "i"}
_HELP: Final = {
    "promote": "Have the Golem lean harder on a heuristic",
    "demote": "Have the Golem lean less on a heuristic",
    "retire": "Have the Golem stop following a heuristic",
    "investigate": "Open a heuristic's record, and have the Golem re-examine it",
}


def _promotions(scene: Scene, rule: str | None = None) -> list[Entry]:
    named = (entry for entry in scene.state.learning if entry.fields.get("heuristic_id"))
    return [entry for entry in named if rule in (None, entry.fields["heuristic_id"])]


def audits_of(scene: Scene) -> Sequence[HeuristicAudit]:
    """The audits of heuristics. A plain Golem sends only its verdicts, as they change."""
    if reviews := scene.get(Reviews()):
        return reviews.audits
    texts = {one.id: one.summary for one in scene.state.knowledge}
    heard = {
        str(one.fields["heuristic_id"]): one.fields.get("new_recommendation") for one in _promotions(scene)
    }
    if not heard:
        raise scene.lacking(scene.read(Reviews()), WHAT)
    return [
        HeuristicAudit(
            id=rule, text=texts.get(rule) or "", recommendation=str(verdict or "insufficient_data")
        )
        for rule, verdict in reversed(heard.items())
    ]


def _verdict_keys(rule: str) -> list[KeyBinding]:
    return [
        KeyBinding(key, verdict, partial(act, action=JudgeHeuristic(heuristic_id=rule, verdict=verdict)))
        for verdict, key in VERDICT_KEYS.items()
    ]


class Audits(DrillDownList[HeuristicAudit]):
    noun = "heuristic"
    empty = "It has no heuristics to audit."

    def items(self, scene: Scene) -> Sequence[HeuristicAudit]:
        return audits_of(scene)

    def height_of(self, item: HeuristicAudit, scene: Scene) -> int:
        return audit_card.ROWS + 1 if scene.read(Reviews()).value else 1

    def draw_item(self, canvas: Canvas, item: HeuristicAudit, scene: Scene) -> None:
        audit_card.HeuristicAuditCard(item).draw(canvas, scene)

    def filters(self, scene: Scene) -> Mapping[str, Callable[[HeuristicAudit], object]]:
        verdicts = audit_card.VERDICT_INKS
        return {name: partial(lambda name, one: one.recommendation == name, name) for name in verdicts}

    def sorts(self) -> Mapping[str, Callable[[HeuristicAudit], Any]]:
        return {"loss": lambda one: one.average_pnl_usd or 0, "win rate": lambda one: -(one.win_rate or 0)}

    def item_keys(self, item: HeuristicAudit, scene: Scene) -> Sequence[KeyBinding]:
        return _verdict_keys(item.id)

    def opens(self, item: HeuristicAudit, scene: Scene) -> Modal | None:
        return self.inside(audit_modal(item.id))


def _draw_text(audit: HeuristicAudit, canvas: Canvas, scene: Scene) -> None:
    canvas.box(inks.ROSE_DIM, ROUNDED)
    canvas.text(2, 0, f" {audit.id} ", inks.ROSE_BRIGHT, BOLD)
    inner = canvas.inset(2, 1)
    y = inner.prose(0, f"“{audit.text}”" if audit.text else "We have not heard its words.", inks.BRIGHT)
    created = Span(words.moment(audit.created_at, scene.zone, "%F"))
    inner.line(
        y, label("Created "), created, label("  Audits survived "), Span(words.number(audit.audits_survived))
    )


def _draw_citations(audit: HeuristicAudit, canvas: Canvas, scene: Scene) -> None:
    """Draws how densely a heuristic was cited, and below that what each citation earned."""
    times, profits = np.array([(point.at, point.value) for point in audit.citations]).T
    top = words.money(float(np.abs(profits).max()), signed=True)
    plot = canvas.part(max(len(top), 5) + 1, 0, None, canvas.height - 1)
    places = (times - times[0]) / (max(scene.now, times[-1]) - times[0] or 1)
    canvas.line(0, label("cited"))
    counts = np.bincount(np.rint(places * max(plot.width - 1, 0)).astype(int), minlength=plot.width)
    for x, count in enumerate(counts.tolist()):
        plot.put(
            x,
            0,
            *(
                ("●", inks.ramp((inks.ROSE_DIM, inks.BONE), count / counts.max()))
                if count
                else ("·", inks.GHOST)
            ),
        )
    canvas.text(0, 2, top, inks.LABEL)
    canvas.text(0, plot.height - 1, top.replace("+", "-"), inks.LABEL)
    dots = Dots(plot.part(0, 2))
    middle, xs = (dots.height - 1) / 2, places * (dots.width - 1)
    dots.segments(0, middle, dots.width - 1, middle, inks.DIM, every=4)
    ends = middle * (1 - profits / (np.abs(profits).max() or 1))
    dots.segments(xs, middle, xs, ends, np.where(profits > 0, inks.SUCCESS, inks.ROSE_BRIGHT))
    dots.flush()
    foot = canvas.part(plot.left - canvas.left, plot.height)
    foot.text(0, 0, scene.time(times[0]), inks.LABEL)
    foot.line(0, label("now"), align="right")


class AuditSheet(Sheet):
    def __init__(self, rule: str) -> None:
        super().__init__(self._page_of)
        self._rule, self._width = rule, 60

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self._width = canvas.width
        super().draw(canvas, scene)

    def _page_of(self, scene: Scene) -> Iterator[Block]:
        audit = next((one for one in audits_of(scene) if one.id == self._rule), None)
        if audit is None:
            raise Unavailable(f"There is no audit of {self._rule}.", "It may have left the Playbook.")
        yield SheetPicture(len(wrap(f"“{audit.text}”", self._width - 6)) + 3, partial(_draw_text, audit))
        if audit.citations:
            yield Heading(
                f"{words.count(audit.citation_count, 'citation')}, {words.percent(audit.win_rate)} won"
            )
            yield SheetPicture(7, partial(_draw_citations, audit), grows=True)
        verdict = words.word(audit.recommendation).upper()
        yield from (
            BLANK,
            Prose(f"RECOMMENDATION: {verdict}", audit_card.verdict_ink(audit.recommendation), BOLD),
        )
        yield from (Prose(text) for text in (audit.rationale, audit_card.consequence(audit)) if text)
        yield BLANK
        yield from (
            Fact(scene.time(one.at), one.text, inks.TEXT) for one in _promotions(scene, audit.id)[:-4:-1]
        )
        yield link(scene, "Playbook", "heuristic", audit.id)


def audit_modal(rule: str) -> Modal:
    page = whole(rule, partial(AuditSheet, rule))
    return Modal(f"Audit of {rule}", {"": page}, buttons=_verdict_keys(rule), topic=f"heuristic:{rule}")


def _known(scene: Scene) -> dict[str, str]:
    """Each heuristic's words by its id, from wherever we have them."""
    known = {str(entry.fields["heuristic_id"]): "" for entry in _promotions(scene)}
    known |= {one.id: one.summary or "" for one in scene.state.knowledge if one.kind == "heuristic"}
    playbook = scene.read(Playbook()).value
    return {one.id: one.text for one in playbook.heuristics} if playbook else known


def _complete(scene: Scene, _: str) -> list[str]:
    return [f"{rule}  {text}".strip() for rule, text in _known(scene).items()]


def _judge(verdict: Verdict, scene: Scene, line: str) -> None:
    rule, known = next(iter(line.split()), ""), _known(scene)
    if not rule:
        raise CommandError(f"Name a heuristic, as in `{verdict} {next(iter(known), 'ID')}`. Tab completes.")
    if rule not in known and scene.read(Playbook()).value is not None:
        raise CommandError(f"{scene.golem.name}'s Playbook has no heuristic '{rule}'. Tab completes.")
    if verdict == "investigate":
        scene.actions.open(audit_modal(rule))
        if obstacle(scene, JudgeHeuristic):
            return
    act(scene, JudgeHeuristic(heuristic_id=rule, verdict=verdict))


COMMANDS: Final = [
    Command(verdict, _HELP[verdict], partial(_judge, verdict), argument="HEURISTIC", complete=_complete)
    for verdict in VERDICT_KEYS
]


def run_typed(scene: Scene, line: str, taken: Callable[[], object]) -> bool:
    """Runs a line typed in the COMMAND console. False if it is none of these commands."""
    name, _, argument = line.partition(" ")
    command = next((command for command in COMMANDS if command.name == name), None)
    if command is not None:
        try:
            command.run(scene, argument)
        except CommandError as error:
            scene.actions.toast(str(error).removesuffix(" Tab completes."), bad=True)
        else:
            taken()
    return command is not None
