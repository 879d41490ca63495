"""What a model may do for Hermes: choose one typed query, and put a finished answer in other words.

While it chooses, it sees the user's words and nothing that a Golem wrote. While it comments, it sees a
Golem's words but has no tools, and any figure that is not in the answer is struck from what it says.
"""

import hashlib
import re
from collections.abc import Sequence
from typing import Any, Final

from msgspec.structs import replace

from golem.hermes.intent import ORDERS, Condition, Filter, Intent, Pick, Topic
from golem.hermes.messages import Question, Response
from golem.text import inert
from service.hermes.gateway.requests import ChatMessage, Request, Tool, ToolCall, UntrustedText
from service.hermes.lexicon import Cue
from service.hermes.measures import MEASURES
from service.hermes.parser import check_order, filled, is_question
from service.hermes.sentence import Sentence
from service.hermes.visible_golems import VisibleGolem

MAX_COMMENT_CHARS: Final = 1500
STRUCK: Final = "[figure withheld]"
NONE: Final = "none"
_CHOOSING: Final = (
    "The user runs Golems, which are trading agents with names. Call the one tool that does what the user "
    f"asks. If none does, call {NONE}."
)
_COMMENTING: Final = (
    "You are Hermes. The user runs Golems, which are trading agents. Answer the user in two plain sentences, "
    "from the facts given and nothing else. Give no numbers and no advice. You cannot act."
)
_DESCRIPTIONS: Final = {
    Topic.RUNWAY: "how long until credit or money runs out",
    Topic.LIFE: "how long until it dies",
    Topic.BALANCE: "credit balance left",
    Topic.BURN: "how fast credit is used",
    Topic.NAV: "wealth, size, what it is worth",
    Topic.PNL: "profit or loss, money made or lost",
    Topic.VITALITY: "health, strength, shape",
    Topic.COST: "cost of running, spending",
    Topic.GAS: "gas fees paid",
    Topic.DRAWDOWN: "deepest fall from a peak",
    Topic.WIN_RATE: "how often trades win",
    Topic.SHARPE: "return for the risk",
    Topic.ACCURACY: "how good its predictions are",
    Topic.TRADE_COUNT: "how busy, number of trades",
    Topic.AGE: "how old",
    Topic.STATUS: "general summary of how things are",
    Topic.WHICH: "list those that are losing, asleep, halted, dying, dead or offline",
    Topic.MOOD: "feelings, emotion, fear, joy",
    Topic.STRATEGY: "its plan or method",
    Topic.POSITIONS: "holdings, where money is invested",
    Topic.PERMITS: "pending trades that wait",
    Topic.ALERTS: "problems, worries, dangers",
    Topic.TRADES: "recent buys and sells",
    Topic.WHY: "reason or thinking behind a trade",
    Topic.NEWS: "what happened, what was missed",
    Topic.LESSONS: "what it learned",
    Topic.DREAMS: "what it dreams of",
    Topic.COMMANDS: "who gave which orders",
    Topic.HALT: "stop, shut off its trading",
    Topic.RESUME: "let it trade again, turn back on",
    Topic.WAKE: "wake from sleep",
}
# A small model goes by a tool's name more than by its description, so none has a term of ours for one.
_NAMES: Final = {topic: topic.value for topic in _DESCRIPTIONS} | {
    Topic.RUNWAY: "time_left",
    Topic.NAV: "wealth",
    Topic.PNL: "profit",
    Topic.VITALITY: "health",
    Topic.STATUS: "summary",
    Topic.WHICH: "filter",
    Topic.MOOD: "feelings",
    Topic.POSITIONS: "holdings",
    Topic.PERMITS: "pending_trades",
    Topic.WHY: "trade_reason",
    Topic.COMMANDS: "order_log",
    Topic.HALT: "stop_trading",
    Topic.RESUME: "resume_trading",
    Topic.WAKE: "wake_up",
}
_OURS: Final = re.compile(r"\b(i|me|my|we|our|us|golems?|agents?|bots?|money)\b", re.IGNORECASE)
_PICKS: Final = [Pick.EACH, Pick.LEAST, Pick.MOST, Pick.TOTAL]
_CONDITIONS: Final = [
    *(Condition.LOSING, Condition.WINNING, Condition.DREAMING, Condition.HALTED),
    *(Condition.DYING, Condition.DEAD, Condition.SILENT, Condition.LOW_CREDIT),
]
_NUMBER: Final = r"\d(?:[\d,.]*\d)?"
_FIGURE: Final = re.compile(
    rf"[-+]?\$?{_NUMBER}(?:%|[a-z]\b)?|\b(?:twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|"
    r"thousand|million|billion)s?\b",
    re.IGNORECASE,
)


