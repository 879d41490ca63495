"""The ledger as the text of a file, for `:export`."""

import asyncio
from typing import Final

import msgspec
from msgspec.structs import replace

from golem.history import Trades
from golem.ledger.export import Exported, Trader, csv_header, csv_lines, json_fields
from golem.view import GolemKey
from service.history.trades import listing
from service.store.database import Database

MAX_EXPORTED_TRADES: Final = 200_000  # the file is held in memory; `trades --csv` streams any number


async def export_trades(
    database: Database, key: GolemKey, trader: Trader, log: Trades, form: str
) -> Exported:
    """Every trade that `log` selects, oldest first, as CSV or JSON."""
    matching = await listing.page(database, key, replace(log, limit=0))
    if matching.total > MAX_EXPORTED_TRADES:
        return Exported(None, matching.total, matching.gaps)

    def written(page: listing.Keyed) -> str:
        if form == "json":
            return msgspec.json.encode([json_fields(trader, trade) for _, trade in page]).decode()[1:-1]
        return csv_lines((trader, trade) for _, trade in page)

    parts, count = [], 0
    async for page in listing.every_page(database, [key], log):
        parts.append(await asyncio.to_thread(written, page))
        count += len(page)
    text = f"[{','.join(parts)}]" if form == "json" else "".join([csv_header(), *parts])
    return Exported(text, count, matching.gaps)
