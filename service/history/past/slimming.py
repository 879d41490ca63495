"""What of a view is worth a year on disk: its money and condition exactly, and the rest as it is drawn."""

from typing import Any, Final

from msgspec import Struct
from msgspec.structs import replace

from golem.left_out import Omission
from golem.state import GolemState, Stream
from golem.state.activity import Accuracy, Signal
from golem.state.parts import Part, Peer
from golem.values import Probe
from golem.view import GolemView

MAX_POSITIONS: Final = 500  # in one record
ROUGH_DIGITS: Final = 3

WHOLE_PARTS: Final = ("identity", "control", "performance", "death", "lifecycle")
# Of other parts: the fields that `status` gives, which are exact, and those that are only drawn.
KEPT_FIELDS: Final = {
    "vitality": (
        "composite phase projected_life_hours",
        "economic epistemic stochastic age_factor previous_phase ticks_in_phase failing_domains",
    ),
    "economic": ("balance_usdc projected_ttl_hours burn_rate_per_hour", "cost_cap_state"),
    "heartbeat": ("tick_number tick_interval_seconds", "phase dream_sub_phase tier probes"),
    "dream": ("mode mode_since", "current_phase cycle_number"),
    "mood": ("", "pad label intensity strength mortality_emotion octant trigger personality_baseline tone"),
    "cognition": ("", "regime trend_direction cache_hit_rate"),
    "memory": ("", "insight_count heuristic_count warning_count causal_link_count"),
    "clade": ("", "peers_connected peers"),
    "context": ("", "total_tokens"),
    "inference": ("", "active model provider pipeline_profile error"),
    "oracle": ("", "coherence coherence_delta domains"),
    "cortical": ("", "signals"),
}
STREAM_FIELDS: Final = ("snapshot_at", "heard_at", "ticked_at", "boot_id", "stream_id")
# Screens give the age of these parts' fields.
DATED_PARTS: Final = ("vitality", "economic", "mood")


def worth_keeping(view: GolemView) -> GolemView:
    """The view without its logs, which are recorded by themselves, and without what no past screen shows."""
    state = view.state
    parts = {name: _without_equal_stamps(getattr(state, name)) for name in WHOLE_PARTS}
    parts |= {name: _slim(name, getattr(state, name)) for name in KEPT_FIELDS}
    left_out, held = state.left_out, state.performance.positions or ()
    if len(held) > MAX_POSITIONS:
        parts["performance"] = replace(parts["performance"], positions=held[:MAX_POSITIONS])
        left_out += (Omission("performance.positions", cut=len(held) - MAX_POSITIONS, sent=len(held)),)
    stream = Stream(**{name: getattr(state.stream, name) for name in STREAM_FIELDS})
    link = replace(view.link, latency_seconds=None, retry_at=None)
    return replace(
        view, state=GolemState(stream=stream, left_out=left_out, **parts), link=link, conversation=()
    )


def _slim(name: str, part: Part) -> Any:
    if part.at is None:
        return part
    exact, drawn = (names.split() for names in KEPT_FIELDS[name])
    fields = {one: getattr(part, one) for one in exact} | {one: _rough(getattr(part, one)) for one in drawn}
    stamps = {one: at for one, at in part.stamps.items() if one in fields} if name in DATED_PARTS else {}
    return _without_equal_stamps(type(part)(at=part.at, stamps=stamps, **fields))


def _rough(value: Any) -> Any:
    """A value with only the digits and details that a picture shows."""
    match value:
        case float():
            return round(value, ROUGH_DIGITS)
        case Probe():
            return Probe(value.name, value.severity)
        case Peer():
            return Peer(value.peer_id, value.status)
        case Signal():
            return Signal(0, _rough(value.value))
        case Accuracy():
            accuracy, error = _rough(value.accuracy_7d), _rough(value.calibration_ece)
            return Accuracy(0, accuracy, None, error, value.total_resolved)
        case Struct():
            return replace(value, **{name: _rough(getattr(value, name)) for name in value.__struct_fields__})
        case dict():
            return {name: _rough(one) for name, one in value.items()}
        case tuple():
            return tuple(map(_rough, value))
    return value


def _without_equal_stamps(part: Any) -> Any:
    """Drop the stamps that say no more than the part's own time."""
    return replace(part, stamps={name: at for name, at in part.stamps.items() if at != part.at})
