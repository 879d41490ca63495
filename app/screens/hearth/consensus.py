"""The MAGI: their latest vote, and the history of all."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.layout import Rows
from app.panes.lists import ListPane
from app.panes.pane import Modal, Scene, Slot, Unavailable, drawing
from app.screens.hearth.tick_modal import tick_modal
from app.widgets.gauges import ProbeGauge
from app.widgets.magi import BOX_ROWS, BOX_WIDTH, MagiPanel, verdict_of
from app.widgets.phosphor import tier_ink
from golem.extension.events import Consensus
from golem.extension.hearth import ConsensusHistory
from golem.queries import Status

RECENT_VOTES: Final = ConsensusHistory(limit=12)


def _verdict(ballot: Consensus) -> Span:
    return Span(
        ballot.verdict.upper(), inks.SUCCESS if ballot.verdict == "approved" else inks.ROSE_BRIGHT, BOLD
    )


def _signs(ballot: Consensus) -> list[Span]:
    verdicts = (verdict_of(vote, ballot.verdict == "approved") for vote in ballot.votes)
    return [verdict._replace(text=verdict.text[:2]) for verdict in verdicts]


def draw_magi(canvas: Canvas, scene: Scene) -> None:
    answer = scene.read(RECENT_VOTES)
    if answer.value is None or not answer.value.items:
        _draw_gate(canvas, scene, answer.status)
        return
    ballot, *earlier = answer.value.items
    scene.dated(ballot.at)
    boxed = canvas.width >= BOX_WIDTH * len(ballot.votes)
    rows = BOX_ROWS if boxed else len(ballot.votes)
    if canvas.height < rows:
        canvas.line(0, *_signs(ballot), _verdict(ballot))
        canvas.text(0, 1, ballot.proposal)
        return
    scene.footnote = (_verdict(ballot),)
    top = int(canvas.height > rows)
    if top:
        canvas.text(0, 0, ballot.proposal, inks.BRIGHT)
    MagiPanel(ballot.votes, ballot.verdict == "approved", ballot.at).draw(
        canvas.part(0, top, None, rows), scene
    )
    for y, past in zip(range(top + rows + 1, canvas.height), earlier, strict=False):
        canvas.line(y, Span(f"{scene.time(past.at)}  ", inks.LABEL), *_signs(past), Span(f" {past.proposal}"))


def _draw_gate(canvas: Canvas, scene: Scene, status: Status) -> None:
    """Without votes, what is known of its last decision: how surprised it was, and how hard it thought."""
    tick = next((tick for tick in reversed(scene.state.ticks) if tick.tier), None)
    note = {Status.UNSUPPORTED: "no votes reported", Status.READY: "no vote yet"}.get(status, "votes unknown")
    note = "no past of votes" if scene.in_past else note
    if tick is None:
        raise Unavailable(f"{note.capitalize()}.")
    scene.dated(tick.at)
    scene.footnote = (Span(note, inks.LABEL),)
    canvas.line(
        0, Span(f"T{tick.tier} ", tier_ink(tick.tier), BOLD), Span(tick.action or "no action", inks.BRIGHT)
    )
    start = canvas.line(1, label("surprise "), Span(f"{words.number(tick.pe, 2)} "))
    ProbeGauge(tick.pe, tick.threshold, ink=inks.ROSE).draw(canvas.part(start, 1), scene)
    canvas.prose(2, (tick.rationale or "").replace("_", " "), inks.LABEL)


class ConsensusList(ListPane[Consensus]):
    noun = "vote"
    empty = "The MAGI have not voted yet."
    shows_selection = True

    def items(self, scene: Scene) -> Sequence[Consensus]:
        return scene.need(ConsensusHistory(limit=self.limit), "its votes").items

    def id_of(self, item: Consensus) -> Hashable:
        return item.tick

    def topic_of(self, item: Consensus) -> str:
        return f"tick:{item.tick}"

    def draw_item(self, canvas: Canvas, item: Consensus, scene: Scene) -> None:
        when = Span(f"{scene.time(item.at)}  ", inks.LABEL)
        canvas.line(0, when, *_signs(item), Span(" "), _verdict(item), Span(f"  {item.proposal}"))

    def opens(self, item: Consensus, scene: Scene) -> Modal:
        return tick_modal(item.tick)

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Consensus], object]]:
        return {
            "split": lambda ballot: len({vote.stance for vote in ballot.votes}) > 1,
            "approved": lambda ballot: ballot.verdict == "approved",
            "rejected": lambda ballot: ballot.verdict == "rejected",
        }


def _draw_reasons(canvas: Canvas, scene: Scene) -> None:
    ballot = scene.pane("Votes", ConsensusList).selected(scene)
    scene.watch("ballot", lambda: scene.pane("Votes", ConsensusList).selected(scene))
    if ballot is None:
        raise Unavailable("No vote is selected.")
    width = canvas.width // max(len(ballot.votes), 1)
    MagiPanel(ballot.votes, ballot.verdict == "approved").draw(canvas.part(height=BOX_ROWS), scene)
    for index, vote in enumerate(ballot.votes):
        if width >= BOX_WIDTH:
            canvas.part(index * width + 1, BOX_ROWS, width - 2).prose(0, vote.reason, align="centre")
        else:
            canvas.line(BOX_ROWS + index, label(f"{vote.voter}: "), Span(vote.reason))


def consensus_modal(scene: Scene) -> Modal:
    layout = Rows(Slot("Votes", ConsensusList), Slot("Reasons", drawing(_draw_reasons), rows=8))
    return Modal("Consensus History", {"": layout})
