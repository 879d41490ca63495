"""Exact cache: the same user asks the same thing of the same state."""

import hashlib
from typing import Final, NamedTuple

import msgspec
from msgspec.structs import replace

from service.hermes.gateway.layers.expiring import ExpiringCache
from service.hermes.gateway.requests import ModelReply, Request

KEPT_SECONDS: Final = 600.0
MAX_ENTRIES: Final = 2000
MAX_KEPT_CHARS: Final = 8000


class Scope(NamedTuple):
    """A user and a context. Both caches look only within one scope."""

    user_id: int
    digest: bytes


def scope_of(user_id: int, request: Request, standing: object) -> Scope | None:
    """Digest everything but the question. `standing` is what else must not have changed, such as grants."""
    if request.state is None:
        return None
    rest = replace(request, messages=request.messages[:-1], conversation=None)
    return Scope(user_id, hashlib.sha256(msgspec.json.encode((rest, standing), order="sorted")).digest())


def worth_keeping(request: Request, reply: ModelReply) -> bool:
    whole = not reply.cut_short and (reply.call is not None or not request.tools)
    return whole and len(request.question) + len(msgspec.json.encode(reply)) <= MAX_KEPT_CHARS


class ExactCache:
    def __init__(self) -> None:
        # Encoded, so that a caller who changes its reply's data changes nobody else's.
        self._replies: ExpiringCache[tuple[Scope, str], bytes] = ExpiringCache(KEPT_SECONDS, MAX_ENTRIES)

    def find(self, scope: Scope, request: Request, now: float) -> ModelReply | None:
        kept = self._replies.get((scope, " ".join(request.question.split())), now)
        return msgspec.json.decode(kept, type=ModelReply) if kept else None

    def keep(self, scope: Scope, request: Request, reply: ModelReply, now: float) -> None:
        if worth_keeping(request, reply):
            self._replies.put((scope, " ".join(request.question.split())), msgspec.json.encode(reply), now)
