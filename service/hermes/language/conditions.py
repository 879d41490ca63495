"""Conditions on Golems: their states, and limits on their figures."""

from decimal import Decimal
from typing import Final

from app.words import HOUR
from golem.hermes.intent import IN_WORDS, Bound, Comparison, Condition, Filter, Group, Topic
from service.hermes.language.cues import Cue
from service.hermes.language.idioms import COMPARISONS, RANKS
from service.hermes.language.refusals import Unsupported
from service.hermes.language.sentence import Sentence, Token

SHARES: Final = (Topic.VITALITY, Topic.DRAWDOWN, Topic.WIN_RATE, Topic.ACCURACY)
TIMES: Final = (Topic.RUNWAY, Topic.LIFE, Topic.AGE, Topic.LAST_SEEN)
_SIGNS: Final[dict[Cue, Comparison]] = {
    Cue.BELOW: "<",
    Cue.AT_MOST: "<=",
    Cue.OR_LESS: "<=",
    Cue.FALLS: "<=",
    Cue.EQUAL: "=",
    Cue.AT_LEAST: ">=",
    Cue.OR_MORE: ">=",
    Cue.ABOVE: ">",
}
_MIRRORED: Final[dict[Comparison, Comparison]] = {"<": ">", "<=": ">=", "=": "=", ">=": "<=", ">": "<"}
_LIMIT: Final = f"BETWEEN (NUMBER UNIT?){{2}} | {COMPARISONS} NUMBER UNIT? | NUMBER UNIT? (OR_MORE|OR_LESS)"
_GAINS: Final = (Cue.MADE, Cue.WIN, Cue.LOSE)
_BETWEEN_WORDS: Final = (
    *(Cue.GOLEM, Cue.TAG, Cue.ASSET, Cue.VENUE, Cue.PERIOD, Cue.IT, Cue.THEM, Cue.FALLS, Cue.REACHES),
    *(Cue.SPAN, Cue.SUM),
)
ZERO: Final = Decimal(0)
_UNCLEAR: Final = "I can't tell what that limit is of. Say it as “vitality under 30%” or “NAV over 1000”."


def conditions(sentence: Sentence, *, ordering: bool = False) -> tuple[Filter | Bound, ...]:
    found: list[Filter | Bound] = [*bounds(sentence), *_signs(sentence, ordering)]
    found += [*_nothings(sentence), *_states(sentence)]
    if found and sentence.opening != "where":
        sentence.take("WHERE")
    return tuple(dict.fromkeys(found))


def bounds(sentence: Sentence) -> list[Bound]:
    found: list[Bound] = []
    timed = any(sentence.find("MEASURE", topic) for topic in TIMES)
    while limit := sentence.take(_LIMIT + (f"| {COMPARISONS} SPAN" if timed else "")):
        amounts = [token for token in limit if token.kind in (Cue.NUMBER, Cue.SPAN)]
        unit = next((token.value for token in limit if token.kind is Cue.UNIT), "")
        signs: list[Comparison] = [_SIGNS[one.kind] for one in limit if one.kind in _SIGNS] or [">=", "<="]
        topic, lost = measured(sentence, limit, found[-1].topic if found else None)
        for sign, amount in zip(signs, amounts, strict=True):
            value = value_of(amount, topic)
            found.append(
                Bound(topic, _MIRRORED[sign] if lost else sign, -abs(value) if lost else value, unit)
            )
        if lost and signs in (["<"], ["<="]):
            found.append(Bound(topic, "<", ZERO))
    return found


def measured(sentence: Sentence, limit: list[Token], last: Topic | None = None) -> tuple[Topic, bool]:
    """Take the figure that a limit is of, from beside it. Also say whether the limit is a loss."""
    left, tokens = sentence.left(), sentence.tokens
    start, end = tokens.index(limit[0]), tokens.index(limit[-1]) + 1
    before = next((one for one in reversed(tokens[:start]) if one.kind not in _BETWEEN_WORDS), None)
    before = before if before in left else None
    after = next((one for one in tokens[end : end + 1] if one in left), None)
    if after and sentence.word_before(after) in ("and", "but", "with", "have", "has", "are", "is"):
        after = None
    sentence.use(*(one for one in tokens[max(start - 1, 0) : start] if one.kind in (Cue.FALLS, Cue.REACHES)))
    verb = [before] if before and before.kind in (*_GAINS, Cue.SPEND) else []
    lost = any(one.kind is Cue.LOSE for one in verb)
    if after and after.kind in (Cue.MEASURE, Cue.TRADE, Cue.WIN, Cue.LOSE):
        topic = after.value or (Topic.TRADE_COUNT if after.kind is Cue.TRADE else Topic.PNL)
        if not verb or topic in (Topic.PNL, Topic.TRADE_COUNT) or verb[0].kind is Cue.SPEND:
            sentence.use(after, *verb)
            return topic, topic is Topic.PNL and (lost or after.kind is Cue.LOSE)
    elif before and before.kind in (Cue.MEASURE, *_GAINS):
        sentence.use(before)
        earlier = tokens[: tokens.index(before)][-1:]
        if before.kind is not Cue.MEASURE or before.value is Topic.PNL:  # as in "unrealised loss over 50"
            for one in earlier:
                if one.value in (Topic.REALISED, Topic.UNREALISED):
                    sentence.use(one)
                    return one.value, lost
        return before.value or Topic.PNL, lost
    elif before and before.kind is Cue.TRADE and (before.plural or sentence.says("times")):
        sentence.use(before)
        return Topic.TRADE_COUNT, False
    elif last and last is not Topic.PNL and start and tokens[start - 1].kind is Cue.NUMBER:
        return last, False
    raise Unsupported(_UNCLEAR)


