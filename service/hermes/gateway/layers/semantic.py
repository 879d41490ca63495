"""Semantic cache: an explanation serves the same question in other words. Never an order or a figure."""

import re
from collections.abc import Collection, Sequence
from typing import Final, NamedTuple

from service.hermes.gateway.layers.exact import KEPT_SECONDS, Scope, worth_keeping
from service.hermes.gateway.layers.expiring import ExpiringCache
from service.hermes.gateway.layers.words import Embed, stems, words
from service.hermes.gateway.requests import ModelReply, Request

LIKENESS: Final = 0.85
MAX_SCOPES: Final = 200
MAX_IN_SCOPE: Final = 16

# Only what opens as a request for an explanation is let in; a list of orders could never be whole.
_ASKS_TO_EXPLAIN: Final = re.compile(
    r"(please |(can|could) you (please )?)?"
    r"(what (is|s|are|does|do|happens)|why(?! (do )?not)|how (does|do|is|are|come)"
    r"|explain|describe|define|tell me (about|what|why))\b"
)
_ORDER: Final = re.compile(
    r"\b(halt|stop|pause|freeze|resume|restart|wake|steer|cancel|kill|sweep|revoke|spawn|send|transfer|withdraw|then)\b"
)
_FIGURE: Final = re.compile(
    r"\d|[$€£%]|\b(zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|hundreds?|thousands?|[mb]illions?|dozens?|half|twice|percent|dollars?|cents?)\b"
)
_ASKS_A_FIGURE: Final = re.compile(
    r"\b(much|many|long|often|total|worth|left|now|today|current|currently|my|our)\b"
)
_FRAMING: Final = stems("explain describe define mean meaning word term work happen")
# An encoder puts opposites side by side, so two questions must agree on each of these.
_PIVOTS: Final = re.compile(
    r"not|no|never|without|why|before|after|first|last|next|up|down|more|less|most|least|best|worst|high\w*|low\w*"
    r"|buy\w*|bought|sell\w*|sold|ris\w+|rose|fall\w*|fell|gain\w*|los\w+|win\w*|won|open\w*|clos\w+|start\w*|end\w*"
    r"|long|short|in(crease|put)\w*|de(crease)\w*|un\w{4,}"
)


class CachedAnswer(NamedTuple):
    question: str
    reply: ModelReply
    at: float


def may_be_reused(request: Request) -> bool:
    """Whether a request allows reuse, and also reads as asking for an explanation."""
    if not request.similar or request.tools or request.schema or _FIGURE.search(request.question.lower()):
        return False
    plain = " ".join(words(request.question))
    return bool(_ASKS_TO_EXPLAIN.match(plain)) and not (_ORDER.search(plain) or _ASKS_A_FIGURE.search(plain))


class SemanticCache:
    def __init__(self) -> None:
        self._scopes: ExpiringCache[Scope, list[CachedAnswer]] = ExpiringCache(KEPT_SECONDS, MAX_SCOPES)

    def keep(self, scope: Scope, request: Request, reply: ModelReply, now: float) -> None:
        if (
            may_be_reused(request)
            and worth_keeping(request, reply)
            and not _FIGURE.search(reply.text.lower())
        ):
            kept = [*(self._scopes.get(scope, now) or ()), CachedAnswer(request.question, reply, now)]
            self._scopes.put(scope, kept[-MAX_IN_SCOPE:], now)

    def candidates(
        self, scope: Scope, request: Request, names: Collection[str], now: float
    ) -> list[CachedAnswer]:
        """Return the answers that may fit. They must agree on Golems' `names`, which encoders blur."""
        if not may_be_reused(request):
            return []
        fresh = (one for one in self._scopes.get(scope, now) or () if now - one.at < KEPT_SECONDS)
        return [one for one in fresh if _compatible(one.question, request.question, names)]

    @staticmethod
    def nearest(request: Request, earlier: Sequence[CachedAnswer], embed: Embed) -> ModelReply | None:
        """Return the reply to the most similar question, if it is near enough. It blocks."""
        likeness = [float(embed(one.question) @ embed(request.question)) for one in earlier]
        return earlier[likeness.index(max(likeness))].reply if max(likeness, default=0) >= LIKENESS else None


def _compatible(one: str, other: str, names: Collection[str]) -> bool:
    """Whether two questions differ only by added words. A swap hardly moves the likeness."""
    first, second = stems(one) - _FRAMING, stems(other) - _FRAMING
    return (first <= second or second <= first) and _anchors(one, names) == _anchors(other, names)


def _anchors(question: str, names: Collection[str]) -> list[str]:
    named = [word for word in re.findall(r"[\w-]+", question.lower()) if word in names]
    tickers = re.findall(r"\b[a-z]{0,3}[A-Z]{2,}\b", question)
    return [*named, *tickers, *(word for word in words(question) if _PIVOTS.fullmatch(word))]
