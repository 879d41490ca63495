import msgspec
import pytest

from golem.reducer import mark_gap
from golem.state import GolemState, Mode, Pad, Phase, Urgency
from tests.support.wire import T0, event, fold, snapshot


def story(*steps, state=None, tick=501):
    """Folds `(tag, fields)` pairs as live events that follow a snapshot."""
    state = state or fold(snapshot())
    first = (state.stream.sequence or 100) + 1
    frames = [event(tag, first + i, T0 + 1, tick, **fields) for i, (tag, fields) in enumerate(steps)]
    return fold(*frames, state=state, now=T0 + 1)


def test_at_first_nothing_is_known():
    state = GolemState()

    assert (state.mode, state.phase, state.tick, state.runway_hours, state.heard_at) == (None,) * 5
    assert state.performance.time_of("nav_usdc") is None


def test_a_snapshot_fills_every_part():
    state = fold(snapshot())

    assert (state.mode, state.phase, state.tick, state.runway_hours) == (Mode.WAKING, Phase.STABLE, 500, 672)
    assert (state.identity.erc8004_id, state.identity.chains) == ("41", ("base", "1"))
    assert (state.heartbeat.cost_cap_state, state.heartbeat.escalation_reason) == ("soft_cap", "gas")
    assert (state.vitality.life_left, state.vitality.burn_rate) == (0.75, {"total_per_hour": 0.03})
    assert (state.mood.pad, state.mood.history[0].at) == (Pad(0.2, -0.1, 0.4), T0 - 70)
    assert (state.cognition.cache_hit_rate, state.cognition.trend_direction) == (0.6, "up")
    assert state.economic.partitions["llm"].remaining == 6
    assert state.dream.active_hypotheses[0].status == "staged"
    assert [(tick.tick, tick.at, len(tick.probes)) for tick in state.ticks] == [(500, T0 - 10, 1)]
    assert state.notices == ()


def test_a_part_that_did_not_change_keeps_its_identity():
    before = fold(snapshot())

    after = story(("vitality.update", {"composite": 0.6}), state=before)

    changed = [name for name in after.__struct_fields__ if getattr(after, name) is not getattr(before, name)]
    assert changed == ["version", "stream", "vitality"]
    assert (after.vitality.time_of("composite"), after.vitality.time_of("economic")) == (T0 + 1, T0)


def test_the_events_of_a_tick_merge_and_its_trade_leads_to_its_permit():
    state = story(
        ("heartbeat.market_observation", {"regime": "BullCalm", "probe_count": 16}),
        ("heartbeat.tier_selected", {"tier": "T2", "rationale": "price moved", "pe": 0.4}),
        ("heartbeat.tick", {"cost": 0.01, "probe_summary": [{"name": "gas_spike", "severity": "high"}]}),
        ("permit.created", {"permit_id": "p1", "action_kind": "swap", "expires_at": (T0 + 61) * 1000}),
        ("trading.swap_executed", {"tx_hash": "0x1", "pair": "ETH/USDC", "side": "Buy"}),
        ("permit.committed", {"permit_id": "p1", "tx_hash": "0x1"}),
        ("daimon.appraisal", {"pleasure": 0.5, "arousal": -0.1, "dominance": 0.3, "emotion": "Joy"}),
        ("heartbeat.complete", {"duration_ms": 900, "total_cost": 0.03}),
    )

    _, tick = state.ticks
    (trade,), (permit,) = state.trades, state.permits
    assert (tick.tick, tick.tier, tick.cost, tick.duration_ms, tick.complete) == (501, 2, 0.03, 900, True)
    assert (tick.action, tick.rationale, tick.regime) == ("buy ETH/USDC", "price moved", "bull_calm")
    assert (tick.pad_shift, tick.permit_ids, tick.probes[0].threshold) == ((0.3, 0.0, -0.1), ("p1",), 2)
    assert (trade.permit_id, trade.tick) == ("p1", 501)
    assert (permit.status, permit.expires_at, state.open_permits) == ("committed", T0 + 61, ())
    assert (state.tick, state.heartbeat.deciding_at) == (501, T0 + 1)


def test_an_event_without_a_tick_number_joins_the_present_tick():
    state = story(("heartbeat.tick", {"tier": "T1"}))

    state = story(("permit.created", {"permit_id": "p"}), state=state, tick=None)

    assert state.ticks[-1].permit_ids == ("p",)


def test_a_committed_permit_is_never_shown_as_cancelled():
    state = story(("permit.committed", {"permit_id": "p"}), ("permit.cancelled", {"permit_id": "p"}))

    assert state.permits[0].status == "committed"


def test_an_open_permit_outlasts_closed_ones():
    closed = [("permit.expired", {"permit_id": f"p{i}"}) for i in range(100)]

    state = story(("permit.created", {"permit_id": "open"}), *closed)

    assert [permit.id for permit in state.open_permits] == ["open"]


