"""Dreams, and the Grimoire that they feed."""

from golem.events.base import Event
from golem.values import Word


class DreamEvent(Event, frozen=True):
    cycle_id: str | None = None


class DreamStart(DreamEvent, frozen=True):
    tag = "dream.start"
    trigger: str | None = None


class DreamPhase(DreamEvent, frozen=True):
    tag = "dream.phase"
    phase: Word | None = None
    budget_tokens: int | None = None


class DreamHypothesis(DreamEvent, frozen=True):
    tag = "dream.hypothesis"
    hypothesis: str | None = None
    seed_episode_tick: int | None = None
    validated: bool | None = None


class DreamCounterfactual(DreamEvent, frozen=True):
    tag = "dream.counterfactual"
    hypothesis: str | None = None
    outcome: str | None = None
    lesson: str | None = None
    confidence: float | None = None


class DreamReplay(DreamEvent, frozen=True):
    tag = "dream.replay"
    episode_id: str | None = None
    utility: float | None = None


class DreamComplete(DreamEvent, frozen=True):
    tag = "dream.complete"
    episodes_replayed: int | None = None
    counterfactuals_generated: int | None = None
    insights_crystallized: int | None = None
    heuristics_proposed: int | None = None
    episodes_depotentiated: int | None = None
    playbook_edits: int | None = None
    cycles_completed: int | None = None


class DreamOutcome(DreamEvent, frozen=True):
    tag = "dream.outcome"
    quality_score: float | None = None
    insights_promoted: int | None = None
    playbook_revisions_staged: int | None = None


class DreamEnd(DreamEvent, frozen=True):
    tag = "dream.end"
    heuristics_proposed: int | None = None


class EntryEvent(Event, frozen=True):
    entry_id: str | None = None


class Learned(EntryEvent, frozen=True):
    confidence: float | None = None
    summary: str | None = None
    provenance: str | None = None


class GrimoireInsight(Learned, frozen=True):
    tag = "grimoire.insight"
    source: str | None = None


class GrimoireWarning(Learned, frozen=True):
    tag = "grimoire.warning"
    is_bloodstain: bool | None = None


class GrimoireHeuristic(Learned, frozen=True):
    tag = "grimoire.heuristic"


class GrimoireCausalLink(Learned, frozen=True):
    tag = "grimoire.causal_link"


class InsightPromoted(EntryEvent, frozen=True):
    tag = "grimoire.insight_promoted"
    category: str | None = None
    confidence: float | None = None


class HeuristicPromoted(EntryEvent, frozen=True):
    tag = "grimoire.heuristic_promoted"
    from_tier: str | None = None
    to_tier: str | None = None
    confidence: float | None = None
    validation_count: int | None = None


class HeuristicDemoted(EntryEvent, frozen=True):
    tag = "grimoire.heuristic_demoted"
    from_tier: str | None = None
    to_tier: str | None = None
    reason: str | None = None


class HeuristicEvolved(EntryEvent, frozen=True):
    tag = "grimoire.heuristic_evolved"
    description: str | None = None


class CausalEdge(EntryEvent, frozen=True):
    tag = "grimoire.causal_edge"
    from_variable: str | None = None
    to_variable: str | None = None
    direction: Word | None = None
    confidence: float | None = None
    lag_ticks: int | None = None


class KnowledgeIngested(EntryEvent, frozen=True):
    tag = "library.knowledge_ingested"
    source: str | None = None
    channel: str | None = None
    confidence: float | None = None


class KnowledgeEquipped(EntryEvent, frozen=True):
    tag = "library.knowledge_equipped"
    entry_type: Word | None = None
    generation_origin: int | None = None


class KnowledgeDecayed(EntryEvent, frozen=True):
    tag = "library.knowledge_decayed"
    old_confidence: float | None = None
    new_confidence: float | None = None
    reason: str | None = None


class CuratorCycle(Event, frozen=True):
    tag = "grimoire.curator_cycle"
    entries_processed: int | None = None
    entries_pruned: int | None = None
    entries_promoted: int | None = None
    entries_demoted: int | None = None
    duration_ms: int | None = None


class PlaybookEvolved(Event, frozen=True):
    tag = "grimoire.playbook_evolved"
    edits: int | None = None
    dream_cycle_id: str | None = None
