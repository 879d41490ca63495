"""Inference, context, the Golem's words and its mood."""

from typing import Any

from msgspec.structs import astuple

from golem.describe import describe
from golem.events import thought as e
from golem.events.base import Extension
from golem.reducer.draft import Draft, find, on, pick
from golem.reducer.heartbeat import add_to_tick, this_tick
from golem.state import InferenceCall, Pad, Urgency
from golem.state.parts import MoodSample
from golem.text import inert
from golem.values import MAX_PROSE_CHARS

MAX_MOOD_SAMPLES = 100
ABANDONED_SECONDS = 120  # a call or reply that is silent for longer will not be continued
MODERATE, INTENSE = 0.33, 0.66


def _open_call(draft: Draft) -> InferenceCall | None:
    call = next((call for call in reversed(draft.state.calls) if call.at <= draft.at), None)
    return call if call and call.ended_at is None and draft.at - call.at <= ABANDONED_SECONDS else None


def _add_to_call(draft: Draft, **fields: Any) -> None:
    call = _open_call(draft)
    draft.put("calls", call.id if call else None, **fields)


@on(e.ModelSelected)
def _model_selected(draft: Draft, event: e.ModelSelected) -> None:
    draft.set("inference", model=event.model, provider=event.provider)
    _add_to_call(draft, model=event.model, provider=event.provider)


@on(e.InferenceStart)
def _start(draft: Draft, event: e.InferenceStart) -> None:
    shared = pick(event, "model tier pipeline_profile")
    draft.set("inference", active=True, tokens_so_far=0, **shared)
    _add_to_call(draft, input_tokens=event.estimated_input_tokens, **shared)
    add_to_tick(draft, model=event.model)


@on(e.InferenceToken)
def _token(draft: Draft, event: e.InferenceToken) -> None:
    count = event.token_count if event.tokens_so_far is None else event.tokens_so_far
    draft.set("inference", tokens_so_far=count)
    if event.content or event.done:
        _speak(draft, event.content or "", done=bool(event.done))


@on(e.InferenceEnd)
def _end(draft: Draft, event: e.InferenceEnd) -> None:
    call = _open_call(draft)
    figures = pick(
        event, "model tier input_tokens output_tokens cache_read_tokens cost_usd latency_ms decision"
    )
    _add_to_call(draft, ended_at=draft.at, **figures)
    share = None
    if event.input_tokens and event.cache_read_tokens is not None:
        share = min(max(event.cache_read_tokens / event.input_tokens, 0.0), 1.0)
    draft.set("inference", active=False, model=event.model, tier=event.tier, cached_share=share)
    if draft.state.inference.error is not None and not (call and call.error):
        draft.assign("inference", {"error": None})
    tick = this_tick(draft)
    add_to_tick(draft, model=event.model, action=None if tick and tick.action else event.decision)


@on(e.ProviderFallback)
def _fallback(draft: Draft, event: e.ProviderFallback) -> None:
    _add_to_call(draft, provider=event.fallback_provider, **pick(event, "failed_provider error"))
    draft.set("inference", provider=event.fallback_provider, error=event.error)
    draft.notify("provider", Urgency.NORMAL, describe(event))


@on(e.InferenceCacheHit)
def _cache_hit(draft: Draft, event: e.InferenceCacheHit) -> None:
    draft.put("cache_hits", layer=event.cache_layer, **pick(event, "similarity savings_usd"))
    draft.set("heartbeat", cache_hit=True)
    add_to_tick(draft, cache_hit=True)


@on(e.ResponseChunk)
def _response_chunk(draft: Draft, event: e.ResponseChunk) -> None:
    _speak(draft, event.content or "", done=bool(event.is_final))


