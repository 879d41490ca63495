"""Every user, key, Golem and grant as one value, so that a check never waits for the database."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

import structlog
from sqlalchemy import ColumnElement, select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.roles import Role
from golem.view import GolemKey, Transport
from service.accounts.caller import User, UserKey
from service.accounts.route import MAIN, Route, TunnelKeys, route_of
from service.net.route_address import parse_address
from service.secrets.sealing import Sealer
from service.store.base import Base
from service.store.bulk import fetch_all
from service.store.database import Database
from service.store.keys.sealed_places import token_place
from service.store.tables.accounts import IS_REMOVED, GolemRow, GrantRow, KeyRow, ShortNameRow, UserRow
from service.store.tables.doors import AuthorityRow, RevokedKeyRow
from service.store.tables.routes import RouteRow
from service.store.tables.signin import SignInRow

# The topic, in the table of changes, of everything here. With a subject, only that Golem changed: it is new,
# or reports another id.
ACCOUNTS = "accounts"

R = TypeVar("R", bound=Base)

log = structlog.get_logger()


@dataclass(frozen=True, kw_only=True)
class SignedIn:
    """The state of renewal of a token that came from the auth server."""

    id: int
    expires_at: float
    renew_at: float
    lapsed: str | None  # why the Golem reads `refused`
    ended: bool  # for good: only its owner can help


@dataclass(frozen=True, kw_only=True)
class RegisteredGolem:
    """A Golem as its owner registered it."""

    key: GolemKey
    name: str
    owner: str
    owner_id: int
    url: str  # its own address, which is its first route; see `net/route_address.py`
    token: str | None = field(default=None, repr=False)
    sign_in: SignedIn | None = None
    simulated: bool = False
    guarded: bool = False  # a remote user supplied the address, so the address guard applies
    golem_id: str | None = None
    changed_id: str | None = None  # while it is set, commands wait for the owner to confirm it
    parent: GolemKey | None = None  # the Golem that it succeeds
    tags: tuple[str, ...] = ()
    keys: TunnelKeys | None = None  # when its own address is a tunnel
    others: tuple[Route, ...] = ()  # its routes beside that address, each with only its own token

    @property
    def full_name(self) -> str:
        return f"{self.owner}/{self.name}"

    @cached_property
    def place(self) -> int:
        """A key that stands for the Golem's own address, within this process."""
        return hash(parse_address(self.url).place)

    @cached_property
    def routes(self) -> tuple[Route, ...]:
        """Its routes, best first. Its token goes on those that have none and lead to the same origin."""
        own = Route(number=MAIN, address=parse_address(self.url), guarded=self.guarded, keys=self.keys)
        routes = [
            replace(route, token=self.token, borrows_token=True)
            if not route.token and route.address.origin == own.address.origin and route.keys == own.keys
            else route
            for route in (own, *self.others)
        ]
        ranks = list(Transport)
        return tuple(sorted(routes, key=lambda route: (ranks.index(route.address.transport), route.number)))

    @cached_property
    def places(self) -> frozenset[tuple[str, str, str]]:
        """Where its routes lead."""
        return frozenset(route.address.place for route in self.routes)

    def route(self, number: int) -> Route:
        """The route with this number, or the Golem's own address if that route is gone."""
        return next((route for route in self.routes if route.number == number), None) or self.route(MAIN)


@dataclass(frozen=True)
class Grant:
    role: Role
    expires_at: float | None = None
    is_handover: bool = False
    prior: "Grant | None" = None  # what a handover stands on

    def at(self, now: float) -> "Grant | None":
        """The strongest part of the grant that has not ended at this time."""
        live = [one for one in (self, self.prior) if one and one.end > now]
        return max(live, key=lambda one: (one.role, one.end), default=None)

    @property
    def end(self) -> float:
        return self.expires_at or math.inf

    @property
    def standing(self) -> "Grant | None":
        """The grant without any handover."""
        return self.prior if self.is_handover else self


@dataclass(frozen=True)
class Directory:
    users: dict[int, User] = field(default_factory=dict)
    keys: dict[str, UserKey] = field(default_factory=dict)
    golems: dict[GolemKey, RegisteredGolem] = field(default_factory=dict)
    grants: dict[int, dict[GolemKey, Grant]] = field(default_factory=dict)  # by user, owners included
    authorities: dict[str, Role] = field(default_factory=dict)  # by fingerprint: the most that each gives
    revoked: frozenset[str] = frozenset()  # keys that no certificate lets in
    short_names: dict[tuple[int, str], str] = field(default_factory=dict)  # by user and bare name: its owner


def token_digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


async def _plain_rows(session: AsyncSession, table: type[R], *conditions: ColumnElement[bool]) -> Sequence[R]:
    """A table's rows by key, as tuples with its column names: every change of an account reads them all."""
    columns = table.__table__
    return await fetch_all(session, select(columns).where(*conditions).order_by(*columns.primary_key))


