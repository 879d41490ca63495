"""Dream cycles and Grimoire entries."""

from typing import Any

from golem.describe import describe
from golem.events import knowledge as e
from golem.reducer.draft import Draft, find, keep_in, on, pick
from golem.reducer.life import enter_mode
from golem.state import Counterfactual, DreamCycle, Hypothesis, Mode, Urgency
from golem.state.records import Replay

MAX_PER_DREAM = 24  # phases, hypotheses, counterfactuals or replays


def _cycle(draft: Draft, event: e.DreamEvent) -> DreamCycle:
    """The cycle that the event belongs to, or a blank one. One dialect has no cycle ids."""
    if event.cycle_id:
        return find(draft.state.dreams, event.cycle_id) or DreamCycle(event.cycle_id, draft.at)
    last = next((dream for dream in reversed(draft.state.dreams) if dream.at <= draft.at), None)
    closing = isinstance(event, e.DreamComplete | e.DreamOutcome | e.DreamEnd)
    if last and not isinstance(event, e.DreamStart) and (last.ended_at is None or closing):
        return last
    return DreamCycle(draft.id, draft.at)


def _extend(draft: Draft, event: e.DreamEvent, name: str, item: Any) -> None:
    cycle = _cycle(draft, event)
    items = getattr(cycle, name)
    if item not in items:
        draft.put("dreams", cycle.id, **{name: (*items, item)[-MAX_PER_DREAM:]})


@on(e.DreamStart)
def _start(draft: Draft, event: e.DreamStart) -> None:
    draft.put("dreams", _cycle(draft, event).id, trigger=event.trigger)
    enter_mode(draft, Mode.DREAMING)


@on(e.DreamPhase)
def _phase(draft: Draft, event: e.DreamPhase) -> None:
    if event.phase is None:
        return
    cycle = _cycle(draft, event)
    steps = dict.fromkeys((*cycle.phases, (event.phase, draft.at)))
    phases = tuple(sorted(steps, key=lambda step: step[1]))[-MAX_PER_DREAM:]
    draft.put("dreams", cycle.id, phases=phases, phase=phases[-1][0], budget_tokens=event.budget_tokens)
    if cycle.ended_at is None:
        enter_mode(draft, Mode.DREAMING)
        draft.set("dream", current_phase=event.phase)
        draft.set("heartbeat", dream_sub_phase=event.phase)


@on(e.DreamHypothesis)
def _hypothesis(draft: Draft, event: e.DreamHypothesis) -> None:
    if event.hypothesis:
        idea = Hypothesis(event.hypothesis, **pick(event, "seed_episode_tick validated"))
        _extend(draft, event, "hypotheses", idea)


@on(e.DreamCounterfactual)
def _counterfactual(draft: Draft, event: e.DreamCounterfactual) -> None:
    branch = Counterfactual(**pick(event, "hypothesis outcome lesson confidence"))
    _extend(draft, event, "counterfactuals", branch)


@on(e.DreamReplay)
def _replay(draft: Draft, event: e.DreamReplay) -> None:
    _extend(draft, event, "replays", Replay(event.episode_id, event.utility))


@on(e.DreamOutcome)
def _outcome(draft: Draft, event: e.DreamOutcome) -> None:
    draft.put(
        "dreams",
        _cycle(draft, event).id,
        quality_score=event.quality_score,
        insights_crystallized=event.insights_promoted,
        playbook_edits=event.playbook_revisions_staged,
    )


def _wake(draft: Draft, event: e.DreamEvent, **results: Any) -> None:
    cycle = _cycle(draft, event)
    draft.put("dreams", cycle.id, ended_at=cycle.ended_at or draft.at, **results)
    if draft.state.dream.mode in (None, Mode.DREAMING):  # a dream cut short by death ends too
        enter_mode(draft, Mode.WAKING)
    draft.assign("dream", {"current_phase": None})
    draft.assign("heartbeat", {"dream_sub_phase": None})
    draft.assign("hypnagogia", {"phase": None})


