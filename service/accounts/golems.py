"""Registering Golems, and keeping their addresses, tokens and identities true."""

import time
from collections.abc import Awaitable, Callable, Collection, Sequence

from sqlalchemy import delete, func, select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.roles import Role
from golem.view import GolemKey
from service.accounts import audit
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.directory import (
    ACCOUNTS,
    IDENTITY,
    ONE_GOLEM,
    ONE_USER,
    RegisteredGolem,
    topic_and_subjects,
)
from service.accounts.names import check_name
from service.accounts.removal import hide_golems, purge_removed
from service.accounts.route import MAIN
from service.accounts.short_names import claim_names
from service.base.errors import BardoError, NotFound
from service.net.route_address import origin, read_address
from service.store.changes import publish, publish_each
from service.store.keys.sealed_places import token_place
from service.store.tables.accounts import IS_REMOVED, REMOVED_MARK, GolemRow
from service.store.tables.routes import RouteRow

MAX_TAGS = 8

# Writes what belongs with a Golem's row, in the same transaction.
Beside = Callable[[AsyncSession, GolemRow], Awaitable[None]]


async def add_golem(
    core: Core,
    owner: Caller,
    name: str,
    url: str,
    token: str | None = None,
    *,
    simulated: bool = False,
    parent: GolemKey | None = None,
    guarded: bool | None = None,
    beside: Beside | None = None,
) -> RegisteredGolem:
    """Register a Golem. `guarded` is for an address that the owner did not supply."""
    core.access.require_full_key(owner)
    row = GolemRow(
        owner_id=owner.user_id,
        name=check_name(name, "Golem"),
        url=read_address(url).text,
        simulated=simulated,
        guarded=not owner.local if guarded is None else guarded,
        parent_id=parent,
        created_at=time.time(),
    )
    async with core.changes.transaction() as session:
        owned = select(func.count()).where(GolemRow.owner_id == owner.user_id, ~IS_REMOVED)
        if await session.scalar(owned.where(GolemRow.name == name)):
            raise BardoError(f"{owner.name} already has a Golem called {name}. Change it with `golem set`.")
        if (await session.scalar(owned) or 0) >= (limit := core.settings.max_golems_per_user):
            raise BardoError(f"A user has at most {limit} Golems. Remove one, or raise max_golems_per_user.")
        session.add(row)
        await session.flush()
        seal_token(core, row, token)
        if beside:
            await beside(session, row)
        _audit(session, owner, "golem.add", f"{owner.name}/{name}", row, row.url)
        await publish(session, *_change_of([row.id], beside))
    return core.access.golems[GolemKey(row.id)]


async def change_golem(
    core: Core,
    caller: Caller,
    key: GolemKey,
    *,
    url: str | None = None,
    token: str | None = None,
    beside: Beside | None = None,
) -> RegisteredGolem:
    """Change a Golem's address or token. A new origin discards the token, which was for the old one."""
    golem = core.access.check(caller, key, Role.OWNER)
    async with core.changes.writing(*_change_of([key], beside)) as session:
        row = await golem_row(session, key)
        done = []
        if url is not None and (url := read_address(url).text) != row.url:
            # Its old address takes a tunnel's keys with it, and the new one is no longer a spare.
            gone = (RouteRow.number == MAIN) | (RouteRow.address == url)
            await session.execute(delete(RouteRow).where(RouteRow.golem_id == key, gone))
            done.append(f"address {row.url} to {url}")
            if origin(url) != origin(row.url) and row.sealed_token:
                seal_token(core, row, None)
                done.append("token discarded")
            row.url, row.guarded = url, not caller.local
        if token is not None:
            seal_token(core, row, token)
            done.append("new token")
        if beside:
            await beside(session, row)
        _audit(session, caller, "golem.set", golem.full_name, row, "; ".join(done) or "no change")
    return core.access.golems[key]


