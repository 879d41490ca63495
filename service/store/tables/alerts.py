"""Alerts, thresholds, windows and escalations, each user's channels, and the messages yet to leave."""

from sqlalchemy import ForeignKey, UniqueConstraint, false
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
    paper: Mapped[bool] = mapped_column(server_default=false())
    opened_at: Mapped[float]
    told_at: Mapped[float]
    closed_at: Mapped[float | None]
    ending: Mapped[str | None]
    acknowledged_by: Mapped[str | None]
    acknowledged_at: Mapped[float | None]
    snoozed_until: Mapped[float | None]
    snoozed_stage: Mapped[int | None]
    unanswered_since: Mapped[float | None]
    escalated_to: Mapped[str | None]
    note: Mapped[str] = mapped_column(server_default="")


class ThresholdRow(Base):
    __tablename__ = "thresholds"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))  # theirs alone
    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"))
    rule: Mapped[str]  # JSON
    author: Mapped[str] = mapped_column(server_default="")


class WindowRow(Base):
    """A maintenance window. One that has begun is kept after its end, for the timeline."""

    __tablename__ = "maintenance_windows"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"))
    starts_at: Mapped[float]
    ends_at: Mapped[float] = mapped_column(index=True)
    author: Mapped[str]
    note: Mapped[str]
    ended_by: Mapped[str | None]  # who ended it early


class EscalationRow(Base):
    __tablename__ = "escalations"

    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    seconds: Mapped[float]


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
    tested_at: Mapped[float | None]  # when a test, or a dead man's switch's ping, last arrived
    error: Mapped[str | None]
    not_before: Mapped[float]  # the wait that its receiver asked for, or the time of its next ping


class NotificationRow(Base):
    """A copy of a message that waits in a worker's memory, or for a worker to take it on."""

    __tablename__ = "outbox"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    channel_id: Mapped[int] = mapped_column(ForeignKey("channels.id", ondelete="CASCADE"), index=True)
    alert: Mapped[str]
    event: Mapped[str]
    urgent: Mapped[bool]  # it goes before mere news
    created_at: Mapped[float]
    notification: Mapped[str] = mapped_column("letter")  # JSON
    sender: Mapped[str | None]  # the worker that has it in hand
