"""Invitations. A code works once, and only its hash is stored."""

import re
import secrets
import time

from sqlalchemy import delete, func, select

from golem.roles import Role
from service.accounts import audit
from service.accounts.caller import Caller, User
from service.accounts.core import Core
from service.accounts.directory import ONE_USER
from service.accounts.keyfiles import PublicKey
from service.accounts.names import check_name
from service.accounts.users import create_user, give_key, require_admin, store_key
from service.base.errors import BardoError, NotFound, UsageError
from service.secrets.sealing import digest
from service.store.changes import publish
from service.store.maintenance import CONSOLE
from service.store.tables.accounts import UserRow
from service.store.tables.doors import InvitationRow

JOIN = "join"  # the login name under which an unknown key may redeem a code
MAX_INVITATIONS = 1000
MAX_INVITATION_DAYS = 30

_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # Crockford's, which survives being read aloud
_CODE_CHARS = 16  # 80 bits
_LOOKALIKES = str.maketrans("OIL", "011")


class NoSuchInvitation(NotFound):
    def __init__(self) -> None:
        super().__init__("That code is wrong, used or expired. Check it, or ask the admin for another.")


def read_code(typed: str) -> str | None:
    """Read a typed code in any case, with whatever dashes, spaces and quotes a chat program added."""
    code = re.sub(r"\W", "", typed[:100]).upper().translate(_LOOKALIKES)
    return code if len(code) == _CODE_CHARS and set(code) <= set(_ALPHABET) else None


async def invite(
    core: Core, actor: Caller | None, name: str, expires_at: float, *, admin: bool, new_key: bool
) -> str:
    """Make an invitation and return its code. It replaces any earlier one for that name."""
    require_admin(core, actor)
    check_name(name, "user")
    now = time.time()
    if expires_at > now + MAX_INVITATION_DAYS * 86_400:
        raise UsageError(f"An invitation lasts at most {MAX_INVITATION_DAYS} days. Give an earlier --until.")
    if new_key and actor and actor.name == name:
        raise UsageError("To give yourself another key, use `key add`.")
    code = "".join(secrets.choice(_ALPHABET) for _ in range(_CODE_CHARS))
    user_id = core.access.user(name).id if new_key else None
    async with core.database.write() as session:
        if not new_key and await session.scalar(select(UserRow.id).where(UserRow.name == name)):
            raise BardoError(f"There is already a user called {name}. If they lost their key, add --new-key.")
        spent = (InvitationRow.expires_at <= now) | (InvitationRow.name == name)
        await session.execute(delete(InvitationRow).where(spent))
        if (await session.scalar(select(func.count()).select_from(InvitationRow)) or 0) >= MAX_INVITATIONS:
            raise BardoError(f"{MAX_INVITATIONS:,} invitations are open, which is the limit. Remove some.")
        session.add(
            InvitationRow(
                name=name,
                code_hash=digest(code),
                admin=admin,
                user_id=user_id,
                inviter_id=actor.user_id if actor else None,
                inviter=actor.name if actor else CONSOLE,
                expires_at=expires_at,
            )
        )
        detail = "a new key" if new_key else "admin" if admin else ""
        audit.record(session, actor, "invite.add", name, detail, user_id=user_id)
    return "-".join(re.findall("....", code))


async def open_invitations(core: Core) -> list[InvitationRow]:
    query = select(InvitationRow).where(InvitationRow.expires_at > time.time()).order_by(InvitationRow.name)
    async with core.database.read() as session:
        return list(await session.scalars(query))


async def withdraw(core: Core, actor: Caller | None, name: str) -> None:
    require_admin(core, actor)
    async with core.database.write() as session:
        row = await session.get(InvitationRow, name)
        if row is None:
            raise NotFound(f"There is no invitation for {name[:40]}. `invite list` shows the open ones.")
        await session.delete(row)
        audit.record(session, actor, "invite.remove", name, user_id=row.user_id)


async def redeem(core: Core, code: str, key: PublicKey, address: str) -> Caller:
    """Spend an invitation on the newcomer's key. A failure leaves the invitation as it was."""
    query = select(InvitationRow).where(
        InvitationRow.code_hash == digest(code), InvitationRow.expires_at > time.time()
    )
    async with core.database.read() as session:  # a wrong guess never takes the writer's turn
        if await session.scalar(query) is None:
            raise NoSuchInvitation
    async with core.changes.transaction() as session:
        row = await session.scalar(query.with_for_update())
        if row is None:
            raise NoSuchInvitation
        await session.delete(row)
        inviter = None if row.inviter_id is None else Caller(user_id=row.inviter_id, name=row.inviter)
        if row.user_id is None:
            user = await create_user(session, inviter, row.name, admin=row.admin)
        else:
            user = User(id=row.user_id, name=row.name, admin=False)
        add = store_key if row.user_id is None else give_key
        result = await add(core, session, inviter, user, key, Role.OWNER)
        if result.reason:
            raise BardoError(f"The invitation still stands, but {result.reason}.")
        caller = Caller(user_id=user.id, name=user.name, fingerprint=key.fingerprint, address=address)
        audit.record(session, caller, "invite.redeem", user.name, f"from {row.inviter}", user_id=user.id)
        await publish(session, ONE_USER, user.id)
    return caller
