"""Since you left: a line for each Golem, and what happened meanwhile, with the trades folded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, spans_width
from app.canvas.cells import BOLD
from app.panes.pane import KeyBinding, Scene
from app.panes.tables import Column, Table
from app.screens.fleet.happenings import (
    GRAVITY,
    LOOKS,
    SUMMED,
    TEXT,
    WHAT,
    GolemList,
    HappeningTable,
    asked,
    change_of,
    counted,
    go_to,
    golem_name,
    needed,
    tally,
    whole_minute,
)
from app.screens.fleet.wording import fleet_of
from app.widgets.numbers import gain_ink
from golem.amounts import format_amount
from golem.timeline import MAX_OF_A_KIND, GolemPeriod, Happening, HappeningKind, Timeline, TimelineQuery
from golem.view import GolemKey

PERIODS: Final = (8 * words.HOUR, words.DAY, 7 * words.DAY)
_NONE: Final = Span("·", inks.DIM)


def absence_since(since: float) -> TimelineQuery:
    return TimelineQuery(since=since, absence=True)


@dataclass
class Period:
    """The time that is covered: a span, else since the user left, else the last day."""

    since: float
    span: int | None

    @classmethod
    def of(cls, scene: Scene) -> "Period":
        period = scene.lasting("period", lambda: cls._first(scene))
        scene.watch("period", lambda: period.since)
        return period

    @classmethod
    def _first(cls, scene: Scene) -> "Period":
        left = scene.actions.left_at()
        return cls(whole_minute(scene.now - words.DAY), words.DAY) if left is None else cls(left, None)

    @property
    def query(self) -> TimelineQuery:
        return absence_since(self.since)

    def turn(self, scene: Scene) -> None:
        left = scene.actions.left_at()
        spans = [*[None] * (left is not None), *PERIODS]
        self.span = spans[(spans.index(self.span) + 1) % len(spans)]
        self.since = (left or 0) if self.span is None else whole_minute(scene.now - self.span)

    def words(self, scene: Scene) -> str:
        if self.span is None:
            return (
                f"Since you left, {words.duration(scene.actions.opened_at() - self.since)} before this visit"
            )
        return f"Since {scene.time(self.since)}, {words.duration(self.span)} back"


_TURN: Final = KeyBinding("p", "period", lambda scene: Period.of(scene).turn(scene))


def summary(scene: Scene) -> list[Span]:
    period = Period.of(scene)
    lead = "Since you left: " if period.span is None else f"Last {words.duration(period.span)}: "
    timeline = asked(period.query, scene)
    return [Span(lead, inks.LABEL), *tally(timeline)] if timeline else []


def _realised(one: GolemPeriod) -> list[Span]:
    results = ((unit, tally.realised) for unit, tally in one.tallies.items())
    spans = (
        Span(format_amount(result, unit, signed=True), gain_ink(result))
        for unit, result in results
        if result is not None
    )
    return [part for span in spans for part in (Span(", "), span)][1:]


def _share(one: GolemPeriod, _: Scene) -> Span:
    share = one.nav_share
    return Span("" if share is None else words.percent(share, 1, signed=True), gain_ink(share))


def _count(one: GolemPeriod, kind: HappeningKind) -> Span:
    count = one.counts.get(kind)
    return Span(f"{count:,}", LOOKS[kind].ink) if count else _NONE


def _outages(one: GolemPeriod, _: Scene) -> Span:
    if not (count := one.counts.get(HappeningKind.GAP)):
        return _NONE
    return Span(f"{count:,} · {words.duration(one.outage_seconds, parts=1)}", inks.WARNING)


def _caveats(one: GolemPeriod, scene: Scene) -> Iterator[str]:
    """What a Golem's line leaves out."""
    if (timeline := asked(Period.of(scene).query, scene)) and one.nav_change is not None:
        if timeline.opens_late(one):
            yield f"NAV from {scene.time(one.nav_open_at)}"
        if timeline.closes_early(one):
            yield f"NAV until {scene.time(one.nav_close_at)}"
    if unstated := sum(tally.unstated for tally in one.tallies.values()):
        yield f"{unstated:,} without a result"
    if one.earlier_trades:
        yield f"{one.earlier_trades:,} of an earlier life, in no sum"
    for double in one.doubles:
        yield f"also listed as {golem_name(double, scene).text}"


