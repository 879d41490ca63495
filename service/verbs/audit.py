"""audit"""

from service.accounts.audit import MAX_AUDIT_ROWS, recent
from service.errors import UsageError
from service.verbs.call import Call
from service.verbs.output import stamp

_FIELDS = ("id", "at", "actor", "fingerprint", "address", "action", "subject", "detail", "outcome")


async def show(
    call: Call, golem: str | None = None, /, *, limit: int = 50, before: int | None = None
) -> None:
    """Show who did what, oldest first.

    A user sees what they did, and what was done to their account and their Golems. An admin sees everything.

    Parameters
    ----------
    golem
        Only this one.
    limit
        How many of the latest entries. Default: 50.
    before
        Only entries with a lower id, to page back.
    """
    if not 1 <= limit <= MAX_AUDIT_ROWS or not 0 <= (before or 0) < 2**63:
        raise UsageError(f"--limit is between 1 and {MAX_AUDIT_ROWS:,}, and --before is an entry's id.")
    access = call.core.access
    sees_all = access.is_admin(call.remote) if call.remote else call.user is None
    rows = await recent(
        call.core.database,
        limit=limit,
        user_id=None if sees_all else call.caller.user_id,
        golem_id=access.resolve(call.caller, golem).key if golem else None,
        before=before,
    )
    text = call.table(
        ["id", "time", "who", "action", "on", "outcome", "detail"],
        [
            [row.id, stamp(row.at), row.actor, row.action, row.subject, row.outcome, row.detail]
            for row in rows
        ],
        right=["id"],
    )
    entries = [{name: getattr(row, name) for name in _FIELDS} for row in rows]
    await call.answer({"audit": entries}, text if rows else "Nothing has been recorded.")
