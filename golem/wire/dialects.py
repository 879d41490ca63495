"""How each dialect names an event and its fields. The canonical names are those in `golem.events`."""

import re
from collections import Counter
from functools import lru_cache
from typing import Any

from golem import events as e
from golem.decoding.readers import StructReader
from golem.events import CATALOG, Event

# Names that don't follow from the canonical tag, with or without its group, in any case or punctuation.
_ODD_NAMES: dict[type[Event], str] = {
    e.ToolStart: "ToolExecutionStart",
    e.ToolUpdate: "ToolExecutionUpdate toolProgress",
    e.ToolEnd: "ToolExecutionEnd toolComplete",
    e.PermitCreated: "ActionPermitIssued",
    e.PermitCommitted: "ActionPermitCommitted",
    e.PermitBlocked: "ActionPermitRejected",
    e.PermitCancelled: "ActionPermitCancelled",
    e.InferenceStart: "llm.start",
    e.InferenceToken: "llm.token",
    e.InferenceEnd: "llm.end inferenceComplete",
    e.ContextCompaction: "compaction.triggered",
    e.ResponseChunk: "golemResponseChunk",
    e.Appraisal: "EmotionUpdate",
    e.DreamPhase: "dreamPhaseTransition",
    e.PhaseTransition: "VitalityPhaseChange",
    e.MortalityWarning: "deathClockAlarm",
    e.BloodstainReceived: "styx:bloodstain",
}

_PERMIT = {"id": "permit_id", "action": "action_kind", "action_type": "action_kind"}
_FIELD_ALIASES: dict[type[Event], dict[str, str]] = {
    e.RegimeChange: {"from_regime": "before", "to_regime": "after"},
    e.ToolStart: {"tool": "tool_name"},
    e.ToolUpdate: {"tool": "tool_name", "pct": "percent"},
    e.ToolEnd: {"tool": "tool_name"},
    e.PermitCreated: {**_PERMIT, "risk_assessment": "risk_tier"},
    e.PermitBlocked: {"reason": "block_reason"},
    e.PermitStateChange: _PERMIT,
    e.InferenceStart: {"input_tokens": "estimated_input_tokens"},
    e.InferenceEnd: {"cost": "cost_usd"},
    e.ContextAssembled: {"bundle_size": "total_tokens", "categories": "category_sizes"},
    e.Appraisal: {
        **{f"pad.{axis}": axis for axis in ("pleasure", "arousal", "dominance")},
        "plutchik": "emotion",
        "label": "emotion",
    },
    e.DreamPhase: {"to": "phase"},
    e.InsightPromoted: {"id": "entry_id"},
    e.HeuristicEvolved: {"id": "entry_id"},
    e.VitalityUpdate: {
        **{f"clocks.{clock}": clock for clock in ("economic", "epistemic", "stochastic")},
        "vitality": "composite",
    },
    e.PhaseTransition: {"from_phase": "before", "to_phase": "after", "cause": "trigger"},
    e.AchievementUnlocked: {"id": "achievement_id"},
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
    if kind is e.CladeSync and not FIELDS[e.CladeExchange].keys.isdisjoint(body):
        kind = e.CladeExchange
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
