"""The heartbeat log: a line for each tick, hot as it arrives. A hard decision opens for a moment."""

from collections.abc import Sequence
from datetime import tzinfo
from functools import lru_cache
from typing import Final, NamedTuple

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD, ITALIC
from app.canvas.inks import Ink
from app.canvas.text import fit
from app.panes.pane import Scene
from app.screens.hearth import gutter
from app.screens.hearth.consensus import RECENT_VOTES
from app.screens.hearth.ticks import Row, TickList, acted, deed, draw_gap, fired, reason
from app.widgets.gauges import SEVERITY_INKS
from app.widgets.magi import verdict_of
from app.widgets.phosphor import cooled, tier_ink
from golem.state import Gap, Notice, Tick, Urgency

OPEN_SECONDS: Final = {2: 6.0, 3: 8.0}  # by tier
METER_CELLS: Final = 8
COST_FROM_WIDTH: Final = 56
METER_FROM_WIDTH: Final = 88
NUMBER_FROM_WIDTH: Final = 72
ALIGNED_FROM_WIDTH: Final = 80
_EVENTS: Final = {
    "dream": ("◇", inks.DREAM_BRIGHT),
    "woke": ("◇", inks.DREAM_BRIGHT),
    "phase": ("◆", inks.WARNING),
    "achievement": ("✦", inks.GOLD),
    **dict.fromkeys(("boot", "shutdown", "spending_limit"), ("◆", inks.WARNING)),
    **dict.fromkeys(("lifecycle", "health", "resource", "risk"), ("◆", inks.WARNING)),
    **dict.fromkeys(("liquidation", "death_imminent", "dying", "death"), ("†", inks.ALARM)),
}
_PERMIT_INKS: Final = {"committed": inks.SUCCESS, "open": inks.WARNING}
_PERMIT_WORDS: Final = {"committed": "done", "open": "pending"}


class Wording(NamedTuple):
    lead: str
    tier: str
    deed: str
    reason: str
    tail: tuple[Span, ...]
    tail_width: int


def _meter(tick: Tick) -> tuple[Span, ...]:
    """A meter of the tick's surprise. The middle is the threshold at which the Golem thinks harder."""
    if tick.pe is None or not tick.threshold:
        return (Span(" " * METER_CELLS),)
    lit = min(max(round(tick.pe / tick.threshold * METER_CELLS / 2), 1), METER_CELLS)
    ink = inks.WARNING if tick.pe > tick.threshold else inks.ROSE_DIM
    return Span("━" * lit, ink), Span("─" * (METER_CELLS - lit), inks.GHOST)


@lru_cache(maxsize=1024)
def _wording(tick: Tick, width: int, zone: tzinfo, today: str) -> Wording:
    same_day = words.moment(tick.at, zone, "%F") == today
    lead = words.moment(tick.at, zone, "%H:%M:%S " if same_day else "%b %d   ")
    tail: tuple[Span, ...] = ()
    if width >= NUMBER_FROM_WIDTH:
        lead += f" #{words.number(tick.tick)}  "
    if width >= COST_FROM_WIDTH:
        tail = (Span(f"{words.money(tick.cost):>9}", inks.TEXT if tick.tier else inks.LABEL),)
    if width >= METER_FROM_WIDTH:
        tail = (Span("  "), *_meter(tick), *tail)
    tier = "T?" if tick.tier is None else f"T{tick.tier}"
    return Wording(lead, tier, deed(tick), reason(tick), tail, sum(len(span.text) for span in tail))


