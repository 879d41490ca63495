"""Which screens have a past, and what stands in for one that has none."""

from functools import partial
from typing import Final

from app.canvas.canvas import Canvas
from app.panes.pane import KeyBinding, Layout, Scene, Unavailable, drawing, whole
from app.panes.specs import ScreenSpec
from app.shell.fitted_layer import FittedLayer

WITH_A_PAST: Final = frozenset(
    {"fleet.golems", "fleet.exposure", "hearth.overview", "soma.portfolio", "soma.trades"}
)
TIMELESS: Final = frozenset({"fleet.timeline"})  # about all of time, and a way to other moments


class NoPastLayer(FittedLayer):
    """Says that a screen has no past. Its panes are not mounted, so no key reaches them."""

    def __init__(self, spec: ScreenSpec) -> None:
        super().__init__(spec)
        self._slot = whole(spec.title, drawing(partial(_say_so, spec)))

    @property
    def layout(self) -> Layout:
        return self._slot

    @property
    def keys(self) -> tuple[KeyBinding, ...]:
        return ()

    def lock(self, title: str = "") -> None:
        pass


def _say_so(spec: ScreenSpec, _: Canvas, scene: Scene) -> None:
    raise Unavailable(
        f"{spec.title} has no past.",
        "Golems, Exposure, Overview, Portfolio and Trades do. N shows this screen as it is now.",
    )


def layer_in_the_past(spec: ScreenSpec) -> FittedLayer:
    layer = FittedLayer(spec) if spec.name in WITH_A_PAST else NoPastLayer(spec)
    layer.past = True
    return layer
