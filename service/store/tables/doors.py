"""Other ways in than a listed key, and who is in now."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from service.store.base import NEVER_REUSE_IDS, Base


class AuthorityRow(Base):
    __tablename__ = "authorities"

    fingerprint: Mapped[str] = mapped_column(primary_key=True)
    public_key: Mapped[str]
    comment: Mapped[str]
    ceiling: Mapped[int]  # the highest role that its certificates give
    added_by: Mapped[str]
    created_at: Mapped[float]


class RevokedKeyRow(Base):
    """A key that no certificate lets in."""

    __tablename__ = "revoked_keys"

    fingerprint: Mapped[str] = mapped_column(primary_key=True)


class InvitationRow(Base):
    __tablename__ = "invitations"

    name: Mapped[str] = mapped_column(primary_key=True)
    code_hash: Mapped[str] = mapped_column(unique=True)
    admin: Mapped[bool]
    # Set when it adds a key to an account that exists.
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    inviter_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    inviter: Mapped[str]
    expires_at: Mapped[float]


class LiveSessionRow(Base):
    """A copy of what one process has in memory, for the others to read."""

    __tablename__ = "live_sessions"

    id: Mapped[str] = mapped_column(primary_key=True)
    process: Mapped[str] = mapped_column(index=True)
    user_id: Mapped[int]
    door: Mapped[str]
    fingerprint: Mapped[str | None]
    address: Mapped[str | None]
    doing: Mapped[str]
    since: Mapped[float]
    seen_at: Mapped[float]


class SessionOrderRow(Base):
    __tablename__ = "session_orders"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[float]
    kind: Mapped[str]  # kick or tell
    # With neither, it is for everyone.
    session_id: Mapped[str | None]
    user_id: Mapped[int | None]
    text: Mapped[str]
