"""What was asked of each Golem, what it said, and whether it trades."""

from sqlalchemy import ForeignKey, Index, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column

from golem.receipts import TAKEN, Outcome
from service.store.base import NEVER_REUSE_IDS, Base


class CommandRow(Base):
    """A command. It is committed as `unknown` before a byte is sent, so that a crash leaves the truth."""

    __tablename__ = "commands"
    __table_args__ = (
        UniqueConstraint("golem_id", "user_id", "request_id"),
        Index(None, "golem_id", "id"),
        Index(None, "user_id", "at"),
        Index(None, "wire_id"),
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
    note: Mapped[str] = mapped_column(server_default="")  # of a halt or a resume; `text` has it too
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
    # A halt or a resume that `trading.halt` already reflects.
    applied: Mapped[bool] = mapped_column(server_default=false())
    lapsed: Mapped[bool] = mapped_column(server_default=false())

    def is_sending(self, now: float) -> bool:
        return self.sending_until is not None and now < self.sending_until

    def resolve(self, outcome: Outcome, reason: str | None) -> None:
        """Gives it an outcome, after which nothing more is awaited."""
        self.outcome, self.reason, self.awaited, self.sending_until = outcome, reason, False, None

    def confirm(self, evidence: str) -> None:
        self.confirmed, self.lapsed, self.evidence = True, False, evidence
        self.resolve(Outcome.ACCEPTED, self.reason if self.outcome in TAKEN else None)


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
    """Whether a Golem trades, by its own evidence, and the halt that it is under."""

    __tablename__ = "trading"

    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True)
    halted: Mapped[bool]
    since: Mapped[float]
    evidence: Mapped[str]
    stopped: Mapped[bool] = mapped_column(server_default=false())
    # It traded while it read as halted, so that reading alone is not believed again.
    belied: Mapped[bool] = mapped_column(server_default=false())
    weighed_at: Mapped[float] = mapped_column(server_default="0")  # what was heard earlier is old news
    halt: Mapped[str] = mapped_column(server_default="{}")  # a `HaltStatus`
