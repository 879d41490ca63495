"""What the trades that the log selects add up to: in all, over time, by period and by group."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from decimal import Decimal
from typing import ClassVar, Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label, spans_width
from app.canvas.cells import BOLD
from app.canvas.text import width_of
from app.panes.pane import KeyBinding, Scene, Unavailable
from app.panes.tables import Column, Table
from app.screens.soma.curves import profit_chart
from app.screens.soma.formatting import KIND_INKS, dim
from app.screens.soma.trade_log import Fields, TradeLog
from app.widgets.bars import Breakdown, Portion, signed_bar, stacked_bar
from app.widgets.chart import Chart
from app.widgets.numbers import BIG_ROWS, big_number, big_width, gain, gain_ink
from golem.amounts import format_amount
from golem.history import Trades
from golem.ledger.export import tally_fields
from golem.ledger.queries import PERIODS, Grouping, Profit, Sums, SumsRow, TradeTotals, period_bounds
from golem.times import day_of

_FIRST_LINES: Final = 40
_NOUNS: Final = {Grouping.REASON: "exit reason", Grouping.ASSET: "pair"}


def _selection(scene: Scene, without: str = "") -> Trades:
    return scene.pane("Log", TradeLog).selection(without=without)


def _sums(scene: Scene, question: TradeTotals) -> Sums:
    answer = scene.read(question)
    if answer.value is None:
        raise scene.lacking(answer, "the sums")
    if not answer.value.totals:
        scene.footnote = _omissions(answer.value)
        raise Unavailable("No trade to sum.")
    return answer.value


def _omissions(sums: Sums) -> tuple[Span, ...]:
    """What a total may lack."""
    notes = [gap.reason for gap in sums.gaps if not gap.at]
    if gaps := len(sums.gaps) - len(notes):
        notes.append(f"{words.count(gaps, 'gap')} in our record")
    if unstated := sum(line.tally.unstated for line in sums.totals):
        notes.append(f"{words.count(unstated, 'exit')} with no result")
    if sums.other_lives:
        notes.append(f"not {sums.other_lives:,} of an earlier life")
    return tuple(Span(note, inks.WARNING) for note in notes)


def realised_profit(scene: Scene) -> Chart:
    units = [line.unit for line in _sums(scene, TradeTotals(_selection(scene), Grouping.KIND)).totals]
    answer = scene.read(Profit(_selection(scene)))
    if answer.value is None:
        raise scene.lacking(answer, "the sums")
    if len(units) > 1:
        scene.footnote = (Span(f"in {units[0] or 'no unit'} only", inks.WARNING),)
    return profit_chart(answer.value, units[0])


def draw_tally(canvas: Canvas, scene: Scene) -> None:
    sums = _sums(scene, TradeTotals(_selection(scene), Grouping.KIND))
    chosen = scene.pane("Log", TradeLog).selection_names()
    scene.footnote = (*([Span(f"only {', '.join(chosen)}", inks.ROSE)] if chosen else []), *_omissions(sums))
    if len(sums.totals) > 1:
        _draw_units(canvas, sums.totals, scene)
        return
    [(_, unit, tally)] = sums.totals
    facts, figure = _ratios(sums.totals[0]), gain(tally.realised, unit)
    if canvas.height >= BIG_ROWS + len(facts) + 2 and big_width(figure.text) <= canvas.width:
        big_number(canvas.part(height=BIG_ROWS), figure.text, lambda _: figure.ink, "left")
        canvas = canvas.part(0, BIG_ROWS)
    end = _draw_total(canvas, 0, sums.totals[0])
    beside = canvas.width - end >= 30
    _draw_score(
        canvas.part(end + 3, 0, None, 1) if beside else canvas.part(0, 1, None, 1), tally.wins, tally.losses
    )
    y = _draw_flowing(canvas, 1 if beside else 2, facts)
    if len(sums.lines) > 1 and canvas.height - y > len(sums.lines):
        portions = [Portion(k, t.trades, f"{t.trades:,}", KIND_INKS.get(k)) for k, _, t in sums.lines]
        Breakdown(portions).draw(canvas.part(0, y + 1), scene)


def _draw_total(canvas: Canvas, y: int, total: SumsRow) -> int:
    figure = gain(total.tally.realised, total.unit)._replace(marks=BOLD)
    return canvas.line(y, figure, label(" from "), Span(words.count(total.tally.trades, "trade")))


def _draw_units(canvas: Canvas, totals: Sequence[SumsRow], scene: Scene) -> None:
    for y, total in enumerate(totals[: canvas.height]):
        _draw_total(canvas, y, total)
    canvas.line(len(totals), dim("Filter the log to a unit for more."))
    if len(totals) > canvas.height:
        scene.footnote += (Span(words.count(len(totals) - canvas.height, "more unit"), inks.WARNING),)


def _draw_score(row: Canvas, wins: int, losses: int) -> None:
    left, right = f"{wins:,} won ", f" {losses:,} lost"
    row.line(0, Span(left, inks.SUCCESS))
    row.line(0, Span(right, inks.ROSE_BRIGHT), align="right")
    between = row.part(len(left), 0, row.width - len(left) - len(right))
    stacked_bar(between, [(wins, inks.SUCCESS), (losses, inks.ROSE_DIM)], "━")


def _ratios(total: SumsRow) -> list[tuple[str, str]]:
    _, unit, tally = total

    def cost(name: str, amount: Decimal | None, count: int) -> tuple[str, str]:
        part = f" on {count:,} of them" if 0 < count < tally.trades else ""
        return name, format_amount(amount, unit) + part

    fees, gas = cost("fees", tally.fees, tally.fee_count), cost("gas", tally.gas, tally.gas_count)
    costs = [one for one, count in ((fees, tally.fee_count), (gas, tally.gas_count)) if count]
    held = [("held", words.duration(tally.mean_held_seconds) + " on average")] if tally.held_count else []
    return [
        *(costs or [("fees and gas", words.UNKNOWN)]),
        ("win rate", words.percent(tally.win_rate)),
        ("profit factor", words.number(tally.profit_factor, 2)),
        ("expectancy", format_amount(tally.expectancy, unit, signed=True)),
        *held,
    ]


def _draw_flowing(canvas: Canvas, y: int, facts: Sequence[tuple[str, str]]) -> int:
    """A row for each where there is room, and else as many to a row as fit. Returns the next free row."""
    if canvas.height - y >= len(facts):
        for name, text in facts:
            canvas.line(y, label(name))
            canvas.line(y, Span(text), align="right")
            y += 1
        return y
    x = 0
    for name, text in facts:
        spans = [label(f"{name} "), Span(text)]
        if x and x + spans_width(spans) > canvas.width:
            x, y = 0, y + 1
        canvas.spans(x, y, spans)
        x += spans_width(spans) + 3
    return y + 1


class _Results(Table[SumsRow]):
    """One line for each group. Enter narrows the log, and so every other pane, to a line's trades."""

    groupings: ClassVar[Sequence[Grouping]]

    def __init__(self) -> None:
        super().__init__()
        self.limit, self.by = _FIRST_LINES, self.groupings[0]
        self._last: tuple[tuple[Trades, Grouping], Sums] | None = None

    def title_of(self, line: SumsRow, scene: Scene) -> str:
        raise NotImplementedError

    def fields_for(self, line: SumsRow, scene: Scene) -> Fields:
        raise NotImplementedError

    def ordered(self, lines: Sequence[SumsRow]) -> Sequence[SumsRow]:
        return lines

    def items(self, scene: Scene) -> Sequence[SumsRow]:
        asked = (_selection(scene, without=self.noun), self.by)
        question = TradeTotals(*asked, scene.zone if self.by in PERIODS else None, self.limit)
        # While more lines load, those that we have stay.
        if scene.read(question).value or not (self._last and self._last[0] == asked):
            self._last = (asked, _sums(scene, question))
        return self.ordered(self._last[1].lines)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        lines = self.shown(scene)
        if (columns := self._columns(lines, scene)) != self.columns:
            self.columns, self._fitted = columns, (-1, ())
        if self._last and self._last[1].more:
            scene.footnote = (dim(f"first {len(lines):,}"),)
        super().draw(canvas, scene)

    def _columns(self, lines: Sequence[SumsRow], scene: Scene) -> Sequence[Column[SumsRow]]:
        chosen = scene.pane("Log", TradeLog).narrowings.get(self.noun, ("", {}))[1]
        largest = {line.unit: 0.0 for line in lines}
        for _, unit, tally in lines:
            largest[unit] = max(largest[unit], abs(float(tally.realised or 0)))

        def name(line: SumsRow, _: Scene) -> Span:
            is_chosen = chosen and self.fields_for(line, scene) == chosen
            return Span(self.title_of(line, scene), inks.ROSE_BRIGHT if is_chosen else inks.BRIGHT)

        def bar(canvas: Canvas, line: SumsRow, _: Scene) -> None:
            realised = float(line.tally.realised or 0)
            signed_bar(canvas, realised / (largest[line.unit] or 1), gain_ink(realised))

        def figure(title: str, write: Callable[[SumsRow], Span], spare: int = 0) -> Column[SumsRow]:
            width = max((width_of(write(line).text) for line in lines), default=0)
            return Column(
                title, max(width, len(title)), lambda one, _: write(one), align="right", spare=spare
            )

        names = max((width_of(self.title_of(line, scene)) for line in lines), default=0)
        title = _NOUNS.get(self.by, self.by.value)
        return (
            Column(title, max(min(names, 18), len(title)), name, grow=1),
            figure("Trades", lambda line: Span(f"{line.tally.trades:,}"), 1),
            figure("Won", lambda line: dim(words.percent(line.tally.win_rate)), 2),
            figure("Profit", lambda line: gain(line.tally.realised, line.unit)),
            Column("", 9, draw=bar, grow=1, spare=3),
            figure("Mean", lambda line: dim(format_amount(line.tally.expectancy, line.unit, signed=True)), 4),
            figure("Factor", lambda line: dim(words.number(line.tally.profit_factor, 2)), 5),
        )

    def id_of(self, item: SumsRow) -> Hashable:
        return item.key, item.unit

    def name_of(self, item: SumsRow) -> str:
        return item.key or f"no {self.by}"

    def topic_of(self, item: SumsRow) -> None:
        return None

    def record_of(self, item: SumsRow) -> Mapping[str, object]:
        return {self.by.value: item.key, **tally_fields(item.unit, item.tally)}

    def item_keys(self, item: SumsRow, scene: Scene) -> Sequence[KeyBinding]:
        return [KeyBinding("enter", "its trades", lambda later: self._narrow(item, later))]

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        following = self.groupings[(self.groupings.index(self.by) + 1) % len(self.groupings)]
        regroup = KeyBinding(
            "b", f"by {_NOUNS.get(following, following)}", lambda _: setattr(self, "by", following)
        )
        try:
            return [*([] if self.typing else [regroup]), *super().keys(scene)]
        except Unavailable:
            return [regroup]

    def _narrow(self, line: SumsRow, scene: Scene) -> None:
        """Narrows the log to this line's trades, or widens it again if it already is."""
        narrowings, fields = scene.pane("Log", TradeLog).narrowings, self.fields_for(line, scene)
        if narrowings.pop(self.noun, ("", {}))[1] != fields:
            narrowings[self.noun] = (self.title_of(line, scene), fields)


