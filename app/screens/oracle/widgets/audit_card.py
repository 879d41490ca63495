"""Four rows on one heuristic. When its standing changes, its words rise or sink."""

from dataclasses import dataclass
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.canvas.inks import Ink
from app.canvas.text import fit, width_of
from app.screens.oracle.widgets.style import flickers, leaning, liveliness
from app.spectre.noise import luck
from app.widgets.context import WidgetContext
from app.widgets.gauges import ProbeGauge
from app.widgets.numbers import gain
from golem.extension.oracle import HeuristicAudit

ROWS: Final = 4
ROOMY_WIDTH: Final = 44
MOVE_SECONDS: Final = 1.0
SETTLE_SECONDS: Final = 2.0
VERDICT_INKS: Final = {"keep": inks.SUCCESS, "demote": inks.ROSE_BRIGHT, "investigate": inks.WARNING}


def verdict_ink(recommendation: str) -> Ink:
    return VERDICT_INKS.get(recommendation, inks.LABEL)


def badge(recommendation: str, moment: WidgetContext) -> Span:
    ink, pleasure = verdict_ink(recommendation), leaning(moment.pleasure)
    if recommendation == "keep" and pleasure > 0:
        ink = inks.mix(ink, inks.BRIGHT, 0.4)
    elif recommendation == "demote" and pleasure < 0 and flickers(moment):
        ink = inks.ALARM
    return Span(recommendation.removesuffix("_data").upper(), ink, BOLD)


def consequence(audit: HeuristicAudit) -> str:
    if audit.weekly_savings_usd is not None:
        return f"Demoting it would save about {words.money(audit.weekly_savings_usd)} a week"
    if audit.boost is not None:
        return f"Recalled {audit.boost:.2f}× as readily"
    known = {"insufficient_data": "Too few citations to judge", "investigate": "The evidence is mixed"}
    known |= {"demote": "It is recalled less readily"}
    return known.get(audit.recommendation, "")


@dataclass(frozen=True)
class HeuristicAuditCard:
    audit: HeuristicAudit

    def draw(self, canvas: Canvas, moment: WidgetContext) -> None:
        audit, tag = self.audit, badge(self.audit.recommendation, moment)
        # The id is what `:promote` takes, but the words come first where room is short.
        named = canvas.width >= ROOMY_WIDTH or not audit.text
        start = canvas.line(0, Span(f"{audit.id} " * named, inks.LABEL))
        canvas.line(0, tag, align="right")
        gap = "  " if canvas.width >= ROOMY_WIDTH else " "
        figures = [label("cited "), Span(words.number(audit.citation_count))]
        figures += [label(f"{gap}wins "), Span(words.percent(audit.win_rate))]
        canvas.line(1, *figures, label(f"{gap}mean "), gain(audit.average_pnl_usd))
        gauge = ProbeGauge(audit.win_rate, 0.5, scale=1.0, ink=verdict_ink(audit.recommendation))
        gauge.draw(canvas.part(0, 2), moment)
        canvas.text(0, 3, consequence(audit), inks.LABEL)
        self._draw_words(canvas.part(start, 0, canvas.width - start - width_of(tag.text) - 1), moment)

    def _draw_words(self, canvas: Canvas, moment: WidgetContext) -> None:
        verdict, text = self.audit.recommendation, fit(self.audit.text, canvas.width)
        previous, age = moment.change(("audit", self.audit.id), verdict)
        moving = previous is not None and verdict in ("keep", "demote") and liveliness(moment) > 0
        rising = verdict == "keep"
        if not moving or age >= MOVE_SECONDS + SETTLE_SECONDS:
            canvas.text(0, 0, text, inks.ROSE)
        elif age >= MOVE_SECONDS:
            moment.again_in(MOVE_SECONDS + SETTLE_SECONDS - age)
            canvas.text(0, 0, text, inks.SUCCESS if rising else inks.ROSE_DIM)
        else:
            moment.again_in(1 / 12)
            x, share = 0, age / MOVE_SECONDS
            ink = inks.BONE if rising else inks.mix(inks.ROSE, inks.ROSE_DIM, share)
            # The figures stay in front: the letters pass only through what is blank.
            for index, character in enumerate(text):
                gone = min(share * (1 + 1.5 * luck(index)), 1)
                y = round((ROWS - 1) * (1 - gone if rising else gone))
                if y == 0 or (y < canvas.height and x < canvas.width and canvas.is_blank(x, y)):
                    canvas.text(x, y, character, ink)
                x += width_of(character)
