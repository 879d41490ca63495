"""A lock beside a SQLite file, by which one process knows that it is alone and needs no leases.

The kernel lets go of it when its holder dies, so a restart waits for nothing.
"""

import fcntl
import os
from contextlib import suppress
from pathlib import Path


class FileLock:
    def __init__(self, database: Path | None) -> None:
        """Open the lock of a database. Without a file, or where locks don't work, it is always granted."""
        self._file: int | None = None
        if database:
            with suppress(OSError):
                self._file = os.open(f"{database.resolve()}.lock", os.O_RDWR | os.O_CREAT, 0o600)

    def take(self, *, alone: bool) -> bool:
        try:
            if self._file is not None:
                fcntl.flock(self._file, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        return True

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None
