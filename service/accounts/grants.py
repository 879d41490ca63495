"""Sharing a Golem."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import delete

from golem.roles import Role
from golem.view import GolemKey
from service.accounts import audit
from service.accounts.caller import Caller, User
from service.accounts.core import Core
from service.accounts.directory import ONE_USER, RegisteredGolem
from service.accounts.names import listed
from service.accounts.sessions import tell_user
from service.accounts.short_names import claim_names, release_name
from service.base.errors import BardoError
from service.store.tables.accounts import GrantRow


async def set_grant(
    core: Core, caller: Caller, key: GolemKey, user: User, role: Role | None, expires_at: float | None = None
) -> None:
    """Replaces the user's grant on the Golem; no role takes it away."""
    await set_grants(core, caller, [key], user, role, expires_at)


async def set_grants(
    core: Core,
    caller: Caller,
    keys: Sequence[GolemKey],
    user: User,
    role: Role | None,
    expires_at: float | None,
    *,
    handover: bool = False,
) -> None:
    """Grant a role on all of the Golems or on none. After a handover, the earlier grant is back."""
    core.access.require_full_key(caller)
    golems = [_shareable(core, caller, key, user, role, expires_at) for key in keys]
    detail = f"{user.name} as {role.label}" if role else user.name
    if expires_at:
        detail += f" until {_date(expires_at)}"
    action = "grant.add" if role else "grant.remove"
    async with core.changes.writing(ONE_USER, user.id) as session:
        directory = core.access.directory
        held = directory.grants.get(user.id, {})
        if role and golems:
            await claim_names(session, directory, user.id, [(one.owner, one.name) for one in golems])
            await tell_user(session, user.id, f"grant.{caller.name}", _news(caller, golems, role, expires_at))
        await session.execute(
            delete(GrantRow).where(GrantRow.golem_id.in_(keys), GrantRow.user_id == user.id)
        )
        for one in golems:
            if role:
                row = GrantRow(golem_id=one.key, user_id=user.id, role=int(role), expires_at=expires_at)
                if handover:
                    prior = held[one.key].standing if one.key in held else None
                    row.prior_role, row.prior_expires_at = (
                        (int(prior.role), prior.expires_at) if prior else (0, None)
                    )
                session.add(row)
            elif user.id == caller.user_id:
                await release_name(session, user.id, one)
            audit.record(
                session, caller, action, one.full_name, detail, user_id=one.owner_id, golem_id=one.key
            )


def _shareable(
    core: Core, caller: Caller, key: GolemKey, user: User, role: Role | None, expires_at: float | None
) -> RegisteredGolem:
    leaving = user.id == caller.user_id and role is None
    golem = core.access.check(caller, key, Role.VIEWER if leaving else Role.OWNER)
    if user.id == golem.owner_id:
        raise BardoError(f"{user.name} registered {golem.name}, and is always its owner.")
    if user.id == caller.user_id and role is not None:
        raise BardoError(f"Nobody sets their own grant. Ask {golem.owner}.")
    own_end = (own := core.access.grant(caller.user_id, key)) and own.expires_at
    if role and own_end and (expires_at or math.inf) > own_end:
        raise BardoError(
            f"Your own grant on {golem.full_name} ends {_date(own_end)}. Give an earlier --until."
        )
    return golem


def _news(caller: Caller, golems: list[RegisteredGolem], role: Role, expires_at: float | None) -> str:
    names = listed([one.full_name for one in golems])
    ending = f" until {_date(expires_at)}" if expires_at else ""
    return f"{caller.name} made you {role.label} of {names}{ending}. `grant remove` gives that up."


def _date(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC"
