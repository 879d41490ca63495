"""Fixes what a bare name means to each user, so that nothing another user does can change it.

The first Golem of that name to be shared with them keeps it, also once it is gone or renamed. One that comes
later is `OWNER/NAME`. Their own Golem always comes first.
"""

from collections.abc import Iterable

from sqlalchemy import delete
from sqlalchemy.ext.asyncio import AsyncSession

from service.accounts.directory import Directory, RegisteredGolem
from service.store.tables.accounts import ShortNameRow


async def claim_names(
    session: AsyncSession, directory: Directory, user_id: int, newcomers: Iterable[tuple[str, str]]
) -> None:
    """Gives each bare name to its newcomer, an owner and a name, unless it already means something."""
    owners: dict[str, set[str]] = {}
    for key in directory.grants.get(user_id, ()):
        owners.setdefault(directory.golems[key].name, set()).add(directory.golems[key].owner)
    user = directory.users[user_id].name
    for owner, name in newcomers:
        known = owners.setdefault(name, {owner})
        if (user in known or len(known) == 1) and not await session.get(ShortNameRow, (user_id, name)):
            session.add(ShortNameRow(user_id=user_id, name=name, owner=user if user in known else min(known)))
            await session.flush()


async def release_name(session: AsyncSession, user_id: int, golem: RegisteredGolem) -> None:
    """Frees a bare name, when the user has given that Golem up themselves."""
    names = ShortNameRow
    await session.execute(
        delete(names).where(names.user_id == user_id, names.name == golem.name, names.owner == golem.owner)
    )
