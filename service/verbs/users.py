"""user add, list"""

from collections import Counter
from pathlib import Path

from service.accounts.names import check_name
from service.accounts.users import add_user, require_admin
from service.errors import Exit
from service.verbs.call import Call
from service.verbs.keys import key_json, key_lines, read_keys


async def add(call: Call, name: str, /, *, key: Path, admin: bool = False) -> int:
    """Add a user, who can log in at once. Each key gets a result of its own.

    Parameters
    ----------
    name
        Lower-case letters, digits and hyphens.
    key
        One or more public keys; - is standard input.
    admin
        May manage users and keys over SSH. That grants no Golem.
    """
    require_admin(call.core, call.remote)
    check_name(name, "user")
    results = await add_user(call.core, call.remote, name, await read_keys(call, key), admin=admin)
    made = any(result.outcome == "added" for result in results)
    said = (
        f"Added the {'admin' if admin else 'user'} {name}."
        if made
        else f"No usable key, so {name} was not added."
    )
    await call.answer(
        {
            "user": {"name": name, "admin": admin} if made else None,
            "keys": [key_json(one) for one in results],
        },
        f"{key_lines(results)}\n{said}",
    )
    return Exit.FAILED if any(result.outcome == "refused" for result in results) else Exit.DONE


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
