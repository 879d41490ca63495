"""Carries `bardo.toml` in a backup, and puts it in a new home."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from service.base.settings import MAX_SETTINGS_BYTES, Settings, settings_in_file
from service.base.textfiles import read_text

FILE = "bardo.toml"
SECRETS = frozenset(name for name, info in Settings.model_fields.items() if not info.repr)
# They say where the data is, and a restore has just put it where this home says.
PLACES = frozenset({"database", "keys"})


@dataclass(frozen=True)
class RestoredSettings:
    """The names of the settings in a backup, by what became of them."""

    restored: list[str] = field(default_factory=list)
    different: list[str] = field(default_factory=list)  # this home's own value stays
    missing: list[str] = field(default_factory=list)  # secrets that the backup does not hold


def settings_to_carry(home: Path, *, with_secrets: bool) -> dict[str, Any]:
    """Return the settings for a backup. A secret that is left out is None, so a restore can ask for it."""
    found = settings_in_file(home / FILE)
    return {name: value if with_secrets or name not in SECRETS else None for name, value in found.items()}


def put_back(home: Path, carried: dict[str, Any], *, over_data: bool) -> RestoredSettings:
    """Adds the settings that a new home lacks. One that was in use is left as its operator has it."""
    here, done = settings_in_file(home / FILE), RestoredSettings()
    added = {}
    for name, value in carried.items():
        if value is None and name not in PLACES:
            if name not in here:
                done.missing.append(name)
        elif name in here or name in PLACES or over_data or name not in Settings.model_fields:
            if (name not in here) if value is None else here.get(name) != value:
                done.different.append(name)
        else:
            added[name] = value
    (done.restored if not added or add_settings(home / FILE, added) else done.different).extend(added)
    return done


def add_settings(file: Path, values: dict[str, Any]) -> bool:
    """Writes settings that the file lacks at its top. False if it can't be written."""
    old = read_text(file, MAX_SETTINGS_BYTES) if file.exists() else ""
    lines = "".join(f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in values.items())
    private = not file.exists() or not (SECRETS - PLACES).isdisjoint(values)
    draft = file.with_suffix(".draft")
    try:
        draft.unlink(missing_ok=True)
        draft.touch(mode=0o600 if private else file.stat().st_mode & 0o777)
        draft.write_text(lines + old, "utf-8")
        draft.replace(file)
    except OSError:
        return False
    return True