def _note(one: GolemPeriod, scene: Scene) -> list[Span]:
    spans = counted({kind: count for kind, count in one.counts.items() if kind not in SUMMED})
    for caveat in _caveats(one, scene):
        spans += [Span(" · " if spans else "", inks.DIM), Span(caveat, inks.LABEL)]
    return spans


def _name(one: GolemPeriod, scene: Scene) -> list[Span]:
    return [golem_name(one.golem, scene), Span("*" if any(_caveats(one, scene)) else "", inks.WARNING)]


class GolemLines(GolemList, Table[GolemPeriod]):
    """What the period came to for each Golem."""

    columns = (
        Column("golem", 13, _name, grow=1),
        Column("NAV change", 14, lambda one, _: change_of(one), align="right"),
        Column("", 7, _share, align="right", spare=2),
        Column("trades", 6, lambda one, _: _count(one, HappeningKind.TRADE), align="right"),
        Column("realised", 15, lambda one, _: _realised(one) or _NONE, align="right", spare=3),
        Column("outages", 8, _outages, align="right", spare=1),
        Column("alerts", 6, lambda one, _: _count(one, HappeningKind.ALERT), align="right"),
        Column("", 20, _note, grow=8, spare=4),
    )

    def timeline(self, scene: Scene) -> Timeline:
        return needed(Period.of(scene).query, scene)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        timeline = self.timeline(scene)
        canvas.text(2, 0, Period.of(scene).words(scene), inks.BONE, BOLD)
        scene.footnote = _money_notes(timeline, scene)
        one = self.selected(scene)
        if one and (caveats := ", ".join(_caveats(one, scene))):
            scene.footnote = (Span(f"* {caveats}", inks.LABEL), *scene.footnote)
        rest = canvas.part(0, 1 + (canvas.height > len(timeline.golems) + 2))
        if len(timeline.golems) >= rest.height > 0 and not scene.locked:
            scene.footnote += (Span(f"{rest.height - 1:,} of {len(timeline.golems):,}", inks.LABEL),)
        if rest.height:
            super().draw(rest, scene)

    def item_keys(self, item: GolemPeriod, scene: Scene) -> Sequence[KeyBinding]:
        return [KeyBinding("enter", "go there", lambda later: later.actions.visit(item.golem))]

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return super().keys(scene) if self.typing else [*super().keys(scene), _TURN]


def _money_notes(timeline: Timeline, scene: Scene) -> tuple[Span, ...]:
    money = timeline.money
    notes = [Span(money.label, inks.COOL)] if money and money.label else []
    if others := {total.money for total in fleet_of(scene).totals} - {money}:
        notes.append(Span(f"without the {' or '.join(sorted(others))}", inks.LABEL))
    return tuple(notes)


def _fold(one: GolemPeriod, at: float, is_open: bool) -> Happening:
    sentences = [tally.sentence(unit) for unit, tally in one.tallies.items()]
    if one.earlier_trades:
        sentences.append(f"{words.count(one.earlier_trades, 'trade')} of an earlier life")
    text = f"{'▾' if is_open else '▸'} {'; '.join(sentences)}"
    return Happening(kind=HappeningKind.TRADE, golem=one.golem, record_id="", at=at, text=text)


