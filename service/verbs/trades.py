"""`trades`: the record of trades, for a person or a spreadsheet, with the periods that it may miss."""

import csv as csv_format
import io
import math
import time
from collections.abc import AsyncIterator, Iterable
from typing import Any

import msgspec

from golem.history import Trades
from golem.spreadsheet import as_text
from golem.state import Gap, Trade
from golem.text import inert
from golem.values import Mode
from golem.view import GolemKey, LinkStatus
from service.accounts.directory import Registered
from service.errors import UsageError
from service.history.across import Across
from service.stamps import stamp
from service.verbs.call import Call
from service.verbs.choosing import chosen
from service.verbs.output import MAX_CELL_CHARS
from service.verbs.status import standings_of
from service.verbs.times import caller_time

MAX_LISTED = 5000  # in a table or as JSON; CSV is streamed, and has no limit
SHOWN = 50

_FIELDS = (
    *("id", "tick", "kind", "asset", "side", "amount_in", "amount_out", "price", "slippage_bps", "gas_usd"),
    *("pnl_usd", "fees_collected_usd", "venue", "tx_hash", "permit_id"),
)
_TITLES = ("time", "golem", "kind", "side", "asset", "in", "out", "price", "p&l usd")
_SPARE = ("price", "out", "kind", "in")

Golems = dict[GolemKey, Registered]


async def trades(
    call: Call,
    golem: str | None = None,
    /,
    *,
    csv: bool = False,
    tag: str | None = None,
    since: str | None = None,
    until: str | None = None,
    last: int | None = None,
) -> None:
    """List recorded trades, oldest first. Periods that the record may miss go to standard error.

    Parameters
    ----------
    golem
        Only this one's.
    csv
        Every trade and every field, as CSV. No cell can run as a formula.
    tag
        Only those of the Golems with this tag.
    since
        From when, in your zone: 90s, 8h, 1w, 06:55, yesterday, 2030-01-31 or 2030-01-31T18:00.
    until
        To when, written the same way. A date takes in its whole day.
    last
        Only the latest so many. Default: 50, and all with --csv.
    """
    if csv and call.json:
        raise UsageError("Give --csv or --json, but not both.")
    if last is not None and not 1 <= last <= MAX_LISTED:
        raise UsageError(f"--last takes a number from 1 to {MAX_LISTED}. --csv alone gives every trade.")
    first, final = (await caller_time(call)).period(since, until)
    start, end = first or 0.0, math.inf if final is None else final
    golems = {one.key: one for one in chosen(call, golem, tag)}
    if call.runtime:
        await call.runtime.pool.flush(golems)
    record, wanted = Across(call.core.database, list(golems)), Trades(since=start, until=end)
    gaps = await _gaps(call, golems, record, start, end)
    if csv and last is None:
        await _write_csv(call, golems, record.pages(wanted))
    else:
        newest, total = await record.newest(wanted, last or SHOWN)
        if csv:
            await _write_csv(call, golems, _once(newest[::-1]))
        else:
            listed = [_fields(golems[key], trade) | {"at": trade.at} for key, trade in reversed(newest)]
            holes = [
                _source(golems[key]) | {"at": g.at, "until": g.until, "reason": g.reason} for key, g in gaps
            ]
            data = {"trades": listed, "total": total, "gaps": holes}
            await call.answer(data, "" if call.json else _text(call, golems, newest[::-1], total))
    for key, gap in () if call.json else gaps:
        period = f"from {stamp(gap.at) if gap.at else 'the start'} until {stamp(gap.until) or 'now'}"
        await call.warn(f"gap: trades of {_name(call, golems[key])} may be missing {period}: {gap.reason}")


async def _gaps(
    call: Call, golems: Golems, record: Across, start: float, end: float
) -> list[tuple[GolemKey, Gap]]:
    """Those on record, and the one that is still open for each Golem that we don't hear."""
    gaps = await record.gaps(start, end)
    for key, standing in (await standings_of(call, list(golems))).items():
        unheard = standing.link is not LinkStatus.LIVE and standing.mode is not Mode.DEAD
        if unheard and (at := standing.heard_at or 0.0) <= min(end, time.time()):
            gaps.append((key, Gap("", at, reason=standing.reason or f"its link is {standing.link}")))
    return gaps


async def _once(page: list[tuple[GolemKey, Trade]]) -> AsyncIterator[list[tuple[GolemKey, Trade]]]:
    yield page


async def _write_csv(call: Call, golems: Golems, pages: AsyncIterator[list[tuple[GolemKey, Trade]]]) -> None:
    await call.streams.out(_csv([("time", "golem", "owner", "simulated", *_FIELDS)]))
    async for page in pages:
        for key in {key for key, _ in page}:
            call.core.access.check(call.caller, key)  # a slow reader may outlast a grant
        await call.streams.out(_csv((stamp(t.at), *_fields(golems[key], t).values()) for key, t in page))


def _csv(rows: Iterable[Iterable[object]]) -> str:
    out = io.StringIO()
    csv_format.writer(out, lineterminator="\n").writerows(
        [as_text(inert(cell, MAX_CELL_CHARS)) if isinstance(cell, str) else cell for cell in row]
        for row in rows
    )
    return out.getvalue()


def _source(golem: Registered) -> dict[str, Any]:
    return {"golem": golem.name, "owner": golem.owner, "simulated": golem.simulated}


def _fields(golem: Registered, trade: Trade) -> dict[str, Any]:
    known = msgspec.structs.asdict(trade)
    return _source(golem) | {name: known[name] for name in _FIELDS}


def _name(call: Call, golem: Registered) -> str:
    return (
        golem.name if golem.owner_id == call.caller.user_id else golem.full_name
    ) + " (sim)" * golem.simulated


def _text(call: Call, golems: Golems, rows: list[tuple[GolemKey, Trade]], total: int) -> str:
    if not rows:
        return "No trade is on record."
    cells = [
        [
            *(stamp(trade.at), _name(call, golems[key]), trade.kind, trade.side, trade.asset),
            *(_amount(value) for value in (trade.amount_in, trade.amount_out, trade.price)),
            None if trade.pnl_usd is None else f"{trade.pnl_usd:+,.2f}",
        ]
        for key, trade in rows
    ]
    more = f"\nThe last {len(rows):,} of {total:,}. --csv gives them all." if total > len(rows) else ""
    return call.table(_TITLES, cells, _TITLES[5:], _SPARE) + more


def _amount(value: float | None) -> str | None:
    return None if value is None else format(value, ",.2f" if abs(value) >= 100 else ".6g")
