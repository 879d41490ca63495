"""Who may come in, and which Golems they reach."""

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from service.store.base import NEVER_REUSE_IDS, Base


class UserRow(Base):
    __tablename__ = "users"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    admin: Mapped[bool]
    created_at: Mapped[float]


class KeyRow(Base):
    __tablename__ = "user_keys"

    fingerprint: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)
    public_key: Mapped[str]
    comment: Mapped[str]
    ceiling: Mapped[int]  # the highest role that a session made with it has
    added_by: Mapped[str]
    created_at: Mapped[float]


class GolemRow(Base):
    __tablename__ = "golems"
    __table_args__ = (UniqueConstraint("owner_id", "name"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    owner_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    name: Mapped[str]
    url: Mapped[str]
    simulated: Mapped[bool]
    guarded: Mapped[bool]  # a remote user supplied the address
    sealed_token: Mapped[bytes | None]
    sealing_key_id: Mapped[str | None]
    golem_id: Mapped[str | None]  # the id that it first reported, or that its owner last confirmed
    changed_id: Mapped[str | None]  # another id that it has reported since
    tags: Mapped[str | None]  # set apart by spaces
    parent_id: Mapped[int | None]  # the Golem that it succeeds, which may since have been removed
    created_at: Mapped[float]


REMOVED_MARK = "~"  # begins the name of a removed Golem, whose history is still being deleted
IS_REMOVED = GolemRow.name.startswith(REMOVED_MARK)


class GrantRow(Base):
    __tablename__ = "grants"

    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True)
    user_id: Mapped[int] = mapped_column(
        ForeignKey("users.id", ondelete="CASCADE"), primary_key=True, index=True
    )
    role: Mapped[int]
    expires_at: Mapped[float | None]
    # Set on a handover: the grant that it stands on, which outlasts it. 0 is none.
    prior_role: Mapped[int | None]
    prior_expires_at: Mapped[float | None]


class ShortNameRow(Base):
    """Whose Golem a bare name means to a user. The owner is spelled out, since it outlasts their account."""

    __tablename__ = "short_names"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    owner: Mapped[str]


class NoteRow(Base):
    __tablename__ = "notes"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]
