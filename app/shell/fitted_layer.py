"""A screen laid out for what its Golem can feed."""

from functools import partial

from app.canvas.canvas import Canvas
from app.panes.pane import KeyBinding, Layout, Scene, Unavailable, drawing, slots_of, whole
from app.panes.profile import WHOLE, Profile
from app.panes.specs import ScreenSpec
from app.screens.feeds import why_left_out
from app.shell.layer import ScreenLayer


class FittedLayer(ScreenLayer):
    def __init__(self, spec: ScreenSpec) -> None:
        super().__init__(spec)
        self._profile = WHOLE
        self._explanation = whole(spec.title, drawing(partial(_explain, spec)))

    @property
    def _is_left_out(self) -> bool:
        return self.spec.name in self._profile.left_out

    @property
    def layout(self) -> Layout:
        if self._is_left_out:
            return self._explanation
        return (self.spec.fitted and self.spec.fitted(self._profile, self._breakpoint)) or super().layout

    @property
    def keys(self) -> tuple[KeyBinding, ...]:
        return () if self._is_left_out else super().keys

    def fit(self, profile: Profile) -> None:
        """Switch to the layout that the Golem can feed. A pane that both have keeps what was typed in it."""
        if profile != self._profile:
            self._profile, self._arranged = profile, None
            kept = {slot.title: slot.make for slot in slots_of(self.layout)}
            self._tiles = {key: t for key, t in self._tiles.items() if kept.get(key[1]) is t.slot.make}
            if self.focus not in kept and self.spec.fitted_focus in kept:
                self.focus, self.locked = self.spec.fitted_focus, False


def _explain(spec: ScreenSpec, _: Canvas, scene: Scene) -> None:
    raise Unavailable(
        why_left_out(spec.name, scene.golem.name),
        f"So {spec.title} is left out of its tabs until it does. Tab goes on to what it has.",
    )
