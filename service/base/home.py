"""The folder that holds a server's settings, database and keys."""

import os
from collections.abc import Mapping
from pathlib import Path

from platformdirs import user_data_path

from service.base.errors import BardoError


def find_home(flag: Path | None = None, environ: Mapping[str, str] = os.environ) -> Path:
    return (flag or Path(environ.get("BARDO_HOME") or user_data_path("bardo"))).expanduser().absolute()


def make_private_folder(path: Path) -> None:
    """Make a folder that only its owner can open. One that already exists keeps its mode."""
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        why = "a file has that name" if isinstance(error, FileExistsError) else error.strerror
        raise BardoError(
            f"Cannot make the folder {path}: {why}. Choose another with --home, or mend its permissions."
        ) from None


def sync_folder(path: Path) -> None:
    """Flush a folder to disk. Until then a power cut may undo a file's creation or renaming."""
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
