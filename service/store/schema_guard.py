"""Keeps out a process that was cut off while its database was upgraded or given a new sealing key.

Maintenance is refused while others are connected, so a process that missed it comes by a new connection.
"""

from contextlib import closing
from typing import Any

import structlog
from sqlalchemy import event
from sqlalchemy.ext.asyncio import AsyncEngine

from service.base.errors import StoreError
from service.store.engines import MAINTENANCE_LOCK
from service.store.migrate import known_revisions

_VERSIONS = (
    "SELECT version_num, (SELECT fingerprint FROM server_keys WHERE purpose = 'sealing') FROM alembic_version"
)

log = structlog.get_logger()


class SchemaGuard:
    def __init__(self, engine: AsyncEngine) -> None:
        self.sealing_key: str | None = None  # its id; unless told, the first that the database names
        self._revision = known_revisions()[-1]
        self._waits = engine.dialect.name != "sqlite"  # there, the lock on the file makes us wait
        self._logged = False
        event.listen(engine.sync_engine, "connect", self._admit)

    def _admit(self, connection: Any, _record: Any) -> None:
        if self._waits:
            _ask(connection, f"SELECT pg_advisory_xact_lock_shared({MAINTENANCE_LOCK})")
        self._check(*_ask(connection, _VERSIONS))

    def _check(self, revision: str, sealing_key: str | None) -> None:
        self.sealing_key = self.sealing_key or sealing_key
        if revision != self._revision:
            what, fix = f"was upgraded to format {revision}", "Upgrade Bardo on this host, and restart it"
        elif sealing_key != self.sealing_key:
            what, fix = "got a new sealing key", "Copy sealing.key to this host, and restart it"
        else:
            return
        reason = f"The database {what} while this server was cut off from it. {fix}."
        if not self._logged:
            self._logged = True
            log.error("this server is out of date", reason=reason)
        raise StoreError(reason)


def _ask(connection: Any, query: str) -> Any:
    """Read one row in a transaction of its own: an older snapshot would miss what was waited for."""
    with closing(connection.cursor()) as cursor:
        cursor.execute(query)
        row = cursor.fetchone()
    connection.rollback()
    return row
