"""grant add, list, remove"""

import re
import time
from datetime import UTC, datetime

from golem.roles import Role
from service.accounts.grants import set_grant
from service.errors import NotFound, UsageError
from service.verbs.call import Call
from service.verbs.keys import RoleName
from service.verbs.output import stamp

_UNITS = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}


async def add(call: Call, golem: str, grantee: str, role: RoleName, /, *, until: str | None = None) -> None:
    """Share a Golem that you own, or change someone's role on it.

    Parameters
    ----------
    golem
        NAME, or OWNER/NAME.
    grantee
        A user's name.
    role
        viewer watches; responder also halts, wakes and cancels; steerer also sends free text, which can
        move money; owner may do everything.
    until
        When it ends: 8h, 3d, 2w, or a date and time such as 2030-01-31T18:00 (UTC unless it has an offset).
    """
    found = call.core.access.resolve(call.caller, golem, Role.OWNER)
    user = call.core.access.user(grantee)
    expires_at = None if until is None else _moment(until)
    await set_grant(call.core, call.caller, found.key, user, Role[role.upper()], expires_at)
    await call.answer(
        {"grant": {"golem": golem, "user": user.name, "role": role, "expires_at": expires_at}},
        f"{user.name} is {role} of {found.full_name}{f' until {stamp(expires_at)}' if expires_at else ''}.",
    )


async def show(call: Call, golem: str | None = None, /) -> None:
    """List who else reaches the Golems that you own.

    Parameters
    ----------
    golem
        Only this one.
    """
    access, caller = call.core.access, call.caller
    owned = {listing.key for listing in access.roster(caller) if listing.role is Role.OWNER}
    keys = {access.resolve(caller, golem, Role.OWNER).key} if golem else owned
    found = sorted(
        (
            access.name_for(caller, key),
            access.directory.users[user_id].name,
            grant.role.label,
            grant.expires_at,
        )
        for user_id, grants in access.directory.grants.items()
        for key, grant in grants.items()
        if key in keys and user_id != access.golems[key].owner_id
        if grant.expires_at is None or grant.expires_at > time.time()
    )
    text = call.table(["golem", "user", "role", "until"], [[*one[:3], stamp(one[3])] for one in found])
    await call.answer(
        {"grants": [dict(zip(("golem", "user", "role", "expires_at"), one, strict=True)) for one in found]},
        text if found else "Nothing is shared. Share a Golem with `grant add GOLEM USER ROLE`.",
    )


async def remove(call: Call, golem: str, grantee: str, /) -> None:
    """Take a grant away, also from sessions that are open. Anyone may give up their own.

    Parameters
    ----------
    golem
        NAME, or OWNER/NAME.
    grantee
        A user's name.
    """
    access = call.core.access
    found = access.resolve(call.caller, golem, Role.VIEWER if grantee == call.caller.name else Role.OWNER)
    user = access.user(grantee)
    if found.key not in access.directory.grants.get(user.id, {}):
        raise NotFound(f"{user.name} has no grant on {golem}. `grant list` shows who has.")
    await set_grant(call.core, call.caller, found.key, user, None)
    await call.answer(
        {"removed": {"golem": golem, "user": user.name}}, f"{user.name} no longer reaches {golem}."
    )


def _moment(text: str) -> float:
    try:
        if span := re.fullmatch(r"(\d{1,4})([mhdw])", text):
            at = time.time() + int(span[1]) * _UNITS[span[2]]
        else:
            moment = datetime.fromisoformat(text)
            at = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).timestamp()
    except (ValueError, OverflowError):
        raise UsageError("--until is a span such as 8h or 3d, or a time such as 2030-01-31T18:00.") from None
    if at <= time.time():
        raise UsageError("--until is already past. Give a later time.")
    return at
