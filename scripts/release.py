"""Stores what this version promises to later ones, in tests/releases: its database, and its interface.

python -m scripts.release            for a new version number
python -m scripts.release --pin      only add new commands, flags and JSON fields to interface.txt
python -m scripts.release --again    replace this version's, which must not have been released
"""

import argparse
import asyncio
import gzip
import json
import shutil
import sqlite3
import sys
import time
import tomllib
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from service.base.logs import configure_logging
from service.store.keys.sealed_columns import SEALED_COLUMNS
from service.store.tables import every_table
from service.verbs.registry import VERBS
from tests.support import interface
from tests.support.releases import PASSING, RELEASES, read_back, stored_releases, unpack
from tests.support.tour import toured


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pin", action="store_true")
    parser.add_argument("--again", action="store_true")
    asked = parser.parse_args()
    version = tomllib.loads((RELEASES.parents[1] / "pyproject.toml").read_text())["project"]["version"]
    release = RELEASES / version
    if release.exists() and not (asked.pin or asked.again):
        sys.exit(f"Version {version} is stored already. Raise the version, or see --help.")

    configure_logging("error")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        async with toured(folder) as tour:
            with closing(sqlite3.connect(tour.service.home / "bardo.db")) as live:
                live.execute("VACUUM INTO ?", [str(folder / "bardo.db")])
        if not asked.pin:
            _require_every_table(folder / "bardo.db")
        present = {*interface.command_lines(), *interface.json_lines(tour.answers)}
        _pin(present, anew=asked.again and stored_releases() in ([], [release]))
        if not asked.pin:
            await _store(folder, release)
    if untoured := sorted({verb.name for verb in VERBS} - tour.answers.keys()):
        print(f"Not in tests/support/tour.py, so their JSON is not pinned: {', '.join(untoured)}.")


def _require_every_table(database: Path) -> None:
    wanted = [(name, "*") for name in every_table().tables if name not in PASSING]
    wanted += [(column.table.__tablename__, column.name) for column in SEALED_COLUMNS]
    with closing(sqlite3.connect(database)) as stored:
        counts = {f"{t}.{c}": stored.execute(f"SELECT count({c}) FROM {t}").fetchone()[0] for t, c in wanted}
    if empty := [name for name, count in counts.items() if not count]:
        sys.exit(f"Nothing was stored in {', '.join(empty)}. Add a step to tests/support/tour.py.")


def _pin(present: set[str], *, anew: bool) -> None:
    pinned = [] if anew else interface.pinned_lines()
    if broken := interface.broken(pinned, present):
        sys.exit("\n".join(["These were released, and must keep working:", *broken]))
    lines = {*pinned, *present}
    typed = {line.rpartition(" ")[0] for line in lines if not line.endswith(" unseen")}
    kept = sorted(line for line in lines if line.removesuffix(" unseen") not in typed or "unseen" not in line)
    RELEASES.mkdir(exist_ok=True)
    interface.PINNED.write_text("".join(f"{line}\n" for line in kept))
    print(f"Pinned {len(kept)} lines, {len(set(kept) - set(pinned))} of them new.")


async def _store(folder: Path, release: Path) -> None:
    release.mkdir(exist_ok=True)
    shutil.copyfile(folder / "backup.zip", release / "backup.zip")
    (release / "bardo.db.gz").write_bytes(gzip.compress((folder / "bardo.db").read_bytes(), mtime=0))
    now = time.time()
    read = await read_back(unpack(release, folder / "unpacked"), now)
    (release / "read.json.gz").write_bytes(
        gzip.compress(json.dumps({"at": now, "read": read}).encode(), mtime=0)
    )
    print(f"Stored {release}, {sum(file.stat().st_size for file in release.iterdir()) // 1000} KB.")


if __name__ == "__main__":
    asyncio.run(main())
