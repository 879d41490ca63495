"""One frame for each event of the flat dialects, with every field that the documents give it."""

import json

_VALUES = {"": "text", "#": 7, "~": 0.5, "!": True, "[]": ["one", "two"], "@": 1_800_000_060_000}

# After a field's name: # integer, ~ number, ! flag, [] list, @ time, = and then the JSON itself.
_TABLE = """
heartbeat.tick tier="T2" pe~ threshold~ cost~
heartbeat.tick phase="Reflect" probe_summary=[{"name":"gas","severity":"High","value":6}]
heartbeat.complete duration_ms# actions_taken# total_cost~
heartbeat.market_observation regime anomalies[] probe_count#
heartbeat.tier_selected tier="T1" rationale pe~ threshold~ vitality~ arousal~
heartbeat.suppressed reason
heartbeat.regime_change from to
tool.start tool_name action_kind permit_id params_hash risk_tier
tool.update tool_name progress~ step intermediate
tool.end tool_name result="Blocked" tx_hash block_reason gas_used~ duration_ms#
permit.created permit_id action_kind risk_tier simulation_hash expires_at@
permit.committed permit_id action_kind risk_tier tx_hash
permit.blocked permit_id action_kind risk_tier block_reason
permit.expired permit_id action_kind risk_tier
permit.cancelled permit_id action_kind risk_tier
permit.state_change permit_id from to
inference.start model tier="T1" estimated_input_tokens# pipeline_profile
inference.token model tier="T1" token_count#
inference.token content done! tokens_so_far#
inference.end model tier="T1" input_tokens# output_tokens# cache_read_tokens# cost_usd~ latency_ms# decision
inference.cache_hit cache_layer similarity~ savings_usd~
inference.provider_fallback failed_provider fallback_provider error
model.selected model provider subsystem reason
conversation.user_message content session_id
conversation.response_chunk content is_final!
dream.start cycle_id trigger
dream.phase cycle_id phase="NREM" budget_tokens#
dream.hypothesis cycle_id hypothesis seed_episode_tick# validated!
dream.counterfactual cycle_id hypothesis outcome lesson confidence~
dream.replay episode_id utility~
dream.complete cycle_id episodes_replayed# counterfactuals_generated# insights_crystallized#
  heuristics_proposed# episodes_depotentiated# playbook_edits#
dream.outcome cycle_id quality_score~ insights_promoted# playbook_revisions_staged#
dream.end cycle_id heuristics_proposed#
daimon.appraisal pleasure~ arousal~ dominance~ emotion markers_fired# intensity~
daimon.somatic_marker situation valence~ source strategy_param
daimon.emotional_shift from to trigger
vitality.update composite~ economic~ epistemic~ stochastic~ phase="Stable" credit_balance~
  projected_life_hours~
vitality.phase_transition from="Stable" to="Conservation" trigger vitality_at_transition~
vitality.death_initiated cause vitality_at_death~ ticks_lived#
vitality.thanatopsis_phase phase detail
vitality.successor_spawned successor_id generation# genome_entries# inherited_heuristics#
mortality.warning clock level="critical" value~ threshold~
mortality.death_imminent estimated_ticks_to_death# primary_cause composite~
mortality.stochastic_check hazard_rate~ survived! survival_probability~
mortality.senescence stage# fitness~ failing_domains[]
death.protocol_step phase previous_phase estimated_remaining_ticks# detail
necrocracy.golem_died generation# ticks_lived# cause testament_hash
necrocracy.knowledge_bequeathed entries_count# warnings_count# causal_edges_count# successor_id
necrocracy.lethe_contribution entries_count# anonymized!
grimoire.insight entry_id confidence~ summary provenance source
grimoire.warning entry_id confidence~ summary provenance is_bloodstain!
grimoire.heuristic entry_id confidence~ summary provenance
grimoire.causal_link entry_id confidence~ summary provenance
grimoire.insight_promoted entry_id category confidence~
grimoire.heuristic_promoted entry_id from_tier to_tier confidence~ validation_count#
grimoire.heuristic_demoted entry_id from_tier to_tier reason
grimoire.heuristic_evolved entry_id description
grimoire.curator_cycle entries_processed# entries_pruned# entries_promoted# entries_demoted# duration_ms#
grimoire.playbook_evolved edits# dream_cycle_id
grimoire.causal_edge entry_id from_variable to_variable direction confidence~ lag_ticks#
context.assembled total_tokens# category_sizes={"playbook":300} policy_revision# steer_present!
context.compaction tokens_before# tokens_after# strategy invariants_preserved[]
context.tools_pruned from_count# to_count# tick_type
clade.sync source_golem_id entry_count#
clade.alert source_golem_id alert_kind
clade.sibling_death source_golem_id
coordination.clade_sync entries_sent# entries_received# siblings_online#
coordination.pheromone_deposited layer signal_class strength~ domain
coordination.pheromone_sensed layer signal_class strength~ confirmations# source_hash
coordination.pheromone_evaporated layer signal_class original_strength~ age_seconds#
coordination.bloodstain_received source_golem_id source_generation# death_cause warnings_count#
  causal_edges_count#
custody.delegation_created delegation_hash delegator delegate caveats[] expires_at@
custody.delegation_revoked delegation_hash revocation_tx
custody.self_funding_replenish amount_usd~ new_balance_usd~ sustainability_ratio~
custody.session_key_rotated reason new_key_address old_key_operations#
custody.spending_limit_reached limit_usd~ spent_usd~ resets_at@
trading.swap_executed tx_hash pair side amount_in~ amount_out~ price~ slippage_bps~ gas_usd~ pnl_usd~ venue
trading.transfer transfer_id amount~ unit reason
trading.fill fill_id effect asset side amount~ price~ unit fee~ pnl~ reason filled_at@ venue leverage~
  position_id position_side position_tag opened_at@
trading.lp_rebalanced tx_hash pool old_lower_tick=-60 old_upper_tick# new_lower_tick# new_upper_tick#
  fees_collected_usd~ gas_usd~
trading.vault_deposit tx_hash vault_address asset_amount~ shares_received~
trading.vault_withdrawal tx_hash vault_address shares_burned~ assets_received~
trading.position_liquidated tx_hash position_id protocol loss_usd~ cause
engagement.achievement_unlocked achievement_id name category rarity description
engagement.sprite_evolution from_form to_form trigger
engagement.sprite_mutation mutation_type layer cause
engagement.milestone metric value# previous_milestone#
marketplace.listing_created listing_id entry_type price_usd~
marketplace.purchase_complete listing_id buyer_hash price_usd~
marketplace.review_posted listing_id rating~ reviewer_hash
marketplace.autonomous_purchase listing_id seller_hash price_usd~ entry_type rationale
marketplace.escrow_released listing_id seller_hash buyer_hash amount_usd~ evaluator_hash
prediction.created prediction_id domain confidence~ interval_low~ interval_high~ resolves_at@
prediction.resolved prediction_id domain predicted~ actual~ residual~ within_interval!
prediction.expired prediction_id domain reason
prediction.accuracy_updated domain accuracy_7d~ accuracy_30d~ calibration_ece~ total_resolved#
cortical.signal_updated signal_name old_value~ new_value~ source
cortical.threshold_crossed signal_name threshold~ direction value~
clock.gamma_tick interval_ms# arousal~ signals_sampled#
clock.theta_tick interval_ms# predictions_resolved# actions_evaluated#
clock.delta_tick interval_ms# consolidation_type entries_processed#
clock.frequency_adjusted scale="Theta" old_interval_ms# new_interval_ms# trigger
library.knowledge_ingested entry_id source channel confidence~
library.knowledge_equipped entry_id entry_type generation_origin#
library.knowledge_decayed entry_id old_confidence~ new_confidence~ reason
lifecycle.booted generation# config_hash
lifecycle.shutdown reason
lifecycle.transition from to
lifecycle.shutdown_initiated phase
system.health_status process ok! message
system.resource_warning resource utilization~
system.risk_assessment layer result
system.config_reloaded changes[]
system.extension_registered name layer#
portal.entered perspective
portal.exited duration_ms#
portal.perspective_shifted from to
backpressure.warning buffer_size_bytes# paused_categories[] recommendation
oracle.correction category bias_shift~ interval_adjustment~ visible!
oracle.promotion heuristic_id direction="Up" new_recommendation="InsufficientData"
oracle.coherence score~ delta~
oracle.loop_state loop_id# active! last_result
"""


def _field(spec):
    if "=" in spec:
        name, value = spec.split("=")
        return name, json.loads(value)
    name = spec.rstrip("#~![]@")
    return name, _VALUES[spec[len(name) :]]


EXAMPLES = [
    (tag, dict(map(_field, specs)))
    for tag, *specs in map(str.split, _TABLE.replace("\n  ", " ").strip().splitlines())
]
