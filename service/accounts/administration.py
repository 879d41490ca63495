"""An admin's changes to a whole account: its rank, and its end."""

from sqlalchemy import delete, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from service.accounts import audit
from service.accounts.caller import Caller, User
from service.accounts.core import Core
from service.accounts.directory import ACCOUNTS, ONE_USER
from service.accounts.names import listed
from service.accounts.removal import disown_removed, hide_golems, purge_removed
from service.accounts.users import require_admin
from service.base.errors import BardoError
from service.store.tables.accounts import IS_REMOVED, GolemRow, GrantRow, ShortNameRow, UserRow
from service.store.tables.doors import InvitationRow


async def set_admin(core: Core, actor: Caller | None, user: User, *, admin: bool) -> None:
    _require_another_admin(core, actor, user)
    async with core.changes.writing(ONE_USER, user.id) as session:
        await session.execute(update(UserRow).where(UserRow.id == user.id).values(admin=admin))
        if not admin:
            await session.execute(delete(InvitationRow).where(InvitationRow.inviter_id == user.id))
        audit.record(session, actor, "user.promote" if admin else "user.demote", user.name, user_id=user.id)


async def remove_user(
    core: Core, actor: Caller | None, user: User, *, heir: User | None = None, with_golems: bool = False
) -> list[str]:
    """Remove a user. Returns the names of the Golems that were handed over or forgotten."""
    _require_another_admin(core, actor, user)
    if heir == user:
        raise BardoError(f"{user.name} is the one who leaves. Name another user with --golems-to.")
    async with core.changes.writing(ACCOUNTS) as session:
        golems = list(
            await session.scalars(select(GolemRow).where(GolemRow.owner_id == user.id, ~IS_REMOVED))
        )
        names = sorted(golem.name for golem in golems)
        if golems and heir is None and not with_golems:
            raise BardoError(
                f"{user.name} owns {listed(names)}. Hand them over with --golems-to USER, or forget them "
                "and their history with --with-golems. The Golems themselves run on either way."
            )
        if heir:
            await _hand_over(session, actor, golems, user, heir)
        else:
            for golem in golems:
                subject = f"{user.name}/{golem.name}"
                audit.record(session, actor, "golem.remove", subject, golem.url, golem_id=golem.id)
            await hide_golems(session, [golem.id for golem in golems])
        await disown_removed(session, user.id)
        await session.execute(delete(UserRow).where(UserRow.id == user.id))
        audit.record(session, actor, "user.remove", user.name, user_id=user.id)
    await purge_removed(core.database)
    return names


async def _hand_over(
    session: AsyncSession, actor: Caller | None, golems: list[GolemRow], user: User, heir: User
) -> None:
    taken = set(await session.scalars(select(GolemRow.name).where(GolemRow.owner_id == heir.id)))
    if clashes := sorted(golem.name for golem in golems if golem.name in taken):
        raise BardoError(f"{heir.name} already has {listed(clashes)}. They can rename theirs first.")
    for golem in golems:
        golem.owner_id = heir.id
        meant = (ShortNameRow.name == golem.name) & (ShortNameRow.owner == user.name)
        await session.execute(update(ShortNameRow).where(meant).values(owner=heir.name))
        await session.execute(
            delete(GrantRow).where(GrantRow.golem_id == golem.id, GrantRow.user_id == heir.id)
        )
        subject, detail = f"{heir.name}/{golem.name}", f"from {user.name}"
        audit.record(session, actor, "golem.transfer", subject, detail, user_id=heir.id, golem_id=golem.id)


def _require_another_admin(core: Core, actor: Caller | None, user: User) -> None:
    """Refuse to remove the last admin, which would lock everyone out over SSH."""
    require_admin(core, actor)
    if actor and actor.user_id == user.id:
        raise BardoError(
            "You cannot do that to your own account. Ask another admin, or run it on the server."
        )
