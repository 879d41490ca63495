"""backup, restore, database move"""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

from service.base.errors import BardoError, Exit, StoreError, UsageError
from service.base.settings import load_settings
from service.base.timestamps import stamp
from service.secrets.key_folder import KINDS, REPLACED, KeyFolder
from service.store.backups import restoring
from service.store.backups.archive import Manifest, write_backup
from service.store.backups.carried_settings import RestoredSettings, add_settings
from service.store.engines import describe, parse_url
from service.store.maintenance import maintenance_transaction, record_maintenance
from service.store.migrate import known_revisions
from service.verbs.call import STANDARD_INPUT, Console

_KEY_NEWS = {
    "restored": "The {kind.purpose} key was put in {folder}.",
    "rotated": "The {kind.purpose} key has been rotated since this backup. The newer one stays in use.",
    "missing": "The server cannot start yet: put the {kind.purpose} key {fingerprint} at "
    "{folder}/{kind.file}. If it is lost, run: {kind.if_lost}",
}


async def backup(
    console: Console,
    file: Path,
    /,
    *,
    with_keys: bool = False,
    replace: bool = False,
    database: str | None = None,
) -> None:
    """Save one moment of the whole database, and the settings, in a file. The server may go on running.

    Parameters
    ----------
    file
        Where to write it; it is a zip.
    with_keys
        Add the server's keys and secret settings. Whoever has the file then has every stored token.
    replace
        Write over an earlier backup of that name.
    """
    settings, file = load_settings(console.home, database=database), _path(file)
    if file.is_dir():
        raise BardoError(f"{file} is a folder. Name a file in it, as in {file / 'bardo.zip'}.")
    if os.path.lexists(file) and not (file.is_file() and (is_zipfile(file) or not file.stat().st_size)):
        raise BardoError(f"{file} exists and is not a backup. Name a new file, as in bardo.zip.")
    if file.exists() and file.stat().st_size and not replace:
        raise BardoError(f"{file} exists. Name a new file, or add --replace.")
    keys = KeyFolder(settings.keys_folder)
    url = parse_url(settings.database_url, settings.home)
    manifest = await write_backup(url, file, settings.home, keys if with_keys else None)
    size = file.stat().st_size
    try:
        async with maintenance_transaction(url, "writing") as connection:
            detail = f"{manifest.rows} rows, {'with' if with_keys else 'without'} keys"
            await connection.run_sync(record_maintenance, "server.backup", str(file), detail)
    except StoreError as error:  # a database that takes no more writes is the one most in need of a backup
        await console.warn(f"The backup is whole, but the audit log does not have it. {error}")
    await console.answer(
        {"file": str(file), "bytes": size, "with_keys": with_keys, **_summary(manifest)},
        f"Saved {_size(manifest)} of {describe(url)} in {file} ({size / 1000:,.0f} KB).\n"
        + (
            "It holds the server's keys, so it gives away every stored token. Keep it secret."
            if with_keys
            else f"It does NOT hold the server's keys, and a restore needs them. Keep a copy of {keys.path} "
            "somewhere else, or add --with-keys."
        ),
    )


async def restore(
    console: Console, file: Path, /, *, replace: bool = False, database: str | None = None
) -> int:
    """Put a backup in place of the database, whole or not at all. Stop the server first.

    It may come from either kind of database, and from any earlier Bardo. Exits with 1 also when the data is
    in place but a key that it needs is not.

    Parameters
    ----------
    file
        What `bardo backup` wrote.
    replace
        Restore over a database that holds data, which is first saved in backups/ of the home.
    """
    settings = load_settings(console.home, database=database)
    url, keys = parse_url(settings.database_url, settings.home), KeyFolder(settings.keys_folder)
    done = await restoring.restore(_path(file), url, settings.home, keys, over_data=replace)
    manifest, upgraded = done.manifest, done.manifest.revision != known_revisions()[-1]
    lines = [f"Restored and checked {_size(manifest)} in {describe(url)}, as of {stamp(manifest.made_at)}."]
    if upgraded:
        lines.append(f"It was upgraded from format {manifest.revision} to {known_revisions()[-1]}.")
    if done.saved:
        lines.append(f"What the database held before is in {done.saved}.")
    lines += [_revoked(done.kept_out), *_settings_news(done.settings, settings.home / "bardo.toml")]
    for kind in KINDS:
        if news := _KEY_NEWS.get(done.keys[kind.purpose]):
            wanted = manifest.fingerprints[kind.purpose]
            lines.append(news.format(kind=kind, folder=keys.path, fingerprint=wanted))
        if kind.purpose in done.displaced:
            lines.append(f"The one that was there is now in {keys.path / REPLACED}.")
    data: dict[str, Any] = {"upgraded": upgraded, "saved": done.saved and str(done.saved), "keys": done.keys}
    data |= {"kept_out": done.kept_out, "settings": asdict(done.settings)}
    await console.answer({**data, **_summary(manifest)}, "\n".join(lines))
    return Exit.FAILED if "missing" in done.keys.values() else Exit.DONE


async def move(console: Console, url: str, /, *, database: str | None = None) -> None:
    """Copy the home's database into an empty one, compare every row, and set bardo.toml to use it.

    Stop the server first. The old database is left as it is.

    Parameters
    ----------
    url
        As in postgresql://bardo@db.example/bardo. Keep its password in ~/.pgpass or PGPASSWORD.
    database
        The old database's URL, if the server is given it as a flag.
    """
    settings = load_settings(console.home, database=database)
    source, target = (parse_url(one, settings.home) for one in (settings.database_url, url))
    if source == target:
        raise UsageError(f"This home already uses {describe(target)}.")
    if target.password:
        raise UsageError(
            "Other users can read a command line. Leave the password out of the URL, and put it in "
            "~/.pgpass or PGPASSWORD."
        )
    manifest, saved = await restoring.move(source, target, settings.home)
    file = settings.home / "bardo.toml"
    switched = settings.database is None and add_settings(file, {"database": url})
    await console.answer(
        {"database": describe(target), "switched": switched, "saved": str(saved), **_summary(manifest)},
        f"Copied {_size(manifest)} to {describe(target)}, and compared every row.\n"
        + (f"{file} now names it." if switched else f"Now change the database setting to {url}")
        + f"\nThe keys stay in {settings.keys_folder}; every host needs a copy."
        + f"\n{describe(source)} is as it was, and a backup of it is in {saved}.",
    )


def _revoked(kept_out: dict[str, int] | None) -> str:
    if kept_out is None:
        return "No later audit log was here, so keys, grants and browsers revoked since then work again."
    counts = ", ".join(f"{kind} {count}" for kind, count in kept_out.items())
    return f"What was revoked since then stays revoked: {counts}." if counts else "Nothing was revoked since."


def _settings_news(carried: RestoredSettings, file: Path) -> list[str]:
    news = {
        f"These settings were put back in {file}": carried.restored,
        f"These differ in the backup's manifest.json, and {file} stands": carried.different,
        "The backup was made without --with-keys, so set these secrets again": carried.missing,
    }
    return [f"{text}: {', '.join(names)}." for text, names in news.items() if names]


def _path(file: Path) -> Path:
    if file == STANDARD_INPUT:
        raise UsageError("A backup cannot pass through a pipe. Name a file.")
    return file.expanduser().absolute()


def _size(manifest: Manifest) -> str:
    return f"{manifest.rows:,} rows in {len(manifest.tables)} tables"


def _summary(manifest: Manifest) -> dict[str, Any]:
    return {"format": manifest.revision, "made_at": manifest.made_at, "rows": manifest.rows}
