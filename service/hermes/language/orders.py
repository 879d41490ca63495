"""Orders in words, which must be exact: halts and their like, breakers, windows, and words for a Golem."""

import re
from typing import Final

from msgspec.structs import replace

from golem.hermes.intent import OVER_TIME, Aggregate, Bound, Condition, Group, Intent, Topic
from golem.hermes.messages import Question
from golem.view import GolemKey
from service.hermes.language.conditions import conditions, value_of
from service.hermes.language.cues import Cue
from service.hermes.language.idioms import COMPARISONS
from service.hermes.language.refusals import Unsupported, ambiguous
from service.hermes.language.sentence import Names, Sentence
from service.hermes.language.subjects import narrowed, picked, recalled, whom

_TELL: Final = re.compile(
    r"(?:hermes\W+)?(?:(?:can|could) you\s+)?(?:please\s+)?(?P<urgent>urgently\s+)?"
    r"(?P<verb>tell|steer|instruct|ask|remind|follow[ -]?up(?: with)?)\s+"
    r"(?P<whom>[^\s,:]+(?:(?:\s*,\s*|\s+and\s+)[^\s,:]+(?=\s*[,:]|\s+(?:and|to|that)\s))*)"
    r"\s*[,:]?\s+(?:(?:to|that)\s+)?(?P<text>\S.*)",
    re.IGNORECASE | re.DOTALL,
)
_JUST_HALT: Final = re.compile(r"(halt|stop|pause)( all)?( trading)?( now)?\W*", re.IGNORECASE)
_VERBS: Final = {
    Cue.HALT: Topic.HALT,
    Cue.RESUME: Topic.RESUME,
    Cue.WAKE: Topic.WAKE,
    Cue.CANCEL: Topic.CANCEL,
}
_BREAKERS: Final = (
    "I can't set that breaker. One halts when NAV falls under an amount, the day's loss passes one, or "
    "drawdown passes a share, as in “halt NAME if it loses 500 in a day”."
)


def words_for_a_golem(question: Question, names: Names) -> Intent | None:
    """Take a steer's text from the user's own words: neither a rule nor a model writes one."""
    if not (told := _TELL.fullmatch(question.text)):
        return None
    keys: list[GolemKey] = []
    for word in (one for one in re.findall(r"[^\s,]+", told["whom"].lower()) if one != "and"):
        bare = word.lstrip("@#")
        if word in ("me", "us"):
            return None
        if word in ("it", "them"):
            keys += recalled(question, several=word == "them")
        elif word in ("everyone", "everybody"):
            keys += dict.fromkeys(key for fits in names.golems.values() for key, _ in fits)
        elif len(names.golems.get(bare, ())) == 1 and word[0] != "#":
            keys.append(names.golems[bare][0][0])
        elif bare in names.tags:
            keys += names.tags[bare]
        else:
            raise names.not_found(word)
    if not keys:
        return None
    if _JUST_HALT.fullmatch(told["text"]):
        return Intent(topic=Topic.HALT, golems=tuple(keys))
    later = told["verb"].lower().startswith(("remind", "follow"))
    topic = Topic.FOLLOWUP if later else Topic.STEER
    return Intent(
        topic=topic, golems=tuple(keys), text=told["text"], urgent=bool(told["urgent"]) and not later
    )


def is_order(sentence: Sentence) -> bool:
    if sentence.opening == "do" and sentence.find("NOT (HALT|RESUME|WAKE|CANCEL)"):
        return True
    if sentence.asks or (sentence.opening == "when" and not sentence.find("NUMBER")):
        return False
    for token in sentence.find("HALT"):
        noun = (
            token.plural or sentence.find("LAST _* HALT") or sentence.word_after(token) in ("on", "for", "of")
        )
        late = token.text == "stop" and sentence.tokens[0].kind is Cue.GOLEM and not sentence.says("to", "if")
        return not (noun or late) or bool(sentence.find("NUMBER") and sentence.find("IF"))
    holds = sentence.find("SET (GOLEM|TAG)+ STATE", Condition.HALTED)
    again = sentence.find("LET .* (TRADE|TRADING|RUN) | (TRADING|SET .*) AGAIN")
    return bool(
        holds
        or again
        or sentence.find("RESUME|WAKE|CANCEL|MAINTENANCE")
        or (sentence.find("BREAKER") and (sentence.find("NUMBER") or sentence.tokens[0].kind is Cue.SET))
    )


