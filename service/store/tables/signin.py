"""Sign-ins that renew themselves, and the simulated Golems that the service runs."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from service.store.base import NEVER_REUSE_IDS, Base


class SignInRow(Base):
    """A sign-in, shared by its owner's Golems that hold its token, so a successor's is renewed too."""

    __tablename__ = "sign_ins"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    owner_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    token_digest: Mapped[str]
    server: Mapped[str]  # the only address that its refresh token is ever sent to
    sealed_refresh: Mapped[bytes | None]  # None once it can no longer be renewed
    sealing_key_id: Mapped[str | None]
    expires_at: Mapped[float]
    renew_at: Mapped[float]
    claimed_until: Mapped[float]  # nobody else may renew it before then
    lapsed: Mapped[str | None]  # why its Golems read `refused`


class TrialRow(Base):
    __tablename__ = "trials"

    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True)
    scenario: Mapped[str]
    url: Mapped[str]  # where we last served it; once its owner points it elsewhere it is no trial