class Happenings(HappeningTable):
    """Everything but trades, newest first; then a row for each Golem's trades, which Enter unfolds."""

    empty = "No trade, change, order, alert or gap."
    columns: Sequence[Column[Happening]] = (
        Column(
            "time",
            12,
            lambda one, scene: "" if _is_fold(one) else Span(scene.time(one.at), inks.LABEL),
            spare=1,
        ),
        Column("golem", 10, lambda one, scene: golem_name(one.golem, scene), grow=1),
        WHAT,
        TEXT,
    )

    def __init__(self) -> None:
        super().__init__()
        self._unfolded: GolemKey | None = None
        self._rows: tuple[object, object, Sequence[Happening]] = (None, None, ())

    def timeline_of(self, scene: Scene) -> Timeline:
        return needed(Period.of(scene).query, scene)

    def items(self, scene: Scene) -> Sequence[Happening]:
        timeline, trades = self.timeline(scene), None
        if self._unfolded is not None:
            only = frozenset({HappeningKind.TRADE})
            query = TimelineQuery(since=timeline.since, golems=(self._unfolded,), kinds=only, absence=True)
            trades = asked(query, scene)
        if timeline is not self._rows[0] or trades is not self._rows[1]:
            rows = [one for one in timeline.happenings if one.kind is not HappeningKind.TRADE]
            for one in timeline.golems:
                if HappeningKind.TRADE in one.counts:
                    inside = trades.happenings if trades and one.golem == self._unfolded else ()
                    rows += [_fold(one, timeline.since, bool(inside)), *inside]
            self._rows = (timeline, trades, rows)
        return self._rows[2]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        timeline = self.timeline(scene)
        unfolded = self._periods.get(self._unfolded) if self._unfolded is not None else None
        counts = timeline.counts | {
            HappeningKind.TRADE: unfolded.counts.get(HappeningKind.TRADE, 0) if unfolded else 0
        }
        if max(counts.values()) > MAX_OF_A_KIND:
            scene.footnote = (Span(f"the newest {MAX_OF_A_KIND} of a kind", inks.LABEL),)
        scene.footnote += tuple(Span(note, inks.LABEL) for note in timeline.notes)
        super().draw(canvas.part(0, self._draw_heading(canvas, timeline, scene)), scene)

    def _draw_heading(self, canvas: Canvas, timeline: Timeline, scene: Scene) -> int:
        """Draws the counts, and returns the rows that they took."""
        if not timeline.counts:
            return 0
        x, y = 2, 0
        for count in tally(timeline)[::2]:
            if x > 2 and x + spans_width([count]) > canvas.width:
                x, y = 2, y + 1
            x = canvas.spans(x, y, [count]) + 3
        canvas.rule(y + 1)
        return y + 2

    def item_keys(self, item: Happening, scene: Scene) -> Sequence[KeyBinding]:
        if not _is_fold(item):
            return [KeyBinding("enter", "go there", lambda later: self._open(item, later))]
        label = "fold" if item.golem == self._unfolded else "unfold"
        return [KeyBinding("enter", label, lambda later: self._open(item, later))]

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return super().keys(scene) if self.typing else [*super().keys(scene), _TURN]

    def _open(self, item: Happening, scene: Scene) -> None:
        if _is_fold(item):
            self._unfolded = None if item.golem == self._unfolded else item.golem
        else:
            go_to(item, scene)


def _is_fold(one: Happening) -> bool:
    """Whether the row stands for all of a Golem's trades."""
    return one.kind is HappeningKind.TRADE and not one.record_id


def _age(one: Happening, scene: Scene) -> Span:
    return Span("" if _is_fold(one) else words.duration(scene.now - one.at, parts=1), inks.LABEL)


class Latest(Happenings):
    """The happenings in a small pane, the gravest first."""

    header_height = foot_height = 0
    columns = (
        Column("", 3, _age, align="right"),
        Column("", 8, lambda one, scene: golem_name(one.golem, scene)),
        Column("", 1, lambda one, _: Span(LOOKS[one.kind].glyph, LOOKS[one.kind].ink)),
        replace(TEXT, width=14),
    )

    def __init__(self) -> None:
        super().__init__()
        self.sort = GRAVITY

    def _draw_heading(self, canvas: Canvas, timeline: Timeline, scene: Scene) -> int:
        scene.every(1)
        scene.footnote = (*_money_notes(timeline, scene), *scene.footnote)
        canvas.line(0, *summary(scene)[Period.of(scene).span is None :])
        return 2
