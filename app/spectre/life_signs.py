"""What the creature takes from a Golem's state as it stands, without easing."""

from enum import Enum, auto
from typing import Final, NamedTuple

from app.spectre.emotions import Emotion, MortalEmotion, Strength, emotion_of
from app.spectre.targets import severities
from golem.coherence import coherence_of
from golem.freshness import tick_interval
from golem.state import GolemState
from golem.state.kinds import is_agent
from golem.values import Mode, Phase
from golem.view import GolemView, LinkStatus, Trading

_MORTALITY: Final = {each.value: each for each in MortalEmotion}
_CHOPPY: Final = frozenset({"chop", "choppy", "volatile", "high", "crisis"})


class Being(Enum):
    UNKNOWN = auto()  # we have heard nothing of it
    ALIVE = auto()
    FROZEN = auto()  # we knew it, and the link is not live or its loop is stopped
    DEAD = auto()


class LifeSigns(NamedTuple):
    being: Being = Being.ALIVE
    phase: Phase = Phase.THRIVING
    dreaming: bool = False
    emotion: Emotion = Emotion.NONE
    strength: Strength = Strength.MODERATE
    mortality: MortalEmotion | None = None
    wary: bool = False
    choppy: bool = False
    tier: int = 0
    probes: tuple[float, ...] = ()
    coherence: float | None = None
    coherence_delta: float | None = None
    born_at: float | None = None
    died_at: float | None = None
    tick_seconds: float | None = None  # of an agent, whose heart beats once for each tick


def signs_of(view: GolemView | None) -> LifeSigns:
    if view is None:
        return LifeSigns(Being.UNKNOWN)
    state = view.state
    emotion, strength = emotion_of(state.mood)
    return LifeSigns(
        being=_being(view),
        phase=state.phase or Phase.THRIVING,
        dreaming=state.mode is Mode.DREAMING,
        emotion=emotion,
        strength=strength,
        mortality=_MORTALITY.get(state.mood.mortality_emotion or ""),
        wary=_is_wary(state),
        choppy=not _CHOPPY.isdisjoint((state.cognition.regime or "").split("_")),
        tier=state.heartbeat.tier or 0,
        probes=severities(state),
        coherence=coherence_of(state),
        coherence_delta=state.oracle.coherence_delta,
        born_at=_born_at(state),
        died_at=state.death.died_at,
        tick_seconds=tick_interval(state) if is_agent(state) else None,
    )


def _being(view: GolemView) -> Being:
    state = view.state
    if state.mode is Mode.DEAD:
        return Being.DEAD
    if state.phase is None and state.mode is None and state.mood.pad is None and state.tick is None:
        return Being.UNKNOWN
    running = view.link.status is LinkStatus.LIVE and view.trading is not Trading.STOPPED
    return Being.ALIVE if running else Being.FROZEN


def _born_at(state: GolemState) -> float | None:
    """When it was born. A later restart is no birth, and nor is any start of an agent's process."""
    if is_agent(state):
        return None
    if state.lifecycle.booted_at is not None and (state.tick or 0) <= 10:
        return state.lifecycle.booted_at
    return state.identity.created_at


def _is_wary(state: GolemState) -> bool:
    """Whether it says that it is wary, or its gut pulls both ways in the present tick."""
    if state.mood.label == "wary":
        return True
    pulls = {m.valence > 0 for m in state.markers[-4:] if m.valence and m.tick and m.tick == state.tick}
    return len(pulls) == 2
