"""Maintenance windows and escalations: their list, and the forms that set them."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.fields import FormError, TextField
from app.panes.lists import ListPane
from app.panes.notes import NoteField
from app.panes.pane import KeyBinding, Scene
from app.panes.sheets import BLANK, Block, Prose
from app.screens.alerts.requests import change_alerts, request_form
from app.screens.alerts.scope import ScopeField, name_of
from golem.oncall import (
    MAX_WINDOW_SECONDS,
    EndMaintenance,
    Escalation,
    SetEscalation,
    StartMaintenance,
    Window,
)
from golem.roles import Role
from golem.times import TimeError, day_of, parse_duration, parse_moment
from golem.view import GolemKey

Arrangement = Window | Escalation


@contextmanager
def _reading(field: TextField) -> Iterator[str]:
    try:
        yield field.value
    except TimeError as error:
        raise FormError(f"{field.name}: {error}") from None


def plan_maintenance(scene: Scene, golems: Collection[GolemKey] = ()) -> None:
    """Opens the form for a window on `golems`, or else on the selected Golem."""
    length, start, note = TextField("Length", "1h"), TextField("Start", "now"), NoteField()
    scope, zone, clock = ScopeField(scene, Role.RESPONDER, golems), scene.zone, [scene.now]

    def build() -> StartMaintenance:
        with _reading(length) as text:
            seconds = parse_duration(text)
        with _reading(start) as text:
            at = parse_moment(text, clock[0], zone, ahead=True)
        if not 1 <= seconds <= MAX_WINDOW_SECONDS:
            raise FormError("A window lasts from 1 second to 7 days.")
        if at < clock[0]:
            raise FormError("That start is past. Type now, a time such as 22:00, or a wait such as 3h.")
        return StartMaintenance(scope.golems, seconds, at if at > clock[0] else None, note.value)

    def notes(later: Scene) -> Iterator[Block]:
        later.every(1)
        clock[0] = later.now
        request = build()
        at = request.starts_at or later.now
        begins = _when(at, later) if request.starts_at else "now"
        span = f"From {begins} until {_when(at + request.seconds, later)}"
        yield Prose(f"{span}, the silence or lost link of {scope.names(later)} pages nobody.", inks.BRIGHT)
        yield from (BLANK, Prose("Money events still page, and so does what is still wrong at the end."))

    scene.actions.open(request_form("Maintenance", [length, start, note, scope], build, notes))


def name_escalation(scene: Scene) -> None:
    person, wait, scope = TextField("Person"), TextField("Wait", "10m"), ScopeField(scene, Role.RESPONDER)

    def build() -> SetEscalation:
        with _reading(wait) as text:
            return SetEscalation(scope.golems, person.value, parse_duration(text, bare_unit=words.MINUTE))

    def notes(later: Scene) -> Iterator[Block]:
        request = build()
        after = f"is unacknowledged after {words.duration(request.seconds)}"
        yield Prose(
            f"{request.to} is paged when a critical alert of {scope.names(later)} {after}.", inks.BRIGHT
        )
        yield from (BLANK, Prose("It reaches all their channels. They must be a responder."))

    scene.actions.open(request_form("Escalate", [person, wait, scope], build, notes))


def _when(at: float, scene: Scene) -> str:
    today = day_of(at, scene.zone) == day_of(scene.now, scene.zone)
    return words.moment(at, scene.zone, "%H:%M" if today else "%b %d %H:%M")


class OnCallList(ListPane[Arrangement]):
    noun = "entry"
    empty = (
        "No maintenance is planned, and no alert escalates. "
        "Press m to keep a restart from paging, or e to name who is paged when nobody answers."
    )
    item_height = 3
    item_gap = 1

    def items(self, scene: Scene) -> Sequence[Arrangement]:
        scene.every(1)
        return [
            *(one for one in scene.on_call.windows if one.ends_at > scene.now),
            *scene.on_call.escalations,
        ]

    def id_of(self, item: Arrangement) -> Hashable:
        return item.golem, item.id if isinstance(item, Window) else None

    def topic_of(self, item: Arrangement) -> None:
        return None

    def draw_item(self, canvas: Canvas, item: Arrangement, scene: Scene) -> None:
        name, below = Span(f"{name_of(item.golem, scene)}  ", inks.BONE, BOLD), canvas.part(2)
        if isinstance(item, Escalation):
            canvas.line(0, Span("↑ ", inks.WARNING), name, Span(f"escalates to {item.to}", inks.BRIGHT))
            below.line(1, label(f"after {words.duration(item.seconds)} of an unanswered critical alert"))
            return
        running = item.covers(scene.now)
        span = f"{_when(item.starts_at, scene)} to {_when(item.ends_at, scene)}"
        left = (
            f"ends in {scene.until(item.ends_at)}" if running else f"starts in {scene.until(item.starts_at)}"
        )
        what = Span("in maintenance", inks.COOL) if running else Span("window planned", inks.BRIGHT)
        canvas.line(0, label(left), align="right")
        canvas.part(width=canvas.width - len(left) - 1).line(
            0, Span("◐ " if running else "○ ", inks.COOL), name, what
        )
        below.line(1, label(f"{span}, by {item.by}"), Span(f"  {item.note}", inks.TEXT))

    def item_keys(self, item: Arrangement, scene: Scene) -> Sequence[KeyBinding]:
        if isinstance(item, Escalation):
            return [
                KeyBinding(
                    "x delete",
                    "remove",
                    partial(change_alerts, request=SetEscalation((item.golem,), None)),
                    "x",
                )
            ]
        end = partial(change_alerts, request=EndMaintenance((item.golem,), item.id))
        return [KeyBinding("x delete", "end now" if item.covers(scene.now) else "call off", end, "x")]

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        own = [KeyBinding("m", "maintenance", plan_maintenance), KeyBinding("e", "escalate", name_escalation)]
        return [*([] if self.typing else own), *super().keys(scene)]
