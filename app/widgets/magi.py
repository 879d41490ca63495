"""The three MAGI and how they voted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import DASHED, SINGLE, Canvas, Span, label
from app.canvas.cells import BOLD, DECAYS
from app.canvas.text import fit
from app.widgets.context import WidgetContext
from golem.extension.events import Vote
from golem.values import Phase

SEATS: Final = ("MELCHIOR", "BALTHASAR", "CASPAR")
BOX_WIDTH: Final = 14
BOX_ROWS: Final = 3
CYCLING_SECONDS: Final = 1.2
HOLD_SECONDS: Final = 5.0
_SIGNS: Final = {"approve": "●", "reject": "✕", "abstain": "○"}


def _dissents(vote: Vote, approved: bool) -> bool:
    return vote.stance == ("reject" if approved else "approve")


def verdict_of(vote: Vote, approved: bool) -> Span:
    """A vote's sign and word. The dissenter stands out."""
    ink = inks.ROSE_BRIGHT if _dissents(vote, approved) else inks.SUCCESS if approved else inks.TEXT
    text = f"{_SIGNS.get(vote.stance, '?')} {vote.stance.upper()}"
    return Span(text, inks.LABEL if vote.stance == "abstain" else ink, BOLD)


@dataclass(frozen=True)
class MagiPanel:
    """The three votes, in boxes or else a row each. The light cycles; the votes always read as cast."""

    votes: Sequence[Vote]
    approved: bool
    at: float | None = None

    def draw(self, canvas: Canvas, context: WidgetContext) -> None:
        age = HOLD_SECONDS if self.at is None or context.still else context.now - self.at
        cycling = age < CYCLING_SECONDS and not context.gentle
        lit = context.every(0.4) % max(len(self.votes), 1) if cycling else None
        if age < HOLD_SECONDS:
            context.again_in(HOLD_SECONDS - age)
        width = canvas.width // max(len(self.votes), 1)
        for index, vote in enumerate(self.votes):
            dissents, verdict = _dissents(vote, self.approved), verdict_of(vote, self.approved)
            if context.phase is Phase.CONSERVATION and index == len(SEATS) - 1:
                verdict = verdict._replace(ink=inks.mix(verdict.ink, inks.LABEL, 0.7))
            if width >= BOX_WIDTH and canvas.height >= BOX_ROWS:
                glowing = lit == index or (not cycling and age < HOLD_SECONDS and not dissents)
                self._draw_box(
                    canvas.part(index * width, 0, width, BOX_ROWS), vote, verdict, glowing, context
                )
            else:
                canvas.line(index, label(f"{fit(vote.voter.upper(), 10):<11}"), verdict)
                if canvas.width >= 25:
                    canvas.line(index, Span(words.percent(vote.confidence), inks.LABEL), align="right")

    @staticmethod
    def _draw_box(canvas: Canvas, vote: Vote, verdict: Span, glowing: bool, context: WidgetContext) -> None:
        settling = context.phase is Phase.TERMINAL
        canvas.box(inks.fade(verdict.ink, 0 if glowing else 0.6), DASHED if settling else SINGLE)
        canvas.line(0, label(f" {vote.voter.upper()} "), align="centre")
        canvas.line(1, verdict, align="centre")
        foot = [Span(" settle", inks.ROSE_DIM, DECAYS)] * settling
        if vote.confidence is not None:
            foot.append(Span(f" {words.percent(vote.confidence)}", inks.LABEL))
        if foot:
            canvas.line(2, *foot, Span(" "), align="centre")
