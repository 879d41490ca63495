"""From a sentence to a typed query. Each rule takes the words that it uses, and none may be left."""

import re
from contextlib import suppress
from datetime import datetime

from msgspec.structs import replace
from rapidfuzz import process
from rapidfuzz.distance import OSA

from golem.hermes.intent import ORDERS, Group, Intent, Topic
from golem.hermes.messages import Question
from service.hermes.language import lists
from service.hermes.language.conditions import conditions
from service.hermes.language.cues import Cue
from service.hermes.language.figures import figure
from service.hermes.language.idioms import refuse_a_deed, settle
from service.hermes.language.lexicon import LEXICON, VAGUE, stem
from service.hermes.language.meanings import meaning
from service.hermes.language.orders import is_order, order, words_for_a_golem
from service.hermes.language.periods import rolling
from service.hermes.language.refusals import Unfollowed, Unsupported, ambiguous
from service.hermes.language.sentence import Names, Sentence
from service.hermes.language.subjects import narrowed, picked, recalled, whom
from service.hermes.language.validity import checked

_FRAMES = (lists.why, lists.account, lists.positions, lists.trades, figure, lists.golems, lists.status)


def read(question: Question, names: Names, now: datetime) -> Intent:
    """Parse a question, in the zone of `now`. Raise `Unsupported` rather than read it nearly."""
    if intent := words_for_a_golem(question, names) or meaning(question.text, names):
        return intent
    marked, named = _with_names_marked(question.text, names), None
    if marked != question.text:
        with suppress(Unsupported):
            named = _parsed(replace(question, text=marked), names, now)
    if named is None:
        return _parsed(question, names, now)
    try:
        if _parsed(question, names, now) == named:
            return named
    except Unsupported:
        return named
    raise Unsupported(
        "A Golem's name there is also a word that I know. Put @ before the name, or use another word.", marked
    )


def _with_names_marked(text: str, names: Names) -> str:
    """Put @ before each word of the grammar that is also a Golem's name. Capitals are left to assets."""

    def mark(found: re.Match[str]) -> str:
        typed, word = found[0], found[0].lower()
        return "@" * (word in names.golems and (stem(word),) in LEXICON and not typed.isupper()) + typed

    return re.sub(r"(?<![\w@#/-])\w{3,}(?![\w/-])", mark, text)


def _parsed(question: Question, names: Names, now: datetime) -> Intent:
    sentence = Sentence(question.text, names, now)
    if _points(sentence, question):
        return Intent(topic=Topic.ELEMENT, golems=recalled(question, several=False))
    _refuse_what_is_not_ours(sentence)
    if is_order(sentence):
        return checked(order(sentence, question))
    refuse_a_deed(sentence)
    if intent := _continued(sentence, question):
        return checked(intent)
    settle(sentence)
    if sentence.find("FORESEE|AHEAD|IF"):
        raise Unsupported(
            "I can't foresee that. All I have is what your Golems report, and our record of it."
        )
    only = conditions(sentence)
    begun = narrowed(sentence, replace(whom(sentence, question), only=only))
    intent = next(filter(None, (frame(sentence, begun) for frame in _FRAMES)), None)
    sentence.take_all("GROUP", Group.GOLEM)
    if intent and intent.golems and sentence.find("ALL") and sentence.says("fleet", "everything"):
        raise Unfollowed([one.text for one in sentence.find("ALL")])
    sentence.take_all("ALL|ANY|EXPLAIN")
    sentence.finish()
    if intent is None:
        raise Unfollowed
    return checked(intent)


def _points(sentence: Sentence, question: Question) -> bool:
    """Whether it asks only about what is selected, as "explain this" and a trade's "why?" do."""
    kinds = {token.kind for token in sentence.tokens}
    if not question.about or picked(question, "golem") is not None:
        return False
    if Cue.WHY in kinds and picked(question, "trade"):
        return kinds <= {Cue.WHY, Cue.IT, Cue.BUY, Cue.SELL, Cue.TRADE, Cue.MADE}
    return kinds <= {Cue.EXPLAIN, Cue.IT, Cue.WHY, Cue.AVERAGE} and bool(kinds)


def _refuse_what_is_not_ours(sentence: Sentence) -> None:
    if sentence.find("ADVICE"):
        raise Unsupported(
            "I can't advise on that. I can show how a Golem stands, and propose an order that you give."
        )
    if sentence.find("GRAVE"):
        raise Unsupported(
            "I can't end, remove or spawn a Golem. Kill and Dissolve are in COMMAND Steer, which asks twice. "
            "To stop its trading, say “halt” and its name."
        )
    if any(token.text == sentence.opening for token in sentence.find("FUNDS")):
        raise Unsupported("I can't move funds. That takes your own wallet, from SOMA Custody.")
    unknown = [token for token in sentence.tokens if token.kind is Cue.UNKNOWN]
    for token in unknown:
        word, names = token.text.lstrip("@#"), sentence.names
        near = len(word) > 3 and process.extractOne(
            word, list(names.golems), scorer=OSA.distance, score_cutoff=1
        )
        ordered = len(sentence.tokens) > 1 and sentence.tokens[0].kind in (Cue.HALT, Cue.RESUME, Cue.WAKE)
        ordered = ordered and all(one.kind in (Cue.GOLEM, Cue.UNKNOWN) for one in sentence.tokens[1:])
        if (
            near
            or word != token.text
            or f"{word}'s" in sentence.text.lower()
            or (ordered and len(unknown) == 1)
        ):
            raise names.not_found(word)
    if len(unknown) == 1 and (figures := VAGUE.get(stem(unknown[0].text))):
        raise ambiguous(*(sentence.without(unknown[0], one) for one in figures))
    if unknown:
        raise Unfollowed([token.text for token in unknown])


def _continued(sentence: Sentence, question: Question) -> Intent | None:
    """Read a follow-up, as in "and wren?", "this week?" or "why?". An order is never carried over."""
    last = question.earlier[-1].intent if question.earlier else None
    kinds = {token.kind for token in sentence.tokens}
    if last is None or last.topic in ORDERS | {Topic.ELEMENT, Topic.MEANING, Topic.HELP} or not kinds:
        if sentence.find("ELSE") and kinds <= {Cue.ELSE, Cue.PERIOD, Cue.GOLEM, Cue.TAG, Cue.ASSET}:
            raise Unsupported("I can't tell what to carry over: no question came just before. Ask it whole.")
        sentence.take("ELSE")
        return None
    if last.period and last.period.span:
        last = replace(last, period=rolling(last.period.span, sentence.now.timestamp()))
    if kinds == {Cue.WHY} and last.topic is Topic.TRADES:
        return replace(last, topic=Topic.WHY)
    sentence.take("ELSE")
    if split := sentence.find("BY GROUP"):
        kinds -= {Cue.BY, Cue.GROUP} if len(sentence.left()) == len(split) else set()
    if not kinds <= {Cue.ELSE, Cue.GOLEM, Cue.TAG, Cue.ALL, Cue.PERIOD, Cue.SPAN, Cue.ASSET, Cue.VENUE}:
        return None
    if split:
        return replace(last, by=split[1].value)
    new = narrowed(sentence, whom(sentence, Question(question.text)))
    if new.golems or new.tags or Cue.ALL in kinds:
        last = replace(last, golems=new.golems, tags=new.tags, spared=())
        if len(new.golems) == 1 and last.by is Group.GOLEM:
            last = replace(last, by=None, order=None, limit=None)
    return replace(
        last, asset=new.asset or last.asset, venue=new.venue or last.venue, period=new.period or last.period
    )
