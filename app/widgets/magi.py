"""The three MAGI and how they voted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import DASHED, SINGLE, Canvas, Span, label
from app.canvas.cells import BOLD, DECAYS
from app.widgets.moment import Moment
from golem.extension.events import Vote
from golem.values import Phase

BOX_WIDTH: Final = 14
BOX_ROWS: Final = 3
CYCLING_SECONDS: Final = 1.2
HOLD_SECONDS: Final = 5.0
_SIGNS: Final = {"approve": "●", "reject": "✕", "abstain": "○"}


@dataclass(frozen=True)
class MagiPanel:
    """Boxes where there is room, and else a row each. The light cycles; the votes always read as cast."""

    votes: Sequence[Vote]
    approved: bool
    at: float | None = None

    def draw(self, canvas: Canvas, moment: Moment) -> None:
        age = HOLD_SECONDS if self.at is None or moment.still else moment.now - self.at
        cycling = age < CYCLING_SECONDS and not moment.gentle
        lit = moment.every(0.4) % max(len(self.votes), 1) if cycling else None
        if age < HOLD_SECONDS:
            moment.again_in(HOLD_SECONDS - age)
        width = canvas.width // max(len(self.votes), 1)
        for index, vote in enumerate(self.votes):
            dissents = vote.stance == ("reject" if self.approved else "approve")
            ink = inks.ROSE_BRIGHT if dissents else inks.LABEL if vote.stance == "abstain" else inks.SUCCESS
            if moment.phase is Phase.CONSERVATION and vote.voter.lower() == "caspar":
                ink = inks.mix(ink, inks.LABEL, 0.7)
            verdict = Span(f"{_SIGNS.get(vote.stance, '?')} {vote.stance.upper()}", ink, BOLD)
            if width >= BOX_WIDTH and canvas.height >= BOX_ROWS:
                glowing = lit == index or (not cycling and age < HOLD_SECONDS and not dissents)
                self._draw_box(canvas.part(index * width, 0, width, BOX_ROWS), vote, verdict, glowing, moment)
            else:
                canvas.line(index, label(f"{vote.voter.upper():<11}"), verdict)
                canvas.part(22).line(index, Span(words.percent(vote.confidence), inks.LABEL), align="right")

    @staticmethod
    def _draw_box(canvas: Canvas, vote: Vote, verdict: Span, glowing: bool, moment: Moment) -> None:
        settling = moment.phase is Phase.TERMINAL
        canvas.box(inks.fade(verdict.ink, 0 if glowing else 0.6), DASHED if settling else SINGLE)
        canvas.line(0, label(f" {vote.voter.upper()} "), align="centre")
        canvas.line(1, verdict, align="centre")
        if settling:
            canvas.line(2, Span(" settle ", inks.ROSE_DIM, DECAYS), align="centre")
        elif vote.confidence is not None:
            canvas.line(2, Span(f" {words.percent(vote.confidence)} ", inks.LABEL), align="centre")
