"""`status`: how each Golem stands, and how old that news is."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from golem.amounts import format_amount, plain_digits
from golem.books.record import as_at
from golem.books.rolling import RollingProfit, rolling, rolling_profit
from golem.books.wording import bare
from golem.fleet import Contribution, FleetTotals, totals
from golem.history import DAY
from golem.oncall import Window, window_at
from golem.past import Moment
from golem.state.parts import USDC
from golem.times import format_duration
from golem.values import Mode
from golem.view import GolemKey, Trading
from service.accounts.directory import RegisteredGolem
from service.alerts.windows import windows_after
from service.base.errors import StoreError
from service.history.books.reading import read_books
from service.history.status_summary import StatusSummary
from service.history.stored import stored_summaries
from service.verbs.call import Call
from service.verbs.rewinding import rewound
from service.verbs.selection import chosen

_FIGURES = ("age", "vitality", "tick", "nav", "nav age", "open", "24h", "balance", "runway")
# On a narrow terminal these columns go, in this order, until the table fits.
_SPARE = ("tick", "balance", "vitality", "24h", "phase", "runway")
# An agent that only trades has none of these.
_MORTAL = ("mode", "phase", "vitality", "balance", "runway")
_OURS = {"*": "by our books", "~": "by our books, which lack part of the 24 hours"}
MAX_COMPARED = 25
BOOKS_SECONDS = 3.0


class _Row(NamedTuple):
    golem: RegisteredGolem
    standing: StatusSummary
    stake: Contribution
    ours: RollingProfit | None  # its last 24 hours, by our books
    window: Window | None


async def status(
    call: Call, golem: str | None = None, /, *, tag: str | None = None, at: str | None = None
) -> None:
    """Show how your Golems stand, and how old each figure is.

    Parameters
    ----------
    golem
        Only this one.
    tag
        Only those with this tag.
    at
        As they stood then, such as 03:12, 8h or 2030-01-31T18:00.
    """
    golems = chosen(call, golem, tag)
    keys = [one.key for one in golems]
    past = None if at is None else await rewound(call, keys, at)
    if past is None:
        status_summaries, now = await summaries_of(call, keys), time.time()
    else:
        status_summaries, now = {key: StatusSummary.of(past.moments[key].view) for key in keys}, past.at
    ours = await _last_days(call, status_summaries, now, past and past.moments)
    rows, windows = [], await _windows(call, now, is_past=past is not None)
    for one in golems:
        granted_by = "" if one.owner_id == call.caller.user_id else one.owner
        standing = status_summaries[one.key]
        judged_at = past.moments[one.key].judged_at if past else now
        stake = standing.stake(one.simulated, one.place, granted_by, judged_at)
        rows.append(
            _Row(one, standing, stake, ours.get(one.key), window_at(windows.get(one.key, ()), one.key, now))
        )
    data: dict[str, Any] = {
        "reporting": sum(row.stake.live and not row.stake.dead for row in rows),
        "total": len(rows),
        "golems": [_json(row, now) for row in rows],
        "totals": [_total_json(total) for total in totals(row.stake for row in rows)],
    }
    text = "" if call.json else _text(call, rows, now)
    if past:
        data, text = data | past.fields(), f"{past.heading()}\n\n{text}"
        for fields, key in zip(data["golems"], keys, strict=True):
            fields |= past.fields_of(key)
    await call.answer(data, text)


async def summaries_of(call: Call, keys: list[GolemKey]) -> dict[GolemKey, StatusSummary]:
    if call.runtime is None:
        return await stored_summaries(call.core.database, keys, time.time())
    return await call.runtime.pool.status_summaries(keys)


async def _windows(call: Call, at: float, *, is_past: bool) -> dict[GolemKey, list[Window]]:
    if call.runtime and not is_past:
        return call.runtime.alert_service.alert_cache.windows  # which needs no store
    async with call.core.database.read() as session:
        return await windows_after(session, at)


async def _last_days(
    call: Call,
    summaries: Mapping[GolemKey, StatusSummary],
    now: float,
    then: Mapping[GolemKey, Moment] | None,
) -> dict[GolemKey, RollingProfit | None]:
    """Our figure for each Golem that sends none, and among a few Golems for the others too."""
    few = len(summaries) <= MAX_COMPARED
    wanted = {key: one for key, one in summaries.items() if one.worth and (few or one.pnl_24h is None)}
    if not wanted or call.core.database.health.fault:
        return {}
    question = rolling(tuple(wanted), DAY, now)
    if then:
        question = as_at(question, now, {key: then[key].view.state for key in wanted})
    try:
        # `status` is asked on bad days, and must not wait long for the store.
        async with asyncio.timeout(BOOKS_SECONDS):
            if call.runtime and not then:
                await call.runtime.pool.flush(wanted)
            report = await read_books(call.core, question, call.caller.user_id)
    except (StoreError, TimeoutError):
        await call.warn("The books did not answer, so our own figures for 24 hours are left out.")
        return {}
    return {
        key: rolling_profit(question, report, key, one.worth, paper=one.paper) for key, one in wanted.items()
    }


def _json(row: _Row, now: float) -> dict[str, Any]:
    golem, standing, _, ours, window = row
    heard = standing.heard_at is not None
    return {
        "name": golem.name,
        "owner": golem.owner,
        "id": standing.golem_id,
        "simulated": golem.simulated,
        "paper": standing.paper if heard else None,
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
        "runway_hours": _runway(standing),
        "nav": standing.worth and standing.worth.amount,
        "nav_unit": standing.worth and standing.worth.unit,
        "pnl_24h": standing.pnl_24h,
        "pnl_24h_ours": ours and plain_digits(ours.amount),
        "pnl_24h_ours_whole": ours and ours.whole,
        "open_positions": standing.positions,
        "prices_frozen": standing.prices_frozen if heard else None,
        "tags": golem.tags,
        "maintenance_until": window and window.ends_at,
        "halt_note": standing.halt_note or None,
    }


def _total_json(total: FleetTotals) -> dict[str, Any]:
    return {
        "money": total.money,
        "granted_by": total.granted_by or None,
        "living": total.living,
        "reporting": total.reporting,
        "dead": total.dead,
        "doubles": total.doubles,
        "old_navs": total.old_navs,
        "navs": [
            {"nav": plain_digits(one.amount), "unit": one.unit, "golems": one.golems} for one in total.navs
        ],
    }


def _runway(standing: StatusSummary) -> float | None:
    return None if standing.mode is Mode.DEAD else standing.runway_hours


def _text(call: Call, rows: Sequence[_Row], now: float) -> str:
    if not rows:
        return "You have no Golems yet. Add one with `golem add NAME URL`."
    groups = sorted({row.stake.group for row in rows})
    return "\n\n".join(_group(call, [row for row in rows if row.stake.group == one], now) for one in groups)


def _group(call: Call, rows: Sequence[_Row], now: float) -> str:
    """A table and its total, for the Golems of one owner and one kind of money."""
    names = [call.core.access.name_for(call.caller, row.golem.key) for row in rows]
    cells = [_cells(name, row, now) for name, row in zip(names, rows, strict=True)]
    notes = [f"{name}: {note}" for name, row in zip(names, rows, strict=True) for note in _notes(row, now)]
    notes += _doubles(names, rows)
    marks = {str(row["24h"])[-1:] for row in cells}
    notes += [f"{mark} {meaning}" for mark, meaning in _OURS.items() if mark in marks]
    header = [title for title in cells[0] if any(row[title] != "" for row in cells)]
    spare = [title for title in _SPARE if title in header and len(rows) > 1]
    table = call.table(header, [[row[title] for title in header] for row in cells], _FIGURES, spare)
    (total,) = totals(row.stake for row in rows)
    return "\n".join([_total(total), table, *notes])


def _cells(name: str, row: _Row, now: float) -> dict[str, str | None]:
    """A Golem's cells by column. None is unknown; a figure that it can never have is empty."""
    standing, ours = row.standing, row.ours
    hours, worth = _runway(standing), standing.worth
    unit = worth.unit if worth else USDC
    cells = {
        "golem": name,
        "link": standing.link,
        "age": _span(_age(standing.heard_at, now)),
        "mode": standing.mode,
        "trading": standing.trading and standing.trading.replace("_", " "),
        "phase": standing.phase,
        "vitality": _figure(standing.vitality, ".0%"),
        "tick": _figure(standing.tick, ","),
        "nav": format_amount(worth.amount, worth.unit) if worth else None,
        "nav age": _span(_age(worth.at if worth else None, now)),
        "open": _figure(standing.positions, ",") if standing.agent else "",
        "24h": None if standing.pnl_24h is None else bare(standing.pnl_24h, unit, signed=True),
        "balance": _figure(standing.balance_usdc, ",.2f"),
        "runway": _span(None if hours is None else hours * 3600),
    }
    if cells["24h"] is None and ours:
        cells["24h"] = bare(ours.amount, unit, signed=True) + ("*" if ours.whole else "~")
    if standing.agent:
        cells |= {title: "" for title in (*_MORTAL, "24h") if cells[title] is None}
    return cells


