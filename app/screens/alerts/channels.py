"""Where a user's alerts go: channels with a test button, and the events that each takes."""

from collections.abc import Sequence
from functools import partial
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.fields import ChoiceField
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Modal, ModalKind, Scene, whole
from app.panes.sheets import Prose
from app.panes.specs import CommandError
from app.screens.alerts.add_channel import choose_kind
from app.screens.alerts.requests import change_alerts, request_form
from golem.alerts import (
    TOPIC_HELP,
    Channel,
    ChooseTopic,
    RemoveChannel,
    Topic,
    TryChannel,
)
from golem.state import Urgency


def _channels(scene: Scene) -> Sequence[Channel]:
    return scene.alert_setup.channels


def _test(channel: Channel, scene: Scene) -> None:
    scene.actions.toast(f"Testing {channel.name}…", Urgency.LOW)
    change_alerts(scene, TryChannel(channel.name))


def _remove(channel: Channel, scene: Scene) -> None:
    sure = ChoiceField("Remove it", ["no", "yes"])

    def build() -> RemoveChannel:
        if not sure.index:
            raise CommandError("Choose yes with →, or leave with Esc.")
        return RemoveChannel(channel.name)

    note = Prose("Its secret and the messages that wait for it are lost.", inks.BRIGHT)
    scene.actions.open(request_form(f"Remove {channel.name}", [sure], build, lambda _: [note]))


class ChannelList(ListPane[Channel]):
    noun = "channel"
    item_height = 3
    item_gap = 1

    def items(self, scene: Scene) -> Sequence[Channel]:
        return _channels(scene)

    def id_of(self, item: Channel) -> str:
        return item.name

    def topic_of(self, item: Channel) -> None:
        return None

    def draw_item(self, canvas: Canvas, item: Channel, scene: Scene) -> None:
        good = item.tested_at or item.kind.is_door
        glyph, ink = ("✕", inks.ALARM) if item.error else ("●", inks.SUCCESS) if good else ("○", inks.WARNING)
        where = "" if item.kind.is_door else f"  {item.kind}, {item.place}"
        canvas.line(0, Span(f"{glyph} ", ink), Span(item.name, inks.BONE, BOLD), label(where))
        when = f" {scene.ago(item.tested_at)}" if item.tested_at and not item.error else ""
        canvas.part(2).line(1, Span(item.standing + when, inks.TEXT if item.kind.is_door else ink))
        if item.topics and not item.error:
            pips = (Span("■", inks.ROSE) if topic in item.topics else Span("·", inks.DIM) for topic in Topic)
            canvas.line(1, *pips, label(f" {len(item.topics):>2} events"), align="right")

    def item_keys(self, item: Channel, scene: Scene) -> Sequence[KeyBinding]:
        tabs = {"": whole("Events", partial(TopicList, item.name))}
        events = Modal(f"Events for {item.name}", tabs, ModalKind.GRAPH, rows=20, ageless=True)
        choose = [KeyBinding("enter", "events", lambda later: later.actions.open(events))] * bool(
            item.kind.usual_topics
        )
        remove = [KeyBinding("x delete", "remove", partial(_remove, item), "x")] * (not item.kind.is_door)
        return [*choose, KeyBinding("t", "test", partial(_test, item)), *remove]

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return [KeyBinding("a", "add", choose_kind)] * (not self.typing) + list(super().keys(scene))


class TopicList(ListPane[Topic]):
    noun = "event"
    _ALL: Final = tuple(Topic)

    def __init__(self, channel: str) -> None:
        super().__init__()
        self._channel = channel

    def _takes(self, topic: Topic, scene: Scene) -> bool:
        return any(one.name == self._channel and topic in one.topics for one in _channels(scene))

    def items(self, scene: Scene) -> Sequence[Topic]:
        return self._ALL

    def record_of(self, item: Topic) -> dict[str, object]:
        return {"event": item.value, "when": TOPIC_HELP[item]}

    def topic_of(self, item: Topic) -> None:
        return None

    def draw_item(self, canvas: Canvas, item: Topic, scene: Scene) -> None:
        on = self._takes(item, scene)
        mark = Span("● ", inks.SUCCESS) if on else label("○ ")
        canvas.line(0, mark, Span(f"{item:<17}", inks.BONE if on else inks.LABEL), Span(TOPIC_HELP[item]))

    def item_keys(self, item: Topic, scene: Scene) -> Sequence[KeyBinding]:
        order = ChooseTopic(self._channel, item, not self._takes(item, scene))
        return [
            KeyBinding(
                "enter space",
                "turn on" if order.wanted else "turn off",
                partial(change_alerts, request=order),
                "Enter",
            )
        ]
