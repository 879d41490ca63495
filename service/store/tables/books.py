"""What the books keep for good beside the trades, and the closed days that are worked out from both."""

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from service.store.base import NEVER_REUSE_IDS, Base

# Amounts are exact text.


class AccountRow(Base):
    """A stretch in which a Golem had one id, one unit and one kind of money, with its first NAV."""

    __tablename__ = "book_accounts"
    __table_args__ = (Index(None, "golem_id"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"))
    life: Mapped[str]
    unit: Mapped[str]
    paper: Mapped[bool]
    at: Mapped[float]
    nav: Mapped[str]
    unrealised: Mapped[str | None]
    rough: Mapped[bool]


class MarkRow(Base):
    """The last NAV of a quarter of an hour."""

    __tablename__ = "book_marks"

    account_id: Mapped[int] = mapped_column(
        ForeignKey("book_accounts.id", ondelete="CASCADE"), primary_key=True
    )
    start: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[float]
    nav: Mapped[str]
    unrealised: Mapped[str | None]
    rough: Mapped[bool]  # an average from the charts


class CostRow(Base):
    """What the ticks of a quarter of an hour cost, in dollars."""

    __tablename__ = "book_costs"

    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True)
    start: Mapped[int] = mapped_column(primary_key=True)
    amount: Mapped[str]


class PaymentRow(Base):
    __tablename__ = "book_payments"
    __table_args__ = (Index(None, "golem_id", "at"),)

    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True)
    life: Mapped[str] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True)
    at: Mapped[float]
    body: Mapped[str]  # JSON


class PageRow(Base):
    """A month's closed days in one zone. It follows from the other tables, so it may always be deleted."""

    __tablename__ = "book_pages"

    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True)
    zone: Mapped[str] = mapped_column(primary_key=True)
    facet: Mapped[str] = mapped_column(primary_key=True)  # a grouping by name; empty for the accounts
    since: Mapped[int] = mapped_column(primary_key=True)
    until: Mapped[int]
    stamp: Mapped[str]  # what else it rests on
    whole: Mapped[str]  # JSON: the names' sums over all its days
    body: Mapped[str]  # JSON: day by day


class RevisionRow(Base):
    """Counts late changes to a Golem's past, so that a page worked out before one is not stored after it."""

    __tablename__ = "book_revisions"

    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True)
    revision: Mapped[int]
