"""The backup that precedes a migration."""

from pathlib import Path

import structlog
from sqlalchemy import Connection

from service.base.errors import BardoError, StoreError
from service.base.home import make_private_folder
from service.store.backups.archive import write_archive
from service.store.backups.automatic import prune

log = structlog.get_logger()


def back_up_before_upgrade(connection: Connection, revision: str, home: Path) -> Path:
    """Write a backup named by format, not time, so that a start which keeps failing can't fill the disk."""
    path = home / "backups" / f"before-upgrade-from-{revision}.zip"
    try:
        make_private_folder(path.parent)
        write_archive(connection, path, home)
    except BardoError as error:
        raise StoreError(
            f"The database needs an upgrade, and must first be backed up in {path.parent}. That failed, so "
            f"it is untouched. Make that a folder with room, and start again. The cause: {error}"
        ) from None
    prune(path)
    log.info("backed up before an upgrade", file=path, format=revision)
    return path
