"""`settings`: each of the server's settings, and where its value came from."""

import os
import re
from typing import Any

from service.base.settings import Address, Settings, load_settings, setting_sources
from service.verbs.call import Console

_HIDDEN = "[hidden]"
_DEFAULT = "default"
_CREDENTIALS = re.compile(r"(?<=://)[^/]*(?=@)")


async def show(console: Console, /, *, changed: bool = False) -> None:
    """Show the settings with which a server would start from here, and where each came from.

    Secrets are hidden. A flag given to `serve` wins over all of these, and a running server keeps what it
    read at its start. Run it as the server's user, with its BARDO_ variables.

    Parameters
    ----------
    changed
        Leave out the defaults.
    """
    settings = load_settings(console.home)
    sources = setting_sources(settings.home)
    sources["home"] = [
        name for name, given in (("--home", console.home), ("BARDO_HOME", os.getenv("BARDO_HOME"))) if given
    ]
    entries, rows = [], []
    for name in sorted(Settings.model_fields, key=lambda name: not sources.get(name)):
        source, *beaten = sources.get(name) or [_DEFAULT]
        if changed and source == _DEFAULT:
            continue
        value = _shown(settings, name)
        entries.append({"name": name, "value": value, "source": source, "overrides": beaten})
        rows.append([name, ", over ".join([source, *beaten]), _as_text(value)])
    text = console.table(["setting", "from", "value"], rows) if rows else "All are at their defaults."
    await console.answer({"settings": entries}, text)


def _shown(settings: Settings, name: str) -> Any:
    """A setting's value as JSON can hold it, with no secret in it."""
    value = getattr(settings, name)
    if name == "keys":
        return str(settings.keys_folder)
    if value is None:
        return settings.database_url if name == "database" else None
    if not Settings.model_fields[name].repr:
        return _HIDDEN
    if isinstance(value, int | float):
        return value
    if isinstance(value, tuple) and not isinstance(value, Address):
        return [str(one) for one in value]
    return _CREDENTIALS.sub(_HIDDEN, str(value))


def _as_text(value: Any) -> str | None:
    if isinstance(value, list):
        return ", ".join(value) or None
    if isinstance(value, int | float):
        return str(value).lower().removesuffix(".0")
    return None if value is None else str(value)