class HeartbeatLog(TickList):
    follows_end = True

    _today = ""

    def notices(self, scene: Scene) -> Sequence[Notice]:
        notices = [
            notice for notice in scene.state.notices if notice.kind in _EVENTS and notice.kind != "dream"
        ]
        return notices + [
            Notice(dream.id, dream.at, dream.tick, "dream", text="Began to dream")
            for dream in scene.state.dreams
        ]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self._today = words.moment(scene.now, scene.zone, "%F")
        self._permits = {permit.id: permit.status for permit in scene.state.permits}
        self._recency = {tick.id: place for place, tick in enumerate(reversed(scene.state.ticks[-8:]))}
        if canvas.width >= METER_FROM_WIDTH + 4:
            scene.footnote = (label("surprise"), label("cost"))
        super().draw(canvas, scene)

    def _is_open(self, item: Row, scene: Scene) -> bool:
        if not isinstance(item, Tick) or scene.locked or not scene.live:
            return False
        left = item.at + OPEN_SECONDS.get(item.tier or 0, -1e9) - scene.now
        if left > 0:
            scene.again_in(left)
        return left > 0

    def height_of(self, item: Row, scene: Scene) -> int:
        return 3 if self._is_open(item, scene) else 1

    def draw_item(self, canvas: Canvas, item: Row, scene: Scene) -> None:
        line = canvas.part(gutter.WIDTH)
        match item:
            case Gap():
                draw_gap(line, item, scene)
            case Notice():
                glyph, ink = _EVENTS[item.kind]
                marks = BOLD if item.urgency is Urgency.CRITICAL else ITALIC
                when = Span(f"{scene.time(item.at)}  ", inks.LABEL)
                line.line(0, when, Span(f"{glyph} {item.text}", ink, marks))
            case Tick():
                gutter.draw_gutter(canvas.part(0, 0, gutter.WIDTH, 1), item, scene)
                self._draw_tick(line, item, scene)

    def _draw_tick(self, canvas: Canvas, tick: Tick, scene: Scene) -> None:
        said = _wording(tick, canvas.width, scene.zone, self._today)
        ink, room = tier_ink(tick.tier), canvas.width - said.tail_width
        recency, doing = self._recency.get(tick.id, len(self._recency)), acted(tick)
        start = canvas.text(0, 0, said.lead, inks.LABEL)
        x = canvas.text(start, 0, said.tier, ink, BOLD if tick.tier else 0) + 1 + (room >= NUMBER_FROM_WIDTH)
        outcome = self._outcome(tick)
        heat = cooled(inks.BRIGHT if doing else ink, tick.at, scene, recency)
        x = canvas.text(x, 0, fit(said.deed, room - x - len(outcome.text)), heat)
        x = canvas.text(x, 0, outcome.text, outcome.ink)
        x = max(x + 2, start + (room - start) * (5 if room >= ALIGNED_FROM_WIDTH else 3) // 11)
        if room - x > 10:
            canvas.text(x, 0, fit(said.reason, room - x), inks.LABEL)
        canvas.spans(room, 0, said.tail)
        if self._is_open(tick, scene):
            _draw_opened(canvas.part(start, 1), tick, ink, scene)

    def _outcome(self, tick: Tick) -> Span:
        status = self._permits.get(tick.permit_ids[-1]) if tick.permit_ids else None
        if status is None:
            return Span("")
        return Span(f" {_PERMIT_WORDS.get(status, status)}", _PERMIT_INKS.get(status, inks.ALARM))


def _draw_opened(canvas: Canvas, tick: Tick, ink: Ink, scene: Scene) -> None:
    probes = [
        Span(
            f"{words.word(probe.name)} {words.compact(probe.value)}  ",
            SEVERITY_INKS.get(probe.severity or "", ink),
        )
        for probe in tick.probes or ()
    ] or [Span(", ".join(fired(tick)) or "none fired")]
    canvas.line(0, Span("├ ", ink), label("probes "), *probes)
    page = scene.read(RECENT_VOTES).value
    votes = [
        verdict_of(vote, ballot.verdict == "approved")
        for ballot in (page.items if page else ())
        if ballot.tick == tick.tick
        for vote in ballot.votes
    ]
    cast = (
        [label("  vote "), *(vote._replace(text=f"{vote.text.lower()} ") for vote in votes)] if votes else []
    )
    model = Span(f"  {tick.model}" if tick.model else "", inks.LABEL)
    canvas.line(1, Span("╰ ", ink), label("cost "), Span(words.money(tick.cost), inks.BRIGHT), *cast, model)
