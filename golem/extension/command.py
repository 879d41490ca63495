"""COMMAND: whether a Golem trades, its sessions, its own words, and its settings."""

from typing import Annotated

from golem.extension.base import Action, Paged, Resource
from golem.extension.events import Badge, InferenceError, Remark
from golem.extension.values import Record
from golem.roles import Role
from golem.values import Count, Id, Prose, Time, words


class Waiting(Record, frozen=True, kw_only=True):
    request_id: Id
    text: Prose = ""
    at: Time | None = None


class Helm(Record, frozen=True, kw_only=True):
    trading: Annotated[str, words("active", "halted", "stopped")]
    since: Time | None = None
    reason: str = ""
    strategy: Prose = ""
    followups: tuple[Waiting, ...] = ()  # not yet consumed
    badge: Badge | None = None
    error: InferenceError | None = None


class Control(Resource[Helm], frozen=True, kw_only=True):
    """Whether trading is halted, the strategy in force, and the follow-ups that wait."""

    route = "control"
    screens = ("command.steer",)
    fresh_seconds = 15.0
    outdated_by = (
        *("x.trading_halted", "x.trading_resumed", "x.trading_stopped"),
        *("x.followup_consumed", "x.inference_error"),
    )


class Session(Record, frozen=True, kw_only=True):
    id: Id
    status: Annotated[str, words("active", "suspended", "completed")] = ""
    created_at: Time | None = None
    last_active_at: Time | None = None
    message_count: Count | None = None
    tool_call_count: Count | None = None
    inference_tokens: Count | None = None
    cost_usdc: float | None = None


class Sessions(Paged[Session], frozen=True, kw_only=True):
    """The Golem's conversation sessions."""

    route = "sessions"
    extended = False
    screens = ("command.steer",)


class Remarks(Record, frozen=True, kw_only=True):
    remarks: tuple[Remark, ...]

    def on(self, *topics: str) -> Remark | None:
        """Its words on the first of these topics that it has spoken about."""
        by_topic = {remark.topic: remark for remark in self.remarks}
        return next((by_topic[topic] for topic in topics if topic in by_topic), None)


class Perspective(Resource[Remarks], frozen=True, kw_only=True):
    """The Golem's latest words on each topic, for the F2 drawer of every screen."""

    route = "perspective"
    screens = ("hearth.overview",)
    fresh_seconds = 15.0
    outdated_by = ("x.remark",)


class Setting(Record, frozen=True, kw_only=True):
    """A number, a switch (0 or 1), or an index into `choices`."""

    key: Id
    group: Annotated[str, words("risk", "execution", "rebalancing", "daimon", "mortality", "budget")]
    label: str
    value: float
    kind: Annotated[str, words("number", "switch", "choice")] = "number"
    minimum: float | None = None
    maximum: float | None = None
    step: float | None = None
    unit: str = ""
    choices: tuple[str, ...] = ()
    default: float | None = None
    inherited: float | None = None
    description: str = ""
    locked: str = ""  # why it can't be changed, if so
    changed_at: Time | None = None


class Settings(Record, frozen=True, kw_only=True):
    settings: tuple[Setting, ...]
    revision: Count | None = None


class Config(Resource[Settings], frozen=True, kw_only=True):
    """Every setting with its range, default and inherited value."""

    route = "config"
    screens = ("command.config",)
    outdated_by = ("system.config_reloaded",)


class Consequence(Record, frozen=True, kw_only=True):
    name: str
    before: str
    after: str


class Forecast(Record, frozen=True, kw_only=True):
    effect: Prose
    consequences: tuple[Consequence, ...] = ()
    warning: str = ""
    obstacle: str = ""  # why it would be rejected, if so


class ConfigPreview(Resource[Forecast], frozen=True, kw_only=True):
    """What a value would do. It changes nothing."""

    route = "config/{key}/preview"
    screens = ("command.config",)

    key: str
    value: float


class SetConfig(Action, frozen=True, kw_only=True):
    """Changes a setting. With `expected`, it is rejected if someone changed it meanwhile."""

    kind = "config.set"
    screens = ("command.config",)
    summary_text = "set {key} to {value:.10g}"
    steer_text = "Set your {key} to {value:.10g}."

    key: Id
    value: float
    expected: float | None = None

    def effect(self, golem: str) -> str:
        before = "" if self.expected is None else f" instead of {self.expected:.10g}"
        return f"{golem} will run with {self.key} at {self.value:.10g}{before} from its next tick."


class SetProbeThreshold(Action, frozen=True, kw_only=True):
    """Changes the reading at which a probe fires."""

    kind = "probe.set"
    screens = ("hearth.signals",)
    summary_text = "set the {probe} threshold to {threshold:.10g}"
    effect_text = "{golem} will take notice of {probe} at {threshold:.10g} from its next tick."
    steer_text = "Set the threshold of your {probe} probe to {threshold:.10g}."

    probe: Id
    threshold: float


class AdjustStrategy(Action, frozen=True, kw_only=True):
    """Amends the standing strategy. It is free text, as a steer is."""

    kind = "strategy.adjust"
    role = Role.STEERER
    screens = ("command.steer",)
    summary_text = "adjust strategy: {text}"
    effect_text = "{golem} will follow this in every decision from now on."
    steer_text = "Adjust your strategy from now on: {text}"

    text: Prose
