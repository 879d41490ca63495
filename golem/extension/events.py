"""The bodies of the `x.*` events. They travel in the usual flat envelope, in the category `x`."""

from typing import Annotated, ClassVar

from golem.extension.values import Fact, Record
from golem.values import Count, Fraction, Id, Pad, Prose, Time, Word, words

Stance = Annotated[str, words("approve", "reject", "abstain")]


class Vote(Record, frozen=True, kw_only=True):
    """One of the three MAGI."""

    voter: str
    stance: Stance
    confidence: Fraction | None = None
    reason: str = ""


class Notice(Record, frozen=True, kw_only=True):
    tag: ClassVar[str]


class Reply(Notice, frozen=True, kw_only=True):
    """The next piece of the Golem's answer. Pieces with one `reply_id` are joined in order."""

    tag = "x.reply"

    reply_id: Id
    text: Prose = ""
    done: bool = False
    request_id: str | None = None  # of the steer or follow-up that it answers
    pad: Pad | None = None


class FollowUpConsumed(Notice, frozen=True, kw_only=True):
    """A decision took up a queued follow-up."""

    tag = "x.followup_consumed"

    request_id: Id


class TradingHalted(Notice, frozen=True, kw_only=True):
    """From now on it opens no new risk. It may still reduce."""

    tag = "x.trading_halted"

    request_id: str | None = None
    reason: str = ""
    permits_cancelled: Count | None = None


class TradingResumed(Notice, frozen=True, kw_only=True):
    """The halt is lifted."""

    tag = "x.trading_resumed"

    request_id: str | None = None


class TradingStopped(Notice, frozen=True, kw_only=True):
    """Its loop is not running, so nothing guards its positions."""

    tag = "x.trading_stopped"

    reason: str = ""


class ActionDone(Notice, frozen=True, kw_only=True):
    """An action took effect, or failed after it was accepted. It outdates every resource."""

    tag = "x.action_done"

    request_id: str | None = None
    action: str
    ok: bool = True
    detail: str = ""
    result: tuple[Fact, ...] = ()  # as in the reply, which may have been lost


class Badge(Notice, frozen=True, kw_only=True):
    """Who served the latest inference."""

    tag = "x.badge"

    model: str
    provider: str = ""
    cache_rate: Fraction | None = None
    pipeline: str = ""


class InferenceError(Notice, frozen=True, kw_only=True):
    """An inference failed. It stands until the next one ends well."""

    tag = "x.inference_error"

    code: str
    message: str = ""
    provider: str = ""
    model: str = ""
    advice: str = ""  # what the owner can do about it
    retry_at: Time | None = None


class Consensus(Notice, frozen=True, kw_only=True):
    """The MAGI voted on what to do in this tick."""

    tag = "x.consensus"

    tick: Count
    at: Time | None = None
    proposal: str = ""
    verdict: Annotated[str, words("approved", "rejected")]
    votes: tuple[Vote, ...] = ()


class Remark(Notice, frozen=True, kw_only=True):
    """The Golem's own latest words on a topic: a screen's name, or `kind:id` for one thing."""

    tag = "x.remark"

    topic: str
    text: Prose
    at: Time | None = None
    tick: Count | None = None
    emotion: Word = ""


EVENTS: dict[str, type[Notice]] = {kind.tag: kind for kind in Notice.__subclasses__()}
