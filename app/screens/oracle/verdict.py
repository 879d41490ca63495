"""Is it predicting well? The answer at a glance."""

from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.pane import Scene
from app.screens.oracle.levels import ladder, level_of, what_is_left
from app.screens.oracle.record import report_of, span_of
from app.screens.oracle.widgets.style import between, ece_dot, ece_ink, samples
from app.spectre.words import aura
from app.widgets.numbers import big_number, big_width
from app.widgets.traces import Horizon
from golem.coherence import coherence_of
from golem.oracle.grades import Grade, Level, accuracy_grade, ece_grade, is_thin
from golem.oracle.report import Scores

HEADLINE_ROWS: Final = 3
FIGURE_INKS: Final = (inks.BONE, inks.WARNING, inks.ROSE_BRIGHT)
AURA_INKS: Final = {"coherent": inks.SUCCESS, "learning": inks.GOLD, "turbulent": inks.ROSE_BRIGHT}


def judgement(scores: Scores) -> Span:
    calibration = scores.calibration
    if calibration.ece is None:
        return Span("no confidence stated", inks.LABEL)
    if is_thin(calibration.size):
        return Span("too early to say", inks.LABEL)
    grade, lean = ece_grade(calibration.ece), calibration.lean or 0
    if grade is not Grade.GOOD and calibration.ece <= calibration.chance:
        return Span("off only by chance", inks.TEXT, BOLD)
    slant = "uneven" if abs(lean) < calibration.ece / 2 else "overconfident" if lean > 0 else "underconfident"
    text = {Grade.GOOD: "well calibrated", Grade.FAIR: f"a little {slant}", Grade.POOR: slant}[grade]
    return Span(text, ece_ink(calibration.ece), BOLD)


def brief_verdict(scores: Scores) -> list[Span]:
    """The headline in one row."""
    ink = FIGURE_INKS[accuracy_grade(scores.accuracy or 0)]
    return [Span(words.percent(scores.accuracy), ink, BOLD), label(" right, "), judgement(scores)]


def draw_headline(canvas: Canvas, scores: Scores) -> None:
    figure = f"{(scores.accuracy or 0) * 100:.0f}"
    ink, width = FIGURE_INKS[accuracy_grade(scores.accuracy or 0)], big_width(figure)
    big_number(canvas.part(0, 0, width, HEADLINE_ROWS), figure, lambda _: ink)
    canvas.put(width, 2, "%", ink)
    beside, ece = canvas.part(width + 3), scores.calibration.ece
    beside.line(0, judgement(scores))
    likely = label(", likely " if beside.width >= 24 else ", ")
    beside.line(1, label("of "), Span(samples(scores.size)), likely, Span(between(scores.interval)))
    beside.line(2, ece_dot(ece), label(" ECE "), Span(words.number(ece, 3)))


def draw_verdict(canvas: Canvas, scene: Scene) -> None:
    report, level = report_of(scene), level_of(scene)
    draw_headline(canvas, report.whole)
    foot = canvas.height - 1
    if level is not None and level is not Level.EXPERT:
        following = Level(level + 1)
        canvas.line(foot, label(f"{following.name}: "), Span(what_is_left(report.whole, following)))
        foot -= 1
    canvas.line(foot, *ladder(level, canvas.width))
    y = HEADLINE_ROWS + (foot > 6)
    if (word := aura(scene.state)) and y < foot:
        score = Span(words.number(coherence_of(scene.state), 2))
        measure = label("  coherence " if canvas.width >= len(word) + 21 else " ")
        canvas.line(y, label("Aura "), Span(word, AURA_INKS.get(word, inks.TEXT)), measure, score)
    if (rows := foot - y - 3) >= 2:
        Horizon([one.accuracy for one in report.whole.timeline]).draw(
            canvas.part(0, y + 2, None, rows), scene
        )
        scene.footnote = (label(f"accuracy over {span_of(report)}"),)
