"""Ticks from the live state and our history as one run, and the words for each."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from operator import attrgetter
from typing import ClassVar, Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.lists import ListPane
from app.panes.pane import Modal, Scene
from app.panes.record_fields import fields_of
from app.screens.hearth.tick_modal import tick_modal
from golem.history import LogPage, Ticks
from golem.state import Gap, Notice, Tick

Row = Tick | Gap | Notice

TIERS: Final = range(4)
ENOUGH_LIVE_TICKS: Final = 80  # more than a pane shows, so our history need not be asked
_IDLE_ACTIONS: Final = (None, "", "hold", "none", "noop", "no_action")


def acted(tick: Tick) -> bool:
    return bool(tick.permit_ids) or (tick.action or "").lower() not in _IDLE_ACTIONS


def deed(tick: Tick) -> str:
    if tick.action:
        return tick.action
    if tick.cache_hit:
        return "from cache"
    if tick.tier:
        return "no action" if tick.complete else "deciding…"
    return "watching" if tick.tier == 0 else "no action" if tick.complete else "sensing…"


def fired(tick: Tick) -> list[str]:
    return [words.word(name) for name in [probe.name for probe in tick.probes or ()] or tick.anomalies or ()]


def reason(tick: Tick) -> str:
    """Why the Golem thought as hard as it did. A quiet tick tells of the market instead."""
    said = (tick.rationale or tick.suppressed or ", ".join(fired(tick))).replace("_", " ")
    if tick.tier or fired(tick):
        return said
    clear = f"{tick.probe_count} probes clear" if tick.probe_count else ""
    return " · ".join(filter(None, (tick.regime and words.word(tick.regime), said or clear)))


def draw_gap(canvas: Canvas, gap: Gap, scene: Scene) -> None:
    length = "since then" if gap.until is None else words.duration(gap.until - gap.at)
    canvas.rule(0, inks.BONE_DIM, "╌")
    note = Span(f" {gap.reason} " if gap.reason else "", inks.WARNING)
    canvas.line(
        0, Span(f"{scene.time(gap.at)}  ", inks.LABEL), Span(f"GAP {length} ", inks.WARNING, BOLD), note
    )


def _of_tier(tier: int) -> Callable[[Row], bool]:
    return lambda row: isinstance(row, Tick) and row.tier == tier


class TickList(ListPane[Row]):
    """What the heartbeat log and the tick log have in common."""

    noun = "tick"
    empty = "No tick has been heard yet."
    newest_first: ClassVar[bool] = False

    _sources: tuple[object, ...] = ()
    _rows: Sequence[Row] = ()

    def notices(self, scene: Scene) -> Sequence[Notice]:
        return ()

    def stored(self, scene: Scene) -> LogPage[Tick] | None:
        if not scene.locked and not self.filter and len(scene.state.ticks) >= ENOUGH_LIVE_TICKS:
            return None
        return scene.read(Ticks(limit=self.limit)).value

    def items(self, scene: Scene) -> Sequence[Row]:
        live, gaps, notices = scene.state.ticks, scene.state.gaps, self.notices(scene)
        stored = self.stored(scene)
        if stored is None and scene.locked and len(self._rows) > 2 * len(live):
            return self._rows  # while a longer page is on its way
        if (live, gaps, notices, stored) != self._sources:
            self._sources = (live, gaps, notices, stored)
            ticks = {tick.id: tick for tick in (*(stored.items if stored else ()), *live)}
            breaks = {gap.id: gap for gap in (*(stored.gaps if stored else ()), *gaps)}
            first = min((tick.at for tick in ticks.values()), default=0.0)
            rows: list[Row] = [
                *ticks.values(),
                *(gap for gap in breaks.values() if (gap.until or first) >= first),
            ]
            rows += [notice for notice in notices if notice.at >= first]
            self._rows = sorted(rows, key=attrgetter("at"), reverse=self.newest_first)
        return self._rows

    def id_of(self, item: Row) -> Hashable:
        return type(item), item.id

    def name_of(self, item: Row) -> str:
        return f"tick {words.number(item.tick)}" if isinstance(item, Tick) else type(item).__name__.lower()

    def topic_of(self, item: Row) -> str | None:
        return None if item.tick is None else f"tick:{item.tick}"

    def record_of(self, item: Row) -> Mapping[str, object]:
        return {"row": type(item).__name__.lower(), **fields_of(item)}

    def opens(self, item: Row, scene: Scene) -> Modal | None:
        if isinstance(item, Tick):
            return tick_modal(item.tick, item.id)
        return None if item.tick is None else tick_modal(item.tick)

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Row], object]]:
        tiers = {f"T{tier}": _of_tier(tier) for tier in TIERS}
        return {**tiers, "actions": lambda row: isinstance(row, Tick) and acted(row)}
