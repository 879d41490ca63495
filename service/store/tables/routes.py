"""The ways to a Golem beside its own address."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from service.store.base import Base


class RouteRow(Base):
    """A route to a Golem. Number 1 is its own address, which has a row only for the keys of a tunnel."""

    __tablename__ = "routes"

    golem_id: Mapped[int] = mapped_column(ForeignKey("golems.id", ondelete="CASCADE"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    address: Mapped[str]
    guarded: Mapped[bool]  # a remote user supplied the address
    sealed_token: Mapped[bytes | None]
    host_key: Mapped[str | None]  # a tunnel's pin
    sealed_key: Mapped[bytes | None]  # the private key that a tunnel logs in with
    sealing_key_id: Mapped[str | None]
