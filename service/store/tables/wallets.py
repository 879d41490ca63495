"""Verified addresses, each Golem's custody, and signing links. No row holds a private key."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from service.store.base import Base


class WalletRow(Base):
    __tablename__ = "wallets"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), primary_key=True)
    address: Mapped[str]
    verified_at: Mapped[float]
    receives_from: Mapped[float]


class CustodyRow(Base):
    __tablename__ = "custody"

    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True)
    book: Mapped[str]


class SigningRow(Base):
    __tablename__ = "signings"

    id: Mapped[str] = mapped_column(primary_key=True)
    secret_hash: Mapped[str] = mapped_column(unique=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    golem_id: Mapped[int | None] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), index=True)
    stage: Mapped[str] = mapped_column(index=True)
    version: Mapped[int]
    created_at: Mapped[float]
    body: Mapped[str]
