"""What it takes to send to a channel, held in memory so that no page needs the store."""

from dataclasses import dataclass, field
from typing import Self

from golem.alerts import ChannelKind
from service.alerts.pagers import keeps_incidents
from service.alerts.targets import Target, open_target
from service.secrets.sealing import Sealer
from service.store.tables.alerts import ChannelRow


@dataclass(frozen=True, kw_only=True)
class CachedChannel:
    id: int
    user_id: int
    name: str
    kind: ChannelKind
    guarded: bool  # a remote user supplied the address
    target: Target | None  # None if its stored secret does not open
    sealed: bytes | None = field(repr=False)  # tells one secret from the next
    not_before: float  # as the last sender left it
    salt: str  # the same on every worker, and unlike any other channel's or installation's

    @classmethod
    def of(cls, row: ChannelRow, user_created_at: float, sealer: Sealer) -> Self:
        return cls(
            id=row.id,
            user_id=row.user_id,
            name=row.name,
            kind=ChannelKind(row.kind),
            guarded=row.guarded,
            target=open_target(sealer, row) if row.sealed_target else None,
            sealed=row.sealed_target,
            not_before=row.not_before,
            salt=f"{user_created_at!r}/{row.id}",
        )

    @property
    def is_pager(self) -> bool:
        """Whether its service rings until it is told that an alert is answered or over."""
        return self.kind is ChannelKind.PUSHOVER or not self.takes_news

    @property
    def takes_news(self) -> bool:
        """Whether news may go to it. Where it would open an incident, nothing would close that."""
        return not keeps_incidents(self.kind, self.target.address if self.target else "")
