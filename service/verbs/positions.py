"""`positions`: what the Golems hold, each position and their sums by asset and venue."""

import csv as csv_module
import io
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from golem.amounts import format_amount, format_price
from golem.exposure import (
    DOUBLE,
    POSITION_FIELDS,
    Exposure,
    ExposureLine,
    HeldPosition,
    exact_text,
    exposure,
    line_fields,
    position_fields,
)
from golem.fleet import FleetEntry, assess
from golem.spreadsheet import as_text
from golem.times import format_duration
from golem.view import GolemKey, GolemView, Link
from service.base.errors import UsageError
from service.history.past.reading import moments_at
from service.history.stored import stored_state, stored_summaries
from service.verbs.call import Call
from service.verbs.rewinding import rewound
from service.verbs.selection import chosen_many

_FIGURES = ("size", "entry", "price", "notional", "p&l", "lev", "age", "long", "short", "no side", "net")


async def positions(
    call: Call,
    *golem: str,
    all: bool = False,
    tag: str | None = None,
    at: str | None = None,
    csv: bool = False,
) -> None:
    """List open positions, and sum them by asset and venue, long and short.

    Those of a Golem that is not reporting are listed, and are in no sum.

    Parameters
    ----------
    golem
        Only these.
    all
        Every Golem that you may see, which is the default.
    at
        As they stood then, such as 03:12, 8h or 2030-01-31T18:00.
    csv
        Every position and every field, as CSV. No cell can run as a formula.
    """
    if csv and call.json:
        raise UsageError("Give --csv or --json, but not both.")
    keys = [one.key for one in chosen_many(call, golem, tag, all)]
    past = None if at is None else await rewound(call, keys, at)
    if past is None:
        views, now = await _views(call, keys), time.time()
        groups = exposure(_members(call, views, now), now)
    else:
        roster, now = call.core.access.roster(call.caller), past.at
        members = (past.moments[one.key].entry(one, call.caller.name) for one in roster if one.key in keys)
        groups = exposure(members, now)
    if csv:
        if past:
            await call.warn(past.heading())
        await call.streams.out(_csv(groups))
        for group in groups:
            if group.caveats:
                await call.warn(_heading(group))
    elif call.json:
        await call.answer(_json(groups, now) | (past.fields() if past else {}), "")
    else:
        texts = ["\n".join(_text(call, group, now)) for group in groups]
        texts = [past.heading(), *texts] if past and texts else texts
        await call.say("\n\n".join(texts) or "You have no Golems yet. Add one with `golem add NAME URL`.")


async def _views(call: Call, keys: Sequence[GolemKey]) -> dict[GolemKey, GolemView]:
    if call.runtime:
        pool = call.runtime.pool
        await pool.wait_until_known(keys)
        return {key: view for key in keys if (view := pool.view(key))}
    database, now = call.core.database, time.time()
    summaries, moments = await stored_summaries(database, keys, now), await moments_at(database, keys, now)
    return {
        key: GolemView(
            state=moments[key].view.state if moments[key].recorded_at else await stored_state(database, key),
            link=Link(status=summary.link, reason=summary.reason),
        )
        for key, summary in summaries.items()
    }


def _members(call: Call, views: dict[GolemKey, GolemView], now: float) -> list[FleetEntry]:
    roster = call.core.access.roster(call.caller)
    return [assess(one, views[one.key], None, 0, now, call.caller.name) for one in roster if one.key in views]


def _csv(groups: Sequence[Exposure]) -> str:
    """One row a position. A double's are left out, so that a column can be summed."""
    out = io.StringIO()
    writer = csv_module.DictWriter(out, POSITION_FIELDS, lineterminator="\n")
    writer.writeheader()
    for held in (held for group in groups for held in group.positions if held.left_out != DOUBLE):
        row = {name: as_text(value) for name, value in position_fields(held).items()}
        for name in ("opened_at", "as_of"):
            if isinstance(at := row[name], float):
                row[name] = datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")
        writer.writerow(exact_text(row))
    return out.getvalue()


def _json(groups: Sequence[Exposure], now: float) -> dict[str, Any]:
    def lines(some: Sequence[ExposureLine]) -> list[dict[str, Any]]:
        return [line_fields(line) for line in some]

    return {
        "at": now,
        "positions": [exact_text(position_fields(held)) for group in groups for held in group.positions],
        "exposure": [
            {
                "money": group.money,
                "granted_by": group.granted_by or None,
                "golems": group.golems,
                "caveats": group.caveats,
                "totals": lines(group.totals),
                "by_asset": lines(group.by_asset),
                "by_venue": lines(group.by_venue),
                "by_asset_and_venue": lines(group.by_both),
            }
            for group in groups
        ],
    }


def _heading(group: Exposure) -> str:
    title = group.title if group.granted_by else group.title.capitalize()
    return f"{title}: {group.summary}" if title else group.summary


def _text(call: Call, group: Exposure, now: float) -> Iterator[str]:
    yield _heading(group)
    if shown := [held for held in group.positions if held.left_out != DOUBLE]:
        yield _table(
            call, [_position_cells(call, held, now) for held in shown], ("lev", "entry", "price", "size")
        )
    for lines in (group.by_asset, group.by_venue):
        if lines:
            yield ""
            yield _table(call, [_line_cells(line) for line in lines], ("golems", "net size"))
    if unvalued := sum(line.unvalued for line in group.totals):
        yield f"No notional is known for {unvalued:,} of them, so a sum that needs one is a dash."


def _table(call: Call, rows: Sequence[dict[str, str | None]], spare: Sequence[str]) -> str:
    """Lay out rows, without the columns that are empty in all. None is unknown."""
    header = [title for title in rows[0] if any(row[title] != "" for row in rows)]
    cells = [[row[title] for title in header] for row in rows]
    return call.table(
        header, cells, (*_FIGURES, "net size", "golems"), [one for one in spare if one in header]
    )


def _amount(amount: Decimal | None, unit: str, *, signed: bool = False) -> str | None:
    return None if amount is None else format_amount(amount, unit, signed=signed)


def _position_cells(call: Call, held: HeldPosition, now: float) -> dict[str, str | None]:
    position = held.position
    size, entry, price = (
        "" if one is None else format_price(one)
        for one in (position.size, position.entry_price, position.price)
    )
    return {
        "golem": call.core.access.name_for(call.caller, held.member.listing.key),
        "asset": held.instrument,
        "venue": position.protocol or "",
        "side": held.side or "",
        "size": size,
        "entry": entry,
        "price": price,
        "lev": "" if (position.leverage or 1) == 1 else f"{format_price(position.leverage)}x",
        "notional": _amount(held.notional, held.unit),
        "p&l": _amount(position.pnl, held.unit, signed=True),
        "age": None if held.at is None else format_duration(now - held.at, parts=1, least=2),
        "note": f"{held.left_out}: in no sum" if held.left_out else "unfilled" if position.size == 0 else "",
    }


def _line_cells(line: ExposureLine) -> dict[str, str | None]:
    sides = {held.side for held in line.positions}
    return {
        "asset": line.asset,
        "venue": line.venue,
        "golems": f"{line.golems:,}",
        "long": _amount(line.long, line.unit) if "long" in sides else "",
        "short": _amount(line.short, line.unit) if "short" in sides else "",
        "no side": _amount(line.unsided, line.unit) if None in sides else "",
        "net": "" if sides == {None} else _amount(line.net, line.unit, signed=True),
        "net size": "" if line.net_size is None else format_price(line.net_size),
        "p&l": _amount(line.pnl, line.unit, signed=True),
    }
