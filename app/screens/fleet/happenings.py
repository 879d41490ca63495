"""A table of happenings, for the timeline and for "Since you left"."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, Final, NamedTuple

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.inks import Ink
from app.panes.lists import ListPane
from app.panes.pane import Scene, Unavailable
from app.panes.tables import Column, Table
from app.screens.fleet.wording import amount, name_of
from app.widgets.numbers import gain, gain_ink
from golem.amounts import USD, plain_digits
from golem.state.kinds import Money
from golem.timeline import GolemPeriod, Happening, HappeningKind, Timeline, TimelineQuery
from golem.view import GolemKey, Listing

GRAVITY: Final = "gravity"
SUMMED: Final = (HappeningKind.TRADE, HappeningKind.GAP, HappeningKind.ALERT)  # in a Golem's line
RANKS: Final = {kind: rank for rank, kind in enumerate(HappeningKind)}


class Look(NamedTuple):
    glyph: str
    word: str
    ink: Ink
    place: str = "hearth.overview"  # the screen that tells more


LOOKS: Final = {
    HappeningKind.DEATH: Look("†", "died", inks.ALARM, "fate.graveyard"),
    HappeningKind.ALERT: Look("▲", "alert", inks.ALARM),
    HappeningKind.HALT: Look("■", "halt", inks.BONE, "command.steer"),
    HappeningKind.TRADING: Look("□", "trading", inks.BONE),
    HappeningKind.GAP: Look("◌", "no data", inks.WARNING),
    HappeningKind.SHUTDOWN: Look("▼", "shutdown", inks.WARNING),
    HappeningKind.RESTART: Look("○", "restart", inks.COOL),
    HappeningKind.MAINTENANCE: Look("═", "window", inks.DREAM_BRIGHT),
    HappeningKind.REJECTED: Look("×", "rejected", inks.ROSE_BRIGHT),
    HappeningKind.ORDER: Look("◇", "order", inks.GOLD, "command.steer"),
    HappeningKind.PHASE: Look("◆", "phase", inks.DREAM_BRIGHT, "fate.mortality"),
    HappeningKind.TRADE: Look("●", "trade", inks.SUCCESS),
}


def whole_minute(at: float) -> float:
    """Rounds a time down to the minute, so that sessions share an answer."""
    return at - at % words.MINUTE


def asked(query: TimelineQuery, scene: Scene) -> Timeline | None:
    return scene.watch(query, partial(scene.host.timeline, query)).value


def needed(query: TimelineQuery, scene: Scene) -> Timeline:
    """The timeline, or else the pane says why there is none."""
    answer, scene.dates_itself = scene.watch(query, partial(scene.host.timeline, query)), True
    if scene.in_past:
        raise Unavailable("This has no past.", "The Timeline tab covers any period.")
    if answer.value is None:
        headline = "Could not read the record." if answer.error else "Reading the record…"
        raise Unavailable(headline, answer.error or "")
    if query.until is None:
        scene.dated(answer.at)
    return answer.value


def counted(counts: Mapping[HappeningKind, int]) -> list[Span]:
    """Counts in words, with dots between them."""
    each = (Span(words.count(count, kind), LOOKS[kind].ink) for kind, count in counts.items())
    return [part for count in each for part in (Span(" · ", inks.DIM), count)][1:]


def tally(timeline: Timeline) -> list[Span]:
    return counted(timeline.counts) or [Span("nothing", inks.LABEL)]


def golem_name(key: GolemKey, scene: Scene) -> Span:
    listing = next((listing for listing in scene.roster if listing.key == key), None)
    return Span(name_of(listing, scene) if listing else words.UNKNOWN, inks.BRIGHT, BOLD)


def kind_cell(one: Happening, _: Scene) -> Span:
    look = LOOKS[one.kind]
    return Span(f"{look.glyph} {look.word}", look.ink)


def draw_text(canvas: Canvas, one: Happening, _: Scene) -> None:
    """Draws what happened. A long text gives way to the result, which is never cut."""
    result = [] if one.gain is None else [Span("  "), gain(one.gain, one.unit)]
    room = canvas.width - sum(len(span.text) for span in result)
    canvas.spans(canvas.part(width=room).text(0, 0, one.text), 0, result)


def go_to(one: Happening, scene: Scene) -> None:
    """Shows a happening's own view, or else the screen that tells more of it."""
    actions = scene.actions
    actions.select(one.golem)
    kind = {HappeningKind.TRADE: "trade", HappeningKind.REJECTED: "permit"}.get(one.kind)
    if kind and (modal := actions.modal_for(kind, one.record_id)):
        actions.open(modal)
    else:
        actions.go(LOOKS[one.kind].place)


