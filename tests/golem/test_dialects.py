import json

import pytest

from golem.describe import describe
from golem.events import heartbeat, knowledge, life, money, oracle, thought, world
from golem.events.base import CATALOG, Extension
from golem.items import CommandReply, Envelope, Greeting, Ping, ReplayEnd, ReplayStart, Snapshot, Unknown
from golem.state import GolemState, Phase
from golem.wire import decode, decode_snapshot, from_json, to_json
from golem.wire.dialects import FAMILIES
from tests.support.wire import PAD, T0, event, fold, items, snapshot
from tests.support.wire_examples import EXAMPLES

every_example = pytest.mark.parametrize(("tag", "fields"), EXAMPLES, ids=[tag for tag, _ in EXAMPLES])


def only(frame):
    (item,) = items(frame)
    return item


def test_every_event_has_an_example():
    assert {tag for tag, _ in EXAMPLES} == set(CATALOG)


@every_example
def test_an_event_is_read_whole_and_is_the_same_in_every_dialect(tag, fields):
    flat = only(event(tag, 9, tick=4, **fields))
    camel = tag.title().replace(".", "").replace("_", "")
    milliseconds = round(T0 * 1000)

    assert flat == Envelope(flat.event, 9, 4, T0, "g-7f3a")
    assert flat.event.type == tag
    assert to_json(flat).keys() == {"type", "timestamp", "golem_id", "sequence", "tick", *fields}
    assert from_json(json.loads(json.dumps(to_json(flat)))) == flat
    assert only(event(camel, 9, tick=4, **fields)) == flat
    variant = {camel[0].lower() + camel[1:]: fields}
    compiled = {"seq": 9, "tsMillis": milliseconds, "tick": 4, "subsystem": "any", "payload": variant}
    assert only(compiled) == Envelope(flat.event, 9, 4, T0)
    portal = {"channel": "events", "event": camel, "payload": fields, "timestamp": milliseconds}
    assert only(portal) == Envelope(flat.event, time=T0)
    relayed = {"seq": 9, "timestamp": milliseconds, "channel": "EventRelay", "payload": to_json(flat)}
    assert only(relayed) == flat
    assert "{" not in describe(flat.event)


@every_example
def test_every_event_leaves_a_trace_and_needs_no_field(tag, fields):
    state = fold(event(tag, 1, tick=4, **fields))
    changed = {
        name for name in state.__struct_fields__ if getattr(state, name) != getattr(GolemState(), name)
    }

    assert changed - {"version", "stream"}
    assert fold(event(tag, 1)).version == 1


FAMILY_OF = {kind.tag: family.title() for family, kinds in FAMILIES.items() for kind in kinds}
# Their fields alone don't tell these from a sibling.
LOOKALIKES = {"permit.expired", "permit.cancelled", "grimoire.heuristic", "grimoire.causal_link"}


@pytest.mark.parametrize(("tag", "fields"), [example for example in EXAMPLES if example[0] in FAMILY_OF])
def test_a_family_tag_is_told_by_its_fields(tag, fields):
    item = only({"type": FAMILY_OF[tag], **fields})

    if tag in LOOKALIKES - {"permit.expired"}:
        assert isinstance(item, Unknown) or item.event.tag in LOOKALIKES
    else:
        assert item.event == only({"type": tag, **fields}).event


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        ({"type": "Grimoire", "kind": "CausalLink", "entry_id": "k"}, knowledge.GrimoireCausalLink("k")),
        ({"type": "Heartbeat", "Tick": {"tier": "t3"}}, heartbeat.HeartbeatTick(tier=3)),
        (
            {
                "type": "daimon.appraisal",
                "pad": PAD,
                "plutchik": "Joy",
                "mortality_emotion": "EconomicAnxiety",
            },
            thought.Appraisal(**PAD, emotion="joy", mortality_emotion="economic_anxiety"),
        ),
        (
            {"type": "vitality.update", "vitality": 0.6, "clocks": {"economic": 0.7, "stochastic": 1}},
            life.VitalityUpdate(composite=0.6, economic=0.7, stochastic=1.0),
        ),
        ({"type": "llm.start", "model": "m"}, thought.InferenceStart("m")),
        ({"type": "llm.token", "token_count": 3}, thought.InferenceToken(token_count=3)),
        ({"type": "llm.end", "cost": 0.01}, thought.InferenceEnd(cost_usd=0.01)),
        ({"type": "context.assembled", "bundle_size": 9}, thought.ContextAssembled(9)),
        ({"type": "compaction.triggered", "tokens_before": 9}, thought.ContextCompaction(9)),
        ({"type": "SwapExecuted", "pair": "A/B", "novel": [1]}, money.SwapExecuted(pair="A/B")),
        ({"type": "ToolExecutionStart", "tool_name": "t"}, money.ToolStart("t")),
        ({"type": "ToolExecutionUpdate", "tool_name": "t"}, money.ToolUpdate("t")),
        ({"type": "ToolExecutionEnd", "tool_name": "t"}, money.ToolEnd("t")),
        (
            {"type": "VitalityPhaseChange", "from_phase": "STABLE", "to_phase": "Declining"},
            life.PhaseTransition(Phase.STABLE, Phase.DECLINING),
        ),
        (
            {"type": "RegimeChange", "from_regime": "Bull", "to_regime": "Bear"},
            heartbeat.RegimeChange("bull", "bear"),
        ),
        ({"type": "EmotionUpdate", **PAD, "label": "Fear"}, thought.Appraisal(**PAD, emotion="fear")),
        (
            {
                "type": "ActionPermitIssued",
                "permit_id": "p",
                "action_type": "swap",
                "params": {"usd": 5},
                "risk_assessment": "High",
            },
            money.PermitCreated("p", "swap", "high", params={"usd": 5}),
        ),
        (
            {"type": "ActionPermitCommitted", "permit_id": "p", "tx_hash": "0x1"},
            money.PermitCommitted("p", tx_hash="0x1"),
        ),
        ({"type": "ActionPermitRejected", "reason": "cage"}, money.PermitBlocked(block_reason="cage")),
        ({"type": "ActionPermitCancelled", "source": "owner"}, money.PermitCancelled(source="owner")),
        ({"type": "LoopState", "loop_id": 14}, oracle.LoopState(14)),
        ({"type": "Correction", "visible": False}, oracle.Correction(visible=False)),
        ({"type": "Promotion", "direction": "Down"}, oracle.Promotion(direction="down")),
        ({"Coherence": {"score": 0.8}}, oracle.Coherence(0.8)),
        ({"type": "golem:heartbeat.tick", "tier": 2}, heartbeat.HeartbeatTick(tier=2)),
        (
            {"type": "x.consensus", "tick": 4, "votes": [{"voter": "\x1b[1ma"}]},
            Extension("x.consensus", {"tick": 4, "votes": [{"voter": "a"}]}),
        ),
    ],
)
def test_odd_names_and_fields(frame, expected):
    assert only(frame).event == expected


