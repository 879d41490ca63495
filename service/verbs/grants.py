"""grant add, list, remove; handover"""

from golem.roles import Role
from service.accounts.grants import set_grant, set_grants
from service.alerts.escalation import unreachable
from service.base.errors import BardoError, NotFound, UsageError
from service.verbs.alerts import alert_cache_of
from service.verbs.call import Call
from service.verbs.keys import RoleName
from service.verbs.selection import chosen, chosen_to_change
from service.verbs.times import caller_time


async def add(
    call: Call,
    golem: tuple[str, ...],
    grantee: str,
    role: RoleName,
    /,
    *,
    all: bool = False,
    tag: str | None = None,
    until: str | None = None,
) -> None:
    """Share Golems that you own, or change someone's role on them: on all of them, or on none.

    Parameters
    ----------
    role
        viewer watches; responder also halts, wakes and cancels; steerer also sends free text, which can
        move money; owner may do everything.
    all
        Every Golem that you own now.
    until
        When it ends, in your zone: 8h, 2w, 18:00, 2030-01-31 (that whole day) or 2030-01-31T18:00.
    """
    found = chosen_to_change(call, golem, tag, all, Role.OWNER)
    user = call.core.access.user(grantee)
    times = await caller_time(call)
    expires_at = None if until is None else times.deadline(until)
    ending = f" until {times.stamp(expires_at)}" if expires_at else ""
    await set_grants(call.core, call.caller, [one.key for one in found], user, Role[role.upper()], expires_at)
    names = golem if len(golem) == 1 else [call.core.access.name_for(call.caller, one.key) for one in found]
    grants = [{"golem": name, "user": user.name, "role": role, "expires_at": expires_at} for name in names]
    lines = [f"{user.name} is {role} of {one.full_name}{ending}." for one in found]
    await call.answer({"grant": grants[0], "grants": grants}, "\n".join(lines))


async def handover(
    call: Call,
    grantee: str,
    role: RoleName,
    /,
    *golem: str,
    until: str,
    all: bool = False,
    tag: str | None = None,
) -> None:
    """Give someone a role on several Golems until a date: on all of them, or on none. You keep yours.

    Any grant that they had is back when it ends. `grant add` ends it early, and `grant remove` ends both.
    It warns if they have no tested channel.

    Parameters
    ----------
    role
        viewer, responder (also halts, wakes and cancels), steerer (also free text) or owner.
    until
        When it ends, in your zone: 8h, 2w, 18:00, 2030-01-31 (that whole day) or 2030-01-31T18:00.
    all
        Every Golem that you own.
    """
    if (all or tag is not None) == bool(golem):
        raise UsageError("Name the Golems to hand over, or say --all or --tag, but not both.")
    times = await caller_time(call)
    access, wanted, expires_at = call.core.access, Role[role.upper()], times.deadline(until)
    access.require_full_key(call.caller)
    user = access.user(grantee)
    named = [access.resolve(call.caller, name, Role.OWNER) for name in golem]
    golems = {one.key: one for one in named or chosen(call, None, tag, Role.OWNER)}
    if not golems:
        raise BardoError("You own no such Golem, and only an owner can hand one over.")
    held = access.directory.grants.get(user.id, {})
    prior = {
        key: old for key in golems if key in held and (old := held[key].standing) and old.end > expires_at
    }
    given = [key for key in golems if key not in prior or prior[key].role < wanted]
    # A handover that has become needless still replaces the one before it.
    await set_grants(
        call.core,
        call.caller,
        [key for key in golems if key in given or held[key].is_handover],
        user,
        wanted,
        expires_at,
        handover=True,
    )
    lines, grants = [], []
    for key, one in golems.items():
        has, end = (wanted, expires_at) if key in given else (prior[key].role, prior[key].expires_at)
        grants.append(
            {"golem": one.name, "owner": one.owner, "user": user.name, "role": has.label, "expires_at": end}
        )
        note = f"until {times.stamp(end)}" if end else "with no end"
        if key not in given:
            note = f"already, {note}"
        elif key in prior:
            note += f", and then {prior[key].role.label} as before"
        lines.append(f"{user.name} is {has.label} of {one.full_name} {note}.")
    warning = unreachable(await alert_cache_of(call), user)
    await call.answer({"grants": grants, "warning": warning}, "\n".join(lines))
    if warning and not call.json:
        await call.warn(f"Warning: {warning}.")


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
        for key in grants
        if key in keys and user_id != access.golems[key].owner_id and (grant := access.grant(user_id, key))
    )
    times = await caller_time(call)
    text = call.table(["golem", "user", "role", "until"], [[*one[:3], times.stamp(one[3])] for one in found])
    await call.answer(
        {"grants": [dict(zip(("golem", "user", "role", "expires_at"), one, strict=True)) for one in found]},
        text if found else "Nothing is shared. Share a Golem with `grant add GOLEM USER ROLE`.",
    )


async def remove(call: Call, golem: str, grantee: str, /) -> None:
    """Take a grant away, also from sessions that are open. Anyone may give up their own."""
    access = call.core.access
    found = access.resolve(call.caller, golem, Role.VIEWER if grantee == call.caller.name else Role.OWNER)
    user = access.user(grantee)
    if (held := access.directory.grants.get(user.id, {}).get(found.key)) is None:
        raise NotFound(f"{user.name} has no grant on {golem}. `grant list` shows who has.")
    await set_grant(call.core, call.caller, found.key, user, None)
    said = f"{user.name} no longer reaches {golem}."
    if held.prior:
        said += f" Their grant as {held.prior.role.label}, from before the handover, went too."
    await call.answer({"removed": {"golem": golem, "user": user.name}}, said)