@pytest.mark.parametrize("cycle", [{"cycle_id": "d1"}, {}])
def test_a_dream_is_one_record(cycle):
    asleep = story(
        ("dream.start", cycle),
        ("dream.phase", cycle | {"phase": "NREM"}),
        ("dream.replay", {"episode_id": "e1"}),
        ("dream.phase", cycle | {"phase": "Rem"}),
        ("dream.hypothesis", cycle | {"hypothesis": "h"}),
        ("dream.counterfactual", cycle | {"outcome": "o"}),
    )
    awake = story(("dream.complete", cycle), ("dream.outcome", cycle | {"quality_score": 0.7}), state=asleep)

    assert (asleep.mode, asleep.dream.current_phase, asleep.current_dream.phase) == (
        Mode.DREAMING,
        "rem",
        "rem",
    )
    (dream,) = awake.dreams
    assert (len(dream.replays), len(dream.hypotheses), len(dream.counterfactuals)) == (1, 1, 1)
    assert (awake.mode, awake.dream.current_phase, dream.quality_score) == (Mode.WAKING, None, 0.7)
    assert [notice.kind for notice in awake.notices] == ["dream", "woke"]


def test_a_call_shows_its_fallback_until_a_later_one_goes_well():
    failed = story(
        ("model.selected", {"model": "m", "provider": "a"}),
        ("inference.start", {"tier": "T2"}),
        ("inference.provider_fallback", {"failed_provider": "a", "fallback_provider": "b", "error": "502"}),
        ("inference.end", {"input_tokens": 100, "cache_read_tokens": 87, "cost_usd": 0.01}),
    )
    recovered = story(("llm.start", {}), ("llm.end", {}), state=failed)

    assert [(call.model, call.provider, call.error, call.cost_usd) for call in failed.calls] == [
        ("m", "b", "502", 0.01)
    ]
    assert (failed.inference.error, failed.inference.cached_share) == ("502", 0.87)
    assert (recovered.inference.error, recovered.inference.active, len(recovered.calls)) == (None, False, 2)


def test_pieces_of_a_reply_are_joined():
    state = story(
        ("inference.token", {"content": "Running "}),
        ("inference.token", {"content": "well.", "done": True}),
        ("inference.token", {"token_count": 9}),
        ("golemResponseChunk", {"content": "And"}),
    )

    assert [(reply.text, reply.done) for reply in state.replies] == [("Running well.", True), ("And", False)]


def test_predictions_and_knowledge_are_joined_by_id():
    state = story(
        ("prediction.created", {"prediction_id": "q", "confidence": 0.8}),
        ("grimoire.heuristic", {"entry_id": "k", "summary": "wait for gas", "confidence": 0.4}),
        ("prediction.resolved", {"prediction_id": "q", "within_interval": False}),
        ("grimoire.heuristic_promoted", {"entry_id": "k", "confidence": 0.7}),
        ("prediction.accuracy_updated", {"domain": "a", "accuracy_7d": 0.5, "total_resolved": 30}),
        ("prediction.accuracy_updated", {"domain": "b", "accuracy_7d": 0.9, "total_resolved": 10}),
        ("cortical.signal_updated", {"signal_name": "surprise_rate", "new_value": 0.2}),
    )

    assert [(p.status, p.confidence, p.within_interval) for p in state.predictions] == [
        ("resolved", 0.8, False)
    ]
    assert [(k.summary, k.confidence, k.change) for k in state.knowledge] == [
        ("wait for gas", 0.7, "promoted")
    ]
    assert (state.oracle.accuracy, state.cortical.value("surprise_rate")) == (0.6, 0.2)


def test_a_phase_change_is_told_once_whatever_brings_it():
    by_event = story(
        ("vitality.update", {"phase": "Terminal"}), ("vitality.phase_transition", {"to": "Terminal"})
    )
    by_snapshot = fold(snapshot(), snapshot(101, vitality={"phase": "Terminal"}))

    for state in (by_event, by_snapshot):
        assert [(n.urgency, n.text) for n in state.notices] == [(Urgency.CRITICAL, "Stable → Terminal")]


def test_only_its_own_word_makes_a_golem_dead():
    dying = story(("vitality.death_initiated", {"cause": "economic"}), ("dream.complete", {}))
    others = story(
        ("lifecycle.shutdown", {}),
        ("clade.sibling_death", {}),
        ("necrocracy.golem_died", {"golem_id": "g-2"}),
        ("necrocracy.golem_died", {"generation": 1}),
    )
    dead = story(("necrocracy.golem_died", {"generation": 2}), state=dying)

    assert (dying.mode, others.mode, dead.mode) == (Mode.DYING, Mode.WAKING, Mode.DEAD)
    assert dead.notices[-1].text == "Died: its credit ran out"


def test_the_latest_extension_event_of_each_topic_is_kept():
    remarks = [("x.remark", {"topic": topic, "text": text}) for topic, text in ("a1", "b2", "a3")]

    state = story(*remarks)

    assert sorted(entry.fields["text"] for entry in state.extension) == ["2", "3"]
    assert state.latest("x.badge") is None


def test_marking_a_gap_again_extends_it():
    state = mark_gap(mark_gap(GolemState(), T0, T0 + 5, "offline"), T0, T0 + 9, "offline")

    assert [(gap.at, gap.until) for gap in state.gaps] == [(T0, T0 + 9)]
    assert state.version == 2


def test_stored_state_opens_with_fields_missing_or_added():
    stored = (
        b'{"version":3,"vitality":{"at":5.0,"composite":0.2,"newer":1},"ticks":[{"id":"t","at":4}],"more":[]}'
    )

    state = msgspec.json.decode(stored, type=GolemState)

    assert (state.phase, state.vitality.time_of("composite"), state.ticks[0].tier) == (
        Phase.DECLINING,
        5.0,
        None,
    )
