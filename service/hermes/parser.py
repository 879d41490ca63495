"""From a sentence to a typed query, by rules. A question may be guessed at; an order must be exact."""

import re
from collections.abc import Sequence
from typing import Final

from msgspec.structs import replace

from golem.glossary import TERMS
from golem.hermes.intent import ORDERS, Bound, Condition, Filter, Intent, Pick, Topic
from golem.hermes.messages import Question
from golem.view import GolemKey
from service.hermes.lexicon import Cue, stem
from service.hermes.measures import MEASURES
from service.hermes.sentence import Limit, Sentence, Unsupported, golems_called, not_found, words_of
from service.hermes.visible_golems import VisibleGolem

MAX_PASSED_OVER: Final = 2  # strange words in a question that is still answered
_TERMS_BY_STEM: Final = {stem(name): name for name in TERMS}

# Where a sentence touches several topics, the most telling wins.
_RANKS: Final = (
    *(Topic.COMMANDS, Topic.PERMITS, Topic.WIN_RATE, Topic.SHARPE, Topic.DRAWDOWN, Topic.ACCURACY, Topic.GAS),
    *(Topic.TRADE_COUNT, Topic.BURN, Topic.RUNWAY, Topic.LIFE, Topic.POSITIONS, Topic.DREAMS, Topic.LESSONS),
    *(Topic.TRADES, Topic.COST, Topic.VITALITY, Topic.AGE, Topic.MOOD, Topic.NAV, Topic.BALANCE, Topic.PNL),
    *(Topic.STRATEGY, Topic.ALERTS, Topic.NEWS, Topic.STATUS, Topic.HELP),
)
_VAGUE: Final = (Topic.STATUS, Topic.HELP, Topic.NEWS)
_SHARES: Final = (Topic.VITALITY, Topic.DRAWDOWN, Topic.WIN_RATE, Topic.ACCURACY)
_TIMES: Final = (Topic.RUNWAY, Topic.LIFE, Topic.AGE)
_PROFIT: Final = (Condition.LOSING, Condition.WINNING)
_TELL: Final = re.compile(
    r"(?:hermes\W+)?(?:(?:can|could) you\s+)?(?:please\s+)?(?P<urgent>urgently\s+)?"
    r"(?P<verb>tell|steer|instruct|ask|remind|follow[ -]?up(?: with)?)\s+"
    r"(?P<whom>[^\s,:]+(?:(?:\s*,\s*|\s+and\s+)[^\s,:]+(?=\s*[,:]|\s+(?:and|to|that)\s))*)"
    r"\s*[,:]?\s+(?:(?:to|that)\s+)?(?P<text>\S.*)",
    re.IGNORECASE | re.DOTALL,
)
_JUST_HALT: Final = re.compile(r"(halt|stop|pause)( all)?( trading)?( now)?\W*", re.IGNORECASE)
_AUXILIARY: Final = re.compile(r"\W*(is|are|am|was|were|did|does|do (?!not)|has|have)\b", re.IGNORECASE)


def is_question(text: str, sentence: Sentence) -> bool:
    opens = sentence.senses[:1]
    asks = any(one in (Cue.ASKS, Cue.WHO, Cue.WHY, Cue.AMOUNT, Cue.COUNT) for one in opens)
    return asks or sentence.has(Cue.ADVICE) or bool(_AUXILIARY.match(text))


def read(question: Question, sentence: Sentence, golems: Sequence[VisibleGolem]) -> Intent | None:
    """Parse a question. Return None if a model might do better, or raise `Unsupported` if none should try."""
    if words := _words_for_a_golem(question, golems):
        return words
    orders = [topic for topic in sentence.of_kind(Topic) if topic in ORDERS]
    if not is_question(question.text, sentence):
        _refuse_the_grave(sentence)
        if orders:
            return _order(orders, question, sentence, golems)
    elif orders and sentence.has(Cue.ADVICE):
        raise Unsupported(
            "I can't advise on that. I can show how a Golem stands, and propose an order that you give."
        )
    return _meaning(question, sentence) or _query(question, sentence, golems)


