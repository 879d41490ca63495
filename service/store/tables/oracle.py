"""A Golem's predictions: one by one for a week, as sums beyond. All of it goes with the Golem."""

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from service.store.base import Base


class OfGolem:
    golem_id: Mapped[int] = mapped_column(
        ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True, sort_order=-1
    )


class PredictionRow(OfGolem, Base):
    """The fields of a `Forecast`."""

    __tablename__ = "predictions"
    __table_args__ = (Index(None, "golem_id", "at"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    category: Mapped[str]
    at: Mapped[float]
    tick: Mapped[int | None]
    made_at: Mapped[float | None]
    confidence: Mapped[float | None]
    low: Mapped[float | None]
    high: Mapped[float | None]
    predicted: Mapped[float | None]
    actual: Mapped[float | None]
    residual: Mapped[float | None]
    hit: Mapped[bool | None]
    pulse: Mapped[int | None]
    regime: Mapped[str | None]


class PredictionSumRow(OfGolem, Base):
    __tablename__ = "prediction_sums"

    step: Mapped[int] = mapped_column(primary_key=True)
    start: Mapped[int] = mapped_column(primary_key=True)
    category: Mapped[str] = mapped_column(primary_key=True)
    body: Mapped[str]  # JSON: a `Tally`


class PredictionLedgerRow(OfGolem, Base):
    __tablename__ = "prediction_ledgers"

    body: Mapped[str]  # JSON: a `Ledger`


class OracleLevelRow(OfGolem, Base):
    """A level that a user has reached. Rows are only added, so no race can lower one."""

    __tablename__ = "oracle_levels"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), primary_key=True)
    level: Mapped[int] = mapped_column(primary_key=True)
