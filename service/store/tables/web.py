"""Browsers that are signed in, or about to be. Their secrets are kept only as hashes."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from service.store.base import Base


class WebPassRow(Base):
    """A one-time link, a code that waits for approval, or a cookie."""

    __tablename__ = "web_passes"

    id: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    secret_hash: Mapped[str] = mapped_column(unique=True)
    code: Mapped[str | None] = mapped_column(unique=True)
    # Whom it stands for; nobody, until a code is approved. It goes with their account and with their key.
    caller: Mapped[str | None]
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)
    key: Mapped[str | None] = mapped_column(ForeignKey("user_keys.fingerprint", ondelete="CASCADE"))
    way: Mapped[str]  # link, code or oidc
    identity: Mapped[str | None]  # the provider's account that approving a code would let in
    address: Mapped[str | None]
    browser: Mapped[str]
    created_at: Mapped[float]
    expires_at: Mapped[float] = mapped_column(index=True)


class WebDoorRow(Base):
    """Where a running process serves the web, so that any other can print a link."""

    __tablename__ = "web_doors"

    process: Mapped[str] = mapped_column(primary_key=True)
    url: Mapped[str]
    seen_at: Mapped[float]
