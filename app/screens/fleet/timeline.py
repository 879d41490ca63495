"""Timeline: every Golem's NAV and happenings along one time axis, above the list of them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.dots import Dots
from app.panes.pane import KeyBinding, Scene
from app.panes.tables import Column
from app.screens.fleet.happenings import (
    LOOKS,
    RANKS,
    TEXT,
    TIME,
    WHAT,
    GolemList,
    HappeningTable,
    change_of,
    go_to,
    golem_name,
    needed,
    whole_minute,
)
from app.screens.fleet.wording import amount
from app.widgets.chart import ChartLine
from golem.extension.soma import Portfolio
from golem.state.kinds import Money, is_agent
from golem.state.parts import USDC
from golem.timeline import MAX_OF_A_KIND, GolemPeriod, Happening, HappeningKind, Lane, Timeline, TimelineQuery
from golem.view import GolemKey

AXIS: Final = "Timeline"
LIST: Final = "Happenings"
SPANS: Final = (words.DAY, 8 * words.HOUR, words.HOUR, 10 * words.MINUTE, 30 * words.DAY, 7 * words.DAY)
NAMES_WIDTH: Final = 16
GOLEM_WIDTH: Final = 10
NAV_FROM_WIDTH: Final = 84
MAX_LANE_ROWS: Final = 12
_TICKS: Final = (
    60,
    120,
    300,
    600,
    900,
    1800,
    *(hours * words.HOUR for hours in (1, 2, 3, 6, 12, 24, 48, 120, 240)),
)
_STRETCHES: Final = {HappeningKind.MAINTENANCE: "═", HappeningKind.GAP: "░"}  # the later is drawn on top
_DENSITY: Final = ((3, "●"), (1.5, "•"), (0, "·"))  # from so many times the usual number of trades


@dataclass
class Shown:
    """The period and the Golems that a viewer's timeline shows."""

    since: float
    span: int = words.DAY
    until: float | None = None  # None follows the present
    only: GolemKey | None = None
    fitted: bool = False  # the first period has been chosen, by `fit` or by a key

    @classmethod
    def of(cls, scene: Scene) -> "Shown":
        shown = scene.lasting("timeline", lambda: cls(whole_minute(scene.now - words.DAY)))
        if shown.until is None and scene.now - shown.since > 1.5 * shown.span:
            shown.end_at(None, scene)
        scene.watch("since", lambda: shown.since)
        scene.watch("only", lambda: shown.only)
        return shown

    @property
    def query(self) -> TimelineQuery:
        golems = None if self.only is None else (self.only,)
        return TimelineQuery(since=self.since, until=self.until, golems=golems, lanes=True)

    def end_at(self, until: float | None, scene: Scene) -> None:
        self.fitted = True
        self.until = None if until is None or until >= scene.now else whole_minute(until)
        self.since = max(whole_minute((self.until or scene.now) - self.span), 0.0)

    def fit(self, timeline: Timeline, scene: Scene) -> None:
        """Shortens the first period to what is on record, so that young Golems fill their lanes."""
        lanes = [one.lane for one in timeline.golems]
        times = [at for lane in lanes for at, _ in lane.navs]
        times += [at for lane in lanes for at, _, _ in lane.marks]
        times += [at for lane in lanes for at, _, _ in lane.stretches]
        age = scene.now - min((*times, *(one.at for one in timeline.happenings)), default=self.since)
        self.fitted, span = True, max(math.ceil(age / words.MINUTE) * words.MINUTE, min(SPANS))
        if span < self.span / 2:
            self.span = span
            self.end_at(None, scene)

    def move(self, steps: float, scene: Scene) -> None:
        self.end_at(self.since + self.span * (1 + steps) + (steps > 0) * words.MINUTE, scene)

    def turn(self, scene: Scene) -> None:
        self.span = SPANS[(SPANS.index(self.span) + 1) % len(SPANS) if self.span in SPANS else 0]
        self.end_at(self.until, scene)

    def zoom(self, at: float, scene: Scene) -> None:
        self.span = max((span for span in SPANS if span < self.span), default=self.span)
        self.end_at(at + self.span / 2, scene)