TIME: Final = Column[Happening]("time", 12, lambda one, scene: Span(scene.time(one.at), inks.LABEL))
WHAT: Final = Column[Happening]("what", 10, kind_cell)
TEXT: Final = Column[Happening]("", 24, draw=draw_text, grow=6)


class HappeningTable(Table[Happening]):
    """The happenings of a timeline, newest first. A subclass gives `timeline_of`."""

    noun = "happening"
    empty = "Nothing happened."
    foot_height = 3  # for the whole text of the selected one

    def __init__(self) -> None:
        super().__init__()
        self._listings: Mapping[GolemKey, Listing] = {}
        self._timeline: Timeline | None = None
        self._periods: Mapping[GolemKey, GolemPeriod] = {}

    def timeline_of(self, scene: Scene) -> Timeline:
        raise NotImplementedError

    def timeline(self, scene: Scene) -> Timeline:
        if (timeline := self.timeline_of(scene)) is not self._timeline:
            self._timeline, self._listings = timeline, {one.key: one for one in scene.roster}
            self._periods = {key: one for one in timeline.golems for key in (one.golem, *one.doubles)}
        return timeline

    def items(self, scene: Scene) -> Sequence[Happening]:
        return self.timeline(scene).happenings

    def id_of(self, item: Happening) -> Hashable:
        return item.kind, item.golem, item.record_id, item.at

    def name_of(self, item: Happening) -> str:
        return item.kind

    def record_of(self, item: Happening) -> Mapping[str, object]:
        listing, period = self._listings.get(item.golem), self._periods.get(item.golem)
        return {
            "at": item.at,
            "golem": listing and listing.name,
            "simulated": period and period.money is Money.SIMULATED,
            "paper": period and period.money is Money.PAPER,
            "kind": item.kind,
            "text": item.text,
            "pnl_usd": float(item.gain) if item.gain is not None and item.unit == USD else None,
            "pnl": None if item.gain is None else plain_digits(item.gain),
            "unit": item.unit,
            "by": item.by,
            "until": item.until,
        }

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Happening], object]]:
        return {LOOKS[kind].word: partial(_is_of, kind) for kind in self.timeline(scene).counts}

    def sorts(self) -> Mapping[str, Callable[[Happening], Any]]:
        return {GRAVITY: lambda one: RANKS[one.kind]}

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        foot = self.foot_height if canvas.height > 12 else 0
        super().draw(canvas.part(height=canvas.height - foot), scene)
        if foot and (one := self.selected(scene)):
            canvas.rule(canvas.height - foot)
            canvas.part(2).prose(canvas.height - foot + 1, one.text)


def _is_of(kind: HappeningKind, one: Happening) -> bool:
    return one.kind is kind


def change_of(one: GolemPeriod) -> Span:
    if (change := one.nav_change) is None:
        return Span(words.UNKNOWN, inks.LABEL)
    return Span(amount(change, one.unit, signed=True, room=14), gain_ink(change), BOLD)


def _trouble_first(one: GolemPeriod) -> tuple[object, ...]:
    grave = (HappeningKind.DEATH, HappeningKind.ALERT, HappeningKind.GAP)
    return *(kind not in one.counts for kind in grave), one.nav_share or 0, one.golem


class GolemList(ListPane[GolemPeriod]):
    """A timeline's Golems: those with trouble first, then by their change in NAV."""

    noun = "Golem"
    empty = "You have no Golems yet."
    _sorted: tuple[Timeline | None, Sequence[GolemPeriod]] = (None, ())
    _names: Mapping[GolemKey, str] = {}

    def timeline(self, scene: Scene) -> Timeline:
        raise NotImplementedError

    def items(self, scene: Scene) -> Sequence[GolemPeriod]:
        if (timeline := self.timeline(scene)) is not self._sorted[0]:
            self._sorted = (timeline, sorted(timeline.golems, key=_trouble_first))
            self._names = {one.key: one.name for one in scene.roster}
        return self._sorted[1]

    def id_of(self, item: GolemPeriod) -> Hashable:
        return item.golem

    def name_of(self, item: GolemPeriod) -> str:
        return self._names.get(item.golem, words.UNKNOWN)

    def record_of(self, item: GolemPeriod) -> Mapping[str, object]:
        change = item.nav_change
        return {
            "golem": self.name_of(item),
            "money": item.money,
            "nav_change": None if change is None else plain_digits(change),
            "unit": item.unit,
            "outage_seconds": round(item.outage_seconds),
        } | {f"{kind.code}s": item.counts.get(kind, 0) for kind in SUMMED}
