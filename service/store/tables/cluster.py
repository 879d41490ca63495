"""The workers that share this database, and which of them keeps which Golems. One process uses neither."""

from sqlalchemy.orm import Mapped, mapped_column

from service.store.base import Base


class WorkerRow(Base):
    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    host: Mapped[str]
    beat: Mapped[int]  # it counts up for as long as the worker lives
    watching: Mapped[bool]  # its alert service makes its rounds


class LeaseRow(Base):
    __tablename__ = "leases"

    lot: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    holder: Mapped[str]
    fence: Mapped[int]  # higher at each change of hands, and never the same for two leases
