"""Questions for a figure: its measure, grouping, order and aggregate."""

from typing import Final

from msgspec.structs import replace

from golem.hermes.intent import CALENDAR, OF_POSITIONS, OVER_TIME, Aggregate, Group, Intent, Rank, Topic
from service.hermes.language.cues import Cue
from service.hermes.language.idioms import RANKS
from service.hermes.language.periods import ALL_TIME
from service.hermes.language.ranking import order_of, ranked_count
from service.hermes.language.refusals import Unfollowed, Unsupported, ambiguous
from service.hermes.language.sentence import Sentence, Token
from service.hermes.language.subjects import only_one, side_of

_PROFITS: Final = (Topic.PNL, Topic.REALISED, Topic.UNREALISED)
_PAYMENTS: Final = (Topic.FEES, Topic.GAS, Topic.COST)
_DEEDS: Final = (Topic.TRADE_COUNT, Topic.DEPOSITS, Topic.WITHDRAWALS, Topic.VOLUME)
_TALLYING: Final = ("most", "fewest", "least", "more", "fewer", "less", "most often")
# A measure, and those that it makes more exact, as "realised" does "profit".
_REFINES: Final = {
    Topic.REALISED: (Topic.PNL,),
    Topic.UNREALISED: (Topic.PNL,),
    Topic.FEES: (Topic.COST,),
    Topic.GAS: (Topic.COST, Topic.FEES),
    Topic.EXPOSURE: (Topic.NAV,),
}


def _unnamed(sentence: Sentence, intent: Intent) -> Topic | None:
    """Find the measure of a question that names none, as "how many buys" and "who did best"."""
    deal = sentence.find("TRADE|BUY|SELL")
    tallies = any(token.text in _TALLYING for token in sentence.find(RANKS))
    gains = sentence.find("LOSE|WIN") or (sentence.find("MADE") and sentence.says("money", "much", "what"))
    if deal and sentence.take("COUNT"):
        return Topic.TRADE_COUNT
    if gains or (sentence.find("MADE") and not deal):
        return Topic.UNREALISED if sentence.find("POSITION") and not sentence.past else Topic.PNL
    if deal and tallies and intent.asset and not deal[0].plural and deal[0].kind is not Cue.TRADE:
        raise ambiguous(
            *(
                f"who has the highest {deal[0].kind.name.lower()} {what} in {intent.asset}"
                for what in ("volume", "trade count")
            )
        )
    if deal and (tallies or sentence.find("BY|AVERAGE|RANK") or (sentence.find("SUM") and deal[0].plural)):
        return None if sentence.find("AMOUNT") else Topic.TRADE_COUNT
    if deal:
        return Topic.VOLUME if sentence.find("AMOUNT") and sentence.words[-1] != "for" else None
    if sentence.find("SPEND"):
        return Topic.COST
    if sentence.find("POSITION|LONG|SHORT") or (
        (intent.asset or intent.venue) and sentence.says("have", "has")
    ):
        return Topic.EXPOSURE if sentence.find("AMOUNT") or (tallies and intent.asset) else None
    if sentence.find("BEST|WORST|TOP|BOTTOM") or sentence.says("leaderboard"):
        nouns = [one for one in sentence.tokens if one.kind is Cue.GROUP and not one.text.startswith("one")]
        if not (nouns or intent.period or sentence.says("doing", "did", "leaderboard")):
            raise ambiguous(
                *(f"{' '.join(sentence.words)} by {what}" for what in ("profit", "NAV", "win rate"))
            )
        return Topic.PNL
    return None


def _measure(sentence: Sentence, intent: Intent) -> Topic | None:
    for topic, vaguer in _REFINES.items():
        if sentence.find("MEASURE", topic) and not sentence.says("and", "vs", "versus", "or"):
            for other in vaguer:
                sentence.take_all("MEASURE", other)
    token = only_one(sentence, "MEASURE")
    if token and token.value is Topic.NAV and sentence.find("POSITION|LONG|SHORT"):
        return Topic.EXPOSURE if intent.asset or sentence.says("positions", "position") else Topic.NAV
    if token and token.value is Topic.PNL and sentence.find("POSITION") and not sentence.says("portfolio"):
        raise ambiguous(sentence.without(token, "unrealised profit"))
    return token.value if token else _unnamed(sentence, intent)


def _absorb(sentence: Sentence, topic: Topic) -> bool:
    """Take the verbs that go with a measure. Return whether the question is put in losses."""
    losses = False
    if topic in _PROFITS:
        if sentence.find("(LOSE|WIN) (TRADE|BUY|SELL)") and sentence.says("losing", "winning", "profitable"):
            raise Unfollowed([token.text for token in sentence.find("LOSE|WIN")])
        losses = bool(sentence.take_all("LOSE"))
        sentence.take_all("MADE|WIN")
    if topic in _DEEDS:
        sentence.take_all("MADE")
    if topic in _PAYMENTS:
        sentence.take_all("SPEND" if topic is Topic.COST else "SPEND|LOSE")
    if topic in OVER_TIME and not sentence.find("BY TRADE"):
        sentence.take_all("TRADE")
    if topic in OF_POSITIONS:
        sentence.take_all("POSITION|OPEN|EACH POSITION")
    if topic in (Topic.CASH, Topic.NAV):
        sentence.take_all("POSITION")
    if topic in (Topic.LINK, Topic.TRADING, Topic.PHASE, Topic.LOAN_HEALTH):
        sentence.take("STATUS")
    return losses


