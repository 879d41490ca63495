"""Words to typed queries. No server."""

from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.hermes.__main__ import score
from bench.hermes.scoring import NAMES, NOW, cases, mark
from golem.glossary import TERMS
from golem.hermes.intent import ORDERS, Bound, Condition, Filter, Group, Intent, Rank, Topic
from golem.hermes.messages import Exchange, Finding, Question, Response
from service.hermes import exam, model
from service.hermes.gateway.requests import ToolCall
from service.hermes.language.lexicon import LEXICON
from service.hermes.language.parser import read
from service.hermes.language.refusals import Unfollowed, Unsupported
from service.hermes.language.sentence import Sentence
from service.hermes.names import is_asset

QUILL, EMBER, WREN = range(3)
SEEDED = settings(max_examples=400, derandomize=True, deadline=None, database=None)
FIRST = {"by": Group.GOLEM, "limit": 1}


def meant(text, now=NOW, **context):
    return read(Question(text, **context), NAMES, now)


def reading(text):
    try:
        return meant(text)
    except Unsupported:
        return None


def test_no_tuning_question_is_misread_or_declined():
    tally = score("tuning", show=True)
    assert (tally["right"], tally["refused"], tally["wrong"]) == (160, 40, 0)


@pytest.mark.parametrize("change", [{"period": "today"}, {"asset": "ETH"}, {"limit": 2}, {"order": "lowest"}])
def test_the_scorer_counts_any_other_field_as_wrong(change):
    case = {"kind": "figure", "measure": "profit", "by": "golem", "order": "highest", "limit": 1}
    intent = meant("who made the most")
    assert (mark(case, intent), mark(case | change, intent)) == ("right", "wrong")
    assert mark({"kind": "cannot"}, intent) == "wrong"


@pytest.mark.parametrize(
    ("text", "topic", "fields"),
    [
        ("Who runs out of credit first?", Topic.RUNWAY, FIRST | {"order": Rank.LOWEST}),
        ("whose credit runs out last", Topic.RUNWAY, FIRST | {"order": Rank.HIGHEST}),
        ("how long will quill’s credit last", Topic.RUNWAY, {"golems": (QUILL,)}),
        ("who lost the least", Topic.PNL, FIRST | {"order": Rank.HIGHEST}),
        ("quill's vitallity", Topic.VITALITY, {"golems": (QUILL,)}),
        ("who is not online", Topic.WHICH, {"only": (Filter(Condition.DOWN),)}),
        ("who halted wren", Topic.HALTS, {"golems": (WREN,)}),
        ("was wren halted", Topic.HALTS, {"golems": (WREN,)}),
        ("anything wrong?", Topic.ALERTS, {}),
        ("how is quill doing", Topic.STATUS, {"golems": (QUILL,)}),
        ("stop all but quill and wren", Topic.HALT, {"spared": (QUILL, WREN)}),
        ("halt all except the simulated ones", Topic.HALT, {"only": (Filter(Condition.SIMULATED, False),)}),
        ("cancel permit-12 on quill", Topic.CANCEL, {"golems": (QUILL,), "text": "permit-12"}),
        ("tell quill to stop", Topic.HALT, {"golems": (QUILL,)}),
        ("tell quill and wren to Halt ember", Topic.STEER, {"golems": (QUILL, WREN), "text": "Halt ember"}),
        ("urgently tell quill: exit ETH", Topic.STEER,
         {"golems": (QUILL,), "text": "exit ETH", "urgent": True}),
        ("remind quill that gas is dear", Topic.FOLLOWUP, {"golems": (QUILL,), "text": "gas is dear"}),
        ("put prod in maintenance for half an hour", Topic.MAINTENANCE,
         {"tags": ("prod",), "duration": 1800}),
        ("halt quill if it loses 300 in a day", Topic.BREAKER,
         {"golems": (QUILL,), "line": Bound(Topic.PNL, "<", Decimal(-300))}),
    ],
)  # fmt: skip
def test_a_sentence_becomes_a_typed_query(text, topic, fields):
    assert meant(text) == Intent(topic=topic, **fields)


def test_every_term_of_the_glossary_can_be_asked_for():
    for term in TERMS:
        for text in (f"what is {term}?", f"what does {term} mean"):
            assert meant(text) == Intent(topic=Topic.MEANING, text=term), text


