"""Where the copies that Bardo makes unasked go, and how many are kept."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from service.base.home import make_private_folder

KEPT = 5  # of each kind


def automatic_backup_path(home: Path, kind: str, suffix: str = ".zip") -> Path:
    """A free place for a copy."""
    make_private_folder(home / "backups")
    stem = f"{kind}-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    while (path := home / "backups" / f"{stem}{suffix}").exists():
        stem += "+"
    return path


def prune(newest: Path, *, spare: Path | None = None) -> None:
    """Deletes the oldest copies of the kind of `newest`, once that is whole. It knows ours by their names."""
    kind = re.split(r"-\d", newest.name)[0]
    ours = re.compile(rf"{kind}-(\d{{8}}-\d{{6}}\+*|\d{{4}}){re.escape(newest.suffix)}")
    with suppress(OSError):
        others = [path for path in newest.parent.iterdir() if ours.fullmatch(path.name) and path != newest]
        for path in sorted(others, key=lambda path: path.stem, reverse=True)[KEPT - 1 :]:
            if spare is None or not path.samefile(spare):
                for part in ("-wal", "-shm", "-journal", ""):
                    Path(f"{path}{part}").unlink(missing_ok=True)
