"""ca add, list, remove, revoke"""

import re
from pathlib import Path
from typing import Any

from golem.roles import Role
from service.accounts import authorities
from service.accounts.users import require_admin
from service.base.errors import UsageError
from service.base.timestamps import stamp
from service.verbs.call import STANDARD_INPUT, Call
from service.verbs.keys import RoleName, read_keys, report_keys


async def add(call: Call, file: Path = STANDARD_INPUT, /, *, role: RoleName = "owner") -> int:
    """Trust an SSH certificate authority. A certificate from it lets in the user whom a principal names.

    It can therefore be any user, and every user is told. Make users for it with `user add NAME --no-key`.

    Parameters
    ----------
    file
        The authority's public key; - or nothing is standard input.
    role
        The most that its certificates may do: viewer, responder, steerer or owner.
    """
    require_admin(call.core, call.remote)
    results = await authorities.trust(call.core, call.remote, await read_keys(call, file), Role[role.upper()])
    return await report_keys(call, results, {})


async def show(call: Call) -> None:
    """List the trusted authorities, and the keys that their certificates no longer let in."""
    require_admin(call.core, call.remote)
    trusted: list[dict[str, Any]] = [
        {
            "fingerprint": row.fingerprint,
            "role": Role(row.ceiling).label,
            "added_at": row.created_at,
            "added_by": row.added_by,
            "comment": row.comment,
        }
        for row in await authorities.list_authorities(call.core)
    ]
    revoked = sorted(call.core.access.directory.revoked)
    rows = [list((one | {"added_at": stamp(one["added_at"])}).values()) for one in trusted]
    table = call.table(["fingerprint", "role", "added", "by", "comment"], rows)
    lines = [table if rows else "No authority is trusted. Add one with `ca add`."]
    lines += [f"Revoked: {fingerprint}" for fingerprint in revoked]
    await call.answer({"authorities": trusted, "revoked": revoked}, "\n".join(lines))


async def remove(call: Call, fingerprint: str, /) -> None:
    """Stop trusting an authority. Every session that one of its certificates opened ends.

    Parameters
    ----------
    fingerprint
        As `ca list` shows it.
    """
    fingerprint = _whole(fingerprint)
    await authorities.distrust(call.core, call.remote, fingerprint)
    await call.answer({"removed": fingerprint}, f"{fingerprint} is no longer trusted.")


async def revoke(call: Call, fingerprint: str, /, *, undo: bool = False) -> None:
    """Refuse every certificate for one key, and end the sessions that they opened.

    Parameters
    ----------
    fingerprint
        Of the certified key, as `session list --json`, the log or ssh-keygen -l shows it.
    undo
        Accept its certificates again.
    """
    fingerprint = _whole(fingerprint)
    await authorities.set_revoked(call.core, call.remote, fingerprint, revoked=not undo)
    text = f"Certificates for {fingerprint} are {'accepted again' if undo else 'refused'}."
    if not undo and (holder := call.core.access.identify(fingerprint)):
        text += f" It is also one of {holder.name}'s own keys, and gets in until `key remove` takes it away."
    await call.answer({"fingerprint": fingerprint, "revoked": not undo}, text)


def _whole(fingerprint: str) -> str:
    digest = fingerprint.removeprefix("SHA256:").rstrip("=")
    if not re.fullmatch(r"[A-Za-z0-9+/]{43}", digest):
        raise UsageError("A fingerprint is SHA256: and 43 characters, as ssh-keygen -l prints it.")
    return f"SHA256:{digest}"
