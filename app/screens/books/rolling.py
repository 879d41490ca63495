"""The selected Golem's profit over the last day, week and month: its own figure, and ours."""

from functools import partial
from typing import NamedTuple

from app import words
from app.panes.pane import Scene
from golem.books.rolling import SPANS, RollingProfit, rolling, rolling_profit


class Rolling(NamedTuple):
    name: str
    own: float | None
    ours: RollingProfit | None


def rolling_profits(scene: Scene, spans: int = len(SPANS)) -> list[Rolling]:
    performance, key = scene.state.performance, scene.golem.key
    owns = (performance.pnl_24h, performance.pnl_7d, performance.pnl_30d)
    scene.every(words.MINUTE)
    found = []
    for (name, span), own in list(zip(SPANS.items(), owns, strict=True))[:spans]:
        question = rolling((key,), span, scene.now, scene.zone)
        report = scene.watch(("books", question), partial(scene.host.books, question)).value
        ours = (
            rolling_profit(question, report, key, performance.worth, paper=scene.state.paper)
            if report
            else None
        )
        found.append(Rolling(name, own, ours))
    return found
