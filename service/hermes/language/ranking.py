"""Superlatives: which end comes first, and how many."""

from typing import Final

from golem.hermes.intent import Rank, Topic
from service.hermes.language.cues import Cue
from service.hermes.language.idioms import RANKS
from service.hermes.language.refusals import Unfollowed, Unsupported
from service.hermes.language.sentence import Sentence, Token

MAX_LIMIT: Final = 50
_LOW_IS_GOOD: Final = (Topic.FEES, Topic.GAS, Topic.COST, Topic.DRAWDOWN, Topic.BURN, Topic.LAST_SEEN)
_NO_MERIT: Final = (Topic.EXPOSURE, Topic.LEVERAGE, Topic.STOP, Topic.ENTRY_PRICE, Topic.LIQUIDATION_PRICE)


def how_many(sentence: Sentence, pattern: str) -> int | None:
    """Take the number in a pattern, which must be a plain count."""
    for token in sentence.find(pattern):
        if token.kind is Cue.NUMBER:
            value, unit = token.value
            if unit or value % 1 or value <= 0:
                raise Unfollowed([token.text])
            if value > MAX_LIMIT:
                raise Unsupported(f"I list at most {MAX_LIMIT} rows. `trades` and `report` give them all.")
            sentence.use(token)
            return int(value)
    return None


def ranked_count(sentence: Sentence) -> int | None:
    return how_many(sentence, f"({RANKS}|WHO) NUMBER | NUMBER ({RANKS}|GROUP|TRADE|POSITION)")


def order_of(ranks: list[Token], topic: Topic, *, of_losses: bool) -> Rank:
    """Turn superlatives into an order. The most lost is the lowest profit."""
    ends = set()
    for token in [one for one in ranks if one.kind is not Cue.TOP] or ranks:
        high = token.kind in (Cue.MOST, Cue.BEST, Cue.TOP)
        if token.kind not in (Cue.BEST, Cue.WORST):
            ends.add(high != of_losses)
        elif topic in _NO_MERIT:
            raise Unfollowed([token.text])
        else:
            ends.add(high != (topic in _LOW_IS_GOOD))
    if len(ends) > 1:
        raise Unfollowed([token.text for token in ranks])
    return Rank.HIGHEST if ends.pop() else Rank.LOWEST