@pytest.mark.parametrize(
    ("limit", "value"),
    [
        *(
            ("vitality under 7,5%", "0.075"),
            ("vitality under 7.5 percent", "0.075"),
            ("nav under 1,200", "1200"),
        ),
        *(("nav under 1.200,50", "1200.5"), ("nav under 1 200", "1200"), ("nav under $2,5k", "2500")),
        *(("nav under two thousand", "2000"), ("profit under -$5", "-5"), ("runway under 1,5 days", "36")),
    ],
)
def test_a_number_is_read_as_people_write_it(limit, value):
    [bound] = meant(f"halt everything with {limit}").only
    assert bound.limit == Decimal(value)


@pytest.mark.parametrize(
    ("words", "since", "until"),
    [
        ("today", "2026-10-26T00:00+01:00", None),
        ("yesterday", "2026-10-25T00:00+02:00", "2026-10-26T00:00+01:00"),  # 25 hours
        ("last week", "2026-10-19T00:00+02:00", "2026-10-26T00:00+01:00"),
        ("in the last week", "2026-10-19T00:30+01:00", None),
        ("in December", "2025-12-01T00:00+01:00", "2026-01-01T00:00+01:00"),
        ("since 10pm", "2026-10-25T22:00+01:00", None),
        ("on the 3rd of March", "2026-03-03T00:00+01:00", "2026-03-04T00:00+01:00"),
        ("from 1 Oct to 3 Oct", "2026-10-01T00:00+02:00", "2026-10-04T00:00+02:00"),
    ],
)
def test_a_period_is_the_users_calendar(words, since, until):
    period = meant(f"profit {words}", datetime(2026, 10, 26, 0, 30, tzinfo=ZoneInfo("Europe/Berlin"))).period
    assert [period.since, period.until] == [
        at and datetime.fromisoformat(at).timestamp() for at in (since, until)
    ]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("halt", "Which Golems"),
        ("halt them", "Which Golems"),
        ("halt quil", "Did you mean quill"),
        ("halt quill and zed", "can't find"),
        ("never halt quill", "not to do"),
        ("halt quill for 2 hours", "time or a condition"),
        ("halt quill when it is losing", "can't set that breaker"),
        ("halt quill if ETH drops below 2000", "can't set that breaker"),
        ("halt quill if its nav goes over 2000", "can't set that breaker"),
        ("halt quill and everything losing", "which Golems"),
        ("halt quill or wren", "which Golems"),
        ("halt quill and resume wren", "one order"),
        ("halt all with profit under 5%", "limit"),
        ("halt all with nav under 1.200", "1200 or a fraction"),
        ("halt all with nav under 1,2,3", "can't read"),
        ("halt the worst performer", "didn't follow"),
        ("should I halt quill?", "advise"),
        ("dissolve quill", "COMMAND Steer"),
        ("sell everything", "can't trade"),
        ("have wren buy ETH", "can't trade"),
        ("who lost most often", "“often”"),
        ("withdraw everything from quill", "move funds"),
        ("set a stop loss on quill", "can't change"),
        ("what is zed's nav", "can't find"),
        ("what will quill's nav be tomorrow", "foresee"),
        ("how much did ETH gain today", "market"),
        ("quill's vitality on ETH", "for ETH alone"),
        ("profit on 30 February", "no such date"),
        ("how much did quill make before fees", "“before”"),
        ("total vitality", "would mean nothing"),
    ],
)
def test_what_is_not_exact_is_refused_with_a_reason(text, why):
    with pytest.raises(Unsupported, match=why):
        meant(text)


@pytest.mark.parametrize(
    "text",
    ["stop loss?", "what's quill's balance", "who is down today", "quill's nav and cash", "is wren healthy"],
)
def test_two_readings_are_offered_and_each_can_be_asked(text):
    with pytest.raises(Unsupported) as refusal:
        meant(text)
    assert len({meant(one) for one in refusal.value.readings}) >= 2


def test_an_asset_is_never_found_by_a_part_of_its_name():
    fits = [is_asset(name, "ETH") for name in ("ETH/USDT:USDT", "USDC/ETH", "ETHFI/USDT", "SOL/ETH", "WETH")]
    assert fits == [True, True, False, False, False]


