"""Reads the directory from the store: all of it, or only the user or Golem that changed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

import structlog
from sqlalchemy import ColumnElement, select
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import InstrumentedAttribute

from golem.roles import Role
from golem.view import GolemKey
from service.accounts.caller import User, UserKey
from service.accounts.directory import Directory, Grant, RegisteredGolem, SignedIn, token_digest
from service.accounts.route import MAIN, Route, route_of
from service.secrets.sealing import Sealer
from service.store.base import Base
from service.store.bulk import fetch_all
from service.store.database import Database
from service.store.keys.sealed_places import token_place
from service.store.tables.accounts import IS_REMOVED, GolemRow, GrantRow, KeyRow, ShortNameRow, UserRow
from service.store.tables.doors import AuthorityRow, RevokedKeyRow
from service.store.tables.routes import RouteRow
from service.store.tables.signin import SignInRow

R = TypeVar("R", bound=Base)

_OWNS = Grant(Role.OWNER)

log = structlog.get_logger()


async def load_directory(database: Database, sealer: Sealer, known: Directory) -> Directory:
    """Read it all. A Golem that is as `known` has it stays the same object, with what it has worked out."""
    async with database.read() as session:
        read = await _read_users(session)
        golems = await _read_golems(session, sealer, await _rows(session, GolemRow, ~IS_REMOVED), read.users)
        authorities = {row.fingerprint: Role(row.ceiling) for row in await _rows(session, AuthorityRow)}
        revoked = frozenset(await session.scalars(select(RevokedKeyRow.fingerprint)))
    golems |= {key: old for key, old in known.golems.items() if old == golems.get(key)}
    for golem in golems.values():
        read.grants[golem.owner_id][golem.key] = _OWNS
    return replace(read, golems=golems, authorities=authorities, revoked=revoked)


async def load_user(database: Database, sealer: Sealer, known: Directory, user_id: int) -> Directory:
    """Return `known` with one user read again. If the store has moved on in other ways, read it all."""
    async with database.read() as session:
        read = await _read_users(session, user_id)
    if not read.users or not read.grants[user_id].keys() <= known.golems.keys():
        return await load_directory(database, sealer, known)
    owned = {key: _OWNS for key in known.grants.get(user_id, ()) if known.golems[key].owner_id == user_id}
    return replace(
        known,
        users=known.users | read.users,
        keys={name: key for name, key in known.keys.items() if key.user_id != user_id} | read.keys,
        grants=known.grants | {user_id: read.grants[user_id] | owned},
        short_names={who: owner for who, owner in known.short_names.items() if who[0] != user_id}
        | read.short_names,
    )


async def load_golem(database: Database, sealer: Sealer, known: Directory, key: GolemKey) -> Directory:
    """Return `known` with one Golem read again. If the store has moved on in other ways, read it all."""
    old, golem = known.golems.get(key), None
    async with database.read() as session:
        rows = await _rows(session, GolemRow, GolemRow.id == key, ~IS_REMOVED)
        if not rows:
            return _without_golem(known, key)
        if (owner := rows[0].owner_id) in known.users and (old is None or old.owner_id == owner):
            golem = (await _read_golems(session, sealer, rows, known.users, key, owner))[key]
    if golem is None:
        return await load_directory(database, sealer, known)
    grants = known.grants if old else known.grants | {owner: known.grants[owner] | {key: _OWNS}}
    return replace(known, golems=known.golems | {key: old if old == golem else golem}, grants=grants)


async def load_identity(database: Database, golem: RegisteredGolem) -> RegisteredGolem:
    """Return `golem` with the ids that are stored for it now."""
    async with database.read() as session:
        row = await session.get(GolemRow, golem.key)
    return replace(golem, golem_id=row.golem_id, changed_id=row.changed_id) if row else golem


def _without_golem(known: Directory, key: GolemKey) -> Directory:
    golems = dict(known.golems)
    golems.pop(key, None)
    holders = {user_id: dict(held) for user_id, held in known.grants.items() if key in held}
    for held in holders.values():
        del held[key]
    return replace(known, golems=golems, grants=known.grants | holders)


async def _read_users(session: AsyncSession, only: int | None = None) -> Directory:
    """Read every user or `only` one, with their keys, short names and what others have granted them."""
    users = {
        row.id: User(id=row.id, name=row.name, admin=row.admin)
        for row in await _rows(session, UserRow, *_narrowed(UserRow.id, only))
    }
    keys = {
        row.fingerprint: UserKey(fingerprint=row.fingerprint, user_id=row.user_id, ceiling=Role(row.ceiling))
        for row in await _rows(session, KeyRow, *_narrowed(KeyRow.user_id, only))
    }
    grants: dict[int, dict[GolemKey, Grant]] = {user_id: {} for user_id in users}
    # A Golem can be removed as it is being granted.
    standing = (GrantRow.golem_id == GolemRow.id, ~IS_REMOVED)
    for row in await _rows(session, GrantRow, *standing, *_narrowed(GrantRow.user_id, only)):
        grants[row.user_id][GolemKey(row.golem_id)] = _grant(row)
    names = await _rows(session, ShortNameRow, *_narrowed(ShortNameRow.user_id, only))
    short_names = {(row.user_id, row.name): row.owner for row in names}
    return Directory(users=users, keys=keys, grants=grants, short_names=short_names)


async def _read_golems(
    session: AsyncSession,
    sealer: Sealer,
    rows: Sequence[GolemRow],
    users: dict[int, User],
    only: GolemKey | None = None,
    owner_id: int | None = None,
) -> dict[GolemKey, RegisteredGolem]:
    """Join the rows of every Golem, or `only` one of this owner's, to their routes and sign-ins."""
    sign_ins = _by_token(await _rows(session, SignInRow, *_narrowed(SignInRow.owner_id, owner_id)))
    routes: defaultdict[int, list[Route]] = defaultdict(list)
    for route in await _rows(session, RouteRow, *_narrowed(RouteRow.golem_id, only)):
        routes[route.golem_id].append(route_of(route, sealer))
    return {
        GolemKey(row.id): _registered(row, users[row.owner_id], sealer, sign_ins, routes.get(row.id, ()))
        for row in rows
    }


def _narrowed(column: InstrumentedAttribute[int], only: int | None) -> list[ColumnElement[bool]]:
    return [] if only is None else [column == only]


async def _rows(session: AsyncSession, table: type[R], *conditions: ColumnElement[bool]) -> Sequence[R]:
    """Return a table's rows by key, as plain tuples with its column names."""
    columns = table.__table__
    return await fetch_all(session, select(columns).where(*conditions).order_by(*columns.primary_key))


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