def _speak(draft: Draft, text: str, *, done: bool) -> None:
    draft.set("inference", spoke_at=draft.at)
    reply = next((reply for reply in reversed(draft.state.replies) if reply.at <= draft.at), None)
    if reply and not reply.done and draft.at - (reply.updated_at or reply.at) <= ABANDONED_SECONDS:
        text = reply.text + text
        if len(text) > MAX_PROSE_CHARS:
            text = inert(text, MAX_PROSE_CHARS, lines=True)
        draft.put("replies", reply.id, text=text, done=done, updated_at=draft.at)
    elif text:
        pad = None if draft.late else draft.state.mood.pad
        draft.put("replies", text=text, done=done, updated_at=draft.at, pad=pad)


@on(e.ContextAssembled)
def _context(draft: Draft, event: e.ContextAssembled) -> None:
    draft.set("context", **pick(event, "total_tokens category_sizes policy_revision steer_present"))
    add_to_tick(draft, context_tokens=event.total_tokens)


@on(e.ContextCompaction, log="journal")
def _compaction(draft: Draft, event: e.ContextCompaction) -> None:
    draft.set(
        "context",
        total_tokens=event.tokens_after,
        compacted_from_tokens=event.tokens_before,
        compaction_strategy=event.strategy,
    )


@on(e.ToolsPruned)
def _tools_pruned(draft: Draft, event: e.ToolsPruned) -> None:
    draft.set("context", tool_count=event.to_count)


@on(e.Appraisal)
def _appraisal(draft: Draft, event: e.Appraisal) -> None:
    pad = None
    if event.pleasure is not None and event.arousal is not None and event.dominance is not None:
        pad = Pad(event.pleasure, event.arousal, event.dominance)
    add_to_tick(draft, pad=pad, emotion=event.emotion, pad_shift=pad and _shift_in_tick(draft, pad))
    history = None
    if pad and not draft.late:
        sample = MoodSample(pad, draft.at, draft.tick, event.emotion)
        history = (*(draft.state.mood.history or ())[1 - MAX_MOOD_SAMPLES :], sample)
    strength = event.intensity
    intensity = None if strength is None else _intensity(strength)
    draft.set("mood", pad=pad, label=event.emotion, strength=strength, intensity=intensity, history=history)
    if event.mortality_emotion or draft.state.mood.mortality_emotion:
        draft.assign("mood", {"mortality_emotion": event.mortality_emotion})


def _intensity(strength: float) -> str:
    return "intense" if strength > INTENSE else "moderate" if strength > MODERATE else "mild"


def _shift_in_tick(draft: Draft, pad: Pad) -> tuple[float, ...] | None:
    """How far the mood has moved since this tick began."""
    state, tick = draft.state, this_tick(draft)
    before = state.mood.pad
    if draft.late:
        before = next((t.pad for t in reversed(state.ticks) if t.at <= draft.at and t.pad), None)
    if before is None:
        return None
    so_far = tick.pad_shift if tick and tick.pad_shift else (0.0, 0.0, 0.0)
    axes = zip(so_far, astuple(before), astuple(pad), strict=True)
    return tuple(round(moved + new - old, 4) for moved, old, new in axes)


@on(e.EmotionalShift, log="journal")
def _emotional_shift(draft: Draft, event: e.EmotionalShift) -> None:
    draft.set("mood", label=event.after, trigger=event.trigger)


@on(e.SomaticMarker)
def _somatic_marker(draft: Draft, event: e.SomaticMarker) -> None:
    draft.put("markers", **pick(event, "situation valence source strategy_param"))


@on(Extension)
def _extension(draft: Draft, event: Extension) -> None:
    if event.name == "x.reply":
        # The conversation is the service's to keep. The state only tells that the Golem is speaking.
        draft.set("inference", spoke_at=draft.at)
        return
    topic = event.payload.get("topic")
    record_id = f"{event.name} {inert(topic, 80)}" if isinstance(topic, str) else event.name
    known = find(draft.state.extension, record_id)
    if known is None or not draft.late or known.at < draft.at:
        draft.note("extension", event, record_id)
