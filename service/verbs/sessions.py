"""session list, kick, broadcast"""

from pathlib import Path

from service.accounts import sessions
from service.accounts.users import require_admin, require_control_of
from service.base.errors import NotFound, UsageError
from service.base.timestamps import stamp
from service.store.tables.doors import LiveSessionRow
from service.verbs.call import Call
from service.verbs.output import plain

MAX_MESSAGE_CHARS = 160  # all of it fits a notice on screen, after the sender's name
MAX_MESSAGE_BYTES = 4096


async def show(call: Call) -> None:
    """List who is connected now, by SSH or in a browser. A user sees their own; an admin sees everyone."""
    users, rows = call.core.access.directory.users, await _visible(call)
    found = [
        {
            "id": row.id,
            "user": users[row.user_id].name,
            "door": row.door,
            "address": row.address,
            "fingerprint": row.fingerprint,
            "since": row.since,
            "doing": row.doing,
        }
        for row in rows
    ]
    lines = [
        [row.id, users[row.user_id].name, row.door, row.address, stamp(row.since), row.doing] for row in rows
    ]
    text = call.table(["id", "user", "door", "address", "since", "doing"], lines)
    await call.answer({"sessions": found}, text if rows else "Nobody is connected.")


async def kick(call: Call, who: str, text: str = "", /) -> None:
    """End a session, or all of a user's. They may log in again; to prevent that, remove the key or the user.

    Anyone may end their own.

    Parameters
    ----------
    who
        A session's id, as `session list` shows it, or a user's name.
    text
        A reason, which they are shown.
    """
    users, visible = call.core.access.directory.users, await _visible(call)
    one = [row for row in visible if row.id == who]
    rows = one or [row for row in visible if users[row.user_id].name == who]
    if not rows:
        raise NotFound(f"No session is called {who[:40]} or belongs to such a user. See `session list`.")
    user = users[rows[0].user_id]
    require_control_of(call.core, call.remote, user)
    reason = f": {await _message(call, text)}" if text else "."
    notice = f"This session was ended by {_sender(call)}{reason}"
    await sessions.kick(call.core, call.remote, user, who if one else None, notice)
    await call.answer(
        {"user": user.name, "kicked": [row.id for row in rows]}, f"Ending {_count(rows)} of {user.name}."
    )


async def broadcast(call: Call, text: str, /) -> None:
    """Show a message to everyone who is connected, or with --user to one person. It takes nobody's keys.

    Parameters
    ----------
    text
        The rest of the line; - is standard input.
    """
    require_admin(call.core, call.remote)
    message, rows = await _message(call, text), await _visible(call)
    user = call.core.access.user(call.user) if call.user else None
    await sessions.broadcast(call.core, call.remote, f"From {_sender(call)}: {message}", user)
    await call.answer({"sessions": [row.id for row in rows]}, f"Sent to {_count(rows)}.")


async def _visible(call: Call) -> list[LiveSessionRow]:
    access = call.core.access
    if call.remote and not access.is_admin(call.remote):
        if call.user not in (None, call.remote.name):
            require_admin(call.core, call.remote)
        only: int | None = call.remote.user_id
    else:
        only = access.user(call.user).id if call.user else None
    if call.runtime:
        await call.runtime.presence.flush()
    return [row for row in await sessions.live_sessions(call.core) if only in (None, row.user_id)]


async def _message(call: Call, text: str) -> str:
    if text == "-":
        text = await call.read(Path(text), MAX_MESSAGE_BYTES)
    message = " ".join(plain(text).split())
    if not 0 < len(message) <= MAX_MESSAGE_CHARS:
        raise UsageError(f"A message has 1 to {MAX_MESSAGE_CHARS} characters, and this has {len(message):,}.")
    return message


def _sender(call: Call) -> str:
    return call.remote.name if call.remote else "the server's operator"


def _count(rows: list[LiveSessionRow]) -> str:
    return f"{len(rows)} session{'s' * (len(rows) != 1)}"