def _words_for_a_golem(question: Question, golems: Sequence[VisibleGolem]) -> Intent | None:
    """Take a steer's text from the user's own words: neither a rule nor a model writes one."""
    if not (told := _TELL.fullmatch(question.text)):
        return None
    keys: list[GolemKey] = []
    for word in (word for word in words_of(told["whom"]) if word != "and"):
        if word in ("me", "us"):
            return None
        if word in ("it", "them"):
            keys += _recalled(question, several=word == "them")
        elif word in ("everyone", "everybody"):
            keys += [golem.key for golem in golems if not golem.dead]
        elif found := golems_called(word, golems):
            keys += found
        else:
            raise not_found(word, golems)
    if not keys:
        return None
    if _JUST_HALT.fullmatch(told["text"]):
        return Intent(topic=Topic.HALT, golems=tuple(keys))
    later = told["verb"].lower().startswith(("remind", "follow"))
    topic = Topic.FOLLOWUP if later else Topic.STEER
    return Intent(
        topic=topic, golems=tuple(keys), text=told["text"], urgent=bool(told["urgent"]) and not later
    )


def _refuse_the_grave(sentence: Sentence) -> None:
    opening = [sense for sense in sentence.senses if sense is not Cue.NOT][:1]
    if opening == [Cue.GRAVE]:
        raise Unsupported(
            "I can't end, remove or spawn a Golem. Kill and Dissolve are in COMMAND Steer, which asks twice. "
            "To stop its trading, say “halt” and its name."
        )
    if opening == [Cue.FUNDS]:
        raise Unsupported("I can't move funds. That takes your own wallet, from SOMA Custody.")
    if opening in ([Cue.BUY], [Cue.SELL]):
        raise Unsupported("I can't trade. I can pass your words on, as in “tell NAME to sell its ETH”.")


def check_order(sentence: Sentence) -> None:
    """Refuse an order that is not for now, or that says more than we understood."""
    if sentence.has(Cue.NOT):
        raise Unsupported("That says what not to do, so I propose nothing. I never act unless you confirm.")
    timed = sentence.span and not (sentence.filters or sentence.limits)
    if timed or sentence.has(Cue.IF, Cue.LATER, Cue.FORESEE):
        raise Unsupported(
            "I can't hold an order for a time or a condition. `alert set` tells you when a line is crossed."
        )
    if sentence.has(Cue.OR) or (sentence.golems and (sentence.filters or sentence.limits)):
        raise Unsupported("I can't be sure which Golems you mean. Give their names, or else one description.")


def _order(
    orders: Sequence[Topic], question: Question, sentence: Sentence, golems: Sequence[VisibleGolem]
) -> Intent | None:
    if set(orders) == {Topic.WAKE, Topic.HALT} and len(sentence.golems) < 2:
        orders = [Topic.HALT]  # which wakes a dreamer first
    if len(set(orders)) > 1:
        raise Unsupported("I take one order at a time.")
    check_order(sentence)
    topic, strange, permit = orders[0], sentence.strange, ""
    if topic is Topic.CANCEL and len(strange) == 1 and re.search(r"\d", strange[0]):
        permit, strange = strange[0], []
    elif topic is Topic.CANCEL and sentence.has(Cue.IT):
        permit = (_picked(question, "permit") or "").lower()
    if strange and (sentence.stranger or words_of(question.text)[1:] == strange):
        raise not_found(sentence.stranger or strange[0], golems)
    others = {one for one in sentence.of_kind(Topic) if one not in ORDERS}
    others -= {Topic.PERMITS, Topic.TRADES} | (set(MEASURES) if sentence.limits else set())
    if strange or others or sentence.respelled or sentence.of_kind(Pick) or sentence.has(Cue.BUY, Cue.SELL):
        return None
    intent = filled(topic, question, sentence)
    if not (intent.golems or intent.only or permit or sentence.has(Cue.ALL) or len(golems) == 1):
        raise Unsupported(f"Which Golems? Say “{topic} {golems[0].name}”, or “{topic} everything”.")
    return replace(intent, text=permit)


def _meaning(question: Question, sentence: Sentence) -> Intent | None:
    words = " ".join(map(stem, words_of(question.text)))
    term = max((term for term in _TERMS_BY_STEM if f" {term} " in f" {words} "), key=len, default=None)
    asked = sentence.has(Cue.DEFINE) or words in (f"what is {term}", f"explain {term}", f"what is the {term}")
    if not (term and asked) or sentence.golems:
        return None
    return Intent(topic=Topic.MEANING, text=_TERMS_BY_STEM[term])


