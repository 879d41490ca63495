"""One line of plain words for any event, for notices, logs and the `events` verb."""

import re
from decimal import Decimal
from functools import cache
from typing import Any

from msgspec.structs import asdict

from golem.amounts import USD, format_amount, format_price
from golem.events import heartbeat, knowledge, life, money, oracle, thought, world
from golem.events.base import Event, Extension
from golem.text import inert

MAX_DESCRIPTION_CHARS = 200

# A clause in brackets is left out when the event lacks a field that it names.
_TEMPLATES: dict[type[Event], str] = {
    heartbeat.HeartbeatTick: "Tick[ at T{tier}][, {phase}][, cost ${cost}]",
    heartbeat.HeartbeatComplete: "Tick complete[ in {duration_ms} ms][, actions: {actions_taken}]",
    heartbeat.TierSelected: "Tier[ T{tier}] selected[: {rationale}]",
    heartbeat.RegimeChange: "Market regime[ {before} →][ {after}]",
    heartbeat.FrequencyAdjusted: "Clock[ {scale}] adjusted[ to {new_interval_ms} ms][: {trigger}]",
    money.Fill: "Fill[ {side}][ {amount}][ {asset}][ at {price}][ on {venue}][, P&L {pnl}]"
    "[ {unit}][: {reason}]",
    money.SwapExecuted: "Swap[ {side}][ {pair}][ at {price}][ on {venue}][, P&L {pnl_usd}]",
    money.PositionLiquidated: "Position liquidated[ on {protocol}][, loss {loss_usd}][: {cause}]",
    money.DelegationCreated: "Delegated[ to {delegate}][: {caveats}]",
    money.DelegationRevoked: "Delegation revoked[: {delegation_hash}]",
    money.Transfer: "Transfer[ of {amount}][ {unit}][: {reason}]",
    money.SelfFundingReplenish: "Funded itself[ with ${amount_usd}][, balance ${new_balance_usd}]",
    money.SessionKeyRotated: "Session key rotated[: {reason}]",
    money.SpendingLimitReached: "Spending limit reached[: ${spent_usd} of ${limit_usd}]",
    thought.ProviderFallback: "Provider[ {failed_provider}] failed"
    "[ ({error})][, now using {fallback_provider}]",
    thought.ContextCompaction: "Context compacted[ from {tokens_before}][ to {tokens_after} tokens]",
    thought.UserMessage: "Was told[: {content}]",
    thought.EmotionalShift: "Mood[ {before} →][ {after}][: {trigger}]",
    knowledge.GrimoireInsight: "Insight[: {summary}]",
    knowledge.HeuristicPromoted: "Promoted[ {entry_id}][ to {to_tier}]",
    knowledge.HeuristicDemoted: "Demoted[ {entry_id}][ to {to_tier}][: {reason}]",
    knowledge.HeuristicEvolved: "Heuristic evolved[: {description}]",
    knowledge.CuratorCycle: "Curator ran[: {entries_processed} read][, {entries_pruned} pruned]",
    knowledge.PlaybookEvolved: "Playbook revised[, edits: {edits}]",
    life.PhaseTransition: "Phase[ {before} →][ {after}][: {trigger}]",
    life.DeathInitiated: "Death began[: {cause}]",
    life.ThanatopsisPhase: "Dying[, {phase}][: {detail}]",
    life.DeathProtocolStep: "Dying[, {phase}][: {detail}]",
    life.SuccessorSpawned: "Successor[ {successor_id}] spawned[, generation {generation}]",
    life.MortalityWarning: "The[ {clock}] clock is low[: {value}][ against {threshold}]",
    life.DeathImminent: "Death is near[, in about {estimated_ticks_to_death} ticks][: {primary_cause}]",
    life.Senescence: "Its knowledge is ageing[, stage {stage}][: {failing_domains}]",
    life.GolemDied: "Died[ after {ticks_lived} ticks][: {cause}]",
    life.Booted: "Booted[, generation {generation}]",
    life.Shutdown: "Shut down[: {reason}]",
    life.LifecycleTransition: "Lifecycle[ {before} →][ {after}]",
    life.ShutdownInitiated: "Shutting down[: {phase}]",
    life.HealthStatus: "Health[ of {process}][: {ok}][ · {message}]",
    life.ResourceLow: "Running short[ of {resource}][: {utilization} used]",
    life.RiskAssessment: "Risk check[ by {layer}][: {result}]",
    life.BackpressureWarning: "The Golem is dropping events[: {paused_categories}]",
    world.CladeSync: "Synced[ {entry_count} entries][ with {source_golem_id}]",
    world.CladeExchange: "Synced[: {entries_sent} sent][, {entries_received} received]",
    world.CladeAlert: "Clade alert[ from {source_golem_id}][: {alert_kind}]",
    world.SiblingDeath: "A sibling died[: {source_golem_id}]",
    world.BloodstainReceived: "A warning from the dead[ ({death_cause})][: {warning}]",
    world.AchievementUnlocked: "Achievement[: {name}][ · {description}]",
    world.SpriteEvolution: "Evolved[ from {from_form}][ into {to_form}]",
    world.Milestone: "Milestone[: {value}][ {metric}]",
    oracle.ThresholdCrossed: "Signal[ {signal_name}] crossed[ {threshold}][, {direction}]",
    oracle.Correction: "Corrected[ {category}][, bias {bias_shift}]",
    oracle.Promotion: "Heuristic[ {heuristic_id}] moved[ {direction}][: {new_recommendation}]",
    oracle.LoopState: "Loop[ {loop_id}][: {last_result}]",
}
_CLAUSE = re.compile(r"\[([^\]]*)\]")
_FIELD = re.compile(r"\{(\w+)\}")
_CAUSES = {
    "economic": "its credit ran out",
    "epistemic": "its knowledge no longer fitted the market",
    "stochastic": "its luck ran out",
    "killed": "it was killed",
    "dissolved": "it was told to dissolve",
}


