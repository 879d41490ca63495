"""A Golem's replies as they stream in, until they are whole and stored."""

from dataclasses import dataclass

from cachetools import FIFOCache
from msgspec.structs import replace

from golem.extension import events as notices
from golem.receipts import Message
from golem.state import GolemState, records
from golem.text import inert
from golem.values import Mode
from service.commands.proofs import Proof, Spoke, from_words

MAX_REPLY_CHARS = 16_000
MAX_UNSTORED_REPLIES = 50
STALLED_SECONDS = 30.0  # a reply that is silent for this long is stored as it stands


@dataclass
class _Draft:
    message: Message
    began: float  # when we heard its first words
    grew: float
    asleep: bool  # a dreaming Golem's reply only says that it won't obey
    wire_id: str | None = None


class ReplyStream:
    """Assembles replies. The extension's `x.reply` names its command; the documented streams do not."""

    def __init__(self) -> None:
        self.extended = False
        self._drafts = FIFOCache[str, _Draft](MAX_UNSTORED_REPLIES)
        self._last: records.Reply | None = None

    @property
    def messages(self) -> list[Message]:
        return [draft.message for draft in self._drafts.values() if draft.message.text]

    def hear_piece(self, piece: notices.Reply, state: GolemState, at: float, now: float) -> list[Proof]:
        if not self.extended:  # what we have so far is the same reply, in its documented form
            self.extended = True
            self._drafts.clear()
        reply_id = f"x-{state.stream.epoch}-{piece.reply_id}"
        known = self._drafts.get(reply_id)
        mood = piece.pad or state.mood.pad
        message = Message(
            id=reply_id,
            at=at,
            text=inert((known.message.text if known else "") + piece.text, MAX_REPLY_CHARS, lines=True),
            streaming=not piece.done,
            pad=(mood.pleasure, mood.arousal, mood.dominance) if mood else None,
        )
        return self._put(message, now, piece.request_id, asleep=state.mode is Mode.DREAMING)

    def hear_state(self, state: GolemState, at: float, now: float) -> list[Proof]:
        """Takes the reply's text from the state. Call it after an event that carries words."""
        reply = state.replies[-1] if state.replies else None
        if self.extended or reply is None or reply is self._last:
            return []
        self._last, mood = reply, reply.pad
        message = Message(
            id=f"p-{state.stream.epoch}-{reply.id}",
            at=at,
            text=reply.text,
            streaming=not reply.done,
            pad=(mood.pleasure, mood.arousal, mood.dominance) if mood else None,
        )
        proofs = self._put(message, now, None, asleep=state.mode is Mode.DREAMING)
        draft = self._drafts[message.id]
        words = from_words(reply.text, message.id, draft.message.at, draft.began)
        return [*proofs, words] if words else proofs

    def close_stalled(self, now: float) -> list[Proof]:
        stalled = [
            d for d in self._drafts.values() if d.message.streaming and now - d.grew >= STALLED_SECONDS
        ]
        return [p for d in stalled for p in self._put(replace(d.message, streaming=False), now, d.wire_id)]

    def whole(self) -> list[Message]:
        return [draft.message for draft in self._drafts.values() if not draft.message.streaming]

    def forget(self, stored: list[Message]) -> None:
        for name in [name for name, draft in self._drafts.items() if draft.message in stored]:
            del self._drafts[name]

    def _put(self, message: Message, now: float, wire_id: str | None, *, asleep: bool = False) -> list[Proof]:
        draft = self._drafts.setdefault(message.id, _Draft(message, now, now, asleep))
        draft.message = replace(message, at=draft.message.at, pad=draft.message.pad or message.pad)
        draft.grew, draft.wire_id = now, wire_id or draft.wire_id
        if message.streaming or not message.text:
            return []
        hold = inert(message.text) if draft.asleep else None
        at = draft.message.at
        return [Spoke(at=at, heard_at=draft.began, wire_id=draft.wire_id, reply_id=message.id, hold=hold)]