def value_of(amount: Token, topic: Topic) -> Decimal:
    """Put a number in the figure's own unit, or refuse one that does not fit it."""
    if topic in IN_WORDS or (amount.kind is Cue.SPAN) != (topic in TIMES):
        raise Unsupported(_UNCLEAR)
    if amount.kind is Cue.SPAN:
        return Decimal(round(amount.value)) / Decimal(HOUR)
    value: Decimal = amount.value.value
    if topic in SHARES and amount.value.unit != "$" and 0 <= value <= 100:
        return value / 100 if amount.value.unit or value > 1 else value
    if amount.value.unit == "%" or topic in SHARES:
        raise Unsupported(_UNCLEAR)
    return value


def _of_several(sentence: Sentence, token: Token) -> bool:
    """Whether the words before a token ask which Golems, as "who" and "any" do."""
    earlier = sentence.tokens[: sentence.tokens.index(token)]
    asked = any(one.kind in (Cue.WHO, Cue.ANY, Cue.COUNT) for one in earlier)
    if any(one.kind is Cue.GOLEM for one in earlier) or (sentence.says("we", "i") and sentence.yes_or_no):
        return asked and earlier[0].kind is Cue.WHO
    described = any(one.value is Group.GOLEM or one.kind is Cue.ALL for one in earlier)
    return asked or (described and not sentence.yes_or_no and not sentence.find("AMOUNT"))


def _signs(sentence: Sentence, ordering: bool) -> list[Bound]:
    """Read "losing" and "profitable" as conditions, where they do not name the figure that is asked for."""
    found = []
    while tokens := sentence.take("(NEGATIVE|POSITIVE) MEASURE | MEASURE (NEGATIVE|POSITIVE)"):
        topic = next(one.value for one in tokens if one.value)
        found.append(Bound(topic, "<" if any(one.kind is Cue.NEGATIVE for one in tokens) else ">", ZERO))
    for token in [one for one in sentence.left() if one.kind in _GAINS]:
        index = sentence.tokens.index(token)
        after = [one for one in sentence.tokens[index + 1 :] if one.kind not in (Cue.TAG, Cue.STATE)][:1]
        before = sentence.tokens[max(index - 1, 0) : index]
        ranked = bool(sentence.find(f"{RANKS}|RANK"))
        if token.kind is Cue.MADE and not (sentence.says("money") and not sentence.find("MEASURE|TRADE")):
            continue
        adjective = token.kind is not Cue.MADE and any(one.value is Group.GOLEM for one in after)
        adjective = adjective and sentence.word_after(token) not in ("by", "per", "for", "of")
        adjective = (adjective or token.text in ("losers", "winners")) and not (
            ranked and not sentence.find("MEASURE")
        )
        if sentence.find("(LOSE|WIN) (ASSET|VENUE)* (TRADE|POSITION)") or sentence.find("POSITION|TRADE"):
            continue
        if adjective or ordering or (_of_several(sentence, token) and not ranked and not token.plural):
            negated = [one for one in before if one.kind is Cue.NOT]
            sentence.use(token, *negated)
            losing = token.kind is Cue.LOSE
            sign: Comparison = (">=" if losing else "<=") if negated else ("<" if losing else ">")
            found.append(Bound(Topic.PNL, sign, ZERO))
    return found


def _nothings(sentence: Sentence) -> list[Bound]:
    """Read "has not traded", "with no cash" and "who traded"."""
    found = []
    none = "NOT (MADE|SPEND)? ANY? OPEN? (TRADE|BUY|SELL|POSITION|MEASURE) ANY?"
    zero = [
        one
        for one in sentence.find("NUMBER (TRADE|MEASURE)")
        if not (one.kind is Cue.NUMBER and one.value.value)
    ]
    if (tokens := sentence.find(none) or (zero if len(zero) == 2 else [])) and _of_several(
        sentence, tokens[0]
    ):
        noun = next(one for one in reversed(tokens) if one.kind is not Cue.ANY)
        topic = noun.value or (Topic.EXPOSURE if noun.kind is Cue.POSITION else Topic.TRADE_COUNT)
        counted = (Topic.TRADE_COUNT, Topic.EXPOSURE, Topic.CASH, Topic.BALANCE, Topic.DEPOSITS)
        if topic in (*counted, Topic.WITHDRAWALS, Topic.FEES):
            sentence.use(*(one for one in tokens if one.kind not in (Cue.BUY, Cue.SELL)))
            found.append(Bound(topic, "=", ZERO))
    elif not sentence.find(f"{RANKS}|RANK|ASSET|VENUE|LAST|NUMBER|MEASURE|LOSE|WIN|BY|EACH"):
        tokens = sentence.find("(WHO|COUNT) (TAG|STATE)* GROUP? TAG? MADE? ANY? TRADE")
        golems = any(one.value is Group.GOLEM for one in tokens)
        if tokens and (tokens[0].text == "who" or golems):
            sentence.use(*(one for one in tokens if one.kind in (Cue.MADE, Cue.TRADE)))
            found.append(Bound(Topic.TRADE_COUNT, ">", ZERO))
    return found


def _states(sentence: Sentence) -> list[Filter]:
    found = []
    excepted = next((one.at for one in sentence.tokens if one.kind is Cue.EXCEPT), len(sentence.words))
    while tokens := sentence.take("NOT* (STATE|UP)"):
        last = tokens[-1]
        flips = len(tokens) - 1 + (last.kind is Cue.UP) + (last.at > excepted)
        found.append(Filter(last.value or Condition.DOWN, flips % 2 == 0))
        if last.at > excepted and (not sentence.take("EXCEPT") or sentence.find("GOLEM|TAG")):
            raise Unsupported("I can't be sure which Golems to leave out. Name them, or give one state.")
    return found
