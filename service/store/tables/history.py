"""What we have heard from each Golem. All of it goes when the Golem is removed."""

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from service.store.base import Base


class StateRow(Base):
    __tablename__ = "golem_states"

    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True)
    # The recorder's cursor: the last event whose rows are committed.
    epoch: Mapped[int]
    sequence: Mapped[int | None]
    watched_until: Mapped[float]  # a running server keeps this ahead of the clock
    standing: Mapped[str]  # JSON: the few figures of `status`


class SavedStateRow(Base):
    """A Golem's whole state, kept apart from `StateRow`, which is small and written often."""

    __tablename__ = "saved_states"

    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True)
    state: Mapped[bytes]  # zlib over JSON


class RecordRow(Base):
    __tablename__ = "records"
    __table_args__ = (
        UniqueConstraint("golem_id", "log", "id"),
        Index(None, "golem_id", "log", "at"),
        Index(None, "golem_id", "log", "tick"),
    )

    serial: Mapped[int] = mapped_column(primary_key=True)
    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"))
    log: Mapped[str]
    id: Mapped[str]
    at: Mapped[float]
    tick: Mapped[int | None]
    category: Mapped[str | None]
    label: Mapped[str | None]
    amount: Mapped[float | None]
    body: Mapped[str]  # JSON


class BucketRow(Base):
    __tablename__ = "buckets"

    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True)
    step: Mapped[int] = mapped_column(primary_key=True)
    start: Mapped[int] = mapped_column(primary_key=True)
    body: Mapped[str]  # JSON: every figure's tally for these `step` seconds


class SavedResourceRow(Base):
    __tablename__ = "remains"

    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True)
    path: Mapped[str] = mapped_column(primary_key=True)
    at: Mapped[float]
    body: Mapped[bytes]  # zlib over JSON


class MomentRow(Base):
    """A Golem's view at one time, for rewinding."""

    __tablename__ = "moments"

    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True)
    kind: Mapped[int] = mapped_column(primary_key=True)  # says for how long it is kept
    at: Mapped[float] = mapped_column(primary_key=True)
    base_at: Mapped[float | None]  # of the row whose JSON is this one's zlib dictionary
    body: Mapped[bytes]  # zlib over JSON
