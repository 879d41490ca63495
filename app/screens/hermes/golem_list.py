"""The Golems that Hermes speaks of. Those of its last answer are marked."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, spans_width
from app.canvas.cells import BOLD
from app.panes.condition import PHASE_INKS, condition, link_word, trading_word
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Scene
from app.panes.reader import NOTHING
from app.screens.hermes.conversation import HermesConversation
from app.spectre.words import feeling
from app.widgets.bars import bar
from app.widgets.numbers import gain
from golem.values import Mode
from golem.view import LinkStatus, Listing

ROOMY_WIDTH: Final = 26


class GolemList(ListPane[Listing]):
    noun = "Golem"
    item_height = 4

    def __init__(self) -> None:
        super().__init__()
        self._sorted: tuple[object, list[Listing]] = (None, [])
        self._firsts: dict[bool, Listing] = {}
        self._gap = 1
        self._scene: Scene | None = None

    def items(self, scene: Scene) -> Sequence[Listing]:
        self._scene = scene
        if self._sorted[0] is not (roster := scene.roster):
            self._sorted = (roster, sorted(roster, key=lambda golem: golem.simulated))
            self._firsts = {golem.simulated: golem for golem in reversed(roster)}
        return self._sorted[1]

    def id_of(self, item: Listing) -> Hashable:
        return item.key

    def name_of(self, item: Listing) -> str:
        return item.name

    def heading_of(self, item: Listing) -> str:
        first = True in self._firsts and self._firsts[item.simulated] is item
        return ("simulated" if item.simulated else "real") * first

    def record_of(self, item: Listing) -> Mapping[str, object]:
        state = ((self._scene and self._scene.host.view(item.key)) or NOTHING).state
        who = {"name": item.name, "owner": item.owner, "simulated": item.simulated}
        figures = {"vitality": state.vitality.composite, "pnl_24h": state.performance.pnl_24h}
        return {**who, "condition": condition(state).text.lower(), **figures, "mood": feeling(state)}

    def height_of(self, item: Listing, scene: Scene) -> int:
        return 3 + self._gap

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self._gap = int(canvas.height > 4 * len(scene.roster) or canvas.height > 24)
        super().draw(canvas, scene)

    def draw_item(self, canvas: Canvas, item: Listing, scene: Scene) -> None:
        view, talk = scene.view_of(item.key), scene.pane("Conversation", HermesConversation)
        state = view.state
        spoken_of = item.key in scene.watch("subjects", lambda: talk.subjects)
        live = view.link.status is LinkStatus.LIVE
        name = item.name if item.owner == scene.host.user else f"{item.owner}/{item.name}"
        roomy = canvas.width >= ROOMY_WIDTH
        beside_name, beside_bar = condition(state), Span(words.percent(state.vitality.composite), inks.BRIGHT)
        if not roomy:
            beside_name, beside_bar = beside_bar, beside_name
        _ends(
            canvas.part(height=1),
            [Span(name, inks.BONE, BOLD), Span(" ◇" * spoken_of, inks.GOLD)],
            beside_name,
        )
        ink = PHASE_INKS[state.phase] if live and state.phase else inks.ASH
        bar(canvas.part(0, 1, canvas.width - (5 if roomy else 13)), state.vitality.composite, ink)
        canvas.line(1, beside_bar, align="right")
        aside = trading_word(view.trading) or Span(feeling(state) or "", inks.TEXT)
        if not live:
            aside = Span(scene.ago(state.heard_at), inks.WARNING) if state.heard_at else link_word(view.link)
        profit = gain(state.performance.pnl_24h)
        _ends(
            canvas.part(0, 2, None, 1),
            [profit if live else Span(profit.text, inks.ASH), Span(" 24h" * roomy, inks.LABEL)],
            aside,
        )
        if state.mode is not Mode.DEAD:
            scene.dated(state.performance.time_of("pnl_24h"), state.vitality.time_of("composite"))
        scene.footnote = () if roomy else (Span("24h P&L", inks.LABEL),)

    def item_keys(self, item: Listing, scene: Scene) -> Sequence[KeyBinding]:
        def visit(later: Scene) -> None:
            later.actions.visit(item.key)

        return [KeyBinding("enter", "its HEARTH", visit)]


def _ends(canvas: Canvas, left: Sequence[Span], right: Span) -> None:
    """Writes at both ends of a row. The left has first claim on the room."""
    canvas.line(0, *left)
    canvas.part(spans_width(left) + 1).line(0, right, align="right")
