"""How each dialect names an event and its fields. The canonical names are those in `golem.events`."""

import re
from collections import Counter
from functools import lru_cache
from typing import Any

from golem.decoding.readers import StructReader
from golem.events import heartbeat, knowledge, life, money, thought, world
from golem.events.base import CATALOG, Event

# Names that don't follow from the canonical tag, with or without its group, in any case or punctuation.
_ODD_NAMES: dict[type[Event], str] = {
    money.ToolStart: "ToolExecutionStart",
    money.ToolUpdate: "ToolExecutionUpdate toolProgress",
    money.ToolEnd: "ToolExecutionEnd toolComplete",
    money.PermitCreated: "ActionPermitIssued",
    money.PermitCommitted: "ActionPermitCommitted",
    money.PermitBlocked: "ActionPermitRejected",
    money.PermitCancelled: "ActionPermitCancelled",
    thought.InferenceStart: "llm.start",
    thought.InferenceToken: "llm.token",
    thought.InferenceEnd: "llm.end inferenceComplete",
    thought.ContextCompaction: "compaction.triggered",
    thought.ResponseChunk: "golemResponseChunk",
    thought.Appraisal: "EmotionUpdate",
    knowledge.DreamPhase: "dreamPhaseTransition",
    life.PhaseTransition: "VitalityPhaseChange",
    life.MortalityWarning: "deathClockAlarm",
    world.BloodstainReceived: "styx:bloodstain",
}

_PERMIT = {"id": "permit_id", "action": "action_kind", "action_type": "action_kind"}
_FIELD_ALIASES: dict[type[Event], dict[str, str]] = {
    heartbeat.RegimeChange: {"from_regime": "before", "to_regime": "after"},
    money.ToolStart: {"tool": "tool_name"},
    money.ToolUpdate: {"tool": "tool_name", "pct": "percent"},
    money.ToolEnd: {"tool": "tool_name"},
    money.PermitCreated: {**_PERMIT, "risk_assessment": "risk_tier"},
    money.PermitBlocked: {"reason": "block_reason"},
    money.PermitStateChange: _PERMIT,
    thought.InferenceStart: {"input_tokens": "estimated_input_tokens"},
    thought.InferenceEnd: {"cost": "cost_usd"},
    thought.ContextAssembled: {"bundle_size": "total_tokens", "categories": "category_sizes"},
    thought.Appraisal: {
        **{f"pad.{axis}": axis for axis in ("pleasure", "arousal", "dominance")},
        "plutchik": "emotion",
        "label": "emotion",
    },
    knowledge.DreamPhase: {"to": "phase"},
    knowledge.InsightPromoted: {"id": "entry_id"},
    knowledge.HeuristicEvolved: {"id": "entry_id"},
    life.VitalityUpdate: {
        **{f"clocks.{clock}": clock for clock in ("economic", "epistemic", "stochastic")},
        "vitality": "composite",
    },
    life.PhaseTransition: {"from_phase": "before", "to_phase": "after", "cause": "trigger"},
    world.AchievementUnlocked: {"id": "achievement_id"},
}
FIELDS = {kind: StructReader(kind, kind.tag, _FIELD_ALIASES.get(kind)) for kind in CATALOG.values()}

# One dialect names only the family; these are the groups of tags that each covers.
_FAMILY_GROUPS = {
    "heartbeat": ("heartbeat",),
    "tool": ("tool", "permit"),
    "inference": ("inference", "model"),
    "dream": ("dream",),
    "daimon": ("daimon",),
    "vitality": ("vitality", "mortality", "death"),
    "grimoire": ("grimoire",),
    "coordination": ("coordination", "clade"),
    "custody": ("custody",),
    "marketplace": ("marketplace",),
    "engagement": ("engagement",),
    "context": ("context",),
    "trading": ("trading",),
}
FAMILIES = {
    family: [kind for tag, kind in CATALOG.items() if tag.partition(".")[0] in groups]
    for family, groups in _FAMILY_GROUPS.items()
}
_VARIANT_KEYS = ("event", "kind", "variant", "subtype", "event_type")


def squash(name: str) -> str:
    """Normalise a name: `heartbeat.tick`, `HeartbeatTick` and `heartbeatTick` are one."""
    return _squash(name[:80])


@lru_cache(maxsize=1024)
def _squash(name: str) -> str:
    return re.sub(r"[._:\- ]", "", name.lower().removeprefix("golem:"))


def _all_names() -> dict[str, type[Event]]:
    short = {kind: squash(tag.partition(".")[2]) for tag, kind in CATALOG.items()}
    uses = Counter(short.values())
    return {
        **{name: kind for kind, name in short.items() if uses[name] == 1},
        **{squash(tag): kind for tag, kind in CATALOG.items()},
        **{squash(name): kind for kind, names in _ODD_NAMES.items() for name in names.split()},
    }


_NAMES = _all_names()


def identify(name: str, body: dict[str, Any]) -> tuple[type[Event] | None, dict[str, Any]]:
    """The kind of event that a frame called `name` holds, and the object that has its fields."""
    key = squash(name)
    if key in FAMILIES:
        return _in_family(key, body)
    kind = _NAMES.get(key)
    # Two dialects' Clade syncs share a name once the dots are gone.
    if kind is world.CladeSync and not FIELDS[world.CladeExchange].keys.isdisjoint(body):
        kind = world.CladeExchange
    return kind, body


def _in_family(family: str, body: dict[str, Any]) -> tuple[type[Event] | None, dict[str, Any]]:
    def member(name: str) -> type[Event] | None:
        kinds = (_NAMES.get(family + squash(name)), _NAMES.get(squash(name)))
        return next((kind for kind in kinds if kind in FAMILIES[family]), None)

    for key in _VARIANT_KEYS:
        if type(name := body.get(key)) is str and (kind := member(name)):
            return kind, body
    for name, inner in body.items():
        if type(inner) is dict and (kind := member(name)):
            return kind, inner
    return _best_fit(FAMILIES[family], body), body


def _best_fit(kinds: list[type[Event]], body: dict[str, Any]) -> type[Event] | None:
    """The kind that explains most of the fields and lacks fewest. A tie is not guessed at."""
    fits = {kind: (len(FIELDS[kind].keys & body.keys()), -FIELDS[kind].size) for kind in kinds}
    best, second = sorted(kinds, key=fits.__getitem__, reverse=True)[:2]
    return best if fits[best][0] and fits[best] != fits[second] else None
