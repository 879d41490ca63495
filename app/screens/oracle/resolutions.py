"""The latest predictions to meet their outcomes, newest first."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.panes.pane import Modal, Scene
from app.panes.sheets import Block, Fact, SheetPicture, link, sheet
from app.panes.tables import Column, Table
from app.screens.oracle.category import category_modal
from app.screens.oracle.widgets.pulse import PredictionResolutionPulse
from app.widgets.phosphor import cooled
from golem.oracle.ledger import PredictionRecord
from golem.oracle.queries import Resolutions


def figure(value: float | None) -> str:
    """Formats a number with enough digits to tell a prediction from its outcome."""
    if value is None or abs(value) >= 1e6:
        return words.compact(value)
    return words.number(value, 1) if abs(value) >= 1000 else f"{value:.4g}"


def outcome(forecast: PredictionRecord) -> Span:
    return Span("✓", inks.SUCCESS) if forecast.hit else Span("✗", inks.ROSE_BRIGHT)


def draw_band(canvas: Canvas, scaled: float | None, hit: bool | None) -> None:
    """Draws the stated interval in the middle half, and a dot where the truth fell."""
    row = canvas.part(height=1)
    if scaled is None or row.width < 7:
        return
    quarter = row.width // 4
    row.fill("─", inks.GHOST, 0)
    row.part(quarter, 0, row.width - 2 * quarter).fill("━", inks.ROSE_EMBER, 0)
    x = round((min(max(scaled, -1), 1) + 1) / 2 * (row.width - 1))
    glyph = "●" if abs(scaled) <= 1 else "▸" if scaled > 0 else "◂"
    row.put(x, 0, glyph, inks.SUCCESS if hit else inks.ROSE_BRIGHT)


def _draw_pulse(canvas: Canvas, forecast: PredictionRecord, scene: Scene) -> None:
    PredictionResolutionPulse(forecast.pulse or 0, forecast.at).draw(canvas, scene)


class RecentResolutions(Table[PredictionRecord]):
    noun = "prediction"
    empty = "No prediction has been resolved yet."
    columns = (
        Column[PredictionRecord]("", 1, draw=_draw_pulse),
        Column[PredictionRecord]("Time", 12, lambda f, s: Span(s.time(f.at), inks.LABEL), spare=1),
        Column[PredictionRecord]("Category", 10, lambda f, s: Span(f.category, cooled(inks.ROSE, f.at, s))),
        Column[PredictionRecord]("Sure", 4, lambda f, _: words.percent(f.confidence), align="right", spare=2),
        Column[PredictionRecord]("Predicted", 9, lambda f, _: figure(f.predicted), align="right"),
        Column[PredictionRecord](
            "Actual", 9, lambda f, s: Span(figure(f.actual), cooled(inks.BRIGHT, f.at, s)), align="right"
        ),
        Column[PredictionRecord](
            "Interval", 8, draw=lambda c, f, _: draw_band(c, f.scaled, f.hit), grow=1, spare=3
        ),
        Column[PredictionRecord]("", 1, lambda f, _: outcome(f)),
    )

    def items(self, scene: Scene) -> Sequence[PredictionRecord]:
        found = scene.need(Resolutions(limit=self.limit), "its predictions")
        scene.dated(found[0].at if found else None)
        return found

    def filters(self, scene: Scene) -> Mapping[str, Callable[[PredictionRecord], object]]:
        return {"misses": lambda one: not one.hit, "hits": lambda one: one.hit}

    def opens(self, item: PredictionRecord, scene: Scene) -> Modal | None:
        return Modal.of(f"Prediction {item.id}", sheet(lambda later: particulars(item, later)), rows=15)


def particulars(forecast: PredictionRecord, scene: Scene) -> Iterator[Block]:
    yield Fact("Category", forecast.category, opens=lambda _: category_modal(forecast.category))
    yield Fact("Resolved", scene.date(forecast.at))
    yield link(scene, "Tick", "tick", forecast.tick)
    yield Fact("Regime", words.word(forecast.regime))
    interval = f"{figure(forecast.low)} to {figure(forecast.high)}, {words.percent(forecast.confidence)} sure"
    yield Fact("Predicted", f"{figure(forecast.predicted)} ({interval})")
    yield Fact("Actual", f"{figure(forecast.actual)} {outcome(forecast).text}", outcome(forecast).ink)
    yield Fact("Residual", figure(forecast.residual))
    yield SheetPicture(2, lambda canvas, _: draw_band(canvas.part(0, 1), forecast.scaled, forecast.hit))