@pytest.mark.parametrize(
    ("variant", "fields", "expected"),
    [
        ("marketObservation", {"regime": "Calm"}, heartbeat.MarketObservation("calm")),
        (
            "phaseTransition",
            {"to": "Terminal", "cause": "c"},
            life.PhaseTransition(None, Phase.TERMINAL, "c"),
        ),
        (
            "deathClockAlarm",
            {"clock": "Economic", "value": 0.1},
            life.MortalityWarning("economic", value=0.1),
        ),
        ("deathInitiated", {"cause": {"Economic": {"balance": 0}}}, life.DeathInitiated("Economic")),
        ("dreamPhaseTransition", {"from": "Nrem", "to": "Rem"}, knowledge.DreamPhase(phase="rem")),
        ("dreamComplete", {"cycles_completed": 2}, knowledge.DreamComplete(cycles_completed=2)),
        ("inferenceStart", {"input_tokens": 5}, thought.InferenceStart(estimated_input_tokens=5)),
        ("inferenceToken", {"token": "a"}, thought.InferenceToken(token="a")),
        ("inferenceComplete", {"cost": 0.5}, thought.InferenceEnd(cost_usd=0.5)),
        ("toolStart", {"tool": "t", "category": "c"}, money.ToolStart("t", category="c")),
        (
            "toolProgress",
            {"tool": "t", "step": "s", "pct": 40},
            money.ToolUpdate("t", percent=40.0, step="s"),
        ),
        ("toolComplete", {"tool": "t", "success": False}, money.ToolEnd("t", success=False)),
        (
            "permitCreated",
            {"id": "p", "action": "swap", "value_limit": "5"},
            money.PermitCreated("p", "swap", value_limit="5"),
        ),
        ("permitStateChange", {"id": "p", "to": "Expired"}, money.PermitStateChange("p", after="expired")),
        ("insightPromoted", {"id": "k"}, knowledge.InsightPromoted("k")),
        ("heuristicEvolved", {"id": "k", "description": "d"}, knowledge.HeuristicEvolved("k", "d")),
        ("contextAssembled", {"categories": [["a", 3]]}, thought.ContextAssembled(category_sizes={"a": 3})),
        ("bloodstainReceived", {"warning": "w"}, world.BloodstainReceived(warning="w")),
        ("achievementUnlocked", {"id": "a"}, world.AchievementUnlocked("a")),
        ("userMessage", {"content": "hi"}, thought.UserMessage("hi")),
        ("golemResponseChunk", {"content": "a\nb", "is_final": True}, thought.ResponseChunk("a\nb", True)),
    ],
)
def test_the_compiled_dialect(variant, fields, expected):
    assert only({"seq": 0, "tick": 1, "subsystem": "s", "payload": {variant: fields}}) == Envelope(
        expected, 0, 1
    )


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        ({"type": "ping"}, Ping()),
        ({"type": "connection.established", "golem_id": "g"}, Greeting()),
        ({"type": "reconnect.replay_start"}, ReplayStart()),
        ({"type": "reconnect.replay_end"}, ReplayEnd()),
        ({"request_id": "r", "status": "Queued"}, CommandReply("queued", "r")),
        (
            {"type": "system.command_ack", "status": "rejected", "reason": "no"},
            CommandReply("rejected", None, "no"),
        ),
        ({"type": "weather.changed", "sequence": 4, "rain": float("nan")}, Unknown("weather.changed", 4)),
        ({"type": "Trading", "novel": 1}, Unknown("Trading")),
    ],
)
def test_frames_that_are_not_events(frame, expected):
    assert only(frame) == expected


def test_a_message_is_split_on_newlines_only():
    message = '\ufeff{"type":"ping"}\r\n\n{"type":"dream.start","trigger":"a\u2028b"}\n'

    assert decode(message.encode()) == [Ping(), Envelope(knowledge.DreamStart(trigger="a b"))]


@pytest.mark.parametrize(
    "wrap", [dict, lambda s: {"ok": True, "data": s}, lambda s: {"type": "snapshot", **s}]
)
def test_a_snapshot_is_known_however_it_is_wrapped_or_indented(wrap):
    text = json.dumps(wrap(snapshot()), indent=2)
    (pushed,), fetched = decode(text), decode_snapshot(text)

    assert isinstance(pushed, Snapshot)
    assert (pushed.sequence, pushed.tick, pushed.time, pushed.golem_id) == (100, 500, T0, "g-7f3a")
    assert (fetched.parts, fetched.fetched, fetched.flaws) == (pushed.parts, True, ())
