"""The backup file: a zip of `manifest.json`, `tables/NAME.jsonl` and, if asked for, `keys/`."""

import errno
import io
import os
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any, cast
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo, is_zipfile

import msgspec
from sqlalchemy import URL, Connection, select

from service.base.errors import BardoError, StoreError
from service.base.home import sync_folder
from service.secrets.key_folder import KINDS, MAX_KEY_BYTES, KeyFolder, KeyKind
from service.store.backups import rows
from service.store.backups.carried_settings import settings_to_carry
from service.store.backups.rows import TableChecksum
from service.store.counters import read_counter
from service.store.engines import describe
from service.store.maintenance import maintenance_transaction
from service.store.migrate import known_revisions, stored_revision

FORMAT = 1
MANIFEST = "manifest.json"
MAX_MANIFEST_BYTES = 1024 * 1024
MAX_ROW_BYTES = 64 * 1024 * 1024
ABANDONED_SECONDS = 3600  # since a draft last grew

_BUFFER_BYTES = 1 << 20  # a zip member costs far more for each call than for each byte
_DRAFTS = ".bardo-backup-"
_WRITING_FIXES: dict[int | None, str] = {
    **dict.fromkeys((errno.ENOENT, errno.ENOTDIR), "Check the path, or make its folder first"),
    **dict.fromkeys((errno.EACCES, errno.EROFS), "Name a folder in which Bardo's user may write"),
}


class StoredTable(msgspec.Struct, frozen=True):
    columns: list[str]
    tally: TableChecksum
    last_id: int


class _Heading(msgspec.Struct, frozen=True):
    """What every format of manifest, also a later one, begins with."""

    format: int
    revision: str  # of the schema
    bardo: str


class Manifest(_Heading, frozen=True):
    made_at: float
    fingerprints: dict[str, str]  # of the keys that the database needs
    with_keys: bool
    tables: dict[str, StoredTable]
    settings: dict[str, Any] = {}  # of bardo.toml; null for a secret that was left out

    @property
    def rows(self) -> int:
        return sum(table.tally.rows for table in self.tables.values())


async def write_backup(url: URL, path: Path, home: Path, keys: KeyFolder | None = None) -> Manifest:
    """Back up one moment of a database of any format, while others go on writing to it."""
    async with maintenance_transaction(url, "reading") as connection:
        return await connection.run_sync(write_archive, path, home, keys)


def write_archive(connection: Connection, path: Path, home: Path, keys: KeyFolder | None = None) -> Manifest:
    """Write the zip. It appears whole or not at all, and only its owner can read it."""
    revision = stored_revision(connection)
    if revision is None:
        raise StoreError(f"The database {describe(connection.engine.url)} is empty. Check its setting.")
    settings = settings_to_carry(home, with_secrets=bool(keys))
    try:
        _clear_abandoned_drafts(path.parent)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=_DRAFTS) as folder:
            draft = Path(folder) / "draft"
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as archive:
                    manifest = _fill(archive, connection, revision, keys, settings)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        sync_folder(path.parent)
    except OSError as error:
        if isinstance(error, ConnectionError):  # the database's, not the file's
            raise
        fix = _WRITING_FIXES.get(error.errno, "Name a folder that has room")
        raise BardoError(f"Cannot write {path}: {error.strerror}. {fix}.") from None
    return manifest


