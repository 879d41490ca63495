"""Keeps out of a restored database whoever was put out of the one that it replaces.

The replaced audit log says what was touched since the backup, and the replaced tables say how that ended.
Mere absence proves nothing: the replaced database may be older than the backup, or another home's.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any

from sqlalchemy import Connection, Table, select

from service.store.backups import rows

Row = dict[str, Any]

_ACTIONS = (
    *("user.remove", "user.demote", "key.remove", "grant.add", "grant.remove"),
    *("ca.remove", "ca.revoke", "channel.remove"),
)
_BOUNDS = ("role", "ceiling", "expires_at", "prior_role", "prior_expires_at")
_TABLES = (
    "users",
    "user_keys",
    "grants",
    "authorities",
    "revoked_keys",
    "channels",
    "web_passes",
    "invitations",
)


class Revocations:
    """What was revoked in a database of any format. Read it before the restore, and `apply` it after."""

    def __init__(self, connection: Connection) -> None:
        found = rows.stored_tables(connection)
        self._rows = {name: _all(connection, found[name]) if name in found else [] for name in _TABLES}
        self._log = _revoking(connection, found["audit"])

    def apply(self, connection: Connection) -> dict[str, int]:
        """Returns how many of each kind were kept out, or kept lower."""
        tables = rows.stored_tables(connection)
        restored = {_entry(row) for row in _revoking(connection, tables["audit"])}
        since = [row for row in self._log if _entry(row) not in restored]
        # With them in the new log, a second restore keeps the same people out.
        for row in since:
            known = {name: value for name, value in row.items() if name in tables["audit"].c and name != "id"}
            connection.execute(tables["audit"].insert().values(known))

        def touched(action: str, mark: Callable[[Row], Hashable]) -> set[Hashable]:
            return {mark(row) for row in since if row["action"].startswith(action)}

        gone = touched("user.remove", lambda row: (row["user_id"], row["subject"]))
        names = {row["id"]: row["name"] for row in _all(connection, tables["users"])}
        left = {user_id for user_id, name in names.items() if (user_id, name) in gone}
        demoted = touched("user.demote", lambda row: row["subject"])
        keys = touched("key.remove", lambda row: row["detail"])
        grants = touched("grant.", lambda row: (row["golem_id"], row["detail"].split()[0]))
        authorities = touched("ca.remove", lambda row: row["subject"])
        channels = touched("channel.remove", lambda row: (row["user_id"], row["subject"]))
        rules: dict[str, tuple[str, tuple[str, ...], Callable[[Row], bool]]] = {
            "browsers": ("web_passes", ("secret_hash", "kind"), lambda row: True),
            "invitations": ("invitations", ("code_hash",), lambda row: True),
            "keys": (
                "user_keys",
                ("fingerprint", "user_id"),
                lambda row: row["user_id"] in left or row["fingerprint"] in keys,
            ),
            "grants": (
                "grants",
                ("golem_id", "user_id"),
                lambda row: row["user_id"] in left or (row["golem_id"], names[row["user_id"]]) in grants,
            ),
            "authorities": ("authorities", ("fingerprint",), lambda row: row["fingerprint"] in authorities),
            "channels": (
                "channels",
                ("id",),
                lambda row: row["user_id"] in left or (row["user_id"], row["name"]) in channels,
            ),
        }
        counts: Counter[str] = Counter()
        for kind, (name, key, applies) in rules.items():
            counts[kind] = self._narrow(connection, tables[name], key, applies)
        listed = {row["fingerprint"] for row in _all(connection, tables["revoked_keys"])}
        for row in self._rows["revoked_keys"]:
            if row["fingerprint"] not in listed:
                connection.execute(tables["revoked_keys"].insert().values(fingerprint=row["fingerprint"]))
                counts["keys"] += 1
        admins = {row["name"] for row in self._rows["users"] if row["admin"]}
        users = tables["users"]
        demote = users.update().where(users.c.admin, users.c.name.in_(demoted - admins)).values(admin=False)
        counts["admins"] = connection.execute(demote).rowcount
        for user_id in left:
            _shut_out(connection, tables, user_id, names[user_id])
        return dict(+counts + Counter(users=len(left)))

    def _narrow(
        self, connection: Connection, table: Table, key: tuple[str, ...], touched: Callable[[Row], bool]
    ) -> int:
        """Deletes or lowers each touched row, as the replaced database had done."""
        before = {tuple(row[name] for name in key): row for row in self._rows[table.name]}
        changed = 0
        for row in filter(touched, _all(connection, table)):
            same = [table.c[name] == row[name] for name in key]
            if (later := before.get(tuple(row[name] for name in key))) is None:
                connection.execute(table.delete().where(*same))
            elif lower := _lowered(later, row):
                connection.execute(table.update().where(*same).values(lower))
            else:
                continue
            changed += 1
        return changed


def _lowered(later: Row, row: Row) -> Row:
    """The bounds of `later` that are less. A handover's end takes nothing from the grant beneath it."""
    if later.get("prior_role") and row.get("prior_role") is None:
        later = {"role": later["prior_role"], "expires_at": later["prior_expires_at"]}
    return {name: later[name] for name in _BOUNDS if _is_less(name, later, row)}


def _is_less(name: str, later: Row, row: Row) -> bool:
    if name not in later or name not in row:
        return False
    unset = 0 if name == "prior_role" else math.inf
    return bool((unset if later[name] is None else later[name]) < (unset if row[name] is None else row[name]))


def _shut_out(connection: Connection, tables: dict[str, Table], user_id: int, name: str) -> None:
    """Removes a user again. One who owns Golems stays, with no way in, so that those are not lost."""
    users, golems = tables["users"], tables["golems"]
    if connection.scalar(select(golems.c.id).where(golems.c.owner_id == user_id).limit(1)) is None:
        for table in reversed(tables.values()):  # here SQLite does not follow foreign keys
            for link in table.foreign_keys:
                if link.column.table is users:
                    connection.execute(table.delete().where(link.parent == user_id))
        connection.execute(users.delete().where(users.c.id == user_id))
        return
    if _all(connection, tables["authorities"]):  # a certificate finds its account by name
        name = f"{name[:16]}-removed-{user_id}"
    connection.execute(users.update().where(users.c.id == user_id).values(admin=False, name=name))


def _all(connection: Connection, table: Table) -> list[Row]:
    return [dict(row) for row in connection.execute(select(table)).mappings()]


def _revoking(connection: Connection, audit: Table) -> list[Row]:
    query = select(audit).where(audit.c.action.in_(_ACTIONS)).order_by(audit.c.id)
    return [dict(row) for row in connection.execute(query).mappings()]


def _entry(row: Row) -> Hashable:
    return row["at"], row["action"], row["subject"], row["detail"]
