"""An agent's own log, and the assets that it has locked."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.lists import ListPane
from app.panes.pane import Modal, ModalKind, Scene
from app.panes.sheets import BLANK, Block, Fact, Prose, sheet
from app.screens.soma.agent.figures import side_word
from app.screens.soma.agent.table import FigureColumn, FigureTable
from golem.extension.agent import Lock, Locks, LogLine, Logs

_LEVEL_INKS: Final = {
    "debug": inks.LABEL,
    "warning": inks.WARNING,
    "error": inks.ALARM,
    "critical": inks.ALARM,
}
_TROUBLE: Final = ("warning", "error", "critical")


def _whole_line(line: LogLine, scene: Scene) -> Iterator[Block]:
    yield Fact("When", scene.date(line.at))
    yield from (Fact(name, text) for name, text in (("Level", line.level), ("Source", line.source)) if text)
    yield BLANK
    yield Prose(line.text, _LEVEL_INKS.get(line.level, inks.BRIGHT))


class AgentLog(ListPane[LogLine]):
    noun = "line"
    empty = "Its log is empty."

    def items(self, scene: Scene) -> Sequence[LogLine]:
        return scene.need(Logs(limit=self.limit), "its log").items

    def draw_item(self, canvas: Canvas, item: LogLine, scene: Scene) -> None:
        ink = _LEVEL_INKS.get(item.level, inks.TEXT)
        level = Span(f"{item.level} " if item.level in _TROUBLE else "", ink, BOLD)
        text = item.text.partition("\n")[0]
        canvas.line(0, Span(f"{scene.time(item.at)} ", inks.LABEL), level, Span(text, ink))

    def opens(self, item: LogLine, scene: Scene) -> Modal:
        return Modal.of("Log", sheet(lambda later: _whole_line(item, later)), ModalKind.COMPARISON)

    def filters(self, scene: Scene) -> Mapping[str, Callable[[LogLine], object]]:
        return {"warnings and errors": lambda line: line.level in _TROUBLE}


def _left(lock: Lock, scene: Scene) -> list[Span]:
    return [] if lock.until is None else [Span(scene.until(lock.until), inks.BONE)]


class LockList(FigureTable[Lock]):
    noun = "lock"
    empty = "No asset is locked."

    def pairs(self, scene: Scene) -> Sequence[Sequence[FigureColumn[Lock]]]:
        return (
            (
                FigureColumn(
                    "asset", lambda lock, _: [Span(lock.asset.replace("*", "all"), inks.BRIGHT)], "left"
                ),
                FigureColumn("why", lambda lock, _: [Span(lock.reason, inks.LABEL)], "left", 2),
            ),
            (
                FigureColumn("for", _left),
                FigureColumn("side", lambda lock, _: [side_word(lock.side)], spare=1),
            ),
        )

    def items(self, scene: Scene) -> Sequence[Lock]:
        return scene.need(Locks(), "its locks").items

    def id_of(self, item: Lock) -> Hashable:
        return item.asset, item.side, item.reason

    def name_of(self, item: Lock) -> str:
        return f"lock on {item.asset}"