def test_a_follow_on_takes_the_last_question_but_never_the_last_order():
    asked = (Exchange("", meant("quill's fees yesterday"), (QUILL,)),)
    assert meant("and wren?", earlier=asked) == meant("wren's fees yesterday")
    assert meant("what about this week?", earlier=asked) == meant("quill's fees this week")
    assert meant("halt it", earlier=asked, selected=WREN).golems == (QUILL,)
    assert meant("halt it", selected=WREN).golems == (WREN,)
    with pytest.raises(Unsupported):
        meant("and wren?", earlier=(Exchange("", meant("halt quill"), (QUILL,)),))


ANSWERED = [case["ask"] for case in cases("tuning") if case["kind"] != "cannot"]
ADDITIONS = {
    "negation": ("not", "never"),
    "period": ("in March", "on 2026-06-03", "in the last 17 hours"),
    "asset": ("on AERO", "on SOL"),
    "noun": ("giraffe", "taxes", "median", "monkey", "DOGE", "界"),
}


def test_an_added_negation_period_asset_or_noun_changes_the_reading_or_is_refused():
    for text in ANSWERED:
        before, words = meant(text), text.rstrip("?").split()
        for added in (one for some in ADDITIONS.values() for one in some if one.split()[-1] not in text):
            for at in range(len(words) + 1):
                changed = " ".join([*words[:at], added, *words[at:]])
                assert reading(changed) != before, changed


WORDS = sorted(
    {word for phrase in LEXICON for word in phrase} | {"quill", "prod", "ETH", "3", "9%", "0h", "$"}
)


@SEEDED
@given(st.lists(st.sampled_from(WORDS) | st.text("a1$%/@#'-.,:é界²", max_size=5), max_size=7))
def test_any_words_give_a_query_on_known_golems_or_a_refusal(words):
    intent = reading(" ".join(words))
    assert intent is None or {*intent.golems, *intent.spared} <= set(range(6))


@SEEDED
@given(st.sampled_from(ANSWERED).flatmap(lambda text: st.permutations(text.split())))
def test_a_shuffled_question_is_read_or_refused_and_never_becomes_an_order_on_all(words):
    intent = reading(" ".join(words))
    if intent and intent.topic in ORDERS and not (intent.golems or intent.tags or intent.only):
        assert {"everything", "fleet", "all", "anything"} & set(words)


def test_the_rules_decline_every_question_of_a_models_trial():
    for text in exam.CASES:
        with pytest.raises(Unfollowed):
            read(Question(text), exam.NAMES, NOW)


@pytest.mark.parametrize(
    ("text", "call", "intent"),
    [
        ("mute quill", ToolCall("stop_trading", {"golems": ["wren"]}),
         Intent(topic=Topic.HALT, golems=(QUILL,))),
        ("who is plump", ToolCall("wealth", {"order": "highest"}),
         Intent(topic=Topic.NAV, order=Rank.HIGHEST, **FIRST)),
        ("who is plump", ToolCall("wealth", {"order": ["x"]}), None),
        ("who is not plump", ToolCall("wealth", {"order": "highest"}), None),
        ("who is plump on ETH", ToolCall("wealth", {"order": "highest"}), None),
        ("quill's humongous fees", ToolCall("wealth", {}), None),
        ("mute things", ToolCall("stop_trading", {}), None),
        ("is quill naughty", ToolCall("stop_trading", {}), None),
        ("nudge quill", ToolCall("steer", {"text": "sell all"}), None),
        ("hmm", None, None),
    ],
)  # fmt: skip
def test_a_model_fills_in_a_query_that_must_agree_with_the_words_we_know(text, call, intent):
    assert model.chosen(call, Question(text), Sentence(text, NAMES, NOW)) == intent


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


def test_a_golem_named_like_a_word_is_never_read_as_the_word_unasked():
    names = replace(NAMES, golems=NAMES.golems | {"winner": [(7, "winner")], "cash": [(8, "cash")]})

    def asked(text):
        return read(Question(text), names, NOW)

    for text in ("is winner halted?", "halt winner"):
        with pytest.raises(Unsupported, match="Put @ before") as refusal:
            asked(text)
        assert asked(*refusal.value.readings).golems == (7,)
    assert asked("nav of winner") == asked("nav of @winner")
    assert asked("who has the most cash") == meant("who has the most cash")