def _topic(sentence: Sentence) -> Topic | None:
    topics = sentence.of_kind(Topic)
    topic = next((one for one in _RANKS if one in topics), None)
    dealt = sentence.has(Cue.BUY, Cue.SELL, Topic.TRADES)
    ranked = bool(sentence.of_kind(Pick))
    if sentence.has(Cue.WHY) and sentence.has(Condition.HALTED):
        return Topic.COMMANDS
    if dealt and sentence.has(Cue.WHY, Cue.EXPLAIN):
        return Topic.WHY
    if topic is Topic.TRADES and (sentence.has(Cue.COUNT) or (ranked and sentence.has(Cue.WHO))):
        return Topic.TRADES if sentence.has(Pick.BEST, Pick.WORST, Topic.PNL, *_PROFIT) else Topic.TRADE_COUNT
    if dealt and topic in (None, Topic.STATUS, Topic.PNL):
        return Topic.TRADES
    if sentence.has(*_PROFIT) and topic in (None, Topic.STATUS, Topic.PNL) and not sentence.limits:
        if sentence.has(Cue.WHY):
            return Topic.TRADES
        if ranked or sentence.golems or sentence.has(Cue.AMOUNT, Cue.IT):
            return Topic.PNL
    if sentence.limits and (topic in MEASURES or topic in (None, Topic.STATUS)):
        return Topic.WHICH
    if sentence.filters and (topic is None or (topic is Topic.STATUS and sentence.has(Cue.WHO))):
        return Topic.WHICH
    if topic in (None, Topic.STATUS) and sentence.has(Pick.BEST, Pick.WORST):
        return Topic.PNL
    return topic


def _query(question: Question, sentence: Sentence, golems: Sequence[VisibleGolem]) -> Intent | None:
    topic, asset = _topic(sentence), ""
    if question.about and not sentence.golems:
        points = (
            "this" in words_of(question.text) and not sentence.span and _picked(question, "golem") is None
        )
        if points or (topic is Topic.WHY and _picked(question, "trade") and not sentence.has(Cue.LAST)):
            sentence.strange = []
            return filled(Topic.ELEMENT, question, sentence)
    if topic in (Topic.TRADES, Topic.WHY):
        traded = {word for golem in golems for one in golem.state.trades for word in _assets(one.asset)}
        asset = next((word for word in sentence.strange if word in traded), "")
        sentence.strange = [word for word in sentence.strange if word != asset]
    if sentence.has(Cue.LATER, Cue.FORESEE) and topic not in (Topic.RUNWAY, Topic.LIFE, Topic.BALANCE):
        raise Unsupported(
            "I can't foresee that. All I have is what your Golems report, and our record of it."
        )
    if sentence.stranger and sentence.stranger != asset and not question.about:
        raise not_found(sentence.stranger, golems)
    if topic is None:
        return None if sentence.strange else _continued(question, sentence)
    # A topic that rests on one common word, or on none, is a guess that a strange word spoils.
    weak = not sentence.has(topic) or topic is Topic.TRADES or (topic in _VAGUE and not sentence.golems)
    allowed = 0 if weak and topic is not Topic.WHY else MAX_PASSED_OVER
    if len(sentence.strange) > allowed or (sentence.has(Cue.OR) and len(sentence.filters) > 1):
        return None
    if topic is Topic.BALANCE and re.search(r"how long|\bwhen\b|\blasts?\W*$", question.text, re.IGNORECASE):
        topic = Topic.RUNWAY
    return replace(filled(topic, question, sentence), text=asset)


def _picked(question: Question, kind: str) -> str | None:
    """The id of what is selected, if it is of this kind."""
    its_kind, _, item = (question.about.topic or "" if question.about else "").partition(":")
    return item if its_kind.lower() == kind else None


def _assets(pair: str | None) -> list[str]:
    return re.findall(r"\w+", (pair or "").lower())


def _continued(question: Question, sentence: Sentence) -> Intent | None:
    """Read a follow-up, as in "and wren?", "this week?" or "why?". An order is never carried over."""
    last = next((one.intent for one in reversed(question.earlier) if one.intent), None)
    if question.about and not sentence.golems:
        return filled(Topic.ELEMENT, question, sentence)
    if last and last.topic is Topic.TRADES and sentence.has(Cue.WHY):
        return replace(last, topic=Topic.WHY)
    if re.search(r"\bhow long\b", question.text, re.IGNORECASE):
        return filled(Topic.RUNWAY, question, sentence)
    if sentence.has(Cue.AMOUNT):
        return filled(Topic.NAV, question, sentence)
    elliptic = (
        re.match(r"\W*(and|what about|how about)\b", question.text, re.IGNORECASE) or not sentence.golems
    )
    changes = sentence.golems or sentence.span or sentence.of_kind(Pick) or sentence.has(Cue.ALL)
    if last and last.topic not in ORDERS and last.topic is not Topic.ELEMENT and elliptic and changes:
        golems = () if sentence.has(Cue.ALL) or sentence.of_kind(Pick) else last.golems
        pick = next(iter(sentence.of_kind(Pick)), last.pick)
        return replace(
            last, golems=tuple(sentence.golems) or golems, span=sentence.span or last.span, pick=pick
        )
    about_the_fleet = sentence.has(Cue.COUNT, Cue.ALL, Cue.EXPLAIN) or "golem" in question.text.lower()
    return filled(Topic.STATUS, question, sentence) if sentence.golems or about_the_fleet else None