class ResultPeriods(_Results):
    noun = "period"
    groupings = PERIODS

    def title_of(self, line: SumsRow, scene: Scene) -> str:
        first = line.first_day
        if self.by is Grouping.MONTH:
            return f"{first:%b %Y}"
        recent = (day_of(scene.now, scene.zone) - first).days < 300
        day = f"{first:%b %d}" if recent else line.key
        return f"{first:%a} {day}" if self.by is Grouping.DAY else f"from {day}"

    def fields_for(self, line: SumsRow, scene: Scene) -> Fields:
        since, until = period_bounds(line.first_day, self.by, scene.zone)
        return {"since": since, "until": until}


class ResultGroups(_Results):
    noun = "group"
    empty = "No trade has a result yet."
    groupings = (Grouping.ASSET, Grouping.TAG, Grouping.REASON, Grouping.VENUE)

    def ordered(self, lines: Sequence[SumsRow]) -> Sequence[SumsRow]:
        return sorted(lines, key=lambda line: (line.unit, -(line.tally.realised or 0)))

    def title_of(self, line: SumsRow, scene: Scene) -> str:
        return words.short_hash(line.key) if line.key[:2] == "0x" else line.key or "none"

    def fields_for(self, line: SumsRow, scene: Scene) -> Fields:
        return {self.by.value: line.key}