def _period_keys() -> list[KeyBinding]:
    return [
        KeyBinding("left h", "pan", lambda scene: Shown.of(scene).move(-0.5, scene), "←→"),
        KeyBinding("right l", "later", lambda scene: Shown.of(scene).move(0.5, scene), ""),
        KeyBinding("p", "period", lambda scene: Shown.of(scene).turn(scene)),
        KeyBinding("n", "up to now", lambda scene: Shown.of(scene).end_at(None, scene), ""),
    ]


def _only_key(golem: GolemKey, names: str, scene: Scene) -> KeyBinding:
    shown = Shown.of(scene)
    label, only = ("only this Golem", golem) if shown.only is None else ("all Golems", None)
    return KeyBinding(names, label, lambda _: setattr(shown, "only", only))


def _timeline(scene: Scene) -> Timeline:
    shown = Shown.of(scene)
    if shown.only is not None and all(one.key != shown.only for one in scene.roster):
        shown.only = None
    if not shown.fitted:
        shown.fit(needed(shown.query, scene), scene)
    return needed(shown.query, scene)


def _column(at: float, timeline: Timeline, width: int) -> int:
    share = (at - timeline.since) / (timeline.until - timeline.since or 1)
    return min(max(int(share * width), 0), width - 1)


def _draw_axis(row: Canvas, timeline: Timeline, cursor: int, scene: Scene) -> None:
    """Draws the axis, with marks at round times on the viewer's clock."""
    span = timeline.until - timeline.since
    step = next((step for step in _TICKS if step / (span or 1) * row.width >= 9), _TICKS[-1])
    row.rule(0)
    last = None
    grain = math.gcd(step, 900)  # every zone's offset is a multiple of it
    for at in range(-int(-timeline.since // grain) * grain, int(timeline.until), grain):
        local = at + (datetime.fromtimestamp(at, scene.zone).utcoffset() or timedelta()).total_seconds()
        x = _column(at, timeline, row.width)
        if local % step == 0 and (last is None or x > last):
            text = words.moment(at, scene.zone, "%H:%M" if local % words.DAY else "%b %d")
            if x + len(text) < row.width and not x < cursor <= x + len(text):
                row.put(x, 0, "╷", inks.DIM)
                last = row.text(x + 1, 0, text, inks.LABEL if local % words.DAY else inks.BONE_DIM)


def _navs(one: GolemPeriod, timeline: Timeline, scene: Scene) -> list[tuple[float, float]]:
    """Our NAVs, led by the Golem's own history of them if our record begins after the period does."""
    ours, view = list(one.lane.navs), scene.host.view(one.golem)
    late = one.nav_open is None or timeline.opens_late(one)
    if not (late and one.unit == USDC and view and view.link.extended and not is_agent(view.state)):
        return ours
    holdings = scene.read(Portfolio(), one.golem).value
    end = min(ours[0][0], one.nav_open_at or timeline.until) if ours else timeline.until
    theirs = holdings.nav_history if holdings else ()
    return [(point.at, point.value) for point in theirs if timeline.since <= point.at < end] + ours


def _draw_navs(canvas: Canvas, navs: Sequence[tuple[float, float]], lane: Lane, timeline: Timeline) -> None:
    """Draws the NAV on a scale of its own. The line breaks where we have no reading."""
    if not navs or not canvas.height:
        return
    breaks = [((start + end) / 2, None) for start, end, kind in lane.stretches if kind is HappeningKind.GAP]
    line = ChartLine([at for at, _ in navs], [nav for _, nav in navs]).broken_at_silences()
    points = sorted([*zip(line.xs, line.ys, strict=True), *breaks], key=lambda point: point[0])
    dots, xs, ys = Dots(canvas), *np.array(points, float).T
    low, high = np.nanmin(ys), np.nanmax(ys)
    heights = (high - ys) / (high - low) if high > low else ys * 0 + 0.5
    across = (xs - timeline.since) / (timeline.until - timeline.since or 1) * (dots.width - 1)
    dots.plot(across, heights * (dots.height - 1), inks.BONE_DIM)  # also a reading between two breaks
    dots.path(across, heights * (dots.height - 1), inks.BONE_DIM)
    dots.flush()


def _draw_marks(row: Canvas, lane: Lane, timeline: Timeline) -> None:
    """Draws the gravest thing of each column. Trades come last, larger where there are more."""
    column = partial(_column, timeline=timeline, width=row.width)
    row.fill("─", inks.PHANTOM, 0)
    trades = [0] * row.width
    for at, kind, count in lane.marks:
        if kind is HappeningKind.TRADE:
            trades[column(at)] += count
    usual = sum(trades) / (sum(map(bool, trades)) or 1)
    for x, count in enumerate(trades):
        if count:
            row.put(x, 0, next(dot for least, dot in _DENSITY if count >= least * usual), inks.SUCCESS)
    for lasting, glyph in _STRETCHES.items():
        for start, end, kind in lane.stretches:
            if kind is lasting:
                row.part(column(start), 0, column(end) - column(start) + 1).fill(glyph, LOOKS[kind].ink, 0)
    for at, kind, _ in sorted(lane.marks, key=lambda mark: -RANKS[mark[1]]):
        if kind is not HappeningKind.TRADE and kind not in _STRETCHES:
            row.put(column(at), 0, LOOKS[kind].glyph, LOOKS[kind].ink)


def _figures(one: GolemPeriod, timeline: Timeline, room: int) -> list[list[Span]]:
    """A lane's change in NAV, if we know it for most of the period, and its last NAV."""
    figures = []
    if one.nav_change is not None and (one.nav_open_at or 0) < (timeline.since + timeline.until) / 2:
        is_partial = timeline.opens_late(one) or timeline.closes_early(one)
        figures.append([change_of(one), Span("*" if is_partial else "", inks.WARNING)])
    if one.nav_close is not None:
        old = timeline.closes_early(one)
        last = Span(amount(one.nav_close, one.unit, room=room - 1), inks.ASH if old else inks.LABEL)
        figures.append([last, Span("*" if old else "", inks.WARNING)])
    return figures


class Lanes(GolemList):
    """A lane for each Golem: its NAV, and under that a mark for all that happened."""

    header_height = 1
    shows_selection = True
    _rows = 2
    _cursor: Happening | None = None  # the selected row of the list

    def timeline(self, scene: Scene) -> Timeline:
        return _timeline(scene)

    def height_of(self, item: GolemPeriod, scene: Scene) -> int:
        return self._rows

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        timeline, shown = self.timeline(scene), Shown.of(scene)
        cursor = self._cursor = scene.pane(LIST, TimelineRows).selected(scene)
        self._rows = min(max((canvas.height - 1) // (len(timeline.golems) or 1), 2), MAX_LANE_ROWS)
        lanes = self.shown(scene)
        fitting = max((canvas.height - 1) // self._rows, 1)
        if cursor and not scene.locked:
            self.select(next((one.golem for one in lanes if cursor.golem in (one.golem, *one.doubles)), None))
        end = "now" if shown.until is None else scene.time(timeline.until)
        scene.footnote = (Span(f"{scene.time(timeline.since)} to {end}", inks.BONE),)
        if len(lanes) > fitting and not scene.locked:
            scene.footnote += (Span(f"{fitting:,} of {len(lanes):,} Golems", inks.LABEL),)
        super().draw(canvas.part(height=1 + fitting * self._rows), scene)

    def draw_header(self, canvas: Canvas, scene: Scene) -> None:
        timeline, axis = self.timeline(scene), canvas.part(NAMES_WIDTH)
        period, money = words.duration(Shown.of(scene).span), timeline.money or Money.REAL
        kind = money.label if len(f"{period} {money.label}") < NAMES_WIDTH else money.short
        canvas.line(0, Span(period, inks.BONE, BOLD), Span(f" {kind}", inks.COOL))
        cursor = _column(self._cursor.at, timeline, axis.width) if self._cursor else -1
        _draw_axis(axis, timeline, cursor, scene)
        if self._cursor:
            axis.put(cursor, 0, "▾", inks.ROSE_BRIGHT)

    def draw_item(self, canvas: Canvas, item: GolemPeriod, scene: Scene) -> None:
        timeline, cursor = self.timeline(scene), self._cursor
        names, lane = canvas.part(width=NAMES_WIDTH - 1), canvas.part(NAMES_WIDTH)
        money = Span("" if timeline.money else f" {item.money.short}".rstrip(), inks.COOL)
        named = names.part(width=names.width - len(money.text))
        names.spans(named.spans(0, 0, [golem_name(item.golem, scene)]), 0, [money])
        for y, figure in enumerate(_figures(item, timeline, names.width)[: self._rows - 1], 1):
            names.line(y, *figure)
        if not lane.width:
            return
        chart = lane.part(height=self._rows - 1)
        _draw_navs(chart, _navs(item, timeline, scene), item.lane, timeline)
        _draw_marks(lane.part(0, self._rows - 1), item.lane, timeline)
        if cursor:
            own = cursor.golem in (item.golem, *item.doubles)
            column = lane.part(_column(cursor.at, timeline, lane.width), 0, 1)
            column.tint(inks.ROSE_DEEP if own else inks.PHOSPHOR)

    def item_keys(self, item: GolemPeriod, scene: Scene) -> Sequence[KeyBinding]:
        return [_only_key(item.golem, "enter", scene)]

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return super().keys(scene) if self.typing else [*super().keys(scene), *_period_keys()]


class TimelineRows(HappeningTable):
    """The timeline's happenings. Enter shows a Golem as it stood at one."""

    empty = "Nothing is on record in this period."
    shows_selection = True

    def _choose_columns(self, timeline: Timeline, width: int, scene: Scene) -> None:
        """Give times, names and kinds no more room than they need, since on a phone the words have little."""
        clock = len(scene.time(timeline.since))
        names = (len(golem_name(one.golem, scene).text) for one in timeline.golems)
        name = min(max([len("golem"), *names]), GOLEM_WIDTH) if timeline.money else GOLEM_WIDTH
        what = replace(WHAT, width=2 + max((len(LOOKS[kind].word) for kind in timeline.counts), default=2))
        columns = [replace(TIME, width=clock), Column("golem", name, self._golem, grow=1), what, TEXT]
        if width >= NAV_FROM_WIDTH:
            columns.append(Column("mean nav", 14, self._nav, align="right"))
        self.columns, self._fitted = columns, (-1, ())

    def _golem(self, one: Happening, scene: Scene) -> list[Span]:
        mixed = self._timeline is not None and self._timeline.money is None
        short = self._periods[one.golem].money.short if mixed and one.golem in self._periods else ""
        return [golem_name(one.golem, scene), Span(f" {short}".rstrip(), inks.COOL)]

    def _nav(self, one: Happening, _: Scene) -> Span:
        if one.nav is None or one.golem not in self._periods:
            return Span(words.UNKNOWN, inks.DIM)
        return Span(amount(one.nav, self._periods[one.golem].unit, room=14), inks.LABEL)

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Happening], object]]:
        kinds = super().filters(scene)
        if HappeningKind.TRADE not in self.timeline(scene).counts or len(kinds) < 3:
            return kinds
        return {"non-trades": lambda one: one.kind is not HappeningKind.TRADE, **kinds}

    def timeline_of(self, scene: Scene) -> Timeline:
        return _timeline(scene)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        timeline = self.timeline(scene)
        self._choose_columns(timeline, canvas.width, scene)
        notes = [*timeline.notes]
        if cut := [kind for kind, count in timeline.counts.items() if count > MAX_OF_A_KIND]:
            notes.append(f"the newest {MAX_OF_A_KIND} {f'{cut[0]}s' if len(cut) == 1 else 'of a kind'}")
        scene.footnote = tuple(Span(note, inks.LABEL) for note in notes)
        super().draw(canvas, scene)

    def item_keys(self, item: Happening, scene: Scene) -> Sequence[KeyBinding]:
        return [
            KeyBinding("enter", "rewind", lambda later: self._open(item, later)),
            KeyBinding("z", "zoom", lambda later: Shown.of(later).zoom(item.at, later)),
            *_period_keys(),
            KeyBinding("o", "open", partial(go_to, item)),
            _only_key(item.golem, "g", scene),
        ]

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        keys = super().keys(scene)
        return keys if self.typing or self.selected(scene) else [*keys, *_period_keys()]

    def _open(self, item: Happening, scene: Scene) -> None:
        scene.actions.rewind(item.at, item.golem)
