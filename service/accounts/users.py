"""Users and their keys."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.roles import Role
from service.accounts import audit
from service.accounts.caller import Caller, User
from service.accounts.core import Core
from service.accounts.directory import ONE_USER
from service.accounts.keyfiles import BadKey, PublicKey
from service.accounts.names import check_name
from service.accounts.user_data import NOTES, NOTICE
from service.base.errors import BardoError, Forbidden, NotFound
from service.store.changes import publish
from service.store.maintenance import CONSOLE
from service.store.tables.accounts import KeyRow, NoteRow, UserRow

# A note named so, plus a fingerprint, tells its user of a key that someone else added.
KEY_NOTICE = f"{NOTICE}key."


@dataclass(frozen=True)
class KeyResult:
    key: PublicKey | BadKey
    outcome: Literal["added", "present", "refused"]
    reason: str | None = None


def require_admin(core: Core, actor: Caller | None) -> None:
    """Refuse anyone but an admin. No actor means the server's own command line."""
    if actor and not core.access.is_admin(actor):
        raise Forbidden("Only an admin may do that, with a key that has no limit. Ask one.")


def require_control_of(core: Core, actor: Caller | None, user: User) -> None:
    if actor and actor.user_id == user.id:
        core.access.require_full_key(actor)
    else:
        require_admin(core, actor)


async def add_user(
    core: Core, actor: Caller | None, name: str, keys: Sequence[PublicKey | BadKey], *, admin: bool = False
) -> list[KeyResult]:
    """Add a user. Given keys, the user is made only if at least one of them is good."""
    require_admin(core, actor)
    check_name(name, "user")
    async with core.changes.transaction() as session:
        user = await create_user(session, actor, name, admin=admin)
        await publish(session, ONE_USER, user.id)
        results = [await store_key(core, session, actor, user, key, Role.OWNER) for key in keys]
        if keys and not any(result.outcome == "added" for result in results):
            await session.rollback()
    return results


async def create_user(session: AsyncSession, actor: Caller | None, name: str, *, admin: bool) -> User:
    if await session.scalar(select(UserRow.id).where(UserRow.name == name)):
        raise BardoError(
            f"There is already a user called {name}. Give them a key with `key add --user {name}`."
        )
    row = UserRow(name=name, admin=admin, created_at=time.time())
    session.add(row)
    await session.flush()
    audit.record(session, actor, "user.add", name, "admin" if admin else "", user_id=row.id)
    return User(id=row.id, name=name, admin=admin)


async def add_keys(
    core: Core,
    actor: Caller | None,
    user: User,
    keys: Sequence[PublicKey | BadKey],
    ceiling: Role = Role.OWNER,
) -> list[KeyResult]:
    require_control_of(core, actor, user)
    async with core.changes.writing(ONE_USER, user.id) as session:
        return [await give_key(core, session, actor, user, key, ceiling) for key in keys]


async def give_key(
    core: Core,
    session: AsyncSession,
    actor: Caller | None,
    user: User,
    key: PublicKey | BadKey,
    ceiling: Role,
) -> KeyResult:
    """Add a key to an existing account, and tell its user unless it is their own doing."""
    own = actor is not None and actor.user_id == user.id
    if own and actor and actor.certificate:
        return KeyResult(
            key, "refused", "a key would outlast the certificate that you came in with. Ask an admin"
        )
    result = await store_key(core, session, actor, user, key, ceiling)
    if not own and result.outcome == "added" and isinstance(key, PublicKey):
        await session.merge(_notice(actor, user, key))
        await publish(session, NOTES, user.id)
    return result


async def list_keys(core: Core, user: User) -> list[KeyRow]:
    async with core.database.read() as session:
        return list(
            await session.scalars(select(KeyRow).where(KeyRow.user_id == user.id).order_by(KeyRow.created_at))
        )


async def remove_key(core: Core, actor: Caller | None, user: User, fingerprint: str) -> None:
    require_control_of(core, actor, user)
    async with core.changes.writing(ONE_USER, user.id) as session:
        rows = list(await session.scalars(select(KeyRow).where(KeyRow.user_id == user.id)))
        row = next((row for row in rows if row.fingerprint == fingerprint), None)
        if row is None:
            raise NotFound(f"{user.name} has no key {fingerprint}. `key list` shows the fingerprints.")
        full_keys = [other for other in rows if other.ceiling == Role.OWNER]
        if actor and actor.user_id == user.id and full_keys == [row]:
            raise BardoError("Removing your last full key would lock you out. Add another first.")
        await session.delete(row)
        audit.record(session, actor, "key.remove", user.name, fingerprint, user_id=user.id)


async def take_notices(core: Core, caller: Caller) -> list[str]:
    """Return and clear the user's waiting notices, but for those about the key or authority in use."""
    if caller.local or core.access.ceiling(caller) is not Role.OWNER:
        return []
    notes = await core.notes.load(caller.user_id)
    own = KEY_NOTICE + (caller.certificate.authority if caller.certificate else caller.fingerprint or "")
    notices = {name: text for name, text in notes.items() if name.startswith(NOTICE) and name != own}
    for name in notices:
        core.notes.remember(caller.user_id, name, None)
    return list(notices.values())


def _notice(actor: Caller | None, user: User, key: PublicKey) -> NoteRow:
    who = actor.name if actor else "The server's operator"
    return NoteRow(
        user_id=user.id,
        name=KEY_NOTICE + key.fingerprint,
        value=f"{who} added the key {key.fingerprint} to your account "
        f"on {datetime.now(UTC):%Y-%m-%d %H:%M} UTC. If it is not yours, remove it with `key remove`.",
    )


async def store_key(
    core: Core,
    session: AsyncSession,
    actor: Caller | None,
    user: User,
    key: PublicKey | BadKey,
    ceiling: Role,
) -> KeyResult:
    if isinstance(key, BadKey):
        return KeyResult(key, "refused", key.reason)
    if known := await session.get(KeyRow, key.fingerprint):
        if known.user_id != user.id:
            return KeyResult(key, "refused", "another user has this key. A key is one person: make a new one")
        if known.ceiling != ceiling:
            reason = f"this key is here with the role {Role(known.ceiling).label}. Remove it first"
            return KeyResult(key, "refused", reason)
        return KeyResult(key, "present")
    count = await session.scalar(select(func.count()).where(KeyRow.user_id == user.id)) or 0
    if count >= (limit := core.settings.max_keys_per_user):
        return KeyResult(
            key, "refused", f"a user has at most {limit} keys. Remove one, or raise max_keys_per_user"
        )
    session.add(
        KeyRow(
            fingerprint=key.fingerprint,
            user_id=user.id,
            public_key=key.text,
            comment=key.comment,
            ceiling=int(ceiling),
            added_by=actor.name if actor else CONSOLE,
            created_at=time.time(),
        )
    )
    audit.record(
        session, actor, "key.add", user.name, f"{key.fingerprint} as {ceiling.label}", user_id=user.id
    )
    return KeyResult(key, "added")