def cause_of_death(cause: str | None) -> str:
    """A cause of death in words. One that we don't know is given as it came."""
    return _CAUSES.get((cause or "").lower(), cause or "")


def describe(event: Event) -> str:
    fields = event.payload if isinstance(event, Extension) else asdict(event)
    known = {name: value for name, value in fields.items() if value is not None and value not in ("", (), [])}
    if template := _TEMPLATES.get(type(event)):
        text = ""
        for clause, names in _clauses(template):
            if known.keys() >= names:
                text += clause.format_map({name: _written(name, known[name]) for name in names})
    else:
        title = event.type.removeprefix("x.").replace(".", " ").replace("_", " ").capitalize()
        details = ""
        for name, value in known.items():
            details += f"{', ' if details else ''}{name.replace('_', ' ')} {_plain(value)}"
            if len(details) > MAX_DESCRIPTION_CHARS:
                break
        text = f"{title}: {details}" if details else title
    return inert(text, MAX_DESCRIPTION_CHARS)


@cache
def _clauses(template: str) -> list[tuple[str, set[str]]]:
    return [(part, set(_FIELD.findall(part))) for part in _CLAUSE.split(template) if part]


def _written(name: str, value: Any) -> str:
    if name == "ok":
        return "good" if value else "failing"
    if name == "utilization":
        return f"{value:.0%}"
    return (
        format_amount(value, USD) if isinstance(value, Decimal) and name.endswith("_usd") else _plain(value)
    )


def _plain(value: Any) -> str:
    if type(value) is str:
        return value
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Decimal):
        return format_price(value)
    if isinstance(value, float):
        return f"{value:,.2f}" if abs(value) >= 1 else format_price(value, figures=3)
    if isinstance(value, dict):
        return " ".join(f"{name} {_plain(item)}" for name, item in value.items())
    if isinstance(value, tuple | list):
        return ", ".join(_plain(item) for item in value)
    return str(getattr(value, "name", value) if not isinstance(value, str) else value)