def order(sentence: Sentence, question: Question) -> Intent:
    if sentence.find("NOT (HALT|RESUME|WAKE|CANCEL|LET|SET)"):
        raise Unsupported("That says what not to do, so I propose nothing. I never act unless you confirm.")
    if sentence.find("OR"):
        raise Unsupported("I can't be sure which Golems you mean. Give their names, or else one description.")
    future = sentence.says(
        "loses", "drops", "falls", "hits", "goes", "reaches", "dips", "exceeds", "passes", "crosses"
    )
    if sentence.find("MAINTENANCE"):
        intent = _window(sentence, question)
    elif sentence.find("BREAKER") or (
        sentence.find("HALT") and (sentence.find("IF|WHEN") or future or _at(sentence))
    ):
        intent = _breaker(sentence, question)
    else:
        intent = _command(sentence, question)
    everybody = sentence.take_all("ALL|EACH") or (intent.only and sentence.take_all("ANY|WHO"))
    if intent.topic is Topic.BREAKER or intent.tags:
        everybody = sentence.take_all("ANY") or everybody
    sentence.take_all("GROUP", Group.GOLEM)
    sentence.finish()
    alone = len({key for fits in sentence.names.golems.values() for key, _ in fits}) == 1
    if not (
        intent.golems or intent.tags or intent.only or intent.spared or intent.text or everybody or alone
    ):
        raise Unsupported("Which Golems? Name them, or a tag, or say “everything”.")
    return intent


def _at(sentence: Sentence) -> bool:
    return any(sentence.word_before(one) == "at" for one in sentence.find("NUMBER"))


def _command(sentence: Sentence, question: Question) -> Intent:
    topics = {_VERBS[one.kind] for one in sentence.take_all("HALT|RESUME|WAKE|CANCEL")}
    if held := sentence.find("SET (GOLEM|TAG)+ STATE", Condition.HALTED) if not topics else []:
        sentence.use(held[-1])
    topics = topics or {Topic.HALT if held else Topic.RESUME}
    if topics == {Topic.WAKE, Topic.HALT} and sum(one.kind is Cue.GOLEM for one in sentence.tokens) < 2:
        topics = {Topic.HALT}  # which wakes a dreamer first
    if len(topics) > 1:
        raise Unsupported("I take one order at a time.")
    topic, permit = topics.pop(), ""
    if topic is Topic.RESUME:
        sentence.take_all("LET|AGAIN|SET|TRADE|RUN")
    if topic is Topic.CANCEL:
        permit = "".join(one.text for one in sentence.take("ID"))
        if sentence.find("IT") and not permit:
            permit = (picked(question, "permit") or "").lower()
        if not sentence.take("LIST", Topic.PERMITS) and not permit:
            raise Unsupported("I can cancel only a permit, as in “cancel NAME's permits”.")
    if topic in (Topic.HALT, Topic.RESUME):
        for token in sentence.find("TRADING"):
            described = sentence.word_before(token) in ("is", "are", "still", "not")
            sentence.recast(token, Condition.ACTIVE) if described else sentence.use(token)
        sentence.use(*held[:1])
    for token in sentence.find("DOWN"):
        sentence.recast(token, Cue.LOSE if sentence.find("NUMBER") else Condition.DOWN)
    only = conditions(sentence, ordering=True)
    intent = narrowed(sentence, replace(whom(sentence, question), topic=topic, only=only, text=permit))
    measured_over = any(isinstance(one, Bound) and one.topic in OVER_TIME for one in only)
    if sentence.find("IF|WHEN|AHEAD") or (intent.period and not measured_over):
        raise Unsupported("I can't hold that order for a time or a condition. A breaker halts on a figure.")
    if (intent.golems and only) or (intent.tags and only and sentence.says("and") and len(only) == 1):
        raise Unsupported("I can't be sure which Golems you mean. Give their names, or else one description.")
    return intent


