"""invite add, list, remove"""

from service.accounts import invitations
from service.accounts.users import require_admin
from service.base.errors import UsageError
from service.base.ssh_address import ssh_host
from service.verbs.call import Call
from service.verbs.times import caller_time


async def add(
    call: Call, name: str, /, *, until: str = "3d", admin: bool = False, new_key: bool = False
) -> None:
    """Make a code with which one newcomer adds their own key, by logging in as `join`. It is shown only now.

    Whoever has the code can become this user, so send it privately. It replaces an earlier one for that name.

    Parameters
    ----------
    name
        The user that they will be.
    until
        When it expires: 8h, 3d, 18:00 or a date, in your zone and within 30 days. Default: 3d.
    admin
        They will be an admin.
    new_key
        For a user who exists and has lost their key. Their other keys stay.
    """
    require_admin(call.core, call.remote)
    if admin and new_key:
        raise UsageError("--new-key changes no rank. Leave --admin out, and use `user promote`.")
    times = await caller_time(call)
    expires_at = times.deadline(until)
    code = await invitations.invite(call.core, call.remote, name, expires_at, admin=admin, new_key=new_key)
    command = f"ssh {ssh_host(call.core.settings, invitations.JOIN)} {code}"
    await call.answer(
        {"invitation": {"name": name, "code": code, "expires_at": expires_at, "command": command}},
        f"Send this to {name}. It works once, until {times.stamp(expires_at)}:\n\n  {command}",
    )


async def show(call: Call) -> None:
    """List the invitations that are still open. Their codes are not stored."""
    require_admin(call.core, call.remote)
    rows = await invitations.open_invitations(call.core)
    makes = {row.name: "new key" if row.user_id else "admin" if row.admin else "user" for row in rows}
    found = [
        {"name": row.name, "makes": makes[row.name], "by": row.inviter, "expires_at": row.expires_at}
        for row in rows
    ]
    times = await caller_time(call)
    lines = [[row.name, makes[row.name], row.inviter, times.stamp(row.expires_at)] for row in rows]
    await call.answer(
        {"invitations": found},
        call.table(["name", "makes", "by", "until"], lines)
        if rows
        else "No invitation is open. Make one with `invite add NAME`.",
    )


async def remove(call: Call, name: str, /) -> None:
    """Withdraw an invitation.

    Parameters
    ----------
    name
        As `invite list` shows it.
    """
    await invitations.withdraw(call.core, call.remote, name)
    await call.answer({"removed": name}, f"The invitation for {name} no longer works.")
