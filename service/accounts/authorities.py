"""The SSH certificate authorities that this server trusts."""

import time
from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.roles import Role
from service.accounts import audit
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.directory import ACCOUNTS
from service.accounts.keyfiles import BadKey, PublicKey
from service.accounts.user_data import NOTES
from service.accounts.users import KEY_NOTICE, KeyResult, require_admin
from service.base.errors import BardoError, NotFound
from service.store.changes import publish
from service.store.maintenance import CONSOLE
from service.store.tables.accounts import NoteRow, UserRow
from service.store.tables.doors import AuthorityRow, RevokedKeyRow

MAX_AUTHORITIES = 20


async def trust(
    core: Core, actor: Caller | None, keys: Sequence[PublicKey | BadKey], ceiling: Role
) -> list[KeyResult]:
    require_admin(core, actor)
    results = []
    async with core.changes.writing(ACCOUNTS) as session:
        known = {row.fingerprint: row for row in await session.scalars(select(AuthorityRow))}
        for key in keys:
            if isinstance(key, BadKey):
                results.append(KeyResult(key, "refused", key.reason))
            elif (row := known.get(key.fingerprint)) and row.ceiling == ceiling:
                results.append(KeyResult(key, "present"))
            elif row is None and len(known) >= MAX_AUTHORITIES:
                reason = f"at most {MAX_AUTHORITIES} authorities are trusted. Remove one"
                results.append(KeyResult(key, "refused", reason))
            else:
                known[key.fingerprint] = await session.merge(_row(actor, key, ceiling))
                audit.record(session, actor, "ca.add", key.fingerprint, f"up to {ceiling.label}")
                await _tell_everyone(session, actor, key)
                results.append(KeyResult(key, "added"))
    return results


async def list_authorities(core: Core) -> list[AuthorityRow]:
    async with core.database.read() as session:
        return list(await session.scalars(select(AuthorityRow).order_by(AuthorityRow.created_at)))


async def distrust(core: Core, actor: Caller | None, fingerprint: str) -> None:
    require_admin(core, actor)
    if actor and actor.certificate and actor.certificate.authority == fingerprint:
        raise BardoError("That authority let you in. Remove it with a plain key, or on the server.")
    async with core.changes.writing(ACCOUNTS) as session:
        row = await session.get(AuthorityRow, fingerprint)
        if row is None:
            raise NotFound(f"No authority has the key {fingerprint}. `ca list` shows the fingerprints.")
        await session.delete(row)
        audit.record(session, actor, "ca.remove", fingerprint)


async def set_revoked(core: Core, actor: Caller | None, fingerprint: str, *, revoked: bool) -> None:
    require_admin(core, actor)
    async with core.changes.writing(ACCOUNTS) as session:
        row = await session.get(RevokedKeyRow, fingerprint)
        if revoked and row is None:
            session.add(RevokedKeyRow(fingerprint=fingerprint))
        elif not revoked:
            if row is None:
                raise NotFound(f"The key {fingerprint} is not revoked. `ca list` shows those that are.")
            await session.delete(row)
        audit.record(session, actor, "ca.revoke" if revoked else "ca.unrevoke", fingerprint)


async def _tell_everyone(session: AsyncSession, actor: Caller | None, key: PublicKey) -> None:
    """Notify every user, since an authority is as good as a key on every account."""
    name = KEY_NOTICE + key.fingerprint
    who = actor.name if actor else "The server's operator"
    text = f"{who} trusted the certificate authority {key.fingerprint}, which can sign in as any user."
    await session.execute(delete(NoteRow).where(NoteRow.name == name))
    others = await session.scalars(select(UserRow.id).where(UserRow.id != (actor.user_id if actor else 0)))
    session.add_all([NoteRow(user_id=user_id, name=name, value=text) for user_id in others])
    await publish(session, NOTES)


def _row(actor: Caller | None, key: PublicKey, ceiling: Role) -> AuthorityRow:
    return AuthorityRow(
        fingerprint=key.fingerprint,
        public_key=key.text,
        comment=key.comment,
        ceiling=int(ceiling),
        added_by=actor.name if actor else CONSOLE,
        created_at=time.time(),
    )
