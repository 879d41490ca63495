"""key add, list, remove"""

import asyncio
from pathlib import Path
from typing import Any, Literal

from golem.roles import Role
from service.accounts import users
from service.accounts.caller import User
from service.accounts.keyfiles import MAX_KEY_FILE_BYTES, BadKey, PublicKey, parse_keys
from service.accounts.users import KeyResult
from service.base.errors import BardoError, Exit
from service.base.timestamps import stamp
from service.verbs.call import STANDARD_INPUT, Call

RoleName = Literal["viewer", "responder", "steerer", "owner"]


async def add(call: Call, file: Path = STANDARD_INPUT, /, *, role: RoleName = "owner") -> int:
    """Add public keys to an account. Each key gets a result of its own.

    An admin may add one to another user's account; that is audited, and the user is told.

    Parameters
    ----------
    file
        One or more public keys; - or nothing is standard input.
    role
        The most that a session made with these keys may do: viewer (for cron), responder, steerer or owner.
    """
    user = account(call)
    users.require_control_of(call.core, call.remote, user)
    results = await users.add_keys(
        call.core, call.remote, user, await read_keys(call, file), Role[role.upper()]
    )
    return await report_keys(call, results, {"user": user.name})


async def show(call: Call) -> None:
    """List the keys of an account."""
    user = account(call)
    using = call.remote.fingerprint if call.remote else None
    keys: list[dict[str, Any]] = [
        {
            "fingerprint": row.fingerprint,
            "type": row.public_key.split()[0],
            "role": Role(row.ceiling).label,
            "comment": row.comment,
            "added_by": row.added_by,
            "added_at": row.created_at,
            "in_use": row.fingerprint == using,
        }
        for row in await users.list_keys(call.core, user)
    ]
    rows = [
        [
            k["fingerprint"],
            k["role"],
            stamp(k["added_at"]),
            k["added_by"],
            k["comment"] + " (in use)" * k["in_use"],
        ]
        for k in keys
    ]
    text = call.table(["fingerprint", "role", "added", "by", "comment"], rows, spare=["by", "added"])
    await call.answer({"user": user.name, "keys": keys}, text)


async def remove(call: Call, fingerprint: str, /) -> None:
    """Remove a key. Every session that was opened with it ends.

    Parameters
    ----------
    fingerprint
        As `key list` shows it.
    """
    user = account(call)
    fingerprint = "SHA256:" + fingerprint.removeprefix("SHA256:")
    await users.remove_key(call.core, call.remote, user, fingerprint)
    await call.answer({"user": user.name, "removed": fingerprint}, f"Removed {fingerprint} from {user.name}.")


async def read_keys(call: Call, source: Path) -> list[PublicKey | BadKey]:
    keys = await asyncio.to_thread(parse_keys, await call.read(source, MAX_KEY_FILE_BYTES))
    if not keys:
        name = "Standard input" if source == STANDARD_INPUT else source
        raise BardoError(f"{name} holds no key. Give a public key, such as ~/.ssh/id_ed25519.pub.")
    return keys


def key_json(result: KeyResult) -> dict[str, Any]:
    key = result.key if isinstance(result.key, PublicKey) else None
    return {
        "line": result.key.line,
        "outcome": result.outcome,
        "reason": result.reason,
        "fingerprint": key and key.fingerprint,
        "type": key and key.algorithm,
        "comment": key and key.comment,
    }


async def report_keys(call: Call, results: list[KeyResult], data: dict[str, Any], said: str = "") -> int:
    """Print what became of each key, then `said`. Returns the exit code."""

    def describe(result: KeyResult) -> str:
        key = result.key
        if result.reason or isinstance(key, BadKey):
            return f"line {key.line}: {result.reason}."
        return f"{key.fingerprint} {key.algorithm} {key.comment}".strip()

    lines = [f"{result.outcome:7}  {describe(result)}" for result in results]
    await call.answer({**data, "keys": [key_json(one) for one in results]}, "\n".join([*lines, said]).strip())
    return Exit.FAILED if any(one.outcome == "refused" for one in results) else Exit.DONE


def account(call: Call) -> User:
    if call.remote and call.user not in (None, call.remote.name):
        users.require_admin(call.core, call.remote)
    return call.core.access.user(call.user or call.caller.name)
