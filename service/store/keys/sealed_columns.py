"""Every column that holds a sealed value. A test fails when a table has one that is not listed here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from service.secrets.sealing import Sealer
from service.store.base import Base
from service.store.keys.sealed_places import key_place, refresh_place, secret_place, target_place, token_place
from service.store.tables.accounts import GolemRow, UserRow
from service.store.tables.alerts import ChannelRow
from service.store.tables.models import ProviderRow
from service.store.tables.routes import RouteRow
from service.store.tables.signin import SignInRow


@dataclass(frozen=True)
class SealedColumn:
    table: type[Base]
    name: str
    place: Callable[[Any], str]
    # Sentences about a `row`, which may also name its `golem` and its `user`.
    what: str
    fix: str


_ROUTE_AGAIN = "Run `route remove {golem} {row.number}` as {user}, and `route add` it again"

SEALED_COLUMNS = (
    SealedColumn(
        GolemRow,
        "sealed_token",
        token_place,
        "The token of {user}/{golem}",
        "Run: bardo golem set {golem}{user_flag} --token-file FILE",
    ),
    SealedColumn(
        SignInRow,
        "sealed_refresh",
        refresh_place,
        "A sign-in of {user} at {row.server}",
        "They run `golem signin` again",
    ),
    SealedColumn(
        ChannelRow,
        "sealed_target",
        target_place,
        "The alert channel {row.name} of {user}",
        "They run `alert disconnect {row.name}`, and `alert connect` it again",
    ),
    SealedColumn(
        ProviderRow,
        "sealed_key",
        key_place,
        "The key of the model provider {row.name} of {user}",
        "Run `model remove {row.name}`, and `model add` it again",
    ),
    SealedColumn(
        RouteRow,
        "sealed_token",
        lambda row: secret_place(row, "token"),
        "The token of route {row.number} to {user}/{golem}",
        _ROUTE_AGAIN,
    ),
    SealedColumn(
        RouteRow,
        "sealed_key",
        lambda row: secret_place(row, "key"),
        "The tunnel key of route {row.number} to {user}/{golem}",
        _ROUTE_AGAIN,
    ),
)


@dataclass(frozen=True)
class SealedValue:
    column: SealedColumn
    row: Any

    def open(self, sealer: Sealer) -> str | None:
        return sealer.unseal(getattr(self.row, self.column.name), self.column.place(self.row))

    def seal(self, sealer: Sealer, secret: str) -> None:
        setattr(self.row, self.column.name, sealer.seal(secret, self.column.place(self.row)))
        self.row.sealing_key_id = sealer.key_id

    def complaint(self, session: Session) -> str:
        row = self.row
        golem = row if isinstance(row, GolemRow) else session.get(GolemRow, getattr(row, "golem_id", 0))
        user = session.get(UserRow, getattr(row, "user_id", None) or getattr(golem or row, "owner_id", 0))
        names = {"row": row, "golem": golem and golem.name, "user": user.name if user else "the server"}
        is_shared = (session.scalar(select(func.count(UserRow.id))) or 0) > 1
        names["user_flag"] = f" --user {names['user']}" if is_shared else ""
        return f"{self.column.what} does not open. {self.column.fix}".format(**names)


def sealed_values(session: Session) -> Iterator[SealedValue]:
    for column in SEALED_COLUMNS:
        held = select(column.table).where(getattr(column.table, column.name).is_not(None))
        for row in session.scalars(held).all():
            yield SealedValue(column, row)
