"""What we say on a Golem's socket."""

import msgspec
from websockets.asyncio.client import ClientConnection

PROTOCOL_VERSION = "1.0"
# `all` is one document's word. The rest are spelled out for a Golem that doesn't know it.
CATEGORIES = (
    *("all", "heartbeat", "tool", "permit", "inference", "llm", "dream", "daimon", "vitality", "mortality"),
    *("death", "necrocracy", "grimoire", "context", "compaction", "clade", "coordination", "custody"),
    *("trading", "engagement", "marketplace", "prediction", "cortical", "clock", "library", "lifecycle"),
    *("system", "portal", "creature", "oracle", "x"),
)
PONG = '{"type":"pong"}'


class ClientMessages:
    """Builds what we send, in the documented form until a greeting shows the Golem's other dialect."""

    def __init__(self, socket: ClientConnection) -> None:
        self.greeted = False
        # As sent, so that a token withheld from a redirect stays withheld.
        authorization = socket.request.headers.get("Authorization") if socket.request else None
        self._auth = {"auth": authorization} if authorization else {}

    def subscribe(self) -> str:
        if self.greeted:
            return _line({"type": "subscribe", "categories": ["all", "x"], **self._auth})
        return _line({"subscribe": CATEGORIES, "protocol_version": PROTOCOL_VERSION})

    def resume(self, sequence: int) -> str:
        if self.greeted:
            return _line({"type": "resync", "lastSequence": sequence, **self._auth})
        return _line({"resume_from": sequence})


def _line(frame: dict[str, object]) -> str:
    return msgspec.json.encode(frame).decode()
