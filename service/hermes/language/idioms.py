"""Words whose sense depends on their company. Each is settled here, or its readings are offered."""

from itertools import zip_longest
from typing import Final

from golem.hermes.intent import Condition, Topic
from service.hermes.language.cues import Cue
from service.hermes.language.refusals import Unfollowed, Unsupported, ambiguous
from service.hermes.language.sentence import Sentence, Token

RANKS: Final = "(MOST|LEAST|BEST|WORST|TOP|BOTTOM)"
COMPARISONS: Final = "(BELOW|ABOVE|AT_MOST|AT_LEAST|EQUAL)"
_DEEDS: Final = (
    *("buy", "sell", "dump", "swap", "trade", "short", "long", "open", "close", "exit", "enter", "hold"),
    *("withdraw", "deposit", "pay", "make", "restart", "reboot", "realise", "realize", "disconnect"),
    *("take", "pull", "top", "lock", "purchase", "offload", "order", "alert"),
)


def refuse_a_deed(sentence: Sentence) -> None:
    """Refuse an order that Hermes can't propose, which would else read as a question about such deeds."""
    causes = sentence.opening == "have" and not sentence.says("we", "i")  # as in "have wren sell"
    if (sentence.asks and not causes) or sentence.says(
        "did", "does", "what", "why", "when", "last", "latest"
    ):
        return
    if any(token.text.split()[0] == sentence.opening for token in sentence.find("SET")):
        raise Unsupported("I can't change how a Golem trades. I can pass your words on: “tell NAME to …”.")
    for token, following in zip_longest(sentence.tokens, sentence.tokens[1:]):
        if token.text not in _DEEDS and token.text not in ("top up", "take out", "pull out", "lock in"):
            continue
        nouns = (Cue.MEASURE, Cue.POSITION, Cue.TRADE, Cue.LIST, Cue.COUNT, Cue.SUM)
        adjective = following and following.kind in nouns and following.at == token.at + 1
        if token.text in ("open", "long", "short"):
            adjective = any(one.kind is Cue.MEASURE or one.plural for one in sentence.tokens)
        leads = sentence.opening == token.text.split()[0]
        if token.kind is Cue.TOP or (adjective and token.text not in ("close", "exit", "make", "realise")):
            continue
        if not leads and (sentence.find(f"{RANKS}|MEASURE|LET|AGAIN") or token.text in ("long", "short")):
            continue
        if token.value in (Topic.DEPOSITS, Topic.WITHDRAWALS):
            raise Unsupported("I can't move funds. That takes your own wallet, from SOMA Custody.")
        if token.kind in (Cue.LIST, Cue.MADE):
            raise Unfollowed([token.text])
        raise Unsupported("I can't trade. I can pass your words on, as in “tell NAME to sell its ETH”.")


def settle(sentence: Sentence) -> None:
    for rule in (_stop, _prices, _health, _runway, _up_or_down, _trading):
        rule(sentence)


def _offer(sentence: Sentence, token: Token, *instead: str) -> Unsupported:
    return ambiguous(*(sentence.without(token, words) for words in instead))


def _stop(sentence: Sentence) -> None:
    """In a question "stop" is a price, and "halt" an event."""
    if len(sentence.tokens) == 1 and sentence.find("MEASURE", Topic.STOP) and sentence.opening == "stop":
        raise ambiguous("What are the stop prices?", "What is a stop loss?", "Halt whatever is losing money")
    for token in sentence.find("HALT"):
        ceased = sentence.says("did") or bool(sentence.find("HALT TRADING"))
        if token.text.startswith("stop") and not ceased:
            sentence.recast(token, Topic.STOP)
        elif ceased or token.plural or sentence.find("LAST|WHEN|COUNT"):
            sentence.take("TRADING")
            sentence.recast(token, Topic.HALTS)


def _prices(sentence: Sentence) -> None:
    if sentence.says("stopped") and sentence.says("out") and not sentence.find("PRICE|WHERE"):
        raise Unfollowed(["stopped out"])
    for token in sentence.find("SPEND _? (IT|THEM)? ASSET")[:1]:
        if (
            token.text in ("pay", "paid")
            and sentence.says("its", "their", "our")
            and not sentence.find("MEASURE")
        ):
            sentence.take("AMOUNT")
            sentence.recast(token, Topic.ENTRY_PRICE)
    if sentence.find("PRICE|WHERE"):
        for token in sentence.find("LIQUIDATED"):
            sentence.recast(token, Topic.LIQUIDATION_PRICE)
        for token in sentence.find("ENTER") or (sentence.find("OPEN") if sentence.says("did") else []):
            sentence.recast(token, Topic.ENTRY_PRICE)
    if any(sentence.find("MEASURE", one) for one in (Topic.STOP, Topic.LIQUIDATION_PRICE, Topic.ENTRY_PRICE)):
        sentence.take_all("PRICE|WHERE|SET")
    elif sentence.find("PRICE") and not sentence.says("level", "levels"):
        raise Unsupported(
            "I know no market's prices: only your positions' entry, stop and liquidation prices."
        )
    sentence.take_all("PRICE")


