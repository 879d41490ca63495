"""audit"""

import csv as csv_format
import io
import json
from collections.abc import AsyncIterator, Iterable
from typing import Any

from golem.spreadsheet import as_text
from service.accounts.audit import MAX_AUDIT_ROWS, AuditFilter, pages, recent
from service.base.errors import UsageError
from service.base.timestamps import stamp
from service.store.tables.server import AuditRow
from service.verbs.call import Call
from service.verbs.output import plain
from service.verbs.times import caller_time

USUAL_ROWS = 50

_FIELDS = ("id", "at", "actor", "fingerprint", "address", "action", "subject", "detail", "outcome")


async def show(
    call: Call,
    golem: str | None = None,
    /,
    *,
    by: str | None = None,
    on: str | None = None,
    action: str | None = None,
    since: str | None = None,
    until: str | None = None,
    limit: int | None = None,
    before: int | None = None,
    all: bool = False,
    csv: bool = False,
) -> None:
    """Show or export who did what, oldest first.

    A user sees what they did, and what was done to their account and their Golems. An admin sees everything.

    Parameters
    ----------
    golem
        Only this one of your Golems.
    by
        Only what this user did.
    on
        Only what was done to this user, or to this OWNER/NAME, even if since removed.
    action
        Only this action, such as key.add, or its group, such as key.
    until
        To when, written the same way. A date takes in its whole day.
    limit
        How many of the latest entries. Default: 50, and all with --csv.
    before
        Only entries with a lower id, to page back.
    all
        Every entry, with --json.
    csv
        Export as CSV.
    """
    if not 1 <= (USUAL_ROWS if limit is None else limit) <= MAX_AUDIT_ROWS or not 0 <= (before or 0) < 2**63:
        raise UsageError(f"--limit is between 1 and {MAX_AUDIT_ROWS:,}, and --before is an entry's id.")
    if csv and call.json:
        raise UsageError("Give --csv or --json, but not both.")
    if all and (limit or not (csv or call.json)):
        raise UsageError("--all is for an export: give it with --json or --csv, and without --limit.")
    access, database = call.core.access, call.core.database
    sees_all = access.is_admin(call.remote) if call.remote else call.user is None
    times = await caller_time(call)
    start, end = times.period(since or None, until or None)
    search = AuditFilter(
        user_id=None if sees_all else call.caller.user_id,
        golem_id=access.resolve(call.caller, golem).key if golem else None,
        actor=by,
        subject=on,
        action=action,
        since=start,
        until=end,
        before=before,
    )
    if limit is None and (csv or all):
        await (_export_csv if csv else _export_json)(call, pages(database, search))
        return
    rows = await recent(database, search, limit or USUAL_ROWS)
    if csv:
        await call.streams.out(_csv([_FIELDS, *map(_cells, rows)]))
        return
    text = call.table(
        ["id", "time", "who", "action", "on", "outcome", "detail"],
        [
            [row.id, times.stamp(row.at), row.actor, row.action, row.subject, row.outcome, row.detail]
            for row in rows
        ],
        right=["id"],
    )
    await call.answer({"audit": [_entry(row) for row in rows]}, text if rows else "No entry was found.")


async def _export_csv(call: Call, found: AsyncIterator[list[AuditRow]]) -> None:
    await call.streams.out(_csv([_FIELDS]))
    async for page in found:
        await call.streams.out(_csv(map(_cells, page)))


async def _export_json(call: Call, found: AsyncIterator[list[AuditRow]]) -> None:
    await call.streams.out('{"audit": [')
    comma = ""
    async for page in found:
        await call.streams.out(comma + ", ".join(json.dumps(_entry(row)) for row in page))
        comma = ", "
    await call.streams.out("]}\n")


def _entry(row: AuditRow) -> dict[str, Any]:
    return {name: getattr(row, name) for name in _FIELDS}


def _cells(row: AuditRow) -> list[object]:
    values = (_entry(row) | {"at": stamp(row.at)}).values()
    return [as_text(plain(value)) if isinstance(value, str) else value for value in values]


def _csv(rows: Iterable[Iterable[object]]) -> str:
    out = io.StringIO()
    csv_format.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()
