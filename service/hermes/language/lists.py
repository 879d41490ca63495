"""Questions for a list or an account: Golems, positions, trades and their reasons, events, and the rest."""

from collections.abc import Iterator
from typing import Final

from msgspec.structs import replace

from golem.hermes.intent import (
    EVENTS,
    OVER_TIME,
    Aggregate,
    Bound,
    Condition,
    Filter,
    Group,
    Intent,
    Rank,
    Topic,
)
from service.hermes.language.conditions import ZERO
from service.hermes.language.cues import Cue
from service.hermes.language.idioms import RANKS
from service.hermes.language.ranking import how_many, order_of, ranked_count
from service.hermes.language.refusals import Unfollowed, Unsupported, ambiguous
from service.hermes.language.sentence import Sentence, Token
from service.hermes.language.subjects import only_one, side_of

_DEALS: Final = "(TRADE|BUY|SELL)"
_HAPPENINGS: Final = {
    Filter(Condition.HALTED): Topic.HALTS,
    Filter(Condition.ACTIVE, False): Topic.HALTS,
    Filter(Condition.DOWN): Topic.OUTAGES,
}
_SETTLED_BY: Final = {
    Condition.DOWN: Topic.LINK,
    Condition.HALTED: Topic.TRADING,
    Condition.ACTIVE: Topic.TRADING,
    Condition.LOW_CREDIT: Topic.RUNWAY,
    **dict.fromkeys(
        (Condition.DEAD, Condition.THRIVING, Condition.STABLE, Condition.CONSERVATION, Condition.DECLINING),
        Topic.PHASE,
    ),
    Condition.TERMINAL: Topic.PHASE,
}
_SIZES: Final = ("biggest", "largest", "smallest", "top", "bigger", "larger")


def _latest(sentence: Sentence, noun: Token | None) -> int | None:
    """Take "the last three" and "the latest". A plural without a number is as many as are shown."""
    limit = how_many(sentence, "(LAST|RECENT) NUMBER | NUMBER (LAST|RECENT)")
    last = sentence.take_all("LAST|RECENT")
    several = (noun and (noun.plural or noun.value is Topic.NEWS)) or all(
        one.kind is Cue.RECENT for one in last
    )
    return limit or (None if several else 1)


def _which(sentence: Sentence, intent: Intent) -> None:
    """Take "who" and "which", unless one Golem is named: then "who" asks for a person."""
    if len(intent.golems) != 1 or not sentence.says("who"):
        sentence.take_all("WHO")


def _counted(sentence: Sentence, intent: Intent) -> Intent:
    if not sentence.take("COUNT"):
        return intent
    sentence.take("SUM|IN_TOTAL")
    return replace(intent, aggregate=Aggregate.COUNT)


def _ranked(sentence: Sentence, intent: Intent, size: Topic, profit: Topic) -> Intent:
    """Take the order of single trades or positions, which is by size or by profit."""
    limit = ranked_count(sentence)
    ranks, listing = sentence.take_all(RANKS), sentence.take_all("RANK")
    if not ranks and not listing:
        if limit:
            raise Unfollowed([str(limit)])
        return intent
    losses = bool(sentence.take_all("LOSE"))
    gains = sentence.take_all("WIN|MADE") or losses or any(one.kind in (Cue.BEST, Cue.WORST) for one in ranks)
    said = [one.value for one in sentence.take_all("MEASURE")]
    measures = {profit if one in (Topic.PNL, Topic.REALISED, Topic.UNREALISED) else one for one in said}
    measures = {size if one is Topic.NAV else one for one in measures}
    if sentence.take("AMOUNT") and sentence.says("size") and not gains:
        measures.add(size)
    if any(one.text in _SIZES and one.text != "top" for one in ranks) and not measures and not losses:
        measures = {profit if sentence.says("winning", "win", "winner", "profitable") else size}
    measures = measures or ({profit} if gains else set())
    if len(measures) != 1:
        raise ambiguous(*(f"{' '.join(sentence.words)} by {what}" for what in ("size", "profit")))
    measure = measures.pop()
    sentence.take_all("BY|FIRST")
    several = listing or sentence.says("trades", "positions", "buys", "sells", "holdings", "losses", "wins")
    order = order_of(ranks, measure, of_losses=losses) if ranks else Rank.HIGHEST
    return replace(intent, measure=measure, order=order, limit=limit or (None if several else 1))


def why(sentence: Sentence, intent: Intent) -> Intent | None:
    deal = sentence.find(f"{_DEALS}|LONG|SHORT|ID")
    if not sentence.find("WHY") and not (deal and sentence.find("EXPLAIN")):
        return None
    if not deal:
        for token in sentence.find("CLOSE|ENTER|OPEN"):
            raise ambiguous(
                *(sentence.without(token, verb).replace(" position", "") for verb in ("sell", "buy"))
            )
        if any(one in intent.only for one in _HAPPENINGS) or sentence.find("LIST", Topic.HALTS):
            return None
        raise Unsupported("I can't say why: only a Golem's own reason for a trade. Ask it in COMMAND Steer.")
    sentence.take_all("WHY|EXPLAIN|MADE" + ("|WHEN" if sentence.says("thinking") else ""))
    intent = replace(intent, topic=Topic.WHY, limit=_latest(sentence, deal[0]))
    intent = _ranked(sentence, intent, Topic.VOLUME, Topic.PNL)
    sentence.take_all("TRADE")
    return replace(intent, side=side_of(sentence), text="".join(one.text for one in sentence.take("ID")))


