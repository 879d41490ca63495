"""Where each channel is heading: a pure function of what we know of the Golem."""

from enum import IntEnum
from typing import Final, NamedTuple

from app.spectre.channels import Channels
from app.spectre.emotions import emotion_of
from golem.coherence import accuracy_of, clamp, phi, recent_accuracy
from golem.state import GolemState
from golem.values import Mode, Pad, Phase
from golem.view import GolemView, LinkStatus

DOTS: Final = 80

# No Golem reports these ceilings. They only say where a channel is full.
FULL_CONTEXT_TOKENS: Final = 128_000
FULL_GRIMOIRE_ENTRIES: Final = 1_000
FULL_ATTENTION: Final = 24
FULL_FORAGING: Final = 100
LARGEST_AMOUNT: Final = 1e12
SPEECH_LINGERS_SECONDS: Final = 10


class DeclineStage(IntEnum):
    IDLE = 0
    SENSING = 1
    DECIDING = 2
    ACTING = 3
    REFLECTING = 4
    SLEEPING = 5


_STAGES: Final = {
    **{stage.name.lower(): stage for stage in DeclineStage},
    **dict.fromkeys(("observe", "retrieve"), DeclineStage.SENSING),
    **dict.fromkeys(("analyze", "gate", "simulate", "validate"), DeclineStage.DECIDING),
    **dict.fromkeys(("execute", "verify"), DeclineStage.ACTING),
    "reflect": DeclineStage.REFLECTING,
}


class Wear(NamedTuple):
    dots: int
    brightness: float
    noise: float
    scanlines: float
    corruption: float
    vitality: float  # typical, for a Golem that reports its phase alone


WEAR: Final = {
    Phase.THRIVING: Wear(80, 1.0, 0.003, 0.12, 0.0, 0.85),
    Phase.STABLE: Wear(68, 1.0, 0.004, 0.14, 0.0, 0.6),
    Phase.CONSERVATION: Wear(40, 0.9, 0.008, 0.20, 0.01, 0.4),
    Phase.DECLINING: Wear(20, 0.8, 0.015, 0.30, 0.05, 0.2),
    Phase.TERMINAL: Wear(10, 0.65, 0.02, 0.50, 0.15, 0.07),
}
_DREAM_NOISE: Final = 0.004
_DREAM_SCANLINES: Final = 0.05
_SEVERITY: Final = {"low": 0.5, "high": 1.0}


def targets(view: GolemView | None) -> Channels:
    if view is None:
        return Channels()
    state = view.state
    pad, vitality, economic = state.mood.pad or Pad(0, 0, 0), state.vitality, state.economic
    wear = WEAR[state.phase or Phase.THRIVING]
    composite = _known(vitality.composite, wear.vitality)
    age = vitality.age_factor or 0.0
    dreaming, dead = state.mode is Mode.DREAMING, state.mode is Mode.DEAD
    # What it was doing when we lost it is not what it is doing now.
    present = view.link.status is LinkStatus.LIVE and not dead
    # Age and the last of its vitality add up to two thirds again: Terminal runs from 15% to 25%.
    corruption = wear.corruption * (1 + 2 / 3 * clamp(max(age, 1 - 10 * composite)))
    channels = Channels(
        pleasure=pad.pleasure,
        arousal=pad.arousal,
        dominance=pad.dominance,
        emotion_label=emotion_of(state.mood)[0],
        fsm_phase=stage_of(state) if present else DeclineStage.IDLE,
        probe_severity=max(severities(state), default=0.0) * present,
        inference_glow=float(present and bool(state.inference.active)),
        mouth_alpha=float(present and _is_speaking(view)),
        market_regime=_regime(state),
        context_utilization=_signal(
            state, "context_utilization", (state.context.total_tokens or 0) / FULL_CONTEXT_TOKENS
        ),
        phi_score=_phi(state),
        dream_alpha=float(dreaming),
        clade_connectivity=_connectivity(state),
        phase_density=wear.dots / DOTS,
        phase_dimming=wear.brightness,
        vitality_composite=composite,
        economic_clock=_known(vitality.economic, 1.0),
        epistemic_clock=_known(vitality.epistemic, 1.0),
        age_factor=age,
        credit_balance=clamp(economic.balance_usdc or 0.0, 0, LARGEST_AMOUNT),
        grimoire_density=clamp(_entries(state) / FULL_GRIMOIRE_ENTRIES),
        burn_rate=24 * clamp(economic.burn_rate_per_hour or 0.0, 0, LARGEST_AMOUNT),
        noise_floor=_DREAM_NOISE if dreaming else wear.noise,
        scanline_intensity=_DREAM_SCANLINES if dreaming else wear.scanlines,
        corruption_rate=0.0 if dead else corruption,
    )
    return _with_oracle(channels, state)


def stage_of(state: GolemState) -> DeclineStage:
    return _STAGES.get(state.heartbeat.phase or "", DeclineStage.IDLE)


def severities(state: GolemState) -> tuple[float, ...]:
    return tuple(_SEVERITY.get(probe.severity or "", 0.0) for probe in state.heartbeat.probes or ())


def _with_oracle(channels: Channels, state: GolemState) -> Channels:
    """Add the Oracle's channels, 27 to 32. They stay at zero until it has made a prediction."""
    accuracy = accuracy_of(state)
    if accuracy is None and not state.predictions:
        return channels
    signal = state.cortical.value
    pending = _known(signal("pending_predictions"), sum(p.status == "pending" for p in state.predictions))
    return channels._replace(
        prediction_accuracy=accuracy or 0.0,
        accuracy_trend=clamp(signal("accuracy_trend") or 0.0, -1, 1),
        attention_breadth=_signal(state, "attention_breadth", (signal("active_count") or 0) / FULL_ATTENTION),
        surprise_rate=_signal(state, "surprise_rate"),
        foraging_activity=_signal(state, "foraging_activity", pending / FULL_FORAGING),
        compounding_momentum=_signal(state, "compounding_momentum"),
    )


def _known(value: float | None, otherwise: float) -> float:
    return otherwise if value is None else value


def _signal(state: GolemState, name: str, otherwise: float = 0.0) -> float:
    return clamp(_known(state.cortical.value(name), otherwise))


def _phi(state: GolemState) -> float:
    signal = state.cortical.value
    hit_rate, wasted = signal("retrieval_hit_rate"), signal("wasted_context")
    computed = (
        0.0 if hit_rate is None or wasted is None else phi(recent_accuracy(state) or 0, hit_rate, wasted)
    )
    return _signal(state, "phi_score", _known(signal("phi"), computed))


def _regime(state: GolemState) -> float:
    words = set((state.cognition.regime or state.cognition.trend_direction or "").split("_"))
    return float(bool(words & {"bull", "up"})) - float(bool(words & {"bear", "down", "crisis", "crash"}))


def _connectivity(state: GolemState) -> float:
    if peers := state.clade.peers:
        return sum(peer.status != "offline" for peer in peers) / len(peers)
    return float(bool(state.clade.peers_connected))


def _entries(state: GolemState) -> int:
    memory = state.memory
    counts = (memory.insight_count, memory.heuristic_count, memory.warning_count, memory.causal_link_count)
    return sum(count or 0 for count in counts) or len(state.knowledge)


def _is_speaking(view: GolemView) -> bool:
    if view.conversation and view.conversation[-1].streaming:
        return True
    state = view.state
    if not state.replies or (reply := state.replies[-1]).done:
        return False
    return (state.heard_at or 0) - (reply.updated_at or reply.at) < SPEECH_LINGERS_SECONDS
