"""A driver's error as a cause and its fix."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum

from sqlalchemy.exc import DBAPIError, IntegrityError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from service.base.errors import StoreError

_USUAL = "Check that it can be reached, its disk space and permissions, then try again."
_UNREACHED = "Check that it can be reached: that PostgreSQL runs, and the host and port in the URL."
_DAMAGED = "Check the database setting; if it is right, stop the server and restore a backup."
_FULL = "Make room on its disk, then try again."

# By PostgreSQL's SQLSTATE, or SQLite's primary result code.
_FIXES: dict[str | int, str] = {
    "28P01": "Check the user, and the password in the URL, PGPASSWORD or ~/.pgpass (which needs mode 600).",
    "28000": "Check the user in the URL, and that pg_hba.conf lets it in from this host.",
    "3D000": "Check its name in the URL, or make it: createdb --encoding UTF8 --owner USER NAME",
    "42501": "Make Bardo's user its owner: ALTER DATABASE NAME OWNER TO USER",
    "53100": _FULL,
    "53300": "Raise PostgreSQL's max_connections: allow each worker 20.",
    sqlite3.SQLITE_CANTOPEN: "Check the file's permissions. If it was moved or deleted, put it back.",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_BUSY: "Find the program that holds its lock, and end it; then try again.",
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}
# By the words of a refusal whose code says too little.
_FIXES_BY_WORDS = {
    "unrecognized configuration parameter": "Take that option out of the database's URL.",
    "unsupported startup parameter": "The pooler refuses that option: take it out of the database's URL.",
    "statement pooling": "Set the pooler's pool_mode to transaction or session.",
    "CERTIFICATE_VERIFY_FAILED": (
        "sslmode=verify-full, sslrootcert and channel_binding=require each have the certificate checked. "
        "Use the host name that is on it, and give its authority's file as sslrootcert=FILE."
    ),
    "rejected SSL upgrade": "The URL asks for TLS, by sslmode, ssl, sslrootcert or channel_binding.",
    "root certificate file": "Give the authority's file as sslrootcert=FILE, or sslrootcert=system.",
    "target attribute": "None of the URL's hosts takes writes. Add the primary.",
}
_DISK_CODES: dict[int | None, int] = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), sqlite3.SQLITE_FULL),
    errno.EROFS: sqlite3.SQLITE_READONLY,
}


class StoreFault(StrEnum):
    """Why the database takes no writes. Each value follows "the database", and names no host or path."""

    LOCKED = "is locked, or does not answer"
    FULL = "is on a full or failing disk"
    READ_ONLY = "can only be read"
    DAMAGED = "is damaged"
    DOWN = "can't be reached"


# A code that is not here is a fault of one statement, and says nothing of the database.
_FAULTS: dict[str | int, StoreFault] = {
    **dict.fromkeys((sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, "55P03", "57014"), StoreFault.LOCKED),
    **dict.fromkeys((sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, "53100", "58030"), StoreFault.FULL),
    **dict.fromkeys((sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM, "25006", "42501"), StoreFault.READ_ONLY),
    **dict.fromkeys((sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, "XX001", "XX002"), StoreFault.DAMAGED),
    **dict.fromkeys((0, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PROTOCOL), StoreFault.DOWN),
    **dict.fromkeys(("08", "28", "3D", "53", "57", "58"), StoreFault.DOWN),  # whole classes of SQLSTATE
}


@contextmanager
def explained(what: str) -> Iterator[None]:
    try:
        yield
    except IntegrityError:
        raise
    except (DBAPIError, PoolTimeout, OSError) as error:
        cause = str(getattr(error, "orig", error)).rstrip(".") or "it did not answer in time"
        usual = _UNREACHED if isinstance(error, OSError) and error.errno not in _DISK_CODES else _USUAL
        usual = next((fix for words, fix in _FIXES_BY_WORDS.items() if words in cause), usual)
        raise StoreError(f"{what}: {cause}. {_FIXES.get(_code(error), usual)}") from error


def fault_of(error: StoreError) -> StoreFault | None:
    code = _code(error.__cause__)
    return _FAULTS.get(code) or (_FAULTS.get(code[:2]) if isinstance(code, str) else None)


def is_damage(error: StoreError) -> bool:
    return _code(error.__cause__) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _code(error: BaseException | None) -> str | int:
    if isinstance(error, OSError):
        return "57014" if isinstance(error, TimeoutError) else _DISK_CODES.get(error.errno, 0)
    driver = getattr(error, "orig", None)
    return getattr(driver, "sqlstate", None) or getattr(driver, "sqlite_errorcode", 0) & 0xFF
