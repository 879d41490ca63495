"""One line of plain words for any event, for notices, logs and the `events` verb."""

import re
from decimal import Decimal
from functools import cache
from typing import Any

from msgspec.structs import asdict

from golem import events as e
from golem.amounts import USD, format_amount, format_price
from golem.text import inert

MAX_DESCRIPTION_CHARS = 200

# A clause in brackets is left out when the event lacks a field that it names.
_TEMPLATES: dict[type[e.Event], str] = {
    e.HeartbeatTick: "Tick[ at T{tier}][, {phase}][, cost ${cost}]",
    e.HeartbeatComplete: "Tick complete[ in {duration_ms} ms][, actions: {actions_taken}]",
    e.TierSelected: "Tier[ T{tier}] selected[: {rationale}]",
    e.RegimeChange: "Market regime[ {before} →][ {after}]",
    e.FrequencyAdjusted: "Clock[ {scale}] adjusted[ to {new_interval_ms} ms][: {trigger}]",
    e.Fill: "Fill[ {side}][ {amount}][ {asset}][ at {price}][ on {venue}][, P&L {pnl}][ {unit}][: {reason}]",
    e.SwapExecuted: "Swap[ {side}][ {pair}][ at {price}][ on {venue}][, P&L {pnl_usd}]",
    e.PositionLiquidated: "Position liquidated[ on {protocol}][, loss {loss_usd}][: {cause}]",
    e.DelegationCreated: "Delegated[ to {delegate}][: {caveats}]",
    e.DelegationRevoked: "Delegation revoked[: {delegation_hash}]",
    e.SelfFundingReplenish: "Funded itself[ with ${amount_usd}][, balance ${new_balance_usd}]",
    e.SessionKeyRotated: "Session key rotated[: {reason}]",
    e.SpendingLimitReached: "Spending limit reached[: ${spent_usd} of ${limit_usd}]",
    e.ProviderFallback: "Provider[ {failed_provider}] failed[ ({error})][, now using {fallback_provider}]",
    e.ContextCompaction: "Context compacted[ from {tokens_before}][ to {tokens_after} tokens]",
    e.UserMessage: "Was told[: {content}]",
    e.EmotionalShift: "Mood[ {before} →][ {after}][: {trigger}]",
    e.GrimoireInsight: "Insight[: {summary}]",
    e.HeuristicPromoted: "Promoted[ {entry_id}][ to {to_tier}]",
    e.HeuristicDemoted: "Demoted[ {entry_id}][ to {to_tier}][: {reason}]",
    e.HeuristicEvolved: "Heuristic evolved[: {description}]",
    e.CuratorCycle: "Curator ran[: {entries_processed} read][, {entries_pruned} pruned]",
    e.PlaybookEvolved: "Playbook revised[, edits: {edits}]",
    e.PhaseTransition: "Phase[ {before} →][ {after}][: {trigger}]",
    e.DeathInitiated: "Death began[: {cause}]",
    e.ThanatopsisPhase: "Dying[, {phase}][: {detail}]",
    e.DeathProtocolStep: "Dying[, {phase}][: {detail}]",
    e.SuccessorSpawned: "Successor[ {successor_id}] spawned[, generation {generation}]",
    e.MortalityWarning: "The[ {clock}] clock is low[: {value}][ against {threshold}]",
    e.DeathImminent: "Death is near[, in about {estimated_ticks_to_death} ticks][: {primary_cause}]",
    e.Senescence: "Its knowledge is ageing[, stage {stage}][: {failing_domains}]",
    e.GolemDied: "Died[ after {ticks_lived} ticks][: {cause}]",
    e.Booted: "Booted[, generation {generation}]",
    e.Shutdown: "Shut down[: {reason}]",
    e.BackpressureWarning: "The Golem is dropping events[: {paused_categories}]",
    e.CladeSync: "Synced[ {entry_count} entries][ with {source_golem_id}]",
    e.CladeExchange: "Synced[: {entries_sent} sent][, {entries_received} received]",
    e.CladeAlert: "Clade alert[ from {source_golem_id}][: {alert_kind}]",
    e.SiblingDeath: "A sibling died[: {source_golem_id}]",
    e.BloodstainReceived: "A warning from the dead[ ({death_cause})][: {warning}]",
    e.AchievementUnlocked: "Achievement[: {name}][ · {description}]",
    e.SpriteEvolution: "Evolved[ from {from_form}][ into {to_form}]",
    e.Milestone: "Milestone[: {value}][ {metric}]",
    e.ThresholdCrossed: "Signal[ {signal_name}] crossed[ {threshold}][, {direction}]",
    e.Correction: "Corrected[ {category}][, bias {bias_shift}]",
    e.Promotion: "Heuristic[ {heuristic_id}] moved[ {direction}][: {new_recommendation}]",
    e.LoopState: "Loop[ {loop_id}][: {last_result}]",
}
_CLAUSE = re.compile(r"\[([^\]]*)\]")
_FIELD = re.compile(r"\{(\w+)\}")


def describe(event: e.Event) -> str:
    fields = event.payload if isinstance(event, e.Extension) else asdict(event)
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
