"""What the server keeps about itself."""

from sqlalchemy.orm import Mapped, mapped_column

from service.store.base import NEVER_REUSE_IDS, Base


class ServerKeyRow(Base):
    __tablename__ = "server_keys"

    purpose: Mapped[str] = mapped_column(primary_key=True)
    fingerprint: Mapped[str]


class ChangeRow(Base):
    __tablename__ = "changes"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    topic: Mapped[str]
    subject: Mapped[int | None]


class AuditRow(Base):
    """An audit entry. It has no foreign keys and spells names out, so it outlives its users and Golems."""

    __tablename__ = "audit"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[float]
    actor_id: Mapped[int | None] = mapped_column(index=True)
    actor: Mapped[str]
    fingerprint: Mapped[str | None]
    address: Mapped[str | None]
    action: Mapped[str]
    subject: Mapped[str]
    detail: Mapped[str]
    user_id: Mapped[int | None] = mapped_column(index=True)  # whose account or Golem it touched
    golem_id: Mapped[int | None] = mapped_column(index=True)
    outcome: Mapped[str | None]