def _recalled(question: Question, *, several: bool) -> tuple[GolemKey, ...]:
    """Whom "it" or "them" means: those of the last answer, or else the Golem on the screen."""
    if (picked := _picked(question, "golem") or "").isdecimal() and not several:
        return (GolemKey(int(picked)),)
    last = question.earlier[-1].subjects if question.earlier else ()
    if last and (several or (len(last) == 1 and not question.about)):
        return last
    return () if several or question.selected is None else (question.selected,)


def _bound(limit: Limit, sentence: Sentence) -> Bound:
    fitting = {"hours": _TIMES, "share": _SHARES}.get(limit.unit) or [
        topic for topic, measure in MEASURES.items() if measure.read and topic not in _TIMES
    ]
    said = [topic for topic in sentence.of_kind(Topic) if topic in MEASURES]
    topics = [topic for topic in said if topic in fitting]
    if not limit.unit and not said and sentence.has(Condition.LOSING):
        return Bound(Topic.PNL, not limit.above, -abs(limit.number))
    if not topics and limit.unit == "hours" and set(said) <= {Topic.BALANCE}:
        topics = [Topic.RUNWAY]
    if not limit.unit and not said and sentence.has(Condition.WINNING):
        topics = [Topic.PNL]
    if len(set(topics)) != 1:
        raise Unsupported(
            "I can't tell what that limit is of. Say it as “vitality under 30%” or “NAV over 1000”."
        )
    percent = topics[0] in _SHARES and not limit.unit and limit.number > 1
    return Bound(topics[0], limit.above, limit.number / (100 if percent else 1))


def filled(topic: Topic, question: Question, sentence: Sentence) -> Intent:
    """Complete an intent with the Golems, limits and period in the user's own words, whoever chose it."""
    golems = tuple(dict.fromkeys(sentence.golems))
    widely = sentence.has(Cue.ALL, Cue.WHO)
    if not golems and not widely and (sentence.has(Cue.IT, Cue.THEM) or question.about):
        golems = _recalled(question, several=sentence.has(Cue.THEM))
    filters: list[Filter | Bound] = list(dict.fromkeys(sentence.filters))
    pick = next(iter(sentence.of_kind(Pick)), Pick.EACH)
    if topic in (Topic.PNL, Topic.TRADES, Topic.WHY, Topic.COMMANDS):
        # "Losing" says which end of the list is meant here, and "halted" what is asked about.
        spent = (*_PROFIT, Condition.HALTED) if topic is Topic.COMMANDS else _PROFIT
        filters = [one for one in sentence.filters if one.condition not in spent]
        if sentence.has(Condition.LOSING) and (topic is not Topic.PNL or pick in (Pick.MOST, Pick.LEAST)):
            pick = Pick.MOST if pick is Pick.LEAST else Pick.LEAST
    if pick is Pick.EACH and sentence.has(Cue.WHO) and topic in MEASURES:
        pick = Pick.LEAST if topic in (Topic.RUNWAY, Topic.LIFE) else Pick.MOST
    if topic in (Topic.RUNWAY, Topic.LIFE) and pick is Pick.LEAST and sentence.has(Cue.LAST):
        pick = Pick.LEAST if sentence.has(Pick.LEAST) else Pick.MOST
    side = (
        "" if sentence.has(Cue.BUY) is sentence.has(Cue.SELL) else "buy" if sentence.has(Cue.BUY) else "sell"
    )
    return Intent(
        topic=topic,
        golems=golems,
        spared=tuple(sentence.spared),
        only=(*filters, *(_bound(limit, sentence) for limit in sentence.limits)),
        pick=pick,
        span=sentence.span,
        side=side,
    )
