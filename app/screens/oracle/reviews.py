"""The day and the week in review. The figures are ours; the Golem's are shown where they differ."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.pane import Scene
from app.screens.oracle.record import report_of
from app.screens.oracle.widgets.style import TRENDS, accuracy_ink, ece_ink, samples
from app.widgets.bars import bar, stacked_bar
from app.widgets.numbers import gain
from golem.extension.oracle import DailyReview, Reviews
from golem.oracle.report import PeriodScore, Scores
from golem.state import Accuracy

WHAT: Final = "its reviews"
WORDS_ROWS: Final = 12
PICTURED_FROM: Final = 90  # columns


def _change(change: float | None, suffix: str = "") -> list[Span]:
    if change is None:
        return []
    arrow = TRENDS[(change >= 0.005) - (change <= -0.005)]
    return [Span(f" {arrow.text}{abs(change):.0%}", arrow.ink), label(suffix)]


def _standing(name: str, scores: Scores) -> list[Span]:
    today, before = scores.day.accuracy, scores.day_before.accuracy
    figure = Span(f"{words.percent(today)}", accuracy_ink(today))
    change = _change(None if today is None or before is None else today - before, " on the day")
    size = Span(f" of {samples(scores.day.size)}", inks.LABEL)
    return [label(f"{name:<7}"), Span(f"{scores.name} ", inks.BRIGHT), figure, size, *change]


def _figures(day: PeriodScore, own: DailyReview | None) -> Iterator[list[Span]]:
    yield [
        *(label("Resolved "), Span(samples(day.size), inks.BRIGHT)),
        *(label("  Right "), Span(words.percent(day.accuracy), inks.BONE, BOLD)),
        *(label("  ECE "), Span(words.number(day.ece, 3), ece_ink(day.ece))),
    ]
    claim = Accuracy(own.at, accuracy_7d=own.accuracy, calibration_ece=own.ece) if own else None
    if own and Scores(week=day).disputed(claim) != (None, None):
        theirs = f"{words.number(own.predictions)}, {words.percent(own.accuracy)}, {words.number(own.ece, 3)}"
        yield [Span(f"It says {theirs}", inks.GOLD)]


def _draw_categories(canvas: Canvas, categories: Sequence[Scores]) -> None:
    pitch = 2 if canvas.height >= 2 * len(categories) - 1 else 1
    for index, scores in enumerate(categories):
        row, accuracy = canvas.part(0, index * pitch, None, 1), scores.day.accuracy
        row.part(width=10).text(0, 0, scores.name)
        bar(row.part(11, 0, row.width - 16), accuracy, accuracy_ink(accuracy))
        row.line(0, Span(words.percent(accuracy), accuracy_ink(accuracy)), align="right")


def draw_daily(canvas: Canvas, scene: Scene) -> None:
    report, reviews = report_of(scene), scene.get(Reviews())
    own, gap = reviews.daily if reviews else None, int(canvas.height >= 10)
    scene.footnote = (
        Span(f"24 hours to {words.moment(report.last_at, scene.zone, '%F %H:%M')}", inks.LABEL),
    )
    if (rows := canvas.height - WORDS_ROWS) >= len(report.categories):
        _draw_categories(canvas.part(0, WORDS_ROWS, None, rows), report.categories)
        canvas = canvas.part(height=WORDS_ROWS - 1)
    elif canvas.width >= PICTURED_FROM:
        _draw_categories(canvas.part(canvas.width * 3 // 5 + 3), report.categories)
        canvas = canvas.part(width=canvas.width * 3 // 5)
    ranked = sorted((one for one in report.categories if one.day.size), key=lambda one: one.day.accuracy or 0)
    lines = [*_figures(report.whole.day, own), *[[Span("")]] * gap]
    lines += [_standing("Best", ranked[-1]), _standing("Worst", ranked[0])] if ranked else []
    for y, spans in enumerate(lines):
        canvas.line(y, *spans)
    y = len(lines) + gap
    if own is None:
        canvas.prose(
            y, scene.lacking(scene.read(Reviews()), "its gate or its own review").headline, inks.LABEL
        )
        return
    if own.blocked is not None:
        blocked = [label("Gate   "), Span(f"{own.blocked:,}", inks.BRIGHT), Span(" blocked")]
        saved = [] if own.saved_usd is None else [Span(", net "), gain(own.saved_usd)]
        canvas.line(y, *blocked, *saved)
        y += 1
        if own.blocked and own.blocked_profitable is not None and canvas.height > y + 2:
            spared, missed = own.blocked - own.blocked_profitable, own.blocked_profitable
            told = (
                Span(f"{spared} would have lost", inks.SUCCESS),
                Span(f", {missed} gained ", inks.ROSE_BRIGHT),
            )
            end = canvas.spans(7, y, told)
            stacked_bar(canvas.part(end, y, None, 1), [(spared, inks.SUCCESS), (missed, inks.ROSE_DIM)], "━")
            y += 1
    if own.notable:
        canvas.line(y + gap, label("Note"))
        canvas.part(7).prose(y + gap, own.notable)


def draw_weekly(canvas: Canvas, scene: Scene) -> None:
    week, reviews = report_of(scene).whole.week, scene.get(Reviews())
    own = reviews.weekly if reviews else None
    spans = [Span(f"Week {own.week}  " if own else "", inks.BRIGHT), label("Accuracy ")]
    spans += [
        Span(words.percent(week.accuracy), accuracy_ink(week.accuracy)),
        *_change(own.accuracy_change if own else None),
    ]
    if own is not None:
        spans += [label("  Dream yield "), Span(words.percent(own.dream_yield), inks.DREAM_BRIGHT)]
        settled = "  Corrector settled in " if canvas.width >= 68 else "  Settled in "
        spans += [label(settled), Span(words.number(own.converged), inks.BRIGHT)]
    canvas.line(0, *spans)
    if reviews is None:
        canvas.text(0, 1, scene.lacking(scene.read(Reviews()), WHAT).headline, inks.LABEL)
        return
    closed = reviews.retrospectives
    regrets = [one.regret_usd for one in closed if one.regret_usd is not None]
    gaps = [abs(one.exited_at - one.best_exit_at) for one in closed if one.best_exit_at is not None]
    canvas.line(
        1,
        Span(words.count(len(closed), "position"), inks.BRIGHT),
        *(
            label(" reviewed  Mean regret "),
            Span(words.money(fmean(regrets) if regrets else None), inks.BRIGHT),
        ),
        *(label("  Exit gap "), Span(words.duration(fmean(gaps) if gaps else None), inks.BRIGHT)),
    )
