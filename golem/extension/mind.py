"""MIND: the workspace and its modules, and what inference costs."""

from typing import Annotated, Literal

from golem.extension.base import Action, Resource
from golem.extension.events import Badge, InferenceError
from golem.extension.values import Fact, History, Moment, Record, Ref, Share, Spark
from golem.values import Count, Fraction, Id, Prose, Tier, Time, Word, words

ModuleName = Annotated[
    str,
    words("observe", "retrieve", "analyze", "daimon", "hermes", "risk", "memory", "cybernetics", "telemetry"),
]


class ContextItem(Record, frozen=True, kw_only=True):
    id: Id
    label: str
    source: ModuleName
    weight: Fraction
    text: Prose = ""
    age_ticks: Count | None = None
    tokens: Count | None = None
    state: Annotated[str, words("normal", "pinned", "suppressed")] = "normal"
    ref: Ref | None = None


class Module(Record, frozen=True, kw_only=True):
    name: ModuleName
    load: Fraction
    active: bool = False
    output: Prose = ""
    loads: Spark = ()
    history: tuple[Moment, ...] = ()  # newest first
    config: tuple[Fact, ...] = ()


class Phi(Record, frozen=True, kw_only=True):
    """How far the modules act as one."""

    value: Fraction
    readings: Spark = ()
    weakest_link: str = ""
    couplings: tuple[Share, ...] = ()  # 0 to 1, by pair of modules


class Workspace(Record, frozen=True, kw_only=True):
    tick: Count | None = None
    step: Word = ""  # of the nine in a tick
    items: tuple[ContextItem, ...] = ()
    modules: tuple[Module, ...] = ()
    phi: Phi | None = None
    tokens_used: Count | None = None
    token_budget: Count | None = None


class Pipeline(Resource[Workspace], frozen=True, kw_only=True):
    """What is in the Golem's context now, and the nine modules that put it there."""

    route = "pipeline"
    screens = ("mind.pipeline",)
    fresh_seconds = 5.0
    outdated_by = ("context.", "heartbeat.tick")


class TierUse(Record, frozen=True, kw_only=True):
    tier: Tier
    calls: Count
    cost_usd: float
    model: str = ""
    latency_ms: float | None = None  # the mean
    input_tokens: Count | None = None
    output_tokens: Count | None = None


class Call(Record, frozen=True, kw_only=True):
    id: Id
    at: Time
    tier: Tier
    model: str
    tick: Count | None = None
    provider: str = ""
    prompt: Prose = ""
    output: Prose = ""
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    latency_ms: float | None = None
    cost_usd: float | None = None


class InferenceUse(Record, frozen=True, kw_only=True):
    tiers: tuple[TierUse, ...] = ()  # over the last day
    cost_by_hour: History = ()
    cost_by_day: History = ()
    cache_hits: Count | None = None
    cache_hit_rate: Fraction | None = None
    cache_savings_usd: float | None = None
    context_fill: Fraction | None = None
    badge: Badge | None = None
    error: InferenceError | None = None  # null once a later call has worked
    calls: tuple[Call, ...] = ()  # newest first


class Inference(Resource[InferenceUse], frozen=True, kw_only=True):
    """Calls, cost and cache by tier, the provider badge, and the latest calls in full."""

    route = "inference"
    screens = ("mind.inference", "command.steer")
    fresh_seconds = 15.0
    outdated_by = ("inference.end", "llm.end", "x.inference_error")


class SetContextItem(Action, frozen=True, kw_only=True):
    """Pins an item in the workspace, keeps it out, or lets it come and go again."""

    kind = "context.set"
    screens = ("mind.pipeline",)

    item_id: Id
    state: Literal["pinned", "suppressed", "normal"]

    def summary(self) -> str:
        verb = {"pinned": "pin", "suppressed": "suppress", "normal": "release"}[self.state]
        return f"{verb} context item {self.item_id}"

    def effect(self, golem: str) -> str:
        what = {
            "pinned": "keep this item in",
            "suppressed": "leave this item out of",
            "normal": "weigh this item afresh for",
        }
        return f"{golem} will {what[self.state]} every decision."

    def as_steer(self) -> str:
        return f"Please {self.summary()}."
