"""The thresholds, and the form that sets one on a Golem or a position."""

from collections.abc import Iterator, Sequence
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.fields import ChoiceField, NumberField
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Scene
from app.panes.reader import NOBODY
from app.panes.sheets import BLANK, Block, Fact, Prose
from app.panes.specs import CommandError
from app.screens.alerts.requests import change_alerts, request_form
from app.screens.alerts.scope import ScopeField, name_of
from golem.alerts import Metric, RemoveThreshold, Rule, SetThreshold, Threshold, positions_of
from golem.extension.soma import Holdings, Portfolio
from golem.roles import Role
from golem.view import LinkStatus

ROOMY_WIDTH: Final = 60


def set_alert(scene: Scene, position: str | None = None, held: Holdings | None = None) -> None:
    """Opens the form for a threshold on the selected Golem, or on a position in `held`."""
    if scene.golem is NOBODY:
        raise CommandError("You have no Golem yet.")

    state = scene.state

    def reading(metric: Metric, later: Scene) -> float | None:
        return Rule(metric=metric, side="below", limit=0, position=position).reading(later.state, held)

    offered = [metric for metric in Metric if metric.of_position == bool(position)]
    metrics = {one.label: one for one in offered if reading(one, scene) is not None}
    metrics = metrics or {one.label: one for one in offered}  # it has reported nothing yet
    figure, side = ChoiceField("Figure", list(metrics)), ChoiceField("Goes", ["below", "above"])
    limit, severity = NumberField("Limit", None), ChoiceField("Severity", ["warning", "critical"])
    scope = ScopeField(scene, Role.VIEWER)
    audience = ChoiceField(
        "Tells", ["the team", "only me"] if scene.golem.role >= Role.RESPONDER else ["only me"]
    )
    fields = [
        figure,
        side,
        limit,
        severity,
        audience,
        *([] if position or len(scope.choices) == 1 else [scope]),
    ]

    def build() -> SetThreshold:
        rule = Rule(
            metric=metrics[figure.value],
            side="above" if side.index else "below",
            limit=limit.value,
            position=position,
            critical=bool(severity.index),
        )
        return SetThreshold(rule, audience.value == "only me", scope.golems)

    def notes(later: Scene) -> Iterator[Block]:
        metric = metrics[figure.value]
        now = reading(metric, later)
        yield Fact(
            "Now" if later.live else "Last heard",
            "not reported"
            if now is None
            else Rule(metric=metric, side="below", limit=0).in_unit_of(later.state).show(now),
            inks.BONE,
        )
        yield BLANK
        request = build()
        many = len(request.golems) > 1
        rule = request.rule if many else request.rule.in_unit_of(state)
        who = "You are" if request.private else "You and the team are"
        watched = rule.wording(rule.position_in(state, held))
        what = (
            f"any of {scope.names(later)} has {watched}, in its own unit"
            if many
            else f"{scope.names(later)} has {watched}"
        )
        repeats = ", again and again until it is acknowledged" if rule.critical else ""
        yield Prose(f"{who} told when {what}{repeats}.", inks.BRIGHT)
        if now is not None and rule.is_crossed(now):
            yield Prose("That is already so.", inks.WARNING)

    named = positions_of(state, held).get(position or "")
    title = f"Set alert on {named.name if named else scene.golem.name}"
    scene.actions.open(request_form(title, fields, build, notes))


def _wording(threshold: Threshold, scene: Scene) -> str:
    state = scene.view_of(threshold.golem).state
    held = scene.get(Portfolio(), threshold.golem) if threshold.rule.position else None
    return threshold.rule.in_unit_of(state).wording(threshold.rule.position_in(state, held))


def _now(threshold: Threshold, scene: Scene) -> Iterator[Span]:
    view = scene.view_of(threshold.golem)
    rule = threshold.rule.in_unit_of(view.state)
    held = scene.get(Portfolio(), threshold.golem) if rule.position else None
    position = rule.position_in(view.state, held)
    if (value := rule.reading(view.state, held)) is None:
        yield label("not among its positions" if rule.position and not position else "not reported")
    elif view.link.status is not LinkStatus.LIVE:
        yield label(f"was {rule.show(value)} {scene.ago(view.state.heard_at)}")
    else:
        yield label("now ")
        yield Span(rule.show(value), inks.ALARM if rule.is_crossed(value) else inks.BONE)


class ThresholdList(ListPane[Threshold]):
    noun = "threshold"
    empty = "No thresholds. Press a to set one on this Golem, or ! on a position in SOMA."
    item_height = 3
    item_gap = 1

    def draw_item(self, canvas: Canvas, item: Threshold, scene: Scene) -> None:
        canvas.line(
            0,
            Span(f"{name_of(item.golem, scene)}  ", inks.BONE, BOLD),
            Span(_wording(item, scene), inks.BRIGHT),
        )
        audience = item.audience if canvas.width >= ROOMY_WIDTH else "private" if item.user_id else "team"
        aside = f"{audience}  {'critical' if item.rule.critical else 'warning'}  {item.id}"
        canvas.part(width=canvas.width - len(aside) - 1).line(1, *_now(item, scene))
        canvas.line(1, label(aside), align="right")

    def items(self, scene: Scene) -> Sequence[Threshold]:
        return scene.alert_setup.thresholds

    def topic_of(self, item: Threshold) -> None:
        return None

    def item_keys(self, item: Threshold, scene: Scene) -> Sequence[KeyBinding]:
        return [
            KeyBinding(
                "x delete", "remove", lambda later: change_alerts(later, RemoveThreshold(item.id)), "x"
            )
        ]

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return [KeyBinding("a", "add", set_alert)] * (not self.typing) + list(super().keys(scene))