def _happened(sentence: Sentence, intent: Intent) -> Iterator[Filter]:
    """Yield the states that a question asks of the past, as "when was quill halted" does."""
    timed = any(isinstance(one, Bound) and one.topic in OVER_TIME for one in intent.only)
    dated = (
        not intent.period.moment and sentence.past if intent.period else sentence.says("was", "were", "did")
    )
    if sentence.find("MEASURE|MADE|LOSE|WIN|TRADE|BUY|SELL|POSITION|LIST") or sentence.find("COUNT GROUP"):
        return
    if (
        (dated and not timed)
        or sentence.find("WHEN|WHY|LAST")
        or (sentence.find("COUNT") and sentence.says("times", "often"))
    ):
        yield from (one for one in _HAPPENINGS if one in intent.only)


def account(sentence: Sentence, intent: Intent) -> Intent | None:
    """Read a question for events, alerts, breakers, permits and the like."""
    noun: Token | None = None
    if state := next(_happened(sentence, intent), None):
        topic = _HAPPENINGS[state]
        intent = replace(intent, only=tuple(one for one in intent.only if one != state))
    elif sentence.find("LIST|BREAKER"):
        if len({one.value for one in sentence.left() if one.kind is Cue.LIST}) > 1 and not sentence.says(
            "and"
        ):
            sentence.take_all("LIST", Topic.NEWS)  # as in "did any outage happen"
        noun = only_one(sentence, "LIST|BREAKER")
        topic = noun.value if noun and noun.value else Topic.BREAKERS
    else:
        return None
    if sentence.says("news") and not intent.golems and (intent.asset or intent.venue):
        raise Unsupported("I read no news: only what your Golems report.")
    if sentence.find("COUNT GROUP"):
        raise Unfollowed([one.text for one in sentence.find("COUNT GROUP")])
    if topic is Topic.BREAKERS:
        sentence.take_all("SET")
        intent = replace(intent, only=tuple(one for one in intent.only if one != Filter(Condition.ACTIVE)))
    if topic in EVENTS or topic is Topic.ALERTS:
        sentence.take_all("WHEN" + ("|WHY" if topic in (Topic.HALTS, Topic.OUTAGES) else ""))
    if topic is Topic.NEWS:
        sentence.take("STATUS")
    sentence.take_all("EACH|OPEN" + ("|WHO" if topic in (Topic.HALTS, Topic.COMMANDS) else ""))
    _which(sentence, intent)
    return _counted(sentence, replace(intent, topic=topic, limit=_latest(sentence, noun)))


def positions(sentence: Sentence, intent: Intent) -> Intent | None:
    holds = sentence.find("POSITION|OPEN|LONG|SHORT")
    exposed = sentence.says("exposed", "exposure") and sentence.find("WHO|ANY") and intent.asset
    has = (
        (intent.asset or intent.venue)
        and not sentence.find("MEASURE|MADE|LOSE|WIN|SPEND")
        and (sentence.says("has", "have", "got") or (sentence.says("in") and sentence.find("WHO|ANY")))
    )
    single = sentence.find(
        f"({RANKS}|WHO) NUMBER? (MEASURE|LOSE|WIN|OPEN|LONG|SHORT)* _* POSITION"
        "| RANK _* POSITION | POSITION RANK"
    )
    if single and (
        single[-1].text in ("hold", "holds", "holding", "own", "owns") and single[0].text == "who"
    ):
        single = []
    single = (
        single
        if sentence.find(f"{RANKS}|RANK")
        and sentence.says("position", "positions", "holding", "holdings", "bag")
        else []
    )
    if (
        not (holds or has or exposed)
        or sentence.find(_DEALS)
        or intent.only[-1:] == (Bound(Topic.EXPOSURE, "=", ZERO),)
    ):
        return None
    if single:
        if (
            any(one.text in ("most", "fewest") for one in single)
            and len(single) <= 3
            and not sentence.find("MEASURE|LOSE|WIN")
        ):
            raise Unfollowed([one.text for one in single])
        intent = _ranked(sentence, intent, Topic.EXPOSURE, Topic.UNREALISED)
    elif sentence.find(f"AMOUNT|MADE|LOSE|WIN|{RANKS}" + ("" if exposed else "|MEASURE")):
        return None
    if sentence.find("COUNT _* GROUP", Group.GOLEM):
        sentence.take("COUNT")
        bound = Bound(Topic.EXPOSURE, ">", ZERO)
        intent = replace(intent, topic=Topic.WHICH, only=(*intent.only, bound), aggregate=Aggregate.COUNT)
    else:
        intent = _counted(sentence, replace(intent, topic=Topic.POSITIONS))
    sentence.take_all("MEASURE", Topic.EXPOSURE)
    sentence.take_all("POSITION|OPEN|EACH")
    _which(sentence, intent)
    if not sentence.find("BY") and not intent.aggregate:
        sentence.take("GROUP", Group.ASSET)
    return replace(intent, side=side_of(sentence, "LONG|SHORT"))


