"""Each Golem's trades, their running sums, and how much of its own list we have copied."""

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from service.store.base import Base


class TradeRow(Base):
    """A trade. `body` is the record; the other columns repeat parts of it, to find and order rows by."""

    __tablename__ = "trades"
    __table_args__ = (
        UniqueConstraint("golem_id", "id", "life"),
        Index(None, "golem_id", "at"),
        Index(None, "golem_id", "tx_hash"),
        Index(None, "golem_id", "report_id"),
    )

    serial: Mapped[int] = mapped_column(primary_key=True)
    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"))
    life: Mapped[str]
    id: Mapped[str]
    at: Mapped[float]
    tick: Mapped[int | None]
    epoch: Mapped[int | None]
    report_id: Mapped[str | None]
    tx_hash: Mapped[str | None]
    permit_id: Mapped[str | None]
    position_id: Mapped[str | None]
    kind: Mapped[str]
    unit: Mapped[str]
    side: Mapped[str | None]
    asset: Mapped[str]
    tag: Mapped[str]
    reason: Mapped[str | None]  # null unless it has a result
    venue: Mapped[str]
    # Rounded, so never summed.
    pnl: Mapped[float | None]
    value: Mapped[float | None]
    cost: Mapped[float | None]
    body: Mapped[str]  # JSON, with amounts as exact text


class TallyRow(Base):
    """The sums of the trades that share a name, a time or both. It changes with their rows."""

    __tablename__ = "trade_tallies"

    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True)
    facet: Mapped[str] = mapped_column(primary_key=True)  # "hour", "day", "asset" and the like, "asset/week"
    start: Mapped[int] = mapped_column(primary_key=True)  # 0 for a name over all time
    name: Mapped[str] = mapped_column(primary_key=True)  # empty for a time
    unit: Mapped[str] = mapped_column(primary_key=True)
    life: Mapped[str] = mapped_column(primary_key=True)
    trades: Mapped[int]
    body: Mapped[str]  # JSON


class ListCopyRow(Base):
    __tablename__ = "trade_list_copies"

    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True)
    body: Mapped[str]  # JSON
