"""The stored homes of released versions, and what Bardo reads back from one."""

import gzip
import json
import math
import zipfile
from pathlib import Path
from unittest.mock import patch

import msgspec
from sqlalchemy import select

from golem.extension.grimoire import Grimoire
from golem.history import Figure, Series
from service.alerts.notifications import StoredNotification
from service.history.reader import HistoryReader
from service.history.recorder import Recorder
from service.history.saved_resources import SavedResources
from service.store.keys.sealed_columns import sealed_values
from service.store.tables.alerts import NotificationRow
from service.wallet import store as wallets
from tests.support.accounts import scratch_core
from tests.support.verbs import bardo

RELEASES = Path(__file__).parents[1] / "releases"
PASSING = ("workers", "leases")  # tables that only running workers fill, and that nobody reads later

# None of them dials a Golem.
_READINGS = (
    *("user list", "key list", "ca list", "invite list", "golem list", "grant list", "web list"),
    *("status", "trades", "events quill", "oracle quill", "receipt r-1", "audit --all"),
    *("alert list --all", "alert thresholds", "alert channels", "model list", "model usage", "wallet show"),
)


def stored_releases():
    """Oldest first."""
    found = [path.parent for path in RELEASES.glob("*/bardo.db.gz")]
    return sorted(found, key=lambda path: [int(part) for part in path.name.split(".")])


def unpack(release, home):
    """Its SQLite file and its keys, as that release left them."""
    (home / "keys").mkdir(mode=0o700, parents=True)
    (home / "bardo.db").touch(mode=0o600)
    (home / "bardo.db").write_bytes(gzip.decompress((release / "bardo.db.gz").read_bytes()))
    with zipfile.ZipFile(release / "backup.zip") as backup:
        for name in backup.namelist():
            if name.startswith("keys/"):
                (home / name).touch(mode=0o600)
                (home / name).write_bytes(backup.read(name))
    return home


async def secrets_in(core):
    def opened(session):
        return {
            f"{value.row.__tablename__}.{value.column.name} {value.column.place(value.row)}": value.open(
                core.keyring.sealer
            )
            for value in sealed_values(session)
        }

    async with core.database.read() as session:
        return await session.run_sync(opened)


async def read_back(home, now):
    """With the clock at `now`, so that nothing has aged or expired."""
    found = {}
    with patch("time.time", lambda: now):
        async with scratch_core(home) as core:
            found["secrets"] = await secrets_in(core)
            found["notes"] = dict(await core.notes.load(core.access.user("ops").id))
            async with core.database.read() as session:
                notifications = await session.scalars(
                    select(NotificationRow.notification).order_by(NotificationRow.id)
                )
                found["outbox"] = [
                    msgspec.json.decode(notification, type=StoredNotification)
                    for notification in notifications
                ]
            for key, restored in (await Recorder(core.database).restore()).items():
                grimoire = await SavedResources(core.database).read(key, Grimoire(), None)
                found[core.access.golems[key].name] = {
                    "stream": restored.state.stream,
                    "identity": restored.state.identity,
                    "nav": (
                        await HistoryReader(core.database).series(key, Series(Figure.NAV, 3600, 6), now)
                    ).values,
                    "grimoire": grimoire and grimoire.value,
                    "custody": await wallets.record_of(core, key),
                    "signings": [one.progress for one in await wallets.latest(core, key)],
                }
        for line in _READINGS:
            ran = await bardo(home, f"{line} --user ops --json")
            assert ran.code == 0, (line, ran)
            found[line] = [json.loads(one) for one in ran.stdout.splitlines()]
    return json.loads(msgspec.json.encode(found))


def _is_rounding(old, new):
    return abs(old - new) <= max(1e-9, math.ulp(old))


def differences(old, new, path=""):
    """A later release may add fields, and nothing else."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            yield from differences(value, new.get(name, "(gone)"), f"{path}/{name}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{path}/{number}")
    elif old != new and not (isinstance(old, float) and isinstance(new, float) and _is_rounding(old, new)):
        yield f"{path}: {old!r:.100} became {new!r:.100}"
