"""What a model may do for Hermes: fill in a typed query, and put a finished answer in other words.

While it reads, it sees the user's words and nothing that a Golem wrote. While it comments, it sees a
Golem's words but has no tools, and any figure that is not in the answer is struck from what it says.
"""

import hashlib
import re
from collections.abc import Sequence
from typing import Any, Final

from msgspec.structs import replace

from golem.hermes.intent import (
    FIGURES,
    IN_WORDS,
    ORDERS,
    Aggregate,
    Condition,
    Filter,
    Group,
    Intent,
    Rank,
    Topic,
)
from golem.hermes.messages import Question, Response
from golem.text import inert
from service.hermes.gateway.requests import ChatMessage, Request, Tool, ToolCall, UntrustedText
from service.hermes.language.conditions import conditions
from service.hermes.language.cues import Cue
from service.hermes.language.ranking import ranked_count
from service.hermes.language.refusals import Unsupported
from service.hermes.language.sentence import Sentence
from service.hermes.language.subjects import narrowed, side_of, whom
from service.hermes.language.validity import checked, groups_of
from service.hermes.visible_golems import VisibleGolem

MAX_TOKENS: Final = 2048  # far more than either answer needs, since a model's thoughts count too
MAX_COMMENT_CHARS: Final = 1500
STRUCK: Final = "[figure withheld]"
NONE: Final = "none"
_CHOOSING: Final = (
    "The user runs Golems, which are trading agents with names. Call the one tool that does what the user "
    f"asks. If none does exactly that, or a name or a word is unknown to you, call {NONE}."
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
    Topic.CASH: "money that is not invested",
    Topic.REALISED: "profit of closed trades",
    Topic.UNREALISED: "profit of open positions",
    Topic.FEES: "trading fees and charges paid",
    Topic.DEPOSITS: "money paid in",
    Topic.WITHDRAWALS: "money taken out",
    Topic.VOLUME: "value traded, turnover",
    Topic.PROFIT_FACTOR: "gains divided by losses",
    Topic.EXPECTANCY: "mean result of a trade",
    Topic.EXPOSURE: "how much is at stake in positions",
    Topic.STOP: "stop-loss prices",
    Topic.LIQUIDATION_PRICE: "price at which a position is liquidated",
    Topic.LEVERAGE: "leverage, gearing",
    Topic.ENTRY_PRICE: "price at which a position was opened",
    Topic.LOAN_HEALTH: "health factor of a loan",
    Topic.LINK: "whether one named Golem is online",
    Topic.TRADING: "whether one named Golem is halted",
    Topic.HALTS: "past halts",
    Topic.RESTARTS: "past restarts",
    Topic.OUTAGES: "past lost connections",
    Topic.BREAKERS: "standing limits that halt",
    Topic.COST: "cost of running, spending",
    Topic.GAS: "gas fees paid",
    Topic.DRAWDOWN: "deepest fall from a peak",
    Topic.WIN_RATE: "how often trades win",
    Topic.SHARPE: "return for the risk",
    Topic.ACCURACY: "how good its predictions are",
    Topic.TRADE_COUNT: "how busy, number of trades",
    Topic.AGE: "how old",
    Topic.STATUS: "general summary of how things are",
    Topic.WHICH: "list those that are asleep, halted, dying, dead, or offline and off the network",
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
_EXPLAIN: Final = re.compile(r"\b(explain|describe|interpret|summari[sz]e|in plain|walk me)\b", re.IGNORECASE)
_CONDITIONS: Final = (
    *(Condition.DREAMING, Condition.HALTED, Condition.DYING, Condition.DEAD, Condition.DOWN),
    *(Condition.LOW_CREDIT, Condition.PAPER),
)
_UNSAID: Final = "unsaid"
# What a model has no field for. If the rules could not place one of these, nothing can.
_BEYOND_IT: Final = "NUMBER|UNIT|ID|NOT|OR|EXCEPT|IF|AHEAD|FORESEE|BELOW|ABOVE|LAST|FIRST|BREAKER|MAINTENANCE"
_NUMBER: Final = r"\d(?:[\d,.]*\d)?"
_FIGURE: Final = re.compile(
    rf"[-+]?\$?{_NUMBER}(?:%|[a-z]\b)?|\b(?:twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|"
    r"thousand|million|billion)s?\b",
    re.IGNORECASE,
)


def _choices(topic: Topic) -> dict[str, Sequence[str]]:
    """The fields of a query that a model fills in. The rest are read from the user's own words."""
    if topic is Topic.WHICH:
        return {"only": _CONDITIONS}
    if topic not in FIGURES - IN_WORDS:
        return {}
    return {
        "by": [_UNSAID, *sorted(groups_of(topic))],
        "order": [_UNSAID, *Rank],
        "aggregate": [_UNSAID, Aggregate.SUM, Aggregate.AVERAGE],
    }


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
    return sentence.ours or bool(sentence.find("MEASURE|LIST|STATE|TRADE") or _OURS.search(question.text))


def choosing(question: Question, sentence: Sentence, golems: Sequence[VisibleGolem]) -> Request:
    topics = [topic for topic in _DESCRIPTIONS if not (sentence.asks and topic in ORDERS)]
    tools = [Tool(_NAMES[topic], _DESCRIPTIONS[topic], _schema(_choices(topic))) for topic in topics]
    return Request(
        system=_CHOOSING,
        messages=(*_earlier(question), ChatMessage("user", question.text)),
        tools=(*tools, Tool(NONE, "anything else, not about the Golems", _schema({}), always=True)),
        state="choice",  # it depends on the words alone; the query then runs anew
        conversation=question.conversation,
        private=_owners(golems),
        max_tokens=MAX_TOKENS,
        needs_reader=True,
    )


def chosen(call: ToolCall | None, question: Question, sentence: Sentence) -> Intent | None:
    """Turn a model's call into a query, or into none where it disagrees with a word that we do know."""
    topic = next((topic for topic in _DESCRIPTIONS if call and _NAMES[topic] == call.name), None)
    if call is None or topic is None or (topic in ORDERS and sentence.asks):
        return None
    given = {name: call.arguments.get(name, _UNSAID) for name in _choices(topic)}
    if any(value not in _choices(topic)[name] for name, value in given.items()):
        return None
    try:
        intent = _filled(topic, {k: v for k, v in given.items() if v != _UNSAID}, question, sentence)
    except Unsupported:
        return None
    known = {token.value for token in sentence.left() if token.kind in (Cue.MEASURE, Cue.LIST)}
    if sentence.find(_BEYOND_IT) or not known <= {topic} or (topic in ORDERS and not intent.golems):
        return None
    return intent


def _filled(topic: Topic, given: dict[str, str], question: Question, sentence: Sentence) -> Intent:
    only = conditions(sentence, ordering=topic in ORDERS)
    only = only or ((Filter(Condition(given["only"])),) if "only" in given else ())
    intent = narrowed(sentence, replace(whom(sentence, question), topic=topic, only=only))
    intent = replace(
        intent,
        side=side_of(sentence),
        by=Group(given["by"]) if "by" in given else None,
        aggregate=Aggregate(given["aggregate"]) if "aggregate" in given else None,
    )
    if "order" in given:
        limit = ranked_count(sentence) or 1
        intent = replace(intent, by=intent.by or Group.GOLEM, order=Rank(given["order"]), limit=limit)
    elif intent.by is Group.GOLEM and len(intent.golems) == 1:
        intent = replace(intent, by=None)
    return checked(intent)


def wants_comment(intent: Intent, text: str) -> bool:
    asked = bool(_EXPLAIN.search(text)) or intent.topic is Topic.ELEMENT
    return asked and intent.topic not in ORDERS


def commenting(question: Question, response: Response, golems: Sequence[VisibleGolem]) -> Request:
    """Build the request for a comment. Headlines and rows may quote a Golem, so go as outside text."""
    found = [
        UntrustedText("simulated Golems" if finding.simulated else "real Golems", "\n".join(lines))
        for finding in response.findings
        if (lines := [finding.headline, *(f"{row.golem} {row.label}: {row.text}" for row in finding.rows)])
    ]
    outside = (*found, *(UntrustedText(quote.source, quote.text) for quote in response.quotes))
    topic = response.intent and response.intent.topic
    return Request(
        system=_COMMENTING,
        messages=(
            *([] if topic is Topic.MEANING else _earlier(question)),
            ChatMessage("user", question.text),
        ),
        facts=response.text,
        outside=outside,
        state=hashlib.sha256(repr((response.text, outside)).encode()).hexdigest(),
        reading="" if topic is Topic.ELEMENT else response.reading,
        conversation=question.conversation,
        private=_owners(golems),
        max_tokens=MAX_TOKENS,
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
