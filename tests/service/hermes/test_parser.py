"""Words to typed queries, and figures from made-up states. No server."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from golem.glossary import TERMS
from golem.hermes.intent import ORDERS, Bound, Condition, Filter, Intent, Pick, Topic
from golem.hermes.messages import Exchange, Finding, Question, Response
from golem.orders import Halt
from golem.roles import Role
from golem.state import GolemState
from golem.state.parts import Death, Dream, Performance
from golem.values import Mode
from golem.view import GolemView, Link, LinkStatus, Listing, Trading
from service.hermes import model
from service.hermes.figures import figure
from service.hermes.gateway.requests import ToolCall
from service.hermes.lexicon import LEXICON
from service.hermes.parser import read
from service.hermes.proposals import propose
from service.hermes.selection import choose
from service.hermes.sentence import Unsupported, parse_sentence
from service.hermes.visible_golems import VisibleGolem

DAY = 86_400


def seen(key, name, pnl=None, *, link=LinkStatus.LIVE, mode=Mode.WAKING, died_at=None, **listing):
    state = GolemState(
        performance=Performance(at=100.0 + key, pnl_24h=pnl),
        dream=Dream(mode=mode),
        death=Death(died_at=died_at),
    )
    owner, _, bare = name.rpartition("/")
    listing = {"owner": owner or "ops", "role": Role.OWNER, "simulated": False} | listing
    view = GolemView(state=state, link=Link(status=link), trading=Trading.ACTIVE)
    return VisibleGolem(Listing(key=key, name=bare, **listing), name, view)


FLEET = [
    seen(1, "quill", 10, tags=("prod",)),
    seen(2, "tinder", -4, mode=Mode.DREAMING, tags=("prod",)),
    seen(3, "wren", -1000, simulated=True),
    seen(4, "moth", -50, link=LinkStatus.RECONNECTING),
    seen(5, "sorrel"),
    seen(6, "kim/everything", -1, role=Role.VIEWER),
    seen(7, "vesper", -7, died_at=1.0),
]


def meant(text, **context):
    return read(Question(text, **context), parse_sentence(text, FLEET), FLEET)


@pytest.mark.parametrize(
    ("text", "topic", "fields"),
    [
        ("Who runs out of credit first?", Topic.RUNWAY, {"pick": Pick.LEAST}),
        ("whose credit runs out last", Topic.RUNWAY, {"pick": Pick.MOST}),
        ("how long will quill’s credit last", Topic.RUNWAY, {"golems": (1,)}),
        ("Why did QUILL sell?", Topic.WHY, {"golems": (1,), "side": "sell"}),
        ("who lost the least this week", Topic.PNL, {"pick": Pick.MOST, "span": 7 * DAY}),
        ("gas spent over the last 36h by prod", Topic.GAS, {"golems": (1, 2), "span": 1.5 * DAY}),
        ("total vitallity", Topic.VITALITY, {"pick": Pick.TOTAL}),
        ("who is not halted", Topic.WHICH, {"only": (Filter(Condition.HALTED, False),)}),
        ("who has nav over $1.5k", Topic.WHICH, {"only": (Bound(Topic.NAV, True, 1500),)}),
        ("who halted moth", Topic.COMMANDS, {"golems": (4,)}),
        ("what is a permit", Topic.MEANING, {"text": "permit"}),
        *((f"what is {term}", Topic.MEANING, {"text": term}) for term in TERMS),
        ("halt everything", Topic.HALT, {}),
        ("halt kim/everything", Topic.HALT, {"golems": (6,)}),
        ("stop all but quill and moth", Topic.HALT, {"spared": (1, 4)}),
        ("halt all except the simulated ones", Topic.HALT, {"only": (Filter(Condition.SIMULATED, False),)}),
        ("cancel permit-12 on quill", Topic.CANCEL, {"golems": (1,), "text": "permit-12"}),
        ("tell quill to stop", Topic.HALT, {"golems": (1,)}),
        ("tell quill and moth to Halt wren", Topic.STEER, {"golems": (1, 4), "text": "Halt wren"}),
        ("urgently tell quill: exit ETH", Topic.STEER, {"golems": (1,), "text": "exit ETH", "urgent": True}),
        ("remind quill that gas is dear", Topic.FOLLOWUP, {"golems": (1,), "text": "gas is dear"}),
    ],
)  # fmt: skip
def test_a_sentence_becomes_a_typed_query(text, topic, fields):
    assert meant(text) == Intent(topic=topic, **fields)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("halt", "Which Golems"),
        ("halt them", "Which Golems"),
        ("halt quil", "Did you mean quill"),
        ("halt quill and zed", "can't find"),
        ("never halt quill", "not to do"),
        ("halt quill for 2 hours", "time or a condition"),
        ("halt quill when it is losing", "time or a condition"),
        ("halt quill and everything losing", "which Golems"),
        ("halt quill or moth", "which Golems"),
        ("halt quill and resume moth", "one order"),
        ("halt all with profit under 5%", "limit"),
        ("should I halt quill?", "advise"),
        ("dissolve quill", "COMMAND Steer"),
        ("sell everything", "can't trade"),
        ("what is zed's nav", "can't find"),
        ("what will quill's nav be tomorrow", "foresee"),
    ],
)
def test_what_is_not_exact_is_refused_with_a_reason(text, why):
    with pytest.raises(Unsupported, match=why):
        meant(text)


@pytest.mark.parametrize(
    "text", ["halt the worst performer", "halt everything smelly", "did you halt quill", "🙂"]
)
def test_an_order_is_never_guessed(text):
    intent = meant(text)
    assert intent is None or intent.topic not in ORDERS


def test_a_follow_on_takes_the_last_question_but_never_the_last_order():
    asked = (Exchange("", Intent(topic=Topic.NAV, golems=(1,)), (1,)),)
    assert meant("and moth?", earlier=asked) == Intent(topic=Topic.NAV, golems=(4,))
    assert meant("halt it", earlier=asked, selected=2).golems == (1,)
    assert meant("halt it", selected=2).golems == (2,)
    ordered = (Exchange("", Intent(topic=Topic.HALT, golems=(1,)), (1,)),)
    assert meant("and moth?", earlier=ordered).topic is Topic.STATUS


WORDS = sorted(
    {word for phrase in LEXICON for word in phrase} | {"quill", "prod", "3", "9%", "0h", "1e9", "$"}
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS) | st.text("a1$%/@#'-.é界", max_size=4), max_size=7))
def test_any_words_give_a_query_on_known_golems_or_a_refusal(words):
    try:
        intent = meant(" ".join(words))
    except Unsupported:
        return
    assert intent is None or {*intent.golems, *intent.spared} <= {golem.key for golem in FLEET}


async def test_a_total_holds_one_kind_of_golem_and_only_live_figures():
    intent = meant("total pnl")
    response = await figure(None, intent, choose(intent, FLEET).golems)
    real, granted, simulated = response.findings
    assert (real.value, real.headline) == (6, "Total 24-hour P&L (ops's) is +$6.00, across 2 of 4 Golems.")
    assert granted.value == -1
    assert [(row.golem, row.at) for row in real.rows if row.stale] == [("moth", 104)]
    assert (simulated.simulated, simulated.value) == (True, -1000)
    assert response.notes == ("I have no 24-hour P&L for sorrel.",)


def test_a_proposal_leaves_out_the_unknown_the_dead_and_the_forbidden():
    intent = meant("Halt everything that is losing money.")
    chosen = choose(intent, FLEET)
    response = propose(intent, chosen)
    steps = [(step.name, step.order) for step in response.proposal.steps]
    assert steps == [("tinder", Halt(wake=True)), ("moth", Halt()), ("wren", Halt())]
    assert [golem.name for golem in chosen.unknown] == ["sorrel"]
    assert "kim/everything: that needs the responder role" in response.notes[0]


@pytest.mark.parametrize(
    ("text", "call", "intent"),
    [
        ("mute quill", ToolCall("stop_trading", {"golems": ["moth"]}), Intent(topic=Topic.HALT, golems=(1,))),
        ("who is plump", ToolCall("wealth", {"pick": ["x"]}), Intent(topic=Topic.NAV, pick=Pick.MOST)),
        ("mute things", ToolCall("stop_trading", {"only": "all"}), None),
        ("is quill naughty", ToolCall("stop_trading", {}), None),
        ("nudge quill", ToolCall("steer", {"text": "sell all"}), None),
        ("hmm", None, None),
    ],
)
def test_a_model_chooses_a_query_and_nothing_else(text, call, intent):
    assert model.chosen(call, Question(text), parse_sentence(text, FLEET)) == intent


def test_a_figure_that_no_query_gave_is_struck_even_in_mid_stream():
    response = Response(findings=(Finding(simulated=False, headline="quill lost -$12.50."),))
    said = "It is at -$12.50, not $12.50 or 12 or a thousand."
    struck = model.STRUCK
    assert (
        model.vetted(said, response, whole=True)
        == f"It is at -$12.50, not {struck} or {struck} or a {struck}."
    )
    for end in range(len(said)):
        assert "12" not in model.vetted(said[:end], response, whole=False).replace("-$12.50", "")