def _breaker(sentence: Sentence, question: Question) -> Intent:
    sentence.take_all("BREAKER|HALT|IF|WHEN|TRADING")
    limit = sentence.take(f"{COMPARISONS}? NUMBER UNIT? OR_MORE?")
    amount = next((one for one in limit if one.kind is Cue.NUMBER), None)
    if amount is None or sentence.find("ASSET|VENUE|NUMBER"):
        raise Unsupported(_BREAKERS)
    daily = sentence.take_all("BY GROUP | GROUP", Group.DAY)
    daily += [one for one in sentence.find("SPAN") if one.text in ("a day", "one day", "1 day")]
    daily += [one for one in sentence.find("PERIOD") if one.value.name == "today"]
    sentence.use(*daily)
    nouns = sentence.take_all("MEASURE|LOSE|DOWN")
    if not nouns and limit[0].kind is Cue.BELOW:
        raise ambiguous(sentence.without(limit[0], "a NAV under"))
    topics = {one.value or Topic.PNL for one in nouns}
    if len(topics) != 1 or not topics <= {Topic.NAV, Topic.PNL, Topic.DRAWDOWN}:
        raise Unsupported(_BREAKERS)
    topic, sign = topics.pop(), limit[0].kind
    value = value_of(amount, topic)
    sentence.take_all("SET")
    falls, rises = sentence.take_all("FALLS"), sentence.take_all("REACHES")
    under = sign in (Cue.BELOW, Cue.AT_MOST)
    if topic is Topic.NAV:
        by_so_much = any(one.text != "goes" for one in falls) and sentence.word_before(amount) != "to"
        fits = under or (sign is Cue.NUMBER and not by_so_much and not sentence.says("rises", "climbs"))
        fits = fits and not daily
    elif topic is Topic.PNL and all(one.kind is Cue.MEASURE for one in nouns):
        fits, value = value < 0 and (under or (sign is Cue.NUMBER and bool(falls or rises))), -value
    else:
        fits = not under and not (daily and topic is Topic.DRAWDOWN)
    if not fits or value <= 0:
        raise Unsupported(_BREAKERS)
    unit = next((one.value for one in limit if one.kind is Cue.UNIT), "")
    intent = whom(sentence, question)
    together = Aggregate.SUM if sentence.take_all("SUM|IN_TOTAL") else None
    whole = sentence.says("fleet") or (intent.tags and not sentence.find("ANY|EACH|GROUP"))
    if not together and whole and sentence.says("fleet", "it", "its") and not sentence.find("EACH"):
        raise ambiguous(*(f"{' '.join(sentence.words)}, {how}" for how in ("together", "each")))
    line = Bound(
        topic, ">" if topic is Topic.DRAWDOWN else "<", -value if topic is Topic.PNL else value, unit
    )
    if intent.spared:
        raise Unsupported("A breaker covers named Golems, a tag or all. It can't leave some out.")
    return replace(intent, topic=Topic.BREAKER, line=line, aggregate=together)


def _window(sentence: Sentence, question: Question) -> Intent:
    sentence.take_all("MAINTENANCE|SET|OPEN|AHEAD")
    sentence.use(*(one for one in sentence.find("BELOW MAINTENANCE|BELOW") if one.text == "under"))
    spans = sentence.take_all("SPAN")
    if sentence.find("PERIOD") or any(sentence.word_before(one) == "in" for one in spans):
        raise Unsupported("I can propose a window that starts now. For a later one, see `help maintenance`.")
    if len(spans) != 1:
        raise Unsupported("For how long? Say it as “put NAME in maintenance for 2 hours”.")
    return replace(whom(sentence, question), topic=Topic.MAINTENANCE, duration=spans[0].value)
