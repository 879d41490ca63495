"""`trades`: the record of trades, for a person or a spreadsheet, with the periods that it may miss."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from golem.amounts import format_amount, format_price
from golem.history import Trades
from golem.ledger.export import Trader, csv_header, csv_lines, json_fields, tally_fields
from golem.ledger.tally import TradeTally
from golem.state import Gap, Trade
from golem.values import Mode
from golem.view import GolemKey, LinkStatus
from service.accounts.directory import RegisteredGolem
from service.base.errors import UsageError
from service.history.status_summary import StatusSummary
from service.history.trades import listing, summing
from service.history.trades.listing import Keyed
from service.history.trades.summing import ByTrader
from service.verbs.call import Call
from service.verbs.selection import chosen
from service.verbs.status import summaries_of
from service.verbs.times import CallerTime, caller_time

MAX_LISTED = 5000  # in a table or as JSON; CSV is streamed, and has no limit
SHOWN = 50
MAX_SUM_LINES = 24  # under a table

_TITLES = ("time", "golem", "kind", "side", "asset", "amount", "in", "out", "price", "p&l", "reason")
_ALWAYS = (0, 1, 2, 3, 4, 9)  # the others are shown where a trade fills them
_SPARE = ("reason", "price", "out", "kind", "in", "amount")

Gaps = list[tuple[GolemKey, Gap]]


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
    """List trades, oldest first, and sum them. Periods that the record may miss go to standard error.

    Parameters
    ----------
    golem
        Only this one's.
    csv
        Every trade and every field, as CSV. No cell can run as a formula.
    tag
        Only those of the Golems with this tag.
    until
        To when, written the same way. A date takes in its whole day.
    last
        Only the latest so many. Default: 50, and all with --csv.
    """
    if csv and call.json:
        raise UsageError("Give --csv or --json, but not both.")
    if last is not None and not 1 <= last <= MAX_LISTED:
        raise UsageError(f"--last takes a number from 1 to {MAX_LISTED}. --csv alone gives every trade.")
    times = await caller_time(call)
    start, end = times.period(since, until)
    wanted = Trades(since=start, until=end, limit=last or SHOWN, lives="all")
    golems = {one.key: one for one in chosen(call, golem, tag)}
    keys, database = list(golems), call.core.database
    if call.runtime:
        await call.runtime.pool.settle_trades(keys)
    status_summaries = await summaries_of(call, keys)
    record = _Record(call, times, golems, status_summaries)
    gaps = await record.gaps(wanted)
    if csv and last is None:
        await call.streams.out(csv_header())
        async for page in listing.every_page(database, keys, wanted):
            for key in {key for key, _ in page}:
                call.core.access.check(call.caller, key)  # a slow reader may outlast a grant
            await call.streams.out(await asyncio.to_thread(record.csv, page))
    else:
        newest, total = await listing.newest(database, keys, wanted)
        if csv:
            await call.streams.out(csv_header() + await asyncio.to_thread(record.csv, newest[::-1]))
        else:
            sums = await summing.by_trader(database, keys, wanted)
            data = await asyncio.to_thread(record.json, newest[::-1], total, sums, gaps) if call.json else {}
            await call.answer(data, "" if call.json else record.text(newest[::-1], total, sums))
    for key, gap in () if call.json else gaps:
        first = times.stamp(gap.at) if gap.at else "the start"
        period = f"from {first} until {times.stamp(gap.until) or 'now'}"
        await call.warn(f"gap: trades of {record.name(key)} may be missing {period}: {gap.reason}")


@dataclass(frozen=True)
class _Record:
    """The chosen Golems' trades in each form."""

    call: Call
    times: CallerTime
    golems: Mapping[GolemKey, RegisteredGolem]
    status_summaries: Mapping[GolemKey, StatusSummary]

    async def gaps(self, wanted: Trades) -> Gaps:
        """The gaps on record, and the one that is still open for each Golem that we don't hear."""
        gaps = await listing.stored_gaps(self.call.core.database, list(self.golems), wanted)
        for key, standing in self.status_summaries.items():
            unheard = standing.link is not LinkStatus.LIVE and standing.mode is not Mode.DEAD
            if unheard and (at := standing.heard_at or 0.0) <= (wanted.until or self.times.now):
                gaps.append((key, Gap("", at, reason=standing.reason or f"its link is {standing.link}")))
        return gaps

    def trader(self, key: GolemKey) -> Trader:
        golem = self.golems[key]
        return Trader(golem.name, golem.owner, golem.simulated, self.status_summaries[key].paper)

    def name(self, key: GolemKey) -> str:
        golem = self.golems[key]
        name = golem.name if golem.owner_id == self.call.caller.user_id else golem.full_name
        return (
            f"{name} (sim)"
            if golem.simulated
            else f"{name} (paper)"
            if self.status_summaries[key].paper
            else name
        )

    def csv(self, rows: Keyed) -> str:
        return csv_lines((self.trader(key), trade) for key, trade in rows)

    def json(self, rows: Keyed, total: int, sums: ByTrader, gaps: Gaps) -> dict[str, Any]:
        return {
            "trades": [json_fields(self.trader(key), trade) for key, trade in rows],
            "total": total,
            "gaps": [
                self.trader(key)._asdict() | {"at": gap.at, "until": gap.until, "reason": gap.reason}
                for key, gap in gaps
            ],
            "sums": [
                self.trader(key)._asdict() | {"life": life} | tally_fields(unit, tally)
                for (key, life, unit), tally in self._by_life(sums).items()
            ],
        }

    def text(self, rows: Keyed, total: int, sums: ByTrader) -> str:
        if not rows:
            return "No trade is on record."
        cells = [
            [
                *(self.times.stamp(trade.at), self.name(key), trade.kind, trade.side, trade.asset),
                *(None if amount is None else format_price(amount) for amount in _amounts(trade)),
                None if trade.pnl is None else format_amount(trade.pnl, trade.unit, signed=True),
                trade.reason if trade.fill_id else None,
            ]
            for key, trade in rows
        ]
        used = [n for n in range(len(_TITLES)) if n in _ALWAYS or any(row[n] is not None for row in cells)]
        titles = [_TITLES[n] for n in used]
        lines = [self.call.table(titles, [[row[n] for n in used] for row in cells], _TITLES[5:10], _SPARE)]
        if total > len(rows):
            lines.append(f"The last {len(rows):,} of {total:,}. --csv gives them all.")
        lives = self._by_life(sums)
        if len(lives) > MAX_SUM_LINES:
            return "\n".join([*lines, "Name a Golem for its sums, or give --json for those of each."])
        for (key, life, unit), tally in lives.items():
            earlier = (
                ""
                if life == (self.status_summaries[key].golem_id or life)
                else f", in an earlier life ({life})"
            )
            lines.append(f"{self.name(key)}{earlier}: {tally.sentence(unit)}.")
        return "\n".join(lines)

    def _by_life(self, sums: ByTrader) -> ByTrader:
        """Assign trades to lives. One heard before the Golem said who it is belongs to its present life."""
        joined: ByTrader = {}
        for (key, life, unit), tally in sorted(sums.items(), key=lambda item: self.name(item[0][0])):
            place = (key, life or self.status_summaries[key].golem_id or "", unit)
            joined[place] = TradeTally.sum([joined.get(place, TradeTally()), tally])
        return joined


def _amounts(trade: Trade) -> tuple[Decimal | None, ...]:
    return trade.amount, trade.amount_in, trade.amount_out, trade.price