async def load_directory(database: Database, sealer: Sealer, known: Directory | None = None) -> Directory:
    """Read it all. A Golem that is as `known` has it stays the same object, with what it has worked out."""
    async with database.read() as session:
        users = {
            row.id: User(id=row.id, name=row.name, admin=row.admin)
            for row in await _plain_rows(session, UserRow)
        }
        keys = {
            row.fingerprint: UserKey(
                fingerprint=row.fingerprint, user_id=row.user_id, ceiling=Role(row.ceiling)
            )
            for row in await _plain_rows(session, KeyRow)
        }
        sign_ins = _by_token(await session.scalars(select(SignInRow).order_by(SignInRow.id)))
        routes: defaultdict[int, list[Route]] = defaultdict(list)
        for route in await session.scalars(select(RouteRow).order_by(RouteRow.number)):
            routes[route.golem_id].append(route_of(route, sealer))
        golems = {
            GolemKey(row.id): _registered(row, users[row.owner_id], sealer, sign_ins, routes.get(row.id, ()))
            for row in await _plain_rows(session, GolemRow, ~IS_REMOVED)
        }
        grants: defaultdict[int, dict[GolemKey, Grant]] = defaultdict(dict)
        for row in await _plain_rows(session, GrantRow):
            if row.golem_id in golems:  # not one that was removed as it was being granted
                grants[row.user_id][GolemKey(row.golem_id)] = _grant(row)
        short_names = {(row.user_id, row.name): row.owner for row in await _plain_rows(session, ShortNameRow)}
        authorities = {
            row.fingerprint: Role(row.ceiling) for row in await session.scalars(select(AuthorityRow))
        }
        revoked = frozenset(await session.scalars(select(RevokedKeyRow.fingerprint)))
    if known:
        golems |= {key: old for key, old in known.golems.items() if old == golems.get(key)}
    for golem in golems.values():
        grants[golem.owner_id][golem.key] = Grant(Role.OWNER)
    return Directory(users, keys, golems, dict(grants), authorities, revoked, short_names)


async def with_new_golem(database: Database, sealer: Sealer, known: Directory, key: GolemKey) -> Directory:
    """`known` with a Golem that was just added, read without all the others."""
    async with database.read() as session:
        row = await session.scalar(select(GolemRow).where(GolemRow.id == key, ~IS_REMOVED))
        if row is None:
            return known
        owners = select(SignInRow).where(SignInRow.owner_id == row.owner_id).order_by(SignInRow.id)
        sign_ins = _by_token(await session.scalars(owners) if row.sealed_token else ())
    if (owner := known.users.get(row.owner_id)) is None:
        return await load_directory(database, sealer, known)
    # Its routes and grants come later, each as a change of everything.
    golems = known.golems | {key: _registered(row, owner, sealer, sign_ins, ())}
    grants = known.grants | {owner.id: known.grants.get(owner.id, {}) | {key: Grant(Role.OWNER)}}
    return replace(known, golems=golems, grants=grants)


async def load_identity(database: Database, golem: RegisteredGolem) -> RegisteredGolem:
    """`golem` with the ids that are stored for it now."""
    async with database.read() as session:
        row = await session.get(GolemRow, golem.key)
    return replace(golem, golem_id=row.golem_id, changed_id=row.changed_id) if row else golem


def _grant(row: GrantRow) -> Grant:
    prior = Grant(Role(row.prior_role), row.prior_expires_at) if row.prior_role else None
    return Grant(Role(row.role), row.expires_at, row.prior_role is not None, prior)


def _by_token(rows: Iterable[SignInRow]) -> dict[tuple[int, str], SignedIn]:
    return {(row.owner_id, row.token_digest): _signed_in(row) for row in rows}


def _signed_in(row: SignInRow) -> SignedIn:
    ended = row.lapsed is not None and row.sealed_refresh is None
    return SignedIn(
        id=row.id, expires_at=row.expires_at, renew_at=row.renew_at, lapsed=row.lapsed, ended=ended
    )


def _registered(
    row: GolemRow,
    owner: User,
    sealer: Sealer,
    sign_ins: dict[tuple[int, str], SignedIn],
    routes: Sequence[Route],
) -> RegisteredGolem:
    token = sealer.unseal(row.sealed_token, token_place(row)) if row.sealed_token else None
    if row.sealed_token and token is None:
        log.error(
            "stored token does not open; set it again with `golem set`", golem=f"{owner.name}/{row.name}"
        )
    return RegisteredGolem(
        key=GolemKey(row.id),
        name=row.name,
        owner=owner.name,
        owner_id=owner.id,
        url=row.url,
        token=token,
        sign_in=sign_ins.get((owner.id, token_digest(token))) if token else None,
        simulated=row.simulated,
        guarded=row.guarded,
        golem_id=row.golem_id,
        changed_id=row.changed_id,
        parent=None if row.parent_id is None else GolemKey(row.parent_id),
        tags=tuple((row.tags or "").split()),
        keys=next((route.keys for route in routes if route.number == MAIN), None),
        others=tuple(route for route in routes if route.number != MAIN),
    )