def _health(sentence: Sentence) -> None:
    for token in sentence.find("HEALTH"):
        if not sentence.find("LOAN|VENUE"):
            raise ambiguous(
                *(f"{figure} of {_whom(sentence)}" for figure in ("vitality", "loan health", "status"))
            )
        sentence.recast(token, Topic.LOAN_HEALTH)
    if sentence.find("MEASURE", Topic.LOAN_HEALTH) or sentence.find("MEASURE", Topic.LIQUIDATION_PRICE):
        sentence.take("LOAN")


def _whom(sentence: Sentence) -> str:
    return " and ".join(one.text for one in sentence.tokens if one.kind in (Cue.GOLEM, Cue.TAG)) or "all"


def _runway(sentence: Sentence) -> None:
    credit = sentence.find("MEASURE", Topic.BALANCE)
    if credit and (sentence.find("MEASURE", Topic.RUNWAY)):
        sentence.use(*credit)
    elif credit and (sentence.find("DURATION") or sentence.find("SPAN MEASURE", Topic.BALANCE)):
        sentence.recast(credit[0], Topic.RUNWAY)
        sentence.take("LAST")
    if sentence.find("MEASURE", Topic.RUNWAY) or sentence.find("MEASURE", Topic.LIFE):
        sentence.use(*(one for one in sentence.tokens if one.text in ("will", "going to", "gonna")))
        sentence.take_all("DURATION|WHEN")
    elif sentence.find("MEASURE", Topic.LAST_SEEN):
        sentence.take_all("DURATION|WHEN|LAST")
    elif sentence.find("DURATION") and not sentence.find("LIST|STATE|DOWN|POSITION|TRADE|MEASURE"):
        raise ambiguous(*(f"{figure} of {_whom(sentence)}" for figure in ("runway", "projected life", "age")))


def _up_or_down(sentence: Sentence) -> None:
    """Tell a link that is up or down from money that is."""
    for token in sentence.find("UP|DOWN"):
        up, period = token.kind is Cue.UP, sentence.find("PERIOD|SPAN")
        we = sentence.says("we", "i") and not sentence.find("COUNT|ANY|WHO")
        nightly = bool(period) and (period[0].kind is Cue.PERIOD) and period[0].value.name == "overnight"
        momentary = bool(period) and (period[0].kind is Cue.PERIOD) and period[0].value.moment
        if sentence.find(f"AMOUNT|{RANKS}|NUMBER|MEASURE") and not sentence.find("(UP|DOWN) GROUP"):
            if any(one.value not in (None, Topic.PNL) for one in sentence.find("MEASURE")):
                raise Unfollowed([token.text])
            sentence.recast(token, Cue.WIN if up else Cue.LOSE)
        elif period and (we or (up and not nightly and not momentary)):
            sentence.recast(token, Cue.WIN if up else Cue.LOSE)
        elif we or (period and not momentary and not (sentence.past and (nightly or sentence.yes_or_no))):
            raise _offer(sentence, token, *(("online", "in profit") if up else ("offline", "losing money")))
        elif up and not sentence.ours and not sentence.find("COUNT|IT|THEM"):
            raise ambiguous("Status", "What happened today?", "Who is online?")
        elif not up:
            sentence.recast(token, Condition.DOWN)


def _trading(sentence: Sentence) -> None:
    for token in sentence.find("CAN GOLEM+ TRADE")[-1:]:
        sentence.take("CAN")
        sentence.recast(token, Topic.TRADING)
    if sentence.find("MEASURE", Topic.COST) or sentence.find("MEASURE", Topic.LEVERAGE):
        sentence.take_all("RUN")
    if sentence.says("cost") and sentence.says("run"):
        sentence.take("IT")
    for token in sentence.find("RUN"):
        raise _offer(sentence, token, "online", "trading")
    for token in sentence.find("TRADING"):
        if sentence.find("PERIOD|SPAN|ASSET|VENUE|MADE|AMOUNT") or sentence.find(f"TRADING {RANKS}"):
            sentence.recast(token, Cue.TRADE)
        elif sentence.opening == "what" and sentence.find("GOLEM"):
            raise _offer(sentence, token, "holding", "trading today")
        else:
            sentence.recast(token, Condition.ACTIVE)
