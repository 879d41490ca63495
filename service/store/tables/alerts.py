"""Alerts, each user's thresholds and channels, and the messages that have yet to leave."""

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from service.store.base import NEVER_REUSE_IDS, Base


class AlertRow(Base):
    """One Golem's part in an incident."""

    __tablename__ = "alerts"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    incident: Mapped[int | None]  # the id of the incident's first row, if this is not it
    revision: Mapped[int] = mapped_column(index=True)  # the change that last wrote it
    golem_id: Mapped[int | None] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), index=True)
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))  # theirs alone
    key: Mapped[str]
    topic: Mapped[str]
    severity: Mapped[int]
    stage: Mapped[int]
    text: Mapped[str]
    detail: Mapped[str]
    opened_at: Mapped[float]
    told_at: Mapped[float]
    closed_at: Mapped[float | None]
    ending: Mapped[str | None]
    acknowledged_by: Mapped[str | None]
    acknowledged_at: Mapped[float | None]
    snoozed_until: Mapped[float | None]


class ThresholdRow(Base):
    __tablename__ = "thresholds"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"))
    rule: Mapped[str]  # JSON


class ChannelRow(Base):
    __tablename__ = "channels"
    __table_args__ = (UniqueConstraint("user_id", "name"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    name: Mapped[str]
    kind: Mapped[str]
    topics: Mapped[str]  # set apart by spaces
    place: Mapped[str]
    guarded: Mapped[bool]  # a remote user supplied the address
    sealed_target: Mapped[bytes | None]
    sealing_key_id: Mapped[str | None]
    tried_at: Mapped[float | None]  # when a test was last asked for
    tested_at: Mapped[float | None]  # and when one last arrived
    error: Mapped[str | None]
    failures: Mapped[int]  # in a row
    not_before: Mapped[float]  # its rate limit, its backoff, and a sender's claim on it


class LetterRow(Base):
    """Written with its alert, and removed once its channel has taken it."""

    __tablename__ = "outbox"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    channel_id: Mapped[int] = mapped_column(ForeignKey("channels.id", ondelete="CASCADE"), index=True)
    alert: Mapped[str]
    event: Mapped[str]
    urgent: Mapped[bool]  # it goes before mere news
    created_at: Mapped[float]
    letter: Mapped[str]  # JSON
