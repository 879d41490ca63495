"""Inference, context, conversation and feeling."""

from msgspec import field

from golem.events.base import Event
from golem.values import Prose, Signed, Tier, Word


class InferenceStart(Event, frozen=True):
    tag = "inference.start"
    model: str | None = None
    tier: Tier | None = None
    estimated_input_tokens: int | None = None
    pipeline_profile: str | None = None


class InferenceToken(Event, frozen=True):
    tag = "inference.token"
    model: str | None = None
    tier: Tier | None = None
    token_count: int | None = None
    tokens_so_far: int | None = None
    content: Prose | None = None
    done: bool | None = None
    token: str | None = None


class InferenceEnd(Event, frozen=True):
    tag = "inference.end"
    model: str | None = None
    tier: Tier | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cost_usd: float | None = None
    latency_ms: int | None = None
    decision: str | None = None


class InferenceCacheHit(Event, frozen=True):
    tag = "inference.cache_hit"
    cache_layer: str | None = None
    similarity: float | None = None
    savings_usd: float | None = None


class ProviderFallback(Event, frozen=True):
    tag = "inference.provider_fallback"
    failed_provider: str | None = None
    fallback_provider: str | None = None
    error: str | None = None


class ModelSelected(Event, frozen=True):
    tag = "model.selected"
    model: str | None = None
    provider: str | None = None
    subsystem: str | None = None
    reason: str | None = None


class ContextAssembled(Event, frozen=True):
    tag = "context.assembled"
    total_tokens: int | None = None
    category_sizes: dict[str, int] | None = None
    policy_revision: int | None = None
    steer_present: bool | None = None


class ContextCompaction(Event, frozen=True):
    tag = "context.compaction"
    tokens_before: int | None = None
    tokens_after: int | None = None
    strategy: str | None = None
    invariants_preserved: tuple[str, ...] | None = None


class ToolsPruned(Event, frozen=True):
    tag = "context.tools_pruned"
    from_count: int | None = None
    to_count: int | None = None
    tick_type: str | None = None


class UserMessage(Event, frozen=True):
    tag = "conversation.user_message"
    content: Prose | None = None
    session_id: str | None = None


class ResponseChunk(Event, frozen=True):
    tag = "conversation.response_chunk"
    content: Prose | None = None
    is_final: bool | None = None


class Appraisal(Event, frozen=True):
    tag = "daimon.appraisal"
    pleasure: Signed | None = None
    arousal: Signed | None = None
    dominance: Signed | None = None
    emotion: Word | None = None
    mortality_emotion: Word | None = None
    markers_fired: int | None = None
    intensity: float | None = None


class SomaticMarker(Event, frozen=True):
    tag = "daimon.somatic_marker"
    situation: str | None = None
    valence: float | None = None
    source: str | None = None
    strategy_param: str | None = None


class EmotionalShift(Event, frozen=True):
    tag = "daimon.emotional_shift"
    before: Word | None = field(default=None, name="from")
    after: Word | None = field(default=None, name="to")
    trigger: str | None = None
