import json

import pytest

from golem import events as e
from golem.describe import describe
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
    assert {tag for tag, _ in EXAMPLES} == set(e.CATALOG)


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
        ({"type": "Grimoire", "kind": "CausalLink", "entry_id": "k"}, e.GrimoireCausalLink("k")),
        ({"type": "Heartbeat", "Tick": {"tier": "t3"}}, e.HeartbeatTick(tier=3)),
        (
            {
                "type": "daimon.appraisal",
                "pad": PAD,
                "plutchik": "Joy",
                "mortality_emotion": "EconomicAnxiety",
            },
            e.Appraisal(**PAD, emotion="joy", mortality_emotion="economic_anxiety"),
        ),
        (
            {"type": "vitality.update", "vitality": 0.6, "clocks": {"economic": 0.7, "stochastic": 1}},
            e.VitalityUpdate(composite=0.6, economic=0.7, stochastic=1.0),
        ),
        ({"type": "llm.start", "model": "m"}, e.InferenceStart("m")),
        ({"type": "llm.token", "token_count": 3}, e.InferenceToken(token_count=3)),
        ({"type": "llm.end", "cost": 0.01}, e.InferenceEnd(cost_usd=0.01)),
        ({"type": "context.assembled", "bundle_size": 9}, e.ContextAssembled(9)),
        ({"type": "compaction.triggered", "tokens_before": 9}, e.ContextCompaction(9)),
        ({"type": "SwapExecuted", "pair": "A/B", "novel": [1]}, e.SwapExecuted(pair="A/B")),
        ({"type": "ToolExecutionStart", "tool_name": "t"}, e.ToolStart("t")),
        ({"type": "ToolExecutionUpdate", "tool_name": "t"}, e.ToolUpdate("t")),
        ({"type": "ToolExecutionEnd", "tool_name": "t"}, e.ToolEnd("t")),
        (
            {"type": "VitalityPhaseChange", "from_phase": "STABLE", "to_phase": "Declining"},
            e.PhaseTransition(Phase.STABLE, Phase.DECLINING),
        ),
        (
            {"type": "RegimeChange", "from_regime": "Bull", "to_regime": "Bear"},
            e.RegimeChange("bull", "bear"),
        ),
        ({"type": "EmotionUpdate", **PAD, "label": "Fear"}, e.Appraisal(**PAD, emotion="fear")),
        (
            {
                "type": "ActionPermitIssued",
                "permit_id": "p",
                "action_type": "swap",
                "params": {"usd": 5},
                "risk_assessment": "High",
            },
            e.PermitCreated("p", "swap", "high", params={"usd": 5}),
        ),
        (
            {"type": "ActionPermitCommitted", "permit_id": "p", "tx_hash": "0x1"},
            e.PermitCommitted("p", tx_hash="0x1"),
        ),
        ({"type": "ActionPermitRejected", "reason": "cage"}, e.PermitBlocked(block_reason="cage")),
        ({"type": "ActionPermitCancelled", "source": "owner"}, e.PermitCancelled(source="owner")),
        ({"type": "LoopState", "loop_id": 14}, e.LoopState(14)),
        ({"type": "Correction", "visible": False}, e.Correction(visible=False)),
        ({"type": "Promotion", "direction": "Down"}, e.Promotion(direction="down")),
        ({"Coherence": {"score": 0.8}}, e.Coherence(0.8)),
        ({"type": "golem:heartbeat.tick", "tier": 2}, e.HeartbeatTick(tier=2)),
        (
            {"type": "x.consensus", "tick": 4, "votes": [{"voter": "\x1b[1ma"}]},
            e.Extension("x.consensus", {"tick": 4, "votes": [{"voter": "a"}]}),
        ),
    ],
)
def test_odd_names_and_fields(frame, expected):
    assert only(frame).event == expected


@pytest.mark.parametrize(
    ("variant", "fields", "expected"),
    [
        ("marketObservation", {"regime": "Calm"}, e.MarketObservation("calm")),
        ("phaseTransition", {"to": "Terminal", "cause": "c"}, e.PhaseTransition(None, Phase.TERMINAL, "c")),
        ("deathClockAlarm", {"clock": "Economic", "value": 0.1}, e.MortalityWarning("economic", value=0.1)),
        ("deathInitiated", {"cause": {"Economic": {"balance": 0}}}, e.DeathInitiated("Economic")),
        ("dreamPhaseTransition", {"from": "Nrem", "to": "Rem"}, e.DreamPhase(phase="rem")),
        ("dreamComplete", {"cycles_completed": 2}, e.DreamComplete(cycles_completed=2)),
        ("inferenceStart", {"input_tokens": 5}, e.InferenceStart(estimated_input_tokens=5)),
        ("inferenceToken", {"token": "a"}, e.InferenceToken(token="a")),
        ("inferenceComplete", {"cost": 0.5}, e.InferenceEnd(cost_usd=0.5)),
        ("toolStart", {"tool": "t", "category": "c"}, e.ToolStart("t", category="c")),
        ("toolProgress", {"tool": "t", "step": "s", "pct": 40}, e.ToolUpdate("t", percent=40.0, step="s")),
        ("toolComplete", {"tool": "t", "success": False}, e.ToolEnd("t", success=False)),
        (
            "permitCreated",
            {"id": "p", "action": "swap", "value_limit": "5"},
            e.PermitCreated("p", "swap", value_limit="5"),
        ),
        ("permitStateChange", {"id": "p", "to": "Expired"}, e.PermitStateChange("p", after="expired")),
        ("insightPromoted", {"id": "k"}, e.InsightPromoted("k")),
        ("heuristicEvolved", {"id": "k", "description": "d"}, e.HeuristicEvolved("k", "d")),
        ("contextAssembled", {"categories": [["a", 3]]}, e.ContextAssembled(category_sizes={"a": 3})),
        ("bloodstainReceived", {"warning": "w"}, e.BloodstainReceived(warning="w")),
        ("achievementUnlocked", {"id": "a"}, e.AchievementUnlocked("a")),
        ("userMessage", {"content": "hi"}, e.UserMessage("hi")),
        ("golemResponseChunk", {"content": "a\nb", "is_final": True}, e.ResponseChunk("a\nb", True)),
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

    assert decode(message.encode()) == [Ping(), Envelope(e.DreamStart(trigger="a b"))]


@pytest.mark.parametrize(
    "wrap", [dict, lambda s: {"ok": True, "data": s}, lambda s: {"type": "snapshot", **s}]
)
def test_a_snapshot_is_known_however_it_is_wrapped_or_indented(wrap):
    text = json.dumps(wrap(snapshot()), indent=2)
    (pushed,), fetched = decode(text), decode_snapshot(text)

    assert isinstance(pushed, Snapshot)
    assert (pushed.sequence, pushed.tick, pushed.time, pushed.golem_id) == (100, 500, T0, "g-7f3a")
    assert (fetched.parts, fetched.fetched, fetched.flaws) == (pushed.parts, True, ())