def trades(sentence: Sentence, intent: Intent) -> Intent | None:
    deal = sentence.find(_DEALS)
    outcome = sentence.find(f"{RANKS} NUMBER? GROUP? (LOSE|WIN)")
    if (
        outcome
        and outcome[-1].text in ("loss", "losses", "win", "wins")
        and not sentence.find("WHO|GROUP|MEASURE")
    ):
        if len(intent.golems) != 1 and not sentence.says("single"):
            raise ambiguous("Which Golem lost the most?", "What was the worst trade?")
        deal = deal or outcome
    single = sentence.find(
        f"{RANKS} NUMBER? (MEASURE|LOSE|WIN|_)* {_DEALS} | {_DEALS} RANK | RANK _* {_DEALS}"
    )
    tallies = len(single) > 1 and single[0].text in ("most", "fewest", "least", "more", "fewer", "less")
    if tallies and not any(one.kind in (Cue.MEASURE, Cue.WIN, Cue.LOSE) for one in single):
        return None
    if any(one.text in ("winning", "losing") for one in single) and tallies:
        raise Unfollowed([one.text for one in single])
    which = sentence.find(f"WHO _* {_DEALS}") if sentence.says("which") else []
    nouns = any(one.text in ("trade", "trades", "buy", "sell", "sale") for one in which)
    ranked = bool(single or (nouns and sentence.find(RANKS)) or (deal and deal is outcome))
    if sentence.find(f"{_DEALS} MEASURE") and not nouns and not sentence.find("BY MEASURE"):
        ranked = False
    if not deal or (not ranked and sentence.find(f"MEASURE|AMOUNT|COUNT|BY|AVERAGE|SUM|LOSE|WIN|{RANKS}")):
        return None
    if (
        not ranked
        and sentence.find("MADE")
        and (sentence.says("money") or (not sentence.find("TRADE") and not deal[0].plural))
    ):
        return None
    intent = replace(intent, topic=Topic.TRADES, limit=_latest(sentence, deal[0]))
    if ranked:
        if intent.limit:
            raise Unfollowed(["last"])
        sentence.use(*(one for one in sentence.find("MADE") if sentence.says("who")))
        intent = _ranked(sentence, intent, Topic.VOLUME, Topic.PNL)
    sentence.take_all("TRADE|MADE|WHEN")
    _which(sentence, intent)
    return replace(intent, side=side_of(sentence))


def golems(sentence: Sentence, intent: Intent) -> Intent | None:
    """Read a question for Golems. A yes or no about named ones is the figure that settles it."""
    listing = sentence.take_all("WHO")
    if intent.golems and intent.only and not listing and not sentence.find("COUNT"):
        test = intent.only[0]
        topic = test.topic if isinstance(test, Bound) else _SETTLED_BY.get(test.condition)
        if sentence.negates:
            raise Unsupported("I can't be sure of a question put in the negative. Ask it without “not”.")
        if test == Filter(Condition.DEAD, False):
            raise ambiguous(*(sentence.text.lower().replace("alive", word) for word in ("online", "dead")))
        if topic and len(intent.only) == 1:
            return replace(intent, topic=topic, only=(), side=side_of(sentence))
    if sentence.yes_or_no and sentence.find("ALL|EACH") and intent.only == (Filter(Condition.DOWN, False),):
        sentence.take("EACH")
        if not sentence.negates:  # "is everything up?" is settled by those that are not
            intent = replace(intent, only=(Filter(Condition.DOWN),))
    plural = any(one.plural or sentence.find("COUNT|WHO") for one in sentence.find("GROUP", Group.GOLEM))
    asked = plural or (intent.tags and (listing or sentence.find("COUNT")))
    if intent.only or (asked and not sentence.find("HOW|DOING|STATUS")):
        return _counted(sentence, replace(intent, topic=Topic.WHICH, side=side_of(sentence)))
    return None


def status(sentence: Sentence, intent: Intent) -> Intent | None:
    whom = " and ".join(one.text for one in sentence.tokens if one.kind in (Cue.GOLEM, Cue.TAG)) or "all"
    if sentence.find("AMOUNT") and not intent.period:
        raise ambiguous(*(f"{figure} of {whom}" for figure in ("NAV", "cash", "credit", "profit")))
    if not sentence.take_all("HOW|DOING|STATUS|EXPLAIN"):
        if intent.golems and not sentence.left():
            raise ambiguous(f"status of {whom}", f"profit of {whom} today", f"what happened to {whom}")
        return None
    if intent.period and not intent.period.moment:
        when = next(one.text for one in sentence.tokens if one.kind in (Cue.PERIOD, Cue.SPAN))
        raise ambiguous(f"profit of {whom} {when}", f"what happened to {whom} {when}")
    sentence.take_all("EACH")
    return intent