@on(e.DreamComplete)
def _complete(draft: Draft, event: e.DreamComplete) -> None:
    results = pick(event, "episodes_replayed counterfactuals_generated insights_crystallized")
    results |= pick(event, "heuristics_proposed episodes_depotentiated playbook_edits")
    _wake(draft, event, **results)
    draft.set("dream", last_dream_tick=draft.tick, lifetime_cycles=event.cycles_completed)


@on(e.DreamEnd)
def _end(draft: Draft, event: e.DreamEnd) -> None:
    _wake(draft, event, heuristics_proposed=event.heuristics_proposed)


def _entry(draft: Draft, event: e.EntryEvent, change: str, **fields: Any) -> None:
    fields |= {"change": change, "touched_at": draft.at, "touched_tick": draft.tick}
    known = find(draft.state.knowledge, event.entry_id)
    if known and draft.late and (known.touched_at or 0) > draft.at:
        fields = {name: value for name, value in fields.items() if getattr(known, name) is None}
    draft.put("knowledge", event.entry_id, **fields)


@on(e.GrimoireInsight, e.GrimoireWarning, e.GrimoireHeuristic, e.GrimoireCausalLink)
def _learned(draft: Draft, event: e.Learned) -> None:
    fields = pick(event, " ".join(name for name in event.__struct_fields__ if name != "entry_id"))
    _entry(draft, event, "learned", kind=event.tag.removeprefix("grimoire."), **fields)
    if isinstance(event, e.GrimoireInsight):
        draft.notify("insight", Urgency.NORMAL, describe(event))


@on(e.CausalEdge)
def _causal_edge(draft: Draft, event: e.CausalEdge) -> None:
    edge = pick(event, "from_variable to_variable direction confidence lag_ticks")
    known = find(draft.state.knowledge, event.entry_id)
    if event.from_variable and event.to_variable and not (known and known.summary):
        edge["summary"] = f"{event.from_variable} → {event.to_variable}"
    _entry(draft, event, "learned", kind="causal_link", **edge)


@on(e.InsightPromoted)
def _insight_promoted(draft: Draft, event: e.InsightPromoted) -> None:
    _entry(draft, event, "promoted", kind="insight", **pick(event, "category confidence"))


@on(e.HeuristicPromoted, log="playbook")
def _promoted(draft: Draft, event: e.HeuristicPromoted) -> None:
    evidence = pick(event, "confidence validation_count")
    _entry(draft, event, "promoted", kind="heuristic", tier=event.to_tier, **evidence)


@on(e.HeuristicDemoted, log="playbook")
def _demoted(draft: Draft, event: e.HeuristicDemoted) -> None:
    _entry(draft, event, "demoted", kind="heuristic", tier=event.to_tier, reason=event.reason)


@on(e.HeuristicEvolved, log="playbook")
def _evolved(draft: Draft, event: e.HeuristicEvolved) -> None:
    _entry(draft, event, "evolved", kind="heuristic", summary=event.description)


@on(e.KnowledgeIngested)
def _ingested(draft: Draft, event: e.KnowledgeIngested) -> None:
    _entry(draft, event, "ingested", provenance=event.channel, **pick(event, "source confidence"))


@on(e.KnowledgeEquipped)
def _equipped(draft: Draft, event: e.KnowledgeEquipped) -> None:
    _entry(draft, event, "equipped", kind=event.entry_type, generation_origin=event.generation_origin)


@on(e.KnowledgeDecayed)
def _decayed(draft: Draft, event: e.KnowledgeDecayed) -> None:
    _entry(draft, event, "decayed", confidence=event.new_confidence, reason=event.reason)


@on(e.CuratorCycle, log="playbook")
def _curator_cycle(draft: Draft, event: e.CuratorCycle) -> None:
    counts = pick(event, "entries_processed entries_pruned entries_promoted entries_demoted")
    draft.set("memory", last_curator_tick=draft.tick, **counts)


keep_in("playbook", e.PlaybookEvolved)
