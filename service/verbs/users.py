"""user add, list, remove, promote, demote"""

from collections import Counter
from pathlib import Path

from service.accounts.administration import remove_user, set_admin
from service.accounts.names import check_name
from service.accounts.users import add_user, require_admin
from service.base.errors import UsageError
from service.verbs.call import Call
from service.verbs.keys import read_keys, report_keys


async def add(
    call: Call, name: str, /, *, key: Path | None = None, no_key: bool = False, admin: bool = False
) -> int:
    """Add a user, who can log in at once. Each key gets a result of its own.

    Parameters
    ----------
    name
        Lower-case letters, digits and hyphens.
    key
        One or more public keys; - is standard input.
    no_key
        For someone who comes in by a certificate or through OpenID Connect.
    admin
        May manage users and keys over SSH. That grants no Golem.
    """
    require_admin(call.core, call.remote)
    check_name(name, "user")
    if (key is None) != no_key:
        raise UsageError("Give --key FILE, or else --no-key. `invite add` lets them bring their own key.")
    keys = await read_keys(call, key) if key else []
    results = await add_user(call.core, call.remote, name, keys, admin=admin)
    made = no_key or any(result.outcome == "added" for result in results)
    said = (
        f"Added the {'admin' if admin else 'user'} {name}."
        if made
        else f"No usable key, so {name} was not added."
    )
    return await report_keys(call, results, {"user": {"name": name, "admin": admin} if made else None}, said)


async def show(call: Call) -> None:
    """List the users, with how many keys and Golems each has."""
    require_admin(call.core, call.remote)
    directory = call.core.access.directory
    keys = Counter(key.user_id for key in directory.keys.values())
    golems = Counter(golem.owner_id for golem in directory.golems.values())
    users = [
        {"name": user.name, "admin": user.admin, "keys": keys[user.id], "golems": golems[user.id]}
        for user in sorted(directory.users.values(), key=lambda user: user.name)
    ]
    rows = [[one["name"], "yes" if one["admin"] else "no", one["keys"], one["golems"]] for one in users]
    text = call.table(["name", "admin", "keys", "golems"], rows, right=["keys", "golems"])
    await call.answer(
        {"users": users}, text if users else "No users yet. Add one with `user add NAME --key FILE`."
    )


async def remove(
    call: Call, name: str, /, *, golems_to: str | None = None, with_golems: bool = False, force: bool = False
) -> None:
    """Remove a user with their keys, grants and invitations. Their sessions end; the audit log stays.

    Parameters
    ----------
    name
        As `user list` shows it.
    golems_to
        The user who becomes the owner of their Golems, with tokens, history and other people's grants.
    with_golems
        Forget their Golems and the history of those too.
    force
        Even if one's wallet holds funds, or it has a grant that can still be spent.
    """
    require_admin(call.core, call.remote)
    if golems_to and with_golems:
        raise UsageError("Give --golems-to or --with-golems, but not both.")
    user, heir = call.core.access.user(name), call.core.access.user(golems_to) if golems_to else None
    stranded = []
    if with_golems:
        from service.wallet.stranded_funds import check_stranded_funds  # slow to import

        owned = [one for one in call.core.access.golems.values() if one.owner_id == user.id]
        stranded = await check_stranded_funds(call.core, owned, force=force)
    golems = await remove_user(call.core, call.remote, user, heir=heir, with_golems=with_golems)
    fate = f" {f'Now owned by {golems_to}' if heir else 'Forgotten'}: {', '.join(golems)}." if golems else ""
    said = " ".join([f"Removed {name}.{fate}", *stranded])
    await call.answer({"removed": name, "golems": golems, "golems_to": golems_to}, said)


async def promote(call: Call, name: str, /) -> None:
    """Make a user an admin. That grants no Golem.

    Parameters
    ----------
    name
        As `user list` shows it.
    """
    await _rank(call, name, admin=True)


async def demote(call: Call, name: str, /) -> None:
    """Make an admin an ordinary user. The invitations that they made stop working.

    Parameters
    ----------
    name
        As `user list` shows it.
    """
    await _rank(call, name, admin=False)


async def _rank(call: Call, name: str, *, admin: bool) -> None:
    require_admin(call.core, call.remote)
    await set_admin(call.core, call.remote, call.core.access.user(name), admin=admin)
    await call.answer({"user": {"name": name, "admin": admin}}, f"{name} is {'an' if admin else 'no'} admin.")
