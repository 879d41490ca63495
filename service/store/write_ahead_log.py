"""Keeps SQLite's write-ahead log short, by checkpoints that no commit can overlap.

Before 3.51.3, a commit that restarts the log while another connection begins a checkpoint can lose later
commits. So our connections never checkpoint by themselves, except the last to close, which locks the file.
"""

import asyncio
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Final

LOG_BYTES: Final = 4 * 1024 * 1024  # about SQLite's own 1,000 pages
LOCK_SECONDS: Final = 0.1
# For every connection. The second cuts the file back when the log restarts, so its size says when one is due.
LOG_PRAGMAS: Final = ("PRAGMA wal_autocheckpoint = 0", f"PRAGMA journal_size_limit = {LOG_BYTES}")


def existing_file_uri(file: Path) -> str:
    """Name a file so that it is never created: SQLite would discard the log of one that was moved away."""
    return f"{file.absolute().as_uri()}?mode=rw"


class WriteAheadLog:
    def __init__(self, file: Path) -> None:
        self._uri = existing_file_uri(file)
        self._log = Path(f"{file.resolve()}-wal")

    async def checkpoint_if_due(self) -> None:
        """Copy a long log into the database. A failure loses nothing, and the next commit tries again."""
        with suppress(OSError, sqlite3.Error):
            if self._log.stat().st_size > LOG_BYTES:
                await asyncio.to_thread(self._checkpoint)

    def _checkpoint(self) -> None:
        # A FULL checkpoint would take the writers' lock itself, but goes on without it when it is busy.
        with closing(self._connect()) as lock_holder, closing(self._connect()) as copier:
            lock_holder.execute("BEGIN IMMEDIATE")
            copier.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._uri, uri=True, timeout=LOCK_SECONDS, isolation_level=None)
