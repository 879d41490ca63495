"""`status`: how each Golem stands, and how old that news is."""

import time
from collections.abc import Sequence
from typing import Any

from golem.fleet import sums
from golem.state.parts import USDC
from golem.values import Mode
from golem.view import GolemKey, LinkStatus
from service.accounts.directory import Registered
from service.history.recorder import stored_standings
from service.history.standing import Standing
from service.verbs.call import Call
from service.verbs.choosing import chosen

_FIGURES = ("age", "vitality", "tick", "nav", "nav age", "24h", "balance", "runway")
# On a narrow terminal these columns go, in this order, until the table fits.
_SPARE = ("tick", "balance", "vitality", "24h", "phase", "runway")


async def status(call: Call, golem: str | None = None, /, *, tag: str | None = None) -> None:
    """Show how your Golems stand, and how old each figure is.

    Parameters
    ----------
    golem
        Only this one.
    tag
        Only those with this tag.
    """
    golems = chosen(call, golem, tag)
    standings = await standings_of(call, [one.key for one in golems])
    now = time.time()
    rows = [(one, standings[one.key]) for one in golems]
    reporting = sum(standing.link is LinkStatus.LIVE for _, standing in rows)
    data = {"reporting": reporting, "total": len(rows), "golems": [_json(*row, now) for row in rows]}
    await call.answer(data, "" if call.json else _text(call, rows, now))


async def standings_of(call: Call, keys: list[GolemKey]) -> dict[GolemKey, Standing]:
    if call.runtime is None:
        return await stored_standings(call.core.database, keys, time.time())
    return await call.runtime.pool.standings(keys)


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
        "nav_age_seconds": _age(standing.worth.at if standing.worth else standing.nav_at, now),
        "balance_usdc": standing.balance_usdc,
        "runway_hours": standing.runway_hours,
        "nav": standing.worth and standing.worth.amount,
        "nav_unit": standing.worth and standing.worth.unit,
        "pnl_24h": standing.pnl_24h,
        "tags": golem.tags,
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
    notes = [f"{names[golem.key]}: {note}" for golem, standing in rows for note in _notes(golem, standing)]
    spare = _SPARE if len(rows) > 1 else ()
    table = call.table(list(cells[0]), [list(row.values()) for row in cells], _FIGURES, spare)
    return "\n".join([_total(rows), table, *notes])


def _cells(name: str, standing: Standing, now: float) -> dict[str, str | None]:
    hours, worth = standing.runway_hours, standing.worth
    return {
        "golem": name,
        "link": standing.link,
        "age": _span(_age(standing.heard_at, now)),
        "mode": standing.mode,
        "trading": standing.trading and standing.trading.replace("_", " "),
        "phase": standing.phase,
        "vitality": _figure(standing.vitality, ".0%"),
        "tick": _figure(standing.tick, ","),
        "nav": _amount(worth.amount, worth.unit) if worth else None,
        "nav age": _span(_age(worth.at if worth else None, now)),
        "24h": _figure(standing.pnl_24h, "+,.2f"),
        "balance": _figure(standing.balance_usdc, ",.2f"),
        "runway": _span(None if hours is None else hours * 3600),
    }


def _total(rows: Sequence[tuple[Registered, Standing]]) -> str:
    live = [standing for _, standing in rows if standing.link is LinkStatus.LIVE]
    dead = sum(standing.mode is Mode.DEAD for _, standing in rows)
    parts = [f"{len(live)} of {len(rows)} reporting" + (f", {dead} dead" if dead else "")]
    if totals := sums(standing.worth for standing in live):
        parts.append("NAV " + ", ".join(f"{_amount(t.amount, t.unit)} across {t.golems}" for t in totals))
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


def _amount(amount: float, unit: str) -> str:
    return f"{amount:,.{2 if unit == USDC else 4}f} {unit}"


def _figure(value: float | None, form: str) -> str | None:
    return None if value is None else format(value, form)


def _span(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f}{unit}"
    return f"{seconds:.0f}s"
