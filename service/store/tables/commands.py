"""What was asked of each Golem, what it said, and whether it trades."""

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from service.store.base import NEVER_REUSE_IDS, Base


class CommandRow(Base):
    """Committed as `unknown` before a byte is sent, so that a crash leaves the truth behind."""

    __tablename__ = "commands"
    __table_args__ = (
        UniqueConstraint("golem_id", "user_id", "request_id"),
        Index(None, "golem_id", "id"),
        Index(None, "user_id", "at"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"))
    user_id: Mapped[int]
    author: Mapped[str]
    audit_id: Mapped[int]
    request_id: Mapped[str | None]  # the sender's own, which makes a retry safe
    digest: Mapped[str]  # of the order, to tell a retry from a reused request id
    wire_id: Mapped[str]  # what the Golem knows it by
    at: Mapped[float]
    kind: Mapped[str]
    text: Mapped[str]
    permit_id: Mapped[str | None]
    urgent: Mapped[bool]
    shown: Mapped[bool]  # in the conversation; not so for someone who had no right to send it
    sending_until: Mapped[float | None]
    outcome: Mapped[str]
    reason: Mapped[str | None]
    confirmed: Mapped[bool | None]
    evidence: Mapped[str | None]
    awaited: Mapped[bool]  # evidence of its effect may still come
    reply_id: Mapped[str | None]


class ReplyRow(Base):
    __tablename__ = "replies"
    __table_args__ = (Index(None, "golem_id", "at"),)

    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True)
    at: Mapped[float]
    text: Mapped[str]
    pleasure: Mapped[float | None]
    arousal: Mapped[float | None]
    dominance: Mapped[float | None]


class TradingRow(Base):
    """Changed only by the Golem's own evidence."""

    __tablename__ = "trading"

    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True)
    halted: Mapped[bool]
    since: Mapped[float]
    evidence: Mapped[str]
