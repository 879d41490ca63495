"""The Grimoire entries that each user flagged."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from service.store.base import Base


class FlagRow(Base):
    """A user's flag. It is written before its command, which `request_id` finds; with none, it never left."""

    __tablename__ = "flags"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), primary_key=True)
    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True)
    entry_id: Mapped[str] = mapped_column(primary_key=True)
    title: Mapped[str]
    at: Mapped[float]
    flagged: Mapped[bool]
    request_id: Mapped[str]