def _tool(topic: Topic, sentence: Sentence) -> Tool:
    """Describe a topic as a tool, which asks only for what the user's words leave open."""
    choices: dict[str, Sequence[str]] = {}
    if topic in MEASURES and not sentence.of_kind(Pick) and len(sentence.golems) != 1:
        choices["pick"] = _PICKS
    if topic is Topic.WHICH or (topic in ORDERS and not sentence.golems):
        choices["only"] = _CONDITIONS
    return Tool(_NAMES[topic], _DESCRIPTIONS[topic], _schema(choices))


def _schema(choices: dict[str, Sequence[str]]) -> dict[str, Any]:
    properties = {name: {"type": "string", "enum": list(map(str, among))} for name, among in choices.items()}
    return {
        "type": "object",
        "properties": properties,
        "required": list(choices),
        "additionalProperties": False,
    }


def _owners(golems: Sequence[VisibleGolem]) -> tuple[str, ...]:
    return tuple(sorted({golem.listing.owner for golem in golems}))


def _earlier(question: Question) -> list[ChatMessage]:
    """Retell the earlier turns. Our side is the query that ran, so that no Golem's words come back in."""
    return [
        message
        for one in question.earlier
        if one.intent
        for message in (ChatMessage("user", one.text), ChatMessage("assistant", one.reading))
    ]


def may_be_ours(question: Question, sentence: Sentence) -> bool:
    """Whether a question has a word of our subject. A model that must choose will choose something."""
    return bool(
        sentence.golems or set(sentence.senses) - {Cue.ASKS, Cue.DEFINE} or _OURS.search(question.text)
    )


def choosing(question: Question, sentence: Sentence, golems: Sequence[VisibleGolem]) -> Request:
    asks = is_question(question.text, sentence)
    tools = [_tool(topic, sentence) for topic in _DESCRIPTIONS if not (asks and topic in ORDERS)]
    return Request(
        system=_CHOOSING,
        messages=(*_earlier(question), ChatMessage("user", question.text)),
        tools=(*tools, Tool(NONE, "anything else, not about the Golems", _schema({}), always=True)),
        state="choice",  # it depends on the words alone; the query then runs anew
        conversation=question.conversation,
        private=_owners(golems),
        max_tokens=60,
    )


def chosen(call: ToolCall | None, question: Question, sentence: Sentence) -> Intent | None:
    """Turn a model's choice into an intent, checking each argument."""
    topic = next((topic for topic in _DESCRIPTIONS if call and _NAMES[topic] == call.name), None)
    if call is None or topic is None:
        return None
    if topic in ORDERS:
        if is_question(question.text, sentence):
            return None
        check_order(sentence)
    intent = filled(topic, question, sentence)
    pick = next((one for one in _PICKS if one == call.arguments.get("pick")), None)
    only = next((one for one in _CONDITIONS if one == call.arguments.get("only")), None)
    if pick and not sentence.of_kind(Pick):
        intent = replace(intent, pick=pick)
    if topic is Topic.WHICH or (topic in ORDERS and not intent.golems):
        if only is None and not intent.only:
            return None
        intent = replace(intent, only=(Filter(only),) if only and not intent.only else intent.only)
    return intent


def wants_comment(intent: Intent, sentence: Sentence) -> bool:
    asked = sentence.has(Cue.EXPLAIN) or intent.topic is Topic.ELEMENT
    return asked and intent.topic not in ORDERS


def commenting(question: Question, response: Response, golems: Sequence[VisibleGolem]) -> Request:
    """Build the request for a comment. Headlines and rows may quote a Golem, so go as outside text."""
    found = [
        UntrustedText("simulated Golems" if finding.simulated else "real Golems", "\n".join(lines))
        for finding in response.findings
        if (lines := [finding.headline, *(f"{row.golem} {row.label}: {row.text}" for row in finding.rows)])
    ]
    outside = (*found, *(UntrustedText(quote.source, quote.text) for quote in response.quotes))
    general = response.intent is not None and response.intent.topic is Topic.MEANING
    return Request(
        system=_COMMENTING,
        messages=(*([] if general else _earlier(question)), ChatMessage("user", question.text)),
        facts=response.text,
        outside=outside,
        state=hashlib.sha256(repr((response.text, outside)).encode()).hexdigest(),
        similar=general,
        conversation=question.conversation,
        private=_owners(golems),
        max_tokens=120,
    )


def vetted(comment: str, response: Response, *, whole: bool) -> str:
    """Check a model's comment. Until it is `whole` its last word waits: half a figure can't be checked."""
    ours = [response.text, *(quote.text for quote in response.quotes)]
    for finding in response.findings:
        ours += [finding.headline, *(f"{row.golem} {row.label} {row.text}" for row in finding.rows)]
    known = {figure.lstrip("+") for figure in _FIGURE.findall(" ".join(ours))}
    comment = inert(comment, MAX_COMMENT_CHARS, lines=True)
    if not whole:
        comment = comment[: max(comment.rfind(" "), 0)]
    return _FIGURE.sub(lambda found: found[0] if found[0].lstrip("+") in known else STRUCK, comment).strip()