def _total(total: FleetTotals) -> str:
    title = total.title if total.granted_by else total.title.capitalize()
    return f"{title}: {total.summary}" if title else total.summary


def _doubles(names: Sequence[str], rows: Sequence[_Row]) -> list[str]:
    firsts: dict[str, str] = {}
    return [
        f"{name}: it is the same Golem as {first}; `golem remove` takes one away"
        for name, row in zip(names, rows, strict=True)
        if row.stake.identity and (first := firsts.setdefault(row.stake.identity, name)) != name
    ]


def _notes(row: _Row, now: float) -> list[str]:
    golem, standing = row.golem, row.standing
    notes = [standing.reason] if standing.reason else []
    if window := row.window:
        left, why = (
            format_duration(window.ends_at - now),
            f": {window.note}" if window.note else "",
        )
        notes.append(f"in maintenance for {left} more, by {window.by}{why}")
    if standing.halt_note:
        notes.append(f"halt by {standing.halt_note}")
    if standing.trading is Trading.STOPPED and standing.positions:
        notes.append("it is stopped, so nothing guards its open positions")
    if row.ours and standing.worth and row.ours.differs_from(standing.pnl_24h):
        made = format_amount(row.ours.amount, standing.worth.unit, signed=True)
        notes.append(f"by our books its 24 hours made {made}")
    if standing.left_out:
        notes.append(standing.left_out)
    if standing.prices_frozen:
        notes.append("its prices are frozen, and its NAV is as old as they are")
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
    return None if seconds is None else format_duration(seconds, parts=1, least=2)
