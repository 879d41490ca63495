"""What a Golem is about to do, and what it did: open permits first, each with the time left to cancel."""

from collections.abc import Callable, Mapping, Sequence
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Modal, Scene
from app.panes.specs import CommandError
from app.screens.command.orders import ask_and_send
from app.widgets.bars import bar
from golem import history
from golem.extension import soma
from golem.orders import CancelPermit
from golem.state.records import Permit

STATUS: Final = {
    "open": ("◆", inks.GOLD),
    "committed": ("✓", inks.SUCCESS),
    "cancelled": ("×", inks.ROSE),
    "blocked": ("■", inks.WARNING),
}
RISK_INKS: Final = {"elevated": inks.WARNING, "high": inks.ALARM, "critical": inks.ALARM}


def _summary(permit: Permit, scene: Scene) -> str:
    page = scene.read(soma.Permits()).value
    told = next((each.summary for each in page.items if each.id == permit.id), "") if page else ""
    return told or words.word(permit.action_kind)


def cancel(scene: Scene, permit: Permit) -> None:
    what = f"{permit.id} ({_summary(permit, scene)})"
    effect = f"{scene.golem.name} will drop {what}. If it has committed by then, you are told."
    ask_and_send(scene, "Cancel permit", effect, CancelPermit(permit.id))


def cancel_named(scene: Scene, permit_id: str) -> None:
    """Cancels the permit with this id, or without one the only permit that is open."""
    state = scene.state
    found = [each for each in state.permits if each.id == permit_id] if permit_id else state.open_permits
    if len(found) != 1:
        ids = ", ".join(each.id for each in state.open_permits)
        raise CommandError(f"Name one of {ids}." if ids else f"{scene.golem.name} has no open permit.")
    cancel(scene, found[0])


class PermitList(ListPane[Permit]):
    noun = "permit"
    empty = "No permit yet. It needs one for every trade."

    def __init__(self) -> None:
        super().__init__()
        self._merged: tuple[object, object, Sequence[Permit]] = (None, None, ())

    def items(self, scene: Scene) -> Sequence[Permit]:
        live, stored = scene.state.permits, scene.read(history.Permits(limit=self.limit)).value
        if self._merged[0] is not live or self._merged[1] is not stored:
            known = {each.id: each for each in (*(stored.items if stored else ()), *live)}
            ordered = sorted(known.values(), key=lambda each: (each.status != "open", -each.at))
            self._merged = (live, stored, ordered)
        return self._merged[2]

    def height_of(self, item: Permit, scene: Scene) -> int:
        return 3 if item.status == "open" else 2

    def draw_item(self, canvas: Canvas, item: Permit, scene: Scene) -> None:
        glyph, ink = STATUS.get(item.status, ("·", inks.LABEL))
        is_open = item.status == "open"
        canvas.line(
            0, Span(f"{glyph} ", ink), Span(_summary(item, scene), inks.BONE if is_open else inks.TEXT)
        )
        status = Span(item.status, ink, BOLD * is_open)
        risk = Span(f" · {words.word(item.risk_tier)}", RISK_INKS.get(item.risk_tier or "", inks.LABEL))
        end = canvas.part(2).line(1, status, risk, Span(" risk", inks.LABEL)) + 3
        when = item.id if is_open else scene.time(item.closed_at or item.at)
        if canvas.width - end >= len(when):
            canvas.line(1, Span(when, inks.LABEL), align="right")
        if is_open:
            self._draw_fuse(canvas.part(2, 2), item, scene)

    @staticmethod
    def _draw_fuse(canvas: Canvas, permit: Permit, scene: Scene) -> None:
        end = permit.expires_at
        if end is None or end <= scene.now:
            canvas.text(0, 0, "no expiry given" if end is None else "past its expiry", inks.WARNING)
            return
        left = canvas.text(0, 0, f"expires in {scene.until(end):<7}", inks.GOLD)
        bar(canvas.part(left), (end - scene.now) / max(end - permit.at, 1), inks.GOLD)

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Permit], object]]:
        return {status: status_is(status) for status in STATUS}

    def copy_of(self, item: Permit) -> str | None:
        return item.tx_hash

    def opens(self, item: Permit, scene: Scene) -> Modal | None:
        return scene.actions.modal_for("permit", item.id)

    def item_keys(self, item: Permit, scene: Scene) -> Sequence[KeyBinding]:
        # Kept when it closes, so that a key pressed too late is answered with what became of it.
        shown = None if item.status == "open" else ""
        return [KeyBinding("c x", "cancel", lambda later: cancel(later, item), shown)]


def status_is(status: str) -> Callable[[Permit], bool]:
    return lambda permit: permit.status == status
