"""`status`: how each Golem stands, and how old that news is."""

import time
from collections.abc import Sequence
from typing import Any

from golem.values import Mode
from golem.view import GolemKey, LinkStatus
from service.accounts.directory import Registered
from service.history.recorder import stored_standings
from service.history.standing import Standing
from service.verbs.call import Call

_FIGURES = ("age", "vitality", "tick", "nav usdc", "nav age", "balance", "runway")
# On a narrow terminal these columns go, in this order, until the table fits.
_SPARE = ("tick", "balance", "vitality", "phase", "runway")


async def status(call: Call, golem: str | None = None, /) -> None:
    """Show how your Golems stand, and how old each figure is.

    Parameters
    ----------
    golem
        Only this one.
    """
    golems = chosen(call, golem)
    standings = await standings_of(call, [one.key for one in golems])
    now = time.time()
    rows = [(one, standings[one.key]) for one in golems]
    reporting = sum(standing.link is LinkStatus.LIVE for _, standing in rows)
    data = {"reporting": reporting, "total": len(rows), "golems": [_json(*row, now) for row in rows]}
    await call.answer(data, "" if call.json else _text(call, rows, now))


def chosen(call: Call, name: str | None) -> list[Registered]:
    access = call.core.access
    if name is not None:
        return [access.resolve(call.caller, name)]
    return [access.golems[listing.key] for listing in access.roster(call.caller)]


async def standings_of(call: Call, keys: list[GolemKey]) -> dict[GolemKey, Standing]:
    if call.runtime is None:
        return await stored_standings(call.core.database, keys, time.time())
    views = ((key, call.runtime.pool.view(key)) for key in keys)
    return {key: Standing.of(view) if view else Standing() for key, view in views}


def _json(golem: Registered, standing: Standing, now: float) -> dict[str, Any]:
    return {
        "name": golem.name,
        "owner": golem.owner,
        "id": standing.golem_id,
        "simulated": golem.simulated,
        "link": standing.link,
        "age_seconds": _age(standing.heard_at, now),
        "mode": standing.mode,
        "trading": standing.trading,
        "phase": standing.phase,
        "vitality": standing.vitality,
        "tick": standing.tick,
        "nav_usdc": standing.nav_usdc,
        "nav_age_seconds": _age(standing.nav_at, now),
        "balance_usdc": standing.balance_usdc,
        "runway_hours": standing.runway_hours,
    }


def _text(call: Call, rows: Sequence[tuple[Registered, Standing]], now: float) -> str:
    if not rows:
        return "You have no Golems yet. Add one with `golem add NAME URL`."
    blocks = []
    for simulated in (False, True):
        if group := [row for row in rows if row[0].simulated is simulated]:
            blocks.append(_group(call, group, now))
    return "\n\n".join(blocks)


def _group(call: Call, rows: Sequence[tuple[Registered, Standing]], now: float) -> str:
    """Real and simulated Golems each get a table and a total of their own."""
    names = {golem.key: call.core.access.name_for(call.caller, golem.key) for golem, _ in rows}
    cells = [_cells(names[golem.key], standing, now) for golem, standing in rows]
    columns = _fitting(cells, call.streams.width if len(rows) > 1 else None)
    notes = [f"{names[golem.key]}: {note}" for golem, standing in rows for note in _notes(golem, standing)]
    table = call.table(columns, [[row[name] for name in columns] for row in cells], _FIGURES)
    return "\n".join([_total(rows), table, *notes])


def _fitting(cells: Sequence[dict[str, str | None]], room: int | None) -> list[str]:
    widths = {name: max(len(name), *(len(row[name] or "") for row in cells)) + 2 for name in cells[0]}
    for name in _SPARE:
        if room and sum(widths.values()) - 2 > room:
            del widths[name]
    return list(widths)


def _cells(name: str, standing: Standing, now: float) -> dict[str, str | None]:
    hours = standing.runway_hours
    return {
        "golem": name,
        "link": standing.link,
        "age": _span(_age(standing.heard_at, now)),
        "mode": standing.mode,
        "trading": standing.trading and standing.trading.replace("_", " "),
        "phase": standing.phase,
        "vitality": _figure(standing.vitality, ".0%"),
        "tick": _figure(standing.tick, ","),
        "nav usdc": _figure(standing.nav_usdc, ",.2f"),
        "nav age": _span(_age(standing.nav_at, now)),
        "balance": _figure(standing.balance_usdc, ",.2f"),
        "runway": _span(None if hours is None else hours * 3600),
    }


def _total(rows: Sequence[tuple[Registered, Standing]]) -> str:
    live = [standing for _, standing in rows if standing.link is LinkStatus.LIVE]
    navs = [standing.nav_usdc for standing in live if standing.nav_usdc is not None]
    dead = sum(standing.mode is Mode.DEAD for _, standing in rows)
    parts = [f"{len(live)} of {len(rows)} reporting" + (f", {dead} dead" if dead else "")]
    if navs:
        parts.append(f"NAV {sum(navs):,.2f} USDC across {len(navs)}")
    return ("Simulated: " if rows[0][0].simulated else "") + "; ".join(parts)


def _notes(golem: Registered, standing: Standing) -> list[str]:
    notes = [standing.reason] if standing.reason else []
    if golem.changed_id:
        notes.append(
            f"it now says that it is {golem.changed_id}, not {golem.golem_id}; "
            "commands are blocked until its owner runs `golem confirm`"
        )
    return notes


def _age(at: float | None, now: float) -> float | None:
    return None if at is None else round(max(now - at, 0), 1)


def _figure(value: float | None, form: str) -> str | None:
    return None if value is None else format(value, form)


def _span(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f}{unit}"
    return f"{seconds:.0f}s"