def _clear_abandoned_drafts(folder: Path) -> None:
    """Delete the drafts that killed backups left, since they may hold the keys."""
    for draft in folder.glob(f"{_DRAFTS}*/draft"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > ABANDONED_SECONDS:
                draft.unlink()
                draft.parent.rmdir()


def _fill(
    archive: ZipFile, connection: Connection, revision: str, keys: KeyFolder | None, settings: dict[str, Any]
) -> Manifest:
    made_at, found, tables = time.time(), rows.stored_tables(connection), {}
    known = found["server_keys"].c
    fingerprints = dict(connection.execute(select(known.purpose, known.fingerprint)).all())
    for kind in KINDS:
        if keys and kind.purpose in fingerprints:
            member = ZipInfo(f"keys/{kind.file}", time.localtime()[:6])
            member.external_attr = 0o100600 << 16
            archive.writestr(member, keys.in_use(kind, fingerprints[kind.purpose]).content)
    for name, table in found.items():
        columns = [str(column.name) for column in table.columns]
        with (
            closing(rows.read_lines(connection, table, columns)) as lines,  # while its connection is open
            archive.open(f"tables/{name}.jsonl", "w", force_zip64=True) as packed,
            io.BufferedWriter(packed, _BUFFER_BYTES) as stream,
        ):
            tally = rows.table_checksum(_written(lines, stream, name))
        tables[name] = StoredTable(columns, tally, read_counter(connection, table))
    manifest = Manifest(
        FORMAT, revision, version("bardo"), made_at, fingerprints, bool(keys), tables, settings
    )
    archive.writestr(MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
    return manifest


def _written(lines: Iterable[bytes], stream: IO[bytes], table: str) -> Iterator[bytes]:
    for line in lines:
        if len(line) > MAX_ROW_BYTES:
            raise BardoError(
                f"A row of {table} is over {MAX_ROW_BYTES >> 20} MB, which no restore would take."
            )
        stream.write(line)
        yield line


class NoManifest(BadZipFile):
    """The zip is not a Bardo backup."""


class Backup:
    """A backup file that has been read to its end and found whole."""

    def __init__(self, archive: ZipFile, path: Path) -> None:
        self._archive = archive
        self.path = path
        if MANIFEST not in archive.namelist():
            raise NoManifest
        with archive.open(MANIFEST) as stream:
            written = stream.read(MAX_MANIFEST_BYTES + 1)
        if len(written) > MAX_MANIFEST_BYTES:
            raise BadZipFile(f"its manifest is over {MAX_MANIFEST_BYTES >> 20} MB")
        heading = msgspec.json.decode(written, type=_Heading)
        if heading.format > FORMAT or heading.revision not in known_revisions():
            raise BardoError(
                f"{path} was made by a newer Bardo ({heading.bardo}, format {heading.revision}; this one "
                f"knows {known_revisions()[-1]}). Nothing was changed. Upgrade Bardo, then restore it."
            )
        self.manifest = msgspec.json.decode(written, type=Manifest)
        self.keys = {kind.purpose: key for kind in KINDS if (key := self._key(kind))}
        for name, table in self.manifest.tables.items():
            if rows.table_checksum(self.lines(name)) != table.tally:
                raise BadZipFile(f"the rows of {name} are not those that were saved")

    def lines(self, table: str) -> Iterator[bytes]:
        packed = cast(io.RawIOBase, self._archive.open(f"tables/{table}.jsonl"))
        with io.BufferedReader(packed, _BUFFER_BYTES) as stream:
            while line := stream.readline(MAX_ROW_BYTES + 1):
                if len(line) > MAX_ROW_BYTES:
                    raise BadZipFile(f"a row of {table} is over {MAX_ROW_BYTES >> 20} MB")
                yield line

    def _key(self, kind: KeyKind) -> bytes | None:
        if not self.manifest.with_keys or kind.purpose not in self.manifest.fingerprints:
            return None
        with self._archive.open(f"keys/{kind.file}") as stream:
            key = stream.read(MAX_KEY_BYTES)
        if kind.identify(key) != self.manifest.fingerprints[kind.purpose]:
            raise BadZipFile(f"its {kind.purpose} key is not the one that was saved")
        return key


@contextmanager
def open_backup(path: Path) -> Iterator[Backup]:
    try:
        if path.exists() and not path.is_file():
            raise BardoError(f"{path} is not a file. Name the file that `bardo backup` wrote.")
        file = path.open("rb")
    except OSError as error:
        raise BardoError(
            f"Cannot read {path}: {error.strerror}. Check the path and its permissions."
        ) from None
    with file:
        start = file.read(16)
        try:
            backup = Backup(ZipFile(file), path)
        # What zipfile raises for a damaged file depends on where the damage is.
        except (BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OSError) as error:
            raise BardoError(f"{path} {_what_it_is(path, start, error)} Nothing was changed.") from None
        yield backup


def _what_it_is(path: Path, start: bytes, error: Exception) -> str:
    if start.startswith(b"SQLite format 3"):
        return "is a SQLite database. Make a backup of it: bardo backup FILE --database sqlite:///PATH."
    if start.startswith(b"\x1f\x8b"):
        return "is compressed with gzip. Run gunzip on it first."
    if not start.startswith(b"PK") or isinstance(error, NoManifest):
        return "is not a Bardo backup. Name the file that `bardo backup` wrote, as it was written."
    why = str(error)[:200] if is_zipfile(path) else "it has no end"
    return f"is cut short or damaged ({why}). Copy it again, or use another backup."
