"""Open alerts, and what closed or happened lately."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.canvas.text import wrap
from app.panes.fields import ChoiceField
from app.panes.lists import GUTTER, ListPane
from app.panes.notes import NoteField
from app.panes.pane import KeyBinding, Scene, Unavailable
from app.panes.sheets import Prose
from app.screens.alerts.requests import change_alerts, request_form
from golem.alerts import Acknowledge, Alert, Severity, Snooze

MARKS: Final = {
    Severity.CRITICAL: ("◆", inks.ALARM),
    Severity.WARNING: ("▲", inks.WARNING),
    Severity.INFO: ("·", inks.COOL),
}
AGE_WIDTH: Final = 12
MAX_DETAIL_ROWS: Final = 4
SNOOZES: Final = {"15m": 15 * words.MINUTE, "1h": words.HOUR, "8h": 8 * words.HOUR, "1d": words.DAY}


def _standing(alert: Alert, scene: Scene) -> Span:
    if alert.ending:
        lasted = words.duration((alert.closed_at or 0) - alert.opened_at)
        return Span(f"✓ recovered after {lasted}", inks.SUCCESS)
    if alert.acknowledged_by:
        return Span(
            f"✓ {alert.acknowledged_by} acknowledged it {scene.ago(alert.acknowledged_at)}", inks.SUCCESS
        )
    if alert.closed_at is not None:
        return label("closed" if alert.severity else alert.topic)
    if not alert.is_pressing(scene.now):
        return Span(f"snoozed for {scene.until(alert.snoozed_until)}", inks.COOL)
    if alert.escalated_to:
        return Span(f"↑ unanswered, so escalated to {alert.escalated_to}", inks.ALARM)
    if not alert.may_answer:
        return label("a responder can acknowledge it")
    repeats = alert.severity is Severity.CRITICAL
    return Span("repeats until acknowledged" if repeats else "not acknowledged", MARKS[alert.severity][1])


def _snooze(alert: Alert, scene: Scene) -> None:
    span = ChoiceField("Snooze for", list(SNOOZES), 1)
    notes = (
        Prose(alert.title, inks.BRIGHT),
        Prose(
            "It goes quiet for everybody, even if its cause goes and comes back. "
            "It comes again if it is open afterwards, or gets worse."
        ),
    )
    scene.actions.open(
        request_form(
            f"Snooze {alert.id}", [span], lambda: Snooze(alert.id, SNOOZES[span.value]), lambda _: notes
        )
    )


def _acknowledge_with_note(alert: Alert, scene: Scene) -> None:
    note = NoteField(required=True)
    notes = (
        Prose(alert.title, inks.BRIGHT),
        Prose("Everybody who sees it is told your note, and that you have it in hand."),
    )
    scene.actions.open(
        request_form(
            f"Acknowledge {alert.id}", [note], lambda: Acknowledge(alert.id, note.value), lambda _: notes
        )
    )


def _visit(alert: Alert, scene: Scene) -> None:
    scene.actions.close()
    scene.actions.select(alert.golems[0])


class _AlertList(ListPane[Alert]):
    noun = "alert"
    item_gap = 1
    _width = 80

    def _lines(self, item: Alert) -> tuple[Sequence[str], Sequence[str]]:
        room = self._width - GUTTER - 2
        return wrap(item.title, room - AGE_WIDTH), wrap(item.detail, room)[
            :MAX_DETAIL_ROWS
        ] if item.detail else ()

    def height_of(self, item: Alert, scene: Scene) -> int:
        return sum(map(len, self._lines(item))) + len(self._note(item)) + 2

    def _note(self, item: Alert) -> Sequence[str]:
        return wrap(f"“{item.note}”", self._width - GUTTER - 2) if item.note else ()

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self._width = canvas.width
        super().draw(canvas, scene)

    def draw_item(self, canvas: Canvas, item: Alert, scene: Scene) -> None:
        (glyph, ink), loud = MARKS[item.severity], item.is_pressing(scene.now)
        (title, detail), body = self._lines(item), canvas.part(2)
        canvas.line(0, Span(glyph, ink))
        canvas.line(0, label(scene.ago(item.opened_at)), align="right")
        for y, line in enumerate(title):
            body.line(y, Span(line, inks.BONE if loud else inks.BRIGHT, BOLD * loud))
        body.part(0, len(title), None, len(detail)).prose(0, item.detail)
        last = len(title) + len(detail)
        kind = Span(f"{item.severity.name}  " if item.severity else "", ink if loud else inks.LABEL)
        body.part(width=body.width - len(item.id) - 1).line(last, kind, _standing(item, scene))
        body.line(last, label(item.id), align="right")
        for y, line in enumerate(self._note(item), last + 1):
            body.line(y, Span(line, inks.GOLD))

    def topic_of(self, item: Alert) -> None:
        return None

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Alert], object]]:
        key = scene.golem.key
        return {
            "critical": lambda alert: alert.severity is Severity.CRITICAL,
            scene.golem.name: lambda alert: key in alert.golems,
        }

    def item_keys(self, item: Alert, scene: Scene) -> Sequence[KeyBinding]:
        keys = [KeyBinding("enter", f"go to {item.names[0]}", partial(_visit, item))] if item.golems else []
        if item.closed_at is None:
            keys.append(
                KeyBinding("a", "acknowledge", lambda later: change_alerts(later, Acknowledge(item.id)))
            )
            keys.append(KeyBinding("z", "snooze", partial(_snooze, item)))
            keys.append(KeyBinding("t", "type a note", partial(_acknowledge_with_note, item)))
        return keys


class OpenAlerts(_AlertList):
    def items(self, scene: Scene) -> Sequence[Alert]:
        return scene.alerts.open

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        if not self.items(scene):
            tested = [one.name for one in scene.alert_setup.channels if one.tested_at and one.topics]
            reach = (
                f"Alerts go to {', '.join(tested)}."
                if tested
                else "No tested channel would tell you: see Channels."
            )
            watched = words.count(len(scene.roster), "Golem")
            raise Unavailable("No open alerts.", f"Bardo watches your {watched} while you are away. {reach}")
        super().draw(canvas, scene)


class RecentAlerts(_AlertList):
    empty = "Nothing has closed or happened lately."

    def items(self, scene: Scene) -> Sequence[Alert]:
        return scene.alerts.recent