async def rename_golem(core: Core, caller: Caller, key: GolemKey, name: str) -> RegisteredGolem:
    golem = core.access.check(caller, key, Role.OWNER)
    check_name(name, "Golem")
    async with core.changes.writing(ONE_GOLEM, key) as session:
        others = select(GolemRow.id).where(GolemRow.owner_id == golem.owner_id, GolemRow.id != key)
        if await session.scalar(others.where(GolemRow.name == name)):
            raise BardoError(f"{golem.owner} already has a Golem called {name}. Choose another name.")
        row = await golem_row(session, key)
        row.name = name
        directory = core.access.directory
        grantees = [user for user, held in directory.grants.items() if key in held and user != golem.owner_id]
        for user_id in grantees:
            await claim_names(session, directory, user_id, [(golem.owner, name)])
        await publish_each(session, *topic_and_subjects(ONE_USER, grantees))
        _audit(session, caller, "golem.rename", golem.full_name, row, f"{golem.name} to {name}")
    return core.access.golems[key]


async def tag_golems(
    core: Core,
    caller: Caller,
    keys: Sequence[GolemKey],
    add: Collection[str] = (),
    remove: Collection[str] = (),
) -> list[RegisteredGolem]:
    """Change the tags of all the Golems, or of none."""
    golems = [core.access.check(caller, key, Role.OWNER) for key in keys]
    added = {check_name(tag, "tag") for tag in add}
    async with core.changes.writing(*_change_of(keys)) as session:
        for golem in golems:
            row = await golem_row(session, golem.key)
            tags = sorted({*(row.tags or "").split(), *added} - set(remove))
            if len(tags) > MAX_TAGS:
                raise BardoError(
                    f"A Golem has at most {MAX_TAGS} tags. Take one off {golem.name} with `golem untag`."
                )
            row.tags = " ".join(tags) or None
            _audit(session, caller, "golem.tag", golem.full_name, row, row.tags or "no tags")
    return [core.access.golems[key] for key in keys]


async def remove_golem(core: Core, caller: Caller, key: GolemKey) -> None:
    golem = core.access.check(caller, key, Role.OWNER)
    async with core.changes.writing(ONE_GOLEM, key) as session:
        _audit(session, caller, "golem.remove", golem.full_name, await golem_row(session, key), golem.url)
        await hide_golems(session, [key])
    await purge_removed(core.database)


async def note_identity(core: Core, key: GolemKey, reported: str) -> None:
    """Record the id in a snapshot. The first is trusted; another blocks commands."""
    golem = core.access.golems.get(key)
    if golem is None or reported == (golem.changed_id or golem.golem_id):
        return
    async with core.changes.writing(IDENTITY, key) as session:
        row = await session.get(GolemRow, key)
        if row is None:
            return
        if row.golem_id in (None, reported):
            row.golem_id, row.changed_id = reported, None
            return
        if row.changed_id is None:  # once, so that a Golem that keeps changing cannot fill the log
            _audit(session, None, "golem.changed", golem.full_name, row, f"{row.golem_id} to {reported}")
        row.changed_id = reported


async def confirm_identity(core: Core, caller: Caller, key: GolemKey) -> RegisteredGolem:
    golem = core.access.check(caller, key, Role.OWNER)
    async with core.changes.writing(ONE_GOLEM, key) as session:
        row = await golem_row(session, key)
        if row.changed_id is not None:
            _audit(
                session, caller, "golem.confirm", golem.full_name, row, f"{row.golem_id} to {row.changed_id}"
            )
            row.golem_id, row.changed_id = row.changed_id, None
    return core.access.golems[key]


async def golem_row(session: AsyncSession, key: GolemKey) -> GolemRow:
    row = await session.get(GolemRow, key)
    if row is None or row.name.startswith(REMOVED_MARK):
        raise NotFound("That Golem has just been removed.")
    return row


def seal_token(core: Core, row: GolemRow, token: str | None) -> None:
    sealer = core.keyring.sealer
    row.sealed_token = sealer.seal(token, token_place(row)) if token else None
    row.sealing_key_id = sealer.key_id if token else None


def _change_of(keys: Sequence[int], beside: Beside | None = None) -> tuple[str, int | None]:
    """Return the topic and subject to announce. What is written beside a Golem may bear on others."""
    return (ONE_GOLEM, keys[0]) if len(keys) == 1 and not beside else (ACCOUNTS, None)


def _audit(
    session: AsyncSession, actor: Caller | None, action: str, name: str, row: GolemRow, detail: str
) -> None:
    audit.record(session, actor, action, name, detail, user_id=row.owner_id, golem_id=row.id)
