"""The cache of answers: the same user asks the same thing of the same state, in those words or others."""

import hashlib
from typing import Final, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from service.hermes.gateway.layers.expiring import ExpiringCache
from service.hermes.gateway.requests import ModelBadge, ModelReply, Request

KEPT_SECONDS: Final = 600.0
MAX_ENTRIES: Final = 2000
MAX_KEPT_CHARS: Final = 8000


class Scope(NamedTuple):
    """A user and a context. The cache looks only within one scope."""

    user_id: int
    digest: bytes


def scope_of(user_id: int, request: Request, standing: object) -> Scope | None:
    """Digest everything but the question. `standing` is what else must not have changed, such as grants."""
    if request.state is None:
        return None
    rest = replace(request, messages=() if request.reading else request.messages[:-1], conversation=None)
    return Scope(user_id, hashlib.sha256(msgspec.json.encode((rest, standing), order="sorted")).digest())


def worth_keeping(request: Request, reply: ModelReply) -> bool:
    whole = not reply.cut_short and (reply.call is not None or not request.tools)
    return whole and len(request.question) + len(msgspec.json.encode(reply)) <= MAX_KEPT_CHARS


def _words(request: Request) -> str:
    return " ".join(request.question.split())


class AnswerCache:
    def __init__(self) -> None:
        # Encoded, so that a caller who changes its reply's data changes nobody else's.
        self._replies: ExpiringCache[tuple[Scope, str], tuple[str, bytes]] = ExpiringCache(
            KEPT_SECONDS, MAX_ENTRIES
        )

    def find(self, scope: Scope, request: Request, now: float) -> ModelReply | None:
        """Return a kept reply, whose badge says whether it was to these very words."""
        if not (kept := self._replies.get((scope, request.reading or _words(request)), now)):
            return None
        reply = msgspec.json.decode(kept[1], type=ModelReply)
        cache: Literal["exact", "semantic"] = "exact" if kept[0] == _words(request) else "semantic"
        return replace(
            reply, badge=ModelBadge(model=reply.badge.model, provider=reply.badge.provider, cache=cache)
        )

    def keep(self, scope: Scope, request: Request, reply: ModelReply, now: float) -> None:
        if worth_keeping(request, reply):
            kept = _words(request), msgspec.json.encode(reply)
            self._replies.put((scope, request.reading or _words(request)), kept, now)