def _grouping(sentence: Sentence, ranked: bool) -> tuple[Group | None, list[Token]]:
    """Take what the figure is split by. Also return the noun that said so."""
    said = [one for one in sentence.take_all("(BY|EACH) GROUP") if one.value]
    if not said and sentence.take("EACH"):
        return Group.GOLEM, []
    if ranked or sentence.find("COMPARE"):
        nouns = [one for one in sentence.left() if one.kind is Cue.GROUP]
        others = [one for one in nouns if one.value is not Group.GOLEM]
        asked = [one for one in sentence.find("WHO (TAG|STATE|NUMBER)* GROUP") if one in nouns]
        if (said or others) and (sentence.says("who", "whose") or any(one not in others for one in asked)):
            raise Unfollowed([one.text for one in (*said, *others)])  # two groupings
        said += others or ([] if said else nouns[:1])
        sentence.use(*said)
    if len({one.value for one in said}) > 1:
        raise Unfollowed([one.text for one in said])
    return (said[0].value if said else None), said


def figure(sentence: Sentence, intent: Intent) -> Intent | None:
    named = [one for one in sentence.left() if one.kind in (Cue.MEASURE, Cue.LOSE, Cue.WIN)]
    if (topic := _measure(sentence, intent)) is None:
        return None
    if sentence.says("often") and topic is not Topic.TRADE_COUNT:
        raise Unfollowed(["often"])
    limit = ranked_count(sentence)
    losses = _absorb(sentence, topic)
    ranks, listing = sentence.take_all(RANKS), bool(sentence.take_all("RANK"))
    order = order_of(ranks, topic, of_losses=losses) if ranks else None
    if topic in (Topic.RUNWAY, Topic.LIFE) and not ranks and (ranks := sentence.take("FIRST|LAST")):
        order = Rank.LOWEST if ranks[0].kind is Cue.FIRST else Rank.HIGHEST
    elif ranks and sentence.take("FIRST"):
        listing = True
    if listing:
        order = order or (Rank.LOWEST if losses else Rank.HIGHEST)
    by, nouns = _grouping(sentence, order is not None)
    several = len(intent.golems) + len(intent.tags) > 1
    if order:
        who = sentence.take_all("WHO")
        sentence.take_all("BY|COMPARE" + ("|OR" if several else ""))
        doer = any(one.text.rstrip("s").endswith("er") for one in named) or sentence.says(
            "richest", "busiest"
        )
        if by is None and len(intent.golems) == 1 and topic is Topic.DRAWDOWN and order is Rank.HIGHEST:
            order = None
        elif by is None and not (who or listing or limit or several or doer):
            flow = topic in OVER_TIME and topic not in (Topic.WIN_RATE, Topic.PROFIT_FACTOR, Topic.EXPECTANCY)
            if sentence.ours or sentence.past or flow or intent.venue:
                raise ambiguous(
                    *(f"which {what} has the {order} {topic.replace('_', ' ')}" for what in ("golem", "day"))
                )
        if order:
            by = by or (Group.TAG if len(intent.tags) > 1 and sentence.says("or") else Group.GOLEM)
            plural = any(one.plural for one in (*nouns, *(named if doer else ())))
            plural = plural and not any(sentence.word_after(one) == "of" for one in who)
            limit = limit or (None if listing or plural else 1)
    elif sentence.find("COMPARE") and (several or by):
        sentence.take_all("COMPARE|BY" + ("|BETWEEN" if several else ""))
        by = by or (Group.GOLEM if intent.golems else Group.TAG)
    elif sentence.opening == "which" and intent.golems:
        sentence.take("WHO")
    if several and not order and sentence.take("BETWEEN") and not sentence.find("SUM|IN_TOTAL"):
        raise Unfollowed(["between"])
    if limit and not order:
        raise Unfollowed([str(limit)])
    intent = replace(intent, topic=topic, by=by, order=order, limit=limit, side=side_of(sentence))
    for token in sentence.find("HOW"):
        method = token.text.endswith(("do", "does")) and not (
            by or topic is Topic.MOOD or sentence.find("DOING")
        )
        if (order or any(one.kind is Cue.MEASURE for one in named)) and not method:
            sentence.use(token)
    if len(intent.golems) == 1 and intent.only:
        raise Unsupported("I can't be sure what that condition is for: you name one Golem.")
    if sentence.find("AVERAGE") and any(one.kind is not Cue.MEASURE for one in named):
        raise Unfollowed(["average"])
    sentence.take_all("AMOUNT|DOING")
    if topic is Topic.TRADE_COUNT or (topic is Topic.BALANCE and sentence.says("credits")):
        sentence.take("COUNT")
    return _aggregated(sentence, intent)


def _aggregated(sentence: Sentence, intent: Intent) -> Intent:
    if sentence.take("AVERAGE"):
        if intent.order or (intent.by and intent.by not in (*CALENDAR, Group.GOLEM)):
            raise Unfollowed(["average"])
        if len(intent.golems) == 1 and intent.by is None:
            raise ambiguous(f"{' '.join(sentence.words)} per day")
        return replace(intent, aggregate=Aggregate.AVERAGE, by=intent.by if intent.by in CALENDAR else None)
    if sentence.take_all("IN_TOTAL"):
        ever = intent.topic in OVER_TIME and not intent.period
        intent = replace(intent, period=ALL_TIME) if ever else intent
        return replace(intent, aggregate=Aggregate.SUM) if sentence.says("total", "altogether") else intent
    return replace(intent, aggregate=Aggregate.SUM) if sentence.take_all("SUM") else intent
