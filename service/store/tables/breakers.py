"""Breakers, and the state of each on every Golem that it covers."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from service.store.base import NEVER_REUSE_IDS, Base


class BreakerRow(Base):
    __tablename__ = "breakers"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    # It outlives its author, so that its Golems' owners are told that it is disarmed.
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="SET NULL"))
    author: Mapped[str]
    created_at: Mapped[float]
    request: Mapped[str]  # JSON
    money: Mapped[str | None]


class BreakerStateRow(Base):
    __tablename__ = "breaker_states"

    breaker_id: Mapped[int] = mapped_column(ForeignKey("breakers.id", ondelete="CASCADE"), primary_key=True)
    place: Mapped[int] = mapped_column(primary_key=True)  # the Golem's id, or 0 for the sum
    golem_id: Mapped[int | None] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), index=True)
    body: Mapped[str]  # JSON
